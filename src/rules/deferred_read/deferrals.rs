//! Finds the data sources that a `depends_on` can defer, and those that it does defer in a plan.

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::graph;
use crate::model::{Edge, LateRead, ModuleId, Node, NodeId, NodeKind, Reads, Reason, Stack};

#[derive(Clone, Copy)]
pub struct Deferral {
    pub data: NodeId,
    /// The module whose call has the entry. `None` if the data source has it.
    pub module: Option<ModuleId>,
    /// What the entry names.
    pub target: NodeId,
    /// The resource behind the entry whose change defers the read in this plan.
    pub pending: Option<NodeId>,
}

impl Deferral {
    pub fn call(&self, stack: &Stack) -> Option<NodeId> {
        stack.module(self.module?).call
    }
}

/// One for each data source. Those that a plan does defer come first.
pub fn all(stack: &Stack) -> Vec<Deferral> {
    let graph = &stack.graph;
    let mut own: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    let mut of_calls: FxHashMap<ModuleId, Vec<NodeId>> = FxHashMap::default();
    let entries = graph.edge_references();
    for edge in entries.filter(|it| it.weight().reason == Reason::DependsOn) {
        let (holder, target) = (&graph[edge.source()], edge.target());
        // A direct reference to a resource defers the read by itself.
        let is_read = edge.weight().reads != Reads::Nothing && is_managed(&graph[target]);
        match holder.kind {
            NodeKind::Data if !is_read => own.entry(edge.source()).or_default().push(target),
            NodeKind::ModuleEntry => of_calls.entry(holder.module).or_default().push(target),
            _ => {}
        }
    }
    if own.is_empty() && of_calls.is_empty() {
        return Vec::new();
    }
    let has_entry = |&node: &NodeId| {
        let mut around = stack.lineage(graph[node].module);
        is_data_source(&graph[node])
            && (own.contains_key(&node) || around.any(|it| of_calls.contains_key(&it)))
    };
    let sources: Vec<_> = graph.node_indices().filter(has_entry).collect();
    if sources.is_empty() {
        return Vec::new();
    }

    let managed = Behind::new(stack, is_managed);
    let changing = Behind::new(stack, is_changing);
    // A call's entries are searched once, however many data sources its module has.
    let search = |behind: &Behind| -> FxHashMap<_, _> {
        let calls = of_calls.iter();
        let found = calls.filter_map(|(&module, targets)| Some((module, behind.first(targets)?)));
        found.collect()
    };
    let (managed_by_call, changing_by_call) = (search(&managed), search(&changing));
    let deferral = |data: NodeId| {
        let find = |behind: &Behind, by_call: &FxHashMap<ModuleId, (NodeId, NodeId)>| {
            let of_own = own.get(&data).and_then(|targets| behind.first(targets));
            of_own.map(|found| (None, found)).or_else(|| {
                let mut around = stack.lineage(graph[data].module);
                around.find_map(|module| Some((Some(module), *by_call.get(&module)?)))
            })
        };
        let actual = if is_late_for_an_entry(stack, data) {
            find(&changing, &changing_by_call)
        } else {
            None
        };
        let (module, (target, _)) = actual.or_else(|| find(&managed, &managed_by_call))?;
        Some(Deferral {
            data,
            module,
            target,
            pending: actual.map(|(_, (_, resource))| resource),
        })
    };
    let mut deferrals: Vec<_> = sources.into_iter().filter_map(deferral).collect();
    deferrals.sort_by_key(|it| (it.pending.is_none(), &graph[it.data].address));
    deferrals
}

/// Whether a plan defers a read that no argument and no direct reference would defer.
fn is_late_for_an_entry(stack: &Stack, data: NodeId) -> bool {
    let graph = &stack.graph;
    let mut read = graph.edges(data);
    stack.plan.late_reads.get(&data) == Some(&LateRead::DependencyPending)
        && !read.any(|it| it.weight().reads != Reads::Nothing && is_changing(&graph[it.target()]))
}

/// Ephemeral resources, actions and Pulumi's reads are of the same kind, and are not deferred so.
fn is_data_source(node: &Node) -> bool {
    node.kind == NodeKind::Data && node.address.rsplit('.').nth(2) == Some("data")
}

fn is_managed(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Resource | NodeKind::UnreadModule)
}

fn is_changing(node: &Node) -> bool {
    let change = node.change;
    node.kind == NodeKind::Resource
        && (change.creates || change.updates || change.replaces || change.deletes)
}

/// For each node, a resource of some sort that an entry naming it would wait for.
struct Behind(FxHashMap<NodeId, NodeId>);

impl Behind {
    fn new(stack: &Stack, is_wanted: fn(&Node) -> bool) -> Self {
        let graph = &stack.graph;
        let wanted = graph.node_indices().filter(|&it| is_wanted(&graph[it]));
        let wanted: Vec<_> = wanted.collect();
        let counts = |edge: &Edge| edge.gap.is_none() && edge.phases.creates();
        let mut behind = graph::nearest_start(graph, &wanted, Incoming, counts);
        behind.extend(wanted.into_iter().map(|node| (node, node)));
        Self(behind)
    }

    /// A target that has such a resource behind it, and that resource.
    fn first(&self, targets: &[NodeId]) -> Option<(NodeId, NodeId)> {
        let found = targets
            .iter()
            .filter_map(|it| Some((*it, *self.0.get(it)?)));
        found.min_by_key(|(target, resource)| target != resource)
    }
}
