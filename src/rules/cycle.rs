//! The declared graph must have an order at all.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Remedy, Rule};
use crate::graph::{self, Reach};
use crate::model::{Edge, NodeKind, Phases, Reason};

pub static RULE: Rule = Rule {
    id: "cycle",
    level: Severity::Error,
    summary: "The declared dependencies form a cycle",
    page: include_str!("../../docs/rules/cycle.md"),
};

const ADVICE: &str = "Remove one of the references or `depends_on` entries on the cycle. If each \
    is needed, split a resource in two, as a security group and its rules can be.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let graph = &inventory.stack.graph;
    // State may still hold an edge that the configuration has since turned round.
    let counts =
        |edge: &Edge| edge.gap.is_none() && edge.phases.creates() && edge.reason != Reason::State;
    for members in Reach::new(graph, counts).cycles() {
        let first = members
            .iter()
            .copied()
            .min_by_key(|&node| (graph[node].kind != NodeKind::Resource, &graph[node].address));
        let Some(first) = first else { continue };
        let Some(hops) = graph::path(graph, first, first, counts) else {
            continue;
        };
        let explanation = Explanation::new(
            "waits for itself through a cycle",
            "Each of these waits for the next, so none can go first.",
            "The engine refuses to plan, apply or destroy.",
        );
        let hazard = found.fault(
            first,
            Severity::Error,
            explanation.with_error("Error: Cycle"),
            Remedy::advice(ADVICE),
        );
        hazard.phases = Phases::Both;
        hazard.trail = hops
            .into_iter()
            .filter_map(|hop| Some(graph.edge_endpoints(hop)?.0))
            .collect();
    }
}
