//! What people are shown of an edit to a Pulumi program.
//!
//! Such an edit only inserts, and only into code. So the text beside it is code too, as far as the
//! nearest character that can end or start a string or a comment. The rest of the line is withheld.

use super::{Replacement, WITHHELD, WITHHELD_NOTE};
use crate::base::source::SourceFile;

const ENDINGS: [&str; 10] = [
    "py", "ts", "mts", "cts", "tsx", "js", "mjs", "cjs", "yaml", "yml",
];

pub fn is_program(file: &SourceFile) -> bool {
    let ending = file.path.extension().unwrap_or_default();
    ENDINGS.iter().any(|it| *it == ending)
}

/// `insertions` are in order, and on one line.
pub fn changed_lines(file: &SourceFile, insertions: &[Replacement<'_>]) -> Option<Vec<String>> {
    let line = file.line_range(file.line_of(insertions.first()?.range.start as u32));
    let added = |text: &str| -> Vec<_> { text.lines().map(|line| format!("+{line}")).collect() };
    if let [only] = insertions
        && only.text.ends_with('\n')
    {
        return Some(added(only.text.trim_start_matches(['\r', '\n'])));
    }
    let (mut old, mut new) = (String::new(), String::new());
    let mut next = line.start;
    for insertion in insertions {
        let shown = beside(
            file.text.get(next..insertion.range.start)?,
            next != line.start,
            true,
        );
        old += &shown;
        new.extend([&shown, insertion.text]);
        next = insertion.range.end;
    }
    let rest = beside(file.text.get(next..line.end)?.trim_end(), true, false);
    let mut lines = vec![format!("-{old}{rest}")];
    lines.extend(added(&(new + &rest)));
    if lines[0].contains(WITHHELD) {
        lines.push(WITHHELD_NOTE.to_owned());
    }
    Some(lines)
}

/// A piece of a line, of which only the ends that touch an insertion are known to be code.
fn beside(text: &str, starts_in_code: bool, ends_in_code: bool) -> String {
    let mut doubtful = text.char_indices().filter(|&(at, character)| {
        let is_number = character.is_ascii_digit() && is_in_number(text, at);
        is_number || "\"'`/#".contains(character)
    });
    let Some((first, _)) = doubtful.next() else {
        return text.to_owned();
    };
    let last = doubtful.next_back().map_or(first, |(at, _)| at);
    let indent = text.len() - text.trim_start().len();
    let start = &text[..if starts_in_code { first } else { indent }];
    let end = if ends_in_code { &text[last + 1..] } else { "" };
    format!("{start}{WITHHELD}{end}")
}

/// As against a digit in a name, such as `k8s`.
fn is_in_number(text: &str, at: usize) -> bool {
    let word = text[..=at]
        .chars()
        .rev()
        .take_while(|it| it.is_alphanumeric() || *it == '_');
    word.last().is_some_and(|first| first.is_ascii_digit())
}
