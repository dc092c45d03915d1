//! Joins what failed, and what had gone or was not ready by then, with the audit's hazards.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::failed::Failed;
use super::log::Log;
use super::root::{Match, Rank, roots};
use crate::finding::{FindingKey, Outcome, Rule};
use crate::model::NodeId;

/// Past this many, failures are counted and not looked into: they repeat one another.
pub const MAX_FAILURES: usize = 500;

#[derive(Default)]
pub struct Diagnosis {
    /// Surest first.
    pub cases: Vec<Case>,
    pub unmatched: Vec<Unmatched>,
    /// How many failures were not looked into.
    pub skipped: usize,
}

/// The pairs of one rule in one stack.
pub struct Case {
    /// An index into the outcome's `audited`.
    pub audited: usize,
    /// The rule whose way out applies.
    pub rule: &'static Rule,
    pub situation: Situation,
    pub certainty: Certainty,
    pub pairs: Vec<Pair>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Situation {
    FailedDestroy,
    FailedApply,
    /// The dependent's deletion reported success.
    SilentDestroy,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The log shows the bad order and what follows from it, or an error that only this gives.
    Shown,
    /// It shows one of the two.
    Possible,
}

pub struct Pair {
    pub dependent: End,
    pub prerequisite: Option<End>,
    /// `None` if the graph orders the two by now.
    pub finding: Option<FindingKey>,
    pub order: Order,
    /// What failed, where that is not the dependent but something that it holds up.
    pub blocked: Option<End>,
    /// Where the failure shows in the log. `None` if the log has no error for it.
    pub error_line: Option<usize>,
    /// The error is one that the case's rule causes.
    pub has_symptom: bool,
}

#[derive(Clone)]
pub struct End {
    pub node: NodeId,
    /// What a command calls it.
    pub target: String,
}

/// Where the prerequisite stood when the dependent needed it. The numbers are lines of the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Gone(usize),
    BeingDeleted(usize),
    NotReady(usize),
    NotShown,
}

/// A failure that no pair explains.
pub struct Unmatched {
    /// An index into the outcome's `audited`, and the block, if the input has it.
    pub block: Option<(usize, NodeId)>,
    pub line: usize,
    pub has_error: bool,
    /// The rules that its error is evidence for.
    pub rules: Vec<&'static Rule>,
    /// What had been deleted before a deletion failed, latest first.
    pub gone: Vec<NodeId>,
}

impl Diagnosis {
    pub fn new(log: &Log, outcome: &Outcome) -> Self {
        let roots = roots(log, outcome);
        let mut diagnosis = Self {
            skipped: log.failures.len().saturating_sub(MAX_FAILURES),
            ..Self::default()
        };
        let mut matches = Vec::new();
        for failure in log.failures.iter().take(MAX_FAILURES) {
            let failed = Failed::new(log, failure);
            let candidates = failed.candidates(&roots);
            let mut found: Vec<_> = candidates
                .iter()
                .flat_map(|root| root.explain(&failed))
                .collect();
            let best = found.iter().map(|it| it.rank).min();
            found.retain(|it| Some(it.rank) == best);
            if found.is_empty() {
                diagnosis
                    .unmatched
                    .push(failed.unmatched(candidates.first().copied()));
            }
            matches.extend(found);
        }
        let best_fit = roots.iter().map(|root| root.blocks.fit()).max();
        for root in &roots {
            if root.has_unit || Some(root.blocks.fit()) == best_fit {
                matches.extend(root.silent_losses());
            }
        }
        diagnosis.cases = grouped(matches);
        diagnosis
    }

    /// Leaves the outcome only the hazards of the cases, so that no other is repaired.
    pub fn narrow(&self, outcome: &mut Outcome) {
        let mut wanted = FxHashSet::default();
        for case in &self.cases {
            let keys = case.pairs.iter().flat_map(|pair| &pair.finding);
            wanted.extend(keys.map(|key| (case.audited, key.clone())));
        }
        for (index, audited) in outcome.audited.iter_mut().enumerate() {
            let stack = &audited.stack;
            let hazards = &mut audited.judgement.hazards;
            hazards.retain(|hazard| wanted.contains(&(index, FindingKey::of(stack, hazard))));
        }
    }
}

fn grouped(matches: Vec<Match>) -> Vec<Case> {
    let mut cases: BTreeMap<_, Case> = BTreeMap::new();
    let mut seen = FxHashSet::default();
    for found in matches {
        let certainty = if found.rank <= Rank::OrderAndError {
            Certainty::Shown
        } else {
            Certainty::Possible
        };
        let pair = found.pair;
        let prerequisite = pair.prerequisite.as_ref().map(|end| end.node);
        if !seen.insert((
            found.audited,
            found.rule.id,
            pair.dependent.target.clone(),
            prerequisite,
        )) {
            continue;
        }
        let key = (certainty, found.situation, found.audited, found.rule.id);
        let case = cases.entry(key).or_insert_with(|| Case {
            audited: found.audited,
            rule: found.rule,
            situation: found.situation,
            certainty,
            pairs: Vec::new(),
        });
        case.pairs.push(pair);
    }
    cases.into_values().collect()
}
