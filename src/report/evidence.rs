//! Quotes and diffs. They are made only when a format shows them, and with secrets hidden.

use std::ops::Range;
use std::sync::Arc;

use super::repair::Repair;
use super::secrets::{self, Setting};
use super::{Graph, escape, group, words};
use crate::audit::{Hazard, Race};
use crate::fix::{self, Edit, Fix};
use crate::model::NodeId;
use crate::source::{Place, SourceFile, Sources};

/// Longer lines are generated ones. Quotes and diffs leave them out.
const LONGEST_LINE: usize = 240;

/// What lies behind one group of the report.
#[derive(Debug)]
pub struct Evidence {
    /// The name of the file or directory that was audited.
    pub input: String,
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

/// The line that opens a block, without any of the block's body.
pub struct Quote {
    pub text: String,
    pub header: Range<usize>,
}

impl Evidence {
    pub fn quote(&self, sources: &Sources, node: NodeId) -> Option<Quote> {
        let Place::Span(span) = group::place(&self.graph, node)? else { return None };
        let file = sources.file(span.file);
        let line = file.line_range(file.position(span.start).0);
        let end = line.end.min(span.end as usize);
        let indent = file.text.get(line.start..span.start as usize)?.trim_start_matches('\u{feff}');
        let header = file.text.get(span.start as usize..end)?.trim_end();
        if end - line.start > LONGEST_LINE || !indent.trim_matches([' ', '\t', '-']).is_empty() {
            return None;
        }
        let rest = file.text.get(end..line.end)?.trim_end();
        let rest = match rest.trim_start_matches([' ', ':']) {
            "" | "{" | "{}" => rest,
            _ => " …",
        };
        let header = escape::line(&secrets::mask_line(header, Setting::Open)).into_owned();
        Some(Quote { text: format!("{indent}{header}{rest}"), header: indent.len()..indent.len() + header.len() })
    }
}

/// A unified diff of the first `most` edits, for people. `--format patch` has the one that applies.
pub fn diff(sources: &Sources, edits: &[Edit], most: usize) -> String {
    let (edits, rest) = edits.split_at(most.min(edits.len()));
    let mut edits = edits.to_vec();
    edits.sort_by_cached_key(|edit| (sources.file(edit.span.file).name.clone(), edit.span.start));
    let mut shown = String::new();
    for edits in edits.chunk_by(|a, b| a.span.file == b.span.file) {
        let file = sources.file(edits[0].span.file);
        let patch = fix::diff(sources, edits);
        let patch = String::from_utf8_lossy(&patch);
        // The line of the old file that comes next, once past the headers.
        let mut number = None;
        for line in patch.lines() {
            if let Some(hunk) = line.strip_prefix("@@ -") {
                number = hunk.split([',', ' ']).next().and_then(|start| start.parse::<u32>().ok());
                shown.extend([&escape::line(line), "\n"]);
            } else if let Some(number) = &mut number {
                shown.extend([&hunk_line(&file, line, *number), "\n"]);
                *number += u32::from(line.starts_with([' ', '-']));
            } else if line.starts_with(['-', '+']) {
                shown.extend([&escape::line(line), "\n"]);
            }
        }
    }
    if !rest.is_empty() {
        shown += &format!("… and {}, which --format patch shows\n", words::count(rest.len(), "more edit"));
    }
    shown
}

fn hunk_line(file: &SourceFile, line: &str, number: u32) -> String {
    let (sign, code) = line.split_at_checked(1).unwrap_or_default();
    if code.len() > LONGEST_LINE {
        return format!("{sign}… a long line, which --format patch shows …");
    }
    let setting = match sign {
        // An added line is ours, unless it rewrites the line before.
        "+" if code.trim_start().starts_with("depends_on") => Setting::Open,
        "+" => Setting::of(file, number.saturating_sub(1)),
        _ => Setting::of(file, number),
    };
    format!("{sign}{}", escape::line(&secrets::mask_line(code, setting)))
}
