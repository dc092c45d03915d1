//! Tells which cluster or cloud resource each output of a root stands for.
//!
//! It follows references, so it needs no value, and works on plans too.

use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Scopes;
use crate::finding::OutputSubject;
use crate::model::resource::{Resource, role};
use crate::model::{ModuleId, NodeId, NodeKind, Reason, Stack};
use crate::scope::Item;

/// An output that is put together from more is no single thing.
const MAX_VISITED: usize = 64;

/// Stands for every output of a root.
pub const ANY_OUTPUT: &str = "*";

pub fn subjects(scopes: &Scopes<'_>) -> Vec<(SmolStr, OutputSubject)> {
    let sharing = scopes.sharing();
    if !sharing.clusters && !sharing.clouds {
        return Vec::new();
    }
    let stack = scopes.scope.stack;
    let resources = by_block(scopes);
    let mut subjects = Vec::new();
    for id in stack.graph.node_indices() {
        let node = &stack.graph[id];
        if node.kind != NodeKind::Output || node.module != ModuleId::default() {
            continue;
        }
        let sources = sources(stack, id).unwrap_or_default();
        let items = sources.iter().filter_map(|it| resources.get(it));
        let items: Vec<_> = items.flatten().copied().collect();
        if let Some(subject) = subject(scopes, &items, sources.len()) {
            subjects.push((node.address.trim_start_matches("output.").into(), subject));
        }
    }
    // A unit whose source is not downloaded has that module's outputs, and declares none.
    let has_outputs = stack
        .graph
        .node_weights()
        .any(|it| it.kind == NodeKind::Output && it.module == ModuleId::default());
    if stack.states.unit.is_some() && !has_outputs {
        let clusters: Vec<_> = scopes.scope.links.all(role::CLUSTER).collect();
        subjects.extend(subject(scopes, &clusters, 0).map(|it| (ANY_OUTPUT.into(), it)));
    }
    subjects
}

fn subject(
    scopes: &Scopes<'_>,
    items: &[Item<'_, Resource>],
    blocks: usize,
) -> Option<OutputSubject> {
    let is_cluster =
        |item: &&Item<'_, Resource>| item.plays(role::CLUSTER) || item.plays(role::CLUSTER_LOOKUP);
    let clusters = items.iter().filter(is_cluster);
    let clusters: FxHashSet<_> = clusters
        .map(|&it| scopes.scope.clusters.of_cluster(it))
        .collect();
    match (&Vec::from_iter(clusters)[..], items) {
        (&[cluster], _) => scopes.of_cluster(cluster).map(OutputSubject::Cluster),
        ([], [only]) if blocks == 1 => {
            let name = scopes.names.text(only.names.first()?)?;
            Some(OutputSubject::Resource(name))
        }
        _ => None,
    }
}

/// The parts of an unread module stand under its call too.
fn by_block<'a>(scopes: &Scopes<'a>) -> FxHashMap<NodeId, Vec<Item<'a, Resource>>> {
    let links = &scopes.scope.links;
    let mut seen = FxHashSet::default();
    let mut resources: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for item in links.kinds().flat_map(|kind| links.all(kind)) {
        if !seen.insert(std::ptr::from_ref(item.object)) {
            continue;
        }
        let node = item.site.node();
        resources.entry(node).or_default().push(item);
        if let NodeKind::ModulePart { module, .. } = links.stack.graph[node].kind {
            resources.entry(module).or_default().push(item);
        }
    }
    resources
}

/// The blocks that an output refers to, directly or through other values.
fn sources(stack: &Stack, output: NodeId) -> Option<Vec<NodeId>> {
    let mut seen = FxHashSet::default();
    let mut todo = vec![output];
    let mut blocks = Vec::new();
    while let Some(node) = todo.pop() {
        for edge in stack.graph.edges(node) {
            let target = edge.target();
            // The outputs of a known module that is not downloaded lead to its parts.
            let is_part = matches!(stack.graph[target].kind, NodeKind::ModulePart { .. });
            let is_read = edge.weight().reason == Reason::Reference || is_part;
            if !is_read || edge.weight().gap.is_some() || !seen.insert(target) {
                continue;
            }
            if seen.len() > MAX_VISITED {
                return None;
            }
            match stack.graph[target].kind {
                NodeKind::Local | NodeKind::Output | NodeKind::Variable => todo.push(target),
                _ => blocks.push(target),
            }
        }
    }
    Some(blocks)
}
