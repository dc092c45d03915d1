//! An object with a finalizer can go only while its controller is there to let it.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::collector::{AnyOf, Collector};
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule, Wanted};
use crate::model::object::{Account, Kube, Selector, Spec};
use crate::model::{Name, Phases};
use crate::scope::{ClusterId, Item, Site};

pub static RULE: Rule = Rule {
    id: "finalizer",
    level: Severity::Warning,
    summary: "An object can outlive the controller that must clear its finalizer",
    page: include_str!("../../docs/rules/finalizer.md"),
};

const DOES_NOT_WAIT: &str =
    "does not wait until its deletion has finished, so its controller can still go first";

/// A workload in the stack that may change the objects of an API group, with what gives it that
/// right.
struct Operator<'a> {
    groups: &'a [Name],
    workload: Item<'a, Kube>,
    binding: Item<'a, Kube>,
    role: Item<'a, Kube>,
}

/// The parts of all operators of one API group.
struct OperatorParts<'a> {
    workloads: AnyOf<'a>,
    bindings: AnyOf<'a>,
    roles: AnyOf<'a>,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let mut controllers = KnownControllers::new(inventory);
    let mut operators = Operators::default();
    for &kube in &inventory.kubes {
        controllers.add_need(found, kube);
        if !kube.finalizers.is_empty() && kube.is_custom() {
            operators.add_needs(inventory, found, kube);
        }
        need_node_class(inventory, found, kube);
    }
}

fn options(kube: &Kube) -> NeedOptions {
    let mut options = NeedOptions::warning(Phases::Destroy);
    if !kube.awaits_deletion {
        options.caveat = Some(DOES_NOT_WAIT);
    }
    options
}

/// Controllers of which the catalogue says what they finalize.
#[derive(Default)]
struct KnownControllers<'a> {
    /// Many copies of a chart share one selector.
    by_cluster: FxHashMap<Option<ClusterId>, IndexMap<&'a Selector, Vec<Site<'a>>>>,
    /// Objects that the same selectors match share their suppliers.
    shared: FxHashMap<(Option<ClusterId>, Vec<&'a Selector>), AnyOf<'a>>,
}

impl<'a> KnownControllers<'a> {
    fn new(inventory: &Inventory<'a>) -> Self {
        let mut controllers = Self::default();
        for item in &inventory.finalizers {
            let by_selector = controllers.by_cluster.entry(item.site.cluster).or_default();
            by_selector.entry(item.object).or_default().push(item.site);
        }
        controllers
    }

    fn add_need(&mut self, found: &mut Collector<'a>, kube: Item<'a, Kube>) {
        let in_cluster = self.by_cluster.get(&kube.site.cluster);
        let all = in_cluster.into_iter().flat_map(IndexMap::keys).copied();
        let selectors: Vec<_> = all.filter(|selector| selector.matches(&kube)).collect();
        let explain = move || explanation("the controller that clears", &kube);
        let Some(by_selector) = in_cluster.filter(|_| !selectors.is_empty()) else {
            if found.sharing.clusters && kube.has_controller() {
                let wanted = Wanted::Finalizer(Box::new(kube.object.clone()));
                found.open_need(kube.site, options(&kube).wanting(wanted), explain);
            }
            return;
        };
        let suppliers = self
            .shared
            .entry((kube.site.cluster, selectors))
            .or_insert_with_key(|(_, selectors)| {
                let sites = selectors.iter().flat_map(|selector| &by_selector[selector]);
                found.any_of(sites.copied())
            });
        found.need_any(kube, suppliers, options(&kube), explain);
    }
}

/// A custom resource that declares a finalizer needs whatever may change objects of its group.
#[derive(Default)]
struct Operators<'a> {
    /// Found on first use, since most stacks declare no finalizer.
    in_stack: Option<Vec<Operator<'a>>>,
    by_group: FxHashMap<(Option<ClusterId>, &'a str), OperatorParts<'a>>,
}

impl<'a> Operators<'a> {
    fn add_needs(
        &mut self,
        inventory: &Inventory<'a>,
        found: &mut Collector<'a>,
        kube: Item<'a, Kube>,
    ) {
        let in_stack = self.in_stack.get_or_insert_with(|| operators(inventory));
        let key = (kube.site.cluster, kube.object.group.as_str());
        let parts = self.by_group.entry(key).or_insert_with(|| {
            let own: Vec<_> = in_stack
                .iter()
                .filter(|operator| operator.workload.site.cluster == kube.site.cluster)
                .filter(|operator| operator.groups.iter().any(|group| group.is(&kube.group)))
                .collect();
            OperatorParts {
                workloads: found.any_of(own.iter().map(|operator| operator.workload)),
                bindings: found.any_of(own.iter().map(|operator| operator.binding)),
                roles: found.any_of(own.iter().map(|operator| operator.role)),
            }
        });
        for (suppliers, subject) in [
            (&parts.workloads, "the controller that clears"),
            (&parts.bindings, "the binding that lets a controller clear"),
            (&parts.roles, "the role that lets a controller clear"),
        ] {
            found.need_any(kube, suppliers, options(&kube), move || {
                explanation(subject, &kube)
            });
        }
    }
}

fn need_node_class<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>, kube: Item<'a, Kube>) {
    // The node class of early Karpenter versions has no finalizer.
    if let Spec::NodePool {
        class_kind,
        class: Some(class),
    } = &kube.object.spec
        && class_kind != "AWSNodeTemplate"
    {
        let classes = inventory.named(kube.site, class_kind, None, class);
        let options = options(&kube).wanting(Wanted::object(class_kind, None, class));
        found.need(kube, classes, options, explain_node_class);
    }
}

fn operators<'a>(inventory: &Inventory<'a>) -> Vec<Operator<'a>> {
    let mut operators = Vec::new();
    for &workload in inventory
        .referrers
        .iter()
        .filter(|kube| !matches!(kube.kind.as_str(), "Job" | "CronJob"))
    {
        let Spec::Workload(pods) = &workload.spec else {
            continue;
        };
        let Some((name, namespace)) = pods.account.clone().zip(inventory.namespace(workload))
        else {
            continue;
        };
        for grant in inventory.grants(workload.site, &Account { name, namespace }) {
            for &role in inventory.role_of(grant.item, grant.binding) {
                if let Spec::Role { writes } = &role.object.spec {
                    operators.push(Operator {
                        groups: writes,
                        workload,
                        binding: grant.item,
                        role,
                    });
                }
            }
        }
    }
    operators
}

fn explanation(subject: &str, kube: &Kube) -> Explanation {
    Explanation::new(
        format!("{subject} the finalizer of its {}", kube.kind),
        format!(
            "The {} carries a finalizer. Kubernetes deletes it only after its controller has \
             cleaned up and taken that off.",
            kube.kind
        ),
        "A destroy can remove the controller or its rights first. The object then hangs in \
         Terminating, its namespace with it, and what it made in the cloud is left behind.",
    )
    .with_error("context deadline exceeded")
}

fn explain_node_class() -> Explanation {
    Explanation::new(
        "the node class that its nodes are launched from",
        "A node class keeps its finalizer until every node made from it is gone, and nodes go \
         only when their pool does.",
        "A destroy that starts with the class hangs on it, and instances can be left running.",
    )
    .with_error("context deadline exceeded")
}
