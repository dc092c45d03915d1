//! Which directories and roots hold a file, whether or not they were named or excluded.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ignore::WalkBuilder;
use rayon::prelude::*;
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::generated::{Gitignores, is_generated};
use crate::base::source::{FileId, SourceFile, is_tagged_cache, repository_root};
use crate::engines::terraform::Root;
use crate::engines::{Workspace, is_configuration_name, terragrunt};

/// They hold copies of modules, or no configuration at all.
const SKIPPED: [&str; 5] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    ".terragrunt-stack",
    "node_modules",
];

/// Outside git, the working directory may be as large as a disk.
const MAX_ENTRIES: usize = 2_000_000;

static SOURCE_ARGUMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"source"?\s*[=:]\s*"([^"]+)""#).ok());

/// What is known of the files around the audited roots. Nothing is looked at until it is asked for.
#[derive(Default)]
pub struct Surroundings {
    repositories: Mutex<FxHashMap<PathBuf, Arc<Repository>>>,
    generated: Mutex<(FxHashMap<FileId, bool>, Gitignores)>,
}

impl Surroundings {
    /// The repository of a root. Outside git, that is the working directory, or the root itself if
    /// it lies elsewhere.
    pub fn repository(&self, workspace: &Workspace, root: &Path) -> Arc<Repository> {
        let base = workspace.sources.base();
        let top = repository_root(root).unwrap_or(if root.starts_with(base) { base } else { root });
        let repositories = || {
            self.repositories
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = repositories().get(top) {
            return known.clone();
        }
        let repository = Arc::new(Repository::scan(workspace, top));
        repositories().insert(top.to_owned(), repository.clone());
        repository
    }

    pub fn is_generated(&self, file: &SourceFile) -> bool {
        let (known, gitignores) = &mut *self
            .generated
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *known
            .entry(file.id)
            .or_insert_with(|| is_generated(file, gitignores))
    }
}

/// The configuration files of a repository, and the calls between its directories. All paths are
/// real.
#[derive(Default)]
pub struct Repository {
    /// For each file that a link leads to, the directories of those links.
    linked_from: FxHashMap<PathBuf, Vec<PathBuf>>,
    callers: FxHashMap<PathBuf, BTreeSet<PathBuf>>,
    /// Directories that are applied even if something calls them.
    with_backend: BTreeSet<PathBuf>,
    /// Directories with a file that cannot be read, or a call whose source is computed.
    calling_anything: BTreeSet<PathBuf>,
    /// Where the scan gave up, if it did.
    pub unfinished: Option<PathBuf>,
}

/// What one file says about its directory.
#[derive(Default)]
struct Outline {
    sources: Vec<String>,
    may_call_anything: bool,
    has_backend: bool,
}

impl Repository {
    fn scan(workspace: &Workspace, top: &Path) -> Self {
        let mut repository = Self::default();
        let (units, files): (Vec<_>, Vec<_>) = repository
            .list_files(top)
            .into_iter()
            .partition(|path| path.extension().is_some_and(|it| it == "hcl"));
        let outlines: Vec<_> = files
            .par_iter()
            .map(|path| outline(workspace, path))
            .collect();
        for (path, outline) in files.iter().zip(outlines) {
            let Some(directory) = path.parent() else {
                continue;
            };
            // A source that is no local path leads to no directory.
            let paths = outline
                .sources
                .iter()
                .map(|source| directory.join(source.replace('\\', "/")));
            for called in paths.filter_map(|path| workspace.sources.real_path(&path).ok()) {
                repository
                    .callers
                    .entry(called)
                    .or_default()
                    .insert(directory.to_owned());
            }
            if outline.may_call_anything {
                repository.calling_anything.insert(directory.to_owned());
            }
            if outline.has_backend {
                repository.with_backend.insert(directory.to_owned());
            }
        }
        repository.add_units(workspace, units);
        repository
    }

    /// A Terragrunt unit is applied, and calls its module. The module's backend is the unit's.
    fn add_units(&mut self, workspace: &Workspace, files: Vec<PathBuf>) {
        let unaccounted = Workspace {
            coverage: Default::default(),
            ..workspace.clone()
        };
        let units = terragrunt::find_units(&unaccounted, &files.into_iter().collect());
        for module in units.iter().flat_map(|unit| &unit.uses) {
            if !Root::has_own_state(workspace, module) {
                self.with_backend.remove(module);
            }
        }
        for unit in units {
            for module in unit.uses {
                let callers = self.callers.entry(module).or_default();
                callers.insert(unit.directory.clone());
            }
            for file in unit.copies {
                let homes = self.linked_from.entry(file).or_default();
                homes.push(unit.directory.clone());
            }
            self.with_backend.insert(unit.directory);
        }
    }

