//! Decides whether a variable is certain to hold a resource where another call stands.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::script::{Script, is_function};
use super::tree::{Node, Tree};
use super::{Awaited, Language, Reference, Refusal};

/// The nodes in which a name is only read, with the role that it must have there, if any. In every
/// other place it counts as getting a value.
const READS: [(&str, &str); 27] = [
    ("argument_list", ""),
    ("arguments", ""),
    ("array", ""),
    ("assignment", "right"),
    ("assignment_expression", "right"),
    ("attribute", ""),
    ("binary_expression", ""),
    ("binary_operator", ""),
    ("call", "function"),
    ("call_expression", "function"),
    ("comparison_operator", ""),
    ("conditional_expression", ""),
    ("export_specifier", ""),
    ("if_statement", "condition"),
    ("interpolation", ""),
    ("keyword_argument", ""),
    ("list", ""),
    ("member_expression", ""),
    ("nested_identifier", ""),
    ("nested_type_identifier", ""),
    ("non_null_expression", ""),
    ("pair", ""),
    ("parenthesized_expression", ""),
    ("return_statement", ""),
    ("ternary_expression", ""),
    ("type", ""),
    ("variable_declarator", "value"),
];

/// A plain name, or a field of the object at hand.
pub fn is_variable(node: Node<'_>) -> bool {
    let is_own_field = |object: Node<'_>| matches!(object.text(), "self" | "this");
    match node.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => true,
        "attribute" | "member_expression" => node.field("object").is_some_and(is_own_field),
        _ => false,
    }
}

pub fn bindings(tree: &Tree) -> FxHashMap<String, Vec<usize>> {
    let mut bindings: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for node in tree.nodes().filter(|node| is_variable(*node)) {
        let parent = node.parent().map_or("", Node::kind);
        let is_read = |&(kind, role): &(&str, &str)| {
            kind == parent && (role.is_empty() || role == node.role())
        };
        if !READS.iter().any(is_read) {
            let offsets = bindings.entry(node.text().to_owned()).or_default();
            offsets.push(node.range().start);
        }
    }
    bindings
}

impl Script {
    pub fn count_bindings(&self, variable: &str, within: Range<usize>) -> usize {
        let offsets = self.bindings.get(variable).map_or(&[][..], Vec::as_slice);
        let before = |end: usize| offsets.partition_point(|&at| at < end);
        before(within.end).saturating_sub(before(within.start))
    }
}

/// The other call must be a statement of a block around the waiter, and must have run by then.
pub fn reference(
    script: &Script,
    waiter: usize,
    other: usize,
    awaited: Awaited,
) -> Result<Reference, Refusal> {
    let holder = script.calls[other]
        .holder
        .as_ref()
        .ok_or(Refusal::OutOfScope)?;
    let (call, statement) = (script.call(waiter), script.tree.node(holder.statement));
    let block = statement.parent().ok_or(Refusal::OutOfScope)?;
    let between: Vec<_> = call
        .ancestors()
        .take_while(|it| it.id != block.id)
        .collect();
    let own_statement = between
        .last()
        .filter(|it| it.parent().is_some())
        .ok_or(Refusal::OutOfScope)?;
    if own_statement.range().start < statement.range().end {
        return Err(Refusal::DeclaredLater);
    }
    let variable = &holder.variable;
    // A function may run at any later time, and has a `this` of its own.
    let is_deferred = between
        .iter()
        .any(|it| is_function(*it) || it.kind().starts_with("class"));
    let is_certain = if is_deferred {
        let is_only = script.count_bindings(variable, 0..usize::MAX) <= 1;
        let is_in_class_body = block
            .parent()
            .is_some_and(|it| it.kind() == "class_definition");
        is_only && !is_in_class_body && !variable.contains('.')
    } else {
        script.count_bindings(variable, statement.range().end..own_statement.range().end) == 0
    };
    // A class of the program's own need not have the `ready` of the one that it stands in for.
    if !is_certain || (awaited != Awaited::Itself && script.is_of_own_class(other)) {
        return Err(Refusal::OutOfScope);
    }
    let naming = match script.language {
        Language::Python => format!("{variable} = "),
        _ => format!("const {variable} = "),
    };
    Ok(Reference {
        variable: variable.clone(),
        awaited,
        naming: holder
            .is_new
            .then(|| script.insertion(statement.range().start, naming)),
    })
}
