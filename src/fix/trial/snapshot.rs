//! What one audit saw, in a form that can be compared with another reading of the same target.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::engines::{self, Workspace};
use crate::finding::{FindingKey, Hazard, Remedy, Verdict};
use crate::fix::code::{Code, Directories};
use crate::fix::exposure::{Exposure, Extents};
use crate::fix::repository::Surroundings;
use crate::model::{Environment, NodeId, NodeKind, Stack, Target};
use crate::rules::Settings;
use crate::{Severity, judge};

/// A finding, and which parts of modules it is about. The parts of a module share its address, and
/// an edit may order one and not another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KeyWithParts {
    key: FindingKey,
    dependent_part: Option<SmolStr>,
    prerequisite_part: Option<SmolStr>,
}

impl KeyWithParts {
    pub fn of(stack: &Stack, hazard: &Hazard) -> Self {
        let part = |node: NodeId| match &stack.graph[node].kind {
            NodeKind::ModulePart { part, .. } => Some(part.label.clone()),
            _ => None,
        };
        Self {
            key: FindingKey::of(stack, hazard),
            dependent_part: part(hazard.dependent),
            prerequisite_part: hazard.prerequisite.and_then(part),
        }
    }
}

#[derive(Default)]
pub struct Snapshot {
    /// How much could not be read.
    pub flaws: usize,
    /// The hazards that would need a repair.
    pub open: FxHashSet<KeyWithParts>,
    pub findings: FxHashSet<SeenFinding>,
    pub extents: Extents,
}

/// An error or a warning. A pair that an edit orders the wrong way round is a new one: it no longer
/// only may fail.
#[derive(PartialEq, Eq, Hash)]
pub struct SeenFinding {
    key: KeyWithParts,
    is_inverted: bool,
}

pub fn findings(stack: &Stack, hazards: &[Hazard]) -> FxHashSet<SeenFinding> {
    let is_error_or_warning = |it: &&Hazard| {
        it.severity > Severity::Note && !matches!(it.verdict, Verdict::Undetermined(_))
    };
    let finding = |it: &Hazard| SeenFinding {
        key: KeyWithParts::of(stack, it),
        is_inverted: it.verdict == Verdict::Inverted,
    };
    hazards
        .iter()
        .filter(is_error_or_warning)
        .map(finding)
        .collect()
}

/// What a trial needs to read and judge a target.
#[derive(Clone, Copy)]
pub struct Auditor<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub surroundings: &'a Surroundings,
}

impl Snapshot {
    /// `hazards` may leave out those that were set aside.
    pub fn of(exposure: &Exposure<'_>, unread: usize, hazards: &[Hazard]) -> Self {
        Self {
            flaws: unread + absent_nodes(exposure.stack),
            findings: findings(exposure.stack, hazards),
            extents: exposure.extents(),
            ..Self::default()
        }
    }
}

impl<'a> Auditor<'a> {
    pub fn exposure(self, stack: &'a Stack, directories: &'a Directories) -> Exposure<'a> {
        let code = Code::new(self.workspace, stack, directories, self.surroundings);
        Exposure::of(&code)
    }

    pub fn snapshot(self, stack: &Stack, unread: usize, hazards: &[Hazard]) -> Snapshot {
        let directories = Directories::default();
        Snapshot::of(&self.exposure(stack, &directories), unread, hazards)
    }

    /// Reads and judges a target in a workspace that holds the edits.
    pub fn after(self, target: &Target, environment: &Environment) -> Snapshot {
        let reading = engines::read(&self.workspace.within(environment), target);
        let Some(stack) = &reading.stack else {
            return Snapshot {
                flaws: usize::MAX,
                ..Snapshot::default()
            };
        };
        let hazards = judge::judge(stack, self.settings).hazards;
        let mut snapshot = self.snapshot(stack, reading.unread.len(), &hazards);
        for hazard in hazards {
            let is_remark =
                hazard.verdict == Verdict::Other && matches!(hazard.remedy, Remedy::Advice(_));
            if !is_remark {
                snapshot.open.insert(KeyWithParts::of(stack, &hazard));
            }
        }
        snapshot
    }
}

pub fn absent_nodes(stack: &Stack) -> usize {
    stack
        .graph
        .node_weights()
        .filter(|node| node.kind == NodeKind::Absent)
        .count()
}
