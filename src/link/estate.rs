//! The roots of a run, and the order between them.

use std::path::{Path, PathBuf};

use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::states::Owners;
use crate::base::source::Place;
use crate::engines::{Workspace, terragrunt};
use crate::finding::{Audited, StateRef};
use crate::model::{Edge, Node, NodeId, NodeKind, Reason, Target, UnitEdge};

pub struct Estate {
    /// An edge from A to B: A is applied after B, and destroyed before it.
    pub graph: DiGraph<Node, Edge>,
    /// By node.
    pub roots: Vec<Root>,
    /// For each reading, the node of its root. `None` for one that is never applied with others.
    pub root_of: Vec<Option<NodeId>>,
    by_path: FxHashMap<PathBuf, NodeId>,
    owners: Owners,
}

pub struct Root {
    /// The real path of its directory, or of a plan that came without its source.
    pub path: PathBuf,
    /// One command orders and runs it together with the other units.
    pub is_unit: bool,
    /// It follows a unit that is not known.
    pub has_unknown_edge: bool,
    is_library: bool,
}

impl Estate {
    /// Each of `pipelines` has the names of roots that are applied one after the other.
    pub fn of(workspace: &Workspace, readings: &[&Audited], pipelines: &[Vec<String>]) -> Self {
        let mut estate = Self {
            graph: DiGraph::new(),
            roots: Vec::new(),
            root_of: Vec::new(),
            by_path: FxHashMap::default(),
            owners: Owners::default(),
        };
        for audited in readings {
            let root = estate.add_root(audited);
            estate.root_of.push(root);
        }
        for (audited, root) in readings.iter().zip(estate.root_of.clone()) {
            if let Some(root) = root {
                estate.add_edges(workspace, audited, root);
            }
        }
        let named = |root: NodeId| (estate.graph[root].address.clone(), root);
        let by_name: FxHashMap<_, _> = estate.graph.node_indices().map(named).collect();
        for pipeline in pipelines {
            let listed = pipeline.iter().filter_map(|it| by_name.get(it.as_str()));
            let listed: Vec<_> = listed.copied().collect();
            for pair in listed.windows(2) {
                estate.order(pair[1], pair[0], Reason::Sequence, None);
            }
        }
        estate
    }

    /// The graph without the modules that are only meant for callers.
    pub fn applied(&self) -> DiGraph<Node, Edge> {
        let is_applied = |graph: &DiGraph<Node, Edge>, root: NodeId| {
            !self.roots[root.index()].is_library
                || graph.neighbors_undirected(root).next().is_some()
        };
        self.graph.filter_map(
            |root, node| is_applied(&self.graph, root).then(|| node.clone()),
            |_, edge| Some(*edge),
        )
    }

    pub fn at(&self, path: &Path) -> Option<NodeId> {
        self.by_path.get(path).copied()
    }

    pub(super) fn owner(&self, state: &StateRef) -> Option<NodeId> {
        match state {
            StateRef::Unit(directory) => self.at(directory),
            StateRef::Stored(address) => self.owners.of(address),
        }
    }

    fn add_root(&mut self, audited: &Audited) -> Option<NodeId> {
        let stack = &audited.stack;
        let (path, name) = match &audited.target {
            _ if audited.is_hypothetical() || !stack.engine.behaviour().has_hcl_source => {
                return None;
            }
            Target::Snippet(_) => return None,
            Target::Recorded { document, source } if source.directory.is_none() => {
                (document.path.as_deref()?, &document.name)
            }
            target => (target.directory(), &stack.root),
        };
        let unit = stack.states.unit.as_ref();
        let root = self.at(path).unwrap_or_else(|| {
            let place = unit.map(|it| it.place.clone());
            self.add(
                Node::new(name.as_str(), NodeKind::Unit, place),
                Root {
                    path: path.to_owned(),
                    is_unit: unit.is_some(),
                    has_unknown_edge: unit.is_some_and(|it| it.has_unknown_edge),
                    is_library: stack.library,
                },
            )
        });
        self.owners.add(stack, root);
        Some(root)
    }

    fn add_edges(&mut self, workspace: &Workspace, audited: &Audited, root: NodeId) {
        let stack = &audited.stack;
        if let Some(unit) = &stack.states.unit {
            self.add_dependencies(workspace, root, &unit.after);
        }
        for (reader, address) in &audited.judgement.summary.reads {
            if let Some(earlier) = self.owners.of(address) {
                let place = stack.graph[*reader].place.as_ref();
                self.order(root, earlier, Reason::Reference, place);
            }
        }
    }

    /// Order passes through the units that lie outside the run too, so those are added on the way.
    fn add_dependencies(&mut self, workspace: &Workspace, unit: NodeId, edges: &[UnitEdge]) {
        let mut todo: Vec<_> = edges.iter().map(|edge| (unit, edge.clone())).collect();
        while let Some((later, UnitEdge { directory, place })) = todo.pop() {
            let earlier = self.at(&directory).or_else(|| {
                let outline = terragrunt::outline(workspace, &directory)?;
                let name = workspace.sources.display(&directory);
                let outside = self.add(
                    Node::new(name, NodeKind::Unit, None),
                    Root {
                        path: directory,
                        is_unit: true,
                        has_unknown_edge: outline.has_unknown_edge,
                        is_library: false,
                    },
                );
                todo.extend(outline.after.iter().map(|edge| (outside, edge.clone())));
                Some(outside)
            });
            match earlier {
                Some(earlier) => self.order(later, earlier, Reason::DependsOn, Some(&place)),
                None => self.roots[later.index()].has_unknown_edge = true,
            }
        }
    }

    fn add(&mut self, node: Node, root: Root) -> NodeId {
        let id = self.graph.add_node(node);
        self.by_path.insert(root.path.clone(), id);
        self.roots.push(root);
        id
    }

    fn order(&mut self, later: NodeId, earlier: NodeId, reason: Reason, place: Option<&Place>) {
        let span = match place {
            Some(Place::Span(span)) => Some(*span),
            _ => None,
        };
        if later != earlier && !self.graph.contains_edge(later, earlier) {
            self.graph.add_edge(later, earlier, Edge::new(reason, span));
        }
    }
}
