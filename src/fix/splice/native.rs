//! Edits in HCL's native syntax, old and new.

use std::ops::Range;

use super::text::{
    contents, extend_list, indent_step, indentation, line_break, line_end, line_start, starts_line,
};
use super::{
    DEPENDS_ON, Declaration, MergedChanges, Splice, VARIABLE_DESCRIPTION, interpolated, layout,
    output_description,
};
use crate::base::source::Span;
use crate::engines::terraform::syntax::{Expr, ExprKind};

const MAX_LIST_WIDTH: usize = 120;

const TUPLE_COMMENT: &str = " # Keeps the value, and adds an ordering edge.";

pub(super) fn splices(merged: &MergedChanges) -> Vec<Splice> {
    let text = merged.text();
    let block = merged.site.block();
    if !merged.declarations.is_empty() {
        return vec![declare(text, &merged.declarations)];
    }
    let region =
        line_start(text, block.header.start as usize)..line_end(text, block.braces.end as usize);
    if merged.is_removed {
        return vec![remove(text, region)];
    }
    let lines = layout::Lines::read(text, region);
    let expression = |code: &str| {
        if merged.legacy {
            interpolated(code)
        } else {
            code.to_owned()
        }
    };
    let mut splices = Vec::new();
    for value in &merged.values {
        splices.push((value.at.range(), expression(&value.expression)));
        if value.is_tuple
            && let Some(at) = lines.end_without_comment(value.at.end as usize)
        {
            splices.push((at..at, TUPLE_COMMENT.to_owned()));
        }
    }
    let mut last_lines = Vec::new();
    for argument in &merged.arguments {
        let line = format!("{} = {}", argument.name, expression(argument.value));
        match argument
            .after
            .and_then(|after| add_after(text, argument.braces, after as usize, &line))
        {
            Some(splice) => splices.push(splice),
            None if argument.braces == block.braces => last_lines.push(line),
            None => splices.extend(add_last(text, argument.braces, &[line])),
        }
    }
    for (&name, items) in &merged.lists {
        add_items(merged, name, items, &mut splices, &mut last_lines);
    }
    if !last_lines.is_empty() {
        splices.extend(add_last(text, block.braces, &last_lines));
    }
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    splices.dedup();
    lines.keep_aligned(splices)
}

/// Whole lines, with the blank line that set them apart.
fn remove(text: &str, lines: Range<usize>) -> Splice {
    let is_blank = |line: &Range<usize>| !line.is_empty() && text[line.clone()].trim().is_empty();
    let after = lines.end..line_end(text, lines.end);
    let before = line_start(text, lines.start.saturating_sub(1))..lines.start;
    let range = if is_blank(&after) {
        lines.start..after.end
    } else if after.is_empty() && is_blank(&before) {
        before.start..lines.end
    } else {
        lines
    };
    (range, String::new())
}

/// Extends the list argument `name`, or adds the lines that create it.
fn add_items(
    merged: &MergedChanges,
    name: &str,
    items: &[&str],
    splices: &mut Vec<Splice>,
    new_lines: &mut Vec<String>,
) {
    let text = merged.text();
    let spelled = |quoted: bool| -> Vec<String> {
        items
            .iter()
            .map(|item| {
                if quoted {
                    format!("\"{item}\"")
                } else {
                    (*item).to_owned()
                }
            })
            .collect()
    };
    match merged
        .site
        .block()
        .body
        .attribute(name)
        .map(|list| (list.value.span, &list.value.kind))
    {
        Some((span, ExprKind::List(present))) => {
            let last = present.last().map(|item| item.span);
            let has_quotes =
                last.is_some_and(|item| merged.site.file.source.slice(item).starts_with('"'));
            let items = spelled(name == DEPENDS_ON && (merged.legacy || has_quotes));
            match break_list(merged, span, present, &items) {
                Some(splice) => splices.push(splice),
                None => splices.extend(extend_list(text, span, last, &items)),
            }
        }
        Some(_) => {}
        None => match spelled(merged.legacy).as_slice() {
            [only] => new_lines.push(format!("{name} = [{only}]")),
            several => {
                let step = inner_indentation(text, merged.site.block().braces);
                new_lines.push(format!("{name} = ["));
                new_lines.extend(several.iter().map(|item| format!("{step}{item},")));
                new_lines.push("]".to_owned());
            }
        },
    }
}

