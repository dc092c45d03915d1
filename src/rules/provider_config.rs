//! A provider should reach the cluster that is built beside it, with credentials that are still
//! good.

mod kubeconfig;

use rustc_hash::FxHashSet;

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::resource::role;
use crate::model::{NodeId, Phases, ProviderId};
use crate::scope::Wiring;

pub static RULE: Rule = Rule {
    id: "provider-config",
    level: Severity::Warning,
    summary: "A provider uses ambient or stale credentials",
    page: include_str!("../../docs/rules/provider-config.md"),
};

const WIRE_DIRECTLY: &str = "Configure the provider from the cluster resource's own endpoint and \
    certificate, with an `exec` plugin for the token. Or keep the cluster and what runs in it in \
    separate states.";
const FALLS_BACK: &str = "While the cluster is being created or replaced the provider has no \
    address, and falls back on localhost or on the machine's own kubeconfig.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let mut seen = FxHashSet::default();
    for &(site, provider) in &inventory.managed_in_cluster {
        let Some(id) = site.instance.provider.filter(|&id| seen.insert(id)) else {
            continue;
        };
        if let Some(file) = &inventory.settings.kubeconfig
            && kubeconfig::is_read_by(inventory.stack, provider)
        {
            if provider
                .settings
                .context
                .as_ref()
                .is_some_and(|context| context.known().is_none())
            {
                kubeconfig::report_unknown_context(found, provider, file);
            } else if let Some(problem) = kubeconfig::problem(provider, file) {
                kubeconfig::report_problem(found, provider, file, problem);
                continue;
            }
        }
        if let Some(explanation) = miswired(inventory, id) {
            let hazard = found.fault(
                provider.node,
                Severity::Warning,
                explanation,
                Remedy::advice(WIRE_DIRECTLY),
            );
            hazard.phases = Phases::Both;
        }
    }
}

/// What is wrong with the way in which a provider reaches a cluster that the stack builds.
fn miswired(inventory: &Inventory<'_>, id: ProviderId) -> Option<Explanation> {
    let address = |node: NodeId| &inventory.stack.graph[node].address;
    let is_its = |&cluster: &_| {
        inventory.clusters.of_cluster(cluster) == Some(inventory.clusters.of_provider(id))
    };
    let cluster = address(inventory.links.all(role::CLUSTER).find(is_its)?.site.node());
    let explanation = match inventory.clusters.wiring(id) {
        Wiring::Direct => return None,
        // A library's callers configure its providers, and state does not show how.
        Wiring::Ambient if inventory.stack.library || inventory.stack.hides_providers => {
            return None;
        }
        Wiring::Ambient => Explanation::new(
            format!(
                "uses the machine's own kubeconfig, not the cluster `{cluster}` that is built \
                beside it"
            ),
            "Nothing in the provider's configuration comes from that cluster.",
            "On a new machine or a first apply it reaches no cluster, or worse, whichever one the \
             current context points at.",
        ),
        Wiring::Lookup(lookup) => Explanation::new(
            format!(
                "reaches `{cluster}` through the data source `{}`",
                address(lookup)
            ),
            "A data source that depends on a changing cluster is not read until the apply, and \
             one that does not depend on it is read before it exists.",
            FALLS_BACK,
        ),
        Wiring::WrittenFile(file) => Explanation::new(
            format!(
                "reaches `{cluster}` through the file that `{}` writes",
                address(file)
            ),
            "A provider reads its kubeconfig when it is configured. On a fresh checkout the file \
             is missing, and after a replacement it is stale.",
            FALLS_BACK,
        ),
    };
    Some(explanation.with_error(
        "Get \"http://localhost/api/v1/…\": dial tcp 127.0.0.1:80: connect: connection refused",
    ))
}
