//! The part of a graph around one node.

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use crate::model::{NodeId, NodeKind, Stack};

/// A node with what it holds, what it waits for and what waits for it. `depth` counts resources,
/// and not the locals, variables and providers between them.
pub fn around(stack: &Stack, centre: NodeId, depth: usize) -> FxHashSet<NodeId> {
    let inside = stack.with_contents(centre);
    let mut shown = inside.clone();
    for direction in [Outgoing, Incoming] {
        let mut seen = inside.clone();
        let mut frontier: Vec<_> = inside.iter().copied().collect();
        for _ in 0..depth {
            if frontier.is_empty() {
                break;
            }
            frontier = next_blocks(stack, frontier, direction, &mut seen);
        }
        shown.extend(seen);
    }
    shown
}

fn next_blocks(
    stack: &Stack,
    mut todo: Vec<NodeId>,
    direction: Direction,
    seen: &mut FxHashSet<NodeId>,
) -> Vec<NodeId> {
    let graph = &stack.graph;
    let mut blocks = Vec::new();
    while let Some(node) = todo.pop() {
        for edge in graph.edges_directed(node, direction) {
            let next = match direction {
                Outgoing => edge.target(),
                Incoming => edge.source(),
            };
            if !seen.insert(next) {
                continue;
            }
            match (&graph[next].kind, direction) {
                // What an input hides may lead anywhere.
                (NodeKind::Absent, _) => {}
                (NodeKind::Barrier, _) if edge.weight().gap.is_some() => {}
                // These lead to all of a module, and so stand for it.
                (NodeKind::Module, Outgoing) | (NodeKind::ModuleEntry, Incoming) => {
                    blocks.push(next)
                }
                (
                    NodeKind::Resource
                    | NodeKind::Data
                    | NodeKind::UnreadModule
                    | NodeKind::ModulePart { .. }
                    | NodeKind::Component
                    | NodeKind::Unit,
                    _,
                ) => blocks.push(next),
                _ => todo.push(next),
            }
        }
    }
    blocks
}
