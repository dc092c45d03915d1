//! Pairs that a team's configuration file demands.

use super::inventory::Inventory;
use super::need::{Found, Terms};
use crate::Severity;
use crate::audit::Story;
use crate::model::{NodeId, NodeKind, Phases};

rule!("required-order", Error, "A pair that the configuration file demands is not ordered", []);

fn check<'a>(all: &'a Inventory<'a>, found: &mut Found<'a>) {
    let graph = &all.stack.graph;
    let matching = |pattern: &globset::GlobMatcher| -> Vec<NodeId> {
        let is_block = |&node: &NodeId| matches!(graph[node].kind, NodeKind::Resource | NodeKind::UnreadModule);
        graph.node_indices().filter(is_block).filter(|&node| pattern.is_match(&*graph[node].address)).collect()
    };
    for order in &all.settings.required_order {
        let prerequisites = matching(&order.prerequisite);
        let story = move || {
            let rule = format!(
                "The configuration file demands that `{}` comes after `{}`.",
                order.dependent.glob(),
                order.prerequisite.glob()
            );
            let why =
                order.reason.as_ref().map_or_else(|| rule.clone(), |reason| format!("{rule} Its reason: {reason}"));
            Story::new(
                "a resource that it is required to follow",
                why,
                "Nothing makes the engine keep that order, on create or on destroy.",
            )
        };
        // What matches both patterns cannot follow all of its own kind.
        for by in matching(&order.dependent).into_iter().filter(|node| prerequisites.binary_search(node).is_err()) {
            for &prerequisite in &prerequisites {
                found.between(by, prerequisite, Terms::new(Severity::Error, Phases::Both), story);
            }
        }
    }
}
