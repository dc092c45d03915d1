//! A custom resource needs the CRD that defines its kind.

mod namesakes;
mod unknown_installers;

pub use self::unknown_installers::namesake;
use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Advice, Explanation, NeedOptions, Remedy, Rule, Wanted};
use crate::model::Phases;
use crate::model::object::{Delivery, Kube};
use crate::scope::{Item, Site};

pub static RULE: Rule = Rule {
    id: "crd",
    level: Severity::Error,
    summary: "A custom resource does not wait for what installs its CRD",
    page: include_str!("../../docs/rules/crd.md"),
};

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let kinds = inventory.custom_kinds();
    for kind in &kinds {
        let installers = found.any_of(&kind.installers);
        for &kube in &kind.objects {
            let installer = kind.installers.first();
            if let Some(installer) = installer
                && inventory.behaviour.resolves_kinds_first
            {
                report_same_run(found, kube, installer.site);
                continue;
            }
            let retry = inventory.retry(kube);
            let crd_is_kept = installer.is_some_and(|installer| installer.kept);
            let fails_on_destroy =
                !crd_is_kept && retry.is_none_or(|retry| !retry.tolerates_missing_kind);
            let phases = if fails_on_destroy {
                Phases::Both
            } else {
                Phases::Create
            };
            let both_exist = kube.certain
                && kube.delivery != Delivery::ChartIfServed
                && installer.is_none_or(|installer| installer.certain);
            let is_certain = both_exist && (retry.is_none() || fails_on_destroy);

            let wanted = Wanted::Definition {
                group: kube.group.clone(),
                kind: kube.kind.clone(),
            };
            let mut options = NeedOptions::error_if(is_certain, phases).wanting(wanted);
            options.subsumes_races = true;
            found.need_any(kube, &installers, options, move || {
                explanation(&kube, phases).with_remark(retry.map(|retry| retry.remark))
            });
        }
    }
    unknown_installers::check(inventory, &kinds, found);
}

fn report_same_run(found: &mut Collector<'_>, kube: Item<'_, Kube>, installer: Site<'_>) {
    let explanation = Explanation {
        subject: "is applied in the same command as its CRD".into(),
        why: "The kinds of all documents are looked up before any is applied, so a CRD in the \
            same file comes too late wherever it stands."
            .into(),
        ..explanation(&kube, Phases::Create)
    };
    let remedy = Remedy::Advice(Advice::ApplyDefinitionsFirst);
    let hazard = found.fault(kube.site.node(), Severity::Error, explanation, remedy);
    hazard.prerequisite = Some(installer.node());
}

fn explanation(kube: &Kube, phases: Phases) -> Explanation {
    let (kind, group) = (&kube.kind, &kube.group);
    let subject = format!("what installs the CRD of {kind}");
    let why = format!(
        "{kind} is a custom kind of `{group}`. The cluster knows it only while its CRD is \
            installed."
    );
    if kube.delivery == Delivery::ChartIfServed {
        return Explanation::new(
            subject,
            why,
            "The chart asks the cluster for the kind. If it is installed first, it succeeds and \
             silently leaves the object out.",
        );
    }
    let destroy = if phases.destroys() {
        " On a destroy the CRD can go first, and deleting the object then fails too."
    } else {
        ""
    };
    Explanation::new(
        subject,
        why,
        format!(
            "On a first apply the object can be sent before its kind exists, and is \
            rejected.{destroy}"
        ),
    )
    .with_error(format!(
        "no matches for kind \"{kind}\" in version \"{group}/…\": ensure CRDs are installed first"
    ))
}
