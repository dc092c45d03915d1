//! Where a unit's files are. Those of a stack's unit are not yet where Terragrunt would copy them.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::portable::Portable;
use super::{STACK_DIRECTORY, UNIT_FILE, cache, is_file_name, stacks};
use crate::base::source::Span;
use crate::engines::Workspace;
use crate::engines::terraform::functions::clean_path;
use crate::engines::terraform::syntax::Body;

/// The directory of a unit or of a stack.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// A real path, as far as it exists.
    pub directory: PathBuf,
    /// Directories that stacks would make, each with the one that they copy there. The innermost
    /// comes last.
    pub copies: Vec<(PathBuf, PathBuf)>,
    /// The block of a stack file that makes it.
    pub block: Option<Span>,
    pub values: Option<Arc<Portable>>,
    pub added: Option<Added>,
}

/// The `autoinclude` block of a stack's unit.
#[derive(Clone, Debug)]
pub struct Added {
    pub stack_file: PathBuf,
    pub body: Arc<Body>,
    /// What the expressions of that file see.
    pub names: Arc<Portable>,
}

impl Site {
    pub fn plain(directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            ..Self::default()
        }
    }

    /// `None` if the directory is no unit.
    pub fn of(workspace: &Workspace, directory: &Path) -> Option<Self> {
        let is_on_disk = directory.join(UNIT_FILE).is_file();
        let is_in_stack = directory.iter().any(|part| part == STACK_DIRECTORY);
        // What an earlier run has generated may be stale, so the stack file goes first.
        if is_in_stack || (!is_on_disk && !directory.exists()) {
            let mut stacks = stacks::around(workspace, directory);
            if let Some(site) = stacks.find_map(|it| it.units.get(directory).cloned()) {
                return Some(site);
            }
        }
        let is_shared = || workspace.modules.units.shared.has(directory);
        // There the root is put together already, and the unit's file is only a copy.
        let is_cached = || directory.iter().any(|part| part == cache::DIRECTORY);
        (is_on_disk && !is_shared() && !is_cached()).then(|| Self::plain(directory))
    }

    /// Whether Terragrunt would find a unit there, which need not be one that is read.
    pub fn is_declared(workspace: &Workspace, directory: &Path) -> bool {
        let mut names = [UNIT_FILE, "terragrunt.hcl.json"].into_iter();
        names.any(|name| directory.join(name).is_file())
            || stacks::around(workspace, directory).any(|stack| stack.may_make(directory))
    }

    /// Where the file or directory lies that Terragrunt would find at a path.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let path = clean(path);
        let copied = |(copy, original): &(PathBuf, PathBuf)| {
            Some(original.join(path.strip_prefix(copy).ok()?))
        };
        let found = self.copies.iter().rev().find_map(copied);
        found.map_or_else(|| path.clone(), |it| clean(&it))
    }

    pub fn own_files(&self) -> PathBuf {
        self.locate(&self.directory)
    }
}

/// The directory that a path on the command line stands for, if it is a file of Terragrunt's or a
/// unit that is yet to be generated.
pub fn directory_named_by(path: &Path) -> Option<PathBuf> {
    if is_file_name(path.file_name()?.to_str()?) && path.is_file() {
        return fs::canonicalize(path.parent()?).ok();
    }
    let is_in_stack = path.iter().any(|part| part == STACK_DIRECTORY);
    (is_in_stack && !path.exists()).then(|| real(path))
}

/// Without `.` and `..`, which Terragrunt removes before it looks at the disk.
pub fn clean(path: &Path) -> PathBuf {
    clean_path(&text(path)).into()
}

/// With the links resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    let path = clean(path);
    let resolve = |above: &Path| {
        let mut real = fs::canonicalize(above).ok()?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    };
    let found = path.ancestors().find_map(resolve);
    found.unwrap_or(path)
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The way from one absolute directory to another.
pub fn relative(from: &Path, to: &Path) -> String {
    let pairs = from.components().zip(to.components());
    let common = pairs.take_while(|(a, b)| a == b).count();
    let up = from.components().skip(common).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(common)).collect();
    clean_path(&text(&way))
}
