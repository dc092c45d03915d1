//! Where an edge does more than order two resources.
//!
//! Terraform reads a data source during apply if a resource behind its `depends_on`, or behind that
//! of a module call around it, has a change pending. And all that a resource with
//! `create_before_destroy` waits for inherits the setting. Each such side effect covers everything
//! that some nodes lead to. A safe edge brings no further resource under one.

use std::cell::OnceCell;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::EdgeReference;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::risk::Risk;
use crate::graph::Reach;
use crate::model::{Edge, ModuleId, NodeId, NodeKind, Reads, Reason, Stack};

/// One bit for each effect of a batch.
type Bits = u64;

struct SideEffect {
    /// What it risks to widen this effect.
    risk: Risk,
    starts: Vec<NodeId>,
}

/// The effects of one stack.
pub struct Exposure<'a> {
    pub stack: &'a Stack,
    effects: Vec<SideEffect>,
    /// Most stacks have no effect, and never ask.
    reach: OnceCell<Reach>,
}

/// How many resources each effect covers. Edits only add edges, so an effect that was widened has a
/// larger number.
#[derive(Default)]
pub struct Extents(Vec<(Risk, usize)>);

impl Extents {
    pub fn widened_since(&self, before: &Self) -> Option<Risk> {
        let old_size = |risk: &Risk| match before.0.binary_search_by(|(other, _)| other.cmp(risk)) {
            Ok(index) => before.0[index].1,
            // A module that only the patch reads whole has no value that could change.
            Err(_) if matches!(risk, Risk::ChangesWholeModule(_)) => usize::MAX,
            Err(_) => 0,
        };
        self.0
            .iter()
            .find(|(risk, size)| *size > old_size(risk))
            .map(|(risk, _)| risk.clone())
    }
}

/// That an unread module uses a provider is a guess, and state orders only what is being destroyed.
fn counts(edge: &Edge) -> bool {
    edge.phases.creates() && !(edge.gap.is_some() && edge.reason == Reason::Provider)
}

impl<'a> Exposure<'a> {
    pub fn of(code: &Code<'a>) -> Self {
        let stack = code.stack;
        let mut effects = Survey::new(code).effects();
        effects.retain(|effect| !effect.starts.is_empty());
        Self {
            stack,
            effects,
            reach: OnceCell::new(),
        }
    }

    fn reach(&self) -> &Reach {
        self.reach
            .get_or_init(|| Reach::new(&self.stack.graph, counts))
    }

    /// The risk of each of these new edges that would widen an effect.
    pub fn risks_of(
        &self,
        edges: &FxHashSet<(NodeId, NodeId)>,
    ) -> FxHashMap<(NodeId, NodeId), Risk> {
        let mut risks = FxHashMap::default();
        for batch in self.effects.chunks(Bits::BITS as usize) {
            let covering = self.covering(batch);
            let missing = self.missing_a_resource(&covering);
            for &(from, to) in edges {
                let widened = covering[from.index()] & missing[to.index()];
                if widened != 0 {
                    risks
                        .entry((from, to))
                        .or_insert_with(|| batch[widened.trailing_zeros() as usize].risk.clone());
                }
            }
        }
        risks
    }

    pub fn extents(&self) -> Extents {
        let mut extents = Vec::new();
        for batch in self.effects.chunks(Bits::BITS as usize) {
            let covering = self.covering(batch);
            let resources = self
                .stack
                .graph
                .node_indices()
                .filter(|&node| self.is_managed(node));
            let covered: Vec<_> = resources
                .map(|node| covering[node.index()])
                .filter(|&bits| bits != 0)
                .collect();
            for (bit, effect) in batch.iter().enumerate() {
                extents.push((
                    effect.risk.clone(),
                    covered.iter().filter(|&&bits| bits >> bit & 1 == 1).count(),
                ));
            }
        }
        extents.extend(self.modules_read_whole());
        extents.sort();
        Extents(extents)
    }

    /// Each with the number of its outputs, which all stand in that value.
    fn modules_read_whole(&self) -> impl Iterator<Item = (Risk, usize)> {
        let graph = &self.stack.graph;
        let is_read = |edge: EdgeReference<'_, Edge>| {
            edge.weight().reason == Reason::Reference
                || edge.weight().reads != Reads::Nothing
                    && edge.weight().reason == Reason::DependsOn
        };
        let is_read_whole = move |&call: &NodeId| {
            graph[call].kind == NodeKind::Module
                && graph.edges_directed(call, Incoming).any(is_read)
        };
        graph.node_indices().filter(is_read_whole).map(|call| {
            let outputs = graph
                .neighbors(call)
                .filter(|&it| graph[it].kind == NodeKind::Output);
            (
                Risk::ChangesWholeModule(graph[call].address.clone()),
                outputs.count(),
            )
        })
    }

    /// For each node, the effects that cover it.
    fn covering(&self, batch: &[SideEffect]) -> Vec<Bits> {
        let mut covering = vec![0; self.stack.graph.node_count()];
        for (bit, effect) in batch.iter().enumerate() {
            for start in &effect.starts {
                covering[start.index()] |= 1 << bit;
            }
        }
        self.reach().gather(&covering, Incoming)
    }

    /// For each node, the effects that do not cover some resource that it is or leads to.
    fn missing_a_resource(&self, covering: &[Bits]) -> Vec<Bits> {
        let own = |node: NodeId| {
            if self.is_managed(node) {
                !covering[node.index()]
            } else {
                0
            }
        };
        let missing: Vec<_> = self.stack.graph.node_indices().map(own).collect();
        self.reach().gather(&missing, Outgoing)
    }

    /// Whether a node is a resource, or stands for some.
    fn is_managed(&self, node: NodeId) -> bool {
        let kind = &self.stack.graph[node].kind;
        matches!(
            kind,
            NodeKind::Resource | NodeKind::ModulePart { .. } | NodeKind::UnreadModule
        )
    }
}

