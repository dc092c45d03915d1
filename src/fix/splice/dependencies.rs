//! Adds paths to the `dependencies` of a Terragrunt unit.

use super::json::string;
use super::text::{extend_list, indent_step, line_break, line_end};
use crate::base::source::{SourceFile, Span};
use crate::engines::terraform::syntax::{Body, Expr, ExprKind};
use crate::finding::Edit;

const BLOCK: &str = "dependencies";

/// `None` if the unit computes its list, so that there is none to extend.
pub fn add_paths(file: &SourceFile, body: &Body, paths: &[String]) -> Option<Vec<Edit>> {
    let text = &file.text;
    let quoted: Vec<_> = paths.iter().map(|path| quoted(path)).collect();
    let splices = if body.blocks_of(BLOCK).next().is_some() {
        let (span, present) = listed(body)?;
        extend_list(text, span, present.last().map(|it| it.span), &quoted)
    } else {
        let neighbour = body.blocks_of("dependency").last().or(body.blocks.last());
        let at = neighbour.map_or(text.len(), |it| line_end(text, it.braces.end as usize));
        let newline = line_break(text, at.saturating_sub(1));
        let list = format!("{}paths = [{}]", indent_step(text), quoted.join(", "));
        let mut lines = vec!["", "dependencies {", &list, "}", ""];
        if !text[..at].is_empty() && !text[..at].ends_with('\n') {
            lines.insert(0, "");
        }
        if text[at..]
            .lines()
            .next()
            .is_some_and(|next| !next.trim().is_empty())
        {
            lines.push("");
        }
        vec![(at..at, lines.join(newline))]
    };
    let edit = |(range, text)| Edit {
        span: Span::new(file.id, range),
        text,
    };
    Some(splices.into_iter().map(edit).collect())
}

/// Whether a unit lists all of some paths.
pub fn has_paths(body: &Body, paths: &[String]) -> bool {
    let present = listed(body).map(|(_, items)| items).unwrap_or_default();
    let is_listed = |path: &String| present.iter().any(|it| it.as_text() == Some(path));
    paths.iter().all(is_listed)
}

fn listed(body: &Body) -> Option<(Span, &[Expr])> {
    let list = &body.blocks_of(BLOCK).next()?.body.attribute("paths")?.value;
    match &list.kind {
        ExprKind::List(items) => Some((list.span, items)),
        _ => None,
    }
}

pub fn quoted(path: &str) -> String {
    string(path).replace("${", "$${").replace("%{", "%%{")
}
