//! An entry of `depends_on` changes nothing if the block's references lead to its target anyway.
//!
//! The path that stands in for an entry has references only, and stays within the block's module.
//! So it holds for every caller, and after all such entries are gone.

use std::collections::VecDeque;

use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Advice, Explanation, Remedy, Rule};
use crate::model::{Edge, NodeId, NodeKind, Object, Phases, Reads, Reason, Stack};

pub static RULE: Rule = Rule {
    id: "redundant-depends-on",
    level: Severity::Note,
    summary: "An entry of `depends_on` repeats an order that references already give",
    page: include_str!("../../docs/rules/redundant-depends-on.md"),
};

/// How many edges beyond its own are followed for one block, so that the cost stays linear.
const MAX_STEPS: usize = 200;

const DIRECT: &str = "The block refers to it, and a reference orders the two as the entry does.";
const INDIRECT: &str = "The block refers to something that leads there by references, and that \
    orders the two as the entry does.";
const CONSEQUENCE: &str = "The entry changes nothing, and makes it harder to see which entries do.";
const PARTIAL_DELETE: &str = "An update that deletes these two and keeps what lies between them \
    may order them by the entry alone.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let stack = inventory.stack;
    let graph = &stack.graph;
    let packaged: FxHashSet<_> = inventory
        .others
        .iter()
        .filter(|it| matches!(it.object, Object::MadeBy(_)))
        .map(|it| it.site.node())
        .collect();
    for block in graph.node_indices() {
        let entries = graph.edges(block).filter(|edge| {
            edge.weight().reason == Reason::DependsOn && is_plain(stack, block, edge.target())
        });
        let mut indirect = None;
        for entry in entries.filter(|it| it.weight().gap.is_none() && !packaged.contains(&block)) {
            let target = entry.target();
            let through = if entry.weight().reads == Reads::Whole {
                None
            } else {
                let reached = indirect.get_or_insert_with(|| reached_indirectly(stack, block));
                let Some(&first) = reached.get(&target) else {
                    continue;
                };
                Some(first)
            };
            let explanation = explanation(stack, target, through.is_some());
            let remedy = Remedy::Advice(Advice::RemoveEntry);
            let hazard = found.fault(block, Severity::Note, explanation, remedy);
            hazard.prerequisite = Some(target);
            hazard.phases = Phases::Both;
            hazard.trail.extend(through);
        }
    }
}

/// Whether the user wrote an entry, and it does no more than order the two.
///
/// On a data source or a module call it defers reads. One that names a module waits for more than
/// its outputs.
fn is_plain(stack: &Stack, block: NodeId, target: NodeId) -> bool {
    let node = &stack.graph[block];
    let module = stack.module(node.module);
    matches!(node.kind, NodeKind::Resource | NodeKind::Output)
        && (module.editable || module.parent.is_none())
        && !node.change.removed
        && matches!(
            stack.graph[target].kind,
            NodeKind::Resource
                | NodeKind::Data
                | NodeKind::Local
                | NodeKind::Variable
                | NodeKind::Output
        )
        && is_own_choice(stack, block, target)
}

/// Pulumi's SDKs turn a dependency on a component into one on each of its children.
fn is_own_choice(stack: &Stack, block: NodeId, target: NodeId) -> bool {
    // A URN holds the types of its parents, each followed by `$`.
    let parents = |node: NodeId| {
        let address = &stack.graph[node].address;
        address.rsplit_once('$').map(|(parents, _)| parents)
    };
    parents(target).is_none() || parents(target) == parents(block)
}

/// What a block's references lead to in two hops or more, each with the first hop.
fn reached_indirectly(stack: &Stack, block: NodeId) -> FxHashMap<NodeId, NodeId> {
    let graph = &stack.graph;
    let reads = |edge: &Edge| {
        edge.reads == Reads::Whole && edge.gap.is_none() && edge.phases == Phases::Both
    };
    // Before Terraform 0.14, order does not pass through a block without instances. The
    // references of an `import` block last only as long as that does.
    let passes_on = |node: NodeId| {
        let it = &graph[node];
        matches!(
            it.kind,
            NodeKind::Resource | NodeKind::Data | NodeKind::Local
        ) && it.module == graph[block].module
            && !it.repeated
            && !it.imported
    };
    let mut reached = FxHashMap::default();
    if graph[block].imported {
        return reached;
    }
    let first = graph.edges(block).filter(|edge| reads(edge.weight()));
    let first = first.map(|edge| edge.target()).filter(|&it| passes_on(it));
    let mut queue: VecDeque<_> = first.map(|node| (node, node)).collect();
    let mut steps = 0;
    while let Some((node, first)) = queue.pop_front() {
        for edge in graph.edges(node).take(MAX_STEPS - steps) {
            steps += 1;
            let next = edge.target();
            if reads(edge.weight()) && !reached.contains_key(&next) {
                reached.insert(next, first);
                if passes_on(next) {
                    queue.push_back((next, first));
                }
            }
        }
    }
    reached
}

fn explanation(stack: &Stack, target: NodeId, is_indirect: bool) -> Explanation {
    let address = &stack.graph[target].address;
    let name = address.rsplit("::").next().unwrap_or(address);
    let deletes_in_waves = stack.engine.behaviour().deletes_in_waves;
    Explanation::new(
        format!("depends on `{name}` explicitly, although its references already order the two"),
        if is_indirect { INDIRECT } else { DIRECT },
        CONSEQUENCE,
    )
    .with_remark(deletes_in_waves.then_some(PARTIAL_DELETE))
}
