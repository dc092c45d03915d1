//! A stack's objects, indexed so that rules find suppliers by lookup rather than by search.

mod files;
mod makers;
mod retry;
mod rights;
mod services;

use std::cell::OnceCell;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use self::files::{Files, describe_writer};
pub use self::makers::{BUILT_IN_NAMESPACES, Found, Makers};
use super::Settings;
use super::matcher::Walker;
use crate::base::version;
use crate::catalogue::clouds::{CLOUDS, Cloud, cloud_of};
use crate::catalogue::need::NeedSpec;
use crate::model::mention::{ImageUse, Mention};
use crate::model::object::{Definitions, Kube, Release, Selector, Spec, UnknownChart, Webhook};
use crate::model::resource::Resource;
use crate::model::{Behaviour, Name, NodeKind, Object, Provider, Stack};
use crate::scope::{ClusterId, Clusters, Item, Links, Scope, Site};

pub struct Inventory<'a> {
    pub stack: &'a Stack,
    pub settings: &'a Settings,
    pub behaviour: Behaviour,
    pub links: &'a Links<'a>,
    /// It remembers where values lead, for the needs of all rules.
    pub walker: Walker<'a>,
    pub clusters: &'a Clusters,
    pub sites: &'a [Site<'a>],
    /// The resources that a Kubernetes provider manages.
    pub managed_in_cluster: Vec<(Site<'a>, &'a Provider)>,

    pub kubes: Vec<Item<'a, Kube>>,
    /// Those of `kubes` that are of a custom kind.
    pub custom_resources: Vec<Item<'a, Kube>>,
    /// Those of `kubes` that name other objects: workloads, bindings and claims.
    pub referrers: Vec<Item<'a, Kube>>,
    pub releases: Vec<Item<'a, Release>>,
    pub unknown_charts: Vec<Item<'a, UnknownChart>>,
    pub webhooks: Vec<Item<'a, Webhook>>,
    /// Controllers, each with what it sets a finalizer on.
    pub finalizers: Vec<Item<'a, Selector>>,
    /// Volume provisioners, each with its name.
    pub provisioners: Vec<Item<'a, SmolStr>>,
    pub mentions: Vec<Item<'a, Mention>>,
    pub images: Vec<Item<'a, ImageUse>>,
    pub files: Files<'a>,
    pub makers: Makers<'a>,
    pub clouds: Vec<Item<'a, Resource>>,
    /// The catalogue's needs for the clouds of the stack.
    pub needs: Vec<&'a NeedSpec>,
    /// The objects that have no list of their own.
    pub others: Vec<Item<'a, Object>>,

    definitions: FxHashMap<Option<ClusterId>, Vec<Item<'a, Definitions>>>,
    by_name: FxHashMap<ObjectName, Vec<Item<'a, Kube>>>,
    bindings_by_subject: FxHashMap<&'a Name, Vec<Item<'a, Kube>>>,
    workloads_by_label: OnceCell<services::ByLabel<'a>>,
    /// By provider.
    on_helm_2: Vec<bool>,
}

/// What tells one Kubernetes object from all others.
#[derive(PartialEq, Eq, Hash)]
struct ObjectName {
    cluster: Option<ClusterId>,
    kind: SmolStr,
    namespace: Option<Name>,
    name: Name,
}

impl ObjectName {
    fn new(beside: Site<'_>, kind: &str, namespace: Option<Name>, name: &Name) -> Self {
        Self {
            cluster: beside.cluster,
            kind: kind.into(),
            namespace,
            name: name.clone(),
        }
    }
}

/// The custom resources of one kind in one cluster.
pub struct CustomKind<'a> {
    pub objects: Vec<Item<'a, Kube>>,
    /// What installs its CRD. Those that certainly do are first.
    pub installers: Vec<Item<'a, Definitions>>,
}

