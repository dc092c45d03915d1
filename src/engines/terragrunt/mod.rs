//! Reads Terragrunt's units, without Terragrunt. Each becomes a Terraform root.
//!
//! `site` says where a unit's files are, `config` evaluates and merges them, and `root` puts the
//! Terraform code together. What units need to know of each other is in `outline`, `order` and
//! `outputs`.

mod arguments;
mod cache;
mod config;
mod file;
mod find;
mod functions;
mod generate;
mod merge;
mod order;
mod outline;
mod outputs;
mod portable;
mod reader;
mod root;
mod site;
mod source;
mod stacks;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

pub use find::{Found, find_units};
pub use outline::of as outline;
pub use site::{directory_named_by, relative};

use super::Workspace;
use super::terraform::Root;
use crate::base::problem::Problem;
use site::Site;

const UNIT_FILE: &str = "terragrunt.hcl";
const STACK_FILE: &str = "terragrunt.stack.hcl";
const VALUES_FILE: &str = "terragrunt.values.hcl";
const ADDED_FILE: &str = "terragrunt.autoinclude.hcl";
/// Where Terragrunt puts the units of a stack.
const STACK_DIRECTORY: &str = ".terragrunt-stack";

/// Whether a file of this name declares a unit or a stack.
pub fn is_file_name(name: &str) -> bool {
    name == UNIT_FILE || name == STACK_FILE
}

pub fn is_unit(workspace: &Workspace, directory: &Path) -> bool {
    Site::of(workspace, directory).is_some() && outline::of(workspace, directory).is_some()
}

/// `None` if the directory is no unit.
pub fn load(workspace: &Workspace, directory: &Path) -> Option<Root> {
    let site = Site::of(workspace, directory)?;
    let outputs = outputs::read_by(workspace, directory);
    let cycle = order::cycle_around(workspace, directory);
    Some(root::assemble(workspace, &site, &outputs, cycle))
}

/// What a run finds out once about its units, by their directories. A trial's edits change none
/// of it.
#[derive(Debug, Default)]
pub struct Units {
    stacks: Memo<Arc<stacks::Stack>>,
    outlines: Memo<Option<Arc<outline::Outline>>>,
    cycles: Memo<Option<Problem>>,
    outputs: Memo<Option<Arc<portable::Portable>>>,
    /// The units that another one follows.
    followed: Memo<()>,
    /// The directories whose `terragrunt.hcl` only serves other units.
    shared: Memo<()>,
    /// For the units of an exported commit, the copy and the work tree.
    exported: Option<(PathBuf, PathBuf)>,
}

impl Units {
    /// For the files of a commit of `work_tree` that were exported to `copy`.
    pub fn of_copy(copy: &Path, work_tree: &Path) -> Self {
        Self {
            exported: Some((copy.to_owned(), work_tree.to_owned())),
            ..Self::default()
        }
    }

    /// The units of a commit are not searched for, so any may be.
    fn is_followed(&self, unit: &Path) -> bool {
        self.exported.is_some() || self.followed.has(unit)
    }
}

/// No lock is held while a value is worked out, since that asks for other values. Two threads may
/// both work one out, and get the same.
#[derive(Debug)]
struct Memo<V>(Mutex<FxHashMap<PathBuf, V>>);

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone> Memo<V> {
    fn entries(&self) -> MutexGuard<'_, FxHashMap<PathBuf, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, path: &Path) -> Option<V> {
        self.entries().get(path).cloned()
    }

    fn has(&self, path: &Path) -> bool {
        self.entries().contains_key(path)
    }

    /// All get the value at once, so that no thread sees only some of them.
    fn set(&self, paths: impl IntoIterator<Item = PathBuf>, value: V) {
        let mut entries = self.entries();
        for path in paths {
            entries.entry(path).or_insert_with(|| value.clone());
        }
    }

    fn get_or(&self, path: &Path, work_out: impl FnOnce() -> V) -> V {
        self.get(path).unwrap_or_else(|| {
            let value = work_out();
            self.set([path.to_owned()], value.clone());
            value
        })
    }
}
