//! Audits every root that holds an edited file, in each of its environments, with the edits in
//! place, to see what they really do.

mod foresight;
mod snapshot;
mod subject;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use foresight::Foresight;
pub use snapshot::{Auditor, KeyWithParts};
pub use subject::{Subject, Subjects};

use super::diff::{by_file, edited};
use crate::engines::Workspace;
use crate::finding::Edit;

/// Audits, side by side, each subject whose share of `edits` differs from that of its last trial.
pub fn run<'s, 'a: 's>(
    auditor: Auditor<'_>,
    subjects: impl IntoIterator<Item = &'s mut Subject<'a>>,
    edits: &[Edit],
) {
    let sources = &auditor.workspace.sources;
    let files = by_file(sources, edits);
    let positions: FxHashMap<_, _> = files
        .iter()
        .enumerate()
        .map(|(index, (file, _))| (file.id, index))
        .collect();
    let mut stale = Vec::new();
    for subject in subjects {
        let mut own: Vec<_> = subject
            .files
            .iter()
            .filter_map(|file| positions.get(file).copied())
            .collect();
        own.sort_unstable();
        let share: Vec<Edit> = own
            .into_iter()
            .flat_map(|index| files[index].1.iter().copied().cloned())
            .collect();
        if share != subject.edits {
            subject.edits = share;
            subject.after = None;
            if !subject.edits.is_empty() {
                stale.push(subject);
            }
        }
    }
    if stale.is_empty() {
        return;
    }
    let sources = sources.with_overlay(
        files
            .iter()
            .map(|(file, edits)| (file.id, edited(file, edits))),
    );
    let workspace = Workspace {
        sources,
        ..auditor.workspace.clone()
    };
    let auditor = Auditor {
        workspace: &workspace,
        ..auditor
    };
    let targets: Vec<_> = stale
        .iter()
        .map(|it| (&it.target, &it.environment))
        .collect();
    let snapshots: Vec<_> = targets
        .into_par_iter()
        .with_max_len(1)
        .map(|(target, environment)| auditor.after(target, environment))
        .collect();
    for (subject, snapshot) in stale.into_iter().zip(snapshots) {
        subject.after = Some(snapshot);
    }
}
