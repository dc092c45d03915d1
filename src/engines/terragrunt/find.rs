//! Tells the units of a repository from the files that only serve them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::outline::{self, Outline};
use super::{STACK_FILE, UNIT_FILE, stacks};
use crate::engines::Workspace;
use crate::engines::terraform::config::files;
use crate::model::{Gap, GapKind};

const NO_VALUES: &str = "It reads `values`. Audit it together with a stack file that gives them.";
const NO_CODE: &str = "It has neither a `source` nor Terraform files. If a hook or a flag supplies \
    them, run `terragrunt plan -out=tfplan && terragrunt show -json tfplan > plan.json` there, and \
    name that plan.";

pub struct Found {
    pub directory: PathBuf,
    /// The other directories whose Terraform files are audited through it.
    pub uses: Vec<PathBuf>,
    /// The Terraform files that it copies with `generate`.
    pub copies: Vec<PathBuf>,
}

/// The units that some files of units and stacks declare. What is not read of the stacks goes into
/// the workspace's coverage.
pub fn find_units(workspace: &Workspace, files: &BTreeSet<PathBuf>) -> Vec<Found> {
    let directories_of = |name| {
        // The templates of `terragrunt scaffold` are not yet in Terragrunt's syntax.
        let is_scaffold = |file: &Path| file.iter().any(|part| part == ".boilerplate");
        let named = files
            .iter()
            .filter(move |file| file.ends_with(name) && !is_scaffold(file));
        named.filter_map(|file| file.parent())
    };
    let stacks: Vec<_> = directories_of(STACK_FILE)
        .map(|directory| (directory, stacks::at(workspace, directory)))
        .collect();
    let templates: BTreeSet<&Path> = stacks
        .iter()
        .flat_map(|(_, stack)| &stack.templates)
        .map(PathBuf::as_path)
        .collect();
    let mut directories: BTreeSet<_> = directories_of(UNIT_FILE).collect();
    for (directory, stack) in stacks.iter().filter(|it| !templates.contains(it.0)) {
        if stack.lacks_values {
            report(workspace, directory, NO_VALUES);
            continue;
        }
        directories.extend(stack.units.keys().map(PathBuf::as_path));
        stack.report(workspace);
    }
    let outlines: BTreeMap<_, _> = directories
        .par_iter()
        .filter(|directory| !templates.contains(*directory))
        .filter_map(|&directory| Some((directory, outline::of(workspace, directory)?)))
        .collect();

    let included: BTreeSet<_> = outlines.values().flat_map(|it| &it.included).collect();
    let copied: BTreeSet<_> = outlines.values().flat_map(|it| &it.copied).collect();
    let is_all_copied = |directory: &&Path| {
        files::list(directory).is_ok_and(|files| files.iter().all(|it| copied.contains(it)))
    };
    let parents: BTreeSet<_> = copied.iter().filter_map(|file| file.parent()).collect();
    let snippets: BTreeSet<_> = parents.into_iter().filter(is_all_copied).collect();
    let is_above_unit = |directory: &Path| {
        let mut from_here = directories.range(directory..);
        from_here.nth(1).is_some_and(|it| it.starts_with(directory))
    };

    let mut found = Vec::new();
    let mut shared: Vec<_> = templates.iter().map(|it| it.to_path_buf()).collect();
    for (&directory, outline) in &outlines {
        let is_parent = included.contains(&directory.join(UNIT_FILE))
            || (!outline.has_code && outline.included.is_empty() && is_above_unit(directory));
        if outline.lacks_values && !is_parent {
            report(workspace, directory, NO_VALUES);
        }
        if is_parent || outline.lacks_values {
            shared.push(directory.to_owned());
        } else {
            if !outline.has_code && outline.after.is_empty() && !outline.is_skipped {
                report(workspace, directory, NO_CODE);
            }
            found.push(Found::new(directory, outline, &snippets));
        }
    }
    workspace.modules.units.shared.set(shared, ());
    found
}

impl Found {
    /// Units copy all the files in `snippets`.
    fn new(directory: &Path, outline: &Outline, snippets: &BTreeSet<&Path>) -> Self {
        let parents = outline.copied.iter().filter_map(|file| file.parent());
        let copied = parents.filter(|it| snippets.contains(it) && *it != directory);
        let uses = outline
            .modules
            .iter()
            .cloned()
            .chain(copied.map(Path::to_owned));
        Self {
            directory: directory.to_owned(),
            uses: uses.filter(|_| !outline.is_skipped).collect(),
            copies: outline.copied.clone(),
        }
    }
}

fn report(workspace: &Workspace, directory: &Path, remedy: &str) {
    let name = workspace.sources.display(directory);
    let gap = Gap::new(GapKind::TerragruntUnit, name, remedy);
    workspace.coverage.gap(gap);
}
