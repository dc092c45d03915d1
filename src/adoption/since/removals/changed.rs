//! Tells the roots that a change has touched, so that the others are not audited twice.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::adoption::is_configuration;
use crate::adoption::since::export::Export;
use crate::adoption::since::listing::is_variable_file;
use crate::finding::Audited;
use crate::model::VariableSource;

/// Whether the configuration or variable files of a root differ from the commit's.
pub fn has_changed(export: &Export<'_>, audited: &Audited) -> bool {
    let matters = |path: &Path| {
        is_configuration(path)
            || is_variable_file(path)
            || path.extension().is_some_and(|it| it == "hcl")
                && !path.ends_with(".terraform.lock.hcl")
    };
    let files_in = |directory: &Path| -> BTreeMap<_, _> {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries
            .filter(|it| matters(&it.path()))
            .map(|it| (it.file_name(), fs::read(it.path()).ok()))
            .collect()
    };
    let own = audited.stack.modules.iter().filter(|it| it.editable);
    let mut directories: BTreeSet<_> = own.filter_map(|it| it.directory.as_deref()).collect();
    // A unit takes its inputs from its own files and from those above it.
    if audited.stack.states.unit.is_some() {
        let above = audited.target.directory().ancestors();
        directories.extend(above.take_while(|it| it.starts_with(export.origin())));
    }
    let is_other_directory = |now: &Path| {
        export
            .path(now)
            .is_none_or(|old| files_in(&old) != files_in(now))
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
