//! A fail-closed webhook needs its backend, and what it admits must not arrive while that backend starts.

use super::inventory::{Inventory, Item};
use super::need::{Found, Reversed, Terms};
use crate::Severity;
use crate::audit::Story;
use crate::model::object::{Account, Kube, Spec, Webhook};
use crate::model::{Object, Phases};

rule!(
    "webhook",
    Error,
    "A fail-closed webhook can be called while nothing answers it",
    ["failed calling webhook", "no endpoints available for service",]
);

const ERROR: &str = "failed calling webhook …: no endpoints available for service …";
const NOT_READY: &str = "waits for a webhook's owner that does not wait for its own pods";

fn check<'a>(all: &'a Inventory<'a>, found: &mut Found<'a>) {
    let webhooks = all.select(|object| if let Object::Webhook(webhook) = object { Some(&**webhook) } else { None });
    let mut backends = Vec::new();
    for &webhook in &webhooks {
        let parts = webhook.backend.as_ref().map(|service| backend(all, webhook, service)).unwrap_or_default();
        for &part in &parts {
            let mut terms = Terms::error_if(part.certain, Phases::Both);
            // Where nothing waits and nothing is deleted, no order has the pods ready any sooner.
            if all.behaviour.creates_only && !webhook.admits.matches(&part) {
                terms.level = Severity::Note;
            }
            found.need(webhook, [part], terms, move || backend_story(&part));
        }
        backends.extend(parts.iter().map(|part| part.site.node()));
    }
    let candidates = all.kubes.iter().filter(|kube| !webhooks.is_empty() && !backends.contains(&kube.site.node()));
    for &kube in candidates {
        for &webhook in
            webhooks.iter().filter(|webhook| webhook.site.cluster == kube.site.cluster && webhook.admits.matches(&kube))
        {
            let is_ready = all.release_of(webhook.site).is_none_or(|release| release.waits);
            let terms = Terms {
                reversed: Reversed::Harmless,
                weakness: (!is_ready).then_some(NOT_READY),
                ..Terms::warning(Phases::Create)
            };
            found.need(kube, [webhook], terms, move || admitted_story(&kube));
        }
    }
}

/// The webhook's Service, and the workloads that it selects.
fn backend<'a>(all: &'a Inventory<'a>, webhook: Item<'a, Webhook>, service: &Account) -> Vec<Item<'a, Kube>> {
    let namespace = Some(service.namespace.clone());
    let mut parts = all.named(webhook.site, "Service", namespace.clone(), &service.name).to_vec();
    let Some(Spec::Service { selector, .. }) = parts.first().map(|service| &service.object.spec) else { return parts };
    let is_selected = |kube: &&Item<'a, Kube>| {
        matches!(&kube.spec, Spec::Workload(pods) if !selector.is_empty() && selector.iter().all(|label| pods.labels.contains(label)))
            && kube.site.cluster == webhook.site.cluster
            && all.namespace(**kube) == namespace
    };
    parts.extend(all.referrers.iter().filter(is_selected));
    parts
}

fn backend_story(part: &Kube) -> Story {
    Story::new(
        format!("the {} that answers its webhook", part.kind),
        "A webhook that fails closed rejects every request that it guards while nothing answers it.",
        "Registered before its backend exists, or left after it is gone, it blocks those requests. If it guards its own backend, a second apply fails too.",
    )
    .showing(ERROR)
}

fn admitted_story(kube: &Kube) -> Story {
    Story::new(
        format!("the owner of the webhook that admits its {}", kube.kind),
        format!("The webhook fails closed, and every new {} that it guards must pass it.", kube.kind),
        "Installed side by side, the object can arrive after the webhook is registered and before its pods are ready. The apply fails, and a second one passes.",
    )
    .showing(ERROR)
}
