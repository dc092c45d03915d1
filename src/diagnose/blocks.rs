//! Finds the blocks of one stack that a log's addresses stand for.

use std::path::{Component, Path};

use rustc_hash::{FxHashMap, FxHashSet};

use super::log::{Action, Log, Step, Subject, pulumi_address};
use crate::base::address::without_keys;
use crate::engines::pulumi::urn_parts;
use crate::model::{NodeId, NodeKind, Object, Stack};

/// Stands for an instance key that only the log holds.
pub const HIDDEN_KEY: &str = "[KEY]";

pub struct Blocks<'a> {
    pub stack: &'a Stack,
    by_address: FxHashMap<String, Vec<NodeId>>,
    /// By `type.name`, which is all that some errors give.
    by_ending: FxHashMap<String, Vec<NodeId>>,
    /// A module that was not read, and its known parts.
    by_module: FxHashMap<&'a str, Vec<NodeId>>,
    keys: FxHashSet<(NodeId, &'a str)>,
    releases: FxHashSet<NodeId>,
    steps: FxHashMap<NodeId, Vec<&'a Step>>,
}

impl<'a> Blocks<'a> {
    pub fn new(stack: &'a Stack, log: &'a Log, is_own_unit: impl Fn(&str) -> bool) -> Self {
        let mut blocks = Self {
            stack,
            by_address: FxHashMap::default(),
            by_ending: FxHashMap::default(),
            by_module: FxHashMap::default(),
            keys: FxHashSet::default(),
            releases: FxHashSet::default(),
            steps: FxHashMap::default(),
        };
        for id in stack.graph.node_indices() {
            blocks.index(id);
        }
        for instance in &stack.instances {
            blocks
                .keys
                .extend(instance.key.known().map(|key| (instance.node, key)));
            if instance
                .objects
                .iter()
                .any(|it| matches!(it, Object::Release(_)))
            {
                blocks.releases.insert(instance.node);
            }
        }
        for step in log
            .steps
            .iter()
            .filter(|step| is_own_unit(&step.subject.unit))
        {
            for node in blocks.find(&step.subject).to_vec() {
                blocks.steps.entry(node).or_default().push(step);
            }
        }
        blocks.add_steps_of_other_roots(log);
        blocks
    }

    /// Only Terragrunt's log tells the steps of one root from those of another.
    fn add_steps_of_other_roots(&mut self, log: &'a Log) {
        let graph = &self.stack.graph;
        let mut foreign: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for id in graph.node_indices() {
            if let Some(root) = graph[id].other_root() {
                let nodes = foreign.entry(&graph[id].address).or_default();
                nodes.push((id, &*root.name));
            }
        }
        if foreign.is_empty() {
            return;
        }
        for step in log.steps.iter().filter(|it| !it.subject.unit.is_empty()) {
            let nodes = foreign.get(&*without_keys(&step.subject.address));
            for &(node, root) in nodes.into_iter().flatten() {
                if is_unit_of(&step.subject.unit, root) {
                    self.steps.entry(node).or_default().push(step);
                }
            }
        }
    }

    fn index(&mut self, id: NodeId) {
        let node = &self.stack.graph[id];
        let module = &self.stack.module(node.module).address;
        match (&node.kind, urn_parts(&node.address)) {
            (_, Some((type_token, name))) => {
                let address = pulumi_address(type_token, name);
                self.by_address.entry(address).or_default().push(id);
            }
            (NodeKind::UnreadModule | NodeKind::ModulePart { .. }, _) => {
                self.by_module.entry(&node.address).or_default().push(id);
            }
            (NodeKind::Resource | NodeKind::Data, _) => {
                self.by_address
                    .entry(node.address.to_string())
                    .or_default()
                    .push(id);
                if let Some(ending) = node.address.strip_prefix(&format!("{module}.")) {
                    self.by_ending
                        .entry(ending.to_owned())
                        .or_default()
                        .push(id);
                }
            }
            _ => {}
        }
    }

    pub fn find(&self, subject: &Subject) -> &[NodeId] {
        if let Some(nodes) = self.by_address.get(&subject.address) {
            return nodes;
        }
        let address = without_keys(&subject.address);
        // 0.11 writes an instance as `helm_release.web.0`.
        let address = match address.rsplit_once('.') {
            Some((block, index)) if index.parse::<u32>().is_ok() => block,
            _ => &address,
        };
        let mut modules = address.match_indices('.').map(|(at, _)| &address[..at]);
        let nodes = self.by_address.get(address);
        let nodes = nodes.or_else(|| modules.find_map(|module| self.by_module.get(module)));
        let nodes = nodes.or_else(|| self.by_ending.get(address).filter(|it| it.len() == 1));
        nodes.map_or(&[], Vec::as_slice)
    }

    pub fn steps(&self, node: NodeId) -> &[&'a Step] {
        self.steps.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The blocks that the log shows to be deleted.
    pub fn deleted(&self) -> impl Iterator<Item = (NodeId, &'a Step)> {
        self.steps.iter().filter_map(|(&node, steps)| {
            let is_deletion =
                |step: &&&Step| step.action == Action::Destroy && step.finished.is_some();
            Some((node, *steps.iter().find(is_deletion)?))
        })
    }

    /// How many of the log's steps are this stack's.
    pub fn fit(&self) -> usize {
        self.steps.len()
    }

    pub fn is_release(&self, node: NodeId) -> bool {
        self.releases.contains(&node)
    }

    /// A step in a module that was not read may or may not be one of this part.
    pub fn is_vague(&self, node: NodeId) -> bool {
        let kind = &self.stack.graph[node].kind;
        matches!(kind, NodeKind::UnreadModule | NodeKind::ModulePart { .. })
    }

    /// What a command calls a block, or the instance of it that the log names. A key is shown only
    /// if it is a number or the configuration holds it too.
    pub fn target(&self, node: NodeId, subject: Option<&Subject>) -> String {
        let own = &self.stack.graph[node].address;
        let logged = subject.map(|it| it.address.as_str());
        let logged =
            logged.filter(|it| urn_parts(own).is_none() && without_keys(it).starts_with(&**own));
        let Some(logged) = logged else {
            return own.to_string();
        };
        let pieces = split_keys(logged);
        let keys: String = pieces
            .iter()
            .copied()
            .filter(|it| it.starts_with('['))
            .collect();
        let is_known = self.keys.contains(&(node, keys.as_str()));
        let shown = |piece| match piece {
            key if !is_known && str::starts_with(key, "[\"") => HIDDEN_KEY,
            plain => plain,
        };
        pieces.into_iter().map(shown).collect()
    }
}

/// The keys of an address, brackets and all, and the text between them.
fn split_keys(address: &str) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, character) in address.char_indices() {
        let cut = match character {
            '[' if !in_string => at,
            ']' if !in_string => at + 1,
            _ => start,
        };
        in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        pieces.push(&address[start..cut]);
        start = cut;
    }
    pieces.push(&address[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Whether a unit, as Terragrunt printed it on whatever machine, can be this root.
pub fn is_unit_of(unit: &str, root: &str) -> bool {
    let names = |path| {
        let components = Path::new(path).components().rev();
        components.filter(|it| matches!(it, Component::Normal(_)))
    };
    names(unit).zip(names(root)).all(|(a, b)| a == b)
}
