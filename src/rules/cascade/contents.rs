//! Joins what lives somewhere with the resources that are those places.

use rustc_hash::{FxHashMap, FxHashSet};

use super::End;
use super::by_edges::{declared, through_providers};
use super::tenants::{self, Home, Tenant};
use crate::catalogue::containers::{CONTAINERS, Container, Holds};
use crate::model::object::Definitions;
use crate::model::resource::Resource;
use crate::model::{Instance, Name, NodeKind, Object, Presence, ProviderId, Value};
use crate::rules::inventory::Inventory;
use crate::scope::{ClusterId, Extent, Item, Site, last_name};

/// Holding each of more namesakes against each tenant would take quadratic time.
pub const MAX_HOLDERS: usize = 16;

/// `tenant` lives in `holder`.
pub struct Link {
    pub tenant: End,
    pub holder: End,
    pub container: &'static Container,
    pub is_certain: bool,
    pub address: Option<String>,
}

#[derive(Clone, Copy)]
struct Holder<'a> {
    site: Site<'a>,
    is_certain: bool,
}

/// What deleting an instance would delete. A replaced one is taken as it is before the plan. One
/// that may be in any cluster is filed under none.
#[derive(Default)]
struct Holders<'a> {
    namespaces: FxHashMap<(Option<ClusterId>, &'a Name), Vec<Holder<'a>>>,
    definitions: FxHashMap<Option<ClusterId>, Vec<Item<'a, Definitions>>>,
    /// The results of searching those, by group and kind.
    kinds: FxHashMap<(Option<ClusterId>, &'a str, &'a str), Vec<Holder<'a>>>,
    clusters: FxHashMap<ClusterId, Vec<Holder<'a>>>,
    /// The cloud resources that are replaced, by the names and IDs that they have until then.
    replaced: FxHashMap<&'a Name, Vec<Item<'a, Resource>>>,
    has_former: FxHashSet<End>,
}

pub fn links(inventory: &Inventory<'_>) -> Vec<Link> {
    let mut holders = Holders::new(inventory);
    let mut links = Vec::new();
    for tenant in tenants::all(inventory) {
        for holder in holders.of(inventory, &tenant) {
            if std::ptr::eq(holder.site.instance, tenant.site.instance) || holder.site.retained {
                continue;
            }
            let is_certain = tenant.container.certain
                && tenant.is_certain
                && holder.is_certain
                && [tenant.site, holder.site].map(|it| is_known(inventory, it)) == [true; 2];
            links.push(Link {
                tenant: End::of(tenant.site.instance),
                holder: End::of(holder.site.instance),
                container: tenant.container,
                is_certain,
                address: tenant.address.clone(),
            });
        }
    }
    for container in CONTAINERS.iter() {
        let pairs = match &container.holds {
            Holds::Providers(kinds) => through_providers(inventory, container, kinds),
            Holds::Declared => declared(inventory),
            _ => continue,
        };
        links.extend(pairs.into_iter().map(|(tenant, holder)| Link {
            tenant: End::block(tenant),
            holder,
            container,
            is_certain: container.certain,
            address: None,
        }));
    }
    links
}

/// Whether the input itself shows that an instance exists.
fn is_known(inventory: &Inventory<'_>, site: Site<'_>) -> bool {
    site.instance.presence == Presence::Certain
        && inventory.stack.graph[site.node()].kind == NodeKind::Resource
}

/// Whether a replaced instance's old values are in the input.
fn has_a_name(former: &Instance) -> bool {
    former.objects.iter().any(|object| match object {
        Object::Kube(kube) => kube.name.as_ref().is_some_and(|it| it.known().is_some()),
        Object::Cloud(resource) => !resource.names.is_empty(),
        Object::NamePrefix(_) | Object::Definitions(_) => true,
        _ => false,
    })
}

impl<'a> Holders<'a> {
    fn new(inventory: &Inventory<'a>) -> Self {
        let former = inventory.stack.plan.former.iter();
        let former: FxHashMap<_, _> = former
            .filter(|it| has_a_name(it))
            .map(|it| (End::of(it), it))
            .collect();
        let mut holders = Self::default();
        let has_one_cluster = has_one_cluster(inventory);
        for &site in inventory.sites {
            let former = former.get(&End::of(site.instance)).copied();
            let is_orphan = is_orphan(inventory, site);
            // Destroying a resource does not undo its commands.
            let owns_objects = inventory.is_in_cluster(site)
                || is_orphan
                || inventory.release_of(site).is_some_and(|it| it.is_addon);
            let cluster = if is_orphan && !has_one_cluster {
                None
            } else {
                site.cluster
            };
            for object in former.unwrap_or(site.instance).objects.iter() {
                match object {
                    Object::Kube(kube) if kube.kind == "Namespace" && owns_objects => {
                        let Some(name) = kube.name.as_ref().filter(|_| !kube.kept) else {
                            continue;
                        };
                        let is_certain = kube.certain;
                        let namesakes = holders.namespaces.entry((cluster, name));
                        namesakes.or_default().push(Holder { site, is_certain });
                    }
                    Object::Definitions(object) if owns_objects && !object.kept => {
                        let in_cluster = holders.definitions.entry(cluster).or_default();
                        in_cluster.push(Item { site, object });
                    }
                    Object::Cloud(object) if former.is_some() => {
                        for name in object.names.iter().chain(&object.ids) {
                            let namesakes = holders.replaced.entry(name).or_default();
                            namesakes.push(Item { site, object });
                        }
                    }
                    _ => {}
                }
            }
        }
        let clusters = CONTAINERS.iter();
        let clusters = clusters.filter(|it| matches!(it.holds, Holds::Cluster));
        for kind in clusters.flat_map(|it| &it.types.0) {
            for cluster in inventory.links.all(kind) {
                if let Some(id) = inventory.clusters.of_cluster(cluster) {
                    holders.clusters.entry(id).or_default().push(Holder {
                        site: cluster.site,
                        is_certain: true,
                    });
                }
            }
        }
        holders.has_former = former.into_keys().collect();
        holders
    }

