//! The needs that hold for as long as their dependent exists, and not only while it is created.

use rustc_hash::FxHashSet;

use super::contents::is_orphan;
use super::{End, Fate, Fates, Loss, Tie};
use crate::Severity;
use crate::finding::{Need, Wanted};
use crate::model::NodeId;
use crate::rules::inventory::Inventory;
use crate::rules::{
    finalizer, named_object, nodes, provider_access, storage, tiller_rbac, webhook,
};

/// What stays while every supplier of such a need goes.
pub fn stranded<'a>(
    inventory: &Inventory<'a>,
    needs: &[Need<'a>],
    fates: &Fates,
) -> impl Iterator<Item = Loss> {
    let managed = inventory.managed_in_cluster.iter();
    let in_cluster: FxHashSet<_> = managed.map(|(site, _)| site.node()).collect();
    // Destroying a resource does not undo its commands.
    let owning = inventory.sites.iter().filter(|it| !it.retained);
    let clouds: FxHashSet<_> = inventory.clouds.iter().map(|it| it.site.node()).collect();
    let deletable: FxHashSet<_> = owning
        .filter(|&&it| {
            in_cluster.contains(&it.node())
                || clouds.contains(&it.node())
                || is_orphan(inventory, it)
        })
        .map(|it| it.node())
        .collect();
    let fate = move |node: NodeId| fates.of(&End::block(node));
    needs.iter().filter_map(move |need| {
        if fate(need.dependent) != Fate::Stays || !lasts(need, &in_cluster) {
            return None;
        }
        let all = need.all_suppliers.as_deref().unwrap_or(&need.suppliers);
        if !all
            .iter()
            .all(|it| fate(*it).goes() && deletable.contains(it))
        {
            return None;
        }
        let cause = *need.suppliers.iter().rev().max_by_key(|&&it| fate(it))?;
        let explanation = (need.explanation)();
        // A rule adds a remark where it is not sure that this is the supplier in use.
        explanation.remarks.is_empty().then(|| Loss {
            kept: End::block(need.dependent),
            cause,
            cause_key: None,
            fate: fate(cause),
            // What is replaced comes back, and still meets the need.
            level: match fate(cause) {
                Fate::Deleted => Severity::Warning,
                _ => Severity::Note,
            },
            tie: Tie::Needs {
                rule: need.rule,
                subject: explanation.subject,
                why: explanation.why,
            },
        })
    })
}

/// Grants and routes are left out: each is needed by itself, and taking one away is often meant.
fn lasts(need: &Need<'_>, in_cluster: &FxHashSet<NodeId>) -> bool {
    let options = &need.options;
    if options.doubt.is_some() {
        return false;
    }
    if need.rule.id == named_object::RULE.id {
        // A bound claim does without its class.
        let is_in_use =
            |it: &Wanted| matches!(it, Wanted::Object { kind, .. } if kind != "StorageClass");
        return options.wanted.as_ref().is_some_and(is_in_use)
            && in_cluster.contains(&need.dependent);
    }
    let rules = [
        &finalizer::RULE,
        &nodes::RULE,
        &provider_access::RULE,
        &storage::RULE,
        &tiller_rbac::RULE,
        &webhook::RULE,
    ];
    options.phases.destroys() && rules.iter().any(|it| it.id == need.rule.id)
}
