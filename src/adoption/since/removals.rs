//! What a change takes with it by removing or renaming a block, as a plan of it would show.

mod changed;
mod fates;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::changed::has_changed;
use self::fates::{fates, redeclared, successors};
use super::{Counterpart, Past};
use crate::Severity;
use crate::adoption::moves::Moves;
use crate::base::source::Place;
use crate::finding::{Audited, Cause, FindingKey, Hazard, Outcome};
use crate::model::{Change, Node, NodeId, NodeKind, Stack, Target};
use crate::rules::cascade::{self, Agent, End, Loss, Tie, Ties};

const NEW_ADDRESS: &str = "The same thing is now declared under another address or key. Without a \
    `moved` block or `terraform state mv`, Terraform deletes the old one all the same.";

/// Whether a target has something that could be lost. A plan shows its own deletions, and a file
/// that was not read may hold any block.
pub fn may_have(audited: &Audited) -> bool {
    matches!(audited.target, Target::Root(_))
        && !audited.is_hypothetical()
        && audited.unread.is_empty()
        && !audited.stack.instances.is_empty()
}

/// Adds the findings to the environments of one root. A pair that several have stays with the
/// first, and names them all.
pub fn add_losses(past: &Past<'_>, old: &Counterpart, indexes: &[usize], outcome: &mut Outcome) {
    let (None, [before]) = (&old.unread, &old.readings[..]) else {
        return;
    };
    let before: Vec<_> = before.iter().filter(|it| !it.is_hypothetical()).collect();
    let mut found: FxHashMap<FindingKey, (usize, BTreeSet<Arc<str>>)> = FxHashMap::default();
    for &index in indexes {
        let now = &mut outcome.audited[index];
        let same = before
            .iter()
            .find(|it| it.environment.names == now.environment.names);
        let Some(was) = same.filter(|_| may_have(now)) else {
            continue;
        };
        for (hazard, cause) in findings(past, &was.stack, &mut now.stack) {
            let key = now.key(&hazard);
            let (_, names) = found.entry(key.clone()).or_insert_with(|| {
                now.judgement.hazards.push(hazard);
                now.causes.insert(key, cause);
                (index, BTreeSet::new())
            });
            names.extend(now.environment.names.iter().cloned());
        }
    }
    for (key, (index, names)) in found {
        let found_under = &mut outcome.audited[index].found_under;
        found_under.insert(key, names.into_iter().collect());
    }
}

/// What is gone gets a node in today's stack, as it has in a plan.
fn findings(past: &Past<'_>, old: &Stack, now: &mut Stack) -> Vec<(Hazard, Cause)> {
    let moves = Moves::of(past.context.workspace, now).back_to(old);
    let mut successors = successors(old, now, &moves);
    let fates = fates(old, now, &moves, &successors);
    if !fates.any_goes() {
        return Vec::new();
    }
    let mut losses = cascade::losses(old, &past.settings, &fates);
    let kept = losses.iter().filter_map(|it| successors.get(&it.kept.node));
    let kept: FxHashSet<_> = kept.copied().collect();
    if kept.is_empty() {
        return Vec::new();
    }
    let ties = Ties::of(now, past.context.settings, &kept);
    let is_still_tied = |loss: &Loss| {
        let node = successors.get(&loss.kept.node);
        node.is_some_and(|&it| ties.still_has(it, &loss.tie))
    };
    losses.retain(is_still_tied);
    // What lies in something that has moved out is safe with it.
    let lost: FxHashSet<_> = losses.iter().map(|it| it.kept.clone()).collect();
    losses.retain(
        |it| !matches!(&it.tie, Tie::LivesIn { through: Some(end), .. } if !lost.contains(end)),
    );

    let redeclared = redeclared(old, now, &fates);
    let mut former = FxHashMap::default();
    let mut doubted = FxHashSet::default();
    for loss in &mut losses {
        let was = loss.cause;
        let is_redeclared = redeclared.contains(&loss.cause_end());
        loss.cause = *successors
            .entry(was)
            .or_insert_with(|| add_removed(now, &old.graph[was]));
        former.insert(loss.cause, was);
        if is_redeclared {
            loss.level = loss.level.min(Severity::Warning);
            doubted.insert(loss.cause);
        }
        let successor =
            |end: &End| End::block(successors.get(&end.node).copied().unwrap_or(loss.cause));
        loss.kept = successor(&loss.kept);
        if let Tie::LivesIn {
            through: Some(end), ..
        } = &mut loss.tie
        {
            *end = successor(end);
        }
    }
    let with_cause = |mut hazard: Hazard| {
        let gone = hazard.prerequisite?;
        if doubted.contains(&gone) && hazard.severity < Severity::Error {
            let explanation = Arc::make_mut(&mut hazard.explanation);
            explanation.remarks.push(NEW_ADDRESS.to_owned());
        }
        let was = &old.graph[*former.get(&gone)?];
        Some((hazard, cause(past, was, &now.graph[gone])))
    };
    let hazards = cascade::hazards(now, &losses, Agent::Change);
    hazards.into_iter().filter_map(with_cause).collect()
}

fn add_removed(stack: &mut Stack, old: &Node) -> NodeId {
    stack.graph.add_node(Node {
        change: Change {
            deletes: true,
            removed: true,
            ..Change::default()
        },
        ..Node::new(old.address.clone(), NodeKind::Resource, None)
    })
}

fn cause(past: &Past<'_>, old: &Node, now: &Node) -> Cause {
    if !now.change.removed {
        return Cause {
            text: format!(
                "This change renames, leaves out or changes the key of what `{}` made.",
                now.address
            ),
            place: now.place.clone(),
            removed: None,
        };
    }
    let position = match old.place {
        Some(Place::Span(span)) => {
            let file = past.workspace.sources.file(span.file);
            format!(" It was at {}:{}.", file.name, file.position(span.start).0)
        }
        _ => String::new(),
    };
    Cause {
        text: format!("This change removed `{}`.{position}", old.address),
        place: None,
        removed: None,
    }
}
