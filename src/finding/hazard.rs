//! What judging a stack yields.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Rule, Summary};
use crate::Severity;
use crate::model::{GapId, NodeId, OtherRoot, Phases, Stack};

/// How many other suppliers a hazard names.
pub const MAX_ALTERNATIVES: usize = 8;

#[derive(Debug, Default)]
pub struct Judgement {
    /// In a fixed order. Undetermined pairs are among them.
    pub hazards: Vec<Hazard>,
    /// The needs that the graph meets, as dependent and prerequisite.
    pub met: Vec<(NodeId, NodeId)>,
    /// How many needs are met by a root that this one follows.
    pub met_by_other_roots: usize,
    /// Empty unless the root is audited together with others.
    pub summary: Summary,
    /// The real paths of the units that this one must follow, and does not. Setting a finding
    /// aside leaves them.
    pub awaited_roots: BTreeSet<PathBuf>,
}

/// One pair of blocks, or one block. No two in a stack share rule, dependent and prerequisite.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub rule: &'static Rule,
    /// The id of the catalogue's entry.
    pub need: Option<SmolStr>,
    pub severity: Severity,
    pub dependent: NodeId,
    /// The dependent's argument that holds the name of what it needs.
    pub argument: Option<&'static str>,
    pub prerequisite: Option<NodeId>,
    /// Other suppliers that would do as well: the best `MAX_ALTERNATIVES`.
    pub alternatives: Vec<NodeId>,
    /// The phases in which the need is not met.
    pub phases: Phases,
    pub verdict: Verdict,
    pub explanation: Arc<Explanation>,
    /// How the pair fares on destroy, where the engine deletes in waves.
    pub race: Option<Race>,
    /// The nodes of a cycle, in order, or the provider through which a pair is ordered.
    pub trail: Vec<NodeId>,
    pub remedy: Remedy,
}

impl Hazard {
    /// The root of the prerequisite, where that is another than `stack`.
    pub fn other_root<'a>(&self, stack: &'a Stack) -> Option<&'a OtherRoot> {
        stack.graph[self.prerequisite?].other_root()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No path either way.
    Unordered,
    /// Ordered the other way.
    Inverted,
    /// Only a possible edge could order the pair, or only a name that cannot be worked out could
    /// tie it.
    Undetermined(Option<GapId>),
    /// The order is not what is wrong: the finding is about one block, or an edge is not enough.
    Other,
}

/// The words of a finding. They name no dependent, so that one text serves a whole group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Explanation {
    /// What the prerequisite is, as a noun phrase: "the binding that gives Tiller its rights". For
    /// a finding whose verdict is `Other`, what is wrong, as a predicate: "signs in with a token
    /// that lives 15 minutes".
    pub subject: String,
    /// Why it is needed, in whole sentences.
    pub why: String,
    /// What happens in the bad order, in whole sentences.
    pub consequence: String,
    /// The error that the user would see.
    pub error_text: Option<String>,
    pub remarks: Vec<String>,
    /// Either order works, and only running side by side does not.
    pub only_a_race_fails: bool,
}

impl Explanation {
    pub fn new(
        subject: impl Into<String>,
        why: impl Into<String>,
        consequence: impl Into<String>,
    ) -> Self {
        Self {
            subject: subject.into(),
            why: why.into(),
            consequence: consequence.into(),
            ..Self::default()
        }
    }

    pub fn with_error(self, error_text: impl Into<String>) -> Self {
        Self {
            error_text: Some(error_text.into()),
            ..self
        }
    }

    pub fn with_remark(mut self, remark: Option<&str>) -> Self {
        self.remarks.extend(remark.map(str::to_owned));
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Race {
    /// The dependent lies deeper, so it goes first by luck.
    SafeByLuck,
    Races,
    AlwaysLoses,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Order the dependent after the prerequisite.
    Edge {
        /// The provider configuration whose login the prerequisite is, so that a reference there
        /// orders all.
        provider: Option<NodeId>,
        /// Two fields that hold the same value, so that one can refer to the other.
        same_value: Option<SameValue>,
    },
    /// Make the dependent's unit follow that of the prerequisite.
    UnitEdge,
    /// Set `automount_service_account_token = true` in the dependent's pod spec.
    MountToken,
    /// No edge helps.
    Advice(Advice),
}

/// What to do where no edge helps. All but `Text` are worded by the engine, in its own terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Advice {
    /// Whole sentences that hold for every engine.
    Text(Arc<str>),
    /// Declare this namespace in the input.
    DeclareNamespace { namespace: String },
    /// Install or adopt a Tiller in this namespace, or use one that is elsewhere.
    DeclareTiller { namespace: String },
    /// Apply the CRDs in a run of their own, before the objects of their kinds.
    ApplyDefinitionsFirst,
    /// Take the prerequisite out of the dependent's `depends_on`.
    RemoveEntry,
}

impl Remedy {
    pub fn advice(text: &str) -> Self {
        Self::Advice(Advice::Text(text.into()))
    }
}

/// Paths of blocks that end in an argument, in Terraform's spelling: `["metadata", "namespace"]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SameValue {
    pub in_dependent: &'static [&'static str],
    pub in_prerequisite: &'static [&'static str],
}
