//! A token that is signed once, at the start, may not last the run.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::Phases;
use crate::model::resource::role;

pub static RULE: Rule = Rule {
    id: "token-expiry",
    level: Severity::Note,
    summary: "A provider signs in with a token that lives 15 minutes",
    page: include_str!("../../docs/rules/token-expiry.md"),
};

const ADVICE: &str = "No edge helps. Use an `exec` plugin that runs `aws eks get-token`, which \
    signs a new token whenever one is needed.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    for provider in inventory
        .stack
        .providers
        .iter()
        .filter(|it| it.talks_to_cluster())
    {
        let credentials = provider.settings.credentials();
        let tokens = inventory.links.resolve(&credentials, role::CLUSTER_TOKEN);
        if !tokens.is_empty() {
            let hazard = found.fault(
                provider.node,
                Severity::Note,
                explanation(),
                Remedy::advice(ADVICE),
            );
            hazard.phases = Phases::Both;
        }
    }
}

fn explanation() -> Explanation {
    Explanation::new(
        "signs in with a token that lives 15 minutes",
        "The token is signed once, when its data source is read, which may be during the plan.",
        "A long run, or a saved plan that waits for approval, is locked out part of the way \
         through.",
    )
    .with_error("Unauthorized")
}
