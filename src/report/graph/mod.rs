//! The `graph` and `why` commands.

mod json;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Graph;
use crate::input::Problem;
use crate::model::{NodeId, NodeKind, Phases, Stack};
use crate::source::Sources;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GraphFormat {
    Json,
    Dot,
    Mermaid,
    Svg,
}

/// The `graph` command. `order` is `Create` or `Destroy`.
pub(crate) fn graph(
    sources: &Sources,
    stack: &Stack,
    _format: Option<GraphFormat>,
    _order: Option<Phases>,
) -> Result<String, Problem> {
    Ok(json::write(sources, stack, &addresses(&stack.graph), None))
}

/// The `why` command: the text, and whether a certain path exists.
pub(crate) fn why(_sources: &Sources, _stack: &Stack, _dependent: NodeId, _prerequisite: NodeId) -> (String, bool) {
    (String::new(), false)
}

/// An address for each node that no other has. A module's entry and parts share the module's own.
fn addresses(graph: &Graph) -> Vec<Arc<str>> {
    let mut addresses: Vec<_> = graph.node_weights().map(|node| node.address.clone()).collect();
    let mut by_claim: Vec<_> = graph.node_indices().collect();
    by_claim.sort_by_key(|&node| match graph[node].kind {
        NodeKind::Resource => 0,
        NodeKind::ModuleEntry | NodeKind::ModulePart { .. } => 2,
        _ => 1,
    });
    let mut taken = FxHashSet::default();
    for id in by_claim {
        let (node, address) = (&graph[id], &mut addresses[id.index()]);
        if taken.insert(address.clone()) {
            continue;
        }
        *address = match &node.kind {
            NodeKind::ModulePart { part, .. } => format!("{address} ({})", part.label).into(),
            NodeKind::ModuleEntry => format!("{address} (entry)").into(),
            _ => address.clone(),
        };
        while !taken.insert(address.clone()) {
            *address = format!("{address} ({})", id.index()).into();
        }
    }
    addresses
}
