//! What a change takes with it by removing or renaming a block, as a plan of it would show.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::export::Export;
use super::listing::is_variable_file;
use super::{Counterpart, Past};
use crate::Severity;
use crate::adoption::is_configuration;
use crate::adoption::moves::Moves;
use crate::base::source::Place;
use crate::finding::{Audited, Cause, FindingKey, Hazard, Outcome};
use crate::model::{
    Change, Instance, Name, Node, NodeId, NodeKind, Object, Presence, Stack, Target, VariableSource,
};
use crate::rules::cascade::{self, Agent, End, Fate, Fates, Loss, Tie, Ties};

const NEW_ADDRESS: &str = "Another block now declares the same thing. Without a `moved` block or \
    `terraform state mv`, Terraform deletes the old one all the same.";

/// Whether a target has something that could be lost. A plan shows its own deletions, and a file
/// that was not read may hold any block.
pub fn may_have(audited: &Audited) -> bool {
    matches!(audited.target, Target::Root(_))
        && !audited.is_hypothetical()
        && audited.unread.is_empty()
        && !audited.stack.instances.is_empty()
}

/// Whether the configuration or variable files of a root differ from the commit's.
pub fn has_changed(export: &Export<'_>, audited: &Audited) -> bool {
    let matters = |path: &Path| {
        is_configuration(path)
            || is_variable_file(path)
            || path.extension().is_some_and(|it| it == "hcl")
                && !path.ends_with(".terraform.lock.hcl")
    };
    let files_in = |directory: &Path| -> BTreeMap<_, _> {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries
            .filter(|it| matters(&it.path()))
            .map(|it| (it.file_name(), fs::read(it.path()).ok()))
            .collect()
    };
    let own = audited.stack.modules.iter().filter(|it| it.editable);
    let mut directories: BTreeSet<_> = own.filter_map(|it| it.directory.as_deref()).collect();
    // A unit takes its inputs from its own files and from those above it.
    if audited.stack.states.unit.is_some() {
        let above = audited.target.directory().ancestors();
        directories.extend(above.take_while(|it| it.starts_with(export.origin())));
    }
    let is_other_directory = |now: &Path| {
        export
            .path(now)
            .is_none_or(|old| files_in(&old) != files_in(now))
    };
    let is_other_file = |variable: &VariableSource| match variable {
        VariableSource::File(now) => {
            export.file(now).and_then(|old| fs::read(old).ok()) != fs::read(now).ok()
        }
        VariableSource::Value { .. } => false,
    };
    directories.into_iter().any(is_other_directory)
        || audited.environment.variables.iter().any(is_other_file)
}

/// Adds the findings to the environments of one root. A pair that several have stays with the
/// first, and names them all.
pub fn add_losses(past: &Past<'_>, old: &Counterpart, indexes: &[usize], outcome: &mut Outcome) {
    let (None, [before]) = (&old.unread, &old.readings[..]) else {
        return;
    };
    let before: Vec<_> = before.iter().filter(|it| !it.is_hypothetical()).collect();
    let mut found: FxHashMap<FindingKey, (usize, BTreeSet<Arc<str>>)> = FxHashMap::default();
    for &index in indexes {
        let now = &mut outcome.audited[index];
        let same = before
            .iter()
            .find(|it| it.environment.names == now.environment.names);
        let Some(was) = same.filter(|_| may_have(now)) else {
            continue;
        };
        for (hazard, cause) in findings(past, &was.stack, &mut now.stack) {
            let key = now.key(&hazard);
            let (_, names) = found.entry(key.clone()).or_insert_with(|| {
                now.judgement.hazards.push(hazard);
                now.causes.insert(key, cause);
                (index, BTreeSet::new())
            });
            names.extend(now.environment.names.iter().cloned());
        }
    }
    for (key, (index, names)) in found {
        let found_under = &mut outcome.audited[index].found_under;
        found_under.insert(key, names.into_iter().collect());
    }
}

