//! An edge through a provider block holds in a full destroy, but not in an apply that also changes
//! its target.

use rustc_hash::FxHashMap;

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Need, Remedy, Rule};
use crate::graph::Reach;
use crate::model::{NodeId, Phases, Stack};

pub static RULE: Rule = Rule {
    id: "mixed-apply",
    level: Severity::Error,
    summary: "A plan changes a prerequisite before it deletes what needs it",
    page: include_str!("../../docs/rules/mixed-apply.md"),
};

const ADVICE: &str = "Split the change: apply the deletion or replacement of this resource first, \
    and the change to its prerequisite afterwards. To avoid this for good, order the two with \
    `depends_on` alone and take the reference out of the provider block; both together do not \
    help.";

/// A need whose order may run through the dependent's provider.
struct Candidate {
    dependent: NodeId,
    provider: NodeId,
    supplier: NodeId,
    level: Severity,
}

pub fn check<'a>(inventory: &Inventory<'a>, needs: &[Need<'a>], found: &mut Collector<'a>) {
    let at_risk: Vec<_> = needs
        .iter()
        .filter(|need| is_at_risk(inventory.stack, need))
        .collect();
    if at_risk.is_empty() {
        return;
    }
    let providers: FxHashMap<_, _> = inventory
        .sites
        .iter()
        .filter_map(|&site| Some((site.node(), inventory.provider(site)?.node)))
        .collect();
    let candidates: Vec<_> = at_risk
        .iter()
        .filter_map(|need| {
            Some(Candidate {
                dependent: need.dependent,
                provider: *providers.get(&need.dependent)?,
                supplier: *need.suppliers.first()?,
                level: need.options.level,
            })
        })
        .collect();
    let pairs: Vec<_> = candidates
        .iter()
        .map(|candidate| (candidate.provider, candidate.supplier))
        .collect();
    let answers = Reach::new(&inventory.stack.graph, |edge| edge.gap.is_none()).answer(&pairs);
    for (candidate, provider_waits) in candidates.into_iter().zip(answers) {
        if provider_waits {
            let hazard = found.fault(
                candidate.dependent,
                candidate.level,
                explanation(),
                Remedy::advice(ADVICE),
            );
            hazard.prerequisite = Some(candidate.supplier);
            hazard.phases = Phases::Destroy;
            hazard.trail = vec![candidate.provider];
        }
    }
}

/// Whether the plan deletes the dependent and disturbs all of its suppliers.
fn is_at_risk(stack: &Stack, need: &Need<'_>) -> bool {
    let options = &need.options;
    // An update in place can take a right away, but leaves a namespace or a node pool standing.
    let is_disturbed = |&supplier: &NodeId| {
        let change = stack.graph[supplier].change;
        change.replaces || change.updates && options.provider.is_some()
    };
    let change = stack.graph[need.dependent].change;
    options.phases.destroys()
        && options.level > Severity::Note
        && options.doubt.is_none()
        && (change.deletes || change.replaces)
        && need.suppliers.iter().all(is_disturbed)
}

fn explanation() -> Explanation {
    Explanation::new(
        "is deleted in an apply that first changes what its provider relies on",
        "The two are ordered through the provider block. Terraform drops that order when one \
         apply both deletes a resource and replaces or updates something that its provider refers \
         to.",
        "The prerequisite is changed first, without a warning. The deletion then fails, or \
         reports success and leaves the object behind.",
    )
}
