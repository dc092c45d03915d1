//! The instances of a plan or of state, placed in the graph.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{Call, instance_key};
use super::entries::ResourceEntry;
use super::values::Values;
use crate::engines::terraform::config::{Item, ItemKey, ItemKind};
use crate::engines::terraform::graph::Builder;
use crate::engines::terraform::tree::{ROOT, Tree};
use crate::model::{
    Change, Edge, ModuleId, Name, Node, NodeId, NodeKind, ProviderId, Reason, Value,
};

/// Empty where only source is read.
#[derive(Default)]
pub struct Record<'a> {
    pub instances: Vec<RecordedInstance<'a>>,
    /// Those that a plan replaces, with the values that they have before it.
    pub former: Vec<RecordedInstance<'a>>,
    by_key: FxHashMap<(NodeId, Name), usize>,
    /// The keys of a resource or module call, within one instance of the module around it.
    keys: FxHashMap<(NodeId, Name), Vec<Value>>,
    /// Modules that are not read, but whose resources are recorded.
    covered: FxHashSet<ModuleId>,
    /// A managed instance that is not recorded does not exist.
    pub is_exhaustive: bool,
    /// The texts in the plan's sensitive variables.
    pub secrets: Vec<String>,
}

pub struct RecordedInstance<'a> {
    pub node: NodeId,
    pub key: Name,
    pub resource: ItemKey,
    pub provider: Option<ProviderId>,
    pub values: Values<'a>,
}

/// What the graph that instances are placed in was built from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// Source files, or the `configuration` of a plan.
    Configuration,
    StateAlone,
}

/// How far an address leads into the configuration.
pub struct Location {
    /// The innermost module that is declared.
    pub module: ModuleId,
    pub node: Option<NodeId>,
}

pub fn locate(tree: &Tree, calls: &[Call], resource: &ItemKey) -> Location {
    let mut module = ROOT;
    for (name, _) in calls {
        match tree.child_named(module, &ItemKey::named(ItemKind::Call, name.clone())) {
            Some(child) => module = child,
            None => return Location { module, node: None },
        }
    }
    Location {
        module,
        node: tree
            .config(module)
            .find(resource)
            .map(|index| tree.node(module, index)),
    }
}

/// The block that a node of `module` stands for. Helpers and what has left the configuration have
/// none.
pub fn item_of(tree: &Tree, module: ModuleId, node: NodeId) -> Option<&Item> {
    tree.config(module)
        .items
        .get(node.index().checked_sub(tree.node(module, 0).index())?)
}

impl<'a> Record<'a> {
    /// One instance for each entry, in the same order.
    pub fn place(entries: &[ResourceEntry<'a>], builder: &mut Builder<'_>, basis: Basis) -> Self {
        let mut record = Self {
            instances: Vec::with_capacity(entries.len()),
            ..Self::default()
        };
        record.by_key.reserve(entries.len());
        let mut undeclared = FxHashMap::default();
        for entry in entries {
            let Location { module, node } = locate(builder.tree, &entry.calls, &entry.resource);
            let (node, provider) = match node {
                Some(node) => (node, builder.provider_of[node.index()]),
                None => *undeclared
                    .entry(entry.address())
                    .or_insert_with_key(|address| {
                        record.add_undeclared(builder, address, entry, module, basis)
                    }),
            };
            let block = &mut builder.stack.graph[node];
            block.change = combined(block.change, entry.change);
            block.imported |= entry.is_imported && !block.repeated;
            let key = record.note_keys(builder.tree, entry, node);
            builder.stack.graph[node].repeated |= entry.index.is_some();
            record
                .by_key
                .insert((node, key.clone()), record.instances.len());
            let resource = entry.resource.clone();
            let values = entry.values;
            record.instances.push(RecordedInstance {
                node,
                key,
                resource,
                provider,
                values,
            });
        }
        for keys in record.keys.values_mut() {
            keys.sort_by_cached_key(|key| match key {
                Value::Number(index) => (*index as u64, key.to_name()),
                _ => (0, key.to_name()),
            });
            keys.dedup();
        }
        record
    }

    fn add_undeclared(
        &mut self,
        builder: &mut Builder<'_>,
        address: &str,
        entry: &ResourceEntry<'_>,
        module: ModuleId,
        basis: Basis,
    ) -> (NodeId, Option<ProviderId>) {
        let kind = if entry.resource.kind == ItemKind::Resource {
            NodeKind::Resource
        } else {
            NodeKind::Data
        };
        let has_configuration = basis == Basis::Configuration;
        let is_unread = builder.tree.module(module).absence.is_some();
        let change = Change {
            removed: has_configuration && !is_unread,
            ..Change::default()
        };
        let node = builder.stack.graph.add_node(Node {
            module,
            change,
            ..Node::new(address, kind, None)
        });
        if is_unread {
            self.covered.insert(module);
            builder.enclose(module, node, None);
        }
        if has_configuration {
            return (node, builder.sole_provider(&entry.provider));
        }
        let provider = builder.implied(&entry.provider);
        let configuration = builder.stack.provider(provider).node;
        builder
            .stack
            .graph
            .add_edge(node, configuration, Edge::new(Reason::Provider, None));
        (node, Some(provider))
    }

    /// Notes the key of each call on the way and of the instance itself, and returns them joined.
    fn note_keys(&mut self, tree: &Tree, entry: &ResourceEntry<'_>, node: NodeId) -> Name {
        let mut joined = Name::default();
        let mut module = Some(ROOT);
        let calls = entry.calls.iter().map(|(name, key)| {
            module = module.and_then(|module| {
                tree.child_named(module, &ItemKey::named(ItemKind::Call, name.clone()))
            });
            (
                module.and_then(|module| tree.module(module).facts.call),
                key,
            )
        });
        for (node, key) in calls.chain([(Some(node), &entry.index)]) {
            let Some(key) = key else { continue };
            if let Some(node) = node {
                self.keys
                    .entry((node, joined.clone()))
                    .or_default()
                    .push(key.clone());
            }
            joined = instance_key(&joined, key, matches!(key, Value::Number(_)));
        }
        joined
    }

    pub fn find(&self, node: NodeId, key: &Name) -> Option<(usize, &RecordedInstance<'a>)> {
        let index = *self.by_key.get(&(node, key.clone()))?;
        Some((index, self.instances.get(index)?))
    }

    pub fn keys(&self, node: NodeId, outer: &Name) -> Option<&[Value]> {
        self.keys.get(&(node, outer.clone())).map(Vec::as_slice)
    }

    pub fn covers(&self, module: ModuleId) -> bool {
        self.covered.contains(&module)
    }
}

fn combined(a: Change, b: Change) -> Change {
    Change {
        creates: a.creates || b.creates,
        updates: a.updates || b.updates,
        replaces: a.replaces || b.replaces,
        deletes: a.deletes || b.deletes,
        removed: a.removed || b.removed,
        retained: a.retained || b.retained,
    }
}
