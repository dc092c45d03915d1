//! Modules that a repository calls by its own address, as in
//! `github.com/acme/infra//modules/dns`. They need no download where the checkout has their files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::address::GitAddress;
use super::config::{Item, ItemKind, ModuleConfig, files, load_shared};
use super::undeclared::META_ARGUMENTS;
use crate::base::git;
use crate::base::source::repository_root;
use crate::engines::Workspace;

/// Work on the checkout ends up on these, so it stands for them.
const MAIN_BRANCHES: [&str; 3] = ["HEAD", "main", "master"];

/// Files in which a repository gives its own address.
const SELF_DESCRIPTIONS: [&str; 2] = ["README.md", "go.mod"];

/// How many paths one git command is given.
const PATHS_PER_COMMAND: usize = 200;

/// What git has said about the repositories of a run. It is asked only if a call names one.
#[derive(Debug, Default)]
pub struct Checkouts {
    /// By the top of each work tree.
    known: Mutex<FxHashMap<PathBuf, Arc<Checkout>>>,
}

#[derive(Debug)]
struct Checkout {
    /// Where git is asked. An exported commit is answered for by the work tree that it came from.
    work_tree: PathBuf,
    remotes: OnceLock<Vec<String>>,
    branch: OnceLock<Option<String>>,
    /// By revision and directory.
    unchanged: Mutex<FxHashMap<(String, PathBuf), bool>>,
}

impl Checkouts {
    /// For the files of a commit of `work_tree` that were exported to `copy`.
    pub fn of_copy(copy: &Path, work_tree: &Path) -> Self {
        let known = [(copy.to_owned(), Arc::new(Checkout::new(work_tree)))];
        Self {
            known: Mutex::new(known.into_iter().collect()),
        }
    }

    fn at(&self, top: &Path) -> Arc<Checkout> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let checkout = known.entry(top.to_owned());
        checkout
            .or_insert_with(|| Arc::new(Checkout::new(top)))
            .clone()
    }
}

/// A module of the user's that makes calls.
pub struct Caller<'a> {
    pub directory: &'a Path,
    pub config: &'a ModuleConfig,
}

/// The real path of the directory that `source` names, if it lies in the caller's own repository
/// and the checkout has what a download would.
pub fn own_module(workspace: &Workspace, caller: &Caller<'_>, source: &str) -> Option<PathBuf> {
    let address = GitAddress::parse(source)?;
    let top = repository_root(caller.directory)?;
    let directory = module_directory(workspace, top, &address)?;
    let checkout = workspace.modules.checkouts.at(top);
    let is_own = match checkout.remotes() {
        [] => checkout.is_evidently(workspace, top, caller, &address.repository),
        remotes => remotes.contains(&address.repository),
    };
    let is_read = is_own && checkout.has(top, &directory, &address);
    is_read.then_some(directory)
}

/// As `own_module`, for a source that stands in no module call and may name any directory.
pub fn own_directory(workspace: &Workspace, from: &Path, source: &str) -> Option<PathBuf> {
    let address = GitAddress::parse(source)?;
    let top = repository_root(from)?;
    let directory = workspace.sources.resolve(&top.join(&address.subdirectory));
    let directory = directory.ok().filter(|real| real.starts_with(top))?;
    let checkout = workspace.modules.checkouts.at(top);
    let is_own = match checkout.remotes() {
        [] => checkout.goes_by(workspace, top, &address.repository),
        remotes => remotes.contains(&address.repository),
    };
    (is_own && checkout.has(top, &directory, &address)).then_some(directory)
}

/// Whether a directory that a module of the checkout calls by a relative path is as the revision
/// in `source` has it.
pub fn is_as_pinned(workspace: &Workspace, directory: &Path, source: &str) -> bool {
    let Some((address, top)) = GitAddress::parse(source).zip(repository_root(directory)) else {
        return false;
    };
    let checkout = workspace.modules.checkouts.at(top);
    checkout.has(top, directory, &address)
}

/// The address by which other repositories call a directory, if its own has a remote.
pub fn address_of(workspace: &Workspace, directory: &Path) -> Option<String> {
    let top = repository_root(directory)?;
    let inside = directory.strip_prefix(top).ok()?.to_string_lossy();
    // A download has the remote of its own clone, or else none.
    if inside.contains(".terraform") {
        return None;
    }
    let checkout = workspace.modules.checkouts.at(top);
    let repository = checkout.remotes().first()?;
    Some(format!("{repository}//{}", inside.replace('\\', "/")))
}

fn module_directory(workspace: &Workspace, top: &Path, address: &GitAddress) -> Option<PathBuf> {
    let real = workspace.sources.resolve(&top.join(&address.subdirectory));
    let has_files = |real: &PathBuf| files::list(real).is_ok_and(|files| !files.is_empty());
    real.ok()
        .filter(|real| real.starts_with(top) && has_files(real))
}

