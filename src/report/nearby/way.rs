//! How a fix orders one pair. A fix may hold the edges of other findings too.

use std::collections::VecDeque;

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::model::{NodeId, Phases};
use crate::report::Graph;

/// How many edges a search may look at. A module's exit leads to all that is in the module.
const SEARCH_STEPS: usize = 2_000;

pub type Hop = (NodeId, NodeId);

/// Those of the `added` edges that a shortest path between two nodes takes, in its order. `None`
/// unless it takes one.
pub fn added_edges(graph: &Graph, phase: Phases, added: &[Hop], ends: Hop) -> Option<Vec<Hop>> {
    let (start, goal) = ends;
    let mut came_from = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    let mut steps = 0..SEARCH_STEPS;
    while !came_from.contains_key(&goal) {
        let node = queue.pop_front()?;
        let new = added.iter().filter(|hop| hop.0 == node).map(|hop| hop.1);
        let declared = graph.edges(node).zip(&mut steps).filter_map(|(edge, _)| {
            let holds = edge.weight().gap.is_none() && edge.weight().phases.overlaps(phase);
            holds.then(|| edge.target())
        });
        for next in new.chain(declared).filter(|&next| next != start) {
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                node
            });
        }
    }
    let hop_to = |node: NodeId| Some((*came_from.get(&node)?, node));
    let path = std::iter::successors(hop_to(goal), |hop| hop_to(hop.0));
    let mut taken: Vec<_> = path.filter(|hop| added.contains(hop)).collect();
    taken.reverse();
    (!taken.is_empty()).then_some(taken)
}
