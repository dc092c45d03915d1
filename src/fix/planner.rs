//! Chooses routes for all targets, audits the patch, and chooses again without what failed.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::code::Directories;
use super::harm::{Harm, KnownHarms};
use super::job::Job;
use super::repository::Surroundings;
use super::routes::Route;
use super::splice::{Change, Patch};
use super::trial::{self, Auditor, Foresight, Subject, Subjects};
use super::{Options, describe};

use crate::engines::Workspace;
use crate::finding::Outcome;
use crate::rules::Settings;

/// After this many rounds, a target that the patch still fails is not edited at all.
const MAX_ROUNDS: usize = 8;

/// How often routes are chosen again for what the graphs show, before trials take over.
const MAX_LOOKS_AHEAD: usize = 16;

/// How many audits of one target may go into finding the edits that harm it.
const MAX_TRIALS: usize = 32;

/// Gives each finding of an outcome its fix, and the outcome its patch.
pub fn plan(workspace: &Workspace, settings: &Settings, options: Options, outcome: &mut Outcome) {
    let audited = &outcome.audited[..];
    let directories = Directories::default();
    let surroundings = Surroundings::default();
    let auditor = Auditor {
        workspace,
        settings,
        surroundings: &surroundings,
    };
    let mut jobs: Vec<_> = audited
        .iter()
        .map(|audited| Job::new(auditor, audited, &directories, options))
        .collect();
    let has_routes = jobs
        .iter()
        .flat_map(|job| &job.requests)
        .any(|request| !request.routes.is_empty());
    let involved = if has_routes { audited } else { &[] };
    let mut planner = Planner {
        auditor,
        options,
        stage: Stage::Safe,
        settled: Vec::new(),
        subjects: Subjects::new(auditor, &directories, involved),
        foresight: Foresight::new(involved),
        harms: KnownHarms::default(),
    };

    let safe = planner.converge(&mut jobs);
    planner.stage = Stage::Unsafe;
    planner.settled = jobs.iter().flat_map(Job::links).cloned().collect();
    for job in &mut jobs {
        job.is_stale = true;
    }
    let all = planner.converge(&mut jobs);

    let fixes: Vec<_> = jobs
        .iter()
        .map(|job| describe::fixes(job, &planner.harms, &safe, &all))
        .collect();
    drop(planner);
    for (audited, fixes) in outcome.audited.iter_mut().zip(fixes) {
        audited.fixes = fixes;
    }
    outcome.patch = if options.include_unsafe {
        all.edits
    } else {
        safe.edits
    };
}

/// Safe routes are settled first, so that an unsafe one never displaces them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Safe,
    Unsafe,
}

struct Planner<'a> {
    auditor: Auditor<'a>,
    options: Options,
    stage: Stage,
    /// The links of the stage before, which harm nothing.
    settled: Vec<Rc<Route>>,
    /// The first are the audited targets, in the order of their jobs.
    subjects: Subjects<'a>,
    foresight: Foresight<'a>,
    harms: KnownHarms,
}

