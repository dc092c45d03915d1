//! Works out from two readings of a root what a plan would do to each instance.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::adoption::moves::Moves;
use crate::model::{Instance, Name, Node, NodeId, NodeKind, Object, Presence, Stack};
use crate::rules::cascade::{End, Fate, Fates};

/// From each resource of the old stack to the same one today.
pub fn successors(old: &Stack, now: &Stack, moves: &Moves) -> FxHashMap<NodeId, NodeId> {
    fn label(node: &Node) -> Option<&str> {
        match &node.kind {
            NodeKind::Resource => Some(""),
            NodeKind::ModulePart { part, .. } => Some(&part.label),
            _ => None,
        }
    }
    let mut today = FxHashMap::default();
    for id in now.graph.node_indices() {
        let node = &now.graph[id];
        if let Some(label) = label(node) {
            let history = moves.history(&node.address).into_iter();
            today.extend(history.map(|address| ((address, label), id)));
        }
    }
    let successor = |id: NodeId| {
        let node = &old.graph[id];
        Some((id, *today.get(&(node.address.to_string(), label(node)?))?))
    };
    old.graph.node_indices().filter_map(successor).collect()
}

pub fn fates(
    old: &Stack,
    now: &Stack,
    moves: &Moves,
    successors: &FxHashMap<NodeId, NodeId>,
) -> Fates {
    let mut blocks: FxHashMap<NodeId, Block> = FxHashMap::default();
    for instance in &now.instances {
        blocks.entry(instance.node).or_default().add(instance);
    }
    // Where a module is read on one side only, its inside cannot be compared.
    let calls = |stack: &'_ Stack, kind: NodeKind| -> FxHashSet<_> {
        let nodes = stack.graph.node_weights().filter(|it| it.kind == kind);
        nodes.flat_map(|it| moves.history(&it.address)).collect()
    };
    let (unread, read) = (
        calls(now, NodeKind::UnreadModule),
        calls(now, NodeKind::Module),
    );
    let is_within = |modules: &FxHashSet<String>, address: &str| {
        let around = address.match_indices('.').map(|(at, _)| &address[..at]);
        around.chain([address]).any(|it| modules.contains(it))
    };
    let moved_in = moves.destinations().filter(|it| is_within(&unread, it));
    let moved_in: FxHashSet<_> = moved_in.flat_map(|it| moves.history(it)).collect();
    let is_out_of_sight = |node: &Node| {
        is_within(&unread, &node.address)
            || is_within(&moved_in, &node.address)
            || read.contains(&*node.address)
    };
    let mut fates = Fates::default();
    for instance in old
        .instances
        .iter()
        .filter(|it| it.presence != Presence::Dormant)
    {
        let node = &old.graph[instance.node];
        if *node.kind.as_block() == NodeKind::Data {
            continue;
        }
        let fate = match successors.get(&instance.node) {
            Some(today) => blocks.get(today).map_or_else(
                || fate_without_objects(&now.graph[*today], now),
                |block| block.fate_of(instance),
            ),
            None if is_out_of_sight(node) || moves.forgets(&node.address) => Fate::Unconcerned,
            None => Fate::Deleted,
        };
        let is_spared = node.change.retained && fate.goes();
        let fate = if is_spared { Fate::Unconcerned } else { fate };
        fates.set(instance.node, &instance.key, fate);
    }
    fates
}

/// A block that is still there is switched off, or deploys nothing that can be worked out.
fn fate_without_objects(node: &Node, stack: &Stack) -> Fate {
    let mut calls = stack
        .lineage(node.module)
        .filter_map(|it| stack.module(it).call);
    if node.repeated || calls.any(|call| stack.graph[call].repeated) {
        Fate::Deleted
    } else {
        Fate::Unconcerned
    }
}

/// Today's instances of one block.
#[derive(Default)]
struct Block<'a> {
    keys: FxHashSet<&'a Name>,
    names: FxHashSet<&'a str>,
    /// A key or a name is not known, so any instance may be any other.
    is_vague: bool,
}

impl<'a> Block<'a> {
    fn add(&mut self, instance: &'a Instance) {
        self.keys.insert(&instance.key);
        self.names.extend(names(instance).filter_map(Name::known));
        self.is_vague |= instance.presence != Presence::Certain
            || instance.key.known().is_none()
            || names(instance).any(|it| it.known().is_none());
    }

    /// Instances are told apart by their names, since `moved` blocks may have changed their keys.
    fn fate_of(&self, old: &Instance) -> Fate {
        let known: Option<Vec<_>> = names(old).map(Name::known).collect();
        let is_other = known.is_some_and(|known| {
            !known.is_empty() && known.iter().all(|name| !self.names.contains(name))
        });
        if self.is_vague || !is_other {
            Fate::Stays
        } else if self.keys.contains(&old.key) && !self.names.is_empty() {
            Fate::Replaced
        } else {
            Fate::Deleted
        }
    }
}

/// What an instance is called where it is deployed.
fn names(instance: &Instance) -> impl Iterator<Item = &Name> {
    instance.objects.iter().flat_map(|object| match object {
        Object::Kube(kube) if !kube.in_chart() => kube.name.as_slice(),
        Object::NamePrefix(name) => std::slice::from_ref(name),
        Object::Cloud(resource) => &resource.names,
        _ => &[],
    })
}

/// The blocks that are deleted while one of their type declares something of the same name.
pub fn redeclared(old: &Stack, now: &Stack, fates: &Fates) -> FxHashSet<NodeId> {
    let identities = |stack: &Stack, instance: &Instance| -> Vec<_> {
        let kind = instance.objects.iter().find_map(|object| match object {
            Object::Kube(kube) if !kube.in_chart() => Some(kube.kind.clone()),
            Object::Cloud(resource) => Some(resource.type_name.clone()),
            _ => None,
        });
        let identity = |name| (kind.clone(), stack.symbols.show(name));
        names(instance).map(identity).collect()
    };
    let instances = now.instances.iter();
    let today: FxHashSet<_> = instances.flat_map(|it| identities(now, it)).collect();
    let gone = old
        .instances
        .iter()
        .filter(|it| fates.of(&End::of(it)).goes());
    gone.filter(|&it| identities(old, it).iter().any(|own| today.contains(own)))
        .map(|it| it.node)
        .collect()
}
