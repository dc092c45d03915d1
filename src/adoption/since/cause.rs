//! Names the part of a change that brought a finding about.

use petgraph::graph::EdgeIndex;
use rustc_hash::FxHashMap;

use crate::adoption::enclosing;
use crate::adoption::moves::Moves;
use crate::base::source::Sources;
use crate::finding::{Cause, Hazard, RemovedEdge};
use crate::graph;
use crate::model::{Edge, Module, Node, NodeId, NodeKind, Reason, Stack};

/// One root, before and after the change.
pub struct Change<'a> {
    now: &'a Stack,
    old: &'a Stack,
    old_sources: &'a Sources,
    moves: &'a Moves,
    /// From a node of `now` to the same in `old`.
    former: FxHashMap<NodeId, NodeId>,
}

#[derive(Clone, Copy)]
struct LostEdge {
    /// An edge of the old graph.
    edge: EdgeIndex,
    /// Its start, and the supplier that it led to, as they are now.
    from: NodeId,
    supplier: NodeId,
}

impl<'a> Change<'a> {
    pub fn new(now: &'a Stack, old: &'a Stack, old_sources: &'a Sources, moves: &'a Moves) -> Self {
        let known: FxHashMap<_, _> = old
            .graph
            .node_indices()
            .map(|id| ((&*old.graph[id].address, role(&old.graph[id])), id))
            .collect();
        let find = |node: &Node| {
            moves
                .history(&node.address)
                .iter()
                .find_map(|it| known.get(&(it, role(node))).copied())
        };
        let former = now
            .graph
            .node_indices()
            .filter_map(|id| Some((id, find(&now.graph[id])?)))
            .collect();
        Self {
            now,
            old,
            old_sources,
            moves,
            former,
        }
    }

    fn former(&self, node: NodeId) -> Option<NodeId> {
        self.former.get(&node).copied()
    }

    /// A supplier that the dependent waited for before the change, and the edges that led there.
    fn old_path(&self, hazard: &Hazard) -> Option<(NodeId, Vec<EdgeIndex>)> {
        let from = self.former(hazard.dependent)?;
        let mut suppliers = hazard.prerequisite.iter().chain(&hazard.alternatives);
        suppliers.find_map(|&supplier| {
            let to = self.former(supplier)?;
            let path = graph::path(&self.old.graph, from, to, |edge| orders(edge, hazard))?;
            Some((supplier, path))
        })
    }

    pub fn cause(&self, hazard: &Hazard) -> Option<Cause> {
        let bump = || {
            [hazard.prerequisite?, hazard.dependent]
                .into_iter()
                .find_map(|node| self.bump_around(node))
        };
        match self.lost_edge(hazard) {
            Some(lost) if self.is_written_by_user(lost.edge) => Some(self.removal(lost)),
            lost => bump().or_else(|| Some(self.removal(lost?))),
        }
    }

    /// The last hop of the old path whose start the dependent still reaches.
    fn lost_edge(&self, hazard: &Hazard) -> Option<LostEdge> {
        let (supplier, path) = self.old_path(hazard)?;
        let reached = graph::reachable(&self.now.graph, hazard.dependent, |edge| {
            orders(edge, hazard)
        });
        if reached.contains(&supplier) {
            return None;
        }
        let mut reached: Vec<_> = reached.into_iter().chain([hazard.dependent]).collect();
        reached.sort_unstable();
        let reached: FxHashMap<_, _> = reached
            .into_iter()
            .filter_map(|node| Some((self.former(node)?, node)))
            .collect();
        path.into_iter().rev().find_map(|edge| {
            let from = *reached.get(&self.old.graph.edge_endpoints(edge)?.0)?;
            Some(LostEdge {
                from,
                edge,
                supplier,
            })
        })
    }

