//! Turns a run into the versioned report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Dependent, Evidence};
use super::group::{self, Members, TargetHazard};
use super::repair::{Repair, Repairs};
use super::wire::{self, Location};
use super::{Graph, Run, coverage, words};
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::finding::{Advice, Audited, Hazard, Remedy, Verdict};
use crate::model::{Gap, GapKind, NodeId, NodeKind, Phases, Stack, Target};

/// The report, and for each of its groups what quotes, diffs and pictures are made from.
pub fn document(run: &Run<'_>) -> (wire::Document, Vec<Evidence>) {
    let mut builder = Builder {
        run,
        repairs: Repairs::new(run.sources),
        graphs: FxHashMap::default(),
        ids: FxHashMap::default(),
    };
    let (open, decided): (Vec<_>, Vec<_>) = entries(run)
        .into_iter()
        .partition(|entry| matches!(entry.hazard.verdict, Verdict::Undetermined(_)));
    let gaps = coverage::gaps(run);
    let mut document = wire::Document {
        version: wire::VERSION,
        tool_version: env!("CARGO_PKG_VERSION"),
        summary: wire::Summary::default(),
        findings: Vec::new(),
        undetermined: open
            .into_iter()
            .map(|entry| builder.finding(entry, None))
            .collect(),
        unread: problems(run.outcome.all_unread()),
        notices: problems(run.outcome.all_notices()),
        coverage: coverage::coverage(run, &gaps),
        gaps,
        groups: Vec::new(),
    };
    let mut evidence = Vec::new();
    for members in group::gather(&decided) {
        let (group, shown) = builder.group(&members, document.findings.len());
        let entries = members.shown.iter().chain(&members.repeats);
        document
            .findings
            .extend(entries.map(|&entry| builder.finding(entry, Some(&group.id))));
        document.groups.push(group);
        evidence.push(shown);
    }
    document.summary = summary(run, &document);
    (document, evidence)
}

/// Every hazard: gravest first, then by target and place.
fn entries<'a>(run: &Run<'a>) -> Vec<TargetHazard<'a>> {
    let mut entries = Vec::new();
    for (target, audited) in run.outcome.audited.iter().enumerate() {
        let hazards = audited.judgement.hazards.iter();
        entries.extend(hazards.map(|hazard| TargetHazard {
            target,
            audited,
            hazard,
        }));
    }
    entries.sort_by_cached_key(|entry| {
        let location = locate(run.sources, &entry.audited.stack, entry.hazard.dependent);
        (Reverse(entry.hazard.severity), entry.target, location)
    });
    entries
}

fn locate(sources: &Sources, stack: &Stack, node: NodeId) -> Option<Location> {
    group::place(&stack.graph, node).map(|place| Location::of(sources, place))
}

fn distinct<T: Clone + Eq + Hash>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut seen = FxHashSet::default();
    items.filter(move |item| seen.insert(item.clone()))
}

fn input_name(audited: &Audited) -> &str {
    match &audited.target {
        Target::Root(_) => &audited.stack.root,
        Target::Recorded { document, .. }
        | Target::Snippet(document)
        | Target::Generated { document, .. }
        | Target::Written { document, .. } => &document.name,
    }
}

fn fingerprint(entry: TargetHazard<'_>) -> String {
    let key = entry.audited.key(entry.hazard);
    key.fingerprint(&entry.audited.stack.root)
}

struct Builder<'a> {
    run: &'a Run<'a>,
    repairs: Repairs<'a>,
    /// Copies of the graphs that have findings, by target.
    graphs: FxHashMap<usize, Arc<Graph>>,
    /// How often each group id was asked for.
    ids: FxHashMap<String, usize>,
}

