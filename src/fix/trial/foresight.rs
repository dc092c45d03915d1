//! What the graphs at hand already show about an edit, so that no trial is spent on it.
//!
//! A route is chosen for one call of a module, but its edit adds the same edge in every other call,
//! in any root. There it may close a cycle or widen a side effect. This only rules edits out: one
//! that passes is still tried.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::finding::Audited;
use crate::fix::harm::Harm;
use crate::fix::routes::Route;
use crate::fix::splice::Change;
use crate::graph::Reach;
use crate::model::{Module, ModuleId, NodeId, NodeKind, Reason, Stack};

/// A module of the audited target at this position.
#[derive(Clone, Copy)]
struct Call {
    target: usize,
    module: ModuleId,
}

/// An edge that a change adds to a stack, by the addresses of its ends.
struct NewEdge<'r> {
    change: &'r Change,
    from: String,
    to: String,
}

pub struct Foresight<'a> {
    audited: &'a [Audited],
    /// By the directory of the module.
    calls: FxHashMap<&'a Path, Vec<Call>>,
    examined: FxHashSet<Change>,
}

impl<'a> Foresight<'a> {
    pub fn new(audited: &'a [Audited]) -> Self {
        let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (target, audited) in audited.iter().enumerate() {
            for (module, id) in audited.stack.modules.iter().zip(0..) {
                if let Some(directory) = module.directory.as_deref() {
                    let module = ModuleId(id);
                    let of_directory = calls.entry(directory).or_default();
                    of_directory.push(Call { target, module });
                }
            }
        }
        Self {
            audited,
            calls,
            examined: FxHashSet::default(),
        }
    }

    /// The harm that links would do in other calls. Each comes with the position of its target, and
    /// is examined once.
    pub fn examine<'r>(
        &mut self,
        links: impl Iterator<Item = (usize, &'r Route)>,
        subjects: &[Subject<'a>],
    ) -> Vec<(&'r Change, Harm)> {
        let mut by_target = BTreeMap::new();
        for (target, link) in links {
            if self.examined.insert(link.changes[0].clone()) {
                self.add_copies(target, link, &mut by_target);
            }
        }
        let harms = |(target, edges): (usize, Vec<_>)| {
            harms_in(&self.audited[target].stack, &subjects[target], &edges)
        };
        by_target.into_iter().flat_map(harms).collect()
    }

    /// The edge of a link in each other call of the module that it edits.
    fn add_copies<'r>(
        &self,
        target: usize,
        link: &'r Route,
        by_target: &mut BTreeMap<usize, Vec<NewEdge<'r>>>,
    ) -> Option<()> {
        let own = &self.audited[target];
        let change = &link.changes[0];
        let directory = change.site.file.source.path.parent()?;
        let parent = |&id: &ModuleId| own.stack.module(id).parent;
        let edited = std::iter::successors(Some(own.stack.graph[link.from].module), parent)
            .find(|&id| own.stack.module(id).directory.as_deref() == Some(directory))?;
        let from = address_within(&own.stack, edited, link.from)?;
        let to = address_within(&own.stack, edited, link.to)?;
        if from == to {
            return None;
        }
        for call in self.calls.get(directory)? {
            let other = &self.audited[call.target];
            if call.module == edited && (call.target == target || other.shares_root(own)) {
                continue;
            }
            let start = prefix(other.stack.module(call.module));
            by_target.entry(call.target).or_default().push(NewEdge {
                change,
                from: format!("{start}{from}"),
                to: format!("{start}{to}"),
            });
        }
        Some(())
    }
}

fn prefix(module: &Module) -> String {
    match module.address.as_str() {
        "" => String::new(),
        address => format!("{address}."),
    }
}

/// The parts of an unread module share its address.
fn has_own_address(stack: &Stack, node: NodeId) -> bool {
    let node = &stack.graph[node];
    !matches!(node.kind, NodeKind::ModulePart { .. }) && node.other_root().is_none()
}

fn address_within(stack: &Stack, module: ModuleId, node: NodeId) -> Option<&str> {
    let address = &stack.graph[node].address;
    let within = address.strip_prefix(&prefix(stack.module(module)));
    within.filter(|_| has_own_address(stack, node))
}

fn harms_in<'r>(
    stack: &Stack,
    subject: &Subject<'_>,
    edges: &[NewEdge<'r>],
) -> Vec<(&'r Change, Harm)> {
    let ends = edges.iter().flat_map(|edge| [&*edge.from, &*edge.to]);
    let mut nodes: FxHashMap<_, _> = ends.map(|address| (address, None)).collect();
    for node in stack.graph.node_indices() {
        if let Some(found) = nodes.get_mut(&*stack.graph[node].address)
            && has_own_address(stack, node)
        {
            *found = Some(node);
        }
    }
    let (changes, pairs): (Vec<_>, Vec<_>) = edges
        .iter()
        .filter_map(|edge| Some((edge.change, (nodes[&*edge.from]?, nodes[&*edge.to]?))))
        .unzip();

    // As for the rule `cycle`.
    let reach = Reach::new(&stack.graph, |edge| {
        edge.gap.is_none() && edge.phases.creates() && edge.reason != Reason::State
    });
    let reversed: Vec<_> = pairs.iter().map(|&(from, to)| (to, from)).collect();
    let is_ordered = reach.answer(&pairs);
    let is_reversed = reach.answer(&reversed);
    let risks = subject.risks_of(&pairs.iter().copied().collect());
    let harm = |at: usize| {
        if is_reversed[at] && !is_ordered[at] {
            return Some(Harm::Breaks);
        }
        Some(subject.risking(risks.get(&pairs[at])?.clone()))
    };
    let harmful = changes.into_iter().enumerate();
    harmful
        .filter_map(|(at, change)| Some((change, harm(at)?)))
        .collect()
}
