//! Leaves out the needs, and the phases of needs, that are not worth a verdict.

use rustc_hash::FxHashSet;

use crate::Severity;
use crate::finding::{IfReversed, Need};
use crate::model::{NodeId, Phases, Stack};

/// Narrows each need to the phases that can still happen, and drops those that have none left.
pub fn narrow_to_plan(stack: &Stack, needs: &mut Vec<Need<'_>>) {
    needs.retain_mut(|need| {
        let Some(phases) = remaining_phases(stack, need) else {
            return false;
        };
        need.options.phases = phases;
        if is_configured(stack, need) {
            need.suppliers
                .retain(|&node| !stack.graph[node].change.removed);
        }
        true
    });
}

/// Whether the dependent and at least one supplier are still in the configuration.
fn is_configured(stack: &Stack, need: &Need<'_>) -> bool {
    let stays = |node: &NodeId| !stack.graph[*node].change.removed;
    stays(&need.dependent) && need.suppliers.iter().any(stays)
}

fn remaining_phases(stack: &Stack, need: &Need<'_>) -> Option<Phases> {
    let suppliers = || need.suppliers.iter().map(|&node| &stack.graph[node]);
    let both_ends = || suppliers().chain([&stack.graph[need.dependent]]);
    // What has left the configuration is never created again, and matters only if both ends go in
    // this plan.
    let is_configured = is_configured(stack, need);
    let both_go = both_ends().all(|node| node.change.deletes || node.change.replaces);
    let is_retained = both_ends().any(|node| node.change.retained);
    let exists_already = suppliers().any(|node| node.imported);

    let phases = need.options.phases;
    let creates = phases.creates() && is_configured && !exists_already;
    let destroys = phases.destroys()
        && (is_configured || both_go)
        && !is_retained
        && !stack.engine.behaviour().creates_only;
    Phases::of(creates, destroys)
}

/// Drops the repeats that come from the instances of one block, and from lists of several
/// suppliers.
pub fn drop_repeats(stack: &Stack, needs: &mut Vec<Need<'_>>) {
    let repeated_modules = repeated_modules(stack);
    let mut seen = FxHashSet::default();
    needs.retain(|need| {
        let block = &stack.graph[need.dependent];
        let is_repeated = block.repeated || repeated_modules[block.module.0 as usize];
        if !is_repeated && need.suppliers.len() == 1 {
            return true;
        }
        let options = &need.options;
        seen.insert((
            need.rule.id,
            need.dependent,
            need.suppliers.clone(),
            options.phases,
            options.level,
            options.doubt.is_some(),
            options.ignores_paths,
        ))
    });
}

/// For each module, whether its call or one around it has `count` or `for_each`.
fn repeated_modules(stack: &Stack) -> Vec<bool> {
    let mut repeated = Vec::with_capacity(stack.modules.len());
    for module in &stack.modules {
        let inherited = module
            .parent
            .is_some_and(|parent| repeated.get(parent.0 as usize) == Some(&true));
        repeated.push(inherited || module.call.is_some_and(|call| stack.graph[call].repeated));
    }
    repeated
}

/// A need that either order would satisfy gives way to a firm one: to the opposite need, and to one
/// that fails on create anyway, as a custom resource does without the chart that brings both its
/// CRD and its webhook.
pub fn drop_overruled(needs: &mut Vec<Need<'_>>) {
    let is_mere_race = |need: &Need<'_>| need.options.if_reversed == IfReversed::Harmless;
    let mut overruled = FxHashSet::default();
    for need in needs.iter() {
        if !is_mere_race(need)
            && need.options.level > Severity::Note
            && let Some(&supplier) = need.suppliers.first()
        {
            overruled.insert((supplier, need.dependent));
            if need.options.subsumes_races {
                overruled.insert((need.dependent, supplier));
            }
        }
    }
    needs.retain(|need| {
        let is_overruled = |&supplier: &NodeId| overruled.contains(&(need.dependent, supplier));
        !(is_mere_race(need) && need.suppliers.iter().any(is_overruled))
    });
}