impl Builder<'_> {
    fn cause(&self, entry: TargetHazard<'_>) -> Option<wire::Cause> {
        let cause = entry.audited.cause(entry.hazard)?;
        let location = cause
            .place
            .as_ref()
            .map(|place| Location::of(self.run.sources, place));
        Some(wire::Cause {
            message: cause.text.clone(),
            location,
        })
    }

    /// An undetermined pair has no group, and no fix.
    fn finding(&mut self, entry: TargetHazard<'_>, group: Option<&Arc<str>>) -> Arc<wire::Finding> {
        let sources = self.run.sources;
        let stack = &entry.audited.stack;
        let hazard = entry.hazard;
        let address = |node: NodeId| stack.graph[node].address.clone();
        let name = |node: NodeId| words::name(&stack.graph[node]);
        Arc::new(wire::Finding {
            rule: hazard.rule.id,
            need: hazard.need.as_deref().map(str::to_owned),
            severity: hazard.severity,
            root: stack.root.as_str().into(),
            dependent: address(hazard.dependent),
            prerequisite: hazard.prerequisite.map(address),
            prerequisite_root: hazard.other_root(stack).map(|root| root.name.clone()),
            alternatives: hazard.alternatives.iter().copied().map(address).collect(),
            fingerprint: fingerprint(entry),
            environments: entry.environments().to_vec(),
            input: input_name(entry.audited).into(),
            message: words::message(
                &name(hazard.dependent),
                hazard.verdict.into(),
                &hazard.explanation.subject,
                hazard.prerequisite.map(name).as_deref(),
            ),
            location: locate(sources, stack, hazard.dependent),
            prerequisite_location: hazard
                .prerequisite
                .and_then(|node| locate(sources, stack, node)),
            verdict: hazard.verdict.into(),
            phases: wire::Phases(hazard.phases),
            race: hazard.race.map(Into::into),
            cause: self.cause(entry),
            group: group.cloned(),
            fix: group
                .and(entry.fix())
                .map(|fix| self.repairs.convert(fix).wire.clone()),
            gap: match hazard.verdict {
                Verdict::Undetermined(Some(id)) => {
                    Some(Arc::new(coverage::gap(self.run, stack.gap(id))))
                }
                Verdict::Undetermined(None) => {
                    Some(Arc::new(coverage::gap(self.run, &unknown_value(hazard))))
                }
                _ => None,
            },
        })
    }

    /// `start` is the place of its first pair among the findings.
    fn group(&mut self, members: &Members<'_>, start: usize) -> (wire::Group, Evidence) {
        let first = members.shown[0];
        let sources = self.run.sources;
        let stack = &first.audited.stack;
        let hazard = first.hazard;
        let end = |node: NodeId| wire::End {
            address: stack.graph[node].address.clone(),
            name: words::name(&stack.graph[node]),
            location: locate(sources, stack, node),
        };
        let all = || members.shown.iter().chain(&members.repeats).copied();
        let shown = || members.shown.iter().map(|entry| entry.hazard);
        let dependents: Vec<_> = shown().map(|hazard| end(hazard.dependent)).collect();
        let races: Vec<_> = shown()
            .filter_map(|hazard| hazard.race.map(Into::into))
            .collect();
        let phases = if shown().all(|other| other.phases == hazard.phases) {
            hazard.phases
        } else {
            Phases::Both
        };
        let roots: BTreeSet<_> = all()
            .map(|entry| entry.audited.stack.root.as_str())
            .collect();
        let environments: BTreeSet<_> = all().flat_map(TargetHazard::environments).collect();
        let repairs = self.distinct_fixes(all());
        let prerequisite = hazard.prerequisite.map(end);
        let group = wire::Group {
            id: self.group_id(first),
            rule: hazard.rule.id,
            severity: hazard.severity,
            title: words::title(
                &dependents[0].name,
                dependents.len(),
                hazard.verdict.into(),
                &hazard.explanation.subject,
                prerequisite.as_ref().map(|end| end.name.as_str()),
            ),
            subject: hazard.explanation.subject.clone(),
            why: hazard.explanation.why.clone(),
            ordering: words::ordering(stack.engine, hazard.verdict.into(), phases, &races),
            consequence: hazard.explanation.consequence.clone(),
            error_text: hazard.explanation.error_text.clone(),
            remarks: hazard.explanation.remarks.clone(),
            verdict: hazard.verdict.into(),
            phases: wire::Phases(phases),
            roots: roots.into_iter().map(Arc::from).collect(),
            environments: environments.into_iter().cloned().collect(),
            pairs: all().count(),
            dependents,
            prerequisite,
            alternatives: hazard.alternatives.iter().copied().map(end).collect(),
            trail: hazard.trail.iter().copied().map(end).collect(),
            causes: distinct(all().filter_map(|entry| self.cause(entry))).collect(),
            fixes: repairs.iter().map(|repair| repair.wire.clone()).collect(),
            caveats: distinct(repairs.iter().flat_map(|repair| &repair.wire.caveats))
                .cloned()
                .collect(),
        };
        let pairs = start..start + group.pairs;
        (group, self.evidence(members, repairs, pairs))
    }

    fn evidence(
        &mut self,
        members: &Members<'_>,
        repairs: Vec<Arc<Repair>>,
        pairs: Range<usize>,
    ) -> Evidence {
        let TargetHazard {
            target,
            audited,
            hazard,
            ..
        } = members.shown[0];
        let dependent = |&entry: &TargetHazard<'_>| Dependent {
            node: entry.hazard.dependent,
            race: entry.hazard.race,
            fix: entry.fix().cloned(),
        };
        Evidence {
            input: input_name(audited).to_owned(),
            pairs,
            dependents: members.shown.iter().map(dependent).collect(),
            graph: self
                .graphs
                .entry(target)
                .or_insert_with(|| Arc::new(audited.stack.graph.clone()))
                .clone(),
            hazard: hazard.clone(),
            repairs,
        }
    }

    fn distinct_fixes<'e>(
        &mut self,
        entries: impl Iterator<Item = TargetHazard<'e>>,
    ) -> Vec<Arc<Repair>> {
        let mut seen = FxHashSet::default();
        entries
            .filter_map(TargetHazard::fix)
            .map(|fix| self.repairs.convert(fix))
            .filter(|fix| seen.insert(Arc::as_ptr(fix)))
            .collect()
    }

    /// The rule and the start of the first pair's fingerprint, so that a link outlives edits
    /// elsewhere.
    fn group_id(&mut self, first: TargetHazard<'_>) -> Arc<str> {
        let id = format!("{}-{:.8}", first.hazard.rule.id, fingerprint(first));
        let uses = self.ids.entry(id.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => id.into(),
            uses => format!("{id}-{uses}").into(),
        }
    }
}

