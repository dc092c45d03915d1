//! Lends the work tree's downloaded modules to the old commit, where it called the same ones.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::export;
use crate::base::source::Sources;
use crate::model::{Module, Stack};

const MANIFEST: &str = ".terraform/modules/modules.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Record>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: String,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

/// Writes a manifest into the old root, and says whether that gives it anything more to read. A
/// call whose source or version has changed gets nothing, since the new download would hide what
/// the bump did.
pub fn lend(
    sources: &Sources,
    now: &Stack,
    old_sources: &Sources,
    old: &Stack,
) -> io::Result<bool> {
    // A Terragrunt unit borrows from the work tree's cache by itself.
    if old.states.unit.is_some() {
        return Ok(false);
    }
    let root = |stack: &Stack| {
        stack
            .modules
            .first()
            .and_then(|root| root.directory.clone())
    };
    let Some((root, old_root)) = root(now).zip(root(old)) else {
        return Ok(false);
    };
    let Some(manifest) = read(sources, &root) else {
        return Ok(false);
    };
    let mut lent = Vec::new();
    for call in old
        .modules
        .iter()
        .filter(|call| call.parent.is_some() && call.directory.is_none())
    {
        let is_same = |it: &&Module| {
            it.directory.is_some() && it.source == call.source && it.version == call.version
        };
        let Some(same) = now
            .modules
            .iter()
            .filter(is_same)
            .max_by_key(|it| it.address == call.address)
        else {
            continue;
        };
        let key = key_of(same);
        let old_key = key_of(call);
        for record in &manifest.modules {
            if let Some(rest) = record
                .key
                .strip_prefix(&key)
                .filter(|rest| rest.is_empty() || rest.starts_with('.'))
                && let Ok(directory) = sources.resolve(&root.join(&record.dir))
            {
                old_sources.allow(&directory);
                let dir = directory.to_string_lossy().into_owned();
                lent.push(Record {
                    key: format!("{old_key}{rest}"),
                    dir,
                    ..record.clone()
                });
            }
        }
    }
    let path = old_root.join(MANIFEST);
    // The commit may have a manifest of its own, or a link that leads anywhere.
    if lent.is_empty() || path.exists() || path.ancestors().any(Path::is_symlink) {
        return Ok(false);
    }
    export::write(
        &path,
        &mut &*serde_json::to_vec(&Manifest { modules: lent })?,
    )
    .map(|()| true)
}

fn read(sources: &Sources, root: &Path) -> Option<Manifest> {
    serde_json::from_str(&sources.read(&root.join(MANIFEST)).ok()?.text).ok()
}

/// `module.a.module.b` is `a.b`.
fn key_of(module: &Module) -> String {
    module
        .address
        .split('.')
        .skip(1)
        .step_by(2)
        .collect::<Vec<_>>()
        .join(".")
}
