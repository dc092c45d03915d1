//! Chooses routes for all targets, audits the patch, and chooses again without what failed.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::advice::Obstacle;
use super::choose::{Choice, Chooser, Want};
use super::code::{Code, Directories};
use super::routes::{Form, Route, Router};
use super::splice::{Change, Patch};
use super::verify::{self, Key, Witness};
use super::{Fixes, Options, describe};
use crate::Severity;
use crate::audit::{Audited, Hazard, Remedy, Verdict};
use crate::input::{Target, Workspace};
use crate::model::Engine;
use crate::rules::Settings;
use crate::source::FileId;

/// For this many rounds a pair that stays unordered tries its next route. After that it gets advice.
const PATIENT_ROUNDS: usize = 4;

/// After this many rounds, a target that the patch still fails is not edited at all.
const MAX_ROUNDS: usize = 8;

/// How many audits of one target may go into finding the edits that harm it.
const MAX_TRIALS: usize = 32;

pub fn plan(workspace: &Workspace, audited: &[Audited], settings: &Settings, options: Options) -> Fixes {
    let directories = Directories::default();
    let mut jobs: Vec<_> = audited.iter().map(|audited| Job::new(workspace, audited, &directories, options)).collect();
    let mut planner = Planner { workspace, settings, bans: Bans::default() };
    let patch = planner.converge(&mut jobs);
    // The unsafe edits that the patch leaves out are still shown.
    let offers = Patch::new(jobs.iter().flat_map(|job| changes(job.offer.iter())));
    Fixes { by_hazard: jobs.iter().map(|job| describe::fixes(job, &patch, &offers)).collect(), patch: patch.edits }
}

/// The repair of one target.
pub struct Job<'a> {
    pub audited: &'a Audited,
    pub options: Options,
    pub wants: Vec<Want>,
    /// For each want: why it has no edit, if it ends up with none.
    pub obstacles: Vec<Obstacle>,
    /// For each want: its best route through a provider, taken or not.
    pub provider_routes: Vec<Option<Rc<Route>>>,
    pub choice: Choice,
    /// The choice with routes added that are shown but are not in the patch, if there are any.
    pub offer: Option<Choice>,
    is_stale: bool,
}

impl<'a> Job<'a> {
    fn new(workspace: &Workspace, audited: &'a Audited, directories: &Directories, options: Options) -> Self {
        let (wants, obstacles, provider_routes, choice, offer) = Default::default();
        let mut job = Self { audited, options, wants, obstacles, provider_routes, choice, offer, is_stale: true };
        let mut hazards: Vec<_> = audited.judgement.hazards.iter().enumerate().collect();
        hazards.retain(|(_, hazard)| job.is_editable(hazard));
        if hazards.is_empty() {
            return job;
        }
        // Where two pairs exclude each other, the graver one gets its edge.
        hazards.sort_by_key(|(_, hazard)| Reverse(hazard.severity));
        let code = Code::new(workspace, &audited.stack, directories);
        let router = Router::new(if job.is_pasted() { code.of_pasted_file() } else { code });
        for (index, hazard) in hazards {
            let mut routes = router.routes(hazard);
            job.provider_routes.push(routes.first().filter(|route| route.form == Form::Provider).cloned());
            if options.prefer_depends_on {
                routes.sort_by_key(|route| (!route.form.is_safe(), route.form == Form::Provider));
            }
            job.obstacles.push(if routes.is_empty() { Obstacle::of(&router.code, hazard) } else { Obstacle::Cycle });
            let (dependent, prerequisite) = (hazard.dependent, hazard.prerequisite.unwrap_or(hazard.dependent));
            job.wants.push(Want { hazard: index, dependent, prerequisite, routes, is_pinned: false });
        }
        job
    }

    /// Standard input has no file to patch, so its edits are only shown.
    pub fn is_pasted(&self) -> bool {
        matches!(&self.audited.target, Target::Snippet(document) if document.path.is_none())
    }

    fn is_editable(&self, hazard: &Hazard) -> bool {
        let stack = &self.audited.stack;
        let has_edit = match hazard.remedy {
            Remedy::Edge { .. } => hazard.verdict == Verdict::Unordered,
            Remedy::MountToken => !matches!(hazard.verdict, Verdict::Undetermined(_)),
            Remedy::Advice(_) => false,
        };
        let is_wanted = hazard.severity > Severity::Note || self.options.include_notes;
        has_edit && is_wanted && stack.engine == Engine::Terraform && !stack.graph[hazard.dependent].change.removed
    }

    fn choose(&mut self, bans: &Bans) {
        if !std::mem::take(&mut self.is_stale) || self.wants.is_empty() {
            return;
        }
        let mut chooser = Chooser::new(&self.audited.stack, &self.wants);
        self.choice = chooser.choose(|route| route.form.is_safe() && bans.allow(route));
        let is_unsafe = |route: &Route| !route.form.is_safe() && bans.allow(route);
        let mut open = self.wants.iter().zip(&self.choice.outcomes).filter(|(_, outcome)| outcome.support.is_empty());
        let has_more = open.any(|(want, _)| want.routes.iter().any(|route| is_unsafe(route)));
        self.offer = has_more.then(|| chooser.choose(is_unsafe));
        if self.is_pasted() {
            let safe = std::mem::take(&mut self.choice);
            self.offer.get_or_insert(safe);
        } else if let Some(all) = self.offer.take_if(|_| self.options.include_unsafe) {
            self.choice = all;
        }
    }

