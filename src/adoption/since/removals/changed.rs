//! Tells the roots that a change has touched, so that the others are not audited twice.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::Path;

use crate::adoption::is_configuration;
use crate::adoption::since::export::Export;
use crate::adoption::since::listing::is_variable_file;
use crate::finding::Audited;
use crate::model::VariableSource;

/// Whether the configuration or variable files of a root differ from the commit's. What cannot be
/// read may differ.
pub fn has_changed(export: &Export<'_>, audited: &Audited) -> bool {
    let matters = |path: &Path| {
        is_configuration(path)
            || is_variable_file(path)
            || path.extension().is_some_and(|it| it == "hcl")
                && !path.ends_with(".terraform.lock.hcl")
    };
    let files_in = |directory: &Path| -> io::Result<BTreeMap<_, _>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            if matters(&path) && !path.is_dir() {
                files.insert(path.file_name().map(OsStr::to_owned), fs::read(&path)?);
            }
        }
        Ok(files)
    };
    let own = audited.stack.modules.iter().filter(|it| it.editable);
    let mut directories: BTreeSet<_> = own.filter_map(|it| it.directory.as_deref()).collect();
    // A unit takes its inputs from its own files and from those above it.
    if audited.stack.states.unit.is_some() {
        let above = audited.target.directory().ancestors();
        directories.extend(above.take_while(|it| it.starts_with(export.origin())));
    }
    let is_other_directory = |now: &Path| {
        let old = export.path(now).and_then(|old| files_in(&old).ok());
        old.is_none() || old != files_in(now).ok()
    };
    let is_other_file = |variable: &VariableSource| match variable {
        VariableSource::File(now) => {
            export.file(now).and_then(|old| fs::read(old).ok()) != fs::read(now).ok()
        }
        VariableSource::Value { .. } => false,
    };
    directories.into_iter().any(is_other_directory)
        || audited.environment.variables.iter().any(is_other_file)
}
