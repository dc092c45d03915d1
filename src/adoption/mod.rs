//! Sets aside the findings that a team has accepted or already knows, so that an old repository can
//! adopt the check.

pub mod baseline;
mod comments;
mod conflict;
pub mod ignore;
mod known;
mod marker;
mod moves;

pub mod since;
mod stacks;
pub mod suppress;

use std::path::{Path, PathBuf};

use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::engines::is_configuration_name;
use crate::finding::{Audited, Hazard};
use crate::model::{Module, ModuleId, Stack, Target};

/// Removes the hazards that `is_known` picks, and counts them.
fn set_aside(audited: &mut Audited, mut is_known: impl FnMut(&Stack, &Hazard) -> bool) -> usize {
    let Audited {
        stack, judgement, ..
    } = audited;
    judgement
        .hazards
        .extract_if(.., |hazard| is_known(stack, hazard))
        .count()
}

/// The real path of a stack's directory.
pub fn real_root(sources: &Sources, stack: &Stack) -> PathBuf {
    let joined = sources.base().join(&stack.root);
    joined.canonicalize().unwrap_or(joined)
}

/// The real paths by which an ignore or a baseline may name a target's root: the root's own, the
/// directory of the plan or state that it was read from, and that of a unit's module.
fn root_names(sources: &Sources, audited: &Audited) -> Vec<PathBuf> {
    let mut names = vec![real_root(sources, &audited.stack)];
    if let Target::Recorded { document, .. } = &audited.target
        && !names.contains(&document.directory)
    {
        names.push(document.directory.clone());
    }
    if audited.stack.states.unit.is_some() {
        let module = audited.stack.module(ModuleId::default()).directory.clone();
        let other = module.filter(|it| !names.contains(it));
        names.extend(other);
    }
    names
}

/// A module and those that call it, from the inside out.
fn enclosing(stack: &Stack, module: ModuleId) -> impl Iterator<Item = &Module> {
    std::iter::successors(Some(stack.module(module)), |module| {
        module.parent.map(|parent| stack.module(parent))
    })
}

fn configuration_files(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| is_configuration(path))
}

fn is_configuration(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| is_configuration_name(&name.to_string_lossy()))
}

fn notice(
    path: &str,
    line: Option<u32>,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Problem {
    Problem {
        path: path.to_owned(),
        line,
        message: message.into(),
        help: Some(help.into()),
    }
}
