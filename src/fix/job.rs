//! The repair of one target: the routes of its hazards, and those that are chosen.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::advice::Obstacle;
use super::choose::{Choice, Chooser, FixRequest};
use super::code::{Code, Directories};
use super::exposure::Exposure;
use super::harm::KnownHarms;
use super::planner::Stage;
use super::risk::Risk;
use super::routes::{Form, Route, Router};
use super::starvation::NodeSupply;
use super::trial::{Auditor, KeyWithParts, Subject};
use crate::Severity;
use crate::finding::{Audited, Hazard, Remedy, Verdict};
use crate::model::{NodeId, Object, Stack, Target};

/// For this many rounds a pair that stays unordered tries its next route. After that it gets
/// advice.
const RETRY_ROUNDS: usize = 4;

pub struct Job<'a> {
    pub audited: &'a Audited,
    pub options: Options,
    pub supply: NodeSupply<'a>,
    pub requests: Vec<FixRequest<'a>>,

    /// The edges of routes that would do more than order this target.
    side_effects: FxHashMap<(NodeId, NodeId), Risk>,
    /// The safe routes.
    pub safe: Choice,
    /// The same with unsafe routes added, if there are any to add.
    pub with_unsafe: Option<Choice>,
    /// Routes must be chosen again.
    pub is_stale: bool,
}

impl<'a> Job<'a> {
    pub fn new(
        auditor: Auditor<'_>,
        audited: &'a Audited,
        directories: &Directories,
        options: Options,
    ) -> Self {
        let mut job = Self {
            audited,
            options,
            supply: NodeSupply::of(audited),
            requests: Vec::new(),
            side_effects: FxHashMap::default(),
            safe: Choice::default(),
            with_unsafe: None,
            is_stale: true,
        };
        let mut hazards: Vec<_> = audited.judgement.hazards.iter().collect();
        hazards.retain(|hazard| job.is_editable(hazard));
        if hazards.is_empty() {
            return job;
        }
        // Where two pairs exclude each other, the graver one gets its edge.
        hazards.sort_by_key(|hazard| Reverse(hazard.severity));
        let code = Code::new(
            auditor.workspace,
            &audited.stack,
            directories,
            auditor.surroundings,
        );
        let router = Router::new(if job.is_pasted() {
            code.of_pasted_file()
        } else {
            code
        });
        let early_reads = read_while_planning(&audited.stack);
        for hazard in hazards {
            job.add_request(&router, hazard, early_reads.contains(&hazard.dependent));
        }
        let routes = job.requests.iter().flat_map(|request| &request.routes);
        let edges: FxHashSet<_> = routes.map(|route| (route.from, route.to)).collect();
        job.side_effects = Exposure::of(&router.code).risks_of(&edges);
        job
    }

