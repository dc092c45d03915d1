//! The entries of `graph-audit.toml` that name addresses: applying ignores, and noticing entries that do nothing.

use globset::GlobMatcher;

use super::{notice, real_root, set_aside};
use crate::audit::Hazard;
use crate::config::{Config, Ignore};
use crate::model::{NodeId, Stack};
use crate::pipeline::Outcome;
use crate::source::Sources;

/// `is_complete` says that the run read everything that the file is about, so an idle entry is a stale one.
pub fn apply(sources: &Sources, config: &Config, outcome: &mut Outcome, is_complete: bool) {
    if config.ignores.is_empty() {
        return;
    }
    let mut used = vec![false; config.ignores.len()];
    for audited in &mut outcome.audited {
        let root = real_root(sources, &audited.stack);
        let applies = |(_, ignore): &(usize, &Ignore)| ignore.root.as_ref().is_none_or(|glob| glob.is_match(&root));
        let ignores: Vec<_> = config.ignores.iter().enumerate().filter(applies).collect();
        outcome.suppressed += set_aside(audited, |stack, hazard| {
            let matching = ignores.iter().filter(|(_, ignore)| covers(ignore, stack, hazard));
            matching.map(|&(index, _)| used[index] = true).count() > 0
        });
    }
    let idle =
        config.ignores.iter().zip(used).filter(|(ignore, used)| is_complete && !used && !config.is_off(ignore.rule));
    outcome.notices.extend(idle.map(|(ignore, _)| {
        let message = format!("this ignore of `{}` matches no finding", ignore.rule);
        notice(&config.name, Some(ignore.line), message, "delete it, or correct its addresses")
    }));
}

fn covers(ignore: &Ignore, stack: &Stack, hazard: &Hazard) -> bool {
    let fits = |pattern: &Option<GlobMatcher>, node: Option<NodeId>| {
        pattern.as_ref().is_none_or(|pattern| node.is_some_and(|node| pattern.is_match(&*stack.graph[node].address)))
    };
    ignore.rule == hazard.rule.id
        && fits(&ignore.dependent, Some(hazard.dependent))
        && fits(&ignore.prerequisite, hazard.prerequisite)
}

/// A mistyped pattern would otherwise pass for ever.
pub fn notice_idle_orders(config: &Config, outcome: &mut Outcome) {
    let finds =
        |stack: &Stack, pattern: &GlobMatcher| stack.graph.node_weights().any(|node| pattern.is_match(&*node.address));
    for required in &config.required {
        let has_both = |stack| finds(stack, &required.order.dependent) && finds(stack, &required.order.prerequisite);
        if !outcome.audited.iter().any(|audited| has_both(&audited.stack)) {
            let message =
                "this required order checks nothing: no root has both a dependent and a prerequisite that match";
            let help = "a pattern must match a whole address, as in `module.apps.*`";
            outcome.notices.push(notice(&config.name, Some(required.line), message, help));
        }
    }
}
