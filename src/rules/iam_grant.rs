//! Referring to a role does not wait for its policies. What runs as the role needs those that it is
//! run with.

mod pod_identity;

use self::pod_identity::Associations;
use super::collector::Collector;
use super::inventory::Inventory;
use super::matcher;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule};
use crate::model::object::{Release, Spec};
use crate::model::resource::{attribute, role};
use crate::model::{Phases, Value};
use crate::scope::{Item, LinkTarget};

pub static RULE: Rule = Rule {
    id: "iam-grant",
    level: Severity::Warning,
    summary: "A resource does not wait for the policies of the identity that it runs as",
    page: include_str!("../../docs/rules/iam-grant.md"),
};

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    matcher::check(inventory, found);
    let associations = Associations::new(inventory);
    pod_identity::check(inventory, found, &associations);
    need_controller_grants(inventory, found, &associations);
}

/// For the releases whose pods make and delete cloud resources.
fn need_controller_grants<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    associations: &Associations<'a>,
) {
    let releases = inventory.releases.iter();
    let mut controllers = releases.filter(|it| it.manages_cloud).peekable();
    if controllers.peek().is_none() {
        return;
    }
    let links = inventory.links;
    let grants = links.referrers(role::GRANT, attribute::IDENTITY, role::IDENTITY);
    for &release in controllers {
        for grant in grants.of(&identities_of_pods(inventory, release, associations)) {
            let options = NeedOptions::warning(Phases::Both);
            found.need(release, [grant], options, explain_controller);
        }
    }
}

/// From its values, its ServiceAccount's annotation, or a pod identity association.
fn identities_of_pods<'a>(
    inventory: &Inventory<'a>,
    release: Item<'a, Release>,
    associations: &Associations<'a>,
) -> Vec<LinkTarget> {
    let mut roles = match &release.role {
        Value::List(list) => list.items.clone(),
        role => vec![role.clone()],
    };
    if let Some(name) = &release.account {
        let namespace = inventory.release_namespace(release);
        for account in inventory.named(
            release.site,
            "ServiceAccount",
            Some(namespace.clone()),
            name,
        ) {
            if let Spec::Account { role } = &account.spec {
                roles.push(role.clone());
            }
        }
        for association in associations.of(release.site, namespace, name) {
            roles.extend(association.values(attribute::IDENTITY).cloned());
        }
    }
    roles
        .iter()
        .flat_map(|role| inventory.links.targets_of(role, role::IDENTITY))
        .collect()
}

fn explain_controller() -> Explanation {
    Explanation::new(
        "a policy of the identity that it runs as",
        "Referring to a role or identity waits for it to exist, not for the permissions that are \
         attached to it separately.",
        "On a destroy the policy can go while the controller still has cloud resources to delete. \
         They are left behind, and the objects that own them hang.",
    )
}
