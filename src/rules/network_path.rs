//! Referring to a subnet or a security group does not wait for the routes and rules that make it
//! carry traffic.

use rustc_hash::{FxHashMap, FxHashSet};

use super::collector::Collector;
use super::inventory::Inventory;
use super::matcher;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Match, NodeKind, Phases, Presence};
use crate::scope::{Item, LinkTarget, Referrers};

pub static RULE: Rule = Rule {
    id: "network-path",
    level: Severity::Warning,
    summary: "Nodes or objects do not wait for the routes and rules that carry their traffic",
    page: include_str!("../../docs/rules/network-path.md"),
};

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    matcher::check(inventory, found);
    let is_kubernetes = |pool: &Item<'a, Resource>| pool.has(attribute::CLUSTER);
    let pools: Vec<_> = inventory
        .links
        .all(role::POOL)
        .filter(is_kubernetes)
        .collect();
    need_routes(inventory, found, &pools);
    need_aks_egress(inventory, found);
    need_node_rules(inventory, found, &pools);
    need_cloud_nat(inventory, found, &pools);
    need_private_endpoint_rules(inventory, found);
}

fn need_routes<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    pools: &[Item<'a, Resource>],
) {
    let links = inventory.links;
    let associations = links.referrers(role::ASSOCIATION, attribute::SUBNET, role::SUBNET);
    let routes = links.referrers(role::ROUTE, attribute::ROUTE_TABLE, role::ROUTE_TABLE);
    let options = NeedOptions::warning(Phases::Both);
    let with_workloads: FxHashSet<_> = inventory
        .releases
        .iter()
        .filter(|release| !release.is_addon)
        .filter_map(|release| release.site.cluster)
        .collect();
    let with_controllers: FxHashSet<_> = inventory
        .releases
        .iter()
        .filter(|release| release.manages_cloud && !release.is_addon)
        .filter_map(|release| release.site.cluster)
        .collect();
    for &pool in pools {
        // With a private way to the registry, nodes need no way out.
        if has_registry_endpoint(inventory, &associations, &pool) {
            continue;
        }
        for association in associations.of(&links.targets(&pool, attribute::SUBNET, role::SUBNET)) {
            let mut exits =
                routes.of(&links.targets(&association, attribute::ROUTE_TABLE, role::ROUTE_TABLE));
            exits.retain(|route| route.plays(role::EGRESS));
            let is_inline = links
                .follow(&association, attribute::ROUTE_TABLE, role::ROUTE_TABLE)
                .iter()
                .any(|table| table.plays(role::EGRESS));
            if is_inline || !exits.is_empty() {
                found.need(pool, [association], options.clone(), || {
                    explain_egress("what ties its subnet to a route out")
                });
            }
            found.need(pool, exits, options.clone(), || {
                explain_egress("the route that gives its subnet a way out")
            });
        }
        let clusters = inventory.clusters.of_member(pool, links);
        let is_among = |ids: &FxHashSet<_>| clusters.iter().any(|id| ids.contains(id));
        for gateway in links.follow(&pool, attribute::SUBNET, role::NAT) {
            if inventory.stack.graph[pool.site.node()].kind == NodeKind::Resource {
                // A module's NAT gateway is up long before a cluster is. It can go too early, but
                // that stops only workloads.
                let options = NeedOptions::warning_if(is_among(&with_workloads), Phases::Both);
                found.need(pool, [gateway], options, || {
                    explain_egress("what gives its subnets a way out")
                });
            } else {
                // Nearly every call of a cluster module is written this way, and only `depends_on`
                // for the whole module mends it. That is worth it where a controller must reach
                // the cloud to the end.
                let options = NeedOptions::warning_if(is_among(&with_controllers), Phases::Destroy);
                found.need(pool, [gateway], options, explain_late_egress);
            }
        }
    }
}

fn need_aks_egress<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let links = inventory.links;
    let associations = links.referrers(role::ASSOCIATION, attribute::SUBNET, role::SUBNET);
    for cluster in links
        .all(role::CLUSTER)
        .filter(|cluster| cluster.plays(role::BRINGS_OWN_EGRESS))
    {
        for association in
            associations.of(&links.targets(&cluster, attribute::SUBNET, role::SUBNET))
        {
            found.need(
                cluster,
                [association],
                NeedOptions::warning(Phases::Both),
                explain_outbound_type,
            );
        }
    }
}

