//! Paths as the roots of one run can compare them.

use std::path::{Component, Path, PathBuf};

use crate::model::{ModuleId, Name, Stack};

/// A path that a root gives, spelled the same from whichever root it is given. The file need not
/// exist.
pub fn from_root(stack: &Stack, path: &Name) -> Name {
    if path.prefix().is_empty() || path.prefix().starts_with('~') {
        return path.clone();
    }
    // A unit runs in a copy of its module, which no other unit has.
    let module = stack.module(ModuleId::default()).directory.as_deref();
    let directory = module.filter(|_| stack.states.unit.is_none());
    let joined = directory.unwrap_or(Path::new(&stack.root)).join(path.raw());
    let mut plain = PathBuf::new();
    for component in joined.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            other => plain.push(other),
        }
    }
    Name::from(&*plain.to_string_lossy())
}

/// How many leading components two paths share.
pub fn nearness(a: &Path, b: &Path) -> usize {
    let pairs = a.components().zip(b.components());
    pairs.take_while(|(own, other)| own == other).count()
}
