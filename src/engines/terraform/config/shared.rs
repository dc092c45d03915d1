//! Loads a module once for all the roots that call it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::ModuleConfig;
use super::files::load;
use crate::engines::Workspace;
use crate::engines::terraform::checkout::Checkouts;
use crate::engines::terraform::environments::Listings;
use crate::engines::terragrunt::Units;
use crate::model::yaml;

/// What the roots of a run find out once. All paths are real.
#[derive(Debug, Default)]
pub struct Modules {
    /// As they were last read: on disk, or with the edits of a trial.
    loaded: Mutex<FxHashMap<PathBuf, Arc<ModuleConfig>>>,
    generators: Mutex<FxHashMap<PathBuf, bool>>,
    pub(in crate::engines::terraform) listings: Listings,
    pub(in crate::engines::terraform) checkouts: Checkouts,
    pub(in crate::engines) units: Units,
    pub(in crate::engines) yaml: yaml::Cache,
}

impl Modules {
    /// For the files of a commit of `work_tree` that were exported to `copy`.
    pub fn of_copy(copy: &Path, work_tree: &Path) -> Self {
        Self {
            checkouts: Checkouts::of_copy(copy, work_tree),
            units: Units::of_copy(copy, work_tree),
            ..Self::default()
        }
    }

    /// Whether a repository uses a tool that generates Terraform files.
    pub fn has_generator(&self, repository: &Path, search: impl FnOnce() -> bool) -> bool {
        let mut known = self
            .generators
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *known.entry(repository.to_owned()).or_insert_with(search)
    }
}

/// As `load`, once for all the roots and environments that read the same files.
pub fn load_shared(workspace: &Workspace, directory: &Path) -> Arc<ModuleConfig> {
    let modules = || {
        workspace
            .modules
            .loaded
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let known = modules().get(directory).cloned();
    if let Some(config) = known
        && config
            .files
            .iter()
            .all(|it| workspace.sources.is_current(&it.source))
    {
        return config;
    }
    let config = Arc::new(load(workspace, directory));
    // What may be read grows during a run.
    if config.unread.is_empty() {
        modules().insert(directory.to_owned(), config.clone());
    }
    config
}