impl Planner<'_> {
    /// A patch that harms no root and repairs all that it claims to.
    fn converge(&mut self, jobs: &mut [Job]) -> Patch {
        let mut round = 0;
        let mut looks_ahead = 0;
        loop {
            for job in jobs.iter_mut() {
                job.choose(self.stage, &self.harms);
            }
            looks_ahead += 1;
            if looks_ahead <= MAX_LOOKS_AHEAD && self.foresees_harm(jobs) {
                jobs.iter_mut().for_each(|job| job.take_in(&self.harms));
                continue;
            }
            let tried: Vec<_> = jobs.iter().flat_map(Job::links).cloned().collect();
            let patch = Patch::new(tried.iter().flat_map(|link| &link.changes));
            if tried.len() == self.settled.len() {
                return patch;
            }
            let unchecked = self.subjects.include_holders(self.auditor, &patch.edits);
            if unchecked.is_empty() {
                if self.passes_trial(jobs, &tried, &patch, round) {
                    return patch;
                }
                round += 1;
            }
            for (file, risk) in unchecked {
                self.harms.files.entry(file).or_insert(Harm::Risks(risk));
            }
            jobs.iter_mut().for_each(|job| job.take_in(&self.harms));
        }
    }

    fn foresees_harm(&mut self, jobs: &[Job]) -> bool {
        let links = links_by_job(jobs);
        let accepts = |harm: &Harm| self.stage.accepts(harm);
        let found = self.foresight.examine(links, &self.subjects.all);
        let refused: Vec<_> = found.into_iter().filter(|it| !accepts(&it.1)).collect();
        let has_refused = !refused.is_empty();
        for (change, harm) in refused {
            self.harms.add(change, harm);
        }
        has_refused
    }

    /// The positions of the subjects that a trial audits. What goes into the patch is tried in all.
    /// An unsafe edit that is only shown is tried in the first target that asks for it.
    fn to_try(&self, jobs: &[Job]) -> BTreeSet<usize> {
        if self.stage == Stage::Safe || self.options.include_unsafe {
            return (0..self.subjects.all.len()).collect();
        }
        let mut seen: FxHashSet<_> = self.settled.iter().map(|link| &link.changes).collect();
        links_by_job(jobs)
            .filter(|(_, link)| seen.insert(&link.changes))
            .flat_map(|(job, _)| self.subjects.environments_of(job))
            .collect()
    }

    /// Tries a patch, and rules out what makes it fail.
    fn passes_trial(
        &mut self,
        jobs: &mut [Job],
        tried: &[Rc<Route>],
        patch: &Patch,
        round: usize,
    ) -> bool {
        let positions = self.to_try(jobs);
        let subjects = self.subjects.all.iter_mut().enumerate();
        let subjects = subjects.filter_map(|(at, it)| positions.contains(&at).then_some(it));
        trial::run(self.auditor, subjects, &patch.edits);

        let mut failures = Vec::new();
        for index in positions {
            let harm = self.harm_to(index);
            let mut is_unrepaired = || {
                jobs.get_mut(index).is_some_and(|job| {
                    let environments = &self.subjects.all[self.subjects.environments_of(index)];
                    job.drop_failed_routes(environments, self.stage, round)
                })
            };
            if harm.is_some() || is_unrepaired() {
                failures.push((index, harm));
            }
        }
        // The search for culprits makes further trials, so it comes after all that reads this one.
        let has_passed = failures.is_empty();
        for (index, harm) in failures {
            if round >= MAX_ROUNDS {
                let files = self.subjects.all[index].files.iter();
                self.harms
                    .files
                    .extend(files.map(|&file| (file, Harm::Breaks)));
            } else if let Some(harm) = harm {
                self.find_culprits(index, tried, harm);
            }
        }
        has_passed
    }

    /// The harm of the last trial to a subject, if this stage does not accept it.
    fn harm_to(&mut self, subject: usize) -> Option<Harm> {
        let harm = self.subjects.all[subject].harm();
        harm.filter(|harm| !self.stage.accepts(harm))
    }

    /// Halves the links that touch a harmed root until each harmful one stands alone, or the trials
    /// are used up.
    fn find_culprits(&mut self, subject: usize, tried: &[Rc<Route>], harm_of_all: Harm) {
        let mut cleared = self.settled.clone();
        let mut seen: FxHashSet<_> = self.settled.iter().map(|link| &link.changes).collect();
        let is_suspect = |link: &&'_ Rc<Route>| {
            let is_judged = !self.harms.allow(link)
                || (self.stage == Stage::Safe && self.harms.risk_of(link).is_some());
            !is_judged && change_in(&self.subjects.all[subject], link).is_some()
        };
        let suspects = tried.iter().filter(is_suspect);
        let suspects: Vec<_> = suspects
            .filter(|link| seen.insert(&link.changes))
            .cloned()
            .collect();
        let mut groups = vec![&suspects[..]];
        let mut trials = 0;
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            trials += 1;
            let harm = if trials <= MAX_TRIALS {
                let patch = Patch::new(cleared.iter().chain(group).flat_map(|link| &link.changes));
                trial::run(
                    self.auditor,
                    [&mut self.subjects.all[subject]],
                    &patch.edits,
                );
                self.harm_to(subject)
            } else {
                Some(harm_of_all.clone())
            };
            match harm {
                None => cleared.extend_from_slice(group),
                Some(_) if group.len() > 1 && trials < MAX_TRIALS => {
                    let (first, second) = group.split_at(group.len() / 2);
                    groups.extend([second, first]);
                }
                Some(harm) => {
                    let subject = &self.subjects.all[subject];
                    for change in group.iter().filter_map(|link| change_in(subject, link)) {
                        self.harms.add(change, harm.clone());
                    }
                }
            }
        }
    }
}

impl Stage {
    fn accepts(self, harm: &Harm) -> bool {
        self == Self::Unsafe && matches!(harm, Harm::Risks(_))
    }
}

/// Each link that is chosen, with the position of its job.
fn links_by_job<'j>(jobs: &'j [Job]) -> impl Iterator<Item = (usize, &'j Route)> {
    let numbered = jobs.iter().enumerate();
    numbered.flat_map(|(index, job)| job.links().map(move |link| (index, &**link)))
}

/// Only a change to a root's own files can harm it.
fn change_in<'a>(subject: &Subject, link: &'a Route) -> Option<&'a Change> {
    link.changes
        .iter()
        .find(|change| subject.files.contains(&change.unit().file))
}
