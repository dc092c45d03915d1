//! Whatever runs pods needs a node to run them on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Supply;
use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule, Standing, Supplied, Wanted};
use crate::model::object::Pods;
use crate::model::object::Spec;
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Match, Name, Phases, Value};
use crate::scope::{ClusterId, Item, Site};

pub static RULE: Rule = Rule {
    id: "nodes",
    level: Severity::Warning,
    summary: "A workload does not wait for any node pool that can run it",
    page: include_str!("../../docs/rules/nodes.md"),
};

/// Something that cannot be created or deleted without a node.
struct Tenant<'a> {
    site: Site<'a>,
    namespace: Option<Name>,
    /// What does not wait cannot time out.
    waits: bool,
    phases: Phases,
    explain: fn() -> Explanation,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let pools = pools(inventory);
    if pools.is_empty() && !found.sharing.clusters {
        return;
    }
    let selects_namespaces = |pool: &Item<'a, Resource>| pool.has(attribute::NAMESPACE);
    let with_selectors: FxHashSet<_> = pools
        .iter()
        .filter(|(_, pools)| pools.iter().any(selects_namespaces))
        .map(|(&cluster, _)| cluster)
        .collect();
    let with_nodes: FxHashSet<_> = offers(inventory)
        .iter()
        .filter_map(|it| it.site.cluster)
        .collect();
    let mut shared = FxHashMap::default();
    for tenant in tenants(inventory) {
        let Some(cluster) = tenant.site.cluster else {
            continue;
        };
        let options = NeedOptions::warning_if(tenant.waits, tenant.phases);
        let Some(candidates) = pools.get(&cluster) else {
            if !with_nodes.contains(&cluster) && tenant.phases.creates() {
                found.open_need(tenant.site, options.wanting(Wanted::Nodes), tenant.explain);
            }
            continue;
        };
        // Without selectors, all tenants of a cluster can share one list of pools.
        let namespace = if with_selectors.contains(&cluster) {
            tenant.namespace
        } else {
            None
        };
        let suppliers = shared
            .entry((cluster, namespace))
            .or_insert_with_key(|(_, namespace)| {
                found.any_of(suitable(candidates, namespace.as_ref()))
            });
        found.need_any(tenant.site, suppliers, options, tenant.explain);
    }
}

/// The pools, and the clusters that come with nodes, each in the cluster that it gives nodes to.
pub fn offers<'a>(inventory: &Inventory<'a>) -> Vec<Supply<'a>> {
    let (links, clusters) = (inventory.links, inventory.clusters);
    let supply = |item: Item<'a, Resource>, cluster| Supply {
        site: Site {
            cluster: Some(cluster),
            ..item.site
        },
        thing: Supplied::Nodes,
        standing: if item.plays(role::BUILT_IN_NODES) {
            Standing::IsThere
        } else if item.has(attribute::NAMESPACE) {
            Standing::MaySupply
        } else {
            Standing::Supplies
        },
    };
    let mut offers = Vec::new();
    for built in links.all(role::CLUSTER) {
        let has_nodes = built.plays(role::BUILT_IN_NODES);
        let cluster = clusters.of_cluster(built).filter(|_| has_nodes);
        offers.extend(cluster.map(|id| supply(built, id)));
        // A scaling group that names no cluster may belong to the one beside it.
        let unnamed = links.all(role::POOL).find(|pool| names_no_cluster(pool));
        if let Some((pool, cluster)) = unnamed.zip(clusters.of_cluster(built)) {
            offers.push(Supply {
                standing: Standing::MaySupply,
                ..supply(pool, cluster)
            });
        }
    }
    for pool in links.all(role::POOL) {
        let of_pool = clusters.of_member(pool, links);
        offers.extend(of_pool.into_iter().map(|id| supply(pool, id)));
    }
    offers
}

