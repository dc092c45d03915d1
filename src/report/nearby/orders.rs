//! The order of the ends of a finding, before and after the fix.

use serde::Serialize;

use super::Nearby;
use crate::finding::{Race, Verdict};
use crate::graph;
use crate::model::Phases;
use crate::report::picture::{Role, sketch};

/// One order of the nearby resources as it is, and one as the fix makes it. Those of one step may
/// run at once.
#[derive(Debug, Serialize)]
pub struct Orders {
    pub phase: &'static str,
    /// The engine always takes the order of `before`, rather than may.
    pub certain: bool,
    /// Either order works, and only running side by side does not.
    pub only_a_race_fails: bool,
    pub before: Vec<Vec<Step>>,
    pub after: Vec<Vec<Step>>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub name: String,
    pub role: &'static str,
    /// `fails`, `races`, `ok`, or `apart` where a race has ended.
    pub outcome: &'static str,
}

impl Nearby<'_> {
    /// `None` if the order is not what is wrong.
    pub fn orders(&self) -> Option<Orders> {
        self.needs().next()?;
        let hazard = &self.evidence.hazard;
        let only_a_race_fails = hazard.explanation.only_a_race_fails;
        let declared = self.edges.iter().copied();
        let is_in_waves = hazard.race.is_some() && self.phase() == Phases::Destroy;
        let before = if is_in_waves {
            self.fates()
        } else if only_a_race_fails {
            let ends = (0..self.dependents).chain(self.prerequisite);
            vec![ends.map(|index| self.step(index, "races")).collect()]
        } else {
            let needs = self.needs().chain(self.repaired.iter().copied());
            let reversed = needs.map(|(from, to)| (to, from));
            self.steps(declared.clone().chain(reversed), "fails")
        };
        let repaired = self.repaired.iter().copied();
        let outcome = if only_a_race_fails { "apart" } else { "ok" };
        let after = match hazard.verdict {
            Verdict::Inverted => self.steps(repaired, "ok"),
            _ => self.steps(declared.chain(self.added.clone()).chain(repaired), outcome),
        };
        let phase = if self.phase() == Phases::Destroy {
            "destroy"
        } else {
            "create"
        };
        Some(Orders {
            phase,
            certain: is_in_waves || hazard.verdict == Verdict::Inverted,
            only_a_race_fails,
            before,
            after,
        })
    }

    /// The ends in the order of the engine's waves.
    fn fates(&self) -> Vec<Vec<Step>> {
        let wave = |(race, outcome)| {
            let mut ends: Vec<_> = (0..self.dependents)
                .filter(|&index| self.evidence.dependents[index].race == Some(race))
                .collect();
            if race == Race::Races {
                ends.extend(self.prerequisite);
            }
            ends.into_iter()
                .map(|index| self.step(index, outcome))
                .collect::<Vec<_>>()
        };
        let fates = [
            (Race::SafeByLuck, "ok"),
            (Race::Races, "races"),
            (Race::AlwaysLoses, "fails"),
        ];
        fates
            .into_iter()
            .map(wave)
            .filter(|wave| !wave.is_empty())
            .collect()
    }

    fn steps(
        &self,
        edges: impl Iterator<Item = (usize, usize)>,
        outcome: &'static str,
    ) -> Vec<Vec<Step>> {
        let order = sketch(self.nodes.len(), edges);
        // Only the ends are listed where other nodes might seem to take part in the fault.
        let is_alone = self.evidence.hazard.race.is_some()
            || self.evidence.hazard.verdict == Verdict::Inverted;
        let is_listed = |&index: &usize| {
            self.role(index) != Role::Link && !(is_alone && self.role(index) == Role::Step)
        };
        let waves = match self.phase() {
            Phases::Destroy => graph::reverse_waves(&order, |()| true, is_listed),
            _ => graph::waves(&order, |()| true, is_listed),
        };
        let mut listed: Vec<_> = (0..self.nodes.len()).filter(is_listed).collect();
        listed.sort_by_key(|&index| waves[index]);
        let by_wave = listed.chunk_by(|&a, &b| waves[a] == waves[b]);
        by_wave
            .map(|wave| {
                wave.iter()
                    .map(|&index| self.step(index, outcome))
                    .collect()
            })
            .collect()
    }

    /// `outcome` is that of the dependents.
    fn step(&self, index: usize, outcome: &'static str) -> Step {
        let outcome = if index < self.dependents {
            outcome
        } else {
            "ok"
        };
        Step {
            name: self.name(index),
            role: self.role(index).name(),
            outcome,
        }
    }
}
