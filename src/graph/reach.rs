//! Answers many "does A lead to B?" questions without building the closure.

use std::ops::Range;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef, VisitMap};

/// How many components a single question may visit before it joins a sweep.
const LOCAL_SEARCH_STEPS: usize = 64;

/// The graph of strongly connected components, numbered so that every edge leads to a lower number.
pub struct Reach {
    /// By node.
    component_of: Vec<usize>,
    /// The components that each leads to directly, one list after the other.
    targets: Vec<usize>,
    /// By component: its part of `targets`.
    lists: Vec<Range<usize>>,
    cycles: Vec<Vec<NodeIndex>>,
}

/// Does one component lead to another?
struct Question {
    from: usize,
    to: usize,
    /// Where its answer goes.
    position: usize,
}

impl Reach {
    pub fn new<N, E>(graph: &DiGraph<N, E>, counts: impl Fn(&E) -> bool) -> Self {
        let counted = EdgeFiltered::from_fn(graph, |edge| counts(edge.weight()));
        let mut order = Vec::with_capacity(graph.node_count());
        let mut search = DfsPostOrder::empty(&counted);
        for start in graph.node_indices() {
            if !search.finished.is_visited(&start) {
                search.move_to(start);
                order.extend(std::iter::from_fn(|| search.next(&counted)));
            }
        }
        // Nearly every graph has no cycle, and then each node is a component.
        let by_node = Self::of_components(graph, &counts, order.chunks(1));
        if by_node.edges().all(|(from, to)| to < from) {
            return by_node;
        }
        // `tarjan_scc` would recurse on long chains.
        let components = kosaraju_scc(&counted);
        Self::of_components(graph, &counts, components.iter().map(Vec::as_slice))
    }

