//! Reads the JSON of a plan or of state, alone or joined with the source that it was made from.
//!
//! A plan has values, but no locals, `dynamic` blocks or positions. Source is the reverse. They are
//! joined by address.

mod address;
mod changes;
mod contents;
mod dynamic;
mod entries;
mod fields;
mod flat;
mod json;
mod locals;
mod lower;
mod masks;
mod omissions;
mod order;
mod record;
mod source;
mod state;
mod values;

use std::sync::Arc;

pub use address::instance_key;
pub use contents::MIN_SECRET_BYTES;
pub use fields::{Completion, RecordedFields};
pub use record::{Record, RecordedInstance};
pub use source::find_source;

use super::config::files;
use super::environments;
use super::eval::Inputs;
use super::tree::{ROOT, Tree};
use super::variables::Variables;
use crate::engines::{Reading, Workspace};
use crate::model::{Document, GapKind, SourceMatch};
use contents::Contents;
use omissions::Omissions;
use order::Evidence;
use record::Basis;

/// The JSON of a plan or of state. It is joined with the files that `source` found to match it,
/// whatever they hold by now, so that edits can be tried on them.
pub fn read_recorded(workspace: &Workspace, document: &Document, source: &SourceMatch) -> Reading {
    match json::parse(document).and_then(|top| Contents::new(workspace, document, top)) {
        Ok(contents) => read(workspace, document, source, contents),
        Err(problem) => Reading {
            unread: vec![problem],
            ..Reading::default()
        },
    }
}

fn read(
    workspace: &Workspace,
    document: &Document,
    source: &SourceMatch,
    mut contents: Contents<'_>,
) -> Reading {
    let mut reading = Reading {
        files: 1,
        unread: source.unread.clone(),
        notices: source.notices.clone(),
        ..Reading::default()
    };
    let is_plan = contents.is_plan;
    let is_joined = source.is_joined;
    let directory = source.directory.as_ref().unwrap_or(&document.directory);
    let root = if is_joined {
        Arc::new(files::load(workspace, directory))
    } else {
        contents.root()
    };
    let tree = Tree::load(workspace, directory, root, &contents.planned, true);
    let omissions = if is_plan {
        Omissions::of_plan(&contents)
    } else {
        Omissions::of_state(is_joined)
    };
    // Where the source stands in for it, the plan's own configuration is not needed any more.
    contents.planned.clear();
    let variables = match (is_plan, is_joined) {
        (true, _) => contents.variables(),
        (false, true) => {
            environments::report_unused(workspace, directory, tree.config(ROOT));
            Variables::read(workspace, directory)
        }
        (false, false) => Variables::default(),
    };
    let mut builder = super::start(workspace, &tree, &variables, &mut reading);
    let basis = if is_plan || is_joined {
        Basis::Configuration
    } else {
        Basis::StateAlone
    };
    builder.stack.hides_providers = basis == Basis::StateAlone;
    builder.stack.gaps.extend(omissions.gaps);
    let mut record = Record::place(&contents.entries.list, &mut builder, basis);
    record.is_exhaustive = omissions.lists_all_instances;
    record.secrets = std::mem::take(&mut contents.secrets);
    Evidence {
        contents: &contents,
        record: &record,
        is_complete: omissions.is_complete,
    }
    .connect(&mut builder);
    builder.stack.local_reads = locals::trace(&builder, &contents, &record);
    changes::note(&mut builder, &contents.entries.list, &mut record);
    drop(contents);
    let inputs = Inputs {
        workspace,
        tree: &tree,
        variables: &variables,
        record: &record,
        library: false,
    };
    let mut reading = super::finish(inputs, builder, reading);
    for gap in reading.stack.iter_mut().flat_map(|stack| &mut stack.gaps) {
        if matches!(
            gap.kind,
            GapKind::HiddenByPlan | GapKind::OmittedFromPlan | GapKind::HiddenByState
        ) {
            gap.source.clone_from(&document.name);
        }
    }
    reading
}
