//! A manifest whose schema is fetched while planning cannot wait for a CRD of the same run.

use super::collector::Collector;
use super::crd::namesake;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::object::Delivery;

pub static RULE: Rule = Rule {
    id: "crd-plan-time",
    level: Severity::Warning,
    summary: "A kubernetes_manifest is planned before the same root installs its CRD",
    page: include_str!("../../docs/rules/crd-plan-time.md"),
};

const ADVICE: &str = "No edge helps, because the lookup happens before anything is applied. Move \
    the object into a chart or a `kubectl_manifest`, or install the CRD from a root that is \
    applied first.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let graph = &inventory.stack.graph;
    for kind in inventory.custom_kinds() {
        let mut planned = kind
            .objects
            .iter()
            .filter(|it| it.delivery == Delivery::Planned)
            .peekable();
        let Some(&&sample) = planned.peek() else {
            continue;
        };
        let mut installers: Vec<_> = kind
            .installers
            .iter()
            .map(|it| &graph[it.site.node()])
            .collect();
        if installers.is_empty() {
            installers.extend(namesake(inventory, sample).map(|it| &graph[it.site.node()]));
        }
        let Some(installer) = installers.first() else {
            continue;
        };
        // What an `import` block adopts is there before the plan.
        if installers.iter().any(|installer| installer.imported) {
            continue;
        }
        for kube in planned {
            let explanation = explanation(&installer.address, &kube.kind);
            let remedy = Remedy::advice(ADVICE);
            found.fault(kube.site.node(), Severity::Warning, explanation, remedy);
        }
    }
}

fn explanation(installer: &str, kind: &str) -> Explanation {
    Explanation::new(
        format!("is planned before `{installer}` installs the CRD of {kind}"),
        "`kubernetes_manifest` fetches its kind's schema from the cluster during the plan.",
        "On a cluster that lacks the CRD, planning fails, so the apply that would install it \
         never starts.",
    )
    .with_error("API did not recognize GroupVersionKind from manifest (CRD may not be installed)")
}