/// An endpoint serves its own VPC only. Where the input does not tell the two apart, it may be the
/// pool's.
fn has_registry_endpoint<'a>(
    inventory: &Inventory<'a>,
    associations: &Referrers<'a>,
    pool: &Resource,
) -> bool {
    let links = inventory.links;
    let mut parts = links.follow(pool, attribute::SUBNET, role::SUBNET);
    for association in associations.of(&links.targets(pool, attribute::SUBNET, role::SUBNET)) {
        parts.extend(links.follow(&association, attribute::ROUTE_TABLE, role::ROUTE_TABLE));
    }
    let networks: Vec<_> = parts
        .iter()
        .flat_map(|part| links.targets(part, attribute::NETWORK, role::NETWORK))
        .collect();
    let modules = links.follow(pool, attribute::SUBNET, role::NAT);
    links.all(role::REGISTRY_ENDPOINT).any(|endpoint| {
        let Some(vpc) = endpoint.values(attribute::NETWORK).next() else {
            return true;
        };
        if !modules.is_empty() {
            let is_module = |node| modules.iter().any(|part| part.site.node() == node);
            return links
                .sources(vpc)
                .iter()
                .any(|source| is_module(source.instance.node));
        }
        let served = links.targets_of(vpc, role::NETWORK);
        networks.is_empty()
            || networks
                .iter()
                .any(|network| served.iter().any(|other| may_be_same(network, other)))
    })
}

fn may_be_same(a: &LinkTarget, b: &LinkTarget) -> bool {
    match (a, b) {
        (LinkTarget::External(a), LinkTarget::External(b)) => a.compare(b) != Match::Different,
        _ => a == b,
    }
}

/// The rules of the nodes' own security groups that let them out, or let the control plane in.
fn need_node_rules<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    pools: &[Item<'a, Resource>],
) {
    let links = inventory.links;
    let rules = links.referrers(
        role::SECURITY_RULE,
        attribute::SECURITY_GROUP,
        role::SECURITY_GROUP,
    );
    let groups_of = |items: Vec<Item<'a, Resource>>| -> Vec<_> {
        items
            .iter()
            .flat_map(|item| links.follow(item, attribute::SECURITY_GROUP, role::SECURITY_GROUP))
            .map(LinkTarget::of)
            .collect()
    };
    for &pool in pools {
        let control_plane = groups_of(links.follow(&pool, attribute::CLUSTER, role::CLUSTER));
        let own_groups = groups_of(links.follow(&pool, attribute::TEMPLATE, role::TEMPLATE));
        for rule in rules.of(&own_groups) {
            let peers = links.targets(&rule, attribute::PEER, role::SECURITY_GROUP);
            if lets_out(&rule) || peers.iter().any(|peer| control_plane.contains(peer)) {
                found.need(pool, [rule], NeedOptions::warning(Phases::Both), || {
                    explain_egress("a security group rule that carries its nodes' traffic")
                });
            }
        }
    }
}

/// Private GKE nodes reach Google without a NAT, and so join the cluster, but reach no other
/// registry.
fn need_cloud_nat<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    pools: &[Item<'a, Resource>],
) {
    let links = inventory.links;
    let routers = links.referrers(role::ROUTER, attribute::NETWORK, role::NETWORK);
    let gateways = links.referrers(role::NAT, attribute::ROUTER, role::ROUTER);
    let with_workloads: FxHashSet<_> = inventory
        .releases
        .iter()
        .map(|release| release.site.cluster)
        .collect();
    for &pool in pools {
        for cluster in links.follow(&pool, attribute::CLUSTER, role::CLUSTER) {
            if !cluster.plays(role::PRIVATE_NODES) {
                continue;
            }
            let routers: Vec<_> = routers
                .of(&links.targets(&cluster, attribute::NETWORK, role::NETWORK))
                .into_iter()
                .map(LinkTarget::of)
                .collect();
            let has_workloads = with_workloads.contains(&inventory.clusters.of_cluster(cluster));
            let options = NeedOptions::warning_if(has_workloads, Phases::Both);
            found.need(pool, gateways.of(&routers), options, || {
                explain_egress("the NAT that gives its private nodes a way out")
            });
        }
    }
}

