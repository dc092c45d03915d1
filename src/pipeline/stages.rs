//! The stages that work on many targets side by side. Each ends before the next begins, and keeps
//! their order.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::environments;
use crate::engines::terraform::Selection;
use crate::engines::{self, EnvironmentReading, Workspace};
use crate::finding::{Audited, Outcome};
use crate::judge;
use crate::model::Target;
use crate::rules::Settings;

/// What a run tells a progress display. Reading takes most of the time.
#[derive(Clone, Copy)]
pub enum Step {
    /// This many targets are about to be read.
    Found(usize),
    /// One of them has been read.
    Read,
}

pub type Observer<'a> = &'a (dyn Fn(Step) + Sync);

/// A target that is read, and not yet judged.
pub struct ReadTarget {
    pub target: Target,
    pub readings: Vec<EnvironmentReading>,
}

pub fn read_all(
    workspace: &Workspace,
    targets: Vec<Target>,
    observer: Observer<'_>,
) -> Vec<ReadTarget> {
    observer(Step::Found(targets.len()));
    let read = |target: Target| {
        let readings = engines::read_environments(workspace, &target, Selection::Requested);
        observer(Step::Read);
        ReadTarget { target, readings }
    };
    // Targets differ widely in size, so each is a task of its own.
    targets.into_par_iter().with_max_len(1).map(read).collect()
}

/// Whether the targets will be linked with others, and so need summaries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Company {
    Alone,
    AmongOthers,
}

pub fn judge_all(settings: &Settings, targets: Vec<ReadTarget>, company: Company) -> Outcome {
    let mut outcome = Outcome::default();
    let mut readable = Vec::new();
    for ReadTarget { target, readings } in targets {
        for EnvironmentReading {
            environment,
            reading,
        } in readings
        {
            let Some(stack) = reading.stack else {
                outcome.unread.extend(reading.unread);
                outcome.notices.extend(reading.notices);
                continue;
            };
            readable.push(Audited {
                target: target.clone(),
                environment,
                stack,
                judgement: Default::default(),
                unread: reading.unread,
                notices: reading.notices,
                files: reading.files,
                found_under: FxHashMap::default(),
                causes: FxHashMap::default(),
                fixes: FxHashMap::default(),
            });
        }
    }
    let judge = |mut audited: Audited| {
        audited.judgement = match company {
            Company::AmongOthers if !audited.is_hypothetical() => {
                judge::judge_among_others(&audited.stack, settings)
            }
            _ => judge::judge(&audited.stack, settings),
        };
        audited
    };
    outcome.audited = readable
        .into_par_iter()
        .with_max_len(1)
        .map(judge)
        .collect();
    for root in outcome.audited.chunk_by_mut(Audited::shares_root) {
        environments::merge(root);
    }
    outcome
}
