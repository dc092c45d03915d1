//! Reachability, paths, cycles and waves. It knows nothing of what the nodes are.
//!
//! Each function takes a filter that says which edges count.

mod reach;
mod successors;

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rustc_hash::{FxHashMap, FxHashSet};

pub use reach::Reach;

/// The edges of a shortest path of at least one edge. It searches the graph, so ask `Reach` about many pairs.
pub fn path<N, E>(
    graph: &DiGraph<N, E>,
    from: NodeIndex,
    to: NodeIndex,
    counts: impl Fn(&E) -> bool,
) -> Option<Vec<EdgeIndex>> {
    let mut arrival: FxHashMap<NodeIndex, (NodeIndex, EdgeIndex)> = FxHashMap::default();
    let mut queue = VecDeque::from([from]);
    while let Some(node) = queue.pop_front().filter(|_| !arrival.contains_key(&to)) {
        for edge in graph.edges(node).filter(|edge| counts(edge.weight())) {
            arrival.entry(edge.target()).or_insert_with(|| {
                queue.push_back(edge.target());
                (node, edge.id())
            });
        }
    }
    let mut hops = Vec::new();
    let mut node = to;
    while hops.is_empty() || node != from {
        let &(previous, edge) = arrival.get(&node)?;
        hops.push(edge);
        node = previous;
    }
    hops.reverse();
    Some(hops)
}

/// Every node that `from` leads to.
pub fn reachable<N, E>(graph: &DiGraph<N, E>, from: NodeIndex, counts: impl Fn(&E) -> bool) -> FxHashSet<NodeIndex> {
    let mut seen = FxHashSet::default();
    let mut todo = vec![from];
    while let Some(node) = todo.pop() {
        let targets = graph.edges(node).filter(|edge| counts(edge.weight())).map(|edge| edge.target());
        todo.extend(targets.filter(|&target| seen.insert(target)));
    }
    seen
}

/// Strongly connected components, each after all that it leads to. `tarjan_scc` would recurse on long chains.
fn components<N, E>(graph: &DiGraph<N, E>, counts: &impl Fn(&E) -> bool) -> Vec<Vec<NodeIndex>> {
    kosaraju_scc(&EdgeFiltered::from_fn(graph, |edge| counts(edge.weight())))
}

/// For each node, the most nodes with `is_step` on a path that starts after it. Nodes of one wave can run at once.
pub fn waves<N, E>(graph: &DiGraph<N, E>, counts: impl Fn(&E) -> bool, is_step: impl Fn(&N) -> bool) -> Vec<u32> {
    Reach::new(graph, counts).longest_paths(|node| is_step(&graph[node]), false)
}

/// As `waves`, against the edges: the most steps on a path that ends before each node.
pub fn reverse_waves<N, E>(
    graph: &DiGraph<N, E>,
    counts: impl Fn(&E) -> bool,
    is_step: impl Fn(&N) -> bool,
) -> Vec<u32> {
    Reach::new(graph, counts).longest_paths(|node| is_step(&graph[node]), true)
}
