//! Finds the roots of a repository: the directories with Terraform files that no other calls as a module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::config::files;
use super::tree::local_source;
use crate::input::{Problem, Workspace};

/// They hold copies of modules, or no configuration at all.
const SKIPPED: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

#[derive(Default)]
struct Scan {
    directories: BTreeSet<PathBuf>,
    has_terragrunt: bool,
}

/// The roots at or below a directory, as real paths in a fixed order. It is a problem if there are none.
pub fn find_roots(workspace: &Workspace, directory: &Path) -> Result<Vec<PathBuf>, Problem> {
    let Scan { directories, has_terragrunt } = scan(workspace, directory);
    if directories.is_empty() {
        return Err(nothing_in(&workspace.sources.display(directory), has_terragrunt));
    }
    if directories.len() == 1 {
        return Ok(directories.into_iter().collect());
    }
    let calls: BTreeMap<_, _> = directories.par_iter().map(|caller| (caller, called_from(workspace, caller))).collect();
    let called: BTreeSet<_> = calls.values().flatten().collect();
    let (uncalled, others): (Vec<_>, Vec<_>) =
        directories.iter().partition(|candidate| *candidate == directory || !called.contains(candidate));
    // Modules that only call each other would otherwise be passed over in silence.
    let mut roots = Vec::new();
    let mut covered = BTreeSet::new();
    for (candidate, is_root) in
        uncalled.into_iter().map(|it| (it, true)).chain(others.into_iter().map(|it| (it, false)))
    {
        if is_root || !covered.contains(candidate) {
            roots.push(candidate.clone());
            cover(candidate, &calls, &mut covered);
        }
    }
    roots.sort();
    Ok(roots)
}

fn cover<'a>(root: &'a PathBuf, calls: &'a BTreeMap<&PathBuf, Vec<PathBuf>>, covered: &mut BTreeSet<&'a PathBuf>) {
    let mut todo = vec![root];
    while let Some(directory) = todo.pop() {
        if covered.insert(directory) {
            todo.extend(calls.get(directory).into_iter().flatten());
        }
    }
}

fn scan(workspace: &Workspace, directory: &Path) -> Scan {
    let excluded = workspace.excluded.clone();
    let mut walk = WalkBuilder::new(directory);
    // Only the repository's own `.gitignore` files count, so that every machine finds the same roots.
    walk.standard_filters(false).git_ignore(true).parents(true);
    walk.require_git(crate::source::repository_root(directory).is_some());
    walk.filter_entry(move |entry| {
        !SKIPPED.iter().any(|name| entry.file_name() == *name) && !excluded.is_match(entry.path())
    });
    let mut scan = Scan::default();
    for entry in walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir())) {
        let name = entry.file_name().to_string_lossy();
        scan.has_terragrunt |= name == "terragrunt.hcl";
        if files::stem(&name).is_some() {
            scan.directories.extend(entry.path().parent().map(Path::to_owned));
        }
    }
    if files::list(directory).is_ok_and(|files| !files.is_empty()) {
        scan.directories.insert(directory.to_owned());
    }
    scan
}

/// The real paths of the local modules that a directory calls.
fn called_from(workspace: &Workspace, directory: &Path) -> Vec<PathBuf> {
    let paths = files::list(directory).unwrap_or_default();
    let parsed: Vec<_> = paths.par_iter().filter_map(|path| files::parse(workspace, path).ok()).collect();
    let calls = parsed.iter().flat_map(|file| file.body.blocks_of("module"));
    let sources: BTreeSet<_> = calls.filter_map(|call| call.body.attribute("source")?.value.as_text()).collect();
    sources.into_iter().filter_map(|source| fs::canonicalize(local_source(directory, source)?).ok()).collect()
}

fn nothing_in(name: &str, has_terragrunt: bool) -> Problem {
    if has_terragrunt {
        let help =
            "in each unit, run `terragrunt plan -out=tfplan`, then `terragrunt show -json tfplan | graph-audit -`";
        return Problem::about(name, "there are Terragrunt units here, but no Terraform files", help);
    }
    let help = "name a directory with .tf files, or the JSON of a plan, of state or of a Pulumi preview";
    Problem::about(name, "there are no Terraform files in or below this directory", help)
}