    fn add_request(&mut self, router: &Router, found: &'a Hazard, is_early_read: bool) {
        let hazard = self.supply.oriented(found);
        let removed = self.audited.cause(found).and_then(|it| it.removed.as_ref());
        let mut routes = router.routes(&hazard, removed);
        routes.retain(|route| !self.supply.starves(&hazard, route.from));
        // An output that waits defers no read, however many roots it is tried in.
        routes.retain(|route| !(is_early_read && route.form.is_on_output()));
        let provider_route = routes
            .iter()
            .find(|route| route.form == Form::Provider)
            .cloned();
        if self.options.prefer_depends_on {
            routes.sort_by_key(|route| route.form == Form::Provider);
        }
        let obstacle = if routes.is_empty() {
            Obstacle::of(&router.code, &hazard)
        } else {
            Obstacle::Cycle
        };
        self.requests.push(FixRequest {
            hazard: found,
            dependent: hazard.dependent,
            prerequisite: hazard.prerequisite.unwrap_or(hazard.dependent),
            routes,
            provider_route,
            obstacle,
            is_pinned: false,
        });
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
            Remedy::UnitEdge | Remedy::Advice(_) => false,
        };
        let is_wanted = hazard.severity > Severity::Note || self.options.include_notes;
        has_edit
            && is_wanted
            && stack.engine.behaviour().has_hcl_source
            && !stack.graph[hazard.dependent].change.removed
    }

    /// Why a route is not safe, as far as is known.
    pub fn risk_of<'r>(&'r self, route: &'r Route, harms: &'r KnownHarms) -> Option<&'r Risk> {
        let side_effect = || self.side_effects.get(&(route.from, route.to));
        route
            .risk
            .as_ref()
            .or_else(side_effect)
            .or_else(|| harms.risk_of(route))
    }

    /// All routes that are chosen so far.
    pub fn choice(&self) -> &Choice {
        self.with_unsafe.as_ref().unwrap_or(&self.safe)
    }

    /// The routes of `choice` that are to be written to files.
    pub fn links(&self) -> impl Iterator<Item = &Rc<Route>> {
        let links = if self.is_pasted() {
            &[][..]
        } else {
            &self.choice().links
        };
        links.iter().flatten()
    }

    pub fn choose(&mut self, stage: Stage, harms: &KnownHarms) {
        if !std::mem::take(&mut self.is_stale) || self.requests.is_empty() {
            return;
        }
        let is_allowed = |route: &Route| {
            let is_safe = self.risk_of(route, harms).is_none();
            harms.allow(route) && is_safe == (stage == Stage::Safe)
        };
        let chooser = || Chooser::new(&self.audited.stack, &self.requests);
        if stage == Stage::Safe {
            self.safe = chooser().choose(is_allowed);
            return;
        }
        let mut open = self
            .requests
            .iter()
            .zip(&self.safe.answers)
            .filter(|(_, answer)| !answer.is_ordered());
        self.with_unsafe =
            if open.any(|(request, _)| request.routes.iter().any(|route| is_allowed(route))) {
                Some(chooser().keeping(&self.safe).choose(is_allowed))
            } else {
                None
            };
    }

    /// Takes away what left a pair unordered in any of the target's environments in the last trial,
    /// and says whether there was any.
    pub fn drop_failed_routes(
        &mut self,
        environments: &[Subject],
        stage: Stage,
        round: usize,
    ) -> bool {
        let stack = &self.audited.stack;
        let choice = match (stage, &self.with_unsafe) {
            _ if self.is_pasted() => return false,
            (Stage::Safe, _) => &self.safe,
            (Stage::Unsafe, Some(with_unsafe)) => with_unsafe,
            (Stage::Unsafe, None) => return false,
        };
        for (index, (request, answer)) in self.requests.iter_mut().zip(&choice.answers).enumerate()
        {
            let is_settled = stage == Stage::Unsafe && self.safe.answers[index].is_ordered();
            let key = || KeyWithParts::of(stack, request.hazard);
            let is_repaired = || environments.iter().all(|it| it.has_repaired(&key()));
            if is_settled || !answer.is_ordered() || is_repaired() {
                continue;
            }
            let was_taken = |route: &Route| {
                let mut links = answer.support.iter().flat_map(|&link| &choice.links[link]);
                links.any(|link| link.from == route.from && link.to == route.to)
            };
            if round >= RETRY_ROUNDS {
                request.routes.clear();
            } else if let Some(own) = answer.own
                && was_taken(&request.routes[own.route])
            {
                request.routes.remove(own.route);
            }
            request.is_pinned = true;
            request.obstacle = Obstacle::FailedCheck;
            self.is_stale = true;
        }
        self.is_stale
    }

    /// Has routes chosen again if trials found fault with any.
    pub fn take_in(&mut self, harms: &KnownHarms) {
        for request in &mut self.requests {
            if !request.routes.iter().all(|route| harms.allow(route)) {
                request.obstacle = Obstacle::FailedCheck;
                self.is_stale = true;
            }
            self.is_stale |= request
                .routes
                .iter()
                .any(|route| harms.risk_of(route).is_some());
        }
    }
}

fn read_while_planning(stack: &Stack) -> FxHashSet<NodeId> {
    let instances = stack.instances.iter();
    let early = instances.filter(|it| it.objects.contains(&Object::ReadWhilePlanning));
    early.map(|instance| instance.node).collect()
}
