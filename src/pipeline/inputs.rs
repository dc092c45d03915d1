//! The paths that the user named, and the targets in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::setup::bare_workspace;
use super::{Audit, STDIN};
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::engines::terraform::syntax::Parser;
use crate::engines::{self, Workspace};
use crate::model::Target;

/// Where targets are looked for in a directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Itself,
    /// In it, and in every directory below it.
    Below,
}

/// Files are opened before anything else, since a plan decides by its content which
/// root it belongs to, and so which `graph-audit.toml` applies.
pub struct Inputs {
    /// The real directory that each path belongs to: itself, a plan's source, or the one that holds
    /// it.
    pub directories: Vec<PathBuf>,
    pub notices: Vec<Problem>,
    /// Holds the files that were parsed to find a plan's root.
    pub parser: Arc<Parser>,
    source: Option<PathBuf>,
    opened: Mutex<FxHashMap<PathBuf, Result<Vec<Target>, Problem>>>,
}

impl Inputs {
    pub fn open(sources: &Sources, audit: &Audit, paths: &[PathBuf]) -> Self {
        let workspace = bare_workspace(sources.clone());
        let mut directories = Vec::new();
        let mut opened = FxHashMap::default();
        for path in paths {
            let joined = sources.base().join(path);
            if path != Path::new(STDIN) && joined.is_dir() {
                directories.extend(joined.canonicalize());
                continue;
            }
            // Units are read with the configuration file's settings, so they wait for those.
            if let Some(unit) = engines::terragrunt::directory_named_by(&joined) {
                directories.extend(unit.ancestors().find(|it| it.is_dir()).map(Path::to_owned));
                continue;
            }
            let open = || engines::targets(&workspace, path, audit.source.as_deref(), false);
            let targets = opened.entry(path.clone()).or_insert_with(open);
            directories.extend(
                targets
                    .iter()
                    .flatten()
                    .map(|target| home_of(target, audit).to_owned()),
            );
        }
        let mut notices = Vec::new();
        let is_unused = opened.values().all(|it| {
            it.as_ref()
                .is_ok_and(|targets| !targets.iter().any(is_recorded))
        });
        if let Some(source) = &audit.source
            && is_unused
        {
            let message = "--source is not used, since no path is a Terraform plan or state";
            let help = "to audit this directory, name it without --source";
            notices.push(Problem::about(&source.to_string_lossy(), message, help));
        }
        Self {
            directories,
            notices,
            parser: workspace.parser,
            source: audit.source.clone(),
            opened: Mutex::new(opened),
        }
    }

    /// `fix --write` asks twice. A pipe can be read only once, and a plan has to stay joined with
    /// the files that were mended, so those are kept. Any other file is read again.
    pub fn targets(
        &self,
        workspace: &Workspace,
        path: &Path,
        depth: Depth,
    ) -> Result<Vec<Target>, Problem> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(found) = opened.remove(path) else {
            return engines::targets(
                workspace,
                path,
                self.source.as_deref(),
                depth == Depth::Below,
            );
        };
        let can_be_read_again = |target: &Target| !is_recorded(target) && target.origin().is_some();
        if !found
            .as_ref()
            .is_ok_and(|targets| targets.iter().all(can_be_read_again))
        {
            opened.insert(path.to_owned(), found.clone());
        }
        found
    }
}

/// A `graph-audit.toml` that is kept with the plans is meant for them, wherever their root is
/// found.
fn home_of<'t>(target: &'t Target, audit: &Audit) -> &'t Path {
    if let Target::Recorded { document, .. } = target
        && audit.source.is_none()
        && !target.directory().starts_with(&document.directory)
        && document.directory.join("graph-audit.toml").exists()
    {
        return &document.directory;
    }
    target.directory()
}

fn is_recorded(target: &Target) -> bool {
    matches!(target, Target::Recorded { .. })
}