    fn list_files(&mut self, top: &Path) -> Vec<PathBuf> {
        let mut walk = WalkBuilder::new(top);
        walk.standard_filters(false)
            .same_file_system(repository_root(top).is_none());
        walk.filter_entry(|entry| {
            let is_directory = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_skipped = SKIPPED.iter().any(|name| entry.file_name() == *name);
            !(is_skipped || (is_directory && is_tagged_cache(entry.path())))
        });
        let mut files = Vec::new();
        for (count, entry) in walk.build().enumerate() {
            if count == MAX_ENTRIES {
                self.unfinished = Some(top.to_owned());
                break;
            }
            // A directory that this user cannot list holds no root that this user can apply.
            let Ok(entry) = entry else { continue };
            let is_directory = entry.file_type().is_some_and(|kind| kind.is_dir());
            let name = entry.file_name().to_string_lossy();
            if is_directory || !(is_configuration_name(&name) || terragrunt::is_file_name(&name)) {
                continue;
            }
            if entry.path_is_symlink()
                && let (Ok(real), Some(directory)) =
                    (fs::canonicalize(entry.path()), entry.path().parent())
            {
                self.linked_from
                    .entry(real)
                    .or_default()
                    .push(directory.to_owned());
            }
            files.push(entry.into_path());
        }
        files
    }

    /// The directory that a file lies in, and those that link to it.
    pub fn directories_of<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        file.parent().into_iter().chain(
            self.linked_from
                .get(file)
                .into_iter()
                .flatten()
                .map(PathBuf::as_path),
        )
    }

    /// The roots that have these directories among their modules, or may have.
    pub fn roots_above<'a>(
        &'a self,
        directories: impl Iterator<Item = &'a Path>,
    ) -> BTreeSet<&'a Path> {
        let mut todo: Vec<_> = directories
            .chain(self.calling_anything.iter().map(PathBuf::as_path))
            .collect();
        let mut reached = BTreeSet::new();
        while let Some(directory) = todo.pop() {
            if reached.insert(directory) {
                todo.extend(
                    self.callers
                        .get(directory)
                        .into_iter()
                        .flatten()
                        .map(PathBuf::as_path),
                );
            }
        }
        // Examples and tests below a directory do not make it any less of a root.
        let is_called = |directory: &Path| {
            self.callers
                .get(directory)
                .is_some_and(|callers| callers.iter().any(|it| !it.starts_with(directory)))
        };
        reached.retain(|&directory| !is_called(directory) || self.with_backend.contains(directory));
        reached
    }
}

fn outline(workspace: &Workspace, path: &Path) -> Outline {
    let file = match workspace.sources.read(path) {
        Ok(file) => file,
        // A link that leads to no file calls nothing.
        Err(_) if !path.is_file() => return Outline::default(),
        Err(_) => {
            return Outline {
                may_call_anything: true,
                ..Outline::default()
            };
        }
    };
    if !["module", "backend", "cloud"]
        .iter()
        .any(|kind| may_open_block(&file.text, kind))
    {
        return Outline::default();
    }
    let Ok(parsed) = workspace.parser.configuration(&file) else {
        let found = SOURCE_ARGUMENT
            .iter()
            .flat_map(|pattern| pattern.captures_iter(&file.text));
        return Outline {
            sources: found.map(|found| found[1].to_owned()).collect(),
            ..Outline::default()
        };
    };
    let mut outline = Outline::default();
    for source in parsed
        .body
        .blocks_of("module")
        .filter_map(|call| call.body.attribute("source"))
    {
        match source.value.as_text() {
            Some(text) => outline.sources.push(text.to_owned()),
            None => outline.may_call_anything = true,
        }
    }
    let mut settings = parsed
        .body
        .blocks_of("terraform")
        .flat_map(|block| &block.body.blocks);
    outline.has_backend = settings.any(|block| matches!(block.kind.as_str(), "backend" | "cloud"));
    outline
}

/// Whether a word stands on its own, and not only as in `path.module` or `cloudwatch`.
fn may_open_block(text: &str, kind: &str) -> bool {
    let joins =
        |character: char| character.is_alphanumeric() || matches!(character, '.' | '_' | '-');
    memchr::memmem::find_iter(text.as_bytes(), kind)
        .any(|at| !text[..at].ends_with(joins) && !text[at + kind.len()..].starts_with(joins))
}
