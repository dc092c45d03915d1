//! One root, plan, state, preview or file: its graph, and what was left out of it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{EngineInfo, Gap, GapId, Name, Object, Provider, ProviderId, Symbols};
use crate::base::source::{Place, Span};

pub type NodeId = NodeIndex;

#[derive(Debug)]
pub struct Stack {
    pub engine: EngineInfo,
    /// Relative to the working directory: the root's directory, that of a plan or preview, or a
    /// YAML input itself.
    pub root: String,
    /// An edge from A to B: A comes after B on create, and before B on destroy.
    pub graph: DiGraph<Node, Edge>,
    pub instances: Vec<Instance>,
    pub providers: Vec<Provider>,
    /// The first is the root module.
    pub modules: Vec<Module>,
    pub gaps: Vec<Gap>,
    /// The remote charts that it installs and that the catalogue lacks.
    pub unknown_charts: Vec<String>,
    pub symbols: Symbols,
    pub local_reads: super::LocalReads,
    pub states: super::States,
    pub plan: super::Plan,
    /// A module meant for callers: it has no provider or backend block, and no values for its
    /// variables.
    pub library: bool,
    /// The root's variables that are declared sensitive or ephemeral.
    pub secret_variables: Vec<String>,
    /// The input, such as state, does not show how its providers are configured.
    pub hides_providers: bool,
    /// Errors that the engine itself recorded in the input. They may quote secrets, so rules only
    /// search them.
    pub diagnostics: Vec<Diagnostic>,
    /// What the engine's reader keeps for its own advice. No other stage looks inside.
    pub engine_data: Option<Box<dyn Any + Send + Sync>>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// A block address without instance keys, or a URN. Terraform's other nodes read
    /// `module.a.var.x`, `module.a.local.x`, `module.a.output.x` and
    /// `module.a.provider.helm.alias`.
    pub address: Arc<str>,
    pub kind: NodeKind,
    /// For a block, the span of its header. For a local, that of its name.
    pub place: Option<Place>,
    pub module: ModuleId,
    /// Has `count` or `for_each`.
    pub repeated: bool,
    /// An `import` block adopts it, so it is there before anything is created.
    pub imported: bool,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// Managed by the engine.
    Resource,
    /// A data source, an ephemeral resource or a read.
    Data,
    Provider,
    Variable,
    Local,
    Output,
    /// What everything in a module waits for: the call's `depends_on`, `count` and `for_each`.
    ModuleEntry,
    /// A module as a whole, which waits for everything in it. Its address is the call's.
    Module,
    /// A module as a whole, where its files are not at hand.
    UnreadModule,
    /// Something that a known registry module holds. It has the address of `module`, its
    /// `UnreadModule`.
    ModulePart {
        module: NodeId,
        part: Arc<ModulePart>,
    },
    Component,
    /// Referred to, but not in the input.
    Absent,
    /// A point between two waves of steps.
    Barrier,
    /// A whole root, in the graph of roots.
    Unit,
    /// The prerequisite of a finding, where that lies in another root. It has no edges.
    InOtherRoot(Arc<OtherRoot>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct OtherRoot {
    /// As reports show it.
    pub name: Arc<str>,
    /// Its real path.
    pub path: PathBuf,
}

impl NodeKind {
    /// Itself, or the kind of block that a part of an unread module stands for.
    pub fn as_block(&self) -> &Self {
        match self {
            Self::ModulePart { part, .. } => part.block.as_ref().unwrap_or(self),
            _ => self,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct ModulePart {
    /// Such as "node groups".
    pub label: SmolStr,
    /// `Resource` or `Data`, if it stands for a block whose arguments are known.
    pub block: Option<NodeKind>,
    /// A team's own entry describes it.
    pub is_own: bool,
    /// The outputs that wait for it in this version, best first. `None` if the version does not
    /// tell.
    pub carried_by: Option<Vec<SmolStr>>,
    /// A later version whose everyday outputs wait for it.
    pub mended_in: Option<SmolStr>,
}

/// What a plan or preview does to a node's instances. All false for source and state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub creates: bool,
    pub updates: bool,
    pub replaces: bool,
    pub deletes: bool,
    /// The block has left the configuration, so only state orders it.
    pub removed: bool,
    /// The engine will forget it rather than delete it.
    pub retained: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub reason: Reason,
    pub phases: Phases,
    /// Set on an edge that is only possible.
    pub gap: Option<GapId>,
    pub span: Option<Span>,
    /// A reference and an entry of `depends_on` to one target are one edge, whose reason is the
    /// entry. This tells of the reference.
    pub reads: Reads,
}

/// What a block takes values from, of the target of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    Nothing,
    /// Instances that it names by a literal key. Its creation waits for no others.
    SomeInstances,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Reference,
    DependsOn,
    /// From a resource to its provider configuration.
    Provider,
    /// Between a module's entry or whole and what is in it, or from a component to a descendant.
    Containment,
    /// From the dependencies that state records, which are transitive.
    State,
    Parent,
    DeletedWith,
    ReplaceWith,
    /// From a priority or a position in a file.
    Sequence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phases {
    Create,
    Destroy,
    Both,
}

impl Phases {
    pub fn of(create: bool, destroy: bool) -> Option<Self> {
        match (create, destroy) {
            (true, true) => Some(Self::Both),
            (true, false) => Some(Self::Create),
            (false, true) => Some(Self::Destroy),
            (false, false) => None,
        }
    }

    pub fn creates(self) -> bool {
        self != Self::Destroy
    }

    pub fn destroys(self) -> bool {
        self != Self::Create
    }

    pub fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Both || other == Self::Both
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleId(pub u32);

/// One call of a Terraform module. Other engines have only the root.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// `module.a.module.b`; empty for the root.
    pub address: String,
    pub parent: Option<ModuleId>,
    /// The node of kind `Module` or `UnreadModule`, whose place is the call.
    pub call: Option<NodeId>,
    /// The real path, where the source was read.
    pub directory: Option<PathBuf>,
    /// The user's own files: not downloaded, and not called from a download.
    pub editable: bool,
    /// It is called by the repository's own address, and the checkout stands in for its download.
    pub from_checkout: bool,
    /// The call's `source` and `version`, as written.
    pub source: String,
    pub version: Option<String>,
}

/// One instance of a node, with what it deploys. An instance without objects need not be listed.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub node: NodeId,
    /// The keys of the enclosing modules and its own, such as `["a"][0]`; empty if nothing repeats.
    pub key: Name,
    pub provider: Option<ProviderId>,
    pub presence: Presence,
    /// Conditions under which it exists, each with the truth it needs. Opposite guards exclude each
    /// other.
    pub guards: Vec<(Name, bool)>,
    pub objects: Arc<[Object]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Certain,
    /// Stands for the instances of an unknown `count` or `for_each`.
    Symbolic,
    /// In a library, only a default switches it off.
    Dormant,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub node: Option<NodeId>,
    pub message: String,
}

impl Node {
    pub fn new(address: impl Into<Arc<str>>, kind: NodeKind, place: Option<Place>) -> Self {
        Self {
            address: address.into(),
            kind,
            place,
            module: ModuleId::default(),
            repeated: false,
            imported: false,
            change: Change::default(),
        }
    }

    pub fn other_root(&self) -> Option<&OtherRoot> {
        match &self.kind {
            NodeKind::InOtherRoot(root) => Some(root),
            _ => None,
        }
    }
}

impl Edge {
    pub fn new(reason: Reason, span: Option<Span>) -> Self {
        Self {
            reason,
            phases: Phases::Both,
            gap: None,
            span,
            reads: match reason {
                Reason::Reference => Reads::Whole,
                _ => Reads::Nothing,
            },
        }
    }
}

impl Instance {
    pub fn new(node: NodeId, provider: Option<ProviderId>, objects: Vec<Object>) -> Self {
        Self {
            node,
            key: Name::default(),
            provider,
            presence: Presence::Certain,
            guards: Vec::new(),
            objects: objects.into(),
        }
    }
}

impl Stack {
    pub fn new(engine: EngineInfo, root: String) -> Self {
        Self {
            engine,
            root,
            graph: DiGraph::new(),
            instances: Vec::new(),
            providers: Vec::new(),
            modules: vec![Module::default()],
            gaps: Vec::new(),
            unknown_charts: Vec::new(),
            symbols: Symbols::default(),
            local_reads: Default::default(),
            states: Default::default(),
            plan: Default::default(),
            library: false,
            secret_variables: Vec::new(),
            hides_providers: false,
            diagnostics: Vec::new(),
            engine_data: None,
        }
    }

    pub fn engine_data<T: Any>(&self) -> Option<&T> {
        self.engine_data.as_ref()?.downcast_ref()
    }

    pub fn add_gap(&mut self, gap: Gap) -> GapId {
        self.gaps.push(gap);
        GapId(self.gaps.len() as u32 - 1)
    }

    pub fn add_provider(&mut self, provider: Provider) -> ProviderId {
        self.providers.push(provider);
        ProviderId(self.providers.len() as u32 - 1)
    }

    pub fn provider(&self, id: ProviderId) -> &Provider {
        &self.providers[id.0 as usize]
    }

    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0 as usize]
    }

    /// A module and those that call it, from the inside out.
    pub fn lineage(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.module(module).parent)
    }

    /// A node, with all that it holds if it is a module or a component.
    pub fn with_contents(&self, node: NodeId) -> FxHashSet<NodeId> {
        let graph = &self.graph;
        let mut nodes = FxHashSet::from_iter([node]);
        let is_call = |module: ModuleId| self.module(module).call == Some(node);
        match graph[node].kind {
            NodeKind::Module | NodeKind::UnreadModule => {
                nodes.extend(graph.node_indices().filter(|&it| match graph[it].kind {
                    NodeKind::ModulePart { module, .. } if module == node => true,
                    _ => self.lineage(graph[it].module).any(is_call),
                }));
            }
            NodeKind::Component => {
                let is_parent = |edge: &Edge| edge.reason == Reason::Parent;
                let children = crate::graph::nearest_start(graph, &[node], Incoming, is_parent);
                nodes.extend(children.into_keys());
            }
            _ => {}
        }
        nodes
    }

    pub fn gap(&self, id: GapId) -> &Gap {
        &self.gaps[id.0 as usize]
    }
}
