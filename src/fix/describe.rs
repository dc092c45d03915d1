//! Turns what was chosen into one `Fix` for each hazard, shared where the edits are.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::advice::{self, Adviser};
use super::choose::Choice;
use super::harm::KnownHarms;
use super::job::Job;
use super::leads::{self, Served};
use super::risk::Risk;
use super::routes::{Form, Route};
use super::splice::{Change, Patch, Unit};
use super::starvation;
use super::summary::{provider_instead, sentence, sketch};
use crate::finding::{Applicability, Edit, FindingKey, Fix, Hazard, Remedy};
use crate::model::{NodeId, Stack};

/// A fix takes in the other edits to its blocks up to this number, so that no fix grows with the
/// patch.
const MAX_SHARED: usize = 8;

/// `safe` is the patch of the safe routes, and `all` that with the unsafe ones too.
pub fn fixes(
    job: &Job,
    harms: &KnownHarms,
    safe: &Patch,
    all: &Patch,
) -> FxHashMap<FindingKey, Arc<Fix>> {
    let audited = job.audited;
    let mut safe_fixes = Describer::new(job, harms, &job.safe, safe);
    let mut unsafe_fixes = job
        .with_unsafe
        .as_ref()
        .map(|with_unsafe| Describer::new(job, harms, with_unsafe, all));
    let mut edited = FxHashMap::default();
    let mut obstacles = FxHashMap::default();
    for (index, request) in job.requests.iter().enumerate() {
        let key = audited.key(request.hazard);
        if let Some(fix) = safe_fixes
            .fix(index)
            .or_else(|| unsafe_fixes.as_mut()?.fix(index))
        {
            edited.insert(key, fix);
        } else {
            obstacles.insert(key, request.obstacle);
        }
    }
    let mut adviser = Adviser::new(&audited.stack, job.options);
    let mut fixes = FxHashMap::default();
    for hazard in &audited.judgement.hazards {
        let key = audited.key(hazard);
        let hazard = job.supply.oriented(hazard);
        let mut fix = edited
            .remove(&key)
            .unwrap_or_else(|| adviser.advise(&hazard, obstacles.get(&key).copied()));
        if matches!(hazard, Cow::Owned(_)) {
            let caveats = &mut Arc::make_mut(&mut fix).caveats;
            caveats.insert(0, starvation::EXCHANGED.to_owned());
        }
        fixes.insert(key, fix);
    }
    fixes
}

/// What tells fixes apart.
#[derive(PartialEq, Eq, Hash)]
struct FixIdentity {
    links: Vec<usize>,
    /// The edge that the other form would add.
    alternative: Option<(NodeId, NodeId)>,
}

struct Describer<'a> {
    job: &'a Job<'a>,
    harms: &'a KnownHarms,
    choice: &'a Choice,
    patch: &'a Patch,
    /// The links whose first change is to each unit.
    by_unit: FxHashMap<Unit, Vec<usize>>,
    /// What the findings that share some links need.
    served: FxHashMap<Vec<usize>, BTreeSet<Served>>,
    shared: FxHashMap<FixIdentity, Arc<Fix>>,
}

impl<'a> Describer<'a> {
    fn new(job: &'a Job, harms: &'a KnownHarms, choice: &'a Choice, patch: &'a Patch) -> Self {
        let mut by_unit: FxHashMap<Unit, Vec<usize>> = FxHashMap::default();
        for (index, link) in choice.links.iter().enumerate() {
            if let Some(link) = link {
                by_unit
                    .entry(link.changes[0].unit())
                    .or_default()
                    .push(index);
            }
        }
        let mut describer = Self {
            job,
            harms,
            choice,
            patch,
            by_unit,
            served: FxHashMap::default(),
            shared: FxHashMap::default(),
        };
        for (index, (request, answer)) in job.requests.iter().zip(&choice.answers).enumerate() {
            if let Some(links) = describer.links_of(index) {
                let own = answer.own.and_then(|own| request.routes.get(own.route));
                describer.served.entry(links).or_default().insert(Served {
                    prerequisite: request.prerequisite,
                    supplier: own.map_or(request.prerequisite, |route| route.supplier),
                });
            }
        }
        describer
    }

