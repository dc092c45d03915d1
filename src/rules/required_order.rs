//! Pairs that a team's configuration file demands.

use std::collections::{BTreeMap, BTreeSet};

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::base::address::pattern::{self, Index};
use crate::finding::{Explanation, NeedOptions, Rule};
use crate::model::{NodeId, NodeKind, Phases, Stack};

pub static RULE: Rule = Rule {
    id: "required-order",
    level: Severity::Error,
    summary: "A pair that the configuration file demands is not ordered",
    page: include_str!("../../docs/rules/required-order.md"),
};

/// Every resource that matches `dependent` must come after every one that matches `prerequisite`.
#[derive(Clone, Debug)]
pub struct RequiredOrder {
    /// Patterns, in which `*` stands for any text.
    pub dependent: String,
    pub prerequisite: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct RequiredOrders {
    orders: Vec<RequiredOrder>,
    /// Each distinct pattern of either side.
    patterns: Vec<String>,
    index: Index,
    /// The positions of the orders, under whichever of their two patterns fewer orders share.
    by_pattern: BTreeMap<String, Vec<usize>>,
}

/// The blocks of a stack that one order is about. Neither side is empty.
pub struct Matched {
    /// In the list of orders.
    pub position: usize,
    dependents: Vec<NodeId>,
    prerequisites: Vec<NodeId>,
}

impl FromIterator<RequiredOrder> for RequiredOrders {
    fn from_iter<T: IntoIterator<Item = RequiredOrder>>(orders: T) -> Self {
        let orders: Vec<_> = orders.into_iter().collect();
        let mut uses: BTreeMap<&String, usize> = BTreeMap::new();
        for pattern in orders
            .iter()
            .flat_map(|order| [&order.dependent, &order.prerequisite])
        {
            *uses.entry(pattern).or_default() += 1;
        }
        let mut by_pattern: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, order) in orders.iter().enumerate() {
            let rarer = std::cmp::min_by_key(&order.dependent, &order.prerequisite, |pattern| {
                uses.get(pattern)
            });
            by_pattern.entry(rarer.clone()).or_default().push(position);
        }
        let patterns: Vec<_> = uses.into_keys().cloned().collect();
        Self {
            index: Index::new(&patterns),
            patterns,
            by_pattern,
            orders,
        }
    }
}

impl RequiredOrders {
    pub fn matches_in(&self, stack: &Stack) -> Vec<Matched> {
        if self.orders.is_empty() {
            return Vec::new();
        }
        let blocks = self.blocks_by_pattern(stack);
        let positions: BTreeSet<_> = blocks
            .keys()
            .filter_map(|&pattern| self.by_pattern.get(pattern))
            .flatten()
            .collect();
        let mut matches = Vec::new();
        for &position in positions {
            let order = &self.orders[position];
            if let Some(dependents) = blocks.get(&*order.dependent)
                && let Some(prerequisites) = blocks.get(&*order.prerequisite)
            {
                // What matches both patterns cannot follow all of its own kind.
                let dependents: Vec<_> = dependents.difference(prerequisites).copied().collect();
                if !dependents.is_empty() {
                    matches.push(Matched {
                        position,
                        dependents,
                        prerequisites: prerequisites.iter().copied().collect(),
                    });
                }
            }
        }
        matches
    }

    /// A module call stands for all that is in it, so an order holds whether or not the module is
    /// downloaded.
    fn blocks_by_pattern(&self, stack: &Stack) -> BTreeMap<&str, BTreeSet<NodeId>> {
        let mut blocks: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for id in stack.graph.node_indices() {
            let node = &stack.graph[id];
            if !matches!(node.kind, NodeKind::Resource | NodeKind::UnreadModule) {
                continue;
            }
            let modules =
                std::iter::successors(Some(node.module), |&module| stack.module(module).parent);
            let calls = modules
                .map(|module| stack.module(module))
                .filter(|module| module.parent.is_some());
            let addresses: Vec<_> = calls
                .map(|module| &*module.address)
                .chain([&*node.address])
                .collect();
            // The address of a block holds those of the calls around it.
            for position in self.index.candidates(&node.address) {
                let candidate = self.patterns[position].as_str();
                if addresses
                    .iter()
                    .any(|address| pattern::matches(candidate, address))
                {
                    blocks.entry(candidate).or_default().insert(id);
                }
            }
        }
        blocks
    }
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let required = &inventory.settings.required_order;
    for matched in required.matches_in(inventory.stack) {
        let order = &required.orders[matched.position];
        for &dependent in &matched.dependents {
            for &prerequisite in &matched.prerequisites {
                let options = NeedOptions::error(Phases::Both);
                found.need_block(dependent, prerequisite, options, || explanation(order));
            }
        }
    }
}

fn explanation(order: &RequiredOrder) -> Explanation {
    let mut why = format!(
        "The configuration file demands that `{}` comes after `{}`.",
        order.dependent, order.prerequisite
    );
    if let Some(reason) = &order.reason {
        why = format!("{why} Its reason: {reason}");
    }
    Explanation::new(
        "a resource that it is required to follow",
        why,
        "Nothing makes the engine keep that order, on create or on destroy.",
    )
}
