//! Reachability, paths, cycles and waves. It knows nothing of what the nodes are.
//!
//! Each function takes a filter that says which edges count.

mod reach;

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

pub use reach::Reach;

/// The edges of a shortest path of at least one edge. It searches the graph, so ask `Reach` about
/// many pairs.
pub fn path<N, E>(
    graph: &DiGraph<N, E>,
    from: NodeIndex,
    to: NodeIndex,
    counts: impl Fn(&E) -> bool,
) -> Option<Vec<EdgeIndex>> {
    // Stopping one hop early spares the search of a hub that leads everywhere.
    let mut last_hops = FxHashMap::default();
    for edge in graph
        .edges_directed(to, Incoming)
        .filter(|edge| counts(edge.weight()))
    {
        last_hops.entry(edge.source()).or_insert(edge.id());
    }
    let mut arrival: FxHashMap<NodeIndex, (NodeIndex, EdgeIndex)> = FxHashMap::default();
    let mut queue = VecDeque::from([from]);
    let mut last = last_hops.get_key_value(&from);
    while last.is_none() {
        let node = queue.pop_front()?;
        for edge in graph
            .edges(node)
            .filter(|edge| counts(edge.weight()) && edge.target() != from)
        {
            if let Entry::Vacant(entry) = arrival.entry(edge.target()) {
                entry.insert((node, edge.id()));
                queue.push_back(edge.target());
                last = last.or_else(|| last_hops.get_key_value(&edge.target()));
            }
        }
    }
    let back = std::iter::successors(last.map(|(&node, &edge)| (node, edge)), |(node, _)| {
        arrival.get(node).copied()
    });
    let mut hops: Vec<_> = back.map(|(_, edge)| edge).collect();
    hops.reverse();
    Some(hops)
}

/// Every node that `from` leads to.
pub fn reachable<N, E>(
    graph: &DiGraph<N, E>,
    from: NodeIndex,
    counts: impl Fn(&E) -> bool,
) -> FxHashSet<NodeIndex> {
    let mut seen = FxHashSet::default();
    let mut todo = vec![from];
    while let Some(node) = todo.pop() {
        let targets = graph
            .edges(node)
            .filter(|edge| counts(edge.weight()))
            .map(|edge| edge.target());
        todo.extend(targets.filter(|&target| seen.insert(target)));
    }
    seen
}

/// Searches from all of `starts` at once, along the edges or against them. Gives the start that got
/// to each node.
pub fn nearest_start<N, E>(
    graph: &DiGraph<N, E>,
    starts: &[NodeIndex],
    direction: Direction,
    counts: impl Fn(&E) -> bool,
) -> FxHashMap<NodeIndex, NodeIndex> {
    let mut nearest = FxHashMap::default();
    let mut queue: VecDeque<_> = starts.iter().map(|&start| (start, start)).collect();
    while let Some((node, start)) = queue.pop_front() {
        for edge in graph
            .edges_directed(node, direction)
            .filter(|edge| counts(edge.weight()))
        {
            let next = if direction == Incoming {
                edge.source()
            } else {
                edge.target()
            };
            if let Entry::Vacant(entry) = nearest.entry(next) {
                entry.insert(start);
                queue.push_back((next, start));
            }
        }
    }
    nearest
}

/// For each node, the most nodes with `is_step` on a path that starts after it. Nodes of one wave
/// can run at once.
pub fn waves<N, E>(
    graph: &DiGraph<N, E>,
    counts: impl Fn(&E) -> bool,
    is_step: impl Fn(&N) -> bool,
) -> Vec<u32> {
    Reach::new(graph, counts).longest_paths(|node| is_step(&graph[node]), Outgoing)
}

/// As `waves`, against the edges: the most steps on a path that ends before each node.
pub fn reverse_waves<N, E>(
    graph: &DiGraph<N, E>,
    counts: impl Fn(&E) -> bool,
    is_step: impl Fn(&N) -> bool,
) -> Vec<u32> {
    Reach::new(graph, counts).longest_paths(|node| is_step(&graph[node]), Incoming)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_shortest_one_over_the_edges_that_count() {
        let edges = [
            (0, 1, true),
            (1, 2, true),
            (2, 3, true),
            (1, 3, true),
            (0, 3, false),
            (3, 1, true),
            (4, 4, true),
        ];
        let graph = DiGraph::<(), bool>::from_edges(edges);
        let hops = |from: u32, to: u32| {
            let found = path(&graph, from.into(), to.into(), |&counts| counts)?;
            Some(found.into_iter().map(EdgeIndex::index).collect::<Vec<_>>())
        };
        assert_eq!(
            [hops(0, 3), hops(1, 1), hops(4, 4)],
            [Some(vec![0, 3]), Some(vec![3, 5]), Some(vec![6])]
        );
        assert_eq!([hops(3, 0), hops(0, 0)], [None, None]);
    }
}
