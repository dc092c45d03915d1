//! Go, C# and Java are not parsed, and so not edited. The line of a call still gives its variable.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::declaration::{Declaration, NamePattern, header};
use crate::base::source::SourceFile;

/// Such as `shop, err := corev1.NewNamespace(ctx, "shop",` or `var shop = new Namespace("shop",`.
const CALL: &str = r#"(?x)^\s*
    (?: (?:[\w.<>]+\s+)* (?P<variable>\w+) (?:,\s*\w+)? \s*:?=\s* )?
    (?P<call> (?: new\s+ (?:\w+\.)* | (?:\w+\.)? New ) (?P<class>[A-Z]\w*) \( )
    (?: (?:ctx,\s*)? "(?P<name>[^"\\]*)" \s*[,)] )?"#;
/// The call stands within so much of its line.
const MAX_LINE_BYTES: usize = 300;

static CALLS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(CALL).ok());

pub fn declarations(file: &SourceFile) -> Vec<Declaration> {
    let declaration = |(text, line): (&str, u32)| {
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        if !text.contains("New") && !text.contains("new ") {
            return None;
        }
        let found = CALLS.as_ref()?.captures(text)?;
        let (call, start) = (found.name("call")?, file.line_range(line).start);
        let name = found.name("name");
        let end = name.map_or(call.end(), |name| name.end() + 1);
        let variable = found.name("variable").map(|it| it.as_str().to_owned());
        Some(Declaration {
            header: header(file, start + call.start(), start + end),
            lines: line..=line,
            call_lines: line..=line,
            class: found["class"].to_owned(),
            name: name.map_or_else(NamePattern::computed, |it| {
                NamePattern(vec![it.as_str().into()])
            }),
            variable: variable.filter(|variable| variable != "_"),
            has_options: false,
        })
    };
    file.text.lines().zip(1..).filter_map(declaration).collect()
}

/// The comments that run to the end of a line, and have no string open before them there.
pub fn comments(file: &SourceFile, marker: &str) -> Vec<Range<usize>> {
    let comment = |(text, line): (&str, u32)| {
        let mut in_string = false;
        let mut previous = ' ';
        let (at, _) = text.char_indices().find(|&(at, character)| {
            let is_start = !in_string && previous.is_whitespace() && text[at..].starts_with(marker);
            in_string ^= character == '"' && previous != '\\';
            previous = character;
            is_start
        })?;
        let start = file.line_range(line).start;
        Some(start + at..start + text.len())
    };
    file.text.lines().zip(1..).filter_map(comment).collect()
}
