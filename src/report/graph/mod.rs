//! The `graph` and `why` commands.

mod drawing;
mod focus;
mod folding;
mod impact;
mod json;
mod waves;
mod why;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::drawing::Drawing;
pub(crate) use self::impact::{impact_as_json, impact_as_text};
use self::waves::Waves;
pub(crate) use self::why::{needs, why};
use super::Graph;
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::model::{NodeId, NodeKind, Phases, Stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GraphFormat {
    Json,
    Dot,
    Mermaid,
    Svg,
}

/// What the `graph` command is asked for.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub format: Option<GraphFormat>,
    /// `Create` or `Destroy`.
    pub order: Option<Phases>,
    /// Only this node's neighbourhood, to a depth of so many resources.
    pub focus: Option<(NodeId, usize)>,
}

/// The `graph` command.
pub(crate) fn graph(sources: &Sources, stack: &Stack, view: View) -> Result<String, Problem> {
    let addresses = addresses(&stack.graph);
    let shown = match view.focus {
        Some((centre, depth)) => focus::around(stack, centre, depth),
        None => stack.graph.node_indices().collect(),
    };
    let waves = view
        .order
        .map(|phase| Waves::of(stack, phase, &addresses, &shown))
        .transpose()?;
    let drawing = Drawing {
        stack,
        addresses: &addresses,
        shown: &shown,
        waves: waves.as_ref(),
    };
    match (view.format, &waves) {
        (None, Some(waves)) => Ok(waves.text(stack, &addresses)),
        (None | Some(GraphFormat::Json), _) => Ok(json::write(
            sources,
            stack,
            &addresses,
            &shown,
            waves.as_ref(),
        )),
        (Some(GraphFormat::Dot), _) => Ok(drawing.whole().dot()),
        (Some(GraphFormat::Mermaid), _) => drawing.mermaid(),
        (Some(GraphFormat::Svg), _) => drawing.svg(),
    }
}

fn refusal(stack: &Stack, message: String, help: &str) -> Problem {
    Problem {
        path: stack.root.clone(),
        line: None,
        message,
        help: Some(help.to_owned()),
    }
}

/// An address for each node that no other has. A module's parts share the module's own.
fn addresses(graph: &Graph) -> Vec<Arc<str>> {
    let mut addresses: Vec<_> = graph
        .node_weights()
        .map(|node| node.address.clone())
        .collect();
    let mut by_claim: Vec<_> = graph.node_indices().collect();
    by_claim.sort_by_key(|&node| match graph[node].kind {
        NodeKind::Resource => 0,
        NodeKind::ModuleEntry | NodeKind::ModulePart { .. } => 2,
        _ => 1,
    });
    let mut taken = FxHashSet::default();
    for id in by_claim {
        let (node, address) = (&graph[id], &mut addresses[id.index()]);
        if taken.insert(address.clone()) {
            continue;
        }
        *address = match &node.kind {
            NodeKind::ModulePart { part, .. } => format!("{address} ({})", part.label).into(),
            _ => address.clone(),
        };
        while !taken.insert(address.clone()) {
            *address = format!("{address} ({})", id.index()).into();
        }
    }
    addresses
}
