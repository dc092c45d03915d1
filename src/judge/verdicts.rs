//! Gives each need its verdict: met, unordered, inverted or undetermined.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::order::{Edges, Order};
use super::{behind_locals, relevance, supplier_sets};
use crate::Severity;
use crate::finding::{
    Doubt, Explanation, FindingKey, Hazard, IfReversed, Judgement, MAX_ALTERNATIVES, Need, Remedy,
    Verdict,
};
use crate::model::{NodeId, NodeKind, Phases, Stack};
use crate::rules::RuleOutput;

const ONE_BLOCK: &str = "Both are instances of one block, which the engine creates in any order, \
    and a block cannot wait for itself. Move the prerequisite into a block of its own, and make \
    this one wait for that.";
const REVERSED: &str = "The prerequisite waits for this resource, so an edge would close a cycle. \
    Remove the reference or `depends_on` that orders them the wrong way round, then add the edge.";
const MAKE_IT_WAIT: &str =
    "The order is right, but the engine moves on before the work is done. Set `wait = true`.";
const PATH_IS_NOT_ENOUGH: &str = "A path leads there, but every argument is known while planning, \
    and only `depends_on` or a direct reference to a resource defers the read.";
const UNKNOWN_NAME: &str = "Give the variables that these names are built from, with `--var` or \
    `--var-file`, or audit a plan.";

pub fn decide(stack: &Stack, output: RuleOutput<'_>) -> Judgement {
    let RuleOutput {
        mut needs, faults, ..
    } = output;
    supplier_sets::list_ordered_suppliers(stack, &mut needs);
    relevance::narrow_to_plan(stack, &mut needs);
    relevance::drop_repeats(stack, &mut needs);

    let mut judge = Judge {
        stack,
        order: Order::new(stack),
        explanations: FxHashSet::default(),
        hazards: Vec::new(),
        met: Vec::new(),
    };
    let mut unmet = judge.settle_met(needs);
    relevance::drop_overruled(&mut unmet);
    judge.report_unmet(&unmet);

    let Judge {
        mut hazards,
        mut met,
        ..
    } = judge;
    hazards.extend(faults);
    keep_weightiest(stack, &mut hazards);
    met.sort_unstable();
    met.dedup();
    Judgement {
        hazards,
        met,
        ..Judgement::default()
    }
}

struct Judge<'a> {
    stack: &'a Stack,
    order: Order<'a>,
    /// Equal words are shared, so that reports can tell at a glance what belongs in one group.
    explanations: FxHashSet<Arc<Explanation>>,
    hazards: Vec<Hazard>,
    met: Vec<(NodeId, NodeId)>,
}

/// How the graph orders an unmet need against one of its suppliers.
struct Candidate {
    supplier: NodeId,
    /// The phases in which the dependent waits for it if possible edges count.
    possibly_met: Option<Phases>,
    /// It waits for the dependent, in a phase of the need.
    is_reversed: bool,
}

struct Decision {
    supplier: NodeId,
    verdict: Verdict,
    remedy: Remedy,
}

