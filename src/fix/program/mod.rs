//! Turns the advice on a Pulumi finding into a patch, where the program is at hand.
//!
//! Only a new preview could audit the result. So in place of a trial, an edit is made only if its
//! variable is certain to hold the prerequisite, its edge closes no cycle, and the file still parses.

mod order;
mod programs;
mod unaudited;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::programs::{Change, Programs, Request};
pub use self::unaudited::Unaudited;
use super::Options;
use super::diff::by_file;
use crate::base::source::Sources;
use crate::engines::pulumi::{self, PULUMI};
use crate::finding::{Applicability, Fix, Outcome};
use crate::model::Stack;

pub const NOT_AUDITED: &str = "A patch to a program is not audited again: that takes a new \
    preview. Run `pulumi preview --json --show-sames`, and audit what it prints.";

const ONE_OF_MANY: &str = "The prerequisite's call runs several times, and the variable holds what \
    it made last. Check that this is the one that is needed.";

pub fn plan(sources: &Sources, options: Options, outcome: &mut Outcome) {
    let mut programs = Programs::new(sources);
    let mut requests = Vec::new();
    for (index, audited) in outcome.audited.iter_mut().enumerate() {
        if audited.stack.engine == PULUMI && !audited.judgement.hazards.is_empty() {
            requests.extend(programs.requests(index, audited, options));
        }
    }
    // What would not parse is dropped by the file, so that the rest needs no second look.
    let broken = programs.broken_files(&programs.edits(requests.iter()));
    requests.retain(|request| !broken.contains(&request.call.file));

    let all = programs.edits(requests.iter());
    let safe = programs.edits(requests.iter().filter(|request| request.is_safe));
    let mut shared: FxHashMap<_, Arc<Fix>> = FxHashMap::default();
    for request in &requests {
        let audited = &mut outcome.audited[request.audited];
        let change = &(if request.is_safe { &safe } else { &all })[&request.call];
        let Some(advice) = audited.fixes.get(&request.key) else {
            continue;
        };
        let fix = shared
            .entry((request.audited, request.call, request.is_safe))
            .or_insert_with(|| Arc::new(describe(&audited.stack, request, change, advice)));
        audited.fixes.insert(request.key.clone(), fix.clone());
    }
    let chosen = if options.include_unsafe { all } else { safe };
    if !chosen.is_empty() {
        outcome
            .patch
            .extend(chosen.into_values().flat_map(|change| change.edits));
        let sorted = by_file(sources, &outcome.patch).into_iter();
        outcome.patch = sorted.flat_map(|(_, edits)| edits).cloned().collect();
    }
}

fn describe(stack: &Stack, request: &Request, change: &Change, advice: &Fix) -> Fix {
    let variables: Vec<_> = change
        .variables
        .iter()
        .map(|it| format!("`{it}`"))
        .collect();
    let mut caveats = advice.caveats.clone();
    caveats.push(NOT_AUDITED.to_owned());
    let mut applicability = Applicability::Safe;
    if !request.is_safe {
        applicability = Applicability::Unsafe;
        caveats.insert(0, ONE_OF_MANY.to_owned());
    }
    Fix {
        applicability,
        summary: pulumi::addition(stack, request.waiter, &variables.join(", ")),
        edits: change.edits.clone(),
        snippet: None,
        alternative: advice.alternative.clone().filter(|_| {
            // The advice may be about a provider that could not be edited.
            advice
                .edges
                .first()
                .is_some_and(|edge| edge.0 == request.edge.0)
        }),
        caveats,
        edges: change
            .edges
            .get(&request.audited)
            .cloned()
            .unwrap_or_default(),
    }
}
