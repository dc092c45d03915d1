//! Tells which provider configurations and cloud resources are one cluster.

mod grouping;
mod identifiers;
mod kubeconfig;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::identifiers::host;
use self::identifiers::{Identifier, cluster_targets};
pub use self::kubeconfig::own_path;
use super::links::clouds;
use super::{Item, LinkTarget, Links, Site};
use crate::model::resource::{Resource, role};
use crate::model::{Instance, NodeId, ProviderId, Stack};

/// Means something only within one stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClusterId(usize);

/// How a provider configuration comes by its cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wiring {
    Direct,
    /// Through a data source that reads a cluster which the stack builds.
    Lookup(NodeId),
    /// Through a kubeconfig that the stack writes.
    WrittenFile(NodeId),
    /// Through whatever the machine's own configuration points at.
    Ambient,
}

pub struct Clusters {
    /// Each set is one cluster. The first elements are the providers, by their ids.
    sets: UnionFind<usize>,
    /// The other elements of `sets`.
    identifiers: FxHashMap<Identifier, usize>,
    /// By provider.
    wiring: Vec<Wiring>,
    /// The providers that name no cluster, and were placed in one by inference.
    assumed: FxHashSet<ProviderId>,
    /// Where commands go: the one cluster that providers talk to, or else the machine's own.
    of_commands: Option<ClusterId>,
}

impl Clusters {
    pub fn of_provider(&self, provider: ProviderId) -> ClusterId {
        ClusterId(self.sets.find(provider.0 as usize))
    }

    pub fn wiring(&self, provider: ProviderId) -> Wiring {
        self.wiring[provider.0 as usize]
    }

    pub fn of_cluster(&self, cluster: Item<'_, Resource>) -> Option<ClusterId> {
        self.identified_by(&Identifier::of_resource(cluster))
    }

    /// The clusters that a pool, add-on or grant may belong to.
    pub fn of_member(&self, member: Item<'_, Resource>, links: &Links<'_>) -> Vec<ClusterId> {
        let in_same_module = links.in_same_module(member.site.instance, role::CLUSTER);
        let targets = if in_same_module.is_empty() {
            cluster_targets(&member, links)
        } else {
            in_same_module.into_iter().map(LinkTarget::of).collect()
        };
        targets
            .into_iter()
            .filter_map(|target| self.identified_by(&Identifier::Cluster(target)))
            .collect()
    }

    pub(super) fn locate<'a>(
        &self,
        instance: &'a Instance,
        stack: &Stack,
        links: &Links<'_>,
    ) -> Site<'a> {
        let mut site = Site::outside_clusters(instance);
        if let Some(addon) = clouds(instance).find(|cloud| cloud.plays(role::ADDON)) {
            site.cluster = self.of_member(addon, links).first().copied();
        } else if let Some(provider) = instance.provider
            && stack.provider(provider).talks_to_cluster()
        {
            site.cluster = Some(self.of_provider(provider));
            site.cluster_is_assumed = self.assumed.contains(&provider);
        } else {
            site.cluster = self.of_commands;
        }
        site
    }

    fn identified_by(&self, identifier: &Identifier) -> Option<ClusterId> {
        let element = *self.identifiers.get(identifier)?;
        Some(ClusterId(self.sets.find(element)))
    }
}
