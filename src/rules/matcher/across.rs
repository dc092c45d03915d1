//! The written needs, in names that another root can match.

use super::subject::meets;
use super::walk;
use super::{MAX_COMBINATIONS, of_kinds};
use crate::finding::Supplied;
use crate::model::{Name, Object};
use crate::rules::Supply;
use crate::rules::inventory::Inventory;
use crate::scope::{LinkTarget, Links};

/// The suppliers of the stack, once for each thing that their joins lead to.
pub fn offers<'a>(inventory: &Inventory<'a>) -> Vec<Supply<'a>> {
    let links = inventory.links;
    let walker = &inventory.walker;
    let mut offers = Vec::new();
    for &need in inventory.needs.iter().filter(|need| !need.either_order) {
        let mut suppliers = of_kinds(links, &need.on);
        suppliers.retain(|&item| meets(walker, item, &need.on_when));
        if suppliers.is_empty() {
            continue;
        }
        let joins = need.same.iter();
        let joins: Vec<_> = joins
            .map(|it| (it, walk::target_kinds(it, &[], &suppliers)))
            .collect();
        for &supplier in &suppliers {
            let mut targets: Vec<_> = joins
                .iter()
                .map(|(join, kinds)| walker.targets(supplier, &join.on, kinds).concat())
                .collect();
            if need.named.is_some() {
                targets = vec![
                    supplier
                        .names
                        .iter()
                        .cloned()
                        .map(LinkTarget::External)
                        .collect(),
                ];
            }
            offers.extend(by_names(links, &targets).into_iter().map(|targets| {
                let id = need.id.as_str().into();
                Supply::of(supplier.site, Supplied::Entry { id, targets })
            }));
        }
    }
    offers
}

/// Every way to pick one name for each join.
pub fn by_names(links: &Links<'_>, joins: &[Vec<LinkTarget>]) -> Vec<Vec<Name>> {
    let mut combinations = vec![Vec::new()];
    for targets in joins {
        let names: Vec<_> = targets.iter().flat_map(|it| names_of(links, it)).collect();
        let longer = combinations.iter().flat_map(|start| {
            names
                .iter()
                .map(|name| [&start[..], std::slice::from_ref(name)].concat())
        });
        combinations = longer.take(MAX_COMBINATIONS).collect();
    }
    combinations
}

fn names_of(links: &Links<'_>, target: &LinkTarget) -> Vec<Name> {
    match target {
        LinkTarget::External(name) => vec![name.clone()],
        LinkTarget::Instance(node, key) => {
            let instances = links.instances(*node, Some(key));
            let objects = instances.flat_map(|it| it.objects.iter());
            let names = objects.filter_map(|object| match object {
                Object::Cloud(resource) => Some(&resource.names),
                _ => None,
            });
            names.flatten().cloned().collect()
        }
    }
}
