//! Where each instance says that it lives, whether or not the stack has that place.

use rustc_hash::FxHashMap;

use crate::catalogue::containers::{CONTAINERS, Container, Holds};
use crate::model::object::Kube;
use crate::model::resource::{Resource, role};
use crate::model::{Name, Origin, Value};
use crate::rules::inventory::{BUILT_IN_NAMESPACES, Inventory};
use crate::scope::{Item, Site};

pub struct Tenant<'a> {
    pub site: Site<'a>,
    pub container: &'static Container,
    pub home: Home<'a>,
    /// It exists for certain, and is in this cluster for certain.
    pub is_certain: bool,
    /// The home in words that another reading of the root would use too, if there are any.
    pub address: Option<String>,
}

pub enum Home<'a> {
    Namespace(Name),
    Kind(&'a Kube),
    Cluster,
    /// The value with which a resource names it.
    Named(Item<'a, Resource>, &'a Value),
}

pub fn all<'a>(inventory: &Inventory<'a>) -> Vec<Tenant<'a>> {
    let mut tenants = Vec::new();
    for container in CONTAINERS.iter() {
        let mut add = |site, home, is_certain, address| {
            tenants.push(Tenant {
                site,
                container,
                home,
                is_certain,
                address,
            });
        };
        // What a command has made may have been deleted since, and state would not tell.
        let is_certain = |kube: Item<'a, Kube>| kube.certain && inventory.is_in_cluster(kube.site);
        match &container.holds {
            Holds::Namespace => {
                let releases = inventory.releases.iter();
                let releases = releases.map(|&it| (it.site, inventory.release_namespace(it), true));
                let kubes = inventory.kubes.iter();
                let kubes = kubes
                    .filter_map(|&it| Some((it.site, inventory.namespace(it)?, is_certain(it))));
                for (site, name, is_certain) in releases.chain(kubes) {
                    if !BUILT_IN_NAMESPACES.contains(&name.raw()) {
                        let address = lasting_text(inventory, &name);
                        add(site, Home::Namespace(name), is_certain, address);
                    }
                }
            }
            Holds::Kind => {
                for &kube in &inventory.custom_resources {
                    let address = Some(format!("{}.{}", kube.kind, kube.group));
                    add(
                        kube.site,
                        Home::Kind(kube.object),
                        is_certain(kube),
                        address,
                    );
                }
            }
            Holds::Cluster => {
                let graph = &inventory.stack.graph;
                let clusters = inventory.links.all(role::CLUSTER);
                let built: FxHashMap<_, _> = clusters
                    .map(|it| (inventory.clusters.of_cluster(it), it.site.node()))
                    .collect();
                for &(site, _) in &inventory.managed_in_cluster {
                    let cluster = built.get(&site.cluster);
                    let address = cluster.map_or("", |&node| &graph[node].address);
                    let is_certain = !site.cluster_is_assumed;
                    add(site, Home::Cluster, is_certain, Some(address.to_owned()));
                }
            }
            Holds::Naming { types, at } => {
                for item in types.0.iter().flat_map(|it| inventory.links.matching(it)) {
                    for value in at.iter().flat_map(|path| item.object.values(path)) {
                        let address = value.to_name().and_then(|it| lasting_text(inventory, &it));
                        add(item.site, Home::Named(item, value), true, address);
                    }
                }
            }
            // The graph shows these.
            Holds::Providers(_) | Holds::Declared => {}
        }
    }
    tenants
}

/// A name that is text and variables. What other unknowns stand for is known only in one stack.
fn lasting_text(inventory: &Inventory<'_>, name: &Name) -> Option<String> {
    let symbols = &inventory.stack.symbols;
    let is_variable = |it| matches!(symbols.origin(it).as_deref(), Some(Origin::Input(_)));
    name.symbols().all(is_variable).then(|| symbols.show(name))
}
