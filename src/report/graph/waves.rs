//! The order of a whole create or destroy, in waves of resources that can run at once.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::escape;
use crate::base::problem::Problem;
use crate::graph::{self, Reach};
use crate::model::{Edge, Node, NodeId, NodeKind, Phases, Stack};
use crate::report::words;

pub struct Waves {
    pub phase: Phases,
    /// Each wave is sorted by address.
    pub nodes: Vec<Vec<NodeId>>,
}

impl Waves {
    pub fn of(
        stack: &Stack,
        phase: Phases,
        addresses: &[Arc<str>],
        shown: &FxHashSet<NodeId>,
    ) -> Result<Self, Problem> {
        let behaviour = stack.engine.behaviour();
        if phase == Phases::Destroy && behaviour.creates_only {
            return Err(super::refusal(
                stack,
                "this input has no destroy order".to_owned(),
                "use --order create",
            ));
        }
        let counts = |edge: &Edge| edge.gap.is_none() && edge.phases.overlaps(phase);
        if let Some(cycle) = Reach::new(&stack.graph, counts).cycles().first() {
            let mut names: Vec<_> = cycle.iter().map(|node| &*addresses[node.index()]).collect();
            names.sort_unstable();
            let message = format!(
                "there is no order, because the graph has a cycle through {}",
                words::list(&names, 4)
            );
            return Err(super::refusal(
                stack,
                message,
                "the audit shows the cycle hop by hop",
            ));
        }
        let is_step = |node: &Node| match node.kind {
            NodeKind::Resource | NodeKind::UnreadModule | NodeKind::Unit => {
                !(phase == Phases::Create && node.change.removed)
            }
            // Such an engine keeps providers, components and reads in its state, so they add to the
            // depth.
            _ => behaviour.deletes_in_waves,
        };
        let ranks = match phase {
            Phases::Destroy if behaviour.deletes_in_waves => {
                graph::waves(&stack.graph, counts, is_step)
                    .into_iter()
                    .map(|depth| u32::MAX - depth)
                    .collect()
            }
            Phases::Destroy => graph::reverse_waves(&stack.graph, counts, is_step),
            _ => graph::waves(&stack.graph, counts, is_step),
        };
        let mut steps: Vec<_> = stack
            .graph
            .node_indices()
            .filter(|node| is_step(&stack.graph[*node]) && shown.contains(node))
            .collect();
        steps.sort_by_key(|node| (ranks[node.index()], &addresses[node.index()]));
        let nodes = steps
            .chunk_by(|a, b| ranks[a.index()] == ranks[b.index()])
            .map(<[_]>::to_vec)
            .collect();
        Ok(Self { phase, nodes })
    }

    pub fn text(&self, stack: &Stack, addresses: &[Arc<str>]) -> String {
        let (behaviour, tool) = (stack.engine.behaviour(), words::engine(stack.engine));
        let is_destroy = self.phase == Phases::Destroy;
        let has_roots = stack
            .graph
            .node_weights()
            .any(|it| it.kind == NodeKind::Unit);
        let manner = if has_roots {
            "The roots of one wave can run side by side.".to_owned()
        } else if behaviour.sequential || is_destroy && behaviour.deletes_in_waves {
            format!("{tool} finishes each wave before it starts the next.")
        } else {
            format!(
                "{tool} starts a resource as soon as those it waits for are done, so \
                 waves can overlap."
            )
        };
        let phase = if is_destroy { "Destroy" } else { "Create" };
        let mut out = format!(
            "{phase} order, in {}. {manner}\n",
            words::count(self.nodes.len(), "wave")
        );
        for (index, wave) in self.nodes.iter().enumerate() {
            let _ = writeln!(out, "\nWave {}", index + 1);
            for node in wave {
                let _ = writeln!(out, "  {}", escape::line(&addresses[node.index()]));
            }
        }
        if stack.graph.edge_weights().any(|edge| edge.gap.is_some()) {
            out.push_str(
                "\nThe input hides some edges, so the real order may be stricter. \
                 --format json lists them.\n",
            );
        }
        out
    }
}
