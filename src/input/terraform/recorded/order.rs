//! What a plan or state adds to the order: the dependencies in state, and traces of references that a plan hides.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::address::{self, block_address};
use super::entries::{Entries, Entry};
use super::json::Check;
use super::record::{Record, locate};
use crate::graph::Reach;
use crate::input::terraform::config::{Key, Kind};
use crate::input::terraform::graph::{Builder, Hidden};
use crate::model::{Edge, Node, NodeId, NodeKind, Phases, Reason};

#[derive(Deserialize)]
struct Address<'a>(#[serde(borrow)] Cow<'a, str>);

pub struct Evidence<'e, 'a> {
    pub entries: &'e Entries<'a>,
    pub record: &'e Record<'a>,
    pub checks: &'e [Check],
    /// The addresses of the resources that have `dynamic` blocks.
    pub dynamic: &'e FxHashSet<String>,
    pub is_plan: bool,
    /// The plan covers everything, so it has recomputed every list in state from the configuration.
    pub is_complete: bool,
}

impl Evidence<'_, '_> {
    pub fn connect(&self, builder: &mut Builder<'_>) {
        let settled = self.settled();
        self.connect_state(builder);
        self.note_hidden(builder, &settled);
        let graph = &builder.stack.graph;
        let is_open = |node: NodeId| graph[node].kind == NodeKind::Resource && !settled.contains(&node);
        let any_open = self.pairs().any(|(_, node)| is_open(node)) || !self.is_complete;
        builder.hidden.retain(|hidden| {
            !builder.tree.config(hidden.module).from_plan || (any_open && !settled.contains(&hidden.from))
        });
    }

    fn pairs(&self) -> impl Iterator<Item = (&Entry<'_>, NodeId)> {
        self.entries.list.iter().zip(self.record.instances.iter().map(|instance| instance.node))
    }

    /// The resources whose list in state is known to hold every dependency.
    fn settled(&self) -> FxHashSet<NodeId> {
        let is_settled = |entry: &Entry<'_>| {
            entry.resource.kind == Kind::Resource
                && !entry.is_imported
                && entry.dependencies.is_some_and(|it| it.are_transitive)
        };
        self.pairs().filter(|(entry, _)| self.is_complete && is_settled(entry)).map(|(_, node)| node).collect()
    }

    fn connect_state(&self, builder: &mut Builder<'_>) {
        let pairs = self.listed_pairs(builder);
        if pairs.is_empty() {
            return;
        }
        let declared = builder.tree.item_count();
        let ordered = Reach::new(&builder.stack.graph, |edge| edge.gap.is_none()).answer(&pairs);
        let mut stale = None;
        for ((from, to), _) in pairs.into_iter().zip(ordered).filter(|(_, ordered)| !ordered) {
            let node = &builder.stack.graph[from];
            let (change, is_planned) = (node.change, builder.tree.config(node.module).from_plan);
            let edge = |phases| Edge { phases, ..Edge::new(Reason::State, None) };
            let destroys = change.deletes || change.replaces;
            if from.index() >= declared || (!self.is_plan && to.index() >= declared) {
                builder.infer(from, to, edge(if change.removed { Phases::Destroy } else { Phases::Both }), None);
            } else if is_planned && self.is_complete && !(destroys || change.updates || change.creates) {
                builder.infer(from, to, edge(Phases::Both), None);
            } else {
                // With a change pending, the list may still hold what the configuration no longer says.
                if destroys {
                    builder.infer(from, to, edge(Phases::Destroy), None);
                }
                if is_planned {
                    let gap = *stale.get_or_insert_with(|| builder.plan_gap("whether state is up to date".to_owned()));
                    let phases = if destroys { Phases::Create } else { Phases::Both };
                    builder.stack.graph.add_edge(from, to, Edge { gap: Some(gap), ..edge(phases) });
                }
            }
        }
    }

    /// Every dependency in state whose both ends are in the graph, once.
    fn listed_pairs(&self, builder: &mut Builder<'_>) -> Vec<(NodeId, NodeId)> {
        let graph = &builder.stack.graph;
        let resources =
            graph.node_indices().filter(|&it| matches!(graph[it].kind, NodeKind::Resource | NodeKind::Data));
        let nodes: FxHashMap<_, _> = resources.map(|node| (&*graph[node].address, node)).collect();
        let find = |address: &str| nodes.get(self.entries.moved.get(address).map_or(address, String::as_str)).copied();
        let (mut pairs, mut partial) = (Vec::new(), Vec::new());
        let mut previous = None;
        for (entry, node) in self.pairs() {
            let Some(dependencies) = entry.dependencies else { continue };
            if !dependencies.are_transitive {
                partial.push(node);
            }
            let Some(list) = dependencies.list.map(|list| list.get()) else { continue };
            if previous.replace((node, list)) == Some((node, list)) {
                continue;
            }
            for Address(target) in serde_json::from_str::<Vec<Address<'_>>>(list).unwrap_or_default() {
                let found = if dependencies.are_transitive { find(&target) } else { find(&absolute(entry, &target)) };
                pairs.extend(found.filter(|&target| target != node).map(|target| (node, target)));
            }
        }
        partial.retain(|node| node.index() >= builder.tree.item_count());
        connect_partial(builder, partial);
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    fn note_hidden(&self, builder: &mut Builder<'_>, settled: &FxHashSet<NodeId>) {
        let config = builder.tree;
        let mut hide = |from: NodeId, what: &str| {
            let node = &builder.stack.graph[from];
            if config.config(node.module).from_plan {
                builder.hidden.push(Hidden {
                    from,
                    module: node.module,
                    subject: format!("{what} of {}", node.address),
                });
            }
        };
        for (entry, node) in self.pairs().filter(|(_, node)| !settled.contains(node)) {
            if entry.is_imported {
                hide(node, "the import block");
            } else if !self.dynamic.is_empty() && self.dynamic.contains(&entry.address()) {
                hide(node, "a dynamic block");
            }
        }
        for Check { address } in self.checks {
            let key = match address.kind.as_str() {
                "resource" => address::resource_key(&address.mode, &address.resource_type, &address.name),
                "output_value" => Key::named(Kind::Output, address.name.as_str()),
                _ => continue,
            };
            if let Some(node) = locate(config, &address::calls_in(&address.module), &key).node {
                hide(node, "the conditions");
            }
        }
    }
}

/// A direct reference, such as `aws_vpc.a.*` or `aws_vpc.a.0`, as a block address.
fn absolute(entry: &Entry<'_>, reference: &str) -> String {
    let reference = block_address(reference);
    let length = if reference.starts_with("data.") { 3 } else { 2 };
    let module = address::module_address(&entry.calls);
    let names = module.split_terminator('.').chain(reference.split('.').take(length));
    names.collect::<Vec<_>>().join(".")
}

/// Old state leaves out what comes through providers, variables and locals, so it proves no absence.
fn connect_partial(builder: &mut Builder<'_>, mut nodes: Vec<NodeId>) {
    nodes.dedup();
    if nodes.is_empty() {
        return;
    }
    let gap = builder.plan_gap("indirect dependencies, which state before Terraform 0.12.14 leaves out".to_owned());
    let hub = builder.stack.graph.add_node(Node::new("indirect", NodeKind::Absent, None));
    for node in nodes {
        builder.add_possible(node, hub, Reason::State, gap);
        builder.add_possible(hub, node, Reason::State, gap);
    }
}
