//! One line for each finding, as compilers write them, for editors and `grep`.

use std::fmt::Write;

use super::wire::Location;
use super::{Contents, annotations, words};
use crate::Severity;
use crate::base::escape;

pub fn write(contents: &Contents) -> String {
    let document = &contents.document;
    let mut out = String::new();
    let mut line = |at: &Location, level: Severity, id: &str, message: &str| {
        let column = at.column.unwrap_or(1);
        let line = format!("{at}:{column}: {level}[{id}] {message}");
        let _ = writeln!(out, "{}", escape::line(&line));
    };
    for annotation in annotations::of(contents) {
        let finding = annotation.finding;
        let message = format!("{}{}", finding.message, words::under(&finding.environments));
        let at = annotations::position(finding);
        line(&at, finding.severity, finding.rule, &message);
    }
    for pair in &document.undetermined {
        let message = format!("{} [{}]", annotations::undetermined(pair), pair.rule);
        let at = annotations::position(pair);
        line(&at, Severity::Note, "undetermined", &message);
    }
    for gap in annotations::gaps(contents) {
        line(&gap.at, Severity::Note, "gap", &gap.text);
    }
    for notice in &document.notices {
        line(&notice.location(), Severity::Note, "notice", &notice.text());
    }
    for unread in &document.unread {
        line(
            &unread.location(),
            Severity::Error,
            "unread",
            &unread.text(),
        );
    }
    out
}
