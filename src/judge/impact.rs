//! Answers questions about single resources: what rests on one, and which needs a pair has.

use std::mem::take;

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use crate::finding::{Explanation, Hazard, Remedy, Rule, Verdict};
use crate::graph;
use crate::model::{Edge, NodeId, NodeKind, Stack};
use crate::rules::cascade::{self, Fate, Fates, Loss};
use crate::rules::{self, Settings, Sharing};
use crate::scope::Scope;

/// What rests on a resource, or on what a module or a component holds.
pub struct Impact {
    pub waiting: Vec<Waiter>,
    /// The needs for it that the graph does not meet, or may not.
    pub unordered: Vec<Hazard>,
    /// What would be lost or stranded if it were deleted and nothing else.
    pub losses: Vec<Loss>,
}

pub struct Waiter {
    pub node: NodeId,
    /// No other resource or data source lies between the two.
    pub is_direct: bool,
}

/// A need of one block for another.
pub struct KnownNeed {
    pub rule: &'static Rule,
    pub dependent: NodeId,
    pub supplier: NodeId,
    pub explanation: Explanation,
}

/// Only the instances whose keys start with `keys` are meant. The stack is left as it was.
pub fn impact(stack: &mut Stack, settings: &Settings, subject: NodeId, keys: &str) -> Impact {
    let inside = stack.with_contents(subject);
    let mut fates = Fates::by_block(stack, |node| {
        if inside.contains(&node) {
            Fate::Deleted
        } else {
            Fate::Stays
        }
    });
    let mut others = Vec::new();
    for (position, instance) in stack.instances.iter().enumerate() {
        if inside.contains(&instance.node) && !instance.key.raw().starts_with(keys) {
            fates.set(instance.node, &instance.key, Fate::Stays);
            others.push(position);
        }
    }
    let mut unordered = unmet_needs(stack, settings, &inside);
    if !others.is_empty() && !unordered.is_empty() {
        // A need names only blocks, so the stack is judged again without the other instances. A
        // need that shows only then is a guess at what stands in for one of those.
        let pair = |hazard: &Hazard| (hazard.rule.id, hazard.dependent);
        let real: FxHashSet<_> = unordered.iter().map(pair).collect();
        let hidden = others
            .iter()
            .map(|&it| take(&mut stack.instances[it].objects));
        let hidden: Vec<_> = hidden.collect();
        unordered = unmet_needs(stack, settings, &inside);
        unordered.retain(|it| real.contains(&pair(it)));
        for (position, objects) in others.into_iter().zip(hidden) {
            stack.instances[position].objects = objects;
        }
    }
    Impact {
        waiting: waiting(stack, &inside),
        unordered,
        losses: cascade::losses(stack, settings, &fates),
    }
}

fn unmet_needs(stack: &Stack, settings: &Settings, inside: &FxHashSet<NodeId>) -> Vec<Hazard> {
    let mut hazards = super::judge(stack, settings).hazards;
    hazards.retain(|hazard| {
        let mut suppliers = hazard.prerequisite.iter().chain(&hazard.alternatives);
        hazard.verdict != Verdict::Other
            && hazard.remedy != Remedy::MountToken
            && !inside.contains(&hazard.dependent)
            && suppliers.any(|it| inside.contains(it))
    });
    hazards
}

fn waiting(stack: &Stack, inside: &FxHashSet<NodeId>) -> Vec<Waiter> {
    let graph = &stack.graph;
    let is_listed = |node: NodeId| {
        matches!(
            graph[node].kind,
            NodeKind::Resource | NodeKind::Data | NodeKind::UnreadModule
        )
    };
    let is_certain = |edge: &Edge| edge.gap.is_none();
    let mut todo: Vec<_> = inside.iter().copied().collect();
    let all = graph::nearest_start(graph, &todo, Incoming, is_certain);
    let mut direct = FxHashSet::default();
    while let Some(node) = todo.pop() {
        for edge in graph.edges_directed(node, Incoming) {
            let waiter = edge.source();
            if is_certain(edge.weight()) && direct.insert(waiter) && !is_listed(waiter) {
                todo.push(waiter);
            }
        }
    }
    let outside = all.into_keys().filter(|it| !inside.contains(it));
    let waiter = |node| Waiter {
        node,
        is_direct: direct.contains(&node),
    };
    outside.filter(|&it| is_listed(it)).map(waiter).collect()
}

/// What rules know that `dependent`, or something in it, needs of `prerequisite`.
pub fn needs_between(
    stack: &Stack,
    settings: &Settings,
    dependent: NodeId,
    prerequisite: NodeId,
) -> Vec<KnownNeed> {
    let (from, to) = (
        stack.with_contents(dependent),
        stack.with_contents(prerequisite),
    );
    let scope = Scope::new(stack);
    let needs = rules::check(&scope, settings, Sharing::default()).needs;
    let mut seen = FxHashSet::default();
    let mut known = Vec::new();
    for need in needs.iter().filter(|it| from.contains(&it.dependent)) {
        let all = need.all_suppliers.as_deref().unwrap_or(&need.suppliers);
        if let Some(&supplier) = all.iter().find(|it| to.contains(it))
            && need.options.doubt.is_none()
            && seen.insert((need.rule.id, need.dependent, supplier))
        {
            known.push(KnownNeed {
                rule: need.rule,
                dependent: need.dependent,
                supplier,
                explanation: (need.explanation)(),
            });
        }
    }
    known
}
