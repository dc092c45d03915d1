//! What becomes of each resource: by a plan, by a change to the source, or by a question.

use rustc_hash::FxHashMap;

use crate::model::{Change, Instance, Name, NodeId, NodeKind, Reason, Stack};

/// In the order in which the fates of its instances decide that of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It is not there yet, or the engine lets go of it without deleting it.
    Unconcerned,
    Deleted,
    Replaced,
    Stays,
}

impl Fate {
    pub fn goes(self) -> bool {
        matches!(self, Self::Deleted | Self::Replaced)
    }

    fn of(change: Change, is_retained: bool) -> Self {
        match change {
            Change { creates: true, .. } => Self::Unconcerned,
            Change { deletes: true, .. } | Change { replaces: true, .. } if is_retained => {
                Self::Unconcerned
            }
            Change { deletes: true, .. } => Self::Deleted,
            Change { replaces: true, .. } => Self::Replaced,
            _ => Self::Stays,
        }
    }
}

/// One instance, or without a key a whole block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct End {
    pub node: NodeId,
    pub key: Option<Name>,
}

impl End {
    pub fn of(instance: &Instance) -> Self {
        Self {
            node: instance.node,
            key: Some(instance.key.clone()),
        }
    }

    pub fn block(node: NodeId) -> Self {
        Self { node, key: None }
    }
}

/// What has none is `Unconcerned`.
#[derive(Default)]
pub struct Fates(FxHashMap<End, Fate>);

impl Fates {
    /// `None` unless the stack is a plan or preview that deletes or replaces something.
    pub(super) fn of_plan(stack: &Stack) -> Option<Self> {
        let graph = &stack.graph;
        let mut changes = graph.node_weights().map(|node| node.change);
        if !changes.any(|change| change.deletes || change.replaces) {
            return None;
        }
        if stack.plan.changes.is_empty() {
            return Some(Self::by_block(stack, |node| {
                // What goes with another is spared its own deletion only if that goes too.
                let mut edges = graph.edges(node);
                let has_holder = edges.any(|it| it.weight().reason == Reason::DeletedWith);
                let change = graph[node].change;
                Fate::of(change, change.retained && !has_holder)
            }));
        }
        let mut fates = Self::default();
        for ((node, key), &change) in &stack.plan.changes {
            if graph[*node].kind == NodeKind::Resource {
                fates.set(*node, key, Fate::of(change, change.retained));
            }
        }
        Some(fates)
    }

    /// All instances of a resource share its fate.
    pub fn by_block(stack: &Stack, fate: impl Fn(NodeId) -> Fate) -> Self {
        let graph = &stack.graph;
        let is_resource = |&node: &NodeId| {
            matches!(
                graph[node].kind.as_block(),
                NodeKind::Resource | NodeKind::ModulePart { .. }
            )
        };
        let blocks = graph.node_indices().filter(is_resource).map(End::block);
        let instances = stack.instances.iter().filter(|it| is_resource(&it.node));
        let with_fate = |end: End| {
            let fate = fate(end.node);
            (end, fate)
        };
        Self(
            blocks
                .chain(instances.map(End::of))
                .map(with_fate)
                .collect(),
        )
    }

    pub fn set(&mut self, node: NodeId, key: &Name, fate: Fate) {
        let key = Some(key.clone());
        self.0.insert(End { node, key }, fate);
        let of_block = self.0.entry(End::block(node)).or_insert(fate);
        *of_block = fate.max(*of_block);
    }

    pub fn of(&self, end: &End) -> Fate {
        self.0.get(end).copied().unwrap_or(Fate::Unconcerned)
    }

    pub fn any_goes(&self) -> bool {
        self.0.values().any(|fate| fate.goes())
    }
}