impl Judge<'_> {
    /// Records the needs that are met. Returns the others, each narrowed to the phases in which it
    /// is not.
    fn settle_met<'n>(&mut self, needs: Vec<Need<'n>>) -> Vec<Need<'n>> {
        let mut answers = self
            .order
            .phases(&pairs(&needs), Edges::Certain)
            .into_iter();
        let mut unmet = Vec::new();
        for mut need in needs {
            let covered: Vec<_> = answers.by_ref().take(need.suppliers.len()).collect();
            if need.options.ignores_paths {
                unmet.push(need);
            } else if let Some(phases) = uncovered(need.options.phases, covered.iter().copied()) {
                need.options.phases = phases;
                unmet.push(need);
            } else if let Some(position) = covered.iter().position(Option::is_some) {
                self.record_met(&need, need.suppliers[position]);
            }
        }
        unmet
    }

    fn record_met(&mut self, need: &Need<'_>, supplier: NodeId) {
        self.met.push((need.dependent, supplier));
        let Some(caveat) = need.options.caveat else {
            return;
        };
        let explanation = Explanation {
            subject: caveat.into(),
            ..(need.explanation)()
        };
        let decision = Decision {
            supplier,
            verdict: Verdict::Other,
            remedy: Remedy::advice(MAKE_IT_WAIT),
        };
        let mut hazard = self.hazard(need, decision, explanation);
        hazard.severity = Severity::Note;
        hazard.alternatives.clear();
        self.hazards.push(hazard);
    }

    fn report_unmet(&mut self, needs: &[Need<'_>]) {
        let forward = pairs(needs);
        let backward: Vec<_> = forward.iter().map(|&(from, to)| (to, from)).collect();
        let possible = self.order.phases(&forward, Edges::Possible);
        let reversed = self.order.phases(&backward, Edges::Certain);
        let mut answers = possible.into_iter().zip(reversed);

        let mut behind_gaps = Vec::new();
        for need in needs {
            let candidates: Vec<_> = need
                .suppliers
                .iter()
                .zip(&mut answers)
                .map(|(&supplier, (possibly_met, reversed))| Candidate {
                    supplier,
                    possibly_met,
                    is_reversed: reversed.is_some_and(|it| it.overlaps(need.options.phases)),
                })
                .collect();
            let Some(decision) = self.decide_unmet(need, &candidates) else {
                continue;
            };
            let has_path = candidates.iter().any(|it| it.possibly_met.is_some());
            let remark = (need.options.ignores_paths && has_path).then_some(PATH_IS_NOT_ENOUGH);
            let explanation = Explanation {
                only_a_race_fails: need.options.if_reversed == IfReversed::Harmless,
                ..(need.explanation)().with_remark(remark)
            };
            let hazard = self.hazard(need, decision, explanation);
            if matches!(hazard.verdict, Verdict::Undetermined(Some(_)))
                && need.options.doubt.is_none()
            {
                behind_gaps.push(hazard);
            } else {
                self.hazards.push(hazard);
            }
        }
        self.hazards
            .extend(behind_locals::settle(self.stack, behind_gaps));
    }

    /// `None` if the need is not worth a finding.
    fn decide_unmet(&mut self, need: &Need<'_>, candidates: &[Candidate]) -> Option<Decision> {
        let options = &need.options;
        let is_sequence = self.stack.engine.behaviour().sequential;
        let reversal_fails = match options.if_reversed {
            IfReversed::Fails => true,
            IfReversed::Deliberate => is_sequence,
            IfReversed::Harmless => false,
        };
        if candidates.iter().any(|it| it.is_reversed)
            && (!reversal_fails || options.doubt.is_some())
        {
            return None;
        }
        let add_edge = Remedy::Edge {
            provider: options.provider,
            same_value: options.same_value,
        };

        let Some(&Candidate { supplier, .. }) = candidates.iter().find(|it| !it.is_reversed) else {
            return Some(Decision {
                supplier: candidates.first()?.supplier,
                verdict: Verdict::Inverted,
                // A sequence can be rearranged, while a declared order has to be removed first.
                remedy: if is_sequence {
                    add_edge
                } else {
                    Remedy::advice(REVERSED)
                },
            });
        };
        let possibly_met = candidates.iter().map(|it| it.possibly_met);
        if !options.ignores_paths && uncovered(options.phases, possibly_met).is_none() {
            // What would be only a note is not worth a doubt. Nor is a part of an unread module,
            // which is taken to wait for the arguments of its call.
            let is_part = matches!(
                self.stack.graph[need.dependent].kind,
                NodeKind::ModulePart { .. }
            );
            if options.level == Severity::Note || is_part {
                return None;
            }
            let supplier = candidates
                .iter()
                .find(|it| it.possibly_met.is_some())?
                .supplier;
            let gap = self.order.gap_between(need.dependent, supplier);
            return Some(Decision {
                supplier,
                verdict: Verdict::Undetermined(gap),
                remedy: add_edge,
            });
        }
        let (verdict, remedy) = match options.doubt {
            Some(Doubt::UnknownName) => (Verdict::Undetermined(None), Remedy::advice(UNKNOWN_NAME)),
            Some(Doubt::UnknownContent { gap, advice }) => {
                (Verdict::Undetermined(gap), Remedy::advice(advice))
            }
            None if supplier == need.dependent => (Verdict::Unordered, Remedy::advice(ONE_BLOCK)),
            None => (Verdict::Unordered, add_edge),
        };
        Some(Decision {
            supplier,
            verdict,
            remedy,
        })
    }

    fn hazard(&mut self, need: &Need<'_>, decision: Decision, explanation: Explanation) -> Hazard {
        let Decision {
            supplier,
            verdict,
            remedy,
        } = decision;
        let races = self.stack.engine.behaviour().deletes_in_waves
            && need.options.phases.destroys()
            && verdict == Verdict::Unordered;
        let mut seen = FxHashSet::from_iter([supplier, need.dependent]);
        let others = need
            .suppliers
            .iter()
            .copied()
            .filter(|&node| seen.insert(node));
        Hazard {
            rule: need.rule,
            need: need.options.entry.clone(),
            severity: need.options.level,
            dependent: need.dependent,
            argument: need.options.naming_argument(),
            prerequisite: Some(supplier),
            alternatives: others.take(MAX_ALTERNATIVES).collect(),
            phases: need.options.phases,
            verdict,
            explanation: self.intern(explanation),
            race: races.then(|| self.order.race(need.dependent, supplier)),
            trail: Vec::new(),
            remedy,
        }
    }

    fn intern(&mut self, explanation: Explanation) -> Arc<Explanation> {
        if let Some(shared) = self.explanations.get(&explanation) {
            return shared.clone();
        }
        let shared = Arc::new(explanation);
        self.explanations.insert(shared.clone());
        shared
    }
}

/// Each need's dependent with each of its suppliers.
fn pairs(needs: &[Need<'_>]) -> Vec<(NodeId, NodeId)> {
    needs
        .iter()
        .flat_map(|need| {
            need.suppliers
                .iter()
                .map(|&supplier| (need.dependent, supplier))
        })
        .collect()
}

/// What is left of `phases` without all of `covered`.
fn uncovered(phases: Phases, covered: impl Iterator<Item = Option<Phases>>) -> Option<Phases> {
    covered.flatten().try_fold(phases, |left, done| {
        Phases::of(
            left.creates() && !done.creates(),
            left.destroys() && !done.destroys(),
        )
    })
}

/// Keeps one hazard for each key, in an order that does not depend on the input's.
fn keep_weightiest(stack: &Stack, hazards: &mut Vec<Hazard>) {
    hazards.sort_by_cached_key(|hazard| {
        let is_undetermined = matches!(hazard.verdict, Verdict::Undetermined(_));
        (
            FindingKey::of(stack, hazard),
            is_undetermined,
            Reverse(hazard.severity),
        )
    });
    hazards.dedup_by_key(|hazard| FindingKey::of(stack, hazard));
}
