//! Holds the dependencies that a patch adds against the graph, and against each other.

use petgraph::algo::kosaraju_scc;
use rustc_hash::FxHashMap;

use super::programs::Request;
use crate::graph::Reach;
use crate::model::{NodeId, Stack};

/// Each new dependency is held against so many others of its resource.
const MAX_COMPARED: usize = 8;

/// Leaves out each edge that lies on a cycle once all that the findings want are there. It would
/// hang the program, or turn another pair the wrong way round.
pub fn without_cycles(
    stack: &Stack,
    wanted: &[(NodeId, NodeId)],
    mut requests: Vec<Request>,
) -> Vec<Request> {
    if requests.is_empty() {
        return requests;
    }
    let mut graph = stack
        .graph
        .filter_map(|_, _| Some(()), |_, edge| edge.gap.is_none().then_some(()));
    graph.extend_with_edges(wanted);
    let mut component = vec![0; graph.node_count()];
    for (number, nodes) in kosaraju_scc(&graph).into_iter().enumerate() {
        for node in nodes {
            component[node.index()] = number;
        }
    }
    let is_on_cycle =
        |(from, to): (NodeId, NodeId)| component[from.index()] == component[to.index()];
    requests.retain(|it| !is_on_cycle(it.edge) && !is_on_cycle((it.waiter, it.awaited)));
    requests
}

/// A binding refers to its account, so a person would not list both.
pub fn mark_implied(stack: &Stack, requests: &mut [Request]) {
    let mut by_waiter: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for request in requests.iter().filter(|it| it.is_safe) {
        by_waiter
            .entry(request.waiter)
            .or_default()
            .push(request.awaited);
    }
    let (mut owners, mut pairs) = (Vec::new(), Vec::new());
    for (index, request) in requests.iter().enumerate() {
        let beside = by_waiter.get(&request.waiter).into_iter().flatten();
        for &other in beside
            .take(MAX_COMPARED)
            .filter(|&&it| it != request.awaited)
        {
            owners.push(index);
            pairs.push((other, request.edge.1));
        }
    }
    if pairs.is_empty() {
        return;
    }
    let answers = Reach::new(&stack.graph, |edge| edge.gap.is_none()).answer(&pairs);
    for (index, is_reached) in owners.into_iter().zip(answers) {
        requests[index].is_implied |= is_reached;
    }
}
