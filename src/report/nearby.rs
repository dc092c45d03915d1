//! The few nodes around a finding: a picture of them, and their order before and after the fix.
//!
//! Every search here is bounded, so the cost of a finding does not grow with the graph.

use std::collections::VecDeque;

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::evidence::Evidence;
use super::picture::{Arrow, Picture, Role, Shape, Stroke, sketch};
use super::words;
use crate::finding::{Race, Verdict};
use crate::graph;
use crate::model::{NodeId, NodeKind, Phases};

const MOST_DEPENDENTS: usize = 3;
const MOST_ADDED_EDGES: usize = 4;
const MOST_OF_A_CYCLE: usize = 24;
/// Neighbours are added for context until there are this many nodes.
const ENOUGH_NODES: usize = 7;
const NEIGHBOURS_EACH: usize = 2;
const SEARCH_STEPS: usize = 200;

pub struct Nearby<'a> {
    evidence: &'a Evidence,
    nodes: Vec<NodeId>,
    /// The dependents are the first nodes.
    dependents: usize,
    prerequisite: Option<usize>,
    /// Paths through nodes that are left out count as edges.
    edges: Vec<(usize, usize)>,
    added: Vec<(usize, usize)>,
}

/// One order of the nearby resources as it is, and one as the fix makes it. Those of one step may
/// run at once.
#[derive(Debug, Serialize)]
pub struct Orders {
    pub phase: &'static str,
    /// The engine always takes the order of `before`, rather than may.
    pub certain: bool,
    pub before: Vec<Vec<Step>>,
    pub after: Vec<Vec<Step>>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub name: String,
    pub role: &'static str,
    /// `fails`, `races` or `ok`.
    pub outcome: &'static str,
}

impl<'a> Nearby<'a> {
    /// Without `context`, only the ends and what the fix touches.
    pub fn new(evidence: &'a Evidence, context: bool) -> Self {
        let shown = &evidence.dependents[..evidence.dependents.len().min(MOST_DEPENDENTS)];
        let nodes = shown.iter().map(|dependent| dependent.node).collect();
        let mut nearby = Self {
            evidence,
            nodes,
            dependents: shown.len(),
            prerequisite: None,
            edges: Vec::new(),
            added: Vec::new(),
        };
        nearby.prerequisite = evidence.hazard.prerequisite.map(|node| nearby.add(node));
        for &node in evidence.hazard.trail.iter().take(MOST_OF_A_CYCLE) {
            nearby.add(node);
        }
        let fixes = shown.iter().filter_map(|dependent| dependent.fix.as_ref());
        for &(from, to) in fixes.flat_map(|fix| &fix.edges).take(MOST_ADDED_EDGES) {
            let edge = (nearby.add(from), nearby.add(to));
            if !nearby.added.contains(&edge) {
                nearby.added.push(edge);
            }
        }
        if context {
            nearby.add_neighbours();
        }
        nearby.connect();
        nearby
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

    fn add_neighbours(&mut self) {
        let is_landmark = |node: NodeId| is_step(&self.evidence.graph[node].kind);
        for end in [self.prerequisite, Some(0)].into_iter().flatten() {
            let mut found = self.search(self.nodes[end], is_landmark);
            found.retain(|&node| self.index(node).is_none());
            let room = ENOUGH_NODES
                .saturating_sub(self.nodes.len())
                .min(NEIGHBOURS_EACH);
            self.nodes.extend(found.into_iter().take(room));
        }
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
        self.edges.sort_unstable();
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
        let added = self
            .added
            .iter()
            .copied()
            .filter(|edge| !self.needs().any(|need| need == *edge));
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

    /// `None` if the order is not what is wrong.
    pub fn orders(&self) -> Option<Orders> {
        self.needs().next()?;
        let hazard = &self.evidence.hazard;
        let declared = self.edges.iter().copied();
        let is_in_waves = hazard.race.is_some() && self.phase() == Phases::Destroy;
        let reversed = self.needs().map(|(from, to)| (to, from));
        let before = if is_in_waves {
            self.fates()
        } else {
            self.steps(declared.clone().chain(reversed), "fails")
        };
        let after = match hazard.verdict {
            Verdict::Inverted => self.steps(self.needs(), "ok"),
            _ => self.steps(
                declared
                    .chain(self.added.iter().copied())
                    .chain(self.needs()),
                "ok",
            ),
        };
        let phase = if self.phase() == Phases::Destroy {
            "destroy"
        } else {
            "create"
        };
        Some(Orders {
            phase,
            certain: is_in_waves || hazard.verdict == Verdict::Inverted,
            before,
            after,
        })
    }

    /// The ends in the order of the engine's waves.
    fn fates(&self) -> Vec<Vec<Step>> {
        let wave = |(race, outcome)| {
            let mut ends: Vec<_> = (0..self.dependents)
                .filter(|&index| self.evidence.dependents[index].race == Some(race))
                .collect();
            if race == Race::Races {
                ends.extend(self.prerequisite);
            }
            ends.into_iter()
                .map(|index| self.step(index, outcome))
                .collect::<Vec<_>>()
        };
        let fates = [
            (Race::SafeByLuck, "ok"),
            (Race::Races, "races"),
            (Race::AlwaysLoses, "fails"),
        ];
        fates
            .into_iter()
            .map(wave)
            .filter(|wave| !wave.is_empty())
            .collect()
    }

    fn steps(
        &self,
        edges: impl Iterator<Item = (usize, usize)>,
        outcome: &'static str,
    ) -> Vec<Vec<Step>> {
        let order = sketch(self.nodes.len(), edges);
        // Only the ends are listed where other nodes might seem to take part in the fault.
        let is_alone = self.evidence.hazard.race.is_some()
            || self.evidence.hazard.verdict == Verdict::Inverted;
        let is_listed = |&index: &usize| {
            self.role(index) != Role::Link && !(is_alone && self.role(index) == Role::Step)
        };
        let waves = match self.phase() {
            Phases::Destroy => graph::reverse_waves(&order, |()| true, is_listed),
            _ => graph::waves(&order, |()| true, is_listed),
        };
        let mut listed: Vec<_> = (0..self.nodes.len()).filter(is_listed).collect();
        listed.sort_by_key(|&index| waves[index]);
        let by_wave = listed.chunk_by(|&a, &b| waves[a] == waves[b]);
        by_wave
            .map(|wave| {
                wave.iter()
                    .map(|&index| self.step(index, outcome))
                    .collect()
            })
            .collect()
    }

    /// `outcome` is that of the dependents.
    fn step(&self, index: usize, outcome: &'static str) -> Step {
        let outcome = if index < self.dependents {
            outcome
        } else {
            "ok"
        };
        Step {
            name: self.name(index),
            role: self.role(index).name(),
            outcome,
        }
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
