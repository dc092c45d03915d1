//! Pulumi's graph: six kinds of edge, dependencies on components, and what a preview leaves out.
//!
//! The node of the n-th resource has the index n. Nodes for what is not listed follow.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::components;
use super::position::Positions;
use super::resources::Resource;
use super::wire::{State, Urn};
use crate::model::{
    Edge, Gap, GapId, GapKind, Node, NodeId, NodeKind, Reason, Stack, Symbols, Value,
};

/// How deep resources may nest under their parents.
pub const MAX_PARENTS: usize = 100;
pub const SHOW_SAMES: &str = "Run `pulumi preview --json --show-sames`.";
const PREVIEW_AGAIN: &str = "Once the cluster exists, run `pulumi preview --json --show-sames` \
    again, or `pulumi stack export`.";
const EXPORT_AGAIN: &str = "Run `pulumi stack export` on a repaired state.";

/// What Pulumi wrote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Preview,
    Snapshot,
}

pub struct TooDeep;

pub struct ResourceGraph<'a> {
    resources: &'a [Resource<'a>],
    nodes: FxHashMap<&'a str, NodeId>,
    /// For each component that something depends on, its descendants so far.
    descendants: FxHashMap<NodeId, Descendants>,
}

/// A dependency on a component includes the descendants that are listed before the dependent. Each
/// barrier leads to the one before it and to those listed since, so many dependents of a large
/// component cost few edges.
#[derive(Default)]
struct Descendants {
    members: Vec<NodeId>,
    latest_barrier: Option<NodeId>,
    /// How many members the latest barrier leads to.
    covered: usize,
    provenance: OnceCell<Value>,
}

impl<'a> ResourceGraph<'a> {
    pub fn build(
        stack: &mut Stack,
        resources: &'a [Resource<'a>],
        positions: &mut Positions<'_>,
    ) -> Result<Self, TooDeep> {
        let mut graph = Self {
            resources,
            nodes: FxHashMap::default(),
            descendants: FxHashMap::default(),
        };
        for Resource {
            state,
            change,
            imported,
            ..
        } in resources
        {
            let node = Node {
                change: *change,
                imported: *imported,
                ..Node::new(&*state.urn, kind(state), positions.place(state))
            };
            graph.nodes.insert(&state.urn, stack.graph.add_node(node));
        }
        for (urn, _) in resources
            .iter()
            .flat_map(|resource| dependencies(&resource.state))
        {
            if let Some(node) = graph
                .find(urn)
                .filter(|&node| stack.graph[node].kind == NodeKind::Component)
            {
                graph.descendants.entry(node).or_default();
            }
        }
        for (index, resource) in resources.iter().enumerate() {
            graph.add_edges(stack, NodeId::new(index), &resource.state);
            graph.join_ancestors(NodeId::new(index))?;
        }
        Ok(graph)
    }

    pub fn find(&self, urn: &str) -> Option<NodeId> {
        self.nodes.get(urn).copied()
    }

    pub fn state(&self, node: NodeId) -> Option<&'a State<'a>> {
        self.resources
            .get(node.index())
            .map(|resource| &*resource.state)
    }

    pub fn states(&self) -> impl Iterator<Item = (NodeId, &'a State<'a>)> {
        self.resources
            .iter()
            .enumerate()
            .map(|(index, resource)| (NodeId::new(index), &*resource.state))
    }

    /// The resources that are replaced, as they are before that.
    pub fn former_states(&self) -> impl Iterator<Item = (NodeId, &'a State<'a>)> {
        let resources = self.resources.iter().enumerate();
        resources.filter_map(|(index, it)| Some((NodeId::new(index), it.former.as_deref()?)))
    }

    /// An unknown that comes from a resource, or from any descendant of a component.
    pub fn provenance(&self, node: NodeId, symbols: &Symbols) -> Value {
        let attribute = |node: &NodeId| symbols.attribute(*node, None, "");
        let Some(descendants) = self.descendants.get(&node) else {
            return attribute(&node);
        };
        let whole = || {
            symbols.derive(
                "component",
                descendants
                    .members
                    .iter()
                    .chain([&node])
                    .map(attribute)
                    .collect(),
            )
        };
        descendants.provenance.get_or_init(whole).clone()
    }

    /// The node of a URN, which is added if the input does not list it.
    pub fn node(&mut self, stack: &mut Stack, urn: &'a str) -> NodeId {
        *self.nodes.entry(urn).or_insert_with(|| {
            let kind = if Urn::parse(urn).is_default_provider() {
                NodeKind::Provider
            } else {
                NodeKind::Absent
            };
            stack.graph.add_node(Node::new(urn, kind, None))
        })
    }

    fn add_edges(&mut self, stack: &mut Stack, from: NodeId, state: &'a State<'a>) {
        let mut seen = FxHashSet::default();
        let plain = [
            (state.provider_urn(), Reason::Provider),
            (state.parent_urn(), Reason::Parent),
        ];
        let plain = plain
            .into_iter()
            .filter_map(|(urn, reason)| Some((urn?, reason)));
        for (urn, reason) in dependencies(state).chain(plain) {
            let to = self.node(stack, urn);
            if to == from || !seen.insert(to) {
                continue;
            }
            stack.graph.add_edge(from, to, Edge::new(reason, None));
            if reason != Reason::Parent
                && let Some(barrier) = self
                    .descendants
                    .get_mut(&to)
                    .and_then(|descendants| descendants.barrier(stack, urn))
            {
                stack.graph.add_edge(from, barrier, Edge::new(reason, None));
            }
        }
    }

    fn join_ancestors(&mut self, node: NodeId) -> Result<(), TooDeep> {
        let mut ancestor = node;
        for _ in 0..=MAX_PARENTS {
            let Some(parent) = self
                .state(ancestor)
                .and_then(|state| self.find(state.parent_urn()?))
            else {
                return Ok(());
            };
            if let Some(descendants) = self.descendants.get_mut(&parent) {
                descendants.members.push(node);
            }
            ancestor = parent;
        }
        Err(TooDeep)
    }

    /// What is omitted may depend on anything that is listed. One hub keeps those possible edges
    /// linear.
    pub fn add_gaps(&self, stack: &mut Stack, output: Output, document: &str) {
        let is_preview = output == Output::Preview;
        let parents: FxHashSet<_> = self
            .resources
            .iter()
            .filter_map(|it| self.find(it.state.parent_urn()?))
            .collect();
        let mut hub = None;
        for node in stack.graph.node_indices() {
            let urn = Urn::parse(&stack.graph[node].address);
            let (kind, remedy) = match stack.graph[node].kind {
                _ if urn.is_root_stack() => continue,
                NodeKind::Absent if is_preview => (GapKind::OmittedFromPreview, SHOW_SAMES),
                NodeKind::Absent => (GapKind::OmittedFromPreview, EXPORT_AGAIN),
                NodeKind::Component
                    if is_preview && !parents.contains(&node) && self.is_remote(node, &urn) =>
                {
                    (GapKind::ComponentStub, PREVIEW_AGAIN)
                }
                _ => continue,
            };
            let Node { address, place, .. } = &stack.graph[node];
            let gap = Gap {
                source: document.to_owned(),
                place: place.clone(),
                ..Gap::new(kind, address.to_string(), remedy)
            };
            let gap = stack.add_gap(gap);
            let hub = *hub.get_or_insert_with(|| self.add_hub(stack, gap));
            stack.graph.add_edge(node, hub, possible(gap));
        }
    }

    /// SDKs replace a dependency on a local component with its children, so one that is depended on
    /// is remote.
    fn is_remote(&self, node: NodeId, urn: &Urn<'_>) -> bool {
        self.descendants.contains_key(&node) || components::is_of_plugin(urn)
    }

    fn add_hub(&self, stack: &mut Stack, gap: GapId) -> NodeId {
        let hub = stack
            .graph
            .add_node(Node::new("(any listed resource)", NodeKind::Barrier, None));
        for index in 0..self.resources.len() {
            stack.graph.add_edge(hub, NodeId::new(index), possible(gap));
        }
        hub
    }
}

