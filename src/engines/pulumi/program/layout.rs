//! Adds an item to a list in brackets, in the manner of those that are there.

use super::script::Script;
use super::tree::Node;
use crate::finding::Edit;

pub fn line_break(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// `list` is an array, an object or the arguments of a call.
pub fn append(script: &Script, list: Node<'_>, item: &str) -> Vec<Edit> {
    let text = script.tree.text();
    let Some(last) = list.children().next_back() else {
        let padding = if list.text() == "{}" { " " } else { "" };
        return vec![script.insertion(list.range().start + 1, format!("{padding}{item}{padding}"))];
    };
    let end = last.range().end;
    let after = &text[end..list.range().end - 1];
    let line_start = text[..last.range().start]
        .rfind('\n')
        .map_or(0, |at| at + 1);
    let before = &text[line_start..last.range().start];
    let indent = &before[..before.len() - before.trim_start().len()];
    let line_break = line_break(text);
    // What follows the last item on its line: a comma, a comment, both or neither.
    let tail = after.split_once('\n').map(|(tail, _)| tail.trim_start());
    let is_plain = |tail: &&str| {
        let rest = tail.trim_start_matches(',').trim();
        rest.is_empty() || rest.starts_with('#') || rest.starts_with("//")
    };
    let next_line = end + after.find('\n').unwrap_or_default() + 1;
    match tail.filter(is_plain) {
        Some(tail) if tail.starts_with(',') => {
            vec![script.insertion(next_line, format!("{indent}{item},{line_break}"))]
        }
        // A comma that stands on a later line would follow the new item, which is as good.
        Some(_) => vec![
            script.insertion(end, ","),
            script.insertion(next_line, format!("{indent}{item}{line_break}")),
        ],
        None if before == indent => {
            vec![script.insertion(end, format!(",{line_break}{indent}{item}"))]
        }
        None => vec![script.insertion(end, format!(", {item}"))],
    }
}
