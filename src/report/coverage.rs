//! What a run covered and what it did not, as reports say it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use super::wire::{self, GapKind, Location};
use super::{Run, words};
use crate::model::Gap;

/// How many roots, patterns or charts a sentence names.
const MOST_NAMED: usize = 10;

pub fn gap(run: &Run<'_>, gap: &Gap) -> wire::Gap {
    let kind = gap.kind.into();
    wire::Gap {
        kind,
        subject: gap.subject.clone(),
        source: gap.source.clone(),
        message: words::gap(kind, &gap.subject),
        remedy: gap.remedy.clone(),
        location: gap
            .place
            .as_ref()
            .map(|place| Location::of(run.sources, place)),
        accepted: run.outcome.extent.accepted.get(&gap.source).cloned(),
    }
}

/// Roots that share a module each have its gaps. Here each stands once.
pub fn gaps(run: &Run<'_>) -> Vec<Arc<wire::Gap>> {
    let distinct: BTreeSet<_> = run.outcome.gaps().map(|found| gap(run, found)).collect();
    distinct.into_iter().map(Arc::new).collect()
}

pub fn coverage(run: &Run<'_>, gaps: &[Arc<wire::Gap>]) -> wire::Coverage {
    let stacks = || run.outcome.deployed().map(|audited| &audited.stack);
    let roots: BTreeSet<_> = stacks().map(|stack| stack.root.clone()).collect();
    let charts: BTreeSet<_> = stacks()
        .flat_map(|stack| stack.unknown_charts.iter().cloned())
        .collect();
    let environments: BTreeSet<_> = run
        .outcome
        .deployed()
        .flat_map(|audited| &audited.environment.names)
        .map(ToString::to_string)
        .collect();
    let own_modules: BTreeSet<_> = stacks()
        .flat_map(|stack| &stack.modules)
        .filter(|module| module.from_checkout)
        .filter_map(|module| Some(run.sources.display(module.directory.as_ref()?)))
        .collect();
    let missing = missing(run, gaps);
    wire::Coverage {
        roots: roots.into_iter().collect(),
        environments: environments.into_iter().collect(),
        own_modules: own_modules.into_iter().collect(),
        excluded: run.outcome.extent.excluded.clone(),
        rules_off: run.outcome.extent.rules_off.clone(),
        only_rules: run.outcome.extent.only_rules.clone(),
        accepted: run.outcome.extent.accepted.keys().cloned().collect(),
        unknown_charts: charts.into_iter().collect(),
        gaps: missing.iter().map(|missing| missing.sources.len()).sum(),
        missing,
    }
}

/// The gaps that nobody has accepted: by remedy, and then by source.
fn missing(run: &Run<'_>, gaps: &[Arc<wire::Gap>]) -> Vec<wire::Missing> {
    let mut by_remedy: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for gap in gaps.iter().filter(|gap| gap.accepted.is_none()) {
        by_remedy
            .entry(&gap.remedy)
            .or_default()
            .entry(&gap.source)
            .or_default()
            .push(&**gap);
    }
    let callers = callers_of_absent_modules(run);
    let missing = by_remedy
        .into_iter()
        .map(|(remedy, by_source)| wire::Missing {
            remedy: remedy.clone(),
            help: help(remedy, callers.get(remedy)),
            sources: by_source
                .values()
                .filter_map(|gaps| missing_source(gaps))
                .collect(),
        });
    missing.collect()
}

/// By remedy.
fn callers_of_absent_modules<'a>(run: &Run<'a>) -> BTreeMap<&'a String, BTreeSet<&'a str>> {
    let mut callers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for stack in run.outcome.deployed().map(|audited| &audited.stack) {
        for gap in &stack.gaps {
            if GapKind::from(gap.kind) == GapKind::ModuleNotDownloaded
                && !run.outcome.extent.accepted.contains_key(&gap.source)
            {
                callers.entry(&gap.remedy).or_default().insert(&*stack.root);
            }
        }
    }
    callers
}

/// Modules are downloaded in the root that calls them, which need not be the working directory.
fn help(remedy: &str, roots: Option<&BTreeSet<&str>>) -> String {
    match roots {
        Some(roots) if roots.iter().any(|root| *root != ".") => {
            format!("{remedy} Do so in {}.", quoted(roots))
        }
        _ => remedy.to_owned(),
    }
}

fn quoted(names: impl IntoIterator<Item = impl Display>) -> String {
    let quoted: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    words::list(&quoted, words::fitting(&quoted, 2).min(MOST_NAMED))
}

fn missing_source(gaps: &[&wire::Gap]) -> Option<wire::MissingSource> {
    let first = gaps.first()?;
    let mut message = match (first.kind, gaps.len()) {
        (GapKind::ModuleNotDownloaded, 1) => {
            format!("{} is not downloaded ({})", first.source, first.subject)
        }
        (GapKind::ModuleNotDownloaded, calls) => {
            format!(
                "{} is not downloaded ({})",
                first.source,
                words::count(calls, "call")
            )
        }
        (_, 1) => first.message.clone(),
        (_, all) => format!(
            "{} (and {} like it)",
            first.message,
            words::count(all - 1, "more gap")
        ),
    };
    // The source is what `graph-audit.toml` accepts, so the line must show it.
    if !message.contains(&first.source) {
        message = format!("{}: {message}", first.source);
    }
    Some(wire::MissingSource {
        source: first.source.clone(),
        message,
        location: first.location.clone(),
    })
}

/// The roots, and what was left out on purpose.
pub fn sentences(coverage: &wire::Coverage) -> Vec<String> {
    let lists = [
        ("Roots", &coverage.roots),
        ("Environments", &coverage.environments),
        (
            "Remote modules read from this checkout",
            &coverage.own_modules,
        ),
        ("Excluded", &coverage.excluded),
        ("Only these rules", &coverage.only_rules),
        ("Rules switched off", &coverage.rules_off),
        ("Gaps accepted", &coverage.accepted),
        (
            "Charts judged by their values alone",
            &coverage.unknown_charts,
        ),
    ];
    let sentence = |(label, names)| format!("{label}: {}.", quoted(names));
    lists
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(sentence)
        .collect()
}