    fn is_written_by_user(&self, edge: EdgeIndex) -> bool {
        let Some((from, _)) = self.old.graph.edge_endpoints(edge) else {
            return false;
        };
        let module = self.old.module(self.old.graph[from].module);
        let is_own_node = !matches!(
            self.old.graph[from].kind,
            NodeKind::UnreadModule | NodeKind::ModulePart { .. }
        );
        let is_same_module = self.old.graph[edge].reason == Reason::Containment;
        is_own_node && !is_same_module && (module.editable || module.parent.is_none())
    }

    /// `None` unless it stood in a `depends_on`, and what it named still has that address.
    fn restorable(&self, lost: LostEdge) -> Option<RemovedEdge> {
        let edge = self.old.graph[lost.edge];
        let span = edge.span.filter(|_| edge.reason == Reason::DependsOn)?;
        let (_, old_target) = self.old.graph.edge_endpoints(lost.edge)?;
        let is_target = |&node: &NodeId| {
            self.former(node) == Some(old_target)
                && self.now.graph[node].address == self.old.graph[old_target].address
        };
        let file = self.old_sources.file(span.file);
        // The instance that it picked may be gone, and the edge leads to the whole block anyway.
        let entry = file.slice(span).trim_matches('"').split('[').next()?;
        Some(RemovedEdge {
            from: lost.from,
            to: self.now.graph.node_indices().find(is_target)?,
            supplier: lost.supplier,
            entry: entry.to_owned(),
        })
    }

    fn removal(&self, lost: LostEdge) -> Cause {
        let LostEdge { from, edge, .. } = lost;
        let Edge { reason, span, .. } = self.old.graph[edge];
        let to = self
            .old
            .graph
            .edge_endpoints(edge)
            .map_or("", |(_, to)| &self.old.graph[to].address);
        let what = match reason {
            Reason::DependsOn => "`depends_on`",
            Reason::Reference => "reference",
            _ => "edge",
        };
        let position = span.map(|span| {
            let file = self.old_sources.file(span.file);
            format!(" It was at {}:{}.", file.name, file.position(span.start).0)
        });
        let from = &self.now.graph[from];
        let text = format!(
            "This change removed the {what} from `{}` to `{to}`.{}",
            from.address,
            position.unwrap_or_default()
        );
        Cause {
            text,
            place: from.place.clone(),
            removed: self.restorable(lost),
        }
    }

    /// The outermost call around a node whose version has changed.
    fn bump_around(&self, node: NodeId) -> Option<Cause> {
        let node = &self.now.graph[node];
        let called = self
            .now
            .modules
            .iter()
            .filter(|module| module.address == *node.address);
        let bump = |module: &Module| {
            let history = self.moves.history(&module.address);
            let old = self
                .old
                .modules
                .iter()
                .find(|old| history.contains(&old.address))?;
            let text = match (version(old), version(module)) {
                (from, to) if from != to => {
                    let from = from.unwrap_or("any");
                    let to = to.unwrap_or("any");
                    format!(
                        "This change moved `{}` from version {from} to {to}.",
                        module.address
                    )
                }
                // A source is not shown, since it may hold credentials.
                _ if old.source != module.source && !module.editable => {
                    format!("This change gave `{}` another source.", module.address)
                }
                _ => return None,
            };
            Some(Cause {
                text,
                place: self.now.graph[module.call?].place.clone(),
                removed: None,
            })
        };
        called
            .chain(enclosing(self.now, node.module))
            .filter_map(bump)
            .last()
    }
}

fn orders(edge: &Edge, hazard: &Hazard) -> bool {
    edge.gap.is_none() && edge.phases.overlaps(hazard.phases)
}

/// Tells apart the nodes that share a module's address.
fn role(node: &Node) -> &str {
    match &node.kind {
        NodeKind::ModuleEntry => "entry",
        NodeKind::ModulePart { part, .. } => &part.label,
        _ => "",
    }
}

/// The call's `version`, or the ref of a git source.
fn version(module: &Module) -> Option<&str> {
    module.version.as_deref().or_else(|| {
        module
            .source
            .split(['?', '&'])
            .find_map(|part| part.strip_prefix("ref="))
    })
}
