//! The clusters and accounts of one root, marked so that other roots can tell them again.
//!
//! What only the environment chooses gets no mark, and so is shared with nobody.

use indexmap::IndexMap;

use super::names::Names;
use super::paths;
use crate::catalogue::clouds::provider_of;
use crate::finding::{Mark, SharedScope};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Name, Provider, ProviderId};
use crate::rules::Sharing;
use crate::scope::{ClusterId, Item, Scope, account_inside, host, last_name, own_path};

type Cloud<'a> = Item<'a, Resource>;

/// Where a pod finds the API of whichever cluster it runs in.
const OWN_CLUSTER: &str = "kubernetes.default";
const AWS: &str = "aws";
const GOOGLE: &str = "google";
const RESOURCE_GROUP: &str = "resource_group_name";

#[derive(PartialEq, Eq, Hash)]
enum Id {
    Cluster(ClusterId),
    Account(Vec<Name>),
}

pub struct Scopes<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) names: Names<'a>,
    all: IndexMap<Id, SharedScope>,
}

impl<'a> Scopes<'a> {
    pub fn of(scope: &'a Scope<'a>) -> Self {
        let mut scopes = Self {
            scope,
            names: Names::new(scope.stack),
            all: IndexMap::new(),
        };
        // A library is never applied by itself.
        if !scope.stack.library {
            scopes.mark_providers();
            scopes.mark_clusters();
        }
        scopes
    }

    /// Which kinds of need another root could meet.
    pub fn sharing(&self) -> Sharing {
        let links = &self.scope.links;
        let mut items = links.kinds().flat_map(|kind| links.all(kind));
        Sharing {
            clusters: !self.all.is_empty(),
            clouds: !self.scope.stack.library && items.any(|it| self.account(it, None).is_some()),
        }
    }

    pub(super) fn of_cluster(&self, cluster: Option<ClusterId>) -> Option<usize> {
        self.all.get_index_of(&Id::Cluster(cluster?))
    }

    /// The account or project of a resource. `project` is the one that it asks for, if another.
    pub(super) fn of_cloud(&mut self, item: Cloud<'a>, project: Option<&Name>) -> Option<usize> {
        let account = self.account(item, project)?;
        let entry = self.all.entry(Id::Account(account.clone()));
        let position = entry.index();
        entry.or_insert_with(|| SharedScope {
            marks: vec![Mark::Account(account)],
            is_built_here: false,
        });
        Some(position)
    }

    pub(super) fn finish(self) -> Vec<SharedScope> {
        self.all.into_values().collect()
    }

