//! Some services create what they find missing, and the resource that should have managed it then
//! fails.

use super::collector::Collector;
use super::inventory::Inventory;
use super::matcher;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule, Wanted};
use crate::model::object::Spec;
use crate::model::resource::{Resource, attribute, role};
use crate::model::{NodeKind, Phases};
use crate::scope::{LinkTarget, Referrers};

pub static RULE: Rule = Rule {
    id: "auto-created",
    level: Severity::Warning,
    summary: "A resource does not wait for something that it would otherwise create itself",
    page: include_str!("../../docs/rules/auto-created.md"),
};

/// Text by which a policy lets a function create its log group, or may: what AWS's own policies
/// hold is not known.
const CREATES_LOG_GROUPS: &[&str] = &[
    "logs:CreateLogGroup",
    "logs:Create*",
    "logs:*",
    ":aws:policy/",
    "AWSLambda",
];

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    matcher::check(inventory, found);
    need_log_groups(inventory, found);
    need_aws_auth(inventory, found);
}

/// This is no entry of the catalogue, since its level depends on all the policies of a role.
fn need_log_groups<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let links = inventory.links;
    if links.all(role::FUNCTION).next().is_none() {
        return;
    }
    let grants = links.referrers(role::GRANT, attribute::IDENTITY, role::IDENTITY);
    for function in links.all(role::FUNCTION) {
        let conventional = || Some(format!("/aws/lambda/{}", function.names.first()?.raw()).into());
        let chosen = function.name_at(attribute::LOG_GROUP);
        // A group that is named by a reference or a variable may be any.
        let Some(name) = chosen
            .filter(|it| it.known().is_some())
            .or_else(conventional)
        else {
            continue;
        };
        let mut groups = links.called(role::LOG_GROUP, &name).to_vec();
        groups.retain(|&group| links.are_neighbours(function, group));
        let may_create_it = !only_writes_logs(inventory, &grants, &function);
        let wanted = Wanted::CloudResource {
            kinds: vec![role::LOG_GROUP],
            name,
            argument: None,
        };
        let options = NeedOptions::warning_if(may_create_it, Phases::Both).wanting(wanted);
        found.need(function, groups, options, explain_log_group);
    }
}

fn need_aws_auth<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let maps: Vec<_> = inventory
        .kubes
        .iter()
        .filter(|kube| matches!(kube.spec, Spec::AwsAuth { creates: true, .. }))
        .collect();
    for pool in inventory.links.all(role::POOL) {
        // The ConfigMap needs the cluster, so the call of a module that holds both cannot wait for it.
        let beside = inventory
            .links
            .in_same_module(pool.site.instance, role::CLUSTER);
        if !pool.plays(role::WRITES_AWS_AUTH) || !beside.is_empty() {
            continue;
        }
        let clusters = inventory.clusters.of_member(pool, inventory.links);
        let own = maps
            .iter()
            .copied()
            .filter(|map| map.site.cluster.is_some_and(|id| clusters.contains(&id)));
        let wanted = Wanted::object("ConfigMap", Some("kube-system".into()), &"aws-auth".into());
        found.need(
            pool,
            own,
            NeedOptions::warning(Phases::Create).wanting(wanted),
            explain_aws_auth,
        );
    }
}

/// Whether a function's role is made here, with the right to write logs and none to create their
/// group.
fn only_writes_logs<'a>(
    inventory: &Inventory<'a>,
    grants: &Referrers<'a>,
    function: &Resource,
) -> bool {
    let [identity] = inventory
        .links
        .follow(function, attribute::IDENTITY, role::IDENTITY)[..]
    else {
        return false;
    };
    let mut holders = grants.of(&[LinkTarget::of(identity)]);
    if identity.has(attribute::POLICY) {
        holders.push(identity);
    }
    let mentions = |holder: &Resource, keywords: &[&str]| {
        let policies = holder.values(attribute::POLICY);
        let parts = policies.flat_map(|policy| matcher::ingredients(inventory.links, policy));
        let mut texts = parts.filter_map(|part| part.to_name());
        texts.any(|text| keywords.iter().any(|it| text.raw().contains(it)))
    };
    // Every action and every address has a colon, so a policy without one could not be worked out.
    let is_harmless =
        |holder: &Resource| mentions(holder, &[":"]) && !mentions(holder, CREATES_LOG_GROUPS);
    inventory.stack.graph[identity.site.node()].kind == NodeKind::Resource
        && holders
            .iter()
            .any(|holder| mentions(holder, &["logs:PutLogEvents"]))
        && holders.iter().all(|holder| is_harmless(holder))
}

fn explain_log_group() -> Explanation {
    Explanation::new(
        "its log group",
        "The service creates a log group of this name as soon as it has something to write, if \
         there is none.",
        "If it gets there first, creating the managed group fails until that one is imported. On \
         a destroy it can recreate the group, which is left behind.",
    )
    .with_error("ResourceAlreadyExistsException: The specified log group already exists")
}

fn explain_aws_auth() -> Explanation {
    Explanation::new(
        "the `aws-auth` ConfigMap",
        "EKS adds the role of a node group or Fargate profile to `aws-auth`, and creates that \
         ConfigMap if there is none.",
        "If EKS gets there first, creating the managed ConfigMap fails until that one is imported.",
    )
    .with_error("configmaps \"aws-auth\" already exists")
}