/// What is gone gets a node in today's stack, as it has in a plan.
fn findings(past: &Past<'_>, old: &Stack, now: &mut Stack) -> Vec<(Hazard, Cause)> {
    let moves = Moves::of(past.context.workspace, now).back_to(old);
    let mut successors = successors(old, now, &moves);
    let fates = fates(old, now, &moves, &successors);
    if !fates.any_goes() {
        return Vec::new();
    }
    let mut losses = cascade::losses(old, &past.settings, &fates);
    let kept = losses.iter().filter_map(|it| successors.get(&it.kept.node));
    let kept: FxHashSet<_> = kept.copied().collect();
    if kept.is_empty() {
        return Vec::new();
    }
    let ties = Ties::of(now, past.context.settings, &kept);
    let is_still_tied = |loss: &Loss| {
        let node = successors.get(&loss.kept.node);
        node.is_some_and(|&it| ties.still_has(it, &loss.tie))
    };
    losses.retain(is_still_tied);
    // What lies in something that has moved out is safe with it.
    let lost: FxHashSet<_> = losses.iter().map(|it| it.kept.clone()).collect();
    losses.retain(
        |it| !matches!(&it.tie, Tie::LivesIn { through: Some(end), .. } if !lost.contains(end)),
    );

    let redeclared = redeclared(old, now, &fates);
    let mut former = FxHashMap::default();
    let mut doubted = FxHashSet::default();
    for loss in &mut losses {
        let was = loss.cause;
        loss.cause = *successors
            .entry(was)
            .or_insert_with(|| add_removed(now, &old.graph[was]));
        former.insert(loss.cause, was);
        if redeclared.contains(&was) {
            loss.level = loss.level.min(Severity::Warning);
            doubted.insert(loss.cause);
        }
        let successor =
            |end: &End| End::block(successors.get(&end.node).copied().unwrap_or(loss.cause));
        loss.kept = successor(&loss.kept);
        if let Tie::LivesIn {
            through: Some(end), ..
        } = &mut loss.tie
        {
            *end = successor(end);
        }
    }
    let with_cause = |mut hazard: Hazard| {
        let gone = hazard.prerequisite?;
        if doubted.contains(&gone) {
            let explanation = Arc::make_mut(&mut hazard.explanation);
            explanation.remarks.push(NEW_ADDRESS.to_owned());
        }
        let was = &old.graph[*former.get(&gone)?];
        Some((hazard, cause(past, was, &now.graph[gone])))
    };
    let hazards = cascade::hazards(now, &losses, Agent::Change);
    hazards.into_iter().filter_map(with_cause).collect()
}

/// From each resource of the old stack to the same one today.
fn successors(old: &Stack, now: &Stack, moves: &Moves) -> FxHashMap<NodeId, NodeId> {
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

fn fates(old: &Stack, now: &Stack, moves: &Moves, successors: &FxHashMap<NodeId, NodeId>) -> Fates {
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
    let is_out_of_sight = |node: &Node| {
        let address = &*node.address;
        let mut around = address.match_indices('.').map(|(at, _)| &address[..at]);
        around.any(|it| unread.contains(it)) || unread.contains(address) || read.contains(address)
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
fn redeclared(old: &Stack, now: &Stack, fates: &Fates) -> FxHashSet<NodeId> {
    fn identities(instance: &Instance) -> impl Iterator<Item = (&str, &str)> {
        let kind = instance.objects.iter().find_map(|object| match object {
            Object::Kube(kube) if !kube.in_chart() => Some(kube.kind.as_str()),
            Object::Cloud(resource) => Some(resource.type_name.as_str()),
            _ => None,
        });
        names(instance).filter_map(move |it| Some((kind.unwrap_or_default(), it.known()?)))
    }
    let today: FxHashSet<_> = now.instances.iter().flat_map(identities).collect();
    let gone = old
        .instances
        .iter()
        .filter(|it| fates.of(&End::of(it)).goes());
    gone.filter(|&it| identities(it).any(|identity| today.contains(&identity)))
        .map(|it| it.node)
        .collect()
}

fn add_removed(stack: &mut Stack, old: &Node) -> NodeId {
    stack.graph.add_node(Node {
        change: Change {
            deletes: true,
            removed: true,
            ..Change::default()
        },
        ..Node::new(old.address.clone(), NodeKind::Resource, None)
    })
}

fn cause(past: &Past<'_>, old: &Node, now: &Node) -> Cause {
    if !now.change.removed {
        return Cause {
            text: format!(
                "This change renames or leaves out what `{}` made.",
                now.address
            ),
            place: now.place.clone(),
            removed: None,
        };
    }
    let position = match old.place {
        Some(Place::Span(span)) => {
            let file = past.workspace.sources.file(span.file);
            format!(" It was at {}:{}.", file.name, file.position(span.start).0)
        }
        _ => String::new(),
    };
    Cause {
        text: format!("This change removed `{}`.{position}", old.address),
        place: None,
        removed: None,
    }
}
