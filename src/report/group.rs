//! Decides which hazards people read as one finding.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::wire::Verdict;
use smol_str::SmolStr;

use crate::Severity;
use crate::base::source::Place;
use crate::engines::pulumi::urn_parts;
use crate::finding::{Audited, Explanation, Fix, Hazard};
use crate::model::{NodeId, NodeKind};

/// A hazard, and where it is in the run.
#[derive(Clone, Copy)]
pub struct TargetHazard<'a> {
    pub target: usize,

    pub audited: &'a Audited,
    pub hazard: &'a Hazard,
}

pub struct Members<'a> {
    /// One for each dependent that is shown. All are in one target, and there is at least one.
    pub shown: Vec<TargetHazard<'a>>,
    /// The same lines again, in another root or another call of their module.
    pub repeats: Vec<TargetHazard<'a>>,
}

/// Many dependents of one prerequisite.
#[derive(PartialEq, Eq, Hash)]
struct SharedNeed<'a> {
    target: usize,
    rule: &'static str,
    severity: Severity,
    verdict: Verdict,
    prerequisite: Option<NodeId>,
    trail: &'a [NodeId],
    environments: &'a [Arc<str>],
    explanation: &'a Explanation,
}

/// One fault in the source, however many roots reach it.
#[derive(PartialEq, Eq, Hash)]
struct Fault {
    rule: &'static str,
    dependent: Origin,
    prerequisite: Option<Origin>,
}

/// Where a block is declared, and which part is meant if that makes several: a module's part, or
/// the type of a Pulumi resource.
#[derive(PartialEq, Eq, Hash)]
struct Origin {
    place: Place,
    part: Option<SmolStr>,
}

impl<'a> TargetHazard<'a> {
    pub fn fix(self) -> Option<&'a Arc<Fix>> {
        self.audited.fix(self.hazard)
    }

    pub fn environments(self) -> &'a [Arc<str>] {
        self.audited.environments_of(self.hazard)
    }

    fn need(self) -> SharedNeed<'a> {
        let hazard = self.hazard;
        SharedNeed {
            target: self.target,
            rule: hazard.rule.id,
            severity: hazard.severity,
            verdict: hazard.verdict.into(),
            prerequisite: hazard.prerequisite,
            trail: &hazard.trail,
            environments: self.environments(),
            explanation: &hazard.explanation,
        }
    }

    fn fault(self) -> Option<Fault> {
        let prerequisite = match self.hazard.prerequisite {
            Some(node) => Some(self.origin(node)?),
            None => None,
        };
        Some(Fault {
            rule: self.hazard.rule.id,
            dependent: self.origin(self.hazard.dependent)?,
            prerequisite,
        })
    }

    fn origin(self, node: NodeId) -> Option<Origin> {
        let graph = &self.audited.stack.graph;
        let place = place(graph, node)?.clone();
        let part = match &graph[node].kind {
            NodeKind::ModulePart { part, .. } => Some(part.label.clone()),
            _ => urn_parts(&graph[node].address).map(|(own_type, _)| own_type.into()),
        };
        // A manifest's line may hold a whole list.
        (matches!(place, Place::Span(_)) || part.is_some()).then_some(Origin { place, part })
    }

    fn shares_prerequisite(self, other: Self) -> bool {
        (self.target, self.hazard.prerequisite) == (other.target, other.hazard.prerequisite)
    }
}

/// Where a node is declared. A part of a module is at the module's call.
pub fn place(graph: &super::Graph, node: NodeId) -> Option<&Place> {
    match &graph[node].kind {
        NodeKind::ModulePart { module, .. } => {
            graph[node].place.as_ref().or(graph[*module].place.as_ref())
        }
        _ => graph[node].place.as_ref(),
    }
}

/// Groups in the order of their first entries. Give the gravest first, so that a repeat never hides
/// a graver one.
pub fn gather<'a>(entries: &[TargetHazard<'a>]) -> Vec<Members<'a>> {
    let mut groups: Vec<Members<'a>> = Vec::new();
    let mut by_need = FxHashMap::default();
    let mut by_fault: FxHashMap<Fault, usize> = FxHashMap::default();
    for &entry in entries {
        let fault = entry.fault();
        let known = fault.as_ref().and_then(|fault| by_fault.get(fault));
        if let Some(&group) =
            known.filter(|&&group| !groups[group].shown[0].shares_prerequisite(entry))
        {
            groups[group].repeats.push(entry);
            continue;
        }
        let group = *by_need.entry(entry.need()).or_insert_with(|| {
            groups.push(Members {
                shown: Vec::new(),
                repeats: Vec::new(),
            });
            groups.len() - 1
        });
        groups[group].shown.push(entry);
        if let Some(fault) = fault {
            by_fault.entry(fault).or_insert(group);
        }
    }
    groups
}
