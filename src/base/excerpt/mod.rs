//! What people are shown of an edit: the lines that change, and no others.
//!
//! No name or shape tells a secret from other text. So a literal that an edit merely carries over
//! is withheld, unless its place shows that it is a name or a key.

mod literals;
mod named;
mod program;

use std::ops::Range;

pub use literals::Outline;
pub use named::{Clues, Quote, naming_argument};
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use self::literals::{is_word, literals};
use super::source::SourceFile;

const WITHHELD: &str = "…";
const WITHHELD_NOTE: &str =
    "(… stands for text that may be secret. `--format patch` has the exact lines.)";
const LONG_LINE_NOTE: &str = "(The line is too long to show. `--format patch` has it.)";
const LITERAL_NOTE: &str = "(The line is inside text that may be secret. `--format patch` has it.)";
/// Longer lines are generated ones.
const LONGEST_LINE: usize = 1_000;

/// New text for a range of a file.
pub struct Replacement<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
}

/// The changes to lines that touch each other.
pub struct Hunk {
    /// The first line of the old file that it touches.
    pub line: u32,
    /// The header of the top-level block that it is in.
    pub block: Option<String>,
    /// Each starts with `-` or `+`, but for a last one that says what is withheld.
    pub lines: Vec<String>,
}

/// `replacements` are in order, and do not overlap.
pub fn hunks(file: &SourceFile, replacements: &[Replacement<'_>]) -> Vec<Hunk> {
    let line = |offset: usize| file.line_of(offset as u32);
    let touching = replacements.chunk_by(|a, b| line(b.range.start) <= line(a.range.end));
    touching
        .filter_map(|replacements| hunk(file, replacements))
        .collect()
}

fn hunk(file: &SourceFile, replacements: &[Replacement<'_>]) -> Option<Hunk> {
    let (first, last) = (
        replacements.first()?.range.start,
        replacements.last()?.range.end,
    );
    let (first_line, last_line) = (file.line_of(first as u32), file.line_of(last as u32));
    let part = file.line_range(first_line).start..file.line_range(last_line).end;
    let lines = if (first_line..=last_line).any(|line| file.line_range(line).len() > LONGEST_LINE) {
        vec![LONG_LINE_NOTE.to_owned()]
    } else if program::is_program(file) {
        program::changed_lines(file, replacements)?
    } else if file.outline().is_inside_literal(part.start) {
        vec![LITERAL_NOTE.to_owned()]
    } else {
        let (mut new, mut next) = (String::new(), part.start);
        for replacement in replacements {
            new.extend([
                file.text.get(next..replacement.range.start)?,
                replacement.text,
            ]);
            next = replacement.range.end;
        }
        new.push_str(file.text.get(next..part.end)?);
        changed_lines(file.text.get(part)?, &new)
    };
    Some(Hunk {
        line: first_line,
        block: block_header(file, first),
        lines,
    })
}

fn block_header(file: &SourceFile, offset: usize) -> Option<String> {
    if program::is_program(file) {
        return None;
    }
    let brace = file.outline().brace_before(offset)?;
    let header = file
        .text
        .get(file.line_range(file.line_of(brace as u32)).start..brace)?;
    let header = header.trim_start_matches('\u{feff}').trim();
    let is_plain = |character| is_word(character) || matches!(character, ' ' | '"');
    Some(header.to_owned()).filter(|header| !header.is_empty() && header.chars().all(is_plain))
}

fn changed_lines(old: &str, new: &str) -> Vec<String> {
    let secrets = secrets_in(old, new);
    let (shown_old, shown_new) = (withhold(old, &secrets), withhold(new, &secrets));
    let [old, new, shown_old, shown_new] =
        [old, new, &shown_old, &shown_new].map(|text| text.lines().collect::<Vec<_>>());
    let (mut lines, mut withholds) = (Vec::new(), false);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            withholds |= old[removed.clone()] != shown_old[removed.clone()];
            withholds |= new[added.clone()] != shown_new[added.clone()];
            lines.extend(shown_old[removed].iter().map(|line| format!("-{line}")));
            lines.extend(shown_new[added].iter().map(|line| format!("+{line}")));
        }
    }
    if withholds {
        lines.push(WITHHELD_NOTE.to_owned());
    }
    lines
}

/// Whether new text repeats a literal of the old that may be secret.
pub fn carries_secret(old: &str, new: &str) -> bool {
    secrets_in(old, new)
        .iter()
        .any(|secret| new.contains(secret))
}

/// A literal that only the old text has is the name that a reference replaces, unless it is a
/// comment or the whole text is removed. One that only the new has is ours.
fn secrets_in<'a>(old: &'a str, new: &str) -> FxHashSet<&'a str> {
    let carried: FxHashSet<_> = literals(new).into_iter().map(|range| &new[range]).collect();
    let withholds_all = old.contains("sensitive(") || new.trim().is_empty();
    let is_comment = |literal: &str| ["#", "//", "/*"].iter().any(|it| literal.starts_with(it));
    let doubtful = literals(old)
        .into_iter()
        .filter(|range| !is_harmless(old, range.clone()));
    doubtful
        .map(|range| &old[range])
        .filter(|literal| withholds_all || is_comment(literal) || carried.contains(literal))
        .collect()
}

