//! Removes the entries of `depends_on` that change nothing.
//!
//! The rule rests only on references within one module, so what holds for one caller holds for
//! all. Each target is still read again with the edits in place, to see that its order is kept.

use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::visit::EdgeRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::code::{Code, Directories, Site};
use super::diff::{by_file, edited};
use super::repository::Surroundings;
use super::splice::remove_entries;
use crate::Severity;
use crate::base::address::without_keys;
use crate::base::source::Span;
use crate::engines::advice::in_words;
use crate::engines::{self, Workspace};
use crate::finding::{
    Advice, Applicability, Audited, Edit, FindingKey, Fix, Hazard, Outcome, Remedy,
};
use crate::graph::Reach;
use crate::model::{Edge, Reason, Stack, Target};

/// What to take out of one block.
#[derive(Default)]
struct Removal {
    /// As written, without quotes and instance keys.
    entries: BTreeSet<String>,
    /// Each with the position of its target in the outcome.
    findings: Vec<(usize, FindingKey)>,
}

pub fn plan(workspace: &Workspace, options: Options, outcome: &mut Outcome) {
    let mut fixes = Vec::new();
    for (site, removal) in removals(workspace, options, &outcome.audited) {
        let is_removed = |entry| removal.entries.contains(&spelling(&site, entry));
        if let Some(edits) = remove_entries(&site, is_removed) {
            fixes.push((site, fix(&removal, edits), removal.findings));
        }
    }
    if fixes.is_empty() {
        return;
    }
    let edits: Vec<_> = fixes.iter().flat_map(|it| it.1.edits.clone()).collect();
    let targets = fixes.iter().flat_map(|it| &it.2).map(|(target, _)| *target);
    let harmed = harmed(workspace, &outcome.audited, targets.collect(), &edits);

    // Another edit may take away the very reference that stands in for an entry.
    let directory_of = |edit: &Edit| {
        let file = workspace.sources.file(edit.span.file);
        file.path.parent().map(ToOwned::to_owned)
    };
    let busy: FxHashSet<_> = outcome.patch.iter().filter_map(directory_of).collect();
    for (site, fix, findings) in fixes {
        if findings.iter().any(|(target, _)| harmed.contains(target)) {
            continue;
        }
        if site
            .file
            .source
            .path
            .parent()
            .is_none_or(|it| !busy.contains(it))
        {
            outcome.patch.extend(fix.edits.iter().cloned());
        }
        let fix = Arc::new(fix);
        for (target, key) in findings {
            outcome.audited[target].fixes.insert(key, fix.clone());
        }
    }
    outcome.patch.sort_by_cached_key(|edit| {
        let file = workspace.sources.file(edit.span.file);
        (file.name.clone(), edit.span.start, edit.span.end)
    });
}

fn removals(workspace: &Workspace, options: Options, all: &[Audited]) -> FxHashMap<Site, Removal> {
    let (directories, surroundings) = (Directories::default(), Surroundings::default());
    let mut removals: FxHashMap<Site, Removal> = FxHashMap::default();
    for (target, audited) in all.iter().enumerate() {
        let is_wanted = |hazard: &&Hazard| {
            hazard.remedy == Remedy::Advice(Advice::RemoveEntry)
                && (options.include_notes || hazard.severity > Severity::Note)
        };
        let hazards: Vec<_> = audited.judgement.hazards.iter().filter(is_wanted).collect();
        // A file on its own lacks the overrides of its directory.
        let is_whole = matches!(audited.target, Target::Root(_) | Target::Recorded { .. });
        if hazards.is_empty() || !is_whole {
            continue;
        }
        let code = Code::new(workspace, &audited.stack, &directories, &surroundings);
        for hazard in hazards {
            let Some((site, entry)) = entry_of(&code, hazard) else {
                continue;
            };
            let written = spelling(&site, entry);
            let removal = removals.entry(site).or_default();
            removal.entries.insert(written);
            removal.findings.push((target, audited.key(hazard)));
        }
    }
    removals
}

