//! Who needs what. Each rule reads lifted objects only, so it works on every engine.
//!
//! A rule is a module with a `RULE` and a `check`, a line in `RULES`, and a page in `docs/rules`.

mod account_rights;
mod activation;
mod auto_created;
pub mod cascade;
mod chart_capabilities;
mod cloud_api;
mod collector;
mod crd;
mod crd_plan_time;
mod cycle;
mod deferred_read;
mod early_read;
mod finalizer;
mod iam_grant;
mod inventory;
mod irsa_token;
mod kubectl_custom_kinds;
mod matcher;
mod mixed_apply;
mod named_object;
mod namespace;
mod network_path;
mod nodes;
mod offers;
mod provider_access;
mod provider_config;
mod redundant_depends_on;
mod references;
mod required_order;
mod storage;
mod tiller_rbac;
mod token_expiry;
mod webhook;

use std::sync::Arc;

use self::collector::Collector;
use self::inventory::Inventory;
pub use self::required_order::{RequiredOrder, RequiredOrders};
use crate::base::spelling;
use crate::catalogue::Catalogue;
use crate::finding::{Explanation, Hazard, Need, NeedOptions, Rule, Standing, Supplied};
use crate::model::kubeconfig::Kubeconfig;
use crate::scope::{Scope, Site};

/// In the order in which they are listed to users.
static RULES: &[(&Rule, Pass)] = &[
    (&tiller_rbac::RULE, Pass::First(tiller_rbac::check)),
    (&provider_access::RULE, Pass::First(provider_access::check)),
    (&mixed_apply::RULE, Pass::Second(mixed_apply::check)),
    (&cascade::RULE, Pass::Second(cascade::check)),
    (&namespace::RULE, Pass::First(namespace::check)),
    (&crd::RULE, Pass::First(crd::check)),
    (&webhook::RULE, Pass::First(webhook::check)),
    (&named_object::RULE, Pass::First(named_object::check)),
    (&cycle::RULE, Pass::First(cycle::check)),
    (&finalizer::RULE, Pass::First(finalizer::check)),
    (&nodes::RULE, Pass::First(nodes::check)),
    (&iam_grant::RULE, Pass::First(iam_grant::check)),
    (&network_path::RULE, Pass::First(network_path::check)),
    (&storage::RULE, Pass::First(storage::check)),
    (&cloud_api::RULE, Pass::First(cloud_api::check)),
    (&auto_created::RULE, Pass::First(auto_created::check)),
    (&activation::RULE, Pass::First(matcher::check)),
    (&early_read::RULE, Pass::First(early_read::check)),
    (&required_order::RULE, Pass::First(required_order::check)),
    (&crd_plan_time::RULE, Pass::First(crd_plan_time::check)),
    (&provider_config::RULE, Pass::First(provider_config::check)),
    (&irsa_token::RULE, Pass::First(irsa_token::check)),
    (
        &chart_capabilities::RULE,
        Pass::First(chart_capabilities::check),
    ),
    (
        &kubectl_custom_kinds::RULE,
        Pass::First(kubectl_custom_kinds::check),
    ),
    (&deferred_read::RULE, Pass::Second(deferred_read::check)),
    (&token_expiry::RULE, Pass::First(token_expiry::check)),
    (
        &redundant_depends_on::RULE,
        Pass::First(redundant_depends_on::check),
    ),
];

/// When a rule's `check` runs.
enum Pass {
    First(for<'a> fn(&Inventory<'a>, &mut Collector<'a>)),
    /// For a rule that reads the needs of the first pass.
    Second(for<'a> fn(&Inventory<'a>, &[Need<'a>], &mut Collector<'a>)),
}

/// What the user adds to the input.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub required_order: RequiredOrders,
    /// Each has the roots that a pipeline applies one after the other, as reports name them.
    pub pipelines: Vec<Vec<String>>,
    /// From `--kubeconfig`.
    pub kubeconfig: Option<Kubeconfig>,
    pub catalogue: Arc<Catalogue>,
}

/// Where another root could meet a need of this one, or have a need that this one meets.
#[derive(Clone, Copy, Default)]
pub struct Sharing {
    pub clusters: bool,
    pub clouds: bool,
}

/// A need that nothing in its own root supplies.
pub struct OpenNeed<'a> {
    pub rule: &'static Rule,
    pub site: Site<'a>,
    pub options: NeedOptions,
    pub explanation: Box<dyn Fn() -> Explanation + 'a>,
}

/// Something that another root may need.
pub struct Supply<'a> {
    pub site: Site<'a>,
    pub thing: Supplied,
    pub standing: Standing,
}

#[derive(Default)]
pub struct RuleOutput<'a> {
    /// Those that something in the stack supplies.
    pub needs: Vec<Need<'a>>,
    /// These two are kept only where there is sharing.
    pub open_needs: Vec<OpenNeed<'a>>,
    pub supplies: Vec<Supply<'a>>,
    /// What is wrong whatever the order.
    pub faults: Vec<Hazard>,
}

impl RuleOutput<'_> {
    fn extend(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.open_needs.extend(other.open_needs);
        self.faults.extend(other.faults);
    }
}

/// Runs every rule.
pub fn check<'a>(scope: &'a Scope<'a>, settings: &'a Settings, sharing: Sharing) -> RuleOutput<'a> {
    let inventory = Inventory::new(scope, settings);
    let mut output = first_pass(&inventory, sharing);
    for (rule, pass) in RULES {
        if let Pass::Second(check) = pass {
            let mut found = Collector::new(scope.stack, rule, sharing);
            check(&inventory, &output.needs, &mut found);
            output.extend(found.finish());
        }
    }
    if sharing.clusters {
        output.supplies.extend(offers::in_clusters(&inventory));
    }
    if sharing.clouds {
        output.supplies.extend(offers::in_clouds(&inventory));
    }
    output
}

fn first_pass<'a>(inventory: &Inventory<'a>, sharing: Sharing) -> RuleOutput<'a> {
    let mut output = RuleOutput::default();
    for (rule, pass) in RULES {
        if let Pass::First(check) = pass {
            let mut found = Collector::new(inventory.stack, rule, sharing).adding_to(output);
            check(inventory, &mut found);
            output = found.finish();
        }
    }
    output
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|&(rule, _)| rule)
}

/// The help for an id that names no rule.
pub fn unknown_rule_help(typed: &str) -> String {
    match spelling::similar(typed, all().map(|rule| rule.id)).first() {
        Some(id) => format!("did you mean `{id}`?"),
        None => "`graph-audit rules` lists the rules".to_owned(),
    }
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.id == id)
}