    /// The links that a request's fix holds.
    fn links_of(&self, request: usize) -> Option<Vec<usize>> {
        let mut links = Vec::new();
        for &index in &self.choice.answers.get(request)?.support {
            let Some(link) = &self.choice.links[index] else {
                continue;
            };
            match &self.by_unit[&link.changes[0].unit()] {
                beside if beside.len() <= MAX_SHARED => links.extend(beside),
                _ => links.push(index),
            }
        }
        links.sort_unstable();
        links.dedup();
        (!links.is_empty()).then_some(links)
    }

    fn fix(&mut self, request: usize) -> Option<Arc<Fix>> {
        let links = self.links_of(request)?;
        let provider_route = if self.job.options.prefer_depends_on {
            self.safe_provider_route(request)
        } else {
            None
        };
        let identity = FixIdentity {
            links,
            alternative: provider_route.map(|route| (route.from, route.to)),
        };
        if let Some(fix) = self.shared.get(&identity) {
            return Some(fix.clone());
        }
        let hazard = self.job.requests[request].hazard;
        let links: Vec<_> = identity
            .links
            .iter()
            .filter_map(|&link| self.choice.links[link].as_deref())
            .collect();
        let mut fix = self.describe(&links, hazard, provider_route);
        if let Some(served) = self.served.get(&identity.links) {
            fix.summary += &leads::sentences(&self.job.audited.stack, &links, served);
        }
        let fix = Arc::new(fix);
        self.shared.insert(identity, fix.clone());
        Some(fix)
    }

    fn safe_provider_route(&self, request: usize) -> Option<&'a Route> {
        self.job.requests[request]
            .provider_route
            .as_deref()
            .filter(|route| self.job.risk_of(route, self.harms).is_none())
    }

    fn describe(&self, links: &[&Route], hazard: &Hazard, provider_route: Option<&Route>) -> Fix {
        let stack = &self.job.audited.stack;
        let through_provider: Vec<_> = links
            .iter()
            .filter(|link| link.form == Form::Provider)
            .collect();
        let alternative = if through_provider.is_empty() {
            provider_route.map(provider_instead)
        } else {
            Some(advice::depends_on_instead(
                stack,
                hazard,
                through_provider.iter().map(|link| link.supplier),
                links,
            ))
        };
        let changes: Vec<_> = links.iter().flat_map(|link| &link.changes).collect();
        let risks: BTreeSet<_> = links
            .iter()
            .filter_map(|link| self.job.risk_of(link, self.harms))
            .collect();
        let is_pasted = self.job.is_pasted();
        let applicability = if is_pasted {
            Applicability::Advice
        } else if risks.is_empty() {
            Applicability::Safe
        } else {
            Applicability::Unsafe
        };
        Fix {
            applicability,
            summary: sentence(links),
            edits: if is_pasted {
                Vec::new()
            } else {
                self.edits(&changes)
            },
            snippet: is_pasted.then(|| sketch(&changes)),
            alternative,
            caveats: risks
                .iter()
                .copied()
                .map(Risk::caveat)
                .chain(caveats(stack, hazard, links))
                .collect(),
            edges: links
                .iter()
                .map(|link| (link.from, link.to))
                .filter(|(from, to)| from != to)
                .collect(),
        }
    }

    fn edits(&self, changes: &[&Change]) -> Vec<Edit> {
        let units: Vec<_> = changes.iter().map(|change| change.unit()).collect();
        if units
            .iter()
            .all(|&unit| self.patch.changes_in(unit) <= MAX_SHARED)
        {
            self.patch.edits_of(&units)
        } else {
            Patch::new(changes.iter().copied()).edits
        }
    }
}

fn caveats(stack: &Stack, hazard: &Hazard, links: &[&Route]) -> Vec<String> {
    let mut caveats = Vec::new();
    if links.iter().any(|link| link.form == Form::Provider) {
        caveats.push(advice::MIXED_APPLY.to_owned());
    }
    caveats.extend(
        links
            .iter()
            .filter_map(|link| advice::upgrade(stack, link.supplier)),
    );
    if hazard.phases.destroys() && hazard.remedy != Remedy::MountToken {
        caveats.push(advice::APPLY_FIRST.to_owned());
    }
    if links
        .iter()
        .flat_map(|link| &link.changes)
        .any(|change| change.site.file.source.name.starts_with("../"))
    {
        caveats.push(ABOVE_WORKING_DIRECTORY.to_owned());
    }
    caveats.dedup();
    caveats
}

const ABOVE_WORKING_DIRECTORY: &str = "It edits a file above the working directory, \
    which `git apply` refuses. Use `fix --write`, \
    or audit from the top of the repository.";
