//! Facts about clouds, charts, registry modules and providers, embedded as data.

mod address;
mod chart;
#[cfg(test)]
mod cloud_tests;
pub mod clouds;
mod condition;
pub mod containers;
mod credentials;
mod embedded;
mod module;
pub mod need;
pub mod path;
pub mod providers;
pub mod public_charts;
mod recipe;
#[cfg(test)]
mod tests;
pub mod types;

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use address::{archive_version, chart_home, chart_name, is_archive, module_address};
pub use chart::*;
pub use condition::{Condition, Content, Subject};
pub use credentials::is_credential_file;
#[cfg(test)]
pub use embedded::modules as built_in_modules;
pub use module::*;
use need::NeedSpec;
pub use recipe::Recipe;

/// What a team adds in its configuration file.
#[derive(Debug, Default)]
pub struct OwnEntries {
    pub charts: Vec<Chart>,
    pub modules: Vec<RegistryModule>,
    pub needs: Vec<NeedSpec>,
}

/// The embedded facts, with a team's own in front.
#[derive(Debug, Default)]
pub struct Catalogue {
    own: OwnEntries,
    recipes: RwLock<FxHashMap<SmolStr, Option<Arc<Recipe>>>>,
    /// The built-in entry for each source that was asked for.
    modules: RwLock<FxHashMap<SmolStr, Option<&'static RegistryModule>>>,
}

impl Catalogue {
    pub fn new(own: OwnEntries) -> Self {
        Self {
            own,
            ..Self::default()
        }
    }

    /// The team's own needs, and the built-in ones that they do not replace. Only the given clouds'
    /// are read.
    pub fn needs(
        &self,
        clouds: impl IntoIterator<Item = &'static clouds::Cloud>,
    ) -> impl Iterator<Item = &NeedSpec> {
        let built_in = clouds.into_iter().flat_map(|cloud| cloud.needs.iter());
        let built_in = built_in.chain(clouds::OTHER_NEEDS.iter());
        let is_kept = |need: &&NeedSpec| self.own.needs.iter().all(|own| own.id != need.id);
        self.own.needs.iter().chain(built_in.filter(is_kept))
    }

    /// What is read of a type. `None` if nothing is known of it.
    pub fn recipe(&self, type_name: &str) -> Option<Arc<Recipe>> {
        remembered(&self.recipes, type_name, || {
            let needs = self.needs(clouds::cloud_of(type_name));
            Recipe::of(type_name, needs).map(Arc::new)
        })
    }

    /// `reference` is a chart as a release names it: `name`, `repo/name`, an OCI address or an
    /// archive's URL. A directory can only be a team's own chart: `./cert-manager` often holds just
    /// the issuers.
    pub fn chart(&self, reference: &str, repository: Option<&str>) -> Option<&Chart> {
        let repository = repository.unwrap_or_default();
        let is_local = address::is_directory(reference) || address::is_directory(repository);
        let public = || {
            let named = public_charts::called(address::chart_name(reference));
            find_chart(named.into_iter(), reference, repository)
        };
        find_chart(self.own.charts.iter(), reference, repository)
            .or_else(|| if is_local { None } else { public() })
    }

    /// A managed add-on, such as EKS's `aws-ebs-csi-driver`.
    pub fn addon(&self, name: &str) -> Option<&Chart> {
        self.own
            .charts
            .iter()
            .chain(public_charts::called(name))
            .find(|chart| chart.addons.iter().any(|it| it == name))
    }

    /// `source` is a registry address or a git address of the same module, with or without `?ref=`.
    pub fn module(&self, source: &str) -> Option<&RegistryModule> {
        let public = || embedded::module(&address::registry_address(source)?);
        self.own_module(source)
            .or_else(|| remembered(&self.modules, source, public))
    }

    /// The team's own entry. Its addresses are in the form that `module_address` gives.
    pub fn own_module(&self, source: &str) -> Option<&RegistryModule> {
        let address = module_address(source);
        let mut modules = self.own.modules.iter();
        modules.find(|module| module.addresses.contains(&address))
    }

    /// The service that a Google resource type needs, such as `pubsub.googleapis.com`.
    pub fn google_api(&self, resource_type: &str) -> Option<&'static str> {
        let managed = resource_type.strip_prefix("data.").unwrap_or(resource_type);
        if !managed.starts_with("google_") {
            return None;
        }
        let longest = Some(managed);
        let mut prefixes =
            std::iter::successors(longest, |prefix| Some(prefix.rsplit_once('_')?.0));
        prefixes
            .find_map(|prefix| embedded::GOOGLE_APIS.get(prefix))?
            .as_deref()
    }
}

fn remembered<T: Clone>(
    known: &RwLock<FxHashMap<SmolStr, T>>,
    key: &str,
    find: impl FnOnce() -> T,
) -> T {
    if let Some(found) = known
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(key)
    {
        return found.clone();
    }
    let found = find();
    let mut known = known.write().unwrap_or_else(PoisonError::into_inner);
    known.insert(key.into(), found.clone());
    found
}

/// An entry for the release's repository wins over one for any repository.
fn find_chart<'a>(
    charts: impl Iterator<Item = &'a Chart> + Clone,
    reference: &str,
    repository: &str,
) -> Option<&'a Chart> {
    let name = address::chart_name(reference);
    let mut named =
        charts.filter(|chart| chart.name == name || chart.aliases.iter().any(|it| it == name));
    let is_origin = |text: &String| repository.contains(text) || reference.contains(text);
    let from_repository = named
        .clone()
        .find(|chart| chart.repositories.iter().any(is_origin));
    from_repository.or_else(|| named.find(|chart| chart.repositories.is_empty()))
}

/// Whether Kubernetes itself serves an API group. The core group is empty.
pub fn is_builtin_group(group: &str) -> bool {
    embedded::KUBERNETES.builtin_groups.contains(group)
}

/// Whether managed clusters bring an API group's CRDs themselves.
pub fn is_platform_group(group: &str) -> bool {
    let is_within = |domain: &String| {
        group
            .strip_suffix(domain)
            .is_some_and(|it| it.is_empty() || it.ends_with('.'))
    };
    embedded::KUBERNETES.platform_domains.iter().any(is_within)
}

/// Whether a kind, built in or of a known chart, lives outside namespaces.
pub fn is_cluster_scoped(kind: &str) -> bool {
    embedded::KUBERNETES.cluster_scoped.contains(kind)
}
