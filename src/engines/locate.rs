//! Opens what the user named, and sets the bounds of what it may refer to.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::mistake::{self, Mistake};
use super::recognise::{self, Kind};
use super::{ENGINES, Workspace, decode, is_configuration_name, terraform, terragrunt};
use crate::base::problem::Problem;
use crate::base::source::{Sources, repository_root};
use crate::model::{Document, Target};

pub const STANDARD_INPUT: &str = "<stdin>";

/// What a path, or `-`, holds. It also makes the path's repository readable. With `descend`, a
/// directory stands for every root below it.
pub fn targets(
    workspace: &Workspace,
    path: &Path,
    source: Option<&Path>,
    descend: bool,
) -> Result<Vec<Target>, Problem> {
    let sources = &workspace.sources;
    if path != Path::new("-")
        && let Some(directory) = real_directory(sources, path)
    {
        allow_around(sources, &directory);
        return roots(workspace, &directory, descend)
            .map(|roots| roots.into_iter().map(Target::Root).collect());
    }
    if let Some(directory) = terragrunt::directory_named_by(&sources.base().join(path)) {
        if directory.is_dir() {
            return targets(workspace, &directory, source, descend);
        }
        let mut existing = directory.ancestors().filter(|above| above.is_dir());
        allow_around(sources, existing.next().unwrap_or(&directory));
        if terragrunt::is_unit(workspace, &directory) {
            return Ok(vec![Target::Root(directory)]);
        }
    }
    let mut document = open(sources, path)?;
    allow_around(sources, &document.directory);
    let kind = recognise::recognise(&mut document)?;
    let document = Arc::new(document);
    Ok(vec![match kind {
        Kind::Configuration => Target::Snippet(document),
        Kind::Recorded => {
            let named = source
                .map(|path| source_directory(sources, path))
                .transpose()?;
            let source = terraform::recorded::find_source(workspace, &document, named.as_deref());
            Target::Recorded { document, source }
        }
        Kind::Generated(engine) => Target::Generated { engine, document },
        Kind::Written(engine) => Target::Written { engine, document },
    }])
}

/// Several `.tf` files of one directory, as a shell's `*.tf` names them, stand for that directory.
pub fn with_siblings_joined(targets: Vec<Target>) -> Vec<Target> {
    let directory_of = |target: &Target| match target {
        Target::Snippet(file) if file.path.is_some() && is_configuration_name(&file.name) => {
            Some(file.directory.clone())
        }
        Target::Root(directory) => Some(directory.clone()),
        _ => None,
    };
    let mut named: FxHashMap<_, usize> = FxHashMap::default();
    for directory in targets.iter().filter_map(directory_of) {
        *named.entry(directory).or_default() += 1;
    }
    let mut seen = FxHashSet::default();
    let mut joined = Vec::new();
    for target in targets {
        match directory_of(&target) {
            Some(directory) if named.get(&directory).is_some_and(|&times| times > 1) => {
                if seen.insert(directory.clone()) {
                    joined.push(Target::Root(directory));
                }
            }
            _ => joined.push(target),
        }
    }
    joined
}

fn real_directory(sources: &Sources, path: &Path) -> Option<PathBuf> {
    fs::canonicalize(sources.base().join(path))
        .ok()
        .filter(|real| real.is_dir())
}

fn allow_around(sources: &Sources, directory: &Path) {
    if let Some(repository) = repository_root(directory) {
        sources.allow(repository);
    } else {
        sources.allow(sources.base());
        sources.allow(directory);
    }
}

fn source_directory(sources: &Sources, path: &Path) -> Result<PathBuf, Problem> {
    let help = "give --source the directory of the .tf files that the plan or state was made from";
    let directory = real_directory(sources, path).ok_or_else(|| {
        Problem::about(&path.to_string_lossy(), "there is no such directory", help)
    })?;
    allow_around(sources, &directory);
    Ok(directory)
}

fn roots(workspace: &Workspace, directory: &Path, descend: bool) -> Result<Vec<PathBuf>, Problem> {
    if !descend && (holds_configuration(directory) || terragrunt::is_unit(workspace, directory)) {
        return Ok(vec![directory.to_owned()]);
    }
    let name = workspace.sources.display(directory);
    let found = terraform::find_roots(workspace, directory).map_err(|problem| {
        let mut projects = ENGINES.iter().flat_map(|engine| engine.project_files());
        let project = projects.find(|(file, _)| directory.join(file).is_file());
        project.map_or(problem, |(_, mistake)| mistake.at(&name, None))
    })?;
    match found.first() {
        Some(first) if !descend => {
            let help = format!(
                "name one root below it, such as {}",
                workspace.sources.display(first)
            );
            Err(Problem::about(
                &name,
                "this directory holds no Terraform files itself",
                help,
            ))
        }
        _ => Ok(found),
    }
}

fn holds_configuration(directory: &Path) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.any(|entry| is_configuration_name(&entry.file_name().to_string_lossy()))
}

/// Reads a file, a named pipe or `-` as text.
pub(super) fn open(sources: &Sources, path: &Path) -> Result<Document, Problem> {
    let joined = sources.base().join(path);
    let is_stdin = path == Path::new("-");
    // A pipe such as `<(terraform show -json)` has no directory of its own, so it counts as
    // standard input does.
    let real = if is_stdin {
        None
    } else {
        fs::canonicalize(&joined).ok().filter(|real| real.is_file())
    };
    let name = match &real {
        Some(real) => sources.display(real),
        None if is_stdin => STANDARD_INPUT.to_owned(),
        None => path.to_string_lossy().into_owned(),
    };
    let text = if is_stdin {
        read_standard_input()
    } else {
        read_file(&joined)
    };
    let text = text.map_err(|mistake| mistake.at(&name, None))?;
    let directory = real
        .as_deref()
        .and_then(Path::parent)
        .unwrap_or(sources.base())
        .to_owned();
    Ok(Document {
        name,
        directory,
        path: real,
        text,
        first_line: 1,
    })
}

fn read_standard_input() -> Result<String, Mistake> {
    if io::stdin().is_terminal() {
        Err(mistake::TERMINAL)
    } else {
        decode::text(io::stdin().lock(), 0)
    }
}

fn read_file(path: &Path) -> Result<String, Mistake> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    decode::text(file, size)
}