impl Checkout {
    fn new(work_tree: &Path) -> Self {
        Self {
            work_tree: work_tree.to_owned(),
            remotes: OnceLock::new(),
            branch: OnceLock::new(),
            unchanged: Mutex::default(),
        }
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let output = git::command(&self.work_tree).args(arguments).output().ok();
        let output = output.filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// In the form of `GitAddress::repository`. A remote that is a local path is left out.
    fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| {
            let settings = self.ask(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]);
            let lines = settings.iter().flat_map(|text| text.lines());
            lines
                .filter_map(|line| GitAddress::of_remote(line.split_once(' ')?.1))
                .map(|address| address.repository)
                .collect()
        })
    }

    /// Without a remote, the calls have to show it: each one to that repository fits a module of
    /// the checkout. One match may be chance, so it counts only if the checkout bears that name.
    fn is_evidently(
        &self,
        workspace: &Workspace,
        top: &Path,
        caller: &Caller<'_>,
        repository: &str,
    ) -> bool {
        let mut modules = BTreeSet::new();
        for (_, call) in caller.config.of_kind(ItemKind::Call) {
            let source = call.argument("source").and_then(|it| it.as_text());
            let address = source.and_then(GitAddress::parse);
            let Some(address) = address.filter(|it| it.repository == repository) else {
                continue;
            };
            match module_directory(workspace, top, &address) {
                Some(directory) if fits(call, &load_shared(workspace, &directory)) => {
                    modules.insert(directory);
                }
                _ => return false,
            }
        }
        modules.len() > 1 || (modules.len() == 1 && self.goes_by(workspace, top, repository))
    }

    fn goes_by(&self, workspace: &Workspace, top: &Path, repository: &str) -> bool {
        let name = repository.rsplit('/').next().unwrap_or_default();
        let is_named_so = |it: &std::ffi::OsStr| it.eq_ignore_ascii_case(name);
        let describes_itself = |file: &&str| {
            let text = workspace.sources.read(&top.join(file));
            text.is_ok_and(|file| file.text.lines().any(|line| claims(line, repository)))
        };
        self.work_tree.file_name().is_some_and(is_named_so)
            || SELF_DESCRIPTIONS.iter().any(describes_itself)
    }

    /// Whether a directory of the checkout stands for that of the address's revision.
    fn has(&self, top: &Path, directory: &Path, address: &GitAddress) -> bool {
        let Some(revision) = &address.revision else {
            return true;
        };
        let branch = || self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]);
        let is_checked_out = || {
            let branch = self.branch.get_or_init(branch).as_deref();
            branch.map(str::trim_end) == Some(revision)
        };
        if MAIN_BRANCHES.contains(&revision.as_str()) || is_checked_out() {
            return true;
        }
        let mut unchanged = self
            .unchanged
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *unchanged
            .entry((revision.clone(), directory.to_owned()))
            .or_insert_with(|| self.compare(top, directory, revision).unwrap_or(false))
    }

    /// Whether the directory has the Terraform files of a revision, and no file in or below it has
    /// changed since. `None` if the clone lacks the revision. No filter of the repository runs.
    fn compare(&self, top: &Path, directory: &Path, revision: &str) -> Option<bool> {
        let inside = directory.strip_prefix(top).ok()?.to_str()?;
        let tree = format!("{revision}:{}", inside.replace('\\', "/"));
        let listing = self.ask(&["ls-tree", "-r", "-z", "--end-of-options", &tree])?;
        let mut recorded = FxHashMap::default();
        let mut hashed = Vec::new();
        for entry in listing.split_terminator('\0') {
            let (facts, name) = entry.split_once('\t')?;
            let path = directory.join(name);
            // An exported commit lacks the files that no audit reads.
            if path.is_file() && !path.is_symlink() {
                hashed.push((path.to_str()?.to_owned(), facts.rsplit(' ').next()?));
            }
            recorded.insert(path, name);
        }
        let is_own_file = |name: &str| !name.contains('/') && files::stem(name).is_some();
        let is_gone = |(path, name): (&PathBuf, &&str)| is_own_file(name) && !path.exists();
        let today = files::list(directory).ok()?;
        if recorded.iter().any(is_gone) || !today.iter().all(|it| recorded.contains_key(it)) {
            return Some(false);
        }
        for batch in hashed.chunks(PATHS_PER_COMMAND) {
            let mut arguments = vec!["hash-object", "--no-filters", "--"];
            arguments.extend(batch.iter().map(|(path, _)| path.as_str()));
            let hashes = self.ask(&arguments)?;
            if !hashes.lines().eq(batch.iter().map(|&(_, hash)| hash)) {
                return Some(false);
            }
        }
        Some(true)
    }
}

/// Whether a line gives an address as the repository's own: to clone it, or as its Go module.
fn claims(line: &str, repository: &str) -> bool {
    let line = line.trim_start_matches(['$', ' ', '\t']);
    let rest = line
        .strip_prefix("git clone ")
        .or_else(|| line.strip_prefix("module "));
    let mut words = rest.into_iter().flat_map(str::split_whitespace);
    words.any(|word| GitAddress::of_remote(word).is_some_and(|it| it.repository == repository))
}

/// Whether the module takes every argument of the call, and the call gives all that it requires.
fn fits(call: &Item, module: &ModuleConfig) -> bool {
    let variables = || module.of_kind(ItemKind::Variable).map(|(_, it)| it);
    let declared: BTreeSet<_> = variables().map(|it| it.key.name.as_str()).collect();
    let is_taken = |name: &str| META_ARGUMENTS.contains(&name) || declared.contains(name);
    let is_served =
        |it: &Item| it.argument("default").is_some() || call.argument(&it.key.name).is_some();
    let mut arguments = call.block.body.attributes.iter();
    arguments.all(|it| is_taken(&it.name)) && variables().all(is_served)
}
