//! Puts what was chosen into words: one `Fix` for each hazard, shared where the edits are.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::advice::{self, Adviser, Obstacle};
use super::choose::Choice;
use super::planner::Job;
use super::routes::{Form, Route};
use super::splice::{Action, Change, Patch, Unit};
use super::{Applicability, Fix, Snippet, diff};
use crate::audit::{Hazard, Remedy};
use crate::model::{NodeId, Stack};

/// How many pieces of code one clause names.
const MAX_NAMED: usize = 4;

pub fn fixes(job: &Job, patch: &Patch, offers: &Patch) -> Vec<Arc<Fix>> {
    let (stack, hazards) = (&job.audited.stack, &job.audited.judgement.hazards);
    let mut edited = vec![None; hazards.len()];
    let mut obstacles = vec![None; hazards.len()];
    let mut taken = Describer::new(job, &job.choice, patch);
    let mut offered = job.offer.as_ref().map(|offer| Describer::new(job, offer, offers));
    for (index, want) in job.wants.iter().enumerate() {
        edited[want.hazard] = taken.fix(index).or_else(|| offered.as_mut()?.fix(index));
        obstacles[want.hazard] = Some(job.obstacles[index]);
    }
    let mut adviser = Adviser::new(stack, job.options);
    let fix = |(hazard, (edited, obstacle)): (_, (Option<_>, Option<Obstacle>))| {
        edited.unwrap_or_else(|| adviser.advise(hazard, obstacle))
    };
    hazards.iter().zip(edited.into_iter().zip(obstacles)).map(fix).collect()
}

/// What tells fixes apart: the units edited, and the edge that the other form would add.
type Identity = (Vec<Unit>, Option<(NodeId, NodeId)>);

struct Describer<'a> {
    job: &'a Job<'a>,
    choice: &'a Choice,
    patch: &'a Patch,
    /// The links whose first change is to each unit.
    by_unit: FxHashMap<Unit, Vec<&'a Route>>,
    shared: FxHashMap<Identity, Arc<Fix>>,
}

impl<'a> Describer<'a> {
    fn new(job: &'a Job, choice: &'a Choice, patch: &'a Patch) -> Self {
        let mut by_unit: FxHashMap<Unit, Vec<&Route>> = FxHashMap::default();
        for link in choice.links.iter().flatten() {
            by_unit.entry(link.changes[0].unit()).or_default().push(link);
        }
        Self { job, choice, patch, by_unit, shared: FxHashMap::default() }
    }

    fn fix(&mut self, want: usize) -> Option<Arc<Fix>> {
        let support = self.choice.outcomes.get(want)?.support.iter().flat_map(|&link| &self.choice.links[link]);
        let mut units: Vec<_> = support.map(|link| link.changes[0].unit()).collect();
        units.dedup();
        if units.is_empty() {
            return None;
        }
        let provider_route = self.job.provider_routes[want].as_deref().filter(|_| self.job.options.prefer_depends_on);
        let key = (units, provider_route.map(|route| (route.from, route.to)));
        if !self.shared.contains_key(&key) {
            let hazard = &self.job.audited.judgement.hazards[self.job.wants[want].hazard];
            self.shared.insert(key.clone(), Arc::new(self.describe(&key.0, hazard, provider_route)));
        }
        self.shared.get(&key).cloned()
    }

    fn describe(&self, units: &[Unit], hazard: &Hazard, provider_route: Option<&Route>) -> Fix {
        let stack = &self.job.audited.stack;
        let links: Vec<&Route> = units.iter().flat_map(|unit| &self.by_unit[unit]).copied().collect();
        let touched: Vec<_> = links.iter().flat_map(|link| &link.changes).map(|change| change.unit()).collect();
        let through_provider: Vec<_> = links.iter().filter(|link| link.form == Form::Provider).collect();
        let alternative = match provider_route {
            _ if !through_provider.is_empty() => Some(advice::depends_on_instead(
                stack,
                hazard,
                through_provider.iter().map(|link| link.supplier),
                &links,
            )),
            Some(route) => Some(provider_instead(route)),
            None => None,
        };
        let is_safe = links.iter().all(|link| link.form.is_safe());
        let fix = Fix {
            applicability: if is_safe { Applicability::Safe } else { Applicability::Unsafe },
            summary: sentence(&links),
            edits: self.patch.edits_of(&touched),
            snippet: None,
            alternative,
            caveats: caveats(stack, hazard, &links),
            edges: links.iter().map(|link| (link.from, link.to)).filter(|(from, to)| from != to).collect(),
        };
        if self.job.is_pasted() { by_hand(fix, &links) } else { fix }
    }
}

