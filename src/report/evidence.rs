//! Quotes and diffs. They are made only when a format shows them.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::repair::Repair;
use super::{Graph, group, words};
use crate::base::escape;
use crate::base::excerpt::{self, Clues, Quote, Replacement};
use crate::base::source::{Place, Sources};
use crate::finding::{Edit, Fix, Hazard, Race, Remedy};
use crate::model::{NodeId, NodeKind};

/// Longer lines are generated ones. Quotes leave them out.
const LONGEST_LINE: usize = 240;

/// What lies behind one group of the report.
#[derive(Debug)]
pub struct Evidence {
    /// The name of the file or directory that was audited.
    pub input: String,
    /// Where the group's pairs are among the report's findings.
    pub pairs: Range<usize>,
    pub graph: Arc<Graph>,
    /// That of the first dependent.
    pub hazard: Hazard,
    /// In the group's order.
    pub dependents: Vec<Dependent>,
    /// In the group's order.
    pub repairs: Vec<Arc<Repair>>,
}

#[derive(Debug)]
pub struct Dependent {
    pub node: NodeId,
    pub race: Option<Race>,
    pub fix: Option<Arc<Fix>>,
}

impl Evidence {
    /// The line of the first dependent that a reader should look at: the one that holds the name of
    /// what it needs, or else its header.
    pub fn focus(&self, sources: &Sources) -> Option<Quote> {
        self.naming_argument(sources)
            .or_else(|| self.quote(sources, self.hazard.dependent))
    }

    pub fn naming_argument(&self, sources: &Sources) -> Option<Quote> {
        let hazard = &self.hazard;
        let Place::Span(header) = group::place(&self.graph, hazard.dependent)? else {
            return None;
        };
        let file = sources.file(header.file);
        let is_elsewhere = |node: NodeId| self.graph[node].other_root().is_some();
        let is_about_name = matches!(hazard.remedy, Remedy::Edge { .. })
            || hazard.prerequisite.is_some_and(is_elsewhere);
        if !is_about_name {
            return None;
        }
        if !file.name.ends_with(".tf") && !file.name.ends_with(".tofu") {
            return None;
        }
        // The call of a module does not have the arguments of its parts.
        let argument = match self.graph[hazard.dependent].kind {
            NodeKind::ModulePart { .. } => None,
            _ => hazard.argument,
        };
        let named = words::named_in(&hazard.explanation.subject);
        excerpt::naming_argument(&file, *header, &Clues { argument, named })
    }

    /// The line that opens a block, without any of the block's body.
    pub fn quote(&self, sources: &Sources, node: NodeId) -> Option<Quote> {
        let Place::Span(span) = group::place(&self.graph, node)? else {
            return None;
        };
        let file = sources.file(span.file);
        let number = file.line_of(span.start);
        let line = file.line_range(number);
        let end = line.end.min(span.end as usize);
        if end - line.start > LONGEST_LINE {
            return None;
        }
        let indent = file
            .text
            .get(line.start..span.start as usize)?
            .trim_start_matches('\u{feff}');
        let header = file.text.get(span.start as usize..end)?.trim_end();
        if !indent.trim_matches([' ', '\t', '-']).is_empty() {
            return None;
        }
        let rest = file.text.get(end..line.end)?.trim_end();
        let rest = match rest.trim_start_matches([' ', ':']) {
            "" | "{" | "{}" => rest,
            _ => " …",
        };
        // A comment may stand between the labels.
        let header = escape::line(header.split("/*").next()?.trim_end());
        Some(Quote {
            text: format!("{indent}{header}{rest}"),
            line: number,
            marked: indent.len()..indent.len() + header.len(),
        })
    }
}

/// The lines that edits change, for people. `--format patch` has the diff that applies.
#[derive(Debug, Serialize)]
pub struct Diff {
    pub hunks: Vec<Hunk>,
    /// A count of the edits that are left out.
    pub rest: Option<String>,
    /// All of it, in the manner of a unified diff.
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Hunk {
    pub path: String,
    pub line: u32,
    pub lines: Vec<String>,
}

/// The lines that the first `most` edits change, as text.
pub fn diff(sources: &Sources, edits: &[Edit], most: usize) -> String {
    Diff::of(sources, edits, most).text
}

impl Diff {
    /// Of the first `most` edits.
    pub fn of(sources: &Sources, edits: &[Edit], most: usize) -> Self {
        let (edits, rest) = edits.split_at(most.min(edits.len()));
        let mut edits = edits.to_vec();
        edits.sort_by_cached_key(|edit| {
            let name = sources.file(edit.span.file).name.clone();
            (name, edit.span.start, edit.span.end)
        });
        edits.dedup();
        let (mut hunks, mut text) = (Vec::new(), String::new());
        let mut write = |line: &str| text.extend([&escape::line(line), "\n"]);
        for edits in edits.chunk_by(|a, b| a.span.file == b.span.file) {
            let file = sources.file(edits[0].span.file);
            write(&format!("--- a/{}", file.name));
            write(&format!("+++ b/{}", file.name));
            let replacements: Vec<_> = edits
                .iter()
                .map(|edit| Replacement {
                    range: edit.span.range(),
                    text: &edit.text,
                })
                .collect();
            for excerpt::Hunk { line, block, lines } in excerpt::hunks(&file, &replacements) {
                let block = block.map(|header| format!(" {header}"));
                write(&format!("@@ line {line} @@{}", block.unwrap_or_default()));
                lines.iter().for_each(|line| write(line));
                let path = file.name.clone();
                hunks.push(Hunk { path, line, lines });
            }
        }
        let rest = (!rest.is_empty()).then(|| {
            let count = words::count(rest.len(), "more edit");
            format!("… and {count}, which --format patch shows")
        });
        rest.iter().for_each(|line| write(line));
        Self { hunks, rest, text }
    }
}
