//! A chart that the engine renders without a cluster is told nothing true about that cluster.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::base::version;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::resource::role;
use crate::model::{NodeId, Object, Stack};
use crate::scope::Wiring;

pub static RULE: Rule = Rule {
    id: "chart-capabilities",
    level: Severity::Warning,
    summary: "A chart is rendered without a cluster to ask",
    page: include_str!("../../docs/rules/chart-capabilities.md"),
};

const DIAGNOSTIC: &str = "failed to create chart from template";
const ADVICE: &str = "Give the provider the new cluster's kubeconfig. For a v3 Chart, also set \
    `kubeVersion` and `apiVersions`; for a Release, use version 4.6.0 or later of the provider.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    report_failures(inventory.stack, found);
    report_early_rendering(inventory, found);
}

fn report_failures(stack: &Stack, found: &mut Collector<'_>) {
    for diagnostic in stack
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.message.contains(DIAGNOSTIC))
    {
        // A diagnostic without a resource belongs to the stack as a whole, which comes first.
        if let Some(node) = diagnostic
            .node
            .or_else(|| stack.graph.node_indices().next())
        {
            report(
                found,
                node,
                Severity::Warning,
                "failed to render a chart, because no cluster could be asked what it supports",
            );
        }
    }
}

fn report_early_rendering(inventory: &Inventory<'_>, found: &mut Collector<'_>) {
    let builds_cluster = inventory
        .links
        .all(role::CLUSTER)
        .any(|cluster| inventory.stack.graph[cluster.site.node()].change.creates);
    if !builds_cluster {
        return;
    }
    for &site in inventory.sites {
        let Some((id, provider)) = site.instance.provider.zip(inventory.provider(site)) else {
            continue;
        };
        let renders_releases = provider.kind == "kubernetes"
            && provider
                .version
                .as_ref()
                .is_some_and(|used| version::within(used, "<4.6.0") == Some(true));
        let renders = |object: &Object| {
            matches!(object, Object::RenderedChart)
                || renders_releases && matches!(object, Object::Release(_))
        };
        if inventory.clusters.wiring(id) == Wiring::Ambient
            && site.instance.objects.iter().any(renders)
        {
            report(
                found,
                site.node(),
                Severity::Note,
                "is rendered before the cluster that it is meant for exists",
            );
        }
    }
}

fn report(found: &mut Collector<'_>, node: NodeId, level: Severity, subject: &str) {
    let explanation = Explanation::new(
        subject,
        "The chart is rendered during the preview. Without a cluster, Helm assumes an old \
         Kubernetes version and no extra APIs.",
        "A chart that checks the version or an API fails to render, or renders objects that the \
         real cluster does not serve.",
    );
    found.fault(
        node,
        level,
        explanation.with_error(DIAGNOSTIC),
        Remedy::advice(ADVICE),
    );
}
