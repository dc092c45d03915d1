//! Version 1 of `graph --format json`. Add fields; never rename or remove one.

use std::sync::Arc;

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Waves;
use crate::base::source::Sources;
use crate::model::{NodeId, NodeKind, Reason, Stack};
use crate::report::wire::{self, Location};
use crate::report::{group, words};

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    root: &'a str,
    nodes: Vec<Node<'a>>,
    edges: Vec<Edge<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waves: Option<Vec<Vec<&'a str>>>,
}

#[derive(Serialize)]
struct Node<'a> {
    address: &'a str,
    kind: &'static str,
    location: Option<Location>,
}

#[derive(Serialize)]
struct Edge<'a> {
    from: &'a str,
    to: &'a str,
    certain: bool,
    reason: &'static str,
    phases: wire::Phases,
    location: Option<Location>,
    gap: Option<String>,
}

pub fn write(
    sources: &Sources,
    stack: &Stack,
    addresses: &[Arc<str>],
    shown: &FxHashSet<NodeId>,
    waves: Option<&Waves>,
) -> String {
    let graph = &stack.graph;
    let address = |node: NodeId| &*addresses[node.index()];
    let nodes = shown.iter().map(|&node| Node {
        address: address(node),
        kind: kind(&graph[node].kind),
        location: group::place(graph, node).map(|place| Location::of(sources, place)),
    });
    let edges = graph.edge_references();
    let edges = edges.filter(|it| shown.contains(&it.source()) && shown.contains(&it.target()));
    let edges = edges.map(|reference| {
        let edge = reference.weight();
        Edge {
            from: address(reference.source()),
            to: address(reference.target()),
            certain: edge.gap.is_none(),
            reason: reason(edge.reason),
            phases: wire::Phases(edge.phases),
            location: edge.span.map(|span| Location::of_span(sources, span)),
            gap: edge
                .gap
                .map(|id| stack.gap(id))
                .map(|gap| words::gap(gap.kind.into(), &gap.subject)),
        }
    });
    let (mut nodes, mut edges): (Vec<_>, Vec<_>) = (nodes.collect(), edges.collect());
    nodes.sort_by_key(|node| node.address);
    edges.sort_by_key(|edge| (edge.from, edge.to));
    let waves = waves.map(|waves| {
        waves
            .nodes
            .iter()
            .map(|wave| wave.iter().copied().map(address).collect())
            .collect()
    });
    wire::json(&Document {
        version: wire::VERSION,
        root: &stack.root,
        nodes,
        edges,
        waves,
    })
}

pub fn kind(kind: &NodeKind) -> &'static str {
    match kind {
        NodeKind::Resource => "resource",
        NodeKind::Data => "data",
        NodeKind::Provider => "provider",
        NodeKind::Variable => "variable",
        NodeKind::Local => "local",
        NodeKind::Output => "output",
        NodeKind::ModuleEntry => "module-entry",
        NodeKind::Module => "module",
        NodeKind::UnreadModule => "unread-module",
        NodeKind::ModulePart { .. } => "module-part",
        NodeKind::Component => "component",
        NodeKind::Absent | NodeKind::InOtherRoot(_) => "absent",
        NodeKind::Unit => "unit",
        NodeKind::Barrier => "barrier",
    }
}

fn reason(reason: Reason) -> &'static str {
    match reason {
        Reason::Reference => "reference",
        Reason::DependsOn => "depends-on",
        Reason::Provider => "provider",
        Reason::Containment => "containment",
        Reason::State => "state",
        Reason::Parent => "parent",
        Reason::DeletedWith => "deleted-with",
        Reason::ReplaceWith => "replace-with",
        Reason::Sequence => "sequence",
    }
}