    pub(super) fn provider(&self, item: Cloud<'a>) -> Option<&'a Provider> {
        Some(self.scope.stack.provider(item.site.instance.provider?))
    }

    /// The cloud's name, then what chooses the account in it.
    pub(super) fn account(&self, item: Cloud<'a>, project: Option<&Name>) -> Option<Vec<Name>> {
        let cloud = self.cloud_of(item)?;
        let mut stated: Vec<Name> = self
            .stated_account(item, project)
            .into_iter()
            .collect::<Option<_>>()?;
        // Several roles and profiles may lead into one account, so its number decides.
        if let Some(number) = stated.iter().find_map(account_number) {
            stated = vec![number];
        }
        if stated.iter().all(|it| it.is("default")) {
            return None;
        }
        let shared = stated.iter().map(|name| self.names.text(name));
        [Some(cloud.into())].into_iter().chain(shared).collect()
    }

    /// A part of an unread module may have no type.
    fn cloud_of(&self, item: Cloud<'a>) -> Option<&'a str> {
        match item.object.type_name.as_str() {
            "" if item.plays(role::API_ENABLER) => Some(GOOGLE),
            "" => Some(self.provider(item)?.kind.trim_end_matches("-beta")),
            type_name => Some(provider_of(type_name)),
        }
    }

    /// Empty if only the environment chooses it. `None` is a setting that cannot be compared.
    fn stated_account(&self, item: Cloud<'a>, project: Option<&Name>) -> Vec<Option<Name>> {
        let settings = self.provider(item).map(|provider| &provider.settings);
        if self.cloud_of(item) == Some(GOOGLE) {
            let project = project
                .cloned()
                .or_else(|| item.name_at(attribute::PROJECT));
            let project = project.or_else(|| settings?.project.clone());
            return project.iter().map(|it| Some(last_name(it))).collect();
        }
        let mut stated = settings.map(|it| it.account.clone()).unwrap_or_default();
        if self.cloud_of(item) == Some(AWS) {
            let unit = self.scope.stack.states.unit.iter();
            stated.extend(unit.filter_map(|it| it.iam_role.clone()).map(Some));
        }
        stated
    }

    fn mark(&mut self, cluster: ClusterId, marks: impl IntoIterator<Item = Mark>) {
        for mark in marks {
            let scope = self.all.entry(Id::Cluster(cluster)).or_default();
            if !scope.marks.contains(&mark) {
                scope.marks.push(mark);
            }
        }
    }

    fn mark_providers(&mut self) {
        let scope = self.scope;
        for (provider, id) in scope.stack.providers.iter().zip(0..) {
            if provider.talks_to_cluster() {
                let mark = self.connection(provider);
                self.mark(scope.clusters.of_provider(ProviderId(id)), mark);
            }
        }
    }

    fn connection(&self, provider: &Provider) -> Option<Mark> {
        let settings = &provider.settings;
        let output = |name: &Name| self.names.only_output(name).map(Mark::Output);
        if let Some(endpoint) = settings.endpoint.clone().or(settings.opaque.to_name()) {
            let host = host(&endpoint);
            if host.is("") || host.raw().starts_with(OWN_CLUSTER) {
                return None;
            }
            return output(&host).or_else(|| self.names.text(&host).map(Mark::Endpoint));
        }
        let entry = settings.cluster.as_ref().or(settings.context.as_ref());
        let entry = entry.filter(|name| !name.is(""));
        let path = own_path(provider).filter(|name| !name.is(""));
        if let Some(mark) = output(entry.or(path.as_ref())?) {
            return Some(mark);
        }
        let shared = |name: Option<&Name>| match name {
            Some(name) => self.names.text(name).map(Some),
            None => Some(None),
        };
        let path = path.map(|it| paths::from_root(self.scope.stack, &it));
        Some(Mark::Kubeconfig {
            path: shared(path.as_ref())?,
            entry: shared(entry)?,
        })
    }

    /// By the names of the clusters that the root builds, looks up or adds parts to.
    fn mark_clusters(&mut self) {
        let Scope {
            links, clusters, ..
        } = self.scope;
        for built in links.all(role::CLUSTER) {
            let Some(cluster) = clusters.of_cluster(built) else {
                continue;
            };
            self.all
                .entry(Id::Cluster(cluster))
                .or_default()
                .is_built_here = true;
            let endpoint = built.name_at(attribute::ENDPOINT);
            let endpoint = endpoint.and_then(|it| self.names.text(&host(&it)));
            let mut marks = Vec::from_iter(endpoint.map(Mark::Endpoint));
            marks.extend(built.names.iter().filter_map(|it| self.named(built, it)));
            self.mark(cluster, marks);
        }
        for kind in [role::CLUSTER_LOOKUP, role::POOL, role::ADDON] {
            for member in links.all(kind) {
                let cluster = match kind {
                    role::CLUSTER_LOOKUP => clusters.of_cluster(member),
                    _ => clusters.of_member(member, links).first().copied(),
                };
                if let Some((cluster, name)) = cluster.zip(member.name_at(attribute::CLUSTER)) {
                    let mark = self.named(member, &last_name(&name));
                    self.mark(cluster, mark);
                }
            }
        }
    }

    /// The mark of the cluster that `item` calls by a name.
    fn named(&self, item: Cloud<'a>, name: &Name) -> Option<Mark> {
        if let Some(output) = self.names.only_output(name) {
            return Some(Mark::Output(output));
        }
        let settings = self.provider(item).map(|provider| &provider.settings);
        let mut parts = vec![self.names.text(name)?];
        if !self.stated_account(item, None).is_empty() {
            parts.extend(self.account(item, None)?);
        }
        let region = settings.and_then(|it| it.region.clone());
        for place in region.into_iter().chain(item.name_at(RESOURCE_GROUP)) {
            parts.push(self.names.text(&place)?);
        }
        Some(Mark::Cluster(parts))
    }
}

fn account_number(setting: &Name) -> Option<Name> {
    let number = account_inside(setting).unwrap_or_else(|| setting.clone());
    let digits = number.known()?;
    (digits.len() == 12 && digits.bytes().all(|it| it.is_ascii_digit())).then_some(number)
}
