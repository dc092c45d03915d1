//! Works out from two readings of a root what a plan would do to each instance.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::adoption::moves::{Moves, is_within};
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
    let moved_in = moves.destinations().filter(|it| is_within(&unread, it));
    let moved_in: FxHashSet<_> = moved_in.flat_map(|it| moves.history(it)).collect();
    let is_out_of_sight = |node: &Node| {
        is_within(&unread, &node.address)
            || is_within(&moved_in, &node.address)
            || read.contains(&*node.address)
    };
    // A registry module's parts have no keys of their own.
    let keeps_keys = |node: &Node| node.kind == NodeKind::Resource && !moves.rekeys(&node.address);
    let by_key: FxHashSet<_> = blocks
        .iter()
        .filter(|&(&id, block)| !block.has_unknown_keys && keeps_keys(&now.graph[id]))
        .map(|(&id, _)| id)
        .collect();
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
                |block| match known_key(instance).filter(|_| by_key.contains(today)) {
                    Some(key) => {
                        block.fate_by_key(instance, &key_today(key, node, &now.graph[*today]))
                    }
                    None => block.fate_by_name(instance),
                },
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

fn known_key(instance: &Instance) -> Option<&str> {
    let is_certain = instance.presence == Presence::Certain;
    instance.key.known().filter(|_| is_certain)
}

/// Terraform moves a resource that gains or loses `count` to or from index 0 by itself. It does not
/// do so for `for_each`, or for a module call.
fn key_today(key: &str, old: &Node, now: &Node) -> String {
    match (old.repeated, now.repeated) {
        (false, true) => format!("{key}[0]"),
        (true, false) => key.strip_suffix("[0]").unwrap_or(key).to_owned(),
        _ => key.to_owned(),
    }
}

/// Today's instances of one block.
#[derive(Default)]
struct Block<'a> {
    by_key: FxHashMap<&'a str, Names<'a>>,
    all: Names<'a>,
    has_unknown_keys: bool,
}

impl<'a> Block<'a> {
    fn add(&mut self, instance: &'a Instance) {
        self.all.add(instance);
        match known_key(instance) {
            Some(key) => self.by_key.entry(key).or_default().add(instance),
            None => self.has_unknown_keys = true,
        }
    }

    /// As Terraform pairs them: it does not help that another key now has the same name.
    fn fate_by_key(&self, old: &Instance, key: &str) -> Fate {
        match self.by_key.get(key) {
            Some(names) if !names.lack(old) => Fate::Stays,
            Some(names) if !names.known.is_empty() => Fate::Replaced,
            _ => Fate::Deleted,
        }
    }

    /// Where keys cannot be followed, an instance stays if any has its name.
    fn fate_by_name(&self, old: &Instance) -> Fate {
        if self.has_unknown_keys || !self.all.lack(old) {
            Fate::Stays
        } else if self.by_key.contains_key(old.key.raw()) && !self.all.known.is_empty() {
            Fate::Replaced
        } else {
            Fate::Deleted
        }
    }
}

/// What some instances are called.
#[derive(Default)]
struct Names<'a> {
    known: FxHashSet<&'a str>,
    has_unknown: bool,
}

impl<'a> Names<'a> {
    fn add(&mut self, instance: &'a Instance) {
        self.known.extend(names(instance).filter_map(Name::known));
        self.has_unknown |= names(instance).any(|it| it.known().is_none());
    }

    /// Whether it is certain that none of them is a name of `old`.
    fn lack(&self, old: &Instance) -> bool {
        let is_other = |name: &Name| name.known().is_some_and(|it| !self.known.contains(it));
        !self.has_unknown && names(old).next().is_some() && names(old).all(is_other)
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

/// The instances that go while one of their type declares something of the same name, and their
/// blocks.
pub fn redeclared(old: &Stack, now: &Stack, fates: &Fates) -> FxHashSet<End> {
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
        .flat_map(|it| [End::of(it), End::block(it.node)])
        .collect()
}
