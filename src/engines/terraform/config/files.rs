//! Which files of a directory make up a module, and reading them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::ModuleConfig;
use crate::base::problem::Problem;
use crate::base::source::{SourceFile, Span};
use crate::engines::Workspace;
use crate::engines::terraform::syntax::{ParsedFile, SyntaxError};

/// Each of Terraform's endings, with the one of OpenTofu that takes its place.
const ENDINGS: [(&str, &str); 2] = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

/// The name without its ending, if it is that of a configuration file. Editors' leftovers are not.
pub fn stem(name: &str) -> Option<&str> {
    if name.starts_with('.') {
        return None;
    }
    let mut endings = ENDINGS
        .iter()
        .flat_map(|&(terraform, tofu)| [terraform, tofu]);
    endings.find_map(|ending| name.strip_suffix(ending))
}

/// The names of the entries that are not directories, sorted.
pub fn names_in(directory: &Path) -> std::io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            // A name that is not UTF-8 stays in the list, so that the failure to read it is
            // reported.
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort_unstable();
    Ok(names)
}

/// The configuration files of a directory, in name order.
pub fn list(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let names = names_in(directory)?;
    let is_replaced = |name: &str| {
        let twin = ENDINGS
            .iter()
            .find_map(|(terraform, tofu)| Some(name.strip_suffix(terraform)?.to_owned() + tofu));
        twin.is_some_and(|twin| names.binary_search(&twin).is_ok())
    };
    let wanted = names
        .iter()
        .filter(|name| stem(name).is_some() && !is_replaced(name));
    Ok(wanted.map(|name| directory.join(name)).collect())
}

pub fn parse(workspace: &Workspace, path: &Path) -> Result<Arc<ParsedFile>, Problem> {
    let source = workspace
        .sources
        .read(path)
        .map_err(|error| Problem::unreadable(&workspace.sources, path, &error))?;
    workspace
        .parser
        .configuration(&source)
        .map_err(|error| broken(&source, &error))
}

/// The configuration files of a directory, parsed.
#[derive(Default)]
pub struct Files {
    pub primary: Vec<Arc<ParsedFile>>,
    pub overrides: Vec<Arc<ParsedFile>>,
    unread: Vec<Problem>,
}

impl Files {
    /// A file that cannot be read is recorded, and the others are still used.
    pub fn read(workspace: &Workspace, directory: &Path) -> Self {
        let mut files = Self::default();
        let paths = list(directory).unwrap_or_else(|error| {
            files.unread.push(Problem::unreadable(
                &workspace.sources,
                directory,
                &error.into(),
            ));
            Vec::new()
        });
        let parsed: Vec<_> = paths
            .par_iter()
            .map(|path| parse(workspace, path))
            .collect();
        for (path, result) in paths.iter().zip(parsed) {
            match result {
                Ok(file) if is_override(path) => files.overrides.push(file),
                Ok(file) => files.primary.push(file),
                Err(problem) => files.unread.push(problem),
            }
        }
        files
    }
}

/// The module in a directory.
pub fn load(workspace: &Workspace, directory: &Path) -> ModuleConfig {
    let Files {
        primary,
        overrides,
        unread,
    } = Files::read(workspace, directory);
    ModuleConfig {
        unread,
        ..ModuleConfig::decode(&primary, &overrides)
    }
}

pub fn is_override(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| stem(name.to_str()?));
    stem.is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

pub fn broken(source: &SourceFile, error: &SyntaxError) -> Problem {
    let help = "correct the file; `terraform validate` explains syntax errors in full";
    let at = Span {
        file: source.id,
        start: error.offset,
        end: error.offset,
    };
    problem_at(source, at, &error.message, help)
}

pub fn problem_at(source: &SourceFile, span: Span, message: &str, help: &str) -> Problem {
    Problem {
        line: Some(source.position(span.start).0),
        ..Problem::about(&source.name, message, help)
    }
}