    fn of(&mut self, inventory: &Inventory<'a>, tenant: &Tenant<'a>) -> Vec<Holder<'a>> {
        let site = tenant.site;
        match tenant.home {
            Home::Namespace(_) | Home::Kind(_) => {}
            Home::Cluster => return listed(site.cluster.and_then(|it| self.clusters.get(&it))),
            Home::Named(item, value) => return self.named(inventory, tenant, item, value),
        }
        let mut holders = self.objects_in(site.cluster, &tenant.home);
        let is_placed = !holders.is_empty();
        if !is_placed {
            holders = self.objects_in(None, &tenant.home);
        }
        for holder in &mut holders {
            holder.is_certain &=
                is_placed && holder.site.cluster_is_assumed == site.cluster_is_assumed;
        }
        holders
    }

    /// The namespaces or CRDs of one cluster that are a home.
    fn objects_in(&mut self, cluster: Option<ClusterId>, home: &Home<'a>) -> Vec<Holder<'a>> {
        match *home {
            Home::Namespace(ref name) => listed(self.namespaces.get(&(cluster, name))),
            Home::Kind(kube) => {
                let found = self.kinds.entry((cluster, &kube.group, &kube.kind));
                listed(Some(found.or_insert_with(|| {
                    let in_cluster = self.definitions.get(&cluster).into_iter().flatten();
                    owners(in_cluster.filter(|it| it.kinds.matches(kube)).collect())
                })))
            }
            Home::Cluster | Home::Named(..) => Vec::new(),
        }
    }

    fn named(
        &self,
        inventory: &Inventory<'a>,
        tenant: &Tenant<'a>,
        item: Item<'a, Resource>,
        value: &Value,
    ) -> Vec<Holder<'a>> {
        let (links, types) = (inventory.links, &tenant.container.types.0);
        let mut found = links.resolve_for(item, value, types, Extent::All);
        if let Some(text) = value.to_name().filter(|it| it.known().is_some()) {
            found.retain(|it| !self.has_former.contains(&End::of(it.site.instance)));
            let name = last_name(&text);
            let identifier = (name != text).then_some(&text);
            let namesakes = self.replaced.get(&text).or(self.replaced.get(&name));
            let namesakes = namesakes.into_iter().flatten().take(MAX_HOLDERS);
            found.extend(namesakes.filter(|&&former| {
                types.iter().any(|it| former.is(it))
                    && (former.ids.contains(&text) || links.is_in_scope(item, former, identifier))
            }));
        }
        let holder = |found: &Item<'a, Resource>| Holder {
            site: found.site,
            is_certain: true,
        };
        found.iter().take(MAX_HOLDERS).map(holder).collect()
    }
}

fn listed<'a>(found: Option<&Vec<Holder<'a>>>) -> Vec<Holder<'a>> {
    let holders = found.into_iter().flatten();
    holders.take(MAX_HOLDERS).copied().collect()
}

/// A plan does not say which of several configurations of a provider made a block that has left.
pub fn is_orphan(inventory: &Inventory<'_>, site: Site<'_>) -> bool {
    site.instance.provider.is_none() && inventory.stack.graph[site.node()].change.removed
}

fn has_one_cluster(inventory: &Inventory<'_>) -> bool {
    let providers = inventory.stack.providers.iter().zip(0..);
    let clusters: FxHashSet<_> = providers
        .filter(|(provider, _)| provider.talks_to_cluster())
        .map(|(_, id)| inventory.clusters.of_provider(ProviderId(id)))
        .collect();
    clusters.len() <= 1
}

/// Where several blocks seem to install one CRD, only one of them does.
fn owners<'a>(installers: Vec<&Item<'a, Definitions>>) -> Vec<Holder<'a>> {
    let certain = installers.iter().filter(|it| it.certain);
    let blocks: FxHashSet<_> = certain.map(|it| it.site.node()).collect();
    let owner = |installer: &Item<'a, Definitions>| Holder {
        site: installer.site,
        is_certain: installer.certain && blocks.len() == 1,
    };
    let likely = installers
        .iter()
        .filter(|it| it.certain || blocks.is_empty());
    likely.map(|it| owner(it)).collect()
}
