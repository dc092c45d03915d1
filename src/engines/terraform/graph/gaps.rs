//! Edges that may exist: those that an unread file or a plan hides, and those that cannot be
//! trusted.

use petgraph::graph::EdgeIndex;
use petgraph::visit::{Dfs, EdgeFiltered};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Builder;
use crate::base::source::Place;
use crate::engines::terraform::config::{ItemKey, ItemKind};
use crate::graph::Reach;
use crate::model::{Gap, GapId, GapKind, ModuleId, NodeId, NodeKind, Reason};

/// A node may refer to anything in a module.
#[derive(Clone, Debug)]
pub struct Hidden {
    pub from: NodeId,
    pub module: ModuleId,
    /// What hides the reference.
    pub subject: String,
    /// It is a local or a `dynamic` block, whose value a plan shows where it is used.
    pub leaves_value: bool,
}

/// A certain edge that no reference backs.
pub(super) struct Inferred {
    pub edge: EdgeIndex,
    /// The gap that it falls to if it closes a cycle.
    pub gap: Option<GapId>,
}

impl Builder<'_> {
    /// In a snippet, what is not declared is simply elsewhere. Only an unread file or a plan can
    /// hide it.
    pub(super) fn note_undeclared(&mut self, from: NodeId, module: ModuleId, key: &ItemKey) {
        let called = self.tree.module(module);
        if called.config.from_plan {
            let leaves_value = key.kind == ItemKind::Local;
            self.hidden.push(Hidden {
                from,
                module,
                subject: key.within(&called.facts.address),
                leaves_value,
            });
        } else {
            self.note_unread_file(from, module);
        }
    }

    pub(super) fn note_unread_file(&mut self, from: NodeId, module: ModuleId) {
        if let Some(problem) = self.tree.config(module).unread.first() {
            self.hidden.push(Hidden {
                from,
                module,
                subject: problem.path.clone(),
                leaves_value: false,
            });
        }
    }

    pub fn plan_gap(&mut self, subject: String) -> GapId {
        let remedy = "Pass the directory of the .tf files with --source.".to_owned();
        self.stack
            .add_gap(Gap::new(GapKind::HiddenByPlan, subject, remedy))
    }

    /// Each hidden reference leads to one hub for its module, and the hub to everything there.
    pub(super) fn connect_hidden(&mut self) {
        let mut gaps = FxHashMap::default();
        let mut hubs = FxHashMap::default();
        for module in self.tree.ids() {
            for problem in &self.tree.config(module).unread {
                let gap = *gaps
                    .entry(problem.path.clone())
                    .or_insert_with(|| self.file_gap(&problem.path, problem.line));
                hubs.entry(module)
                    .or_insert_with(|| self.add_hub(module, gap));
            }
        }
        let mut connected = FxHashSet::default();
        for Hidden {
            from,
            module,
            subject,
            ..
        } in std::mem::take(&mut self.hidden)
        {
            if connected.insert((from, module)) {
                let gap = *gaps
                    .entry(subject)
                    .or_insert_with_key(|subject| self.plan_gap(subject.clone()));
                let hub = *hubs
                    .entry(module)
                    .or_insert_with(|| self.add_hub(module, gap));
                self.add_possible(from, hub, Reason::Reference, gap);
            }
        }
    }

    fn file_gap(&mut self, path: &str, line: Option<u32>) -> GapId {
        let place = line.map(|line| Place::Line {
            path: path.into(),
            line,
            column: None,
        });
        let remedy = "Correct the file, so that it can be read.".to_owned();
        self.stack.add_gap(Gap {
            place,
            ..Gap::new(GapKind::UnreadFile, path, remedy)
        })
    }

    fn add_hub(&mut self, module: ModuleId, gap: GapId) -> NodeId {
        let tree = self.tree;
        let hub = self.add_helper(module, "hidden", NodeKind::Absent);
        for (index, item) in tree.config(module).items.iter().enumerate() {
            if !matches!(item.key.kind, ItemKind::Output | ItemKind::Provider) {
                self.add_possible(hub, tree.node(module, index), Reason::Reference, gap);
            }
        }
        if let Some(whole) = tree.module(module).facts.call
            && !tree.config(module).unread.is_empty()
        {
            self.add_possible(whole, hub, Reason::Containment, gap);
        }
        hub
    }

    /// Terraform accepts no cycle, so an inferred edge that closes one is not there for certain.
    pub(super) fn break_inferred_cycles(&mut self) {
        let ends = |it: &Inferred| self.stack.graph.edge_endpoints(it.edge);
        let edges = self.inferred.iter().filter_map(ends);
        let ways_back: Vec<_> = edges.map(|(from, to)| (to, from)).collect();
        if !self.may_have_path(&ways_back) {
            return;
        }
        let reach = Reach::new(&self.stack.graph, |edge| edge.gap.is_none());
        let numbered = reach.cycles().iter().enumerate();
        let cycle_of: FxHashMap<_, _> = numbered
            .flat_map(|(cycle, nodes)| nodes.iter().map(move |&node| (node, cycle)))
            .collect();
        let mut stale = None;
        for Inferred { edge, gap } in std::mem::take(&mut self.inferred) {
            let Some((from, to)) = self.stack.graph.edge_endpoints(edge) else {
                continue;
            };
            if cycle_of
                .get(&from)
                .is_some_and(|cycle| cycle_of.get(&to) == Some(cycle))
            {
                let gap =
                    gap.unwrap_or_else(|| *stale.get_or_insert_with(|| self.stale_state_gap()));
                self.stack.graph[edge].gap = Some(gap);
            }
        }
    }

    /// `false` only if no pair has a certain path. Where they start at providers, which lead to
    /// little, this is far cheaper than to ask for each.
    pub(super) fn may_have_path(&self, pairs: &[(NodeId, NodeId)]) -> bool {
        let certain = EdgeFiltered::from_fn(&self.stack.graph, |edge| edge.weight().gap.is_none());
        let mut search = Dfs::empty(&certain);
        search.stack.extend(pairs.iter().map(|&(from, _)| from));
        while search.next(&certain).is_some() {}
        pairs.iter().any(|(_, to)| search.discovered[to.index()])
    }

    fn stale_state_gap(&mut self) -> GapId {
        let subject = "dependencies in state that contradict the configuration".to_owned();
        let remedy = "Run `terraform apply -refresh-only`, then plan again.".to_owned();
        self.stack
            .add_gap(Gap::new(GapKind::HiddenByPlan, subject, remedy))
    }
}
