//! Losses as findings: one for each pair of blocks.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Fate, Loss, RULE, Tie};
use crate::Severity;
use crate::catalogue::containers::Holds;
use crate::finding::{Explanation, Hazard, Remedy, Verdict};
use crate::model::{Phases, Stack};

/// How many instances a finding names.
const LISTED: usize = 8;

const UNLISTED: &str = "The plan does not list it, and the apply reports no loss. It stays in \
    state until the next refresh, which finds it gone with whatever it held.";
const MAY_BE_UNLISTED: &str = "The plan does not list it. The apply either deletes it and leaves \
    it in state, or stops half way.";
const STRANDED: &str = "It stays behind without that. It may stop working, and deleting it later \
    can fail or hang.";
const INTERRUPTED: &str = "It is without that until the replacement is done, and for longer if the \
    apply stops half way.";

const BEFORE_DELETING: &str = "Move or delete what is in it first, in an apply of its own. To stop \
    managing it without deleting it, use a `removed` block with `destroy = false`; for a new \
    address, use a `moved` block.";
const BEFORE_DELETING_IN_PROGRAM: &str = "Move or delete what is in it first, in an update of its \
    own. To stop managing it without deleting it, set `retainOnDelete` and run `pulumi up` before \
    you remove it; for a new name, use `aliases`.";
const BEFORE_REPLACING: &str = "Undo what forces the replacement. If it is meant, save the data \
    first, and have the same plan make the contents anew: with `-replace` for each, or with \
    `replace_triggered_by`.";
const BEFORE_REPLACING_IN_PROGRAM: &str = "Undo what forces the replacement. If it is meant, save \
    the data first, and have the same update make the contents anew: with `--replace` for each, or \
    with `replaceWith`.";
const BEFORE_STRANDING: &str = "Delete what needs it first, in an apply of its own, or put \
    something else in its place before it goes.";
const BEFORE_INTERRUPTING: &str = "Apply the replacement by itself, at a time when the pause does \
    no harm.";

/// What does the deleting.
#[derive(Clone, Copy)]
pub enum Agent {
    Plan,
    Change,
}

impl Agent {
    fn clause(self, fate: Fate) -> &'static str {
        match (self, fate) {
            (Self::Plan, Fate::Replaced) => "which this plan replaces",
            (Self::Plan, _) => "which this plan deletes",
            (Self::Change, Fate::Replaced) => "which this change replaces",
            (Self::Change, _) => "which this change removes",
        }
    }
}

pub fn hazards(stack: &Stack, losses: &[Loss], agent: Agent) -> Vec<Hazard> {
    let mut by_pair: IndexMap<_, Vec<_>> = IndexMap::new();
    for loss in losses {
        let of_pair = by_pair.entry((loss.kept.node, loss.cause));
        of_pair.or_default().push(loss);
    }
    let hazard = |mut losses: Vec<&Loss>| {
        losses.sort_by_key(|it| Reverse(it.level));
        let loss = losses[0];
        let (need, trail) = match &loss.tie {
            Tie::LivesIn {
                container, through, ..
            } => (
                Some(container.id.as_str().into()),
                through.iter().map(|it| it.node).collect(),
            ),
            Tie::Needs { .. } => (None, Vec::new()),
        };
        let mut explanation = explanation(loss, agent);
        explanation.remarks.extend(instances(stack, &losses));
        Hazard {
            rule: &RULE,
            need,
            severity: loss.level,
            dependent: loss.kept.node,
            argument: None,
            prerequisite: Some(loss.cause),
            alternatives: Vec::new(),
            phases: Phases::Destroy,
            verdict: Verdict::Other,
            explanation: Arc::new(explanation),
            race: None,
            trail,
            remedy: Remedy::advice(advice(stack, loss)),
        }
    };
    by_pair.into_values().map(hazard).collect()
}

impl Tie {
    /// What the kept resource lives in or needs, as a noun phrase.
    pub fn object(&self) -> String {
        match self {
            Self::LivesIn {
                container, address, ..
            } => match (&container.holds, address) {
                (Holds::Namespace | Holds::Kind, Some(name)) => {
                    format!("the {} `{name}`", container.noun)
                }
                _ => format!("the {}", container.noun),
            },
            Self::Needs { subject, .. } => subject.clone(),
        }
    }
}

fn explanation(loss: &Loss, agent: Agent) -> Explanation {
    let (object, clause) = (loss.tie.object(), agent.clause(loss.fate));
    match &loss.tie {
        Tie::LivesIn {
            container, through, ..
        } => {
            let (verb, consequence) = if loss.level == Severity::Error {
                ("is deleted", UNLISTED)
            } else {
                ("may be deleted", MAY_BE_UNLISTED)
            };
            let subject = match through {
                Some(_) => {
                    format!("{verb} with {object}, and that with its own container, {clause}")
                }
                None => format!("{verb} with {object}, {clause}"),
            };
            Explanation::new(subject, &container.why, consequence)
        }
        Tie::Needs { why, .. } => {
            let consequence = match loss.fate {
                Fate::Deleted => STRANDED,
                _ => INTERRUPTED,
            };
            Explanation::new(format!("still needs {object}, {clause}"), why, consequence)
        }
    }
}

fn advice(stack: &Stack, loss: &Loss) -> &'static str {
    let is_hcl = stack.engine.behaviour().has_hcl_source;
    match (&loss.tie, loss.fate) {
        (Tie::Needs { .. }, Fate::Deleted) => BEFORE_STRANDING,
        (Tie::Needs { .. }, _) => BEFORE_INTERRUPTING,
        (_, Fate::Deleted) if is_hcl => BEFORE_DELETING,
        (_, Fate::Deleted) => BEFORE_DELETING_IN_PROGRAM,
        _ if is_hcl => BEFORE_REPLACING,
        _ => BEFORE_REPLACING_IN_PROGRAM,
    }
}

/// A finding is about a block, of which only some instances may be lost.
fn instances(stack: &Stack, losses: &[&Loss]) -> Option<String> {
    let keys = losses.iter().filter_map(|it| it.kept.key.as_ref());
    let mut keys: Vec<_> = keys
        .filter(|key| key.known().is_some_and(|it| !it.is_empty()))
        .collect();
    keys.sort();
    keys.dedup();
    if keys.is_empty() || matches!(keys[..], [only] if only.is("[0]")) {
        return None;
    }
    let shown = keys.iter().take(LISTED).map(|it| stack.symbols.show(it));
    let mut list = shown.collect::<Vec<_>>().join(", ");
    if keys.len() > LISTED {
        list += &format!(" and {} more", keys.len() - LISTED);
    }
    Some(format!("The instances at stake: {list}."))
}
