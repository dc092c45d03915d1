//! How a finding is remembered, and how a later run recognises it.

use super::enclosing;
use super::moves::Moves;
use crate::Severity;
use crate::finding::{FindingKey, Hazard, is_undetermined};
use crate::model::{NodeId, Stack};

/// The key under which a baseline or an old commit knows a hazard.
pub fn stored_key(stack: &Stack, hazard: &Hazard) -> FindingKey {
    FindingKey {
        prerequisite: hazard.prerequisite.map(|node| supplier(stack, node).into()),
        ..FindingKey::of(stack, hazard)
    }
}

/// Every key under which an earlier run may have stored a hazard: before a move, or with another of
/// the suppliers that would do as its prerequisite.
pub fn former_keys(stack: &Stack, hazard: &Hazard, moves: &Moves) -> Vec<FindingKey> {
    let mut prerequisites = Vec::new();
    if hazard.prerequisite.is_none() {
        prerequisites.push(None);
    }
    for &node in hazard.prerequisite.iter().chain(&hazard.alternatives) {
        prerequisites.extend(moves.history(supplier(stack, node)).into_iter().map(Some));
    }
    let dependents = moves.history(&stack.graph[hazard.dependent].address);
    let mut keys = Vec::new();
    for prerequisite in &prerequisites {
        keys.extend(dependents.iter().map(|dependent| FindingKey {
            rule: hazard.rule.id.into(),
            prerequisite_root: hazard.other_root(stack).map(|root| root.name.clone()),
            prerequisite: prerequisite.as_deref().map(Into::into),
            dependent: dependent.as_str().into(),
        }));
    }
    keys
}

/// How serious a pair was when it became known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seriousness {
    Undetermined,
    Found(Severity),
}

impl Seriousness {
    pub fn of(hazard: &Hazard) -> Self {
        if is_undetermined(hazard) {
            Self::Undetermined
        } else {
            Self::Found(hazard.severity)
        }
    }

    /// Whether the pair is no more serious today. An undetermined one counts at the level that it
    /// may have.
    pub fn covers(self, hazard: &Hazard) -> bool {
        match self {
            Self::Undetermined => is_undetermined(hazard),
            Self::Found(level) => hazard.severity <= level,
        }
    }
}

/// What lies in a downloaded module goes by that module's call, as it does before `terraform init`.
fn supplier(stack: &Stack, node: NodeId) -> &str {
    let node = &stack.graph[node];
    let downloaded = enclosing(stack, node.module)
        .filter(|it| it.parent.is_some() && it.directory.is_some() && !it.editable);
    downloaded
        .last()
        .map_or(&node.address, |module| &module.address)
}
