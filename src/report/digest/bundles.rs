//! Decides which findings stand together, and which of their fixes are shown.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::Span;
use crate::finding::Edit;
use crate::report::Contents;
use crate::report::repair::Repair;
use crate::report::wire::{Applicability, Group, Verdict};

/// Of more fixes than this, only the first is shown: the patch has the others.
const MOST_FIXES: usize = 2;
/// No patch has these.
const MOST_PIECES_OF_ADVICE: usize = 3;

/// A bundle, before it is put into words.
#[derive(Default)]
pub struct Draft<'a> {
    /// Places among the report's groups.
    pub members: Vec<(usize, Standing)>,
    pub shown: Vec<Shown<'a>>,
    /// One for each fix of the members that the bundle does not show.
    pub rest: Vec<Applicability>,
}

/// Why a finding is in its bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    First,
    /// The bundle shows its fix.
    SameFix,
    /// An earlier member lacks the same prerequisite, by the same rule.
    SameLack,
}

pub struct Shown<'a> {
    pub repair: &'a Repair,
    /// Those that no earlier fix shows.
    pub new_edits: Vec<Edit>,
}

impl Shown<'_> {
    pub fn is_partial(&self) -> bool {
        self.new_edits.len() < self.repair.edits().len()
    }
}

/// What is shown only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Piece<'a> {
    Edit(Span, &'a str, Applicability),
    Advice(*const Repair),
}

/// Findings that differ only in who lacks the prerequisite, and for what.
#[derive(PartialEq, Eq, Hash)]
struct Lack<'a> {
    root: &'a str,
    rule: &'static str,
    verdict: Verdict,
    prerequisite: &'a str,
}

/// The bundle that shows each piece.
type Places<'a> = FxHashMap<Piece<'a>, usize>;

pub fn gather(contents: &Contents) -> Vec<Draft<'_>> {
    let mut drafts: Vec<Draft<'_>> = Vec::new();
    let mut places = Places::default();
    let mut by_lack = FxHashMap::default();
    for (index, group) in contents.shown().iter().enumerate() {
        let repairs = &contents.evidence[index].repairs;
        let lack = lack(group);
        let same_lack = lack.as_ref().and_then(|lack| by_lack.get(lack).copied());
        let bundle = same_lack
            .or_else(|| place(repairs.first()?, &places))
            .unwrap_or_else(|| {
                drafts.push(Draft {
                    shown: show(repairs, drafts.len(), &mut places),
                    ..Draft::default()
                });
                drafts.len() - 1
            });
        let standing = match same_lack {
            Some(_) => Standing::SameLack,
            None if drafts[bundle].members.is_empty() => Standing::First,
            None => Standing::SameFix,
        };
        drafts[bundle].members.push((index, standing));
        if let Some(lack) = lack {
            by_lack.entry(lack).or_insert(bundle);
        }
    }
    for draft in &mut drafts {
        let members = draft.members.iter();
        let repairs = members.flat_map(|&(index, _)| &contents.evidence[index].repairs);
        let shown = draft.shown.iter().flat_map(|shown| pieces(shown.repair));
        let shown: FxHashSet<_> = shown.collect();
        let rest = unshown(repairs, |piece| shown.contains(piece));
        draft.rest = rest.map(|repair| repair.wire.applicability).collect();
    }
    drafts
}

/// Only where the patch has the fix. Advice would be lost in another's bundle.
fn lack(group: &Group) -> Option<Lack<'_>> {
    if group.fixes.first()?.edits.is_empty() {
        return None;
    }
    Some(Lack {
        root: group.roots.first()?,
        rule: group.rule,
        verdict: group.verdict,
        prerequisite: &group.prerequisite.as_ref()?.name,
    })
}

/// One for each edit, in their order, or one for advice.
fn pieces(repair: &Repair) -> Vec<Piece<'_>> {
    if repair.edits().is_empty() {
        return vec![Piece::Advice(repair)];
    }
    let edits = repair.edits().iter();
    edits
        .map(|edit| Piece::Edit(edit.span, &edit.text, repair.wire.applicability))
        .collect()
}

/// The last bundle that shows a piece of a fix, if all its pieces are shown.
fn place(repair: &Repair, places: &Places<'_>) -> Option<usize> {
    let pieces = pieces(repair);
    let bundles = pieces.iter().map(|piece| places.get(piece).copied());
    bundles.collect::<Option<Vec<_>>>()?.into_iter().max()
}

/// Each once: roots that share a module have one edit, in words of their own.
fn unshown<'a>(
    repairs: impl Iterator<Item = &'a Arc<Repair>>,
    is_shown: impl Fn(&Piece<'a>) -> bool,
) -> impl Iterator<Item = &'a Repair> {
    let mut seen = FxHashSet::default();
    repairs.map(Arc::as_ref).filter(move |repair| {
        let known = seen.len();
        let pieces = pieces(repair).into_iter();
        seen.extend(pieces.filter(|piece| !is_shown(piece)));
        seen.len() > known
    })
}

fn show<'a>(repairs: &'a [Arc<Repair>], bundle: usize, places: &mut Places<'a>) -> Vec<Shown<'a>> {
    let mut chosen: Vec<_> = unshown(repairs.iter(), |piece| places.contains_key(piece))
        .take(MOST_PIECES_OF_ADVICE)
        .collect();
    if chosen.len() > MOST_FIXES && !chosen[0].edits().is_empty() {
        chosen.truncate(1);
    }
    let mut shown = Vec::new();
    for repair in chosen {
        let pieces = pieces(repair);
        let new_edits = repair.edits().iter().zip(&pieces);
        let new_edits = new_edits.filter(|(_, piece)| !places.contains_key(piece));
        shown.push(Shown {
            repair,
            new_edits: new_edits.map(|(edit, _)| edit.clone()).collect(),
        });
        for piece in pieces {
            places.entry(piece).or_insert(bundle);
        }
    }
    shown
}