/// The block and the entry, if the user owns the file and no other reading of it could differ.
fn entry_of(code: &Code<'_>, hazard: &Hazard) -> Option<(Site, Span)> {
    let graph = &code.stack.graph;
    let block = hazard.dependent;
    let site = code.own_site(block)?;
    let mut edges = graph.edges(block);
    let entry = edges.find(|edge| {
        Some(edge.target()) == hazard.prerequisite && edge.weight().reason == Reason::DependsOn
    })?;
    let entry = entry
        .weight()
        .span
        .filter(|it| it.file == site.file.source.id)?;
    let module = graph[block].module;
    // An override file is often one person's, and a linked file has other neighbours elsewhere.
    let target = code.local_name(hazard.prerequisite?);
    let is_overridden = code.directory(module).overrides_mention(target);
    let is_shared =
        || !hazard.trail.is_empty() && !code.other_homes(module, &site.file.source).is_empty();
    (!is_overridden && !is_shared()).then_some((site, entry))
}

fn spelling(site: &Site, entry: Span) -> String {
    let written = site.file.source.slice(entry);
    without_keys(&written.trim_matches('"').replace("\\\"", "\""))
}

fn fix(removal: &Removal, edits: Vec<Edit>) -> Fix {
    let entries: Vec<_> = removal.entries.iter().map(|it| format!("`{it}`")).collect();
    Fix {
        applicability: Applicability::Safe,
        edits,
        ..in_words(format!("Remove from `depends_on`: {}.", entries.join(", ")))
    }
}

/// The targets whose order the edits change, or that can no longer be read.
fn harmed(
    workspace: &Workspace,
    all: &[Audited],
    targets: BTreeSet<usize>,
    edits: &[Edit],
) -> FxHashSet<usize> {
    let files = by_file(&workspace.sources, edits);
    let contents = files
        .iter()
        .map(|(file, edits)| (file.id, edited(file, edits)));
    let edited = Workspace {
        sources: workspace.sources.with_overlay(contents),
        ..workspace.clone()
    };
    // A stack cannot be shared between threads, so each check takes what it needs of one.
    let checks: Vec<_> = targets
        .into_iter()
        .map(|index| {
            let it = &all[index];
            let before = (it.unread.len(), entries(&it.stack));
            (index, &it.target, &it.environment, before)
        })
        .collect();
    let harmed = checks.into_par_iter().filter_map(|check| {
        let (index, target, environment, (unread, entries)) = check;
        let reading = engines::read(&edited.within(environment), target);
        let is_kept = reading.stack.is_some_and(|after| orders(&after, &entries));
        (reading.unread.len() > unread || !is_kept).then_some(index)
    });
    harmed.collect()
}

/// The addresses at both ends of every entry of `depends_on`.
fn entries(stack: &Stack) -> Vec<[Arc<str>; 2]> {
    let graph = &stack.graph;
    graph
        .edge_references()
        .filter(|edge| edge.weight().reason == Reason::DependsOn && edge.weight().gap.is_none())
        .map(|edge| [edge.source(), edge.target()].map(|it| graph[it].address.clone()))
        .collect()
}

/// The edits add no edge, so if all these pairs are still ordered, the order is the same.
fn orders(stack: &Stack, pairs: &[[Arc<str>; 2]]) -> bool {
    let graph = &stack.graph;
    // A module comes before its parts, which share its address.
    let nodes = graph.node_indices().rev();
    let nodes: FxHashMap<_, _> = nodes.map(|it| (&graph[it].address, it)).collect();
    let ends = |[from, to]: &[Arc<str>; 2]| Some((*nodes.get(from)?, *nodes.get(to)?));
    let Some(pairs) = pairs.iter().map(ends).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let is_declared = |edge: &Edge| edge.gap.is_none() && edge.reason != Reason::State;
    !Reach::new(graph, is_declared)
        .answer(&pairs)
        .contains(&false)
}
