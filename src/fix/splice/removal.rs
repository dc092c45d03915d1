//! Takes entries out of a `depends_on`, and the argument itself once it is empty.

use std::ops::Range;

use super::text::{line_end, line_start, starts_line};
use super::{DEPENDS_ON, Splice, layout};
use crate::base::source::Span;
use crate::engines::terraform::syntax::ExprKind;
use crate::finding::Edit;
use crate::fix::code::Site;

/// `is_removed` is asked about the span of each entry. `None` if the argument is no plain list.
pub fn remove_entries(site: &Site, is_removed: impl Fn(Span) -> bool) -> Option<Vec<Edit>> {
    let block = site.block();
    let argument = block.body.attribute(DEPENDS_ON)?;
    let ExprKind::List(entries) = &argument.value.kind else {
        return None;
    };
    let file = &site.file.source;
    let text: &str = &file.text;
    let entries: Vec<_> = entries
        .iter()
        .map(|entry| Entry {
            range: entry.span.range(),
            is_removed: is_removed(entry.span),
        })
        .collect();
    let whole = argument.name_span.range().start..argument.value.span.range().end;
    let ranges = match (entries.iter().all(|it| it.is_removed), site.is_json()) {
        (true, true) => vec![member(text, whole)],
        (true, false) => vec![argument_lines(text, whole)],
        (false, false) if let Some(lines) = entry_lines(text, &entries) => lines,
        (false, _) => within_lines(&entries),
    };
    let mut splices: Vec<Splice> = ranges.into_iter().map(|it| (it, String::new())).collect();
    if !site.is_json() {
        let start = line_start(text, block.header.start as usize);
        let lines = layout::Lines::read(text, start..line_end(text, block.braces.end as usize));
        splices = lines.keep_aligned(splices);
    }
    let edit = |(range, text): Splice| Edit {
        span: Span::new(file.id, range),
        text,
    };
    Some(splices.into_iter().map(edit).collect())
}

struct Entry {
    range: Range<usize>,
    is_removed: bool,
}

/// The lines of some code that has them to itself, but for a comma and a comment at the end.
fn own_lines(text: &str, code: &Range<usize>) -> Option<Range<usize>> {
    let end = line_end(text, code.end);
    let rest = text.get(code.end..end)?.trim_start();
    let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    let ends_line = rest.is_empty() || rest.starts_with('#') || rest.starts_with("//");
    (starts_line(text, code.start) && ends_line).then(|| line_start(text, code.start)..end)
}

/// With the blank line that set the argument apart.
fn argument_lines(text: &str, argument: Range<usize>) -> Range<usize> {
    let Some(lines) = own_lines(text, &argument) else {
        return argument;
    };
    let above = line_start(text, lines.start.saturating_sub(1))..lines.start;
    let below = lines.end..line_end(text, lines.end);
    match (text[above.clone()].trim(), text[below.clone()].trim()) {
        ("", "" | "}") => above.start..lines.end,
        (opening, "") if opening.ends_with('{') => lines.start..below.end,
        _ => lines,
    }
}

/// For a list with one entry on each line, and each comma after its entry.
fn entry_lines(text: &str, entries: &[Entry]) -> Option<Vec<Range<usize>>> {
    let mut removed = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let lines = own_lines(text, &entry.range)?;
        let has_comma = text[entry.range.end..lines.end]
            .trim_start()
            .starts_with(',');
        let is_last = position + 1 == entries.len();
        let comma_follows = layout::skip_trivia(&text[lines.end..]).starts_with(',');
        if !has_comma && (!is_last || comma_follows) {
            return None;
        }
        if entry.is_removed {
            removed.push(lines);
        }
    }
    Some(removed)
}

/// Each entry goes with what parts it from the next, or after the last that stays, from the one
/// before.
fn within_lines(entries: &[Entry]) -> Vec<Range<usize>> {
    let last_kept = entries.iter().rposition(|it| !it.is_removed).unwrap_or(0);
    let range = |(position, pair): (usize, &[Entry])| {
        let (first, second) = (&pair[0], &pair[1]);
        if position >= last_kept {
            Some(first.range.end..second.range.end)
        } else {
            first
                .is_removed
                .then_some(first.range.start..second.range.start)
        }
    };
    entries.windows(2).enumerate().filter_map(range).collect()
}

/// A member of a JSON object, with one of the commas beside it.
fn member(text: &str, member: Range<usize>) -> Range<usize> {
    let before = text[..member.start].trim_end();
    if let Some(previous) = before.strip_suffix(',') {
        return previous.len()..member.end;
    }
    match text[member.end..].trim_start().strip_prefix(',') {
        Some(next) => member.start..text.len() - next.trim_start().len(),
        None => member,
    }
}