impl Descendants {
    fn barrier(&mut self, stack: &mut Stack, component: &str) -> Option<NodeId> {
        if self.covered == self.members.len() {
            return self.latest_barrier;
        }
        let address = format!("{component} (first {} descendants)", self.members.len());
        let barrier = stack
            .graph
            .add_node(Node::new(address, NodeKind::Barrier, None));
        let listed_since = self.members.iter().skip(self.covered).copied();
        for to in self.latest_barrier.into_iter().chain(listed_since) {
            stack
                .graph
                .add_edge(barrier, to, Edge::new(Reason::Containment, None));
        }
        self.latest_barrier = Some(barrier);
        self.covered = self.members.len();
        Some(barrier)
    }
}

fn possible(gap: GapId) -> Edge {
    Edge {
        gap: Some(gap),
        ..Edge::new(Reason::DependsOn, None)
    }
}

fn kind(state: &State<'_>) -> NodeKind {
    if Urn::parse(&state.urn).provided_package().is_some() {
        NodeKind::Provider
    } else if !state.custom {
        NodeKind::Component
    } else if state.external {
        NodeKind::Data
    } else {
        NodeKind::Resource
    }
}

/// The edges that include the descendants of a component. Of two to one URN, the first names the
/// reason.
fn dependencies<'a>(state: &'a State<'a>) -> impl Iterator<Item = (&'a str, Reason)> {
    let by_property = state
        .property_dependencies
        .0
        .iter()
        .map(|(_, urn)| (urn, Reason::Reference));
    let depends_on = state.dependencies.iter().flatten();
    let deleted_with = state.deleted_with.iter();
    let replace_with = state.replace_with.iter().flatten();
    by_property
        .chain(depends_on.map(|urn| (urn, Reason::DependsOn)))
        .chain(deleted_with.map(|urn| (urn, Reason::DeletedWith)))
        .chain(replace_with.map(|urn| (urn, Reason::ReplaceWith)))
        .map(|(urn, reason)| (&**urn, reason))
        .filter(|(urn, _)| !urn.is_empty())
}
