//! The stage that sees all roots at once.

use crate::engines::Workspace;
use crate::engines::terraform::TERRAFORM;
use crate::finding::Outcome;
use crate::link::{self, Estate};
use crate::model::Stack;
use crate::rules::Settings;

/// Adds the hazards between the roots of some outcomes.
pub fn link(workspace: &Workspace, settings: &Settings, outcomes: &mut [Outcome]) {
    let mut readings: Vec<_> = outcomes.iter_mut().flat_map(|it| &mut it.audited).collect();
    link::link(workspace, &mut readings, &settings.pipelines);
}

/// A stack whose nodes are the roots of an outcome.
pub fn graph(
    workspace: &Workspace,
    settings: &Settings,
    outcome: &Outcome,
    directory: String,
) -> Stack {
    let readings: Vec<_> = outcome.audited.iter().collect();
    Stack {
        graph: Estate::of(workspace, &readings, &settings.pipelines).applied(),
        ..Stack::new(TERRAFORM, directory)
    }
}
