//! Finds the roots of a repository: every directory with Terraform files, unless it is only a
//! module of another.

mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use self::scan::Scan;
use super::Root;
use super::config::files;
use super::tree::{Planned, Tree, local_source};
use crate::base::problem::Problem;
use crate::engines::mistake::shell_word;
use crate::engines::{Workspace, terragrunt};
use crate::model::coverage::Coverage;
use crate::model::{Gap, GapKind};

/// Directories whose calls try a configuration out, and do not deploy it.
const TESTS: [&str; 4] = ["test", "tests", "testing", "e2e"];
/// Directories whose calls show how a module is meant to be used.
const EXAMPLES: [&str; 2] = ["example", "examples"];

const IGNORED: &str =
    "Git ignores it. Name it to audit it, or list it under `exclude` in graph-audit.toml.";

/// What the files of a directory say about its place in the repository.
#[derive(Default)]
struct Candidate {
    /// The real paths of the local modules that it calls.
    calls: Vec<PathBuf>,
    /// It has a backend or variable files, which only a root can use.
    is_deployed: bool,
    has_provider: bool,
}

/// The roots at or below a directory, as real paths in a fixed order. It is a problem if there are
/// none.
///
/// What the scan passes over goes into the workspace's coverage.
pub fn find_roots(workspace: &Workspace, directory: &Path) -> Result<Vec<PathBuf>, Problem> {
    let scan = Scan::of(workspace, directory);
    let units = terragrunt::find_units(workspace, &scan.terragrunt);
    if scan.directories.is_empty() && units.is_empty() {
        return Err(nothing_in(workspace, directory, &scan));
    }
    let mut candidates: BTreeMap<_, _> = scan
        .directories
        .par_iter()
        .map(|path| (path.as_path(), Candidate::read(workspace, path)))
        .collect();
    add_units(workspace, &units, &mut candidates);
    let mut roots = evident_roots(directory, &candidates);
    let mut covered = BTreeSet::new();
    for root in &roots {
        cover(root, &candidates, &mut covered);
    }
    // Modules that only call each other would otherwise be passed over in silence.
    for &path in candidates.keys() {
        if !covered.contains(path) {
            roots.push(path);
            cover(path, &candidates, &mut covered);
        }
    }
    report_ignored(workspace, &scan, &covered);
    roots.sort();
    Ok(roots.into_iter().map(Path::to_owned).collect())
}

/// A unit is deployed, and uses its module as a caller does.
fn add_units<'a>(
    workspace: &Workspace,
    units: &'a [terragrunt::Found],
    candidates: &mut BTreeMap<&'a Path, Candidate>,
) {
    for used in units.iter().flat_map(|unit| &unit.uses) {
        if let Some(module) = candidates.get_mut(used.as_path()) {
            module.is_deployed = module.is_deployed && Root::has_own_state(workspace, used);
        }
    }
    for unit in units {
        let candidate = candidates.entry(&unit.directory).or_default();
        candidate.is_deployed = true;
        candidate.calls.extend_from_slice(&unit.uses);
    }
}

fn evident_roots<'a>(top: &Path, candidates: &BTreeMap<&'a Path, Candidate>) -> Vec<&'a Path> {
    let lies_in = |path: &Path, names: &[&str]| {
        let mut below_top = path.strip_prefix(top).unwrap_or(path).iter();
        below_top.any(|part| names.iter().any(|name| part == *name))
    };
    let mut called = BTreeSet::new();
    let mut called_by_examples = BTreeSet::new();
    for (path, candidate) in candidates {
        for callee in candidate.calls.iter().map(PathBuf::as_path) {
            if lies_in(path, &EXAMPLES) {
                called_by_examples.insert(callee);
            } else if !lies_in(path, &TESTS) || lies_in(callee, &TESTS) {
                called.insert(callee);
            }
        }
    }
    let is_root = |path: &Path, candidate: &Candidate| {
        let is_module =
            called.contains(path) || (called_by_examples.contains(path) && !candidate.has_provider);
        path == top || candidate.is_deployed || !is_module
    };
    candidates
        .iter()
        .filter(|(path, candidate)| is_root(path, candidate))
        .map(|(&path, _)| path)
        .collect()
}

