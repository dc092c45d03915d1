//! What one provider configuration says about the cluster that it talks to.

use super::Wiring;
use super::kubeconfig::{KubeconfigEntry, KubeconfigNames, own_path};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Name, NodeId, NodeKind, Origin, Provider, Stack, Value};
use crate::scope::{Item, LinkTarget, Links};

/// One way to tell a cluster. Whatever shares one is in the same cluster.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identifier {
    Cluster(LinkTarget),
    /// An unread module of which nothing is known but that it gives the endpoint.
    Module(NodeId),
    Endpoint(Name),
    KubeconfigEntry(KubeconfigEntry),
    /// The path of a kubeconfig.
    Kubeconfig(Name),
    /// Whatever the machine's own configuration points at.
    Ambient,
}

impl Identifier {
    pub fn of_resource(cluster: Item<'_, Resource>) -> Self {
        Self::Cluster(LinkTarget::of(cluster))
    }
}

pub struct Identity {
    pub identifiers: Vec<Identifier>,
    pub wiring: Wiring,
}

impl Identity {
    fn direct(identifiers: Vec<Identifier>) -> Self {
        Self {
            identifiers,
            wiring: Wiring::Direct,
        }
    }
}

pub fn identify(
    provider: &Provider,
    names: &KubeconfigNames<'_>,
    stack: &Stack,
    links: &Links<'_>,
) -> Identity {
    let settings = &provider.settings;
    let entries = names.picked_by(provider);
    let mut identity;
    let connection;
    if let Some(endpoint) = settings
        .endpoint
        .clone()
        .or_else(|| settings.opaque.to_name())
    {
        identity = by_endpoint(&endpoint, stack, links);
        connection = Identifier::Endpoint(host(&endpoint));
    } else {
        identity = by_kubeconfig(provider, stack, links);
        connection = own_path(provider).map_or(Identifier::Ambient, Identifier::Kubeconfig);
        if identity.identifiers.is_empty() && entries.is_empty() {
            identity.wiring = Wiring::Ambient;
        }
    }
    // A kubeconfig may hold several clusters, so it identifies one only if no entry is picked.
    if entries.is_empty() {
        identity.identifiers.push(connection);
    }
    identity
        .identifiers
        .extend(entries.into_iter().map(Identifier::KubeconfigEntry));
    identity
}

pub fn host(endpoint: &Name) -> Name {
    endpoint
        .raw()
        .trim_start_matches("https://")
        .trim_end_matches('/')
        .trim_end_matches(":443")
        .into()
}

fn by_endpoint(endpoint: &Name, stack: &Stack, links: &Links<'_>) -> Identity {
    let mut identity = by_origin(&Value::text(endpoint.clone()), stack, links);
    for cluster in links.all(role::CLUSTER) {
        if cluster
            .name_at(attribute::ENDPOINT)
            .is_some_and(|own| host(&own) == host(endpoint))
        {
            identity.identifiers.push(Identifier::of_resource(cluster));
        }
    }
    identity
}

/// By the kubeconfig's path, the entry that is picked, and its content where the stack writes it.
fn by_kubeconfig(provider: &Provider, stack: &Stack, links: &Links<'_>) -> Identity {
    let settings = &provider.settings;
    let path = own_path(provider).map(Value::text).unwrap_or_default();
    let file = links.resolve(&path, role::FILE).into_iter().next();
    let picked = settings.cluster.clone().or(settings.context.clone());

    let mut clues = Vec::new();
    if let Some(file) = file {
        clues.extend(file.values(attribute::CONTENT).cloned());
    }
    clues.push(path);
    clues.extend(picked.map(Value::text));

    let identifiers = by_origin(&Value::list(clues), stack, links).identifiers;
    let wiring = match file {
        Some(file) if !identifiers.is_empty() => Wiring::WrittenFile(file.site.node()),
        _ => Wiring::Direct,
    };
    Identity {
        identifiers,
        wiring,
    }
}

/// By the one cluster that a value is computed from. Several tell nothing.
fn by_origin(value: &Value, stack: &Stack, links: &Links<'_>) -> Identity {
    let mut built = links.resolve(value, role::CLUSTER);
    if built.len() > 1 {
        let sources = links.sources(value);
        built.retain(|cluster| {
            sources
                .iter()
                .any(|source| source.instance.node == cluster.site.node())
        });
    }
    if !built.is_empty() {
        // A block and its alternative, of which one is switched off, are still one cluster.
        let unconditional = built
            .iter()
            .filter(|cluster| cluster.site.instance.guards.is_empty());
        if unconditional.count() > 1 {
            return Identity::direct(Vec::new());
        }
        return Identity::direct(built.into_iter().map(Identifier::of_resource).collect());
    }
    if let [lookup] = links.resolve(value, role::CLUSTER_LOOKUP)[..] {
        return by_lookup(lookup, stack, links);
    }
    if let [other] = links.resolve(value, role::OTHER_CLUSTER)[..] {
        return Identity::direct(vec![Identifier::of_resource(other)]);
    }
    match unread_modules_in(value, stack)[..] {
        [module] => Identity::direct(vec![Identifier::Module(module)]),
        _ => Identity::direct(Vec::new()),
    }
}

fn by_lookup(lookup: Item<'_, Resource>, stack: &Stack, links: &Links<'_>) -> Identity {
    let node = lookup.site.node();
    let mut identity = Identity::direct(Vec::new());
    if let [target] = &cluster_targets(&lookup, links)[..] {
        identity
            .identifiers
            .push(Identifier::Cluster(target.clone()));
        if matches!(target, LinkTarget::Instance(..))
            && stack.graph[node].kind == NodeKind::Data
            && !lookup.plays(role::CLUSTER_CREDENTIALS)
        {
            identity.wiring = Wiring::Lookup(node);
        }
    }
    identity.identifiers.push(Identifier::of_resource(lookup));
    identity
}

fn unread_modules_in(value: &Value, stack: &Stack) -> Vec<NodeId> {
    let mut modules = Vec::new();
    stack.symbols.walk(value, |_, origin| {
        if let Some(&Origin::Attribute { node, .. }) = origin
            && stack.graph[node].kind == NodeKind::UnreadModule
        {
            modules.push(node);
        }
        true
    });
    modules.dedup();
    modules
}

/// The clusters that an object's link names, also by way of a data source.
pub fn cluster_targets(member: &Resource, links: &Links<'_>) -> Vec<LinkTarget> {
    if !member.plays(role::CLUSTER_LOOKUP)
        && let Some(lookup) = links
            .follow(member, attribute::CLUSTER, role::CLUSTER_LOOKUP)
            .first()
    {
        return links.targets(lookup, attribute::CLUSTER, role::CLUSTER);
    }
    links.targets(member, attribute::CLUSTER, role::CLUSTER)
}
