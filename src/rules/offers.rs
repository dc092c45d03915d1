//! What a stack makes that another root may need.

use super::account_rights::ANY_BINDING;
use super::inventory::Inventory;
use super::{Supply, matcher, nodes};
use crate::finding::{Standing, Supplied};
use crate::model::Name;
use crate::model::object::{Account, Spec};
use crate::scope::Site;

pub fn in_clusters<'a>(inventory: &Inventory<'a>) -> Vec<Supply<'a>> {
    let mut offers = nodes::offers(inventory);
    let mut offer = |site: Site<'a>, thing| offers.push(Supply::of(site, thing));
    let object = |kind: &str, namespace, name: &Name| Supplied::Object {
        kind: kind.into(),
        namespace,
        name: name.clone(),
    };
    for &kube in &inventory.kubes {
        if let Spec::Binding(binding) = &kube.spec {
            for Account { name, namespace } in &binding.accounts {
                offer(
                    kube.site,
                    object(ANY_BINDING, Some(namespace.clone()), name),
                );
            }
        }
        if let Some(name) = &kube.name {
            offer(
                kube.site,
                object(&kube.kind, inventory.namespace(kube), name),
            );
        }
    }
    for &release in &inventory.releases {
        if release.creates_namespace {
            let namespace = inventory.release_namespace(release);
            offer(release.site, object("Namespace", None, &namespace));
        }
    }
    for driver in &inventory.provisioners {
        offer(
            driver.site,
            object("CSIDriver", None, &driver.as_str().into()),
        );
    }
    for definitions in inventory.all_definitions() {
        offer(
            definitions.site,
            Supplied::Definitions(definitions.kinds.clone()),
        );
    }
    for controller in &inventory.finalizers {
        offer(
            controller.site,
            Supplied::Finalizer(controller.object.clone()),
        );
    }
    for webhook in &inventory.webhooks {
        offer(webhook.site, Supplied::Webhook(webhook.admits.clone()));
    }
    offers
}

pub fn in_clouds<'a>(inventory: &Inventory<'a>) -> Vec<Supply<'a>> {
    let mut offers = matcher::offers(inventory);
    offers.extend(super::cloud_api::offers(inventory));
    for &item in &inventory.clouds {
        for name in &item.object.names {
            offers.extend(item.object.kinds().map(|kind| {
                let thing = Supplied::CloudResource {
                    kind: kind.into(),
                    name: name.clone(),
                };
                Supply::of(item.site, thing)
            }));
        }
    }
    offers
}

impl<'a> Supply<'a> {
    pub(super) fn of(site: Site<'a>, thing: Supplied) -> Self {
        Self {
            site,
            thing,
            standing: Standing::Supplies,
        }
    }
}
