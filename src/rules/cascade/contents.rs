//! Joins what lives somewhere with the resources that are those places.

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::End;
use super::tenants::{self, Home, Tenant};
use crate::catalogue::containers::{CONTAINERS, Container, Holds};
use crate::model::object::Definitions;
use crate::model::resource::Resource;
use crate::model::{Instance, Name, NodeId, NodeKind, Object, Presence, Reads, Reason, Value};
use crate::rules::inventory::Inventory;
use crate::scope::{ClusterId, Item, Site, last_name};

/// Holding each of more namesakes against each tenant would take quadratic time.
const MAX_HOLDERS: usize = 16;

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

/// What deleting an instance would delete. A replaced one is taken as it is before the plan.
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
        for &site in inventory.sites {
            let former = former.get(&End::of(site.instance)).copied();
            // Destroying a resource does not undo its commands.
            let owns_objects = inventory.is_in_cluster(site)
                || inventory.release_of(site).is_some_and(|it| it.is_addon);
            for object in former.unwrap_or(site.instance).objects.iter() {
                match object {
                    Object::Kube(kube) if kube.kind == "Namespace" && owns_objects => {
                        let Some(name) = kube.name.as_ref().filter(|_| !kube.kept) else {
                            continue;
                        };
                        let is_certain = kube.certain;
                        let namesakes = holders.namespaces.entry((site.cluster, name));
                        namesakes.or_default().push(Holder { site, is_certain });
                    }
                    Object::Definitions(object) if owns_objects && !object.kept => {
                        let in_cluster = holders.definitions.entry(site.cluster).or_default();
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
        let cluster = tenant.site.cluster;
        let listed = |found: Option<&Vec<Holder<'a>>>| -> Vec<_> {
            let holders = found.into_iter().flatten();
            holders.take(MAX_HOLDERS).copied().collect()
        };
        let mut holders = match tenant.home {
            Home::Namespace(ref name) => listed(self.namespaces.get(&(cluster, name))),
            Home::Kind(kube) => {
                let found = self.kinds.entry((cluster, &kube.group, &kube.kind));
                listed(Some(found.or_insert_with(|| {
                    let in_cluster = self.definitions.get(&cluster).into_iter().flatten();
                    owners(in_cluster.filter(|it| it.kinds.matches(kube)).collect())
                })))
            }
            Home::Cluster => return listed(cluster.and_then(|it| self.clusters.get(&it))),
            Home::Named(item, value) => return self.named(inventory, tenant, item, value),
        };
        for holder in &mut holders {
            holder.is_certain &= holder.site.cluster_is_assumed == tenant.site.cluster_is_assumed;
        }
        holders
    }

    fn named(
        &self,
        inventory: &Inventory<'a>,
        tenant: &Tenant<'a>,
        item: Item<'a, Resource>,
        value: &Value,
    ) -> Vec<Holder<'a>> {
        let (links, types) = (inventory.links, &tenant.container.types.0);
        let mut found = links.resolve_for(item, value, types);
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

/// The resources of each provider of some kinds, with the servers that its configuration reads.
fn through_providers(
    inventory: &Inventory<'_>,
    container: &Container,
    kinds: &[String],
) -> Vec<(NodeId, End)> {
    let graph = &inventory.stack.graph;
    let servers = container.types.0.iter();
    let servers: Vec<_> = servers.flat_map(|it| inventory.links.all(it)).collect();
    let mut pairs = Vec::new();
    if servers.is_empty() {
        return pairs;
    }
    let is_of_kind = |&node: &NodeId| {
        let mut words = graph[node].address.split(['.', ':']);
        graph[node].kind == NodeKind::Provider
            && words.any(|it| kinds.iter().any(|kind| kind == it))
    };
    for provider in graph.node_indices().filter(is_of_kind) {
        let read = resources_read_by(inventory, provider);
        let behind = servers.iter().filter(|it| read.contains(&it.site.node()));
        for server in behind.filter(|it| !it.site.retained).take(MAX_HOLDERS) {
            let users = graph.edges_directed(provider, Incoming);
            let users = users.filter(|edge| edge.weight().reason == Reason::Provider);
            pairs.extend(users.map(|edge| (edge.source(), End::of(server.site.instance))));
        }
    }
    pairs
}

/// What a node takes values from, itself or through locals, variables and outputs.
fn resources_read_by(inventory: &Inventory<'_>, start: NodeId) -> FxHashSet<NodeId> {
    let graph = &inventory.stack.graph;
    let mut seen = FxHashSet::default();
    let mut todo = vec![start];
    while let Some(node) = todo.pop() {
        for edge in graph.edges(node) {
            let is_read = edge.weight().reads != Reads::Nothing && edge.weight().gap.is_none();
            let passes_on = matches!(
                graph[edge.target()].kind,
                NodeKind::Local | NodeKind::Variable | NodeKind::Output
            );
            if is_read && seen.insert(edge.target()) && passes_on {
                todo.push(edge.target());
            }
        }
    }
    seen
}

fn declared(inventory: &Inventory<'_>) -> Vec<(NodeId, End)> {
    let edges = inventory.stack.graph.edge_references();
    let edges = edges.filter(|edge| edge.weight().reason == Reason::DeletedWith);
    edges
        .map(|edge| (edge.source(), End::block(edge.target())))
        .collect()
}