fn need_private_endpoint_rules<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let links = inventory.links;
    let on_primary = links.referrers(
        role::SECURITY_RULE,
        attribute::SECURITY_GROUP,
        role::CLUSTER,
    );
    let on_groups = links.referrers(
        role::SECURITY_RULE,
        attribute::SECURITY_GROUP,
        role::SECURITY_GROUP,
    );
    let mut users: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &(site, _) in &inventory.managed_in_cluster {
        users.entry(site.cluster).or_default().push(site);
    }
    for cluster in links.all(role::CLUSTER) {
        let is_private = cluster.plays(role::PRIVATE_API);
        let mut rules = on_primary.of(&[LinkTarget::of(cluster)]);
        // In a library, a rule that is off by default and opens the cluster's own group is there
        // for private endpoints.
        rules.retain(|rule| is_private || rule.site.instance.presence == Presence::Dormant);
        if is_private {
            let groups = links.targets(&cluster, attribute::SECURITY_GROUP, role::SECURITY_GROUP);
            rules.extend(on_groups.of(&groups));
        }
        rules.retain(|rule| lets_in(rule));
        if rules.is_empty() {
            continue;
        }
        rules.sort_by_key(|rule| rule.site.node());
        let rules = found.any_of(rules);
        let in_cluster = users.get(&inventory.clusters.of_cluster(cluster));
        for &site in in_cluster.into_iter().flatten() {
            found.need_any(
                site,
                &rules,
                NeedOptions::warning(Phases::Both),
                explain_private_endpoint,
            );
        }
    }
}

fn lets_out(rule: &Resource) -> bool {
    let mut ranges = rule.values(attribute::RANGE);
    rule.plays(role::OUTBOUND)
        && covers_https(rule)
        && ranges.any(|range| range.as_str() == Some("0.0.0.0/0"))
}

fn lets_in(rule: &Resource) -> bool {
    !rule.plays(role::OUTBOUND) && covers_https(rule) && rule.has(attribute::RANGE)
}

fn covers_https(rule: &Resource) -> bool {
    let port = |path| rule.name_at(path)?.known()?.parse::<i64>().ok();
    let ports = port(attribute::FROM_PORT).zip(port(attribute::TO_PORT));
    let protocol = rule.name_at(attribute::PROTOCOL);
    protocol.is_some_and(|name| name.is("-1") || name.is("all"))
        || ports.is_some_and(|(from, to)| (from..=to).contains(&443))
}

fn explain_egress(subject: &str) -> Explanation {
    Explanation::new(
        subject,
        "Nodes must reach the control plane and image registries. A subnet or security group \
         exists before its routes and rules do.",
        "Nodes that start first may fail to join. On a destroy the path can go first: the nodes \
         go dark, and hooks and controllers on them hang.",
    )
    .with_error("NodeCreationFailure: Instances failed to join the kubernetes cluster")
}

fn explain_late_egress() -> Explanation {
    Explanation::new(
        "what gives its subnets a way out",
        "The VPC module's lists of subnets do not wait for its NAT routes. On create the gateway \
         is up long before the cluster, but a destroy removes it at once.",
        "The nodes lose their way out while releases are still being removed. A controller can \
         then no longer delete what it made in the cloud, and the destroy hangs.",
    )
}

fn explain_outbound_type() -> Explanation {
    Explanation::new(
        "what ties its subnet to a route table or NAT gateway",
        "The cluster's outbound type leaves the way out to its subnet, and AKS checks that it is \
         there.",
        "If the cluster is created first, the request is refused.",
    )
}

fn explain_private_endpoint() -> Explanation {
    Explanation::new(
        "the rule that opens the cluster's private endpoint",
        "The API has no public address, so the provider reaches it only through this rule.",
        "Before the rule exists, or after it is gone, every request times out.",
    )
    .with_error("dial tcp …:443: i/o timeout")
}
