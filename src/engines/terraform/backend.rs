//! Reads where a root keeps its state.

use super::syntax::{Body, ExprKind};
use super::tree::{ROOT, Tree};
use crate::lift::Lifter;
use crate::model::{Backend, StateAddress, Value};

pub fn of(tree: &Tree, lifter: &Lifter<'_>) -> Backend {
    if let Some(launch) = &tree.launch
        && let Some(kind) = launch.unit.remote_state.get("backend").as_str()
    {
        return lifter.backend(kind, launch.unit.remote_state.get("config"));
    }
    let root = tree.config(ROOT);
    let settings = root
        .files
        .iter()
        .flat_map(|it| it.body.blocks_of("terraform"));
    // Override files come last, and replace the backend.
    let declared = settings
        .flat_map(|block| &block.body.blocks)
        .filter_map(|block| match block.kind.as_str() {
            "backend" => Some((block.labels.first()?.as_str(), &block.body)),
            "cloud" => Some((StateAddress::REMOTE, &block.body)),
            _ => None,
        })
        .last();
    match declared {
        Some((kind, body)) => lifter.backend(kind, &literals(body, lifter)),
        None => lifter.backend(StateAddress::LOCAL, &Value::Null),
    }
}

/// Terraform allows only literals in a backend. What OpenTofu computes there stays unknown.
fn literals(body: &Body, lifter: &Lifter<'_>) -> Value {
    let attributes = body.attributes.iter().map(|attribute| {
        let value = match &attribute.value.kind {
            ExprKind::Text(text) => Value::text(text.clone()),
            ExprKind::Null => Value::Null,
            _ => lifter.symbols.unique(),
        };
        (attribute.name.clone(), value)
    });
    let blocks = body.blocks.iter();
    let nested = blocks.map(|block| (block.kind.clone(), literals(&block.body, lifter)));
    Value::map(attributes.chain(nested))
}
