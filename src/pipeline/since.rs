//! `--since`: runs the stages a second time, on an earlier commit, and has the two outcomes
//! compared.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::roots;
use super::stages::{Company, ReadTarget, judge_all, read_all};
use crate::Error;
use crate::adoption::since::{Context, Counterpart, OldTarget, Past, Since, add_losses};
use crate::engines;
use crate::finding::Outcome;

/// Adds what the change takes with it, has `adopt` treat those findings as it does all others, and
/// then leaves out what the commit already had.
pub fn keep_new_findings(
    since: &Since,
    context: Context<'_>,
    outcome: &mut Outcome,
    adopt: impl FnOnce(&mut Outcome) -> Result<(), Error>,
) -> Result<(), Error> {
    let sources = &context.workspace.sources;
    let (mut comparisons, outside) = since.begin(sources, outcome);
    let exports = comparisons.iter().map(|it| it.export(sources, outcome));
    let exports: Vec<_> = exports.collect::<Result<_, _>>()?;
    let mut compared = Vec::new();
    for (comparison, export) in comparisons.iter_mut().zip(&exports) {
        comparison.narrow(export, outcome);
        if comparison.targets.is_empty() {
            continue;
        }
        let past = match Past::new(context, export) {
            Ok(past) => past,
            Err(error) => {
                since.give_up(&error, outcome);
                continue;
            }
        };
        // The environments of a root are compared with one audit of what it was.
        let is_same_root =
            |&a: &usize, &b: &usize| outcome.audited[a].shares_root(&outcome.audited[b]);
        let roots: Vec<_> = comparison.targets.chunk_by(is_same_root).collect();
        let firsts: Vec<_> = roots.iter().map(|environments| environments[0]).collect();
        let mut counterparts = audit_commit(&past, outcome, &firsts)?;
        let mut pairs = Vec::new();
        for environments in roots {
            let counterpart = counterparts.remove(&environments[0]).unwrap_or_default();
            add_losses(&past, &counterpart, environments, outcome);
            pairs.push((environments, counterpart));
        }
        compared.push((past, pairs));
    }
    adopt(outcome)?;
    for (past, pairs) in &compared {
        for (environments, counterpart) in pairs {
            for &index in *environments {
                since.set_aside_old(past, counterpart, index, outcome);
            }
        }
    }
    for index in outside {
        since.pass_over(index, outcome);
    }
    Ok(())
}

/// Audits what the commit has in the place of today's targets at `indexes`.
fn audit_commit(
    past: &Past<'_>,
    now: &Outcome,
    indexes: &[usize],
) -> Result<BTreeMap<usize, Counterpart>, Error> {
    let targets: Vec<_> = indexes
        .iter()
        .flat_map(|&index| past.targets(now, index))
        .collect();
    let company = if now.has_hazard_between_roots() {
        Company::AmongOthers
    } else {
        Company::Alone
    };
    let audit = |old: &OldTarget| {
        let target = old.target.clone();
        let read = if old.has_environments {
            read_all(&old.workspace, vec![target], &|_| {})
        } else {
            let readings = vec![engines::read_as_given(&old.workspace, &target)];
            vec![ReadTarget { target, readings }]
        };
        judge_all(&past.settings, read, company)
    };
    let mut outcomes: Vec<_> = targets.par_iter().map(audit).collect();
    // Only a first reading tells which modules the commit calls.
    let stale = past.lend_downloads(now, &targets, &outcomes)?;
    let again: Vec<_> = stale
        .par_iter()
        .map(|&index| audit(&targets[index]))
        .collect();
    for (index, outcome) in stale.into_iter().zip(again) {
        outcomes[index] = outcome;
    }
    roots::link(&past.workspace, &past.settings, &mut outcomes);
    Ok(past.counterparts(now, &targets, outcomes))
}