fn cover<'a>(
    root: &'a Path,
    candidates: &'a BTreeMap<&Path, Candidate>,
    covered: &mut BTreeSet<&'a Path>,
) {
    let mut todo = vec![root];
    while let Some(directory) = todo.pop() {
        if covered.insert(directory)
            && let Some(candidate) = candidates.get(directory)
        {
            todo.extend(candidate.calls.iter().map(PathBuf::as_path));
        }
    }
}

impl Candidate {
    /// A file that does not parse is reported when its root is read.
    fn read(workspace: &Workspace, directory: &Path) -> Self {
        let paths = files::list(directory).unwrap_or_default();
        let parsed: Vec<_> = paths
            .par_iter()
            .filter_map(|path| files::parse(workspace, path).ok())
            .collect();
        let blocks = |kind| {
            parsed
                .iter()
                .flat_map(move |file| file.body.blocks_of(kind))
        };
        let sources: Option<BTreeSet<_>> = blocks("module")
            .map(|call| call.body.attribute("source")?.value.as_text())
            .collect();
        let calls = match sources {
            Some(sources) => sources
                .iter()
                .filter_map(|it| {
                    workspace
                        .sources
                        .real_path(&local_source(directory, it)?)
                        .ok()
                })
                .collect(),
            None => computed_calls(workspace, directory),
        };
        let mut settings = blocks("terraform").flat_map(|block| &block.body.blocks);
        let is_variable_file = |name: &String| name.trim_end_matches(".json").ends_with(".tfvars");
        Self {
            calls,
            is_deployed: settings.any(|block| block.kind == "backend" || block.kind == "cloud")
                || files::names_in(directory).is_ok_and(|names| names.iter().any(is_variable_file)),
            has_provider: blocks("provider").next().is_some(),
        }
    }
}

/// Where a `source` is no literal, only loading the modules shows what it leads to.
fn computed_calls(workspace: &Workspace, directory: &Path) -> Vec<PathBuf> {
    let workspace = Workspace {
        coverage: Coverage::default(),
        ..workspace.clone()
    };
    let root = Arc::new(files::load(&workspace, directory));
    let tree = Tree::load(&workspace, directory, root, &Planned::default(), true);
    tree.modules
        .into_iter()
        .skip(1)
        .filter_map(|module| module.facts.directory)
        .collect()
}

/// An ignored directory that a root calls is read all the same, and so are its own modules.
fn report_ignored(workspace: &Workspace, scan: &Scan, covered: &BTreeSet<&Path>) {
    for (directory, ignored_top) in &scan.ignored {
        if !directory
            .ancestors()
            .take_while(|it| it.starts_with(ignored_top))
            .any(|it| covered.contains(it))
        {
            let gap = Gap::new(
                GapKind::DirectoryNotRead,
                workspace.sources.display(directory),
                IGNORED,
            );
            workspace.coverage.gap(Gap {
                source: workspace.sources.display(ignored_top),
                ..gap
            });
        }
    }
}

fn nothing_in(workspace: &Workspace, directory: &Path, scan: &Scan) -> Problem {
    let name = workspace.sources.display(directory);
    if let Some(project) = scan.first_project {
        return Problem::about(
            &name,
            format!("there is {} here, but no Terraform file", project.noun),
            project.remedy,
        );
    }
    if !scan.terragrunt.is_empty() {
        let message = "Terragrunt's files here lead to no unit that can be read";
        let help = "run `terragrunt stack generate` to download a stack's units, or name the \
            directory of the units that use these files";
        return Problem::about(&name, message, help);
    }
    if let Some(ignored) = scan.ignored.keys().next() {
        let help = format!(
            "name the directory to audit it: `graph-audit {}`",
            shell_word(&workspace.sources.display(ignored))
        );
        return Problem::about(
            &name,
            "git ignores all the Terraform files in and below this directory",
            help,
        );
    }
    let help =
        "name a directory with .tf files, or the JSON of a plan, of state or of a Pulumi preview";
    Problem::about(
        &name,
        "there are no Terraform files in or below this directory",
        help,
    )
}
