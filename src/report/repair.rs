//! Fixes as reports carry them: each converted once, with edits that repeat nothing of the file.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{evidence, wire};
use crate::base::excerpt;
use crate::base::source::{Sources, Span};
use crate::finding::{Alternative, Edit, Fix, Snippet};

/// A finding's diff shows no more edits than this.
const MOST_EDITS_SHOWN: usize = 12;

#[derive(Debug)]
pub struct Repair {
    pub wire: Arc<wire::Fix>,
    original: Arc<Fix>,
    diff: OnceLock<String>,
}

impl Repair {
    /// Empty for advice.
    pub fn diff(&self, sources: &Sources) -> &str {
        self.diff
            .get_or_init(|| evidence::diff(sources, self.edits(), MOST_EDITS_SHOWN))
    }

    pub fn edits(&self) -> &[Edit] {
        &self.original.edits
    }
}

pub struct Repairs<'a> {
    sources: &'a Sources,
    by_identity: FxHashMap<*const Fix, Arc<Repair>>,
    /// Roots that share a module each plan its fix. Equal ones become one.
    by_content: FxHashMap<Arc<wire::Fix>, Arc<Repair>>,
}

impl<'a> Repairs<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self {
            sources,
            by_identity: FxHashMap::default(),
            by_content: FxHashMap::default(),
        }
    }

    /// Equal fixes give the same allocation.
    pub fn convert(&mut self, fix: &Arc<Fix>) -> Arc<Repair> {
        let shared = self.by_identity.entry(Arc::as_ptr(fix)).or_insert_with(|| {
            let new = |wire: &Arc<wire::Fix>| {
                Arc::new(Repair {
                    wire: wire.clone(),
                    original: fix.clone(),
                    diff: OnceLock::new(),
                })
            };
            self.by_content
                .entry(Arc::new(convert(self.sources, fix)))
                .or_insert_with_key(new)
                .clone()
        });
        shared.clone()
    }
}

fn convert(sources: &Sources, fix: &Fix) -> wire::Fix {
    let snippet = |Snippet { language, code }: &Snippet| wire::Snippet {
        language,
        code: code.clone(),
    };
    let alternative = |Alternative {
                           summary,
                           snippet: code,
                       }: &Alternative| wire::Alternative {
        summary: summary.clone(),
        snippet: snippet(code),
    };
    wire::Fix {
        applicability: fix.applicability.into(),
        summary: fix.summary.clone(),
        edits: fix
            .edits
            .iter()
            .flat_map(|edit| minimal(sources, edit))
            .collect(),
        snippet: fix.snippet.as_ref().map(snippet),
        alternative: fix.alternative.as_ref().map(alternative),
        caveats: fix.caveats.clone(),
    }
}

/// A program applies these, so nothing can be withheld from them. They leave out what the edit
/// carries over instead.
fn minimal(sources: &Sources, edit: &Edit) -> Vec<wire::Edit> {
    let file = sources.file(edit.span.file);
    let (old, new) = (file.slice(edit.span), edit.text.as_str());
    let changes = match new.split_once(old) {
        Some((before, after)) if !old.is_empty() => {
            vec![(0..0, before.into()), (old.len()..old.len(), after.into())]
        }
        _ if excerpt::carries_secret(old, new) => changed_words(old, new),
        _ => vec![(0..old.len(), new.into())],
    };
    let to_wire = |(range, text): (Range<usize>, String)| {
        let start = edit.span.start as usize;
        let span = Span::new(file.id, start + range.start..start + range.end);
        wire::Edit {
            location: wire::Location::of_span(sources, span),
            start_byte: span.start,
            end_byte: span.end,
            text,
        }
    };
    changes
        .into_iter()
        .filter(|(range, text)| !range.is_empty() || !text.is_empty())
        .map(to_wire)
        .collect()
}

/// Ranges of the old text, each with what takes its place.
fn changed_words(old: &str, new: &str) -> Vec<(Range<usize>, String)> {
    let [old, new] = [old, new].map(words);
    let (mut changes, mut start) = (Vec::new(), 0);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = operation.as_tag_tuple();
        let end = start + old[removed].iter().map(|word| word.len()).sum::<usize>();
        if tag != DiffTag::Equal {
            changes.push((start..end, new[added].concat()));
        }
        start = end;
    }
    changes
}

/// Runs of letters and digits, and every other character on its own.
fn words(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(|character: char| !character.is_alphanumeric());
    let words = pieces.flat_map(|piece| {
        let (word, separator) = piece.split_at(
            piece
                .trim_end_matches(|it: char| !it.is_alphanumeric())
                .len(),
        );
        [word, separator]
    });
    words.filter(|word| !word.is_empty()).collect()
}
