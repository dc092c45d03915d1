//! What a block needs, before the graph is asked whether it waits for that.

use std::rc::Rc;

use smol_str::SmolStr;

use super::{Explanation, Rule, SameValue};
use crate::Severity;
use crate::model::object::{KindPattern, Kube, Selector};
use crate::model::{GapId, Name, NodeId, Phases};

/// `dependent` must come after any one of `suppliers`.
pub struct Need<'a> {
    pub rule: &'static Rule,
    pub dependent: NodeId,
    /// The first is the one to suggest.
    pub suppliers: Vec<NodeId>,
    /// Set where there are too many to list in `suppliers`.
    pub all_suppliers: Option<SupplierSet>,
    /// Boxed, since a large plan has one list of all its needs.
    pub options: Box<NeedOptions>,
    /// Most needs are met, so their words are not written until they are wanted.
    pub explanation: Box<dyn Fn() -> Explanation + 'a>,
}

/// Sorted, and shared by all the needs that have these suppliers.
pub type SupplierSet = Rc<[NodeId]>;

/// How much a need weighs, when it applies, and how to judge and repair it.
#[derive(Clone)]
pub struct NeedOptions {
    pub level: Severity,
    pub phases: Phases,
    pub if_reversed: IfReversed,
    /// What is needed, where the rule can name it.
    pub wanted: Option<Wanted>,
    /// The provider configuration that signs in with the supplier.
    pub provider: Option<NodeId>,
    pub same_value: Option<SameValue>,
    /// Why an edge may not be enough, as a predicate of the dependent.
    pub caveat: Option<&'static str>,
    /// Set where the suppliers may or may not be the ones that are needed.
    pub doubt: Option<Doubt>,
    /// Suggest a supplier in the dependent's own file, since the rule has not ranked them.
    pub prefers_same_file: bool,
    /// A mere race between the same two is not worth a finding of its own.
    pub subsumes_races: bool,
    /// It fails as badly between two objects of one packaged component, whose author otherwise
    /// knows best.
    pub holds_within_component: bool,
    /// The id of the catalogue's entry.
    pub entry: Option<SmolStr>,
    /// A data source or a part of an unread module can have the need too.
    pub holds_for_any_block: bool,
    /// The dependent is read while planning, so no path orders it.
    pub ignores_paths: bool,
    /// A later root often adds such a supplier to what is enough already, as with one more policy.
    pub may_be_added_later: bool,
}

/// Why it is not known whether a supplier is the one that is needed.
#[derive(Clone, Copy)]
pub enum Doubt {
    /// The two ends are tied by names that may or may not be equal.
    UnknownName,
    /// What the supplier holds was not read.
    UnknownContent {
        gap: Option<GapId>,
        advice: &'static str,
    },
}

/// What it means if the supplier waits for the dependent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfReversed {
    /// It fails every time.
    Fails,
    /// The author knows better than the rule, if the order is declared rather than a mere sequence.
    Deliberate,
    /// Either order works. Only the race does not.
    Harmless,
}

/// What a need asks for. Unknown parts of its names are symbols of the dependent's stack.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// A Kubernetes object, such as a Namespace. `namespace` is `None` for a kind that has none.
    Object {
        kind: SmolStr,
        namespace: Option<Name>,
        name: Name,
    },
    /// The CRD of a custom kind.
    Definition {
        group: SmolStr,
        kind: SmolStr,
    },
    /// The controller that clears this object's finalizer, if it gets one.
    Finalizer(Box<Kube>),
    /// The owner of a webhook that admits this object, if there is one.
    Webhook(Box<Kube>),
    Nodes,
    /// A cloud resource of one of these types or roles.
    CloudResource {
        kinds: Vec<&'static str>,
        name: Name,
        /// The dependent's argument that holds the name.
        argument: Option<&'static str>,
    },
    /// A cloud API that must be enabled. Without `project`, in that of the environment.
    CloudApi {
        name: Name,
        project: Option<Name>,
    },
    /// The supplier of a written need. Each of `targets` will do, and has a name for each join.
    Entry {
        id: SmolStr,
        targets: Vec<Vec<Name>>,
    },
}

/// What a block makes, in the terms of `Wanted`.
pub enum Supplied {
    Object {
        kind: SmolStr,
        namespace: Option<Name>,
        name: Name,
    },
    Definitions(KindPattern),
    Finalizer(Selector),
    Webhook(Selector),
    Nodes,
    CloudResource {
        kind: SmolStr,
        name: Name,
    },
    /// Without `name`, it may be any API.
    CloudApi {
        name: Option<Name>,
        project: Option<Name>,
    },
    Entry {
        id: SmolStr,
        targets: Vec<Name>,
    },
}

impl Wanted {
    pub fn object(kind: &str, namespace: Option<Name>, name: &Name) -> Self {
        Self::Object {
            kind: kind.into(),
            namespace,
            name: name.clone(),
        }
    }
}

impl NeedOptions {
    pub fn new(level: Severity, phases: Phases) -> Self {
        let if_reversed = if level == Severity::Error {
            IfReversed::Fails
        } else {
            IfReversed::Deliberate
        };
        Self {
            level,
            phases,
            if_reversed,
            wanted: None,
            provider: None,
            same_value: None,
            caveat: None,
            doubt: None,
            prefers_same_file: false,
            subsumes_races: false,
            holds_within_component: false,
            entry: None,
            holds_for_any_block: false,
            ignores_paths: false,
            may_be_added_later: false,
        }
    }

    pub fn error(phases: Phases) -> Self {
        Self::new(Severity::Error, phases)
    }

    pub fn warning(phases: Phases) -> Self {
        Self::new(Severity::Warning, phases)
    }

    pub fn note(phases: Phases) -> Self {
        Self::new(Severity::Note, phases)
    }

    /// An error where failure is certain, and a warning where it is not.
    pub fn error_if(is_certain: bool, phases: Phases) -> Self {
        if is_certain {
            Self::error(phases)
        } else {
            Self::warning(phases)
        }
    }

    /// A warning where something can fail, and a note where it only costs time.
    pub fn warning_if(can_fail: bool, phases: Phases) -> Self {
        if can_fail {
            Self::warning(phases)
        } else {
            Self::note(phases)
        }
    }

    pub fn for_any_block(self) -> Self {
        Self {
            holds_for_any_block: true,
            ..self
        }
    }

    pub fn wanting(self, wanted: Wanted) -> Self {
        Self {
            wanted: Some(wanted),
            ..self
        }
    }

    /// The dependent's argument that holds the name of what it needs.
    pub fn naming_argument(&self) -> Option<&'static str> {
        match (&self.same_value, &self.wanted) {
            (Some(same), _) => same.in_dependent.last().copied(),
            (None, Some(Wanted::CloudResource { argument, .. })) => *argument,
            _ => None,
        }
    }

    /// Names two fields that hold the same value, so that a fix can make one refer to the other.
    pub fn referring(
        self,
        in_dependent: &'static [&'static str],
        in_prerequisite: &'static [&'static str],
    ) -> Self {
        Self {
            same_value: Some(SameValue {
                in_dependent,
                in_prerequisite,
            }),
            ..self
        }
    }
}
