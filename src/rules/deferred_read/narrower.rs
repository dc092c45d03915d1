//! What to write in place of a `depends_on` that defers a read: the edges that its needs take.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Deferral;
use crate::finding::{Advice, Need};
use crate::graph::Reach;
use crate::model::{ModuleId, NodeId, NodeKind, Reason, Stack};

/// How many edges the advice names.
const LISTED: usize = 6;

const OWN_ENTRY: &str = "If the data source looks up a resource of this root, use that resource's \
    attributes in its place. If the read need not wait, move the `depends_on` to the resources \
    that must. If it has to, name the argument in `ignore_changes`, unless that must follow it.";

pub struct Adviser<'a> {
    stack: &'a Stack,
    /// For each module, the pairs in it that only the `depends_on` of calls orders.
    edges: FxHashMap<ModuleId, BTreeSet<(&'a str, &'a str)>>,
    given: FxHashMap<Option<ModuleId>, Advice>,
}

impl<'a> Adviser<'a> {
    pub fn new(stack: &'a Stack, needs: &[Need<'_>], deferrals: &[Deferral]) -> Self {
        let graph = &stack.graph;
        let modules: FxHashSet<_> = deferrals.iter().filter_map(|it| it.module).collect();
        let around = |node: NodeId| {
            let lineage = stack.lineage(graph[node].module);
            lineage.filter(|it| modules.contains(it))
        };
        let inside = needs
            .iter()
            .filter(|it| around(it.dependent).next().is_some());
        let mut edges: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
        for (dependent, supplier) in met_only_by_calls(stack, inside.collect()) {
            let is_outside = |it: &ModuleId| !around(supplier).any(|other| other == *it);
            for module in around(dependent).filter(is_outside) {
                let pair = (&*graph[dependent].address, &*graph[supplier].address);
                edges.entry(module).or_default().insert(pair);
            }
        }
        Self {
            stack,
            edges,
            given: FxHashMap::default(),
        }
    }

    pub fn advice(&mut self, deferral: &Deferral) -> Advice {
        let advice = self.given.entry(deferral.module).or_insert_with(|| {
            let Some(module) = deferral.module else {
                return Advice::Text(OWN_ENTRY.into());
            };
            let call = &self.stack.module(module).address;
            Advice::Text(for_call(call, self.edges.get(&module)).into())
        });
        advice.clone()
    }
}

fn met_only_by_calls(stack: &Stack, needs: Vec<&Need<'_>>) -> Vec<(NodeId, NodeId)> {
    if needs.is_empty() {
        return Vec::new();
    }
    let graph = &stack.graph;
    let pairs: Vec<_> = needs
        .iter()
        .flat_map(|need| need.suppliers.iter().map(|&it| (need.dependent, it)))
        .collect();
    let is_of_call = |edge| {
        let holder = graph.edge_endpoints(edge).map(|(it, _)| &graph[it].kind);
        graph[edge].reason == Reason::DependsOn && holder == Some(&NodeKind::ModuleEntry)
    };
    let marked = graph.map(|_, _| (), |id, edge| (edge.gap.is_none(), is_of_call(id)));
    let with = Reach::new(&marked, |&(is_certain, _)| is_certain).answer(&pairs);
    let without = Reach::new(&marked, |&(is_certain, is_of_call)| {
        is_certain && !is_of_call
    });
    let without = without.answer(&pairs);
    let mut found = Vec::new();
    let mut start = 0;
    for need in needs {
        let mut own = start..start + need.suppliers.len();
        start = own.end;
        if !without[own.clone()].contains(&true) {
            found.extend(own.find(|&it| with[it]).map(|it| pairs[it]));
        }
    }
    found
}

fn for_call(call: &str, edges: Option<&BTreeSet<(&str, &str)>>) -> String {
    let Some(edges) = edges else {
        return format!(
            "No known need rests on the `depends_on` of `{call}`. In its place, pass the module a \
             value of what it must wait for, so that only the readers of that value wait. Or read \
             the data source outside the module, and pass the result in."
        );
    };
    let edge = |(dependent, supplier): &(&str, &str)| format!("`{dependent}` after `{supplier}`");
    let mut list = edges.iter().take(LISTED).map(edge).collect::<Vec<_>>();
    if edges.len() > LISTED {
        list.push(format!("and {} more", edges.len() - LISTED));
    }
    format!(
        "Take the `depends_on` off `{call}`, and order only what is known to need it: {}. Once it \
         is gone, `graph-audit fix` offers these edges.",
        list.join(", ")
    )
}
