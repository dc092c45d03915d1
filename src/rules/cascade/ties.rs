//! Whether a block, as it is after a change, still lives where it did and needs what it did.

use rustc_hash::FxHashSet;

use super::{Tie, tenants};
use crate::model::{NodeId, Stack};
use crate::rules::inventory::Inventory;
use crate::rules::{Settings, Sharing, first_pass, tiller_rbac};
use crate::scope::Scope;

#[derive(Default)]
pub struct Ties {
    /// With the id of the container, and the address.
    homes: FxHashSet<(NodeId, &'static str, String)>,
    /// The needs that something supplies, with their rule and subject.
    supplied: FxHashSet<(NodeId, &'static str, String)>,
    /// The same for those that nothing supplies.
    open: FxHashSet<(NodeId, &'static str, String)>,
    /// The releases that go through a Tiller. Once its account and binding have left the root,
    /// nothing else shows that they need those.
    on_tiller: FxHashSet<NodeId>,
}

impl Ties {
    /// Of the blocks in `kept` only.
    pub fn of(stack: &Stack, settings: &Settings, kept: &FxHashSet<NodeId>) -> Self {
        let scope = Scope::new(stack);
        let inventory = Inventory::new(&scope, settings);
        let mut ties = Self::default();
        for tenant in tenants::all(&inventory) {
            let (node, id) = (tenant.site.node(), tenant.container.id.as_str());
            if kept.contains(&node) {
                ties.homes.extend(tenant.address.map(|it| (node, id, it)));
            }
        }
        let sharing = Sharing {
            clusters: true,
            clouds: false,
        };
        let output = first_pass(&inventory, sharing);
        for need in output
            .needs
            .iter()
            .filter(|it| kept.contains(&it.dependent))
        {
            let subject = (need.explanation)().subject;
            ties.supplied
                .insert((need.dependent, need.rule.id, subject));
        }
        for need in output
            .open_needs
            .iter()
            .filter(|it| kept.contains(&it.site.node()))
        {
            let node = need.site.node();
            ties.open
                .insert((node, need.rule.id, (need.explanation)().subject));
            if need.rule.id == tiller_rbac::RULE.id {
                ties.on_tiller.insert(node);
            }
        }
        ties
    }

    /// `tie` is from the stack as it was, and `node` is the block now.
    pub fn still_has(&self, node: NodeId, tie: &Tie) -> bool {
        match tie {
            Tie::LivesIn {
                container, address, ..
            } => {
                let container: &'static _ = *container;
                let has = |address: &str| {
                    self.homes
                        .contains(&(node, container.id.as_str(), address.to_owned()))
                };
                // A provider whose cluster has left the root has an empty address.
                address.as_deref().is_some_and(|it| has(it) || has(""))
            }
            Tie::Needs { rule, subject, .. } => {
                let need = (node, rule.id, subject.clone());
                let is_tillers = rule.id == tiller_rbac::RULE.id && self.on_tiller.contains(&node);
                (is_tillers || self.open.contains(&need)) && !self.supplied.contains(&need)
            }
        }
    }
}