/// What leaves a pair undetermined where no edge is hidden, but the need itself is in doubt.
fn unknown_value(hazard: &Hazard) -> Gap {
    let remedy = match &hazard.remedy {
        Remedy::Advice(Advice::Text(advice)) => advice,
        _ => "Give its variables values, or audit a plan that has them.",
    };
    Gap::new(GapKind::UnknownValue, "", remedy)
}

fn problems(problems: Vec<Problem>) -> Vec<wire::Problem> {
    problems.into_iter().map(Into::into).collect()
}

fn summary(run: &Run<'_>, document: &wire::Document) -> wire::Summary {
    // The environments of a root read the same files.
    let total = |of: fn(&Audited) -> usize| run.outcome.by_target().map(|it| of(&it[0])).sum();
    let absent = document
        .gaps
        .iter()
        .filter(|gap| gap.kind == wire::GapKind::ModuleNotDownloaded);
    let gaps = document.coverage.gaps;
    let mut summary = wire::Summary {
        complete: document.unread.is_empty() && document.undetermined.is_empty() && gaps == 0,
        findings: document
            .findings
            .iter()
            .map(|finding| finding.severity)
            .collect(),
        groups: document.groups.iter().map(|group| group.severity).collect(),
        undetermined: document.undetermined.len(),
        unread: document.unread.chunk_by(|a, b| a.path == b.path).count(),
        modules_not_downloaded: absent.count(),
        suppressed: run.outcome.suppressed,
        baselined: run.outcome.baselined,
        since: run.outcome.since.as_ref().map(|since| wire::Since {
            reference: since.reference.clone(),
            findings: since.known,
        }),
        roots: run.outcome.by_target().count(),
        files: total(|audited| audited.files),
        resources: total(|audited| {
            audited
                .stack
                .graph
                .node_weights()
                .filter(|n| n.kind == NodeKind::Resource)
                .count()
        }),
        needs_met: run
            .outcome
            .deployed()
            .map(|it| it.judgement.met.len() + it.judgement.met_by_other_roots)
            .sum(),
        ..wire::Summary::default()
    };
    summary.headline = words::verdict(&summary, gaps);
    summary.details = words::details(&summary, gaps, run.show_notes);
    summary
        .details
        .extend(coverage::sentences(&document.coverage));
    summary
}
