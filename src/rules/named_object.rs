//! A name written as a string hides the dependency on what it names.

mod cloud;
mod jobs;
mod lateness;
mod local;
mod mentions;
mod workloads;

use super::account_rights::{Actor, need_rights, wanted_account};
use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule};
use crate::model::Phases;
use crate::model::object::{Account, Release, Spec};
use crate::scope::Item;

pub static RULE: Rule = Rule {
    id: "named-object",
    level: Severity::Error,
    summary: "An object names another with a string and does not wait for it",
    page: include_str!("../../docs/rules/named-object.md"),
};

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    super::matcher::check(inventory, found);
    for &kube in &inventory.referrers {
        if let Spec::Binding(binding) = &kube.object.spec {
            let mut options = NeedOptions::note(Phases::Create)
                .referring(&["role_ref", "name"], &["metadata", "name"]);
            options.wanted = inventory.wanted_role(kube, binding);
            found.need(
                kube,
                inventory.role_of(kube, binding),
                options,
                explain_role,
            );
        }
    }
    for &release in &inventory.releases {
        need_own_account(inventory, found, release);
    }
    workloads::check(inventory, found);
    jobs::check(inventory, found);
    mentions::check(inventory, found);
    local::check(inventory, found);
    cloud::check(inventory, found);
}

/// A release that is told to use an account, or rights, that the stack makes.
fn need_own_account<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    release: Item<'a, Release>,
) {
    let Some(name) = release.account.clone() else {
        return;
    };
    let account = Account {
        name,
        namespace: inventory.release_namespace(release),
    };
    if !release.creates_account {
        let objects = inventory.account_objects(release.site, &account);
        let blocks = mentions::waits_for_pods(&release);
        let options = mentions::for_pods(blocks).wanting(wanted_account(&account));
        found.need(release, objects, options, move || explain_account(blocks));
    }
    if !release.creates_rbac {
        let actor = Actor {
            site: release.site,
            works_in: Some(account.namespace.clone()),
            account,
        };
        need_rights(
            inventory,
            found,
            &actor,
            &NeedOptions::warning(Phases::Both),
            explain_rights,
        );
    }
}

fn explain_pending(kind: &str, name: &str) -> Explanation {
    Explanation::new(
        format!("the {kind} `{name}`"),
        format!("It names the {kind} with a string, which does not order the two."),
        format!(
            "Until the {kind} exists it stays pending. Its controller retries, so this only \
            costs time."
        ),
    )
}

fn explain_account(blocks: bool) -> Explanation {
    let explain = if blocks {
        mentions::explain_blocked
    } else {
        explain_pending
    };
    Explanation {
        subject: "the ServiceAccount that its values name".into(),
        why: "The chart is told not to create its account, and the name is a string, which does \
            not order the two."
            .into(),
        ..explain("ServiceAccount", "")
    }
}

fn explain_rights(what: &str) -> Explanation {
    Explanation::new(
        format!("{what} that gives its pods their rights"),
        "The chart's own RBAC is switched off, so its pods can do only what this stack binds \
         their account to.",
        "Started without those rights, the pods crash and back off, and the release can time out. \
         On a destroy they lose them while they still clean up.",
    )
    .with_error("timed out waiting for the condition")
}

fn explain_role() -> Explanation {
    Explanation::new(
        "the role that it binds",
        "To rule out privilege escalation, the API server reads the role when anyone but a \
         cluster administrator creates a binding.",
        "For such a caller the binding is rejected if it comes first, with an error that names \
         the binding. A second apply passes.",
    )
    .with_error("rolebindings.rbac.authorization.k8s.io \"…\" not found")
}