fn clouds_in(links: &Links<'_>) -> Vec<&'static Cloud> {
    let is_used = |cloud: &&Cloud| {
        links
            .kinds()
            .filter_map(cloud_of)
            .any(|it| it.name == cloud.name)
    };
    CLOUDS.iter().filter(is_used).collect()
}

fn is_helm_2(provider: &Provider) -> bool {
    let is_early = |allowed: &String| version::within(allowed, "<1") == Some(true);
    provider.kind == "helm"
        && (provider.settings.tiller.is_some() || provider.version.as_ref().is_some_and(is_early))
}

impl<'a> Inventory<'a> {
    pub fn new(scope: &'a Scope<'a>, settings: &'a Settings) -> Self {
        let stack = scope.stack;
        let mut inventory = Self {
            stack,
            settings,
            behaviour: stack.engine.behaviour(),
            links: &scope.links,
            walker: Walker::new(&scope.links),
            clusters: &scope.clusters,
            sites: &scope.sites,
            managed_in_cluster: Vec::new(),
            kubes: Vec::new(),
            custom_resources: Vec::new(),
            referrers: Vec::new(),
            releases: Vec::new(),
            unknown_charts: Vec::new(),
            webhooks: Vec::new(),
            finalizers: Vec::new(),
            provisioners: Vec::new(),
            clouds: Vec::new(),
            mentions: Vec::new(),
            images: Vec::new(),
            files: Files::new(stack),
            makers: Makers::default(),
            needs: settings.catalogue.needs(clouds_in(&scope.links)).collect(),
            others: Vec::new(),
            definitions: FxHashMap::default(),
            by_name: FxHashMap::default(),
            bindings_by_subject: FxHashMap::default(),
            workloads_by_label: OnceCell::new(),
            on_helm_2: stack.providers.iter().map(is_helm_2).collect(),
        };
        // A table that grows leaves its old copies behind, which shows in the peak of a large plan.
        let objects = stack.instances.iter().flat_map(|it| it.objects.iter());
        let kubes = objects.filter(|it| matches!(it, Object::Kube(_))).count();
        inventory.kubes.reserve_exact(kubes);
        inventory.by_name.reserve(kubes);
        for &site in &scope.sites {
            inventory.add(site);
        }
        inventory.makers = Makers::new(&inventory);
        inventory
    }

    fn add(&mut self, site: Site<'a>) {
        if *self.stack.graph[site.node()].kind.as_block() == NodeKind::Resource
            && let Some(provider) = self.provider(site)
            && provider.talks_to_cluster()
        {
            self.managed_in_cluster.push((site, provider));
        }
        for object in site.instance.objects.iter() {
            match object {
                Object::Kube(object) => self.add_kube(site, object),
                Object::Release(object) => self.releases.push(Item { site, object }),
                Object::UnknownChart(object) => self.unknown_charts.push(Item { site, object }),
                Object::Webhook(object) => self.webhooks.push(Item { site, object }),
                Object::Finalizer(object) => self.finalizers.push(Item { site, object }),
                Object::Provisioner(object) => self.provisioners.push(Item { site, object }),
                Object::Cloud(object) => self.clouds.push(Item { site, object }),
                Object::Mention(object) => self.mentions.push(Item { site, object }),
                Object::Image(object) => self.images.push(Item { site, object }),
                Object::File(object) => self.files.add(Item { site, object }),
                Object::Definitions(object) => {
                    let in_cluster = self.definitions.entry(site.cluster).or_default();
                    in_cluster.push(Item { site, object });
                }
                _ => self.others.push(Item { site, object }),
            }
        }
    }

    fn add_kube(&mut self, mut site: Site<'a>, object: &'a Kube) {
        site.retained |= object.kept;
        let kube = Item { site, object };
        self.kubes.push(kube);
        if object.is_custom() {
            self.custom_resources.push(kube);
        }
        if matches!(
            object.spec,
            Spec::Workload(_) | Spec::Binding(_) | Spec::Claim { .. }
        ) {
            self.referrers.push(kube);
        }
        if let Some(name) = &object.name {
            let key = ObjectName::new(site, &object.kind, self.namespace(kube), name);
            // Nearly every name has one bearer, and a vector would make room for four.
            let bearers = self.by_name.entry(key);
            bearers.or_insert_with(|| Vec::with_capacity(1)).push(kube);
        }
        if let Spec::Workload(pods) = &object.spec {
            let images = pods.images.iter();
            self.images
                .extend(images.map(|object| Item { site, object }));
        }
        if let Spec::Binding(binding) = &object.spec {
            for account in &binding.accounts {
                self.bindings_by_subject
                    .entry(&account.name)
                    .or_default()
                    .push(kube);
            }
        }
    }

    /// The objects with exactly this name in the cluster of `beside`. `namespace` is `None` for a
    /// kind that has none.
    pub fn named(
        &self,
        beside: Site<'a>,
        kind: &str,
        namespace: Option<Name>,
        name: &Name,
    ) -> &[Item<'a, Kube>] {
        let key = ObjectName::new(beside, kind, namespace, name);
        self.by_name.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn provider(&self, site: Site<'a>) -> Option<&'a Provider> {
        site.instance.provider.map(|id| self.stack.provider(id))
    }

    /// `None` for a kind that has no namespace.
    pub fn namespace(&self, kube: Item<'a, Kube>) -> Option<Name> {
        kube.namespaced
            .then(|| self.or_default_namespace(kube.site, kube.namespace.as_ref()))
    }

    pub fn release_namespace(&self, release: Item<'a, Release>) -> Name {
        self.or_default_namespace(release.site, release.namespace.as_ref())
    }

    /// The namespace that is written, or else the one that the provider sets, or else `default`.
    pub fn or_default_namespace(&self, site: Site<'a>, written: Option<&Name>) -> Name {
        written
            .or_else(|| self.provider(site)?.settings.namespace.as_ref())
            .cloned()
            .unwrap_or_else(|| "default".into())
    }

    pub fn release_of(&self, site: Site<'a>) -> Option<&'a Release> {
        site.instance
            .objects
            .iter()
            .rev()
            .find_map(|object| match object {
                Object::Release(release) => Some(&**release),
                _ => None,
            })
    }

    /// Helm 2 always creates a release's namespace if it is missing, unless the input must declare
    /// its namespaces.
    pub fn creates_namespace(&self, release: Item<'a, Release>) -> bool {
        let provider = release.site.instance.provider;
        let on_helm_2 = provider.is_some_and(|id| self.on_helm_2[id.0 as usize]);
        release.creates_namespace || on_helm_2 && !self.behaviour.self_contained
    }

    pub fn custom_kinds(&self) -> Vec<CustomKind<'a>> {
        let mut kinds = IndexMap::new();
        for &kube in &self.custom_resources {
            let key = (kube.site.cluster, &kube.object.group, &kube.object.kind);
            let kind = kinds.entry(key).or_insert_with(|| CustomKind {
                objects: Vec::new(),
                installers: self.installers_of(kube),
            });
            kind.objects.push(kube);
        }
        kinds.into_values().collect()
    }

    pub fn all_definitions(&self) -> impl Iterator<Item = &Item<'a, Definitions>> {
        self.definitions.values().flatten()
    }

    fn installers_of(&self, kube: Item<'a, Kube>) -> Vec<Item<'a, Definitions>> {
        let in_cluster = self
            .definitions
            .get(&kube.site.cluster)
            .into_iter()
            .flatten();
        let mut installers: Vec<_> = in_cluster
            .filter(|definitions| definitions.kinds.matches(&kube))
            .copied()
            .collect();
        installers.sort_by_key(|installer| !installer.certain);
        installers
    }
}
