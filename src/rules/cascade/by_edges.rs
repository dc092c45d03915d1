//! The containers that edges show, where no name does.

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::End;
use super::contents::MAX_HOLDERS;
use crate::catalogue::containers::Container;
use crate::model::{NodeId, NodeKind, Reads, Reason};
use crate::rules::inventory::Inventory;

/// The resources of each provider of some kinds, with the servers that its configuration reads.
pub fn through_providers(
    inventory: &Inventory<'_>,
    container: &Container,
    kinds: &[String],
) -> Vec<(NodeId, End)> {
    let graph = &inventory.stack.graph;
    let servers = container.types.0.iter();
    let servers: Vec<_> = servers.flat_map(|it| inventory.links.all(it)).collect();
    let mut pairs = Vec::new();
    if servers.is_empty() {
        return pairs;
    }
    let is_of_kind = |&node: &NodeId| {
        let mut words = graph[node].address.split(['.', ':']);
        graph[node].kind == NodeKind::Provider
            && words.any(|it| kinds.iter().any(|kind| kind == it))
    };
    for provider in graph.node_indices().filter(is_of_kind) {
        let read = resources_read_by(inventory, provider);
        let behind = servers.iter().filter(|it| read.contains(&it.site.node()));
        for server in behind.filter(|it| !it.site.retained).take(MAX_HOLDERS) {
            let users = graph.edges_directed(provider, Incoming);
            let users = users.filter(|edge| edge.weight().reason == Reason::Provider);
            pairs.extend(users.map(|edge| (edge.source(), End::of(server.site.instance))));
        }
    }
    pairs
}

/// What a node takes values from, itself or through locals, variables and outputs.
fn resources_read_by(inventory: &Inventory<'_>, start: NodeId) -> FxHashSet<NodeId> {
    let graph = &inventory.stack.graph;
    let mut seen = FxHashSet::default();
    let mut todo = vec![start];
    while let Some(node) = todo.pop() {
        for edge in graph.edges(node) {
            let is_read = edge.weight().reads != Reads::Nothing && edge.weight().gap.is_none();
            let passes_on = matches!(
                graph[edge.target()].kind,
                NodeKind::Local | NodeKind::Variable | NodeKind::Output
            );
            if is_read && seen.insert(edge.target()) && passes_on {
                todo.push(edge.target());
            }
        }
    }
    seen
}

pub fn declared(inventory: &Inventory<'_>) -> Vec<(NodeId, End)> {
    let edges = inventory.stack.graph.edge_references();
    let edges = edges.filter(|edge| edge.weight().reason == Reason::DeletedWith);
    edges
        .map(|edge| (edge.source(), End::block(edge.target())))
        .collect()
}
