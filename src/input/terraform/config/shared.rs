//! Loads a module once for all the roots that call it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Config;
use super::files::load;
use crate::input::Workspace;

/// The modules that have been loaded as they are on disk, by their real paths.
#[derive(Debug, Default)]
pub struct Modules(Mutex<FxHashMap<PathBuf, Arc<Config>>>);

/// As `load`, for a module that is called.
pub fn load_shared(workspace: &Workspace, directory: &Path) -> Arc<Config> {
    let modules = || workspace.modules.0.lock().unwrap_or_else(PoisonError::into_inner);
    let is_as_on_disk = |config: &Arc<Config>| !config.files.iter().any(|it| workspace.sources.is_overlaid(&it.source));
    if let Some(config) = modules().get(directory).filter(|config| is_as_on_disk(config)) {
        return config.clone();
    }
    let config = Arc::new(load(workspace, directory));
    // What may be read grows during a run.
    if is_as_on_disk(&config) && config.unread.is_empty() {
        modules().insert(directory.to_owned(), config.clone());
    }
    config
}
