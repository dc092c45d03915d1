//! `depends_on` on a data source, or on a module call around it, puts its read off until the apply
//! whenever something behind the entry has a change pending. All that it gives is then unknown.

mod deferrals;
mod narrower;

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use self::deferrals::Deferral;
use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Need, Remedy, Rule};
use crate::model::resource::role;
use crate::model::{ForcedReplacement, ModuleId, NodeId, NodeKind, Reads, Reason, Stack};

pub static RULE: Rule = Rule {
    id: "deferred-read",
    level: Severity::Warning,
    summary: "A `depends_on` defers a data source, so what reads it can be replaced for nothing",
    page: include_str!("../../docs/rules/deferred-read.md"),
};

/// How many deferred data sources are followed through one node, so that the cost stays linear.
const MAX_SOURCES: usize = 8;

const HIDDEN_LOCAL: &str = "The value comes through a local, which a plan does not show. Nothing \
    else in its module is new, and `--source` would confirm it.";

/// For each node, the positions of the deferrals whose values reach it.
type Reached = FxHashMap<NodeId, Vec<usize>>;

pub fn check<'a>(inventory: &Inventory<'a>, needs: &[Need<'a>], found: &mut Collector<'a>) {
    let stack = inventory.stack;
    let deferrals = deferrals::all(stack);
    if deferrals.is_empty() {
        return;
    }
    let reached = follow_values(stack, &deferrals);
    let mut findings = replacements(stack, &deferrals, &reached);
    findings.extend(risks(inventory, needs, &deferrals, &reached));
    if findings.is_empty() {
        return;
    }
    let mut adviser = narrower::Adviser::new(stack, needs, &deferrals);
    for Finding {
        resource,
        deferral,
        level,
        explanation,
    } in findings
    {
        let remedy = Remedy::Advice(adviser.advice(deferral));
        let hazard = found.fault(resource, level, explanation, remedy);
        hazard.prerequisite = Some(deferral.data);
        hazard.trail.extend(deferral.call(stack));
    }
}

struct Finding<'d> {
    resource: NodeId,
    deferral: &'d Deferral,
    level: Severity,
    explanation: Explanation,
}

/// From each data source to the resources that read it, through whatever only passes values on.
fn follow_values(stack: &Stack, deferrals: &[Deferral]) -> Reached {
    let graph = &stack.graph;
    let mut reached = Reached::default();
    for (position, deferral) in deferrals.iter().enumerate() {
        let mut todo = vec![deferral.data];
        while let Some(node) = todo.pop() {
            let sources = reached.entry(node).or_default();
            let is_full = sources.len() >= MAX_SOURCES && node != deferral.data;
            if is_full || sources.last() == Some(&position) {
                continue;
            }
            sources.push(position);
            let passes_on = matches!(
                graph[node].kind,
                NodeKind::Data
                    | NodeKind::Local
                    | NodeKind::Variable
                    | NodeKind::Output
                    | NodeKind::Module
            );
            if !passes_on {
                continue;
            }
            for edge in graph.edges_directed(node, Incoming) {
                // The value of a module is that of its outputs.
                let is_of_module = graph[node].kind == NodeKind::Output
                    && edge.weight().reason == Reason::Containment;
                let is_read = is_of_module || edge.weight().reads != Reads::Nothing;
                if is_read && edge.weight().gap.is_none() {
                    todo.push(edge.source());
                }
            }
        }
    }
    reached
}

/// The replacements that a plan has only because a read is deferred.
fn replacements<'d>(
    stack: &Stack,
    deferrals: &'d [Deferral],
    reached: &Reached,
) -> Vec<Finding<'d>> {
    let graph = &stack.graph;
    let mut by_module: FxHashMap<ModuleId, Vec<_>> = FxHashMap::default();
    for deferral in deferrals.iter().filter(|it| it.pending.is_some()) {
        let in_module = by_module.entry(graph[deferral.data].module);
        in_module.or_default().push(deferral);
    }
    let mut findings = Vec::new();
    for forced in &stack.plan.forced {
        let positions = forced.sources.iter().filter_map(|it| reached.get(it));
        let mut causes: Vec<_> = positions.flatten().map(|&it| &deferrals[it]).collect();
        causes.retain(|it| it.pending.is_some());
        let module = graph[forced.node].module;
        let is_guess = causes.is_empty()
            && forced.reads_hidden_local
            && !stack.plan.renewing.contains(&module);
        if is_guess {
            let beside = by_module.get(&module).into_iter().flatten();
            causes.extend(beside.take(MAX_SOURCES));
        }
        findings.extend(causes.into_iter().map(|deferral| {
            Finding {
                resource: forced.node,
                deferral,
                level: Severity::Warning,
                explanation: explain_replacement(stack, deferral, forced)
                    .with_remark(is_guess.then_some(HIDDEN_LOCAL)),
            }
        }));
    }
    findings
}

