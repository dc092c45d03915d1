//! Ever simpler ways to draw a graph: all of it, its resources, and then its modules as one box
//! each, from the innermost outwards.

use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{NodeId, NodeKind, Reason, Stack};
use crate::report::nearby::is_step;
use crate::report::words;

/// Deeper modules are folded together with those at this depth.
const MOST_LEVELS: usize = 8;

/// The nodes in each box, by the node that names it.
pub type Boxes = FxHashMap<NodeId, Vec<NodeId>>;

/// The most detailed first. There are at least two.
pub fn levels(stack: &Stack, shown: &FxHashSet<NodeId>) -> Vec<Boxes> {
    let graph = &stack.graph;
    // Where a focus ends at a module, that stands for what it holds.
    let is_opened = |module: NodeId| graph.neighbors(module).any(|it| shown.contains(&it));
    let is_major = |&node: &NodeId| match &graph[node].kind {
        NodeKind::Module => !is_opened(node),
        kind => is_step(kind) || *kind == NodeKind::Provider,
    };
    let major = shown.iter().copied().filter(is_major);
    let major: Vec<_> = major.map(|node| (node, holders(stack, node))).collect();
    let deepest = major.iter().map(|(_, holders)| holders.len()).max();
    let folded = |depth: usize| {
        let mut boxes = Boxes::default();
        for (node, holders) in &major {
            let name = holders.get(depth).unwrap_or(node);
            boxes.entry(*name).or_default().push(*node);
        }
        boxes
    };
    let all = shown.iter().map(|&node| (node, vec![node])).collect();
    let depths = (0..deepest.unwrap_or(0).min(MOST_LEVELS)).rev();
    let mut levels = vec![all, folded(usize::MAX)];
    levels.extend(depths.map(folded));
    levels
}

/// The module calls or components around a node, the outermost first.
fn holders(stack: &Stack, node: NodeId) -> Vec<NodeId> {
    let graph = &stack.graph;
    let parent = |&child: &NodeId| {
        let mut edges = graph.edges(child);
        Some(
            edges
                .find(|it| it.weight().reason == Reason::Parent)?
                .target(),
        )
    };
    let is_component = |&it: &NodeId| {
        let kind = words::urn_parts(&graph[it].address).map(|(kind, _)| kind);
        graph[it].kind == NodeKind::Component && kind != Some("pulumi:pulumi:Stack")
    };
    // The reader has refused parents that go round in a circle.
    let parents = std::iter::successors(parent(&node), parent);
    let mut holders: Vec<_> = parents.filter(is_component).collect();
    if let NodeKind::ModulePart { module, .. } = graph[node].kind {
        holders.push(module);
    }
    let calls = stack.lineage(graph[node].module);
    holders.extend(calls.filter_map(|module| stack.module(module).call));
    holders.dedup();
    holders.reverse();
    holders
}