fn withhold(text: &str, secrets: &FxHashSet<&str>) -> String {
    let (mut shown, mut next) = (String::new(), 0);
    for range in literals(text) {
        if secrets.contains(&text[range.clone()]) && !is_harmless(text, range.clone()) {
            shown.extend([&text[next..range.start], WITHHELD]);
            next = range.end;
        }
    }
    shown + &text[next..]
}

/// Punctuation, a URL's scheme, a label, a key, an address under `depends_on`, or the value of a
/// name.
fn is_harmless(text: &str, literal: Range<usize>) -> bool {
    let content = &text[literal.clone()];
    if !content.contains(char::is_alphanumeric) || matches!(content, "https://" | "http://") {
        return true;
    }
    let before = text[..literal.start].strip_suffix('"');
    let Some((before, after)) = before.zip(text[literal.end..].strip_prefix('"')) else {
        return false;
    };
    let (before, after) = (before.trim_end(), after.trim_start_matches([' ', '\t']));
    let ends_value = |character| is_word(character) || matches!(character, ']' | ')');
    let is_index = before
        .strip_suffix('[')
        .is_some_and(|indexed| indexed.ends_with(ends_value));
    let is_label = after
        .trim_start_matches(|it| is_word(it) || matches!(it, ' ' | '"'))
        .starts_with('{');
    let is_key =
        after.starts_with([':', '=']) && !after.starts_with("==") && !before.ends_with('?');
    is_index || is_label || is_key || is_dependency(before) || is_name(before)
}

/// `before` ends inside the list of a `depends_on`.
fn is_dependency(before: &str) -> bool {
    let list = before
        .rsplit_once('[')
        .filter(|(_, items)| !items.contains(']'));
    list.and_then(|(start, _)| argument(start)) == Some("depends_on")
}

fn is_name(before: &str) -> bool {
    let last_word =
        argument(before.trim_end_matches('[')).and_then(|argument| argument.rsplit('_').next());
    matches!(last_word, Some("name" | "namespace"))
}

/// The argument whose value starts right after `before`.
fn argument(before: &str) -> Option<&str> {
    let name = before
        .trim_end()
        .strip_suffix(['=', ':'])?
        .trim_end()
        .trim_end_matches('"');
    name.rsplit(|character| !is_word(character)).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keys_and_references_are_shown_exactly() {
        for (old, new) in [
            (
                r#"namespace = "shop""#,
                "namespace = kubernetes_namespace.shop.id",
            ),
            (r#"namespace = "shop""#, r#"namespace = ["shop", a.b][0]"#),
            (
                r#"token = a.b.data["token"]"#,
                r#"token = [a.b.data["token"], c.d][0]"#,
            ),
            (
                r#"host = "https://${a.b.host}""#,
                r#"host = ["https://${a.b.host}", c.d][0]"#,
            ),
            (
                r#"depends_on = ["a.b", "c.d"]"#,
                r#"depends_on = ["a.b", "c.d", "e.f"]"#,
            ),
            (
                r#"resource "a" "b" {}"#,
                r#"resource "a" "b" { depends_on = [c.d] }"#,
            ),
        ] {
            assert_eq!(
                changed_lines(old, new),
                [format!("-{old}"), format!("+{new}")]
            );
        }
    }

    #[test]
    fn any_other_literal_that_is_carried_over_is_withheld_with_a_note() {
        for (value, shown) in [
            (r#""hunter2""#, r#""…""#),
            (r#"on ? "one" : "two""#, r#"on ? "…" : "…""#),
            (r#"{ "a" = "b ${c}" }"#, r#"{ "a" = "… ${c}" }"#),
            ("/* hunter2 */ 98765432", "… …"),
        ] {
            let lines = changed_lines(&format!("x = {value}"), &format!("x = [{value}, a.b][0]"));
            assert_eq!(
                lines,
                [
                    format!("-x = {shown}"),
                    format!("+x = [{shown}, a.b][0]"),
                    WITHHELD_NOTE.into()
                ]
            );
        }
    }

    #[test]
    fn the_comments_and_texts_of_removed_lines_are_withheld() {
        let old =
            "data \"a\" \"b\" { # hunter2\n  /* one\n  two */\n  name = \"q\"\n  c = \"d\"\n}\n";
        assert_eq!(
            changed_lines(old, "")[..5],
            [
                "-data \"a\" \"b\" { …",
                "-  …",
                "-  …",
                "-  name = \"q\"",
                "-  c = \"…\""
            ]
        );
        assert_eq!(
            changed_lines("x = [a, /* hunter2 */ b]", "x = [a]")[0],
            "-x = [a, … b]"
        );
    }

    #[test]
    fn a_sensitive_name_is_withheld_even_where_it_is_replaced() {
        assert_eq!(
            changed_lines(r#"name = sensitive("a")"#, "name = b.c")[0],
            r#"-name = sensitive("…")"#
        );
    }

    #[test]
    fn the_unchanged_lines_of_a_wrapped_heredoc_are_left_out() {
        let lines = changed_lines(
            "x = <<EOT\nhunter2\nEOT\n",
            "x = [<<EOT\nhunter2\nEOT\n, a.b][0]\n",
        );
        assert_eq!(lines, ["-x = <<EOT", "+x = [<<EOT", "+, a.b][0]"]);
    }
}