    /// Takes away what left a pair unordered, and says whether there was any.
    fn learn_from(&mut self, witness: &Witness, is_patient: bool) -> bool {
        let Audited { stack, judgement, .. } = self.audited;
        for ((want, outcome), obstacle) in self.wants.iter_mut().zip(&self.choice.outcomes).zip(&mut self.obstacles) {
            let key = || Key::of(stack, &judgement.hazards[want.hazard]);
            if outcome.support.is_empty() || witness.sighting.as_ref().is_some_and(|seen| !seen.open.contains(&key())) {
                continue;
            }
            let is_own = |route: &usize| {
                let own = &want.routes[*route];
                let mut links = outcome.support.iter().flat_map(|&link| &self.choice.links[link]);
                links.any(|link| (link.from, link.to) == (own.from, own.to))
            };
            match outcome.route.filter(is_own) {
                _ if !is_patient => want.routes.clear(),
                Some(route) => drop(want.routes.remove(route)),
                None => {}
            }
            (want.is_pinned, *obstacle, self.is_stale) = (true, Obstacle::FailedCheck, true);
        }
        self.is_stale
    }

    fn forget_banned(&mut self, bans: &Bans) {
        for (want, obstacle) in self.wants.iter().zip(&mut self.obstacles) {
            if !want.routes.iter().all(|route| bans.allow(route)) {
                (*obstacle, self.is_stale) = (Obstacle::FailedCheck, true);
            }
        }
    }
}

fn links<'a>(choices: impl Iterator<Item = &'a Choice>) -> impl Iterator<Item = &'a Rc<Route>> {
    choices.flat_map(|choice| choice.links.iter().flatten())
}

fn changes<'a>(choices: impl Iterator<Item = &'a Choice>) -> impl Iterator<Item = &'a Change> {
    links(choices).flat_map(|link| &link.changes)
}

/// What no target may do, since it harms one.
#[derive(Default)]
struct Bans {
    changes: FxHashSet<Change>,
    files: FxHashSet<FileId>,
}

impl Bans {
    fn allow(&self, route: &Route) -> bool {
        !route.changes.iter().any(|change| self.changes.contains(change) || self.files.contains(&change.unit().0))
    }
}

struct Planner<'a> {
    workspace: &'a Workspace,
    settings: &'a Settings,
    bans: Bans,
}

impl Planner<'_> {
    /// A patch that harms no target and repairs all that it claims to.
    fn converge(&mut self, jobs: &mut [Job]) -> Patch {
        let mut witnesses = Vec::new();
        for round in 0.. {
            jobs.iter_mut().for_each(|job| job.choose(&self.bans));
            let patch = Patch::new(changes(jobs.iter().map(|job| &job.choice)));
            if patch.edits.is_empty() {
                break;
            }
            if witnesses.is_empty() {
                witnesses = jobs.iter().map(|job| Witness::new(job.audited)).collect();
            }
            verify::trial(self.workspace, self.settings, &mut witnesses, &patch.edits);
            if !self.learn(jobs, &mut witnesses, round) {
                return patch;
            }
        }
        Patch::default()
    }

    /// Rules out what made a trial fail, and says whether it failed.
    fn learn(&mut self, jobs: &mut [Job], witnesses: &mut [Witness], round: usize) -> bool {
        let tried: Vec<_> = links(jobs.iter().map(|job| &job.choice)).cloned().collect();
        let mut has_failed = false;
        for (job, witness) in jobs.iter_mut().zip(witnesses) {
            let is_harmed = witness.is_harmed(self.settings);
            if !is_harmed && !job.learn_from(witness, round < PATIENT_ROUNDS) {
                continue;
            }
            has_failed = true;
            if round >= MAX_ROUNDS {
                self.bans.files.extend(&witness.files);
            } else if is_harmed {
                self.ban_culprits(witness, &tried);
            }
        }
        if has_failed {
            jobs.iter_mut().for_each(|job| job.forget_banned(&self.bans));
        }
        has_failed
    }

    /// Halves the links that touch a harmed target until each harmful one stands alone, or the trials are used up.
    fn ban_culprits(&mut self, witness: &mut Witness, tried: &[Rc<Route>]) {
        let mut seen = FxHashSet::default();
        let touches = |link: &&Rc<Route>| link.changes.iter().any(|change| witness.files.contains(&change.unit().0));
        let is_new = |link: &&Rc<Route>| self.bans.allow(link) && seen.insert(link.changes.clone());
        let suspects: Vec<_> = tried.iter().filter(touches).filter(is_new).collect();
        let (mut cleared, mut groups, mut trials) = (Vec::new(), vec![&suspects[..]], 0..MAX_TRIALS);
        while let Some(group) = groups.pop() {
            let is_tried = trials.next().is_some();
            if is_tried {
                let patch = Patch::new(cleared.iter().chain(group).flat_map(|link| &link.changes));
                verify::trial(self.workspace, self.settings, std::slice::from_mut(witness), &patch.edits);
            }
            if is_tried && !witness.is_harmed(self.settings) {
                cleared.extend(group);
            } else if is_tried && group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
            } else {
                // Only a change to the harmed target's own files can be at fault.
                let culprit =
                    |link: &&Rc<Route>| link.changes.iter().find(|c| witness.files.contains(&c.unit().0)).cloned();
                self.bans.changes.extend(group.iter().filter_map(culprit));
            }
        }
    }
}