/// A list of one plain line that would grow too long, with its new items, and with a line for each
/// item.
fn break_list(
    merged: &MergedChanges,
    list: Span,
    present: &[Expr],
    items: &[String],
) -> Option<Splice> {
    let text = merged.text();
    let source = &merged.site.file.source;
    let start = list.start as usize;
    let width = list.end as usize - line_start(text, start)
        + items.iter().map(|item| item.len() + 2).sum::<usize>();
    let indent = indentation(text, start);
    let newline = line_break(text, start);
    let is_plain = !source.slice(list).contains(['\n', '/', '('])
        && line_start(text, start) > merged.site.block().braces.start as usize;
    (width > MAX_LIST_WIDTH && is_plain).then(|| {
        let all = present
            .iter()
            .map(|item| source.slice(item.span))
            .chain(items.iter().map(String::as_str));
        let lines: String = all
            .map(|item| format!("{indent}{indent}{item},{newline}"))
            .collect();
        (list.range(), format!("[{newline}{lines}{indent}]"))
    })
}

fn inner_indentation(text: &str, braces: Span) -> String {
    let inside = contents(text, braces);
    let second_line = line_end(text, braces.start as usize);
    let first_item = text
        .get(second_line..inside.end)
        .and_then(|rest| rest.find(|c: char| !c.is_whitespace()));
    match first_item {
        Some(at) => indentation(text, second_line + at).to_owned(),
        None => [indentation(text, braces.start as usize), indent_step(text)].concat(),
    }
}

/// A line below the one on which `after` lies, if that is still between the braces.
fn add_after(text: &str, braces: Span, after: usize, line: &str) -> Option<Splice> {
    let at = line_end(text, after.saturating_sub(1));
    let fits = at < braces.end as usize;
    fits.then(|| {
        (
            at..at,
            format!(
                "{}{line}{}",
                inner_indentation(text, braces),
                line_break(text, after)
            ),
        )
    })
}

/// Lines at the end of a block, after a blank one. A block on one line is opened up.
fn add_last(text: &str, braces: Span, lines: &[String]) -> Vec<Splice> {
    let open = braces.start as usize;
    let close = braces.end as usize - 1;
    let inside = contents(text, braces);
    let newline = line_break(text, open);
    let indent = inner_indentation(text, braces);
    let body: String = lines
        .iter()
        .map(|line| format!("{indent}{line}{newline}"))
        .collect();
    let has_gap = inside.is_empty() || text[inside.end..close].matches('\n').count() > 1;
    let blank = if has_gap { "" } else { newline };
    if starts_line(text, close) {
        let at = line_start(text, close);
        return vec![(at..at, format!("{blank}{body}"))];
    }
    let mut splices = vec![(
        inside.end..close,
        format!("{newline}{blank}{body}{}", indentation(text, open)),
    )];
    if !inside.is_empty() && inside.start < line_end(text, open) {
        splices.push((open + 1..inside.start, format!("{newline}{indent}")));
        // A value that runs over several lines now lies one level deeper. A heredoc's indent is
        // part of its value.
        let value = text
            .get(inside.clone())
            .filter(|value| !value.contains("<<"))
            .unwrap_or_default();
        let starts = value
            .match_indices('\n')
            .map(|(at, _)| inside.start + at + 1);
        let filled = starts.filter(|&at| !text[at..].starts_with(['\r', '\n']));
        splices.extend(filled.map(|at| (at..at, indent_step(text).to_owned())));
    }
    splices
}

/// New blocks at the end of the file.
fn declare(text: &str, declarations: &[&Declaration]) -> Splice {
    let newline = line_break(text, text.len());
    let step = indent_step(text);
    let blocks: Vec<_> = declarations
        .iter()
        .map(|it| declaration(it, step, newline))
        .collect();
    let breaks_present = text[text.trim_end().len()..].matches('\n').count();
    let gap = newline.repeat(2_usize.saturating_sub(breaks_present));
    (text.len()..text.len(), gap + &blocks.join(newline))
}

pub(super) fn declaration(declaration: &Declaration, indent: &str, newline: &str) -> String {
    let (kind, name) = declaration.header();
    let body = match declaration {
        Declaration::Variable { .. } => {
            format!("description = \"{VARIABLE_DESCRIPTION}\"\ntype        = any\ndefault     = []")
        }
        Declaration::Value { value, .. } => format!("value = {value}"),
        Declaration::Output { target, .. } => {
            format!(
                "description = \"{}\"\nvalue       = true\ndepends_on  = [{target}]",
                output_description(target)
            )
        }
    };
    let body: String = body
        .lines()
        .map(|line| format!("{indent}{line}{newline}"))
        .collect();
    format!("{kind} \"{name}\" {{{newline}{body}}}{newline}")
}
