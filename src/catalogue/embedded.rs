//! The files under `data/`. Each table is parsed once, when it is first asked.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::RegistryModule;
use super::providers::ProviderFacts;

const MODULE_FILES: &[&str] = &[
    include_str!("data/modules/aws.toml"),
    include_str!("data/modules/aws-named.toml"),
    include_str!("data/modules/azure.toml"),
    include_str!("data/modules/azure-named.toml"),
    include_str!("data/modules/blueprints.toml"),
    include_str!("data/modules/eks.toml"),
    include_str!("data/modules/google.toml"),
    include_str!("data/modules/google-named.toml"),
    include_str!("data/modules/helm.toml"),
];

static MODULES: [OnceLock<Vec<RegistryModule>>; MODULE_FILES.len()] =
    [const { OnceLock::new() }; MODULE_FILES.len()];

/// Only a file that holds the address is parsed.
pub fn module(address: &String) -> Option<&'static RegistryModule> {
    let quoted = format!("\"{address}\"");
    let holds = |text: &str| memchr::memmem::find(text.as_bytes(), quoted.as_bytes()).is_some();
    let files = (0..MODULE_FILES.len()).filter(|&file| holds(MODULE_FILES[file]));
    let mut modules = files.flat_map(modules_of);
    modules.find(|module| module.addresses.contains(address))
}

#[cfg(test)]
pub fn modules() -> impl Iterator<Item = &'static RegistryModule> {
    (0..MODULE_FILES.len()).flat_map(modules_of)
}

fn modules_of(file: usize) -> &'static [RegistryModule] {
    MODULES[file].get_or_init(|| {
        let ModuleFile { modules } = parse(MODULE_FILES[file]);
        for module in &modules {
            check_source(&module.source);
        }
        modules
    })
}

/// The API by prefix of the resource type. `None` is an exception to a shorter prefix.
pub static GOOGLE_APIS: LazyLock<FxHashMap<String, Option<String>>> = LazyLock::new(|| {
    let GoogleFile { exceptions, apis } = parse(include_str!("data/google-apis.toml"));
    let needs = apis
        .into_iter()
        .flat_map(|(api, prefixes)| prefixes.into_iter().map(move |it| (it, Some(api.clone()))));
    needs
        .chain(exceptions.into_iter().map(|prefix| (prefix, None)))
        .collect()
});

pub static PROVIDERS: LazyLock<ProviderFacts> =
    LazyLock::new(|| parse(include_str!("data/providers.toml")));

pub static KUBERNETES: LazyLock<Kubernetes> =
    LazyLock::new(|| parse(include_str!("data/kubernetes.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModuleFile {
    #[serde(rename = "module")]
    modules: Vec<RegistryModule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GoogleFile {
    exceptions: Vec<String>,
    apis: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Kubernetes {
    pub builtin_groups: FxHashSet<String>,
    pub platform_domains: Vec<String>,
    pub cluster_scoped: FxHashSet<String>,
}

#[expect(
    clippy::panic,
    reason = "no input reaches this text, and the tests parse all of it"
)]
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).unwrap_or_else(|error| panic!("embedded knowledge is invalid: {error}"))
}

/// A team's own entry may leave its source out, so the type cannot demand one.
pub(super) fn check_source(source: &str) {
    debug_assert!(
        source.contains('/') && source.contains(" at "),
        "{source:?} is not `OWNER/REPOSITORY at REVISION`"
    );
}
