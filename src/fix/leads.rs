//! Says how a fix leads to a prerequisite that none of its edits names.

use std::collections::BTreeSet;

use super::routes::Route;
use super::splice::{Action, Change, Declaration};
use crate::model::{NodeId, NodeKind, Stack};

/// How many prerequisites one fix explains.
const MAX_EXPLAINED: usize = 2;

/// A finding's prerequisite, and the supplier that its fix orders it after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Served {
    pub prerequisite: NodeId,
    pub supplier: NodeId,
}

/// Whole sentences, each with a space before it.
pub fn sentences(stack: &Stack, links: &[&Route], served: &BTreeSet<Served>) -> String {
    let name = |node: NodeId| match &stack.graph[node].kind {
        NodeKind::ModulePart { part, .. } => {
            format!("the {} of `{}`", part.label, stack.graph[node].address)
        }
        _ => format!("`{}`", stack.graph[node].address),
    };
    let adds_output = |change: &Change| matches!(&change.action, Action::Declare(it) if !matches!(it, Declaration::Variable { .. }));
    let is_named = |node: NodeId| {
        links
            .iter()
            .any(|link| link.to == node && !link.changes.iter().any(adds_output))
    };
    let sentence = |it: &Served| {
        let (prerequisite, supplier) = (name(it.prerequisite), name(it.supplier));
        if is_named(it.prerequisite) {
            None
        } else if it.supplier != it.prerequisite {
            Some(format!(
                " That orders it after {supplier}, which does as well as {prerequisite}."
            ))
        } else if let [only] = links {
            Some(format!(
                " `{}` waits for {prerequisite}.",
                only.wording.code
            ))
        } else {
            Some(format!(" Together they lead to {prerequisite}."))
        }
    };
    served
        .iter()
        .filter_map(sentence)
        .take(MAX_EXPLAINED)
        .collect()
}
