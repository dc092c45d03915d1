//! Finds the pairs of one stack that can explain a failure, and ranks them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Blocks, is_unit_of};
use super::cases::{End, Order, Pair, Situation};
use super::failed::Failed;
use super::log::{Action, Log, Step, Subject};
use crate::finding::{Audited, Hazard, Outcome, Rule, Verdict};
use crate::graph;
use crate::model::{NodeId, NodeKind};

/// Helm reports a release as deleted when it has lost the right to see it.
const SILENT_FOR_RELEASES: [&str; 2] = ["provider-access", "mixed-apply"];
/// Deleting a claim succeeds without the driver, and leaves the disk.
const SILENT: [&str; 1] = ["storage"];

/// One pair that can explain a failure.
pub struct Match {
    pub audited: usize,
    pub rule: &'static Rule,
    pub situation: Situation,
    pub rank: Rank,
    pub pair: Pair,
}

/// How well a pair explains a failure, best first. Only the best are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    OrderAndTellingError,
    OrderAndError,
    /// The dependent is not what failed, but holds that up.
    HoldsUp,
    /// The audit ties the two for another reason than the error points to.
    OrderOfRelatedPair,
    ErrorAlone,
    OrderAlone,
}

/// One stack, as the log shows it.
pub struct Root<'a> {
    pub index: usize,
    audited: &'a Audited,
    pub blocks: Blocks<'a>,
    /// The log's units that it can be.
    units: FxHashSet<&'a str>,
    /// Terragrunt has named it.
    pub has_unit: bool,
    hazards: FxHashMap<NodeId, Vec<&'a Hazard>>,
}

pub fn roots<'a>(log: &'a Log, outcome: &'a Outcome) -> Vec<Root<'a>> {
    let failed = log.failures.iter().flat_map(|failure| &failure.subject);
    let subjects = log.steps.iter().map(|step| &step.subject).chain(failed);
    let units: FxHashSet<_> = subjects.map(|subject| subject.unit.as_str()).collect();
    // A prefix in brackets that names no root is some other program's.
    let is_known = |unit| {
        outcome
            .audited
            .iter()
            .any(|it| is_unit_of(unit, &it.stack.root))
    };
    let (known, unknown): (Vec<&str>, Vec<&str>) =
        units.into_iter().partition(|unit| is_known(unit));
    let root = |(index, audited): (usize, &'a Audited)| {
        let own = known
            .iter()
            .filter(|unit| is_unit_of(unit, &audited.stack.root));
        let has_unit = own.clone().any(|unit| !unit.is_empty());
        let units: FxHashSet<_> = own.chain(&unknown).copied().collect();
        let mut hazards: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for hazard in &audited.judgement.hazards {
            hazards.entry(hazard.dependent).or_default().push(hazard);
        }
        Root {
            index,
            audited,
            blocks: Blocks::new(&audited.stack, log, |unit| units.contains(unit)),
            units,
            has_unit,
            hazards,
        }
    };
    outcome.audited.iter().enumerate().map(root).collect()
}

impl<'a> Root<'a> {
    pub fn find(&self, subject: &Subject) -> &[NodeId] {
        if self.units.contains(subject.unit.as_str()) {
            self.blocks.find(subject)
        } else {
            &[]
        }
    }

    pub fn explain(&self, failed: &Failed<'_>) -> Vec<Match> {
        let Some(subject) = &failed.failure.subject else {
            // Such as a provider that cannot start, or a cycle.
            let hazards = self.audited.judgement.hazards.iter();
            let faults = hazards.filter(|hazard| hazard.verdict == Verdict::Other);
            return faults.filter_map(|it| self.by_hazard(failed, it)).collect();
        };
        let mut matches = Vec::new();
        for &node in self.find(subject) {
            let hazards = self.hazards.get(&node).into_iter().flatten();
            matches.extend(hazards.filter_map(|hazard| self.by_hazard(failed, hazard)));
            if failed.is_deletion() {
                matches.extend(self.held_up(failed, node));
                matches.extend(self.by_met_needs(failed, node));
            }
        }
        // What a provider lacks is reported once, at the provider.
        if matches.is_empty() {
            let hazards = self.audited.judgement.hazards.iter();
            let faults = hazards.filter(|hazard| self.is_fault_of_provider(subject, hazard));
            matches.extend(faults.filter_map(|hazard| self.by_hazard(failed, hazard)));
        }
        matches
    }

    fn is_fault_of_provider(&self, subject: &Subject, hazard: &Hazard) -> bool {
        let graph = &self.audited.stack.graph;
        let uses = |&node: &NodeId| graph.contains_edge(node, hazard.dependent);
        graph[hazard.dependent].kind == NodeKind::Provider && self.find(subject).iter().any(uses)
    }

