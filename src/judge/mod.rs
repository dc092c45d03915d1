//! A hazard is a need with no path in the graph.

mod behind_locals;
mod impact;
mod order;
mod relevance;
mod supplier_sets;
mod verdicts;

use std::mem::take;

pub use self::impact::{Impact, KnownNeed, impact, needs_between};
use crate::finding::Judgement;
use crate::link::{self, Scopes};
use crate::model::Stack;
use crate::rules::{self, Settings, Sharing};
use crate::scope::Scope;

/// Works out the stack's clusters, runs the rules, and holds their needs against the graph.
pub fn judge(stack: &Stack, settings: &Settings) -> Judgement {
    let scope = Scope::new(stack);
    let output = rules::check(&scope, settings, Sharing::default());
    verdicts::decide(stack, output)
}

/// As `judge`, with the summary by which the root is linked to others.
pub fn judge_among_others(stack: &Stack, settings: &Settings) -> Judgement {
    let scope = Scope::new(stack);
    let scopes = Scopes::of(&scope);
    let mut output = rules::check(&scope, settings, scopes.sharing());
    let (open_needs, supplies) = (take(&mut output.open_needs), take(&mut output.supplies));
    Judgement {
        summary: link::summarise(scopes, open_needs, supplies),
        ..verdicts::decide(stack, output)
    }
}
