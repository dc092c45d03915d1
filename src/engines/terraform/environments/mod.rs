//! The environments of a root: the sets of variable files that it is applied with.
//!
//! `search` lists the files around the root, `fit` keeps those that are meant for it, and `layers`
//! combines them.

mod fit;
mod layers;
mod search;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobMatcher;
use smol_str::SmolStr;

pub use search::Listings;

use super::config::{ItemKind, ModuleConfig};
use super::variables::{Variables, names_set_in};
use crate::engines::Workspace;
use crate::model::coverage::Coverage;
use crate::model::{Defaults, Environment, Gap, GapKind, VariableSource};

/// How many of the environments that are found for a root are audited.
const MAX_ENVIRONMENTS: usize = 200;

const TOO_MANY: &str = "The root has more than 200 environments. Audit the others with \
    `--var-file`, or list those that matter in graph-audit.toml.";

/// What `graph-audit.toml` says about variable files.
#[derive(Debug, Default)]
pub struct Configured {
    /// How many of the workspace's variables it names for every root. They come first.
    pub shared_files: usize,
    pub listed: Vec<ListedEnvironment>,
}

#[derive(Clone, Debug)]
pub struct ListedEnvironment {
    /// Matches the real paths of roots.
    pub roots: GlobMatcher,
    pub files: Vec<PathBuf>,
}

/// Which environments of a root are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// The one that the run names, or else all.
    Requested,
    /// Those that the run passes over by naming one.
    PassedOver,
}

pub struct Environments {
    pub list: Vec<Environment>,
    /// Files that may be environments too, and are not audited.
    pub gaps: Vec<Gap>,
}

pub fn of(
    workspace: &Workspace,
    directory: &Path,
    root: &ModuleConfig,
    selection: Selection,
) -> Environments {
    let search = |gaps: &mut _| discover(workspace, directory, root, gaps);
    among(workspace, directory, root, selection, search)
}

/// For a root whose tool names its variable files, so that none are searched for.
pub fn without_search(
    workspace: &Workspace,
    directory: &Path,
    root: &ModuleConfig,
    selection: Selection,
) -> Environments {
    among(workspace, directory, root, selection, |_| Vec::new())
}

fn among(
    workspace: &Workspace,
    directory: &Path,
    root: &ModuleConfig,
    selection: Selection,
    search: impl FnOnce(&mut Vec<Gap>) -> Vec<Vec<PathBuf>>,
) -> Environments {
    let configured = &workspace.environments;
    let (shared, flags) = workspace
        .variables
        .split_at(configured.shared_files.min(workspace.variables.len()));
    let mut sets: Vec<_> = configured
        .listed
        .iter()
        .filter(|listed| listed.roots.is_match(directory))
        .map(|listed| listed.files.clone())
        .collect();
    let is_listed = !sets.is_empty();
    let mut gaps = Vec::new();
    if !is_listed {
        sets = search(&mut gaps);
    }
    let defaults = Defaults {
        decided: Arc::new(set_in(workspace, sets.iter().flatten())),
        may_change: false,
    };

    let names_one = files_in(flags).next().is_some() || (!is_listed && !shared.is_empty());
    if names_one && selection == Selection::Requested {
        let named = Environment {
            variables: workspace.variables.clone(),
            names: shown(workspace, files_in(&workspace.variables)),
            defaults,
        };
        return Environments {
            list: vec![named],
            gaps: Vec::new(),
        };
    }
    if !names_one && selection == Selection::PassedOver {
        sets.clear();
    } else if !is_listed && works_without_files(workspace, directory, root, &defaults.decided) {
        sets.push(Vec::new());
    }

    let values = flags
        .iter()
        .filter(|flag| matches!(flag, VariableSource::Value { .. }));
    let environment = |files: &Vec<PathBuf>| {
        let own = files.iter().cloned().map(VariableSource::File);
        let variables = shared.iter().cloned().chain(own);
        Environment {
            variables: variables.chain(values.clone().cloned()).collect(),
            names: names_of(workspace, files, &sets),
            defaults: defaults.clone(),
        }
    };
    Environments {
        list: sets.iter().map(environment).collect(),
        gaps,
    }
}

/// For input that is read with one set of values: a gap for each file that it leaves unused.
pub fn report_unused(workspace: &Workspace, directory: &Path, root: &ModuleConfig) {
    if files_in(&workspace.variables).next().is_some() {
        return;
    }
    let found = of(workspace, directory, root, Selection::Requested);
    let remedy = "Name the environment's files with `--var-file`, or audit the directory.";
    let unused = found.list.iter().flat_map(|it| &it.names);
    let unused = unused.map(|name| Gap::new(GapKind::VariableFileNotUsed, &**name, remedy));
    for gap in unused.chain(found.gaps) {
        workspace.coverage.gap(gap);
    }
}

fn discover(
    workspace: &Workspace,
    directory: &Path,
    root: &ModuleConfig,
    gaps: &mut Vec<Gap>,
) -> Vec<Vec<PathBuf>> {
    if root.only_declares() || root.of_kind(ItemKind::Variable).next().is_none() {
        return Vec::new();
    }
    let candidates = search::around(workspace, directory, root);
    let files = fit::meant_for(workspace, directory, root, candidates, gaps);
    let mut sets = layers::combine(directory, &files);
    for skipped in sets.drain(MAX_ENVIRONMENTS.min(sets.len())..) {
        let names = shown(workspace, skipped.last());
        gaps.extend(
            names
                .iter()
                .map(|name| Gap::new(GapKind::VariableFileNotUsed, &**name, TOO_MANY)),
        );
    }
    sets
}

/// A plain `terraform apply` is one more environment, unless the files supply a value that it lacks.
fn works_without_files(
    workspace: &Workspace,
    directory: &Path,
    root: &ModuleConfig,
    decided: &BTreeSet<SmolStr>,
) -> bool {
    let mut supplied = fit::required(root).filter(|name| decided.contains(*name));
    let Some(first) = supplied.next() else {
        return true;
    };
    // Each reading reports what is wrong with these files.
    let unaccounted = Workspace {
        coverage: Coverage::default(),
        ..workspace.clone()
    };
    let given = Variables::read(&unaccounted, directory);
    given.get(first).is_some() && supplied.all(|name| given.get(name).is_some())
}

/// The files of one of `sets`, without the layers that all have, unless it has no others.
fn names_of(workspace: &Workspace, files: &[PathBuf], sets: &[Vec<PathBuf>]) -> Vec<Arc<str>> {
    let is_shared = |file: &PathBuf| sets.iter().all(|set| set.is_empty() || set.contains(file));
    if files.iter().all(is_shared) {
        return shown(workspace, files);
    }
    shown(workspace, files.iter().filter(|file| !is_shared(file)))
}

fn shown<'a>(workspace: &Workspace, files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Arc<str>> {
    let sources = &workspace.sources;
    let show = |file: &PathBuf| {
        let real = sources.resolve(file).unwrap_or_else(|_| file.clone());
        sources.display(&real).into()
    };
    files.into_iter().map(show).collect()
}

fn files_in(variables: &[VariableSource]) -> impl Iterator<Item = &PathBuf> {
    variables.iter().filter_map(|variable| match variable {
        VariableSource::File(file) => Some(file),
        VariableSource::Value { .. } => None,
    })
}

fn set_in<'a>(
    workspace: &Workspace,
    files: impl Iterator<Item = &'a PathBuf>,
) -> BTreeSet<SmolStr> {
    files
        .filter_map(|file| names_set_in(workspace, file).ok())
        .flatten()
        .collect()
}
