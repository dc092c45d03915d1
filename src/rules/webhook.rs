//! A fail-closed webhook needs its backend, and what it admits must not arrive while that backend
//! starts.

mod sidecars;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::collector::{AnyOf, Collector, one_by_one};
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, IfReversed, NeedOptions, Rule, Wanted};
use crate::model::object::{Kube, Selector};
use crate::model::{NodeId, Phases};
use crate::scope::ClusterId;

pub static RULE: Rule = Rule {
    id: "webhook",
    level: Severity::Error,
    summary: "A fail-closed webhook can be called while nothing answers it",
    page: include_str!("../../docs/rules/webhook.md"),
};

const ERROR: &str = "failed calling webhook …: no endpoints available for service …";
const NOT_READY: &str = "waits for a webhook's owner that does not wait for its own pods";
/// Each owner of a webhook is a race of its own. Past this many that guard the same objects, the
/// rest count as one.
const MAX_SEPARATE_OWNERS: usize = 4;

/// One owner of a webhook, or many that count as one.
struct Guard<'a> {
    admits: &'a Selector,
    owners: AnyOf<'a>,
    /// An edge to the owner waits for its pods.
    is_ready: bool,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    sidecars::check(inventory, found);
    let backends = need_backends(inventory, found);
    let guards = guards(inventory, found);
    for &kube in &inventory.kubes {
        if backends.contains(&kube.site.node()) {
            continue;
        }
        if found.sharing.clusters && kube.has_controller() {
            let mut options = NeedOptions::warning(Phases::Create);
            options.if_reversed = IfReversed::Harmless;
            let wanted = Wanted::Webhook(Box::new(kube.object.clone()));
            found.open_need(kube.site, options.wanting(wanted), move || {
                explain_admitted(&kube)
            });
        }
        let in_cluster = guards.get(&kube.site.cluster).into_iter().flatten();
        for guard in in_cluster.filter(|guard| guard.admits.matches(&kube)) {
            let mut options = NeedOptions::warning(Phases::Create);
            options.if_reversed = IfReversed::Harmless;
            if !guard.is_ready {
                options.caveat = Some(NOT_READY);
            }
            found.need_any(kube, &guard.owners, options, move || {
                explain_admitted(&kube)
            });
        }
    }
}

/// Returns the blocks that answer a webhook.
fn need_backends<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) -> FxHashSet<NodeId> {
    let mut backends = FxHashSet::default();
    for &webhook in &inventory.webhooks {
        let Some(service) = &webhook.backend else {
            continue;
        };
        let parts = inventory.behind_service(webhook.site, &service.namespace, &service.name);
        if parts.is_empty() {
            let wanted = Wanted::object("Service", Some(service.namespace.clone()), &service.name);
            let options = NeedOptions::error(Phases::Both).wanting(wanted);
            found.open_need(webhook.site, options, || explain_backend("Service"));
        }
        for part in parts {
            let guards_own_backend = webhook.admits.matches(&part);
            let mut options = NeedOptions::error_if(part.certain, Phases::Both);
            options.holds_within_component = guards_own_backend;
            // Where nothing waits and nothing is deleted, no order has the pods ready any sooner.
            if inventory.behaviour.creates_only && !guards_own_backend {
                options.level = Severity::Note;
            }
            found.need(webhook, [part], options, move || {
                explain_backend(&part.kind)
            });
            backends.insert(part.site.node());
        }
    }
    backends
}

fn guards<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
) -> FxHashMap<Option<ClusterId>, Vec<Guard<'a>>> {
    let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
    for &webhook in &inventory.webhooks {
        alike
            .entry((webhook.site.cluster, &webhook.object.admits))
            .or_default()
            .push(webhook.site);
    }
    let mut guards: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for ((cluster, admits), sites) in alike {
        for owners in one_by_one(&sites, MAX_SEPARATE_OWNERS) {
            let is_ready = owners.iter().all(|&site| {
                inventory
                    .release_of(site)
                    .is_none_or(|release| release.waits)
            });
            let owners = found.any_of(owners.iter().copied());
            guards.entry(cluster).or_default().push(Guard {
                admits,
                owners,
                is_ready,
            });
        }
    }
    guards
}

fn explain_backend(kind: &str) -> Explanation {
    Explanation::new(
        format!("the {kind} that answers its webhook"),
        "A webhook that fails closed rejects every request that it guards while nothing answers \
         it.",
        "Registered before its backend exists, or left after it is gone, it blocks those \
         requests. If it guards its own backend, a second apply fails too.",
    )
    .with_error(ERROR)
}

fn explain_admitted(kube: &Kube) -> Explanation {
    Explanation::new(
        format!("the owner of the webhook that admits its {}", kube.kind),
        format!(
            "The webhook fails closed, and every new {} that it guards must pass it.",
            kube.kind
        ),
        "Installed side by side, the object can arrive after the webhook is registered and before \
         its pods are ready. The apply fails, and a second one passes.",
    )
    .with_error(ERROR)
}
