//! The argument with which a block names something that it needs.
//!
//! Only that argument is quoted, and never the rest of its line, so that no secret comes along.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::WITHHELD;
use crate::base::source::{SourceFile, Span};

/// How much of a block is searched.
const MOST_LINES: u32 = 200;
const LONGEST_LINE: usize = 240;

/// `key = value` in HCL, or `key: value` in a heredoc. The value is one string or one word.
static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"("?([\w-]+)"?[ \t]*[=:][ \t]*("[^"\\]*"|[\w.-]+))(?:[\s,}]|$)"#).ok()
});

/// What is known of the argument.
pub struct Clues<'a> {
    /// Its key, if the rule knows that.
    pub argument: Option<&'a str>,
    /// The kind of thing and its name, if the report states those: `("Secret", "login")`.
    pub named: Option<(&'a str, &'a str)>,
}

/// A part of one line of the source.
pub struct Quote {
    pub line: u32,
    pub text: String,
    /// The part of `text` to point at.
    pub marked: Range<usize>,
}

struct Assignment<'a> {
    line: u32,
    before: &'a str,
    text: &'a str,
    after: &'a str,
    key: &'a str,
    value: &'a str,
    is_in_heredoc: bool,
}

/// `header` is that of a top-level block of HCL. `None` unless one argument plainly is the one.
pub fn naming_argument(file: &SourceFile, header: Span, clues: &Clues<'_>) -> Option<Quote> {
    if clues.argument.is_none() && clues.named.is_none() {
        return None;
    }
    let all = assignments(file, header, clues)?;
    let holds_name = |it: &&Assignment<'_>| {
        clues.named.is_some_and(|(kind, name)| {
            it.value.trim_matches('"') == name
                && (Some(it.key) == clues.argument || letters(it.key).contains(&letters(kind)))
        })
    };
    let by_key = || {
        let mut same_key = all.iter().filter(|it| Some(it.key) == clues.argument);
        let (first, second) = (same_key.next()?, same_key.next());
        // Any value is shown here, so it must be the argument itself, and all of it.
        let is_whole = first.before.trim().is_empty() && !first.after.contains(['?', '(']);
        (second.is_none() && is_whole && !first.is_in_heredoc).then_some(first)
    };
    all.iter().find(holds_name).or_else(by_key).map(quote)
}

fn assignments<'a>(
    file: &'a SourceFile,
    header: Span,
    clues: &Clues<'_>,
) -> Option<Vec<Assignment<'a>>> {
    let pattern = ASSIGNMENT.as_ref()?;
    let outline = file.outline();
    let first = file.line_of(header.start);
    let brace = outline.brace_before(file.line_range(first).end)?;
    let mut all = Vec::new();
    for line in first + 1..first + MOST_LINES {
        let range = file.line_range(line);
        if range.is_empty() || outline.brace_before(range.end) != Some(brace) {
            break;
        }
        let is_in_heredoc = outline.is_inside_literal(range.start);
        let text = file.text.get(range)?;
        let code = text.split('#').next()?.split("//").next()?;
        // The search is slow, and a line counts only if it holds the key or the name.
        let mut words = clues.argument.into_iter().chain(clues.named.map(|it| it.1));
        if text.len() > LONGEST_LINE || !words.any(|word| code.contains(word)) {
            continue;
        }
        for found in pattern.captures_iter(code) {
            let whole = found.get(1)?;
            all.push(Assignment {
                line,
                before: &text[..whole.start()],
                text: whole.as_str(),
                after: &text[whole.end()..],
                key: found.get(2)?.as_str(),
                value: found.get(3)?.as_str(),
                is_in_heredoc,
            });
        }
    }
    Some(all)
}

/// `secretName` and `secret_name` are one word.
fn letters(word: &str) -> String {
    word.replace(['_', '-'], "").to_lowercase()
}

/// The argument stays in its column.
fn quote(found: &Assignment<'_>) -> Quote {
    let mut text = if found.before.trim().is_empty() {
        found.before.to_owned()
    } else {
        let width = found.before.chars().count() - 1;
        format!("{WITHHELD:>width$} ")
    };
    text.push_str(found.text);
    let marked = text.len() - found.value.len()..text.len();
    if !matches!(found.after.trim(), "" | ",") {
        text.extend([" ", WITHHELD]);
    }
    Quote {
        line: found.line,
        text,
        marked,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Sources;

    fn quoted(body: &str, argument: Option<&str>) -> Option<String> {
        let text = format!("block {{\n{body}\n}}\nother {{\n  namespace = \"shop\"\n}}\n");
        let sources = Sources::new(".".as_ref()).unwrap();
        let file = sources.add("main.tf", text.into());
        let named = Some(("namespace", "shop"));
        naming_argument(&file, Span::new(file.id, 0..5), &Clues { argument, named })
            .map(|quote| quote.text)
    }

    #[test]
    fn the_argument_is_quoted_without_the_rest_of_its_line() {
        for (body, shown) in [
            (
                "name = \"shop\"\nnamespace = \"shop\"",
                "namespace = \"shop\"",
            ),
            ("namespace = \"shop\" # hunter2", "namespace = \"shop\" …"),
            (
                "a={b=\"hunter2\", namespace=\"shop\"}",
                "              … namespace=\"shop\" …",
            ),
            (
                "a = <<E\n  targetNamespace: shop\nE",
                "  targetNamespace: shop",
            ),
        ] {
            assert_eq!(quoted(body, None).as_deref(), Some(shown));
        }
        let by_key = quoted("  bucket = \"${var.env}-logs\"", Some("bucket"));
        assert_eq!(by_key.as_deref(), Some("  bucket = \"${var.env}-logs\""));
    }

    #[test]
    fn nothing_is_quoted_in_doubt() {
        for body in [
            "name = \"shop\"",
            "# namespace = \"shop\"",
            "key = sensitive(\"hunter2\")",
            "a = <<E\nkey: hunter2\nE",
            "a = \"--key=hunter2 \"",
            "a = { key = \"b\" }\nkey = \"hunter2\"",
        ] {
            assert_eq!(quoted(body, Some("key")), None, "{body}");
        }
    }
}