    /// A hazard of the block that failed.
    fn by_hazard(&self, failed: &Failed<'_>, hazard: &Hazard) -> Option<Match> {
        let weight = failed.causes.weight_of(hazard.rule);
        let is_telling = weight.is_some_and(|weight| weight.is_telling);
        let order = match hazard.prerequisite {
            Some(prerequisite) => self.order(prerequisite, failed.step, failed.failure.line),
            None => Some(Order::NotShown),
        };
        // Where no edge helps, the right order proves nothing.
        let is_fault = hazard.verdict == Verdict::Other;
        let order = order.or(is_fault.then_some(Order::NotShown))?;
        let is_deletion = matches!(order, Order::Gone(_) | Order::BeingDeleted(_));
        let fits_phase = match order {
            Order::NotShown if failed.step.is_none() => true,
            _ if is_deletion || failed.is_deletion() => hazard.phases.destroys(),
            _ => hazard.phases.creates(),
        };
        // An error that points elsewhere outweighs a word that it shares with this rule.
        let fits_error = is_telling || failed.causes.telling().next().is_none();
        let has_symptom = weight.is_some() && fits_error;
        let ends = [Some(hazard.dependent), hazard.prerequisite];
        let is_vague = ends
            .into_iter()
            .flatten()
            .any(|it| self.blocks.is_vague(it));
        let mut rule = hazard.rule;
        let rank = match order {
            Order::NotShown if !fits_phase || !has_symptom => return None,
            Order::NotShown if is_telling && is_fault => Rank::OrderAndError,
            Order::NotShown => Rank::ErrorAlone,
            _ if fits_phase && has_symptom && is_vague => Rank::ErrorAlone,
            _ if fits_phase && is_telling => Rank::OrderAndTellingError,
            _ if fits_phase && has_symptom => Rank::OrderAndError,
            // A team's own need has no known symptom, so any error may be it.
            _ if fits_phase && !is_vague && rule.id == "required-order" => Rank::OrderAlone,
            _ if !is_deletion || !failed.is_deletion() || is_vague => return None,
            _ => match failed.causes.telling().next() {
                Some(telling) => {
                    rule = telling;
                    Rank::OrderOfRelatedPair
                }
                None if fits_phase => Rank::OrderAlone,
                None => return None,
            },
        };
        let mut pair = self.pair(hazard.dependent, hazard.prerequisite, order, Some(failed));
        pair.finding = Some(self.audited.key(hazard));
        pair.has_symptom = rank != Rank::OrderAlone;
        Some(self.found(rule, situation(failed, hazard, is_deletion), rank, pair))
    }

    /// The hazards of what lives in the block that failed, as an Ingress does in a namespace or a
    /// subnet. Their own deletion may have reported success.
    fn held_up(&self, failed: &Failed<'_>, node: NodeId) -> Vec<Match> {
        let graph = &self.audited.stack.graph;
        let waiting = graph::nearest_start(graph, &[node], petgraph::Incoming, |_| true);
        let by_hazard = |hazard: &Hazard| {
            let is_candidate = hazard.phases.destroys()
                && waiting.contains_key(&hazard.dependent)
                && (!failed.has_error() || failed.causes.weight_of(hazard.rule).is_some());
            if !is_candidate {
                return None;
            }
            let (step, order) = self.deleted_too_late(hazard)?;
            let mut pair = self.pair(hazard.dependent, hazard.prerequisite, order, Some(failed));
            pair.dependent = self.end(hazard.dependent, Some(&step.subject));
            pair.finding = Some(self.audited.key(hazard));
            pair.blocked = Some(self.end(node, failed.failure.subject.as_ref()));
            Some(self.found(hazard.rule, Situation::SilentDestroy, Rank::HoldsUp, pair))
        };
        self.audited
            .judgement
            .hazards
            .iter()
            .filter_map(by_hazard)
            .collect()
    }

    /// Needs that the code meets today. State, which orders a destroy too, may be older.
    fn by_met_needs(&self, failed: &Failed<'_>, node: NodeId) -> Vec<Match> {
        let met = self.audited.judgement.met.iter();
        let by_need = |&(_, prerequisite): &(NodeId, NodeId)| {
            let rule = failed.causes.telling().next()?;
            let order = self.order(prerequisite, failed.step, failed.failure.line)?;
            let is_gone = matches!(order, Order::Gone(_)) && !self.blocks.is_vague(prerequisite);
            let pair = self.pair(node, Some(prerequisite), order, Some(failed));
            is_gone.then(|| {
                self.found(
                    rule,
                    Situation::FailedDestroy,
                    Rank::OrderOfRelatedPair,
                    pair,
                )
            })
        };
        met.filter(|(dependent, _)| *dependent == node)
            .filter_map(by_need)
            .collect()
    }