/// The resources that a later plan could change in that way.
fn risks<'d>(
    inventory: &Inventory<'_>,
    needs: &[Need<'_>],
    deferrals: &'d [Deferral],
    reached: &Reached,
) -> Vec<Finding<'d>> {
    let stack = inventory.stack;
    let graph = &stack.graph;
    // A lookup of something that the root makes has to wait.
    let needy: FxHashSet<_> = needs.iter().map(|need| need.dependent).collect();
    // So has one that is told to wait for what makes or allows more than the input shows.
    let releases = inventory.releases.iter().map(|it| it.site.node());
    let grants = inventory.links.all(role::GRANT).map(|it| it.site.node());
    let enablers: FxHashSet<_> = releases.chain(grants).collect();
    let has_to_wait = |it: &Deferral| {
        needy.contains(&it.data) || it.module.is_none() && enablers.contains(&it.target)
    };
    let present: FxHashSet<_> = stack.instances.iter().map(|it| it.node).collect();
    let modules = present
        .iter()
        .flat_map(|&it| stack.lineage(graph[it].module));
    let present_modules: FxHashSet<_> = modules.collect();
    // Without an instance, a block that has `count` may well be switched off.
    let exists = |node: NodeId| {
        let is_off = |module: ModuleId| {
            let call = stack.module(module).call;
            call.is_some_and(|it| graph[it].repeated) && !present_modules.contains(&module)
        };
        present.contains(&node)
            || !graph[node].repeated && !stack.lineage(graph[node].module).any(is_off)
    };
    let mut findings = Vec::new();
    for (&resource, positions) in reached {
        if graph[resource].kind != NodeKind::Resource || !exists(resource) {
            continue;
        }
        for deferral in positions.iter().map(|&it| &deferrals[it]) {
            if !has_to_wait(deferral) && exists(deferral.data) {
                findings.push(Finding {
                    resource,
                    deferral,
                    level: Severity::Note,
                    explanation: explain_risk(stack, deferral),
                });
            }
        }
    }
    findings
}

/// The first link of the chain, as a sentence without its full stop.
fn entry(stack: &Stack, deferral: &Deferral) -> String {
    let address = |node: NodeId| &stack.graph[node].address;
    let holder = deferral.call(stack).unwrap_or(deferral.data);
    format!(
        "`{}` has `{}` in its `depends_on`",
        address(holder),
        address(deferral.target)
    )
}

fn explain_replacement(
    stack: &Stack,
    deferral: &Deferral,
    forced: &ForcedReplacement,
) -> Explanation {
    let address = |node: NodeId| &stack.graph[node].address;
    let data = address(deferral.data);
    let pending = match deferral.pending {
        Some(node) if node != deferral.target => format!("`{}` behind that", address(node)),
        _ => "that".to_owned(),
    };
    Explanation::new(
        format!("is replaced only because a `depends_on` defers `{data}`"),
        format!(
            "{}, and this plan changes {pending}. So `{data}` is read during the apply, which \
             leaves `{}` unknown, and an unknown value there forces a replacement.",
            entry(stack, deferral),
            forced.argument
        ),
        "The resource is deleted and made anew, although the value will most likely turn out to be \
         what it is now. Every later change behind that entry does the same.",
    )
}

fn explain_risk(stack: &Stack, deferral: &Deferral) -> Explanation {
    let data = &stack.graph[deferral.data].address;
    Explanation::new(
        format!("reads `{data}`, which a `depends_on` can defer"),
        format!(
            "{}. Whenever anything behind that has a change pending, the data source is read \
             during the apply, and a plan knows nothing that it gives.",
            entry(stack, deferral)
        ),
        "Even a new label there then shows this resource as changed, or replaces it if the value \
         is one that cannot be updated.",
    )
}
