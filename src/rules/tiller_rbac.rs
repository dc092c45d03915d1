//! Helm 2 does everything through Tiller, so a release needs Tiller and Tiller's rights.

mod tillers;

use rustc_hash::FxHashMap;

use self::tillers::Tiller;
use super::account_rights::{Actor, need_rights, user_name, wanted_account};
use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Advice, Explanation, NeedOptions, Remedy, Rule, Wanted};
use crate::model::Phases;
use crate::model::object::Release;
use crate::scope::{Item, Site};

pub static RULE: Rule = Rule {
    id: "tiller-rbac",
    level: Severity::Error,
    summary: "A Helm release does not wait for Tiller, its account or its binding",
    page: include_str!("../../docs/rules/tiller-rbac.md"),
};

const HELM_3: &str = "This input shows Helm 3, which does not use Tiller. If nothing else does, \
    deleting Tiller's leftovers is the other way out.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let installers = tillers::installers(inventory);
    for installer in installers.iter().filter(|installer| installer.is_command) {
        let site = installer.site;
        let name = installer.account.as_ref();
        if let Some(account) = tillers::account(inventory, site, name, Some(&installer.namespace)) {
            let actor = Actor {
                site,
                account,
                works_in: None,
            };
            need_account(
                inventory,
                found,
                &actor,
                NeedOptions::error(Phases::Both),
                None,
            );
        }
    }
    let mut by_provider = FxHashMap::default();
    for &release in inventory
        .releases
        .iter()
        .filter(|release| !release.is_addon)
    {
        let tiller = by_provider
            .entry(release.site.instance.provider)
            .or_insert_with(|| tillers::tiller_of(inventory, release.site, &installers));
        need_tiller(inventory, found, release, tiller);
    }
}

fn need_tiller<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    release: Item<'a, Release>,
    tiller: &Tiller<'a>,
) {
    let site = release.site;
    let provider = inventory.provider(site);
    let remark = tiller.is_leftover.then_some(HELM_3);
    let options = |is_certain| NeedOptions {
        provider: provider.map(|provider| provider.node),
        ..NeedOptions::error_if(is_certain, Phases::Both)
    };
    if let Some(account) = tiller.account.clone() {
        let actor = Actor {
            site,
            account,
            works_in: Some(inventory.release_namespace(release)),
        };
        need_account(inventory, found, &actor, options(tiller.certain), remark);
    }
    if !tiller.installers.is_empty() {
        let installers = tiller.installers.iter().copied();
        found.need(site, installers, options(true), move || {
            explain_installer().with_remark(remark)
        });
    } else if provider.is_some_and(|provider| provider.settings.tiller.is_some()) {
        if inventory.behaviour.self_contained {
            report_missing(found, site, inventory.stack.symbols.show(&tiller.namespace));
        } else {
            let namespace = Some(tiller.namespace.clone());
            let wanted = Wanted::object("Deployment", namespace, &tillers::DEPLOYMENT.into());
            found.open_need(site, options(true).wanting(wanted), explain_installer);
        }
    }
}

fn report_missing(found: &mut Collector<'_>, release: Site<'_>, namespace: String) {
    let explanation = Explanation {
        subject: format!("uses a Tiller in `{namespace}` that nothing installs or adopts"),
        ..explain_installer()
    };
    let remedy = Remedy::Advice(Advice::DeclareTiller { namespace });
    found.fault(release.node(), Severity::Warning, explanation, remedy);
}

/// The account itself, and its rights.
fn need_account<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    actor: &Actor<'a>,
    options: NeedOptions,
    remark: Option<&'static str>,
) {
    let user = user_name(&inventory.stack.symbols, &actor.account);
    need_rights(inventory, found, actor, &options, move |what| {
        explain_rights(what, &user).with_remark(remark)
    });
    let objects = inventory.account_objects(actor.site, &actor.account);
    let options = options.wanting(wanted_account(&actor.account));
    found.need(actor.site, objects, options, move || {
        explain_account().with_remark(remark)
    });
}

fn explain_rights(what: &str, user: &str) -> Explanation {
    Explanation::new(
        format!("{what} that gives Tiller its rights"),
        "Helm 2 installs and deletes releases through Tiller, a pod that can do only what its \
         ServiceAccount is bound to.",
        "A destroy can remove the permission first. Tiller can then no longer delete the release, \
         which is stranded. A first apply can fail the same way.",
    )
    .with_error(format!(
        "configmaps is forbidden: User \"{user}\" cannot list resource \"configmaps\""
    ))
}

fn explain_account() -> Explanation {
    Explanation::new(
        "Tiller's ServiceAccount",
        "Helm 2 installs and deletes releases through Tiller, a pod that signs in as this account.",
        "Without the account Tiller cannot start, and once it is deleted Tiller's token stops \
         working, so the release is stranded.",
    )
    .with_error("Unauthorized")
}

fn explain_installer() -> Explanation {
    Explanation::new(
        "what installs Tiller",
        "Helm 2 installs and deletes releases through Tiller, which must be running for both.",
        "An install that starts before Tiller is there fails, and so does a delete that starts \
         after it is gone.",
    )
    .with_error("could not find a ready tiller pod")
}
