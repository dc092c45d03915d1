//! Edits in HCL's JSON syntax.

use super::text::{contents, extend_list, indentation, line_break, starts_line};
use super::{
    DEPENDS_ON, Declaration, MergedChanges, Splice, VARIABLE_DESCRIPTION, interpolated,
    output_description,
};
use crate::base::source::{SourceFile, Span};
use crate::engines::terraform::syntax::{Expr, ExprKind, TemplatePart};

pub(super) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A JSON string as a native expression, where that needs no new escapes.
pub fn operand(file: &SourceFile, value: &Expr) -> Option<String> {
    let template: String = serde_json::from_str(file.slice(value.span)).ok()?;
    let is_one_value = match &value.kind {
        ExprKind::Template(parts) => matches!(**parts, [TemplatePart::Value(_)]),
        ExprKind::Text(_) => false,
        _ => true,
    };
    if is_one_value {
        return Some(
            template
                .strip_prefix("${")?
                .strip_suffix('}')?
                .trim_matches('~')
                .to_owned(),
        );
    }
    (!template.contains(['"', '\\', '\n'])).then(|| format!("\"{template}\""))
}

pub(super) fn splices(merged: &MergedChanges) -> Vec<Splice> {
    let text = merged.text();
    let block = merged.site.block();
    if !merged.declarations.is_empty() {
        return vec![declare(&merged.site.file.source, &merged.declarations)];
    }
    let mut splices: Vec<_> = merged
        .values
        .iter()
        .map(|new| (new.at.range(), interpolated(&new.expression)))
        .collect();
    let mut members = Vec::new();
    for argument in &merged.arguments {
        let new = [member(argument.name, &interpolated(argument.value))];
        if argument.braces == block.braces {
            members.extend(new);
        } else {
            splices.push(add_members(text, argument.braces, &new));
        }
    }
    for (&name, items) in &merged.lists {
        let items: Vec<_> = items
            .iter()
            .copied()
            .map(if name == DEPENDS_ON {
                string
            } else {
                interpolated
            })
            .collect();
        match block
            .body
            .attribute(name)
            .map(|list| (list.value.span, &list.value.kind))
        {
            Some((span, ExprKind::List(present))) => {
                splices.extend(extend_list(
                    text,
                    span,
                    present.last().map(|item| item.span),
                    &items,
                ));
            }
            Some(_) => {}
            None => members.push(member(name, &format!("[{}]", items.join(", ")))),
        }
    }
    if !members.is_empty() {
        splices.push(add_members(text, block.braces, &members));
    }
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    splices
}

fn member(name: &str, value: &str) -> String {
    format!("{}: {value}", string(name))
}

fn add_members(text: &str, braces: Span, members: &[String]) -> Splice {
    let inside = contents(text, braces);
    let gap = if starts_line(text, inside.start) {
        format!(
            ",{}{}",
            line_break(text, inside.start),
            indentation(text, inside.start)
        )
    } else {
        ", ".to_owned()
    };
    (
        inside.end..inside.end,
        format!(
            "{}{}",
            if inside.is_empty() { "" } else { &gap },
            members.join(&gap)
        ),
    )
}

/// New members of the file's outermost object. Terraform reads a repeated key there as more blocks.
fn declare(file: &SourceFile, declarations: &[&Declaration]) -> Splice {
    let block = |declaration: &&Declaration| {
        let (kind, name) = declaration.header();
        let body = match declaration {
            Declaration::Variable { .. } => {
                format!(r#""description": "{VARIABLE_DESCRIPTION}", "type": "any", "default": []"#)
            }
            Declaration::Value { value, .. } => format!(r#""value": "${{{value}}}""#),
            Declaration::Output { target, .. } => {
                format!(
                    r#""description": "{}", "value": true, "depends_on": ["{target}"]"#,
                    output_description(target)
                )
            }
        };
        format!(r#""{kind}": {{ "{name}": {{ {body} }} }}"#)
    };
    let outermost = file.text.find('{').unwrap_or(0)..file.text.trim_end().len();
    add_members(
        &file.text,
        Span::new(file.id, outermost),
        &declarations.iter().map(block).collect::<Vec<_>>(),
    )
}
