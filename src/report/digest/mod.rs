//! The short form of the findings, for the terminal and for Markdown.
//!
//! Findings that one edit repairs, or that lack one prerequisite, stand together in a bundle. Each
//! edit is shown once, and so is each note that several bundles have.

mod bundles;
mod facts;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::bundles::{Draft, Standing};
pub use self::facts::Fact;
use super::{Contents, evidence, wire, words};
use crate::engines::terraform::advice::{APPLY_FIRST, MIXED_APPLY};

/// These hold for whole kinds of fix, so no finding points at them.
const GENERAL_CAVEATS: [&str; 2] = [MIXED_APPLY, APPLY_FIRST];
const MOST_FOOTNOTES: usize = 15;
const MOST_CAVEATS: usize = 6;
const MOST_EDITS: usize = 8;

pub struct Digest {
    /// In the order of their first findings.
    pub bundles: Vec<Bundle>,
    /// What stands once, at the end.
    pub closing: Vec<Fact>,
}

#[derive(Serialize)]
pub struct Bundle {
    /// There is at least one.
    pub members: Vec<Member>,
    pub fixes: Vec<ShownFix>,
    /// What follows the fixes: their caveats, and a count of those that are not shown.
    pub facts: Vec<Fact>,
}

#[derive(Serialize)]
pub struct Member {
    /// Its place among the report's groups.
    pub index: usize,
    /// Without those that an earlier member states.
    pub facts: Vec<Fact>,
}

#[derive(Serialize)]
pub struct ShownFix {
    pub label: String,
    pub fix: Arc<wire::Fix>,
    /// Of the edits that no earlier fix shows.
    pub diff: evidence::Diff,
}

impl Digest {
    pub fn of(contents: &Contents) -> Self {
        let drafts = bundles::gather(contents);
        let footnotes = footnotes(contents, &drafts);
        let bundles = drafts
            .iter()
            .map(|draft| bundle(contents, draft, &footnotes))
            .collect();
        let numbered = footnotes.iter().zip(1..);
        let mut closing: Vec<_> = numbered
            .map(|(&text, number)| Fact::prose(format!("note {number}"), text))
            .collect();
        for caveat in GENERAL_CAVEATS {
            let has_it = |group: &wire::Group| group.caveats.iter().any(|it| it == caveat);
            if contents.shown().iter().any(has_it) {
                closing.push(Fact::prose("note", caveat));
            }
        }
        Self { bundles, closing }
    }
}

fn caveats<'a>(draft: &Draft<'a>) -> Vec<&'a str> {
    let mut seen = FxHashSet::default();
    let all = draft.shown.iter().flat_map(|it| &it.repair.wire.caveats);
    all.map(String::as_str)
        .filter(|caveat| !GENERAL_CAVEATS.contains(caveat) && seen.insert(*caveat))
        .take(MOST_CAVEATS)
        .collect()
}

/// The remarks and caveats that more than one bundle has.
fn footnotes<'a>(contents: &'a Contents, drafts: &[Draft<'a>]) -> Vec<&'a str> {
    let mut first_use = FxHashMap::default();
    let mut footnotes = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let groups = draft.members.iter().map(|it| &contents.shown()[it.0]);
        let remarks = groups.flat_map(|group| &group.remarks).map(String::as_str);
        for text in remarks.chain(caveats(draft)) {
            let is_repeated = *first_use.entry(text).or_insert(index) != index;
            if is_repeated && footnotes.len() < MOST_FOOTNOTES && !footnotes.contains(&text) {
                footnotes.push(text);
            }
        }
    }
    footnotes
}

fn notes<'a>(texts: impl IntoIterator<Item = &'a str>, footnotes: &[&str]) -> Vec<Fact> {
    let (mut facts, mut pointers) = (Vec::new(), Vec::new());
    for text in texts {
        match footnotes.iter().position(|footnote| *footnote == text) {
            Some(index) => pointers.push(format!("note {}", index + 1)),
            None => facts.push(Fact::prose("note", text)),
        }
    }
    if !pointers.is_empty() {
        let pointers = words::list(&pointers, MOST_FOOTNOTES);
        facts.push(Fact::prose("see", format!("{pointers} at the end")));
    }
    facts
}

fn bundle(contents: &Contents, draft: &Draft<'_>, footnotes: &[&str]) -> Bundle {
    let mut stated = FxHashSet::default();
    let member = |&(index, standing): &(usize, Standing)| {
        let group = &contents.shown()[index];
        let mut facts = facts::of(contents, index, standing);
        facts.extend(notes(group.remarks.iter().map(String::as_str), footnotes));
        facts.retain(|fact| stated.insert(fact.clone()));
        stated.insert(facts::subject(group));
        Member { index, facts }
    };
    let repairs_all = draft.members.len() > 1 && draft.shown.len() == 1 && draft.rest.is_empty();
    let fixes = draft.shown.iter().map(|shown| {
        let fix = shown.repair.wire.clone();
        let mut label = words::fix_label(fix.applicability).to_owned();
        if repairs_all {
            label += &format!(
                " for these {}",
                words::count(draft.members.len(), "finding")
            );
        }
        let diff = evidence::Diff::of(&contents.sources, &shown.new_edits, MOST_EDITS);
        ShownFix { label, fix, diff }
    });
    let mut facts = notes(caveats(draft), footnotes);
    if draft.shown.iter().any(bundles::Shown::is_partial) {
        facts.insert(0, Fact::prose("note", "Its other edits are shown above."));
    }
    facts.extend(rest(&draft.rest));
    Bundle {
        members: draft.members.iter().map(member).collect(),
        fixes: fixes.collect(),
        facts,
    }
}

/// Counts the fixes that are not shown, and says where to find them.
fn rest(rest: &[wire::Applicability]) -> Option<Fact> {
    let kinds = [
        (wire::Applicability::Safe, "in the patch"),
        (wire::Applicability::Unsafe, "unsafe"),
        (wire::Applicability::Advice, "by hand, in --format json"),
    ];
    let counts: Vec<_> = kinds
        .into_iter()
        .map(|(kind, place)| (rest.iter().filter(|it| **it == kind).count(), place))
        .filter(|(number, _)| *number > 0)
        .map(|(number, place)| format!("{} {place}", words::digits(number)))
        .collect();
    (!counts.is_empty()).then(|| Fact::prose("more fixes", words::list(&counts, kinds.len())))
}
