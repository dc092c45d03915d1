//! Short searches around one node. Each is bounded, so that their sum is linear in the number of
//! findings.

use std::collections::VecDeque;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::Router;
use crate::model::{Edge, ModuleId, NodeId, NodeKind, Reads, Reason};

/// How many edges a search for something nearby may look at.
const NEARBY_EDGES: usize = 400;

/// How many edges the survey of an input's or output's readers may look at. It is done once for
/// each.
const SURVEY_EDGES: usize = 50_000;

/// What a search for the values that a node reads may pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Through {
    Values,
    ValuesAndResources,
}

/// Who would be affected if an input or output waited for more.
#[derive(Clone, Copy, Default)]
pub struct Readers {
    pub resources: usize,
    /// A provider reads it, or the survey did not finish.
    pub has_provider: bool,
}

impl Router<'_> {
    /// Breadth first from `start`. `visit` sees each edge, and says whether to go on from the node
    /// at its far end. Returns whether the search was complete.
    fn walk(
        &self,
        start: NodeId,
        direction: Direction,
        mut edges_left: usize,
        mut visit: impl FnMut(NodeId, &Edge) -> bool,
    ) -> bool {
        let mut queue = VecDeque::from([start]);
        let mut seen = FxHashSet::default();
        while let Some(node) = queue.pop_front() {
            for edge in self.code.stack.graph.edges_directed(node, direction) {
                let Some(left) = edges_left.checked_sub(1) else {
                    return false;
                };
                edges_left = left;
                let far = if direction == Outgoing {
                    edge.target()
                } else {
                    edge.source()
                };
                if visit(far, edge.weight()) && seen.insert(far) {
                    queue.push_back(far);
                }
            }
        }
        true
    }

    pub(super) fn kind(&self, node: NodeId) -> &NodeKind {
        &self.code.stack.graph[node].kind
    }

    fn is_value(&self, node: NodeId) -> bool {
        matches!(
            self.kind(node),
            NodeKind::Local | NodeKind::Variable | NodeKind::Output
        )
    }

    /// The locals, variables and outputs that a node reads, nearest first.
    pub(super) fn values_read(&self, reader: NodeId, through: Through) -> Vec<NodeId> {
        let indirectly = through == Through::ValuesAndResources;
        let mut values = Vec::new();
        let mut seen = FxHashSet::default();
        self.walk(reader, Outgoing, NEARBY_EDGES, |node, edge| {
            let is_read = edge.gap.is_none() && edge.reason == Reason::Reference;
            if is_read && self.is_value(node) && seen.insert(node) {
                values.push(node);
            }
            is_read
                && (self.is_value(node) || (indirectly && *self.kind(node) == NodeKind::Resource))
        });
        values
    }

    /// Whether an input or output is about the same thing as the supplier: both refer to one
    /// resource, as a role's output and its policy do, or it comes from the supplier's module.
    /// Readers expect an edge there.
    pub(super) fn has_same_subject(&self, value: NodeId, supplier: NodeId) -> bool {
        let graph = &self.code.stack.graph;
        graph
            .neighbors(value)
            .take(NEARBY_EDGES)
            .any(|node| match self.kind(node) {
                NodeKind::Resource => graph.contains_edge(supplier, node),
                NodeKind::Output => self
                    .code
                    .contains(self.code.home(node), self.code.inside(supplier)),
                _ => false,
            })
    }

    /// The outputs of a module that wait for something in it, nearest first.
    pub(super) fn carrying_outputs(&self, supplier: NodeId, module: ModuleId) -> Vec<NodeId> {
        let mut outputs = Vec::new();
        self.walk(supplier, Incoming, NEARBY_EDGES, |node, edge| {
            let counts = edge.gap.is_none()
                && edge.phases.creates()
                && self.code.contains(module, self.code.home(node));
            let is_exit = *self.kind(node) == NodeKind::Output && self.code.home(node) == module;
            if counts && is_exit && !outputs.contains(&node) {
                outputs.push(node);
            }
            counts && !is_exit
        });
        // Edges come newest first, so this makes the first output in the source win a tie.
        let direct: FxHashSet<_> = self
            .code
            .stack
            .graph
            .neighbors_directed(supplier, Incoming)
            .take(NEARBY_EDGES)
            .collect();
        outputs.sort_by_key(|output| {
            if direct.contains(output) {
                output.index()
            } else {
                usize::MAX
            }
        });
        outputs
    }

    pub(super) fn readers(&self, value: NodeId) -> Readers {
        *self.readers.borrow_mut().entry(value).or_insert_with(|| {
            let mut readers = Readers::default();
            let is_complete = self.walk(value, Incoming, SURVEY_EDGES, |node, _| {
                let kind = self.kind(node);
                readers.has_provider |= *kind == NodeKind::Provider;
                readers.resources += usize::from(*kind == NodeKind::Resource);
                self.is_value(node) || *kind == NodeKind::Data
            });
            Readers {
                has_provider: readers.has_provider || !is_complete,
                ..readers
            }
        })
    }

    /// Whether what a block gives may reach a `count` or `for_each`, which must be known while
    /// planning.
    pub(super) fn may_decide_instances(&self, block: NodeId) -> bool {
        let graph = &self.code.stack.graph;
        let mut carriers = FxHashSet::from_iter([block]);
        let mut repeated = FxHashSet::default();
        let is_complete = self.walk(block, Incoming, SURVEY_EDGES, |node, edge| {
            let is_read = edge.reads != Reads::Nothing || edge.reason != Reason::DependsOn;
            if is_read && (graph[node].repeated || *self.kind(node) == NodeKind::ModuleEntry) {
                repeated.insert(node);
            }
            is_read && self.is_value(node) && carriers.insert(node)
        });
        let repeats_by_carrier = |&node: &NodeId| {
            // Only `count` and `for_each` give the entry of a module a reference.
            let Some(site) = self
                .code
                .site(node)
                .filter(|_| *self.kind(node) != NodeKind::ModuleEntry)
            else {
                return true;
            };
            let written = ["count", "for_each"]
                .iter()
                .filter_map(|it| site.argument(it));
            let texts: Vec<_> = written.map(|it| site.file.source.slice(it.span)).collect();
            let mut read = graph.neighbors(node).filter(|it| carriers.contains(it));
            read.any(|carrier| {
                let name = self.code.local_name(carrier).trim_start_matches("output.");
                texts.iter().any(|text| text.contains(name))
            })
        };
        !is_complete || repeated.iter().any(repeats_by_carrier)
    }

    /// Whether `value` can be made to wait, for the sake of `waiter`, without holding back a whole
    /// provider.
    pub(super) fn can_wait(&self, value: NodeId, waiter: NodeId) -> bool {
        !self.readers(value).has_provider || *self.kind(waiter) == NodeKind::Provider
    }
}