/// The same fix as advice, with its edits as a snippet.
fn by_hand(fix: Fix, links: &[&Route]) -> Fix {
    let mut changes = links.iter().flat_map(|link| &link.changes);
    let snippet = changes.next().map(|Change { site, .. }| {
        let edits: Vec<_> = fix.edits.iter().filter(|edit| edit.span.file == site.file.source.id).collect();
        Snippet { language: "diff", code: diff::changed_lines(&site.file.source, &edits) }
    });
    Fix { applicability: Applicability::Advice, edits: Vec::new(), snippet, ..fix }
}

fn clauses(links: &[&Route]) -> String {
    let mut pieces: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for Route { wording, .. } in links {
        pieces.entry((&wording.after, wording.before)).or_default().push(&wording.code);
    }
    let clause = |((after, before), mut codes): ((&str, &str), Vec<&str>)| {
        codes.sort_unstable();
        codes.dedup();
        format!("{before} {} {after}", series(codes.iter().map(|code| format!("`{code}`")), "and"))
    };
    series(pieces.into_iter().map(clause), "and also")
}

fn series(items: impl ExactSizeIterator<Item = String>, conjunction: &str) -> String {
    let unnamed = items.len().saturating_sub(MAX_NAMED);
    let mut named: Vec<_> = items.take(MAX_NAMED).chain((unnamed > 0).then(|| format!("{unnamed} more"))).collect();
    let last = named.pop().unwrap_or_default();
    if named.is_empty() { last } else { format!("{} {conjunction} {last}", named.join(", ")) }
}

fn sentence(links: &[&Route]) -> String {
    let mut sentence = clauses(links) + ".";
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

fn provider_instead(route: &Route) -> (String, Snippet) {
    let code = match &route.changes[0].action {
        Action::Append { argument, item } => format!("{argument} = [{item}]"),
        Action::Wrap { target, .. } => format!("[VALUE, {target}][0]"),
        _ => route.wording.code.clone(),
    };
    let text = format!(
        "Or, with `--prefer provider`, {}. That orders all that the provider manages, but not in a mixed apply.",
        clauses(&[route])
    );
    (text, Snippet { language: "hcl", code })
}

fn caveats(stack: &Stack, hazard: &Hazard, links: &[&Route]) -> Vec<String> {
    let mut forms: Vec<_> = links.iter().map(|link| link.form).collect();
    forms.sort();
    forms.dedup();
    let mut caveats: Vec<_> = forms.into_iter().filter_map(limit).map(str::to_owned).collect();
    caveats.extend(links.iter().filter_map(|link| advice::upgrade(stack, link.supplier)));
    if hazard.phases.destroys() && hazard.remedy != Remedy::MountToken {
        caveats.push(advice::APPLY_FIRST.to_owned());
    }
    if links.iter().flat_map(|link| &link.changes).any(|change| change.site.file.source.name.starts_with("../")) {
        caveats.push(ABOVE_WORKING_DIRECTORY.to_owned());
    }
    caveats.dedup();
    caveats
}

const ABOVE_WORKING_DIRECTORY: &str = "It edits a file above the working directory, which `git apply` refuses. \
    Use `fix --write`, or audit from the top of the repository, which also checks the module's other callers.";

fn limit(form: Form) -> Option<&'static str> {
    Some(match form {
        Form::Provider => advice::MIXED_APPLY,
        Form::MountToken => "This changes the pod template, so the next apply replaces the pods.",
        Form::OverruleToken => "The token is switched off on purpose, and this would mount it in every container.",
        Form::DataDependsOn => {
            "With `depends_on`, a data source is read only during apply whenever the prerequisite has a change \
             pending. Its values are then unknown in the plan, which can force replacements."
        }
        Form::ModuleDependsOn => {
            "`depends_on` on a module call defers every data source in the module whenever the prerequisite has a \
             change pending. That can force replacements and break `for_each`, so read the next plans with care."
        }
        Form::Output | Form::Reference | Form::DependsOn | Form::Input | Form::Variable | Form::UnrelatedInput => {
            return None;
        }
    })
}
