//! What a plan or preview says of single instances, beyond the `Change` of their blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Instance, Name, NodeId};

/// Empty for source and state.
#[derive(Debug, Default)]
pub struct Plan {
    /// What happens to each instance that the plan lists. Empty unless something is deleted or
    /// replaced, and where every node is one instance.
    pub changes: FxHashMap<(NodeId, Name), Change>,
    /// The instances that are replaced, as they are before that.
    pub former: Vec<Instance>,
    /// The data sources that are read during the apply, each with why.
    pub late_reads: FxHashMap<NodeId, LateRead>,
    pub forced: Vec<ForcedReplacement>,
    /// The modules in which a resource is made anew for a reason other than an unknown value.
    pub renewing: FxHashSet<super::ModuleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LateRead {
    /// Its arguments are known, but something that it waits for will change.
    DependencyPending,
    ArgumentUnknown,
}

/// A replacement that is planned only because arguments are not known yet.
#[derive(Debug)]
pub struct ForcedReplacement {
    pub node: NodeId,
    /// Such as `metadata.name`.
    pub argument: String,
    /// What the argument refers to.
    pub sources: Vec<NodeId>,
    /// It also refers to a local that the plan hides.
    pub reads_hidden_local: bool,
}
