//! An object with a finalizer can go only while its controller is there to let it.

use super::inventory::{Inventory, Item};
use super::need::{Found, Terms};
use crate::audit::Story;
use crate::model::object::{Account, Kube, Spec};
use crate::model::{Name, Object, Phases};

rule!(
    "finalizer",
    Warning,
    "An object can outlive the controller that must clear its finalizer",
    [
        "context deadline exceeded",
        "terminating",
        "finalizers remaining",
        "uninstallation completed with",
        "dependencyviolation",
        "still exists",
    ]
);

const DOES_NOT_WAIT: &str = "does not wait until its deletion has finished, so its controller can still go first";

/// A workload in the stack that may change the objects of an API group, with what gives it that right.
struct Operator<'a> {
    groups: &'a [Name],
    parts: [Item<'a, Kube>; 3],
}

fn check<'a>(all: &'a Inventory<'a>, found: &mut Found<'a>) {
    let controllers = all.select(|object| if let Object::Finalizer(selector) = object { Some(selector) } else { None });
    let declares_any = all.customs.iter().any(|kube| !kube.finalizers.is_empty());
    let operators = if declares_any { operators(all) } else { Vec::new() };
    // Only a known controller holds an object of a built-in kind.
    for &kube in if controllers.is_empty() { &all.customs } else { &all.kubes } {
        let terms =
            Terms { weakness: (!kube.awaits_deletion).then_some(DOES_NOT_WAIT), ..Terms::warning(Phases::Destroy) };
        let known = controllers
            .iter()
            .filter(|controller| controller.site.cluster == kube.site.cluster && controller.matches(&kube));
        found.need(kube, known.copied(), terms.clone(), move || story("the controller that clears", &kube));
        let is_its = |operator: &&Operator<'a>| {
            operator.parts[0].site.cluster == kube.site.cluster
                && operator.groups.iter().any(|group| group.is(&kube.group))
        };
        let own: Vec<_> =
            operators.iter().filter(|_| kube.is_custom() && !kube.finalizers.is_empty()).filter(is_its).collect();
        for (part, subject) in [
            "the controller that clears",
            "the binding that lets a controller clear",
            "the role that lets a controller clear",
        ]
        .into_iter()
        .enumerate()
        {
            found.need(kube, own.iter().map(|operator| operator.parts[part]), terms.clone(), move || {
                story(subject, &kube)
            });
        }
        if let Spec::NodePool { class_kind, class: Some(class) } = &kube.object.spec {
            found.need(kube, all.named(kube.site, class_kind, None, class).iter().copied(), terms, node_class_story);
        }
    }
}

fn operators<'a>(all: &'a Inventory<'a>) -> Vec<Operator<'a>> {
    let mut operators = Vec::new();
    for &workload in all.referrers.iter().filter(|kube| !matches!(kube.kind.as_str(), "Job" | "CronJob")) {
        let Spec::Workload(pods) = &workload.spec else { continue };
        let Some((name, namespace)) = pods.account.clone().zip(all.namespace(workload)) else { continue };
        for grant in all.grants(workload.site, &Account { name, namespace }) {
            for &role in all.role_of(grant.item, grant.binding) {
                if let Spec::Role { writes } = &role.object.spec {
                    operators.push(Operator { groups: writes, parts: [workload, grant.item, role] });
                }
            }
        }
    }
    operators
}

fn story(subject: &str, kube: &Kube) -> Story {
    Story::new(
        format!("{subject} the finalizer of its {}", kube.kind),
        format!("The {} carries a finalizer. Kubernetes deletes it only after its controller has cleaned up and taken that off.", kube.kind),
        "A destroy can remove the controller or its rights first. The object then hangs in Terminating, its namespace with it, and what it made in the cloud is left behind.",
    )
    .showing("context deadline exceeded")
}

fn node_class_story() -> Story {
    Story::new(
        "the node class that its nodes are launched from",
        "A node class keeps its finalizer until every node made from it is gone, and nodes go only when their pool does.",
        "A destroy that starts with the class hangs on it, and instances can be left running.",
    )
    .showing("context deadline exceeded")
}