    fn of_components<'c, N, E>(
        graph: &DiGraph<N, E>,
        counts: impl Fn(&E) -> bool,
        components: impl Iterator<Item = &'c [NodeIndex]> + Clone,
    ) -> Self {
        let mut reach = Self {
            component_of: vec![0; graph.node_count()],
            targets: Vec::with_capacity(graph.edge_count()),
            lists: Vec::with_capacity(graph.node_count()),
            cycles: Vec::new(),
        };
        for (component, nodes) in components.clone().enumerate() {
            for node in nodes {
                reach.component_of[node.index()] = component;
            }
        }
        for (component, nodes) in components.enumerate() {
            let start = reach.targets.len();
            let mut is_cycle = false;
            for &node in nodes {
                for edge in graph.edges(node).filter(|edge| counts(edge.weight())) {
                    match reach.component_of[edge.target().index()] {
                        target if target == component => is_cycle = true,
                        target => reach.targets.push(target),
                    }
                }
            }
            reach.lists.push(start..reach.targets.len());
            if is_cycle {
                reach.cycles.push(nodes.to_vec());
            }
        }
        reach
    }

    fn successors(&self, component: usize) -> &[usize] {
        &self.targets[self.lists[component].clone()]
    }

    /// The edges between components, lowest source first.
    fn edges(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        (0..self.lists.len())
            .flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)))
    }

    /// For each node, its own bits and those of all nodes that it reaches in `direction`.
    pub fn gather(&self, own: &[u64], direction: Direction) -> Vec<u64> {
        let mut bits = vec![0; self.lists.len()];
        for (&component, own) in self.component_of.iter().zip(own) {
            bits[component] |= own;
        }
        match direction {
            Outgoing => {
                for (from, to) in self.edges() {
                    bits[from] |= bits[to];
                }
            }
            Incoming => {
                for (from, to) in self.edges().rev() {
                    bits[to] |= bits[from];
                }
            }
        }
        self.component_of.iter().map(|&it| bits[it]).collect()
    }

    /// The nodes of each group that leads back to itself.
    pub fn cycles(&self) -> &[Vec<NodeIndex>] {
        &self.cycles
    }

    /// For each pair, whether the first leads to the second. A node leads to itself.
    pub fn answer(&self, pairs: &[(NodeIndex, NodeIndex)]) -> Vec<bool> {
        let mut answers = vec![false; pairs.len()];
        let mut open = Vec::new();
        for (position, (from, to)) in pairs.iter().enumerate() {
            let from = self.component_of[from.index()];
            let to = self.component_of[to.index()];
            match self.search_nearby(from, to) {
                Some(answer) => answers[position] = answer,
                None => open.push(Question { from, to, position }),
            }
        }
        open.sort_unstable_by_key(|question| question.to);
        let by_goal: Vec<_> = open.chunk_by(|a, b| a.to == b.to).collect();
        for batch in by_goal.chunks(u64::BITS as usize) {
            self.sweep(batch, &mut answers);
        }
        answers
    }

    /// Most needs are met, or missed, within a few hops. Settling those here keeps the sweeps few.
    fn search_nearby(&self, from: usize, to: usize) -> Option<bool> {
        if from <= to {
            return Some(from == to);
        }
        let mut queue = vec![from];
        let mut next = 0;
        while let Some(&component) = queue.get(next) {
            let targets = self.successors(component);
            if queue.len() + targets.len() > LOCAL_SEARCH_STEPS {
                return None;
            }
            if targets.contains(&to) {
                return Some(true);
            }
            queue.extend(targets.iter().filter(|&&target| target > to));
            next += 1;
        }
        Some(false)
    }

    /// Answers the questions about up to 64 goals in one pass. Each goal has a bit, which every
    /// component inherits from those that it leads to.
    fn sweep(&self, by_goal: &[&[Question]], answers: &mut [bool]) {
        let questions = || by_goal.iter().copied().flatten();
        let lowest = questions().map(|question| question.to).min().unwrap_or(0);
        let highest = questions().map(|question| question.from).max().unwrap_or(0);
        let mut masks = vec![0_u64; highest - lowest + 1];
        for (bit, questions) in by_goal.iter().enumerate() {
            for question in *questions {
                masks[question.to - lowest] |= 1 << bit;
            }
        }
        for component in lowest..=highest {
            for &target in self.successors(component) {
                if target >= lowest {
                    masks[component - lowest] |= masks[target - lowest];
                }
            }
        }
        for (bit, questions) in by_goal.iter().enumerate() {
            for question in *questions {
                answers[question.position] = masks[question.from - lowest] & (1 << bit) != 0;
            }
        }
    }

    /// For each node, the most steps on a path that leaves it in `direction`. A cycle is one step.
    pub(super) fn longest_paths(
        &self,
        is_step: impl Fn(NodeIndex) -> bool,
        direction: Direction,
    ) -> Vec<u32> {
        let mut steps = vec![0; self.lists.len()];
        for (node, &component) in self.component_of.iter().enumerate() {
            if is_step(NodeIndex::new(node)) {
                steps[component] = 1;
            }
        }
        let mut lengths = vec![0_u32; self.lists.len()];
        let edges = self.edges();
        match direction {
            Outgoing => {
                for (from, to) in edges {
                    lengths[from] = lengths[from].max(lengths[to] + steps[to]);
                }
            }
            Incoming => {
                for (from, to) in edges.rev() {
                    lengths[to] = lengths[to].max(lengths[from] + steps[from]);
                }
            }
        }
        self.component_of
            .iter()
            .map(|&component| lengths[component])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::has_path_connecting;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NODES: u32 = 200;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 12,
            rng_seed: RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn answers_equal_a_plain_search(
            hops in prop::collection::vec((0..NODES, 1..6u32), 500),
            strays in prop::collection::vec((0..NODES, 0..NODES), 0..3),
            pairs in prop::collection::vec((0..NODES, 0..NODES), 600),
        ) {
            let hops = hops.into_iter().map(|(from, hop)| (from, from + hop));
            let edges = hops.chain(strays).chain([(NODES, NODES + 6)]);
            let graph = DiGraph::<(), ()>::from_edges(edges);
            let pairs: Vec<_> = pairs.into_iter().map(|(a, b)| (a.into(), b.into())).collect();
            let search = |&(a, b): &(NodeIndex, NodeIndex)| has_path_connecting(&graph, a, b, None);
            let expected: Vec<_> = pairs.iter().map(search).collect();
            let reach = Reach::new(&graph, |_| true);
            prop_assert_eq!(reach.answer(&pairs), expected);

            let marked = pairs[0].0;
            let own: Vec<_> = graph.node_indices().map(|it| u64::from(it == marked)).collect();
            let (after, before) = (reach.gather(&own, Outgoing), reach.gather(&own, Incoming));
            for node in graph.node_indices() {
                prop_assert_eq!(after[node.index()] == 1, search(&(node, marked)));
                prop_assert_eq!(before[node.index()] == 1, search(&(marked, node)));
            }
        }
    }
}
