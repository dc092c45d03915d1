//! Chooses the edges to add between units: few, and none that closes a cycle.

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, EdgeIndex};

use crate::graph;
use crate::model::NodeId;

/// One unit should follow another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wish {
    pub later: NodeId,
    pub earlier: NodeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Declared,
    Added,
    Dropped,
}

pub struct Order(DiGraph<(), State>);

impl Order {
    pub fn new<N, E>(declared: &DiGraph<N, E>) -> Self {
        Self(declared.map(|_, _| (), |_, _| State::Declared))
    }

    /// Adds those of `wishes` that keep no other of `needs` from being met.
    pub fn add_firm(&mut self, wishes: &[Wish], needs: &[Wish]) {
        let mut all = self.0.clone();
        for need in needs {
            all.add_edge(need.later, need.earlier, State::Added);
        }
        let mut group_of = vec![0; all.node_count()];
        for (group, members) in tarjan_scc(&all).into_iter().enumerate() {
            for member in members {
                group_of[member.index()] = group;
            }
        }
        for wish in wishes {
            if group_of[wish.later.index()] != group_of[wish.earlier.index()] {
                self.0.update_edge(wish.later, wish.earlier, State::Added);
            }
        }
    }

    /// For two that may come in either order.
    pub fn end_race(&mut self, wish: Wish) {
        if self.support(wish, true).is_none() {
            self.0.add_edge(wish.later, wish.earlier, State::Added);
        }
    }

    /// Drops each added edge whose ends others order, and returns the rest.
    pub fn needed(&mut self) -> Vec<Wish> {
        let mut needed = Vec::new();
        for edge in self.0.edge_indices() {
            let Some(wish) = self.added(edge) else {
                continue;
            };
            self.0[edge] = State::Dropped;
            if self.support(wish, false).is_none() {
                self.0[edge] = State::Added;
                needed.push(wish);
            }
        }
        needed
    }

    /// The added edges that order two units. `None` if they stay unordered.
    pub fn support(&self, wish: Wish, either_way: bool) -> Option<Vec<Wish>> {
        let path = |from, to| graph::path(&self.0, from, to, |state| *state != State::Dropped);
        let reverse = || either_way.then(|| path(wish.earlier, wish.later))?;
        let edges = path(wish.later, wish.earlier).or_else(reverse)?;
        Some(
            edges
                .into_iter()
                .filter_map(|edge| self.added(edge))
                .collect(),
        )
    }

    fn added(&self, edge: EdgeIndex) -> Option<Wish> {
        let (later, earlier) = self.0.edge_endpoints(edge)?;
        (self.0[edge] == State::Added).then_some(Wish { later, earlier })
    }
}