/// Finds the effects of a stack.
struct Survey<'a, 'c> {
    code: &'c Code<'a>,
    entries: FxHashMap<ModuleId, NodeId>,
    unread: FxHashSet<ModuleId>,
}

impl<'a, 'c> Survey<'a, 'c> {
    fn new(code: &'c Code<'a>) -> Self {
        let mut survey = Self {
            code,
            entries: FxHashMap::default(),
            unread: FxHashSet::default(),
        };
        for id in code.stack.graph.node_indices() {
            match code.stack.graph[id].kind {
                NodeKind::ModuleEntry => {
                    survey.entries.insert(code.inside(id), id);
                }
                NodeKind::UnreadModule => {
                    survey.unread.insert(code.inside(id));
                }
                _ => {}
            }
        }
        survey
    }

    fn effects(&self) -> Vec<SideEffect> {
        let graph = &self.code.stack.graph;
        let used = self.used_values();
        let mut effects = Vec::new();
        let mut replaced_first = Vec::new();
        for id in graph.node_indices() {
            let node = &graph[id];
            match node.kind {
                NodeKind::Resource if self.code.creates_before_destroy(id) => {
                    replaced_first.push(id)
                }
                NodeKind::Data if used.contains(&id) && self.code.is_read(id) => {
                    effects.push(SideEffect {
                        risk: Risk::DefersRead(node.address.clone()),
                        starts: self.deferring(id),
                    });
                }
                NodeKind::UnreadModule => {
                    let starts = self.depends_on_of_calls(self.code.inside(id)).collect();
                    effects.push(SideEffect {
                        risk: Risk::MayDeferReadIn(node.address.clone()),
                        starts,
                    });
                    effects.push(SideEffect {
                        risk: Risk::MaySpreadFrom(node.address.clone()),
                        starts: self.given_to(id),
                    });
                }
                _ => {}
            }
        }
        effects.push(SideEffect {
            risk: Risk::SpreadsCreateBeforeDestroy,
            starts: replaced_first,
        });
        // What is certain is named before what is only possible.
        effects.sort_by(|a, b| a.risk.cmp(&b.risk));
        effects
    }

    /// The nodes behind which any pending change defers a read.
    ///
    /// A resource that the data source names itself defers it too, but what that resource waits for
    /// does not.
    fn deferring(&self, data: NodeId) -> Vec<NodeId> {
        let graph = &self.code.stack.graph;
        // A condition may test anything that the data source waits for, in any way.
        if self.code.has_conditions(data) {
            return vec![data];
        }
        let own = self
            .depends_on(data)
            .filter(|&to| !matches!(graph[to].kind, NodeKind::Resource | NodeKind::Data));
        own.chain(self.depends_on_of_calls(graph[data].module))
            .collect()
    }

    /// The entries of `depends_on` in the call of a module, and in the calls around that.
    fn depends_on_of_calls(&self, module: ModuleId) -> impl Iterator<Item = NodeId> {
        let entries = self
            .code
            .lineage(module)
            .filter_map(|module| self.entries.get(&module));
        entries.flat_map(|&entry| self.depends_on(entry))
    }

    fn depends_on(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let edges = self.code.stack.graph.edges(node);
        edges
            .filter(|edge| edge.weight().reason == Reason::DependsOn)
            .map(|edge| edge.target())
    }

    /// The inputs and the entry of an unread module.
    fn given_to(&self, call: NodeId) -> Vec<NodeId> {
        let graph = &self.code.stack.graph;
        let is_given =
            |&node: &NodeId| matches!(graph[node].kind, NodeKind::Variable | NodeKind::ModuleEntry);
        graph.neighbors(call).filter(is_given).collect()
    }

    /// The data sources and other values that decide what a resource is, or whether it exists.
    fn used_values(&self) -> FxHashSet<NodeId> {
        let stack = self.code.stack;
        let graph = &stack.graph;
        let is_user = |&id: &NodeId| match graph[id].kind {
            NodeKind::Resource | NodeKind::Provider | NodeKind::ModuleEntry => true,
            NodeKind::Variable => self.unread.contains(&graph[id].module),
            NodeKind::Output => stack.library && graph[id].module == ModuleId::default(),
            _ => false,
        };
        let mut todo: Vec<_> = graph.node_indices().filter(is_user).collect();
        let mut used: FxHashSet<_> = todo.iter().copied().collect();
        // A `count` or `for_each` must be known while planning, even if nothing reads its block.
        let is_repeated_read =
            |&id: &NodeId| graph[id].kind == NodeKind::Data && graph[id].repeated;
        todo.extend(graph.node_indices().filter(is_repeated_read));
        while let Some(node) = todo.pop() {
            for edge in graph.edges(node) {
                let target = &graph[edge.target()].kind;
                let passes_value = match edge.weight().reason {
                    Reason::Reference => true,
                    Reason::Containment => {
                        graph[node].kind == NodeKind::Module && *target == NodeKind::Output
                    }
                    _ => false,
                };
                if passes_value && used.insert(edge.target()) {
                    todo.push(edge.target());
                }
            }
        }
        used
    }
}