fn tenants<'a>(inventory: &Inventory<'a>) -> Vec<Tenant<'a>> {
    let with_system_nodes: FxHashSet<_> = inventory
        .links
        .all(role::CLUSTER)
        .filter(|cluster| cluster.plays(role::SYSTEM_NODES))
        .map(|cluster| inventory.clusters.of_cluster(cluster))
        .collect();
    let mut tenants = Vec::new();
    let mut needed_before_nodes = FxHashSet::default();
    for &release in &inventory.releases {
        let namespace = inventory.release_namespace(release);
        match release.pods {
            Pods::Scheduled => tenants.push(Tenant {
                site: release.site,
                namespace: Some(namespace),
                waits: release.waits,
                phases: Phases::Both,
                explain: explain_pods,
            }),
            Pods::BeforeNodes => {
                needed_before_nodes.insert(namespace);
            }
            Pods::Daemons | Pods::None => {}
        }
    }
    for &kube in inventory.kubes.iter().filter(|kube| !kube.in_chart()) {
        if let Spec::Workload(pods) = &kube.spec
            && !matches!(kube.kind.as_str(), "DaemonSet" | "CronJob")
        {
            tenants.push(Tenant {
                site: kube.site,
                namespace: inventory.namespace(kube),
                waits: pods.waits,
                phases: Phases::Both,
                explain: explain_pods,
            });
        } else if kube.kind == "Namespace"
            && !with_system_nodes.contains(&kube.site.cluster)
            && kube
                .name
                .as_ref()
                .is_none_or(|name| !needed_before_nodes.contains(name))
        {
            tenants.push(Tenant {
                site: kube.site,
                namespace: kube.name.clone(),
                waits: kube.awaits_deletion,
                phases: Phases::Destroy,
                explain: explain_namespace,
            });
        }
    }
    tenants
}

fn suitable<'a>(pools: &[Item<'a, Resource>], namespace: Option<&Name>) -> Vec<Item<'a, Resource>> {
    let mut suitable = pools.to_vec();
    suitable.retain(|pool| can_run(pool, namespace));
    // A scaling group that names no cluster excuses a workload that waits for it, but is never
    // asked for.
    if suitable.iter().all(|pool| names_no_cluster(pool)) {
        suitable.clear();
    }
    suitable
}

/// The pools of each cluster that has no nodes of its own, best first.
fn pools<'a>(inventory: &Inventory<'a>) -> FxHashMap<ClusterId, Vec<Item<'a, Resource>>> {
    let mut pools: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for pool in inventory.links.all(role::POOL) {
        for cluster in inventory.clusters.of_member(pool, inventory.links) {
            pools.entry(cluster).or_default().push(pool);
        }
    }
    let mut has_own_nodes = FxHashMap::<_, bool>::default();
    for cluster in inventory.links.all(role::CLUSTER) {
        let id = inventory.clusters.of_cluster(cluster);
        *has_own_nodes.entry(id).or_default() |= cluster.plays(role::BUILT_IN_NODES);
    }
    pools.retain(|&id, pools| {
        let any_plays = |role| pools.iter().any(|pool| pool.plays(role));
        // Of a cluster that is built elsewhere, only its pools' service tells.
        let has_own = has_own_nodes.get(&Some(id)).copied();
        !has_own.unwrap_or_else(|| any_plays(role::FURTHER_POOL))
            && !any_plays(role::BUILT_IN_NODES)
    });
    for pools in pools.values_mut() {
        pools.sort_by_key(|pool| pool.plays(role::TAINTED));
        pools.extend(
            inventory
                .links
                .all(role::POOL)
                .filter(|pool| names_no_cluster(pool)),
        );
    }
    pools
}

fn names_no_cluster(pool: &Resource) -> bool {
    pool.plays(role::SELF_MANAGED) && !pool.has(attribute::CLUSTER)
}

/// A Fargate profile runs only the namespaces that it selects.
fn can_run(pool: &Resource, namespace: Option<&Name>) -> bool {
    let may_select = |selector: &Value| {
        let (Some(selector), Some(namespace)) = (selector.to_name(), namespace) else {
            return true;
        };
        match selector.raw().split_once(['*', '?']) {
            Some((start, _)) => namespace.raw().starts_with(start),
            None => selector.compare(namespace) != Match::Different,
        }
    };
    !pool.has(attribute::NAMESPACE) || pool.values(attribute::NAMESPACE).any(may_select)
}

fn explain_pods() -> Explanation {
    Explanation::new(
        "a node pool that can run its pods",
        "The cluster has no nodes of its own, and reaching its API does not wait for any.",
        "On a first apply the pods stay pending until the wait runs out. On a destroy the nodes \
         can go first, and hooks and controllers that must run never do.",
    )
    .with_error("context deadline exceeded")
}

fn explain_namespace() -> Explanation {
    Explanation::new(
        "a node pool",
        "Deleting a namespace waits for its pods to stop and for every aggregated API to answer, \
         and both take running nodes.",
        "A destroy can remove the nodes first. The namespace then hangs in Terminating until the \
         wait runs out.",
    )
    .with_error("context deadline exceeded")
}
