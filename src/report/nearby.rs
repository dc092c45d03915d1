//! The few nodes around a finding: a picture of them, and their order before and after the fix.
//!
//! Every search here is bounded, so the cost of a finding does not grow with the graph.

mod orders;
mod way;

use std::collections::VecDeque;

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::picture::{Arrow, Picture, Role, Shape, Stroke};
use super::words;
use crate::finding::Verdict;
use crate::model::{NodeId, NodeKind, Phases};

const MOST_DEPENDENTS: usize = 3;
/// Of a fix whose way to the prerequisite was not found.
const MOST_LOOSE_EDGES: usize = 2;
const MOST_OF_A_CYCLE: usize = 24;
const SEARCH_STEPS: usize = 200;

/// The ends of a finding, and what its fix leads through.
pub struct Nearby<'a> {
    evidence: &'a Evidence,
    nodes: Vec<NodeId>,
    /// The dependents are the first nodes.
    dependents: usize,
    prerequisite: Option<usize>,
    /// Paths through nodes that are left out count as edges.
    edges: Vec<(usize, usize)>,
    added: Vec<(usize, usize)>,
    /// What waits for what once the fix is made.
    repaired: Vec<(usize, usize)>,
}

impl<'a> Nearby<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        let shown = &evidence.dependents[..evidence.dependents.len().min(MOST_DEPENDENTS)];
        let mut nearby = Self {
            evidence,
            nodes: shown.iter().map(|dependent| dependent.node).collect(),
            dependents: shown.len(),
            prerequisite: None,
            edges: Vec::new(),
            added: Vec::new(),
            repaired: Vec::new(),
        };
        nearby.prerequisite = evidence.hazard.prerequisite.map(|node| nearby.add(node));
        for &node in evidence.hazard.trail.iter().take(MOST_OF_A_CYCLE) {
            nearby.add(node);
        }
        if let Some(prerequisite) = evidence.hazard.prerequisite {
            for dependent in shown {
                let edges = dependent.fix.as_ref().map_or(&[][..], |fix| &fix.edges);
                nearby.add_fix(edges, (dependent.node, prerequisite));
            }
        }
        nearby.connect();
        for edges in [&mut nearby.edges, &mut nearby.added] {
            edges.sort_unstable();
            edges.dedup();
        }
        nearby
    }

    /// A fix leads to the prerequisite, or to one that does as well. Where either order works, it
    /// may lead the other way.
    fn add_fix(&mut self, edges: &[way::Hop], (dependent, prerequisite): way::Hop) {
        let Evidence { graph, hazard, .. } = self.evidence;
        let suppliers = std::iter::once(&prerequisite).chain(&hazard.alternatives);
        let forward = suppliers.map(|&supplier| (dependent, supplier));
        let mut ends = forward.chain([(prerequisite, dependent)]);
        let way = |ends| Some((ends, way::added_edges(graph, self.phase(), edges, ends)?));
        let found = if edges.is_empty() {
            None
        } else {
            ends.find_map(way)
        };
        let Some(((start, goal), taken)) = found else {
            let loose = edges
                .iter()
                .filter(|edge| edges.len() == 1 || edge.1 == prerequisite);
            for &edge in loose.take(MOST_LOOSE_EDGES) {
                let edge = self.add_ends(edge);
                self.added.push(edge);
            }
            let pair = self.add_ends((dependent, prerequisite));
            return self.repaired.push(pair);
        };
        let (start, goal) = self.add_ends((start, goal));
        self.repaired.push((start, goal));
        // Declared edges lead from each edge of the fix to the next.
        let mut reached = start;
        for edge in taken {
            let (from, to) = self.add_ends(edge);
            self.edges.push((reached, from));
            self.added.push((from, to));
            reached = to;
        }
        self.edges.push((reached, goal));
        self.edges.retain(|(from, to)| from != to);
    }

    fn add_ends(&mut self, (from, to): way::Hop) -> (usize, usize) {
        (self.add(from), self.add(to))
    }

    fn index(&self, node: NodeId) -> Option<usize> {
        self.nodes.iter().position(|&other| other == node)
    }

    fn add(&mut self, node: NodeId) -> usize {
        self.index(node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn connect(&mut self) {
        for from in 0..self.nodes.len() {
            let found = self.search(self.nodes[from], |node| self.index(node).is_some());
            let edges: Vec<_> = found
                .into_iter()
                .filter_map(|node| Some((from, self.index(node)?)))
                .collect();
            self.edges.extend(edges);
        }
    }

    /// The nearest nodes with `stops` that `start` certainly waits for, in the phase of the
    /// finding.
    fn search(&self, start: NodeId, stops: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let (mut found, mut seen, mut queue) =
            (Vec::new(), FxHashSet::default(), VecDeque::from([start]));
        let mut steps = 0..SEARCH_STEPS;
        while let Some(node) = queue.pop_front() {
            for (edge, _) in self.evidence.graph.edges(node).zip(&mut steps) {
                let holds =
                    edge.weight().gap.is_none() && edge.weight().phases.overlaps(self.phase());
                if holds && seen.insert(edge.target()) {
                    if stops(edge.target()) {
                        found.push(edge.target())
                    } else {
                        queue.push_back(edge.target())
                    }
                }
            }
        }
        found
    }

    fn phase(&self) -> Phases {
        if self.evidence.hazard.phases.destroys() {
            Phases::Destroy
        } else {
            Phases::Create
        }
    }

    /// From each dependent to the prerequisite, if the order is what is wrong.
    fn needs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let is_about_order = matches!(
            self.evidence.hazard.verdict,
            Verdict::Unordered | Verdict::Inverted
        );
        let prerequisite = self
            .prerequisite
            .filter(|&to| is_about_order && to >= self.dependents);
        (0..self.dependents).filter_map(move |from| Some((from, prerequisite?)))
    }

    fn role(&self, index: usize) -> Role {
        match index {
            _ if index < self.dependents => Role::Dependent,
            _ if Some(index) == self.prerequisite => Role::Prerequisite,
            _ if self
                .evidence
                .hazard
                .alternatives
                .contains(&self.nodes[index]) =>
            {
                Role::Prerequisite
            }
            _ if is_step(&self.evidence.graph[self.nodes[index]].kind) => Role::Step,
            _ => Role::Link,
        }
    }

    fn name(&self, index: usize) -> String {
        words::name(&self.evidence.graph[self.nodes[index]])
    }

    /// `None` for a finding about one block.
    pub fn picture(&self) -> Option<Picture> {
        if self.prerequisite.is_none() && self.evidence.hazard.trail.is_empty() {
            return None;
        }
        let arrow = |stroke| move |(from, to)| Arrow { from, to, stroke };
        let added = self.added.iter().copied();
        let mut picture = Picture {
            boxes: (0..self.nodes.len())
                .map(|index| Shape {
                    name: self.name(index),
                    role: self.role(index),
                })
                .collect(),
            arrows: self
                .edges
                .iter()
                .copied()
                .map(arrow(Stroke::Declared))
                .collect(),
        };
        picture.drop_implied_arrows();
        picture.arrows.extend(
            self.needs()
                .map(arrow(Stroke::Missing))
                .chain(added.map(arrow(Stroke::Added))),
        );
        Some(picture)
    }
}

/// Whether the engine creates and destroys it.
pub fn is_step(kind: &NodeKind) -> bool {
    matches!(
        kind,
        NodeKind::Resource
            | NodeKind::UnreadModule
            | NodeKind::ModulePart { .. }
            | NodeKind::Unit
            | NodeKind::InOtherRoot(_)
    )
}
