//! What `terraform init` leaves beside a root: the modules it fetched, and the provider versions it chose.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use smol_str::SmolStr;

use super::config::{files, provider_source};
use crate::input::Workspace;
use crate::knowledge::version;

#[derive(Debug, Default)]
pub struct Downloads(FxHashMap<String, Entry>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    key: String,
    #[serde(default)]
    source: String,
    version: Option<String>,
    dir: String,
}

impl Downloads {
    /// Without a readable list, no module counts as downloaded, and each is reported as such.
    pub fn read(workspace: &Workspace, root: &Path) -> Self {
        let file = workspace.sources.read(&root.join(".terraform/modules/modules.json")).ok();
        let manifest = file.and_then(|file| serde_json::from_str::<Manifest>(&file.text).ok());
        let entries = manifest.into_iter().flat_map(|manifest| manifest.modules);
        Self(entries.map(|entry| (entry.key.clone(), entry)).collect())
    }

    /// Where the module with this address lies, relative to the root, unless the call has changed since.
    pub fn directory(&self, address: &str, source: &str, constraint: Option<&str>) -> Option<PathBuf> {
        let calls: Vec<_> = address.split('.').skip(1).step_by(2).collect();
        let entry = self.0.get(&calls.join("."))?;
        let other_version = constraint
            .zip(entry.version.as_ref())
            .is_some_and(|(constraint, fetched)| version::within(constraint, &format!("={fetched}")) == Some(false));
        let is_current = !other_version && revision(source) == revision(&entry.source);
        is_current.then(|| entry.dir.replace('\\', "/").into())
    }
}

/// `init` rewrites a source address, but keeps the revision that it names.
fn revision(source: &str) -> Option<&str> {
    source.split(['?', '&']).find_map(|part| part.strip_prefix("ref="))
}

/// The version of each provider in the lock file, by source address.
pub fn locked_versions(workspace: &Workspace, root: &Path) -> FxHashMap<SmolStr, String> {
    let Ok(file) = files::parse(workspace, &root.join(".terraform.lock.hcl")) else { return FxHashMap::default() };
    let locked = file.body.blocks_of("provider").filter_map(|block| {
        Some((provider_source(block.labels.first()?), block.body.attribute("version")?.value.as_text()?.to_owned()))
    });
    locked.collect()
}
