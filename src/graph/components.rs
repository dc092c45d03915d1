//! The strongly connected components of a graph.
//!
//! Every reading asks for them several times. petgraph's `tarjan_scc` would recurse on long chains,
//! and its `kosaraju_scc` walks the linked edges twice and allocates for each node.

use std::ops::Index;

use petgraph::graph::{DiGraph, NodeIndex};

/// Many short lists, one after the other in a single vector.
pub struct Lists<T> {
    items: Vec<T>,
    /// Where each list starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl<T> Lists<T> {
    pub fn new() -> Self {
        Self {
            items: Vec::new(),
            bounds: vec![0],
        }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len());
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> + ExactSizeIterator {
        (0..self.count()).map(|list| &self[list])
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.bounds[list]..self.bounds[list + 1]]
    }
}

/// For each node, the targets of its edges that count.
pub fn targets<N, E>(graph: &DiGraph<N, E>, counts: impl Fn(&E) -> bool) -> Lists<NodeIndex> {
    // The edges are read as they are stored, which is several times faster than node by node.
    let edges = || graph.raw_edges().iter().filter(|edge| counts(&edge.weight));
    let mut bounds = vec![0; graph.node_count() + 1];
    for edge in edges() {
        bounds[edge.source().index()] += 1;
    }
    let mut total = 0;
    for bound in &mut bounds {
        total += *bound;
        *bound = total;
    }
    // Each list is filled from its end, which leaves its bound at its start.
    let mut items = vec![NodeIndex::end(); total];
    for edge in edges() {
        let bound = &mut bounds[edge.source().index()];
        *bound -= 1;
        items[*bound] = edge.target();
    }
    Lists { items, bounds }
}

/// A node on the path of the search.
struct Visit {
    node: usize,
    /// How many of its targets have been looked at.
    next: usize,
    /// The lowest position among the open nodes that it leads to.
    lowest: usize,
}

/// The nodes of each component, after all the components that it leads to. This is Tarjan's
/// algorithm.
pub fn components(targets: &Lists<NodeIndex>) -> Lists<NodeIndex> {
    const UNSEEN: usize = usize::MAX;
    const CLOSED: usize = usize::MAX - 1;
    let mut components = Lists::new();
    // The nodes that are seen and in no component yet, and the position of each among them.
    let mut open = Vec::new();
    let mut position = vec![UNSEEN; targets.count()];
    let mut path = Vec::new();
    for start in 0..targets.count() {
        let mut entering = (position[start] == UNSEEN).then_some(start);
        loop {
            if let Some(node) = entering.take() {
                position[node] = open.len();
                path.push(Visit {
                    node,
                    next: 0,
                    lowest: open.len(),
                });
                open.push(NodeIndex::new(node));
            }
            let Some(visit) = path.last_mut() else { break };
            if let Some(target) = targets[visit.node].get(visit.next) {
                visit.next += 1;
                match position[target.index()] {
                    UNSEEN => entering = Some(target.index()),
                    seen => visit.lowest = visit.lowest.min(seen),
                }
                continue;
            }
            let Visit { node, lowest, .. } = *visit;
            path.pop();
            if lowest == position[node] {
                for member in &open[lowest..] {
                    position[member.index()] = CLOSED;
                }
                components.push(open.drain(lowest..));
            } else if let Some(parent) = path.last_mut() {
                parent.lowest = parent.lowest.min(lowest);
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use petgraph::algo::kosaraju_scc;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn they_are_petgraphs_and_each_follows_what_it_leads_to(
            edges in prop::collection::vec((0..24u32, 0..24u32), 0..48),
        ) {
            let graph = DiGraph::<(), ()>::from_edges(edges);
            let found = components(&targets(&graph, |_| true));
            let as_set = |nodes: &[NodeIndex]| BTreeSet::from_iter(nodes.to_vec());
            let expected = kosaraju_scc(&graph);
            prop_assert_eq!(
                BTreeSet::from_iter(found.iter().map(as_set)),
                BTreeSet::from_iter(expected.iter().map(|nodes| as_set(nodes)))
            );
            let number = |node| found.iter().position(|nodes| nodes.contains(&node));
            for edge in graph.raw_edges() {
                prop_assert!(number(edge.target()) <= number(edge.source()));
            }
        }
    }
}
