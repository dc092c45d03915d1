//! Deleting something takes along what lives in it, and strands what needs it, whether or not a
//! plan lists those.

mod by_edges;
mod contents;
mod fates;
mod lasting;
mod tenants;
mod ties;
mod words;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use self::contents::Link;
pub use self::fates::{End, Fate, Fates};
pub use self::ties::Ties;
pub use self::words::{Agent, hazards};
use super::collector::Collector;
use super::inventory::Inventory;
use super::{Settings, Sharing};
use crate::Severity;
use crate::catalogue::containers::Container;
use crate::finding::{Need, Rule};
use crate::model::{Name, NodeId, Stack};
use crate::scope::Scope;

pub static RULE: Rule = Rule {
    id: "cascade",
    level: Severity::Error,
    summary: "A plan deletes or replaces something while what lives in it or needs it stays",
    page: include_str!("../../docs/rules/cascade.md"),
};

/// Something that stays, and what goes from under it.
pub struct Loss {
    pub kept: End,
    pub cause: NodeId,
    /// Which instance of it, where that is known.
    pub cause_key: Option<Name>,
    /// `Deleted` or `Replaced`.
    pub fate: Fate,
    pub level: Severity,
    pub tie: Tie,
}

impl Loss {
    pub fn cause_end(&self) -> End {
        End {
            node: self.cause,
            key: self.cause_key.clone(),
        }
    }
}

pub enum Tie {
    LivesIn {
        container: &'static Container,
        /// By what it finds its container, such as the name of a namespace. `None` if that could
        /// not be told from another in a second reading.
        address: Option<String>,
        /// The container, where that is itself lost with the cause.
        through: Option<End>,
    },
    Needs {
        rule: &'static Rule,
        /// As in the need's explanation.
        subject: String,
        why: String,
    },
}

pub fn check<'a>(inventory: &Inventory<'a>, needs: &[Need<'a>], found: &mut Collector<'a>) {
    let stack = inventory.stack;
    let Some(fates) = Fates::of_plan(stack) else {
        return;
    };
    let losses = losses_among(inventory, needs, &fates);
    for hazard in hazards(stack, &losses, Agent::Plan) {
        let explanation = Default::default();
        let remedy = hazard.remedy.clone();
        let added = found.fault(hazard.dependent, hazard.severity, explanation, remedy);
        *added = hazard;
    }
}

/// What would be lost or stranded if a stack's resources met these fates.
pub fn losses(stack: &Stack, settings: &Settings, fates: &Fates) -> Vec<Loss> {
    let scope = Scope::new(stack);
    let inventory = Inventory::new(&scope, settings);
    let needs = super::first_pass(&inventory, Sharing::default()).needs;
    losses_among(&inventory, &needs, fates)
}

fn losses_among<'a>(inventory: &Inventory<'a>, needs: &[Need<'a>], fates: &Fates) -> Vec<Loss> {
    let mut losses = lost_contents(&contents::links(inventory), fates);
    let lost: FxHashSet<_> = losses.iter().map(|it| (it.kept.node, it.cause)).collect();
    let stranded = lasting::stranded(inventory, needs, fates);
    losses.extend(stranded.filter(|it| !lost.contains(&(it.kept.node, it.cause))));
    losses
}

/// What stays in a container that goes, and then what stays in that.
fn lost_contents(links: &[Link], fates: &Fates) -> Vec<Loss> {
    let loss = |link: &Link, cause: End, fate, ceiling: Severity, through| Loss {
        kept: link.tenant.clone(),
        cause: cause.node,
        cause_key: cause.key,
        fate,
        level: ceiling.min(if link.is_certain {
            Severity::Error
        } else {
            Severity::Warning
        }),
        tie: Tie::LivesIn {
            container: link.container,
            address: link.address.clone(),
            through,
        },
    };
    let mut losses = Vec::new();
    let mut within: FxHashMap<&End, Vec<&Link>> = FxHashMap::default();
    for link in links {
        let fate = fates.of(&link.holder);
        match fates.of(&link.tenant) {
            Fate::Stays if fate.goes() => {
                losses.push(loss(link, link.holder.clone(), fate, Severity::Error, None));
            }
            Fate::Stays => within.entry(&link.holder).or_default().push(link),
            _ => {}
        }
    }
    let mut seen: FxHashSet<_> = losses.iter().map(|it| it.kept.clone()).collect();
    let mut todo: VecDeque<_> = (0..losses.len()).collect();
    while let Some(outer) = todo.pop_front() {
        let Loss { fate, level, .. } = losses[outer];
        let cause = losses[outer].cause_end();
        for link in within.remove(&losses[outer].kept).unwrap_or_default() {
            if seen.insert(link.tenant.clone()) {
                todo.push_back(losses.len());
                losses.push(loss(
                    link,
                    cause.clone(),
                    fate,
                    level,
                    Some(link.holder.clone()),
                ));
            }
        }
    }
    losses
}