    /// The hazards whose bad order leaves something behind without any error.
    pub fn silent_losses(&self) -> Vec<Match> {
        let by_hazard = |hazard: &Hazard| {
            let id = hazard.rule.id;
            let is_silent = SILENT.contains(&id)
                || (SILENT_FOR_RELEASES.contains(&id) && self.blocks.is_release(hazard.dependent));
            if !is_silent || !hazard.phases.destroys() || self.blocks.is_vague(hazard.prerequisite?)
            {
                return None;
            }
            let (step, order) = self.deleted_too_late(hazard)?;
            let mut pair = self.pair(hazard.dependent, hazard.prerequisite, order, None);
            pair.dependent = self.end(hazard.dependent, Some(&step.subject));
            pair.finding = Some(self.audited.key(hazard));
            Some(self.found(
                hazard.rule,
                Situation::SilentDestroy,
                Rank::OrderAlone,
                pair,
            ))
        };
        self.audited
            .judgement
            .hazards
            .iter()
            .filter_map(by_hazard)
            .collect()
    }

    /// A deletion of the dependent that ended after that of the prerequisite had begun.
    fn deleted_too_late(&self, hazard: &Hazard) -> Option<(&'a Step, Order)> {
        let steps = self.blocks.steps(hazard.dependent).iter();
        let mut deletions = steps.filter(|step| step.action == Action::Destroy && !step.is_untimed);
        deletions.find_map(|&step| {
            match self.order(hazard.prerequisite?, Some(step), step.finished?)? {
                order @ (Order::Gone(_) | Order::BeingDeleted(_)) => Some((step, order)),
                _ => None,
            }
        })
    }

    /// Where a prerequisite stood for a step that ended at `line`. `None` if it was in place.
    fn order(&self, prerequisite: NodeId, step: Option<&Step>, line: usize) -> Option<Order> {
        let began = step.map_or(line, |step| step.began);
        let is_deletion = step.is_some_and(|step| step.action == Action::Destroy);
        // Each instance of the prerequisite has its own story, of which the last word counts.
        let mut latest: FxHashMap<&Subject, Option<Order>> = FxHashMap::default();
        for earlier in self
            .blocks
            .steps(prerequisite)
            .iter()
            .filter(|it| it.began < line)
        {
            let finished = earlier.finished.filter(|&at| at < line);
            let order = match (earlier.action, finished) {
                (Action::Destroy, Some(at)) => Some(Order::Gone(at)),
                (Action::Destroy, None) => Some(Order::BeingDeleted(earlier.began)),
                (Action::Create, Some(_)) if earlier.is_untimed && !is_deletion => {
                    Some(Order::NotShown)
                }
                (Action::Create, Some(at)) if at < began => None,
                // The new copy of a replacement came too late.
                (Action::Create, _)
                    if latest.get(&earlier.subject).is_some_and(Option::is_some) =>
                {
                    continue;
                }
                (Action::Create, _) if is_deletion => None,
                (Action::Create, at) => Some(Order::NotReady(at.unwrap_or(earlier.began))),
                (Action::Update | Action::Read | Action::Refresh, _) => None,
            };
            latest.insert(&earlier.subject, order);
        }
        if latest.is_empty() {
            return Some(Order::NotShown);
        }
        latest
            .into_values()
            .flatten()
            .min_by_key(|order| match *order {
                Order::Gone(at) => (0, at),
                Order::BeingDeleted(at) => (1, at),
                Order::NotReady(at) => (2, at),
                Order::NotShown => (3, 0),
            })
    }

    fn end(&self, node: NodeId, subject: Option<&Subject>) -> End {
        End {
            node,
            target: self.blocks.target(node, subject),
        }
    }

    fn pair(
        &self,
        dependent: NodeId,
        prerequisite: Option<NodeId>,
        order: Order,
        failed: Option<&Failed<'_>>,
    ) -> Pair {
        // To put back one instance is seldom enough, so the whole block is the target.
        let whole = |node| {
            let step = self
                .blocks
                .steps(node)
                .first()
                .filter(|_| !self.blocks.is_vague(node));
            let mut end = self.end(node, step.map(|step| &step.subject));
            if end.target.ends_with(']') && self.audited.stack.graph[node].repeated {
                let start = end.target.rfind(['[']).unwrap_or_default();
                end.target.truncate(start);
            }
            end
        };
        let failed_with_error = failed.filter(|failed| failed.has_error());
        Pair {
            dependent: self.end(dependent, failed.and_then(|it| it.failure.subject.as_ref())),
            prerequisite: prerequisite.map(whole),
            finding: None,
            order,
            blocked: None,
            error_line: failed_with_error.map(|failed| failed.failure.line),
            has_symptom: failed_with_error.is_some(),
        }
    }

    fn found(&self, rule: &'static Rule, situation: Situation, rank: Rank, pair: Pair) -> Match {
        Match {
            audited: self.index,
            rule,
            situation,
            rank,
            pair,
        }
    }
}

/// An error outside any step is from a plan, which may be that of a second destroy.
fn situation(failed: &Failed<'_>, hazard: &Hazard, is_prerequisite_gone: bool) -> Situation {
    let is_second_destroy =
        failed.step.is_none() && (is_prerequisite_gone || !hazard.phases.creates());
    if failed.is_deletion() || is_second_destroy {
        Situation::FailedDestroy
    } else {
        Situation::FailedApply
    }
}
