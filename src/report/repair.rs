//! Fixes as reports carry them: each converted once, with edits that repeat nothing of the file.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{evidence, secrets, wire};
use crate::fix::{Edit, Fix, Snippet};
use crate::source::{Sources, Span};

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
        self.diff.get_or_init(|| evidence::diff(sources, &self.original.edits, MOST_EDITS_SHOWN))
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
        Self { sources, by_identity: FxHashMap::default(), by_content: FxHashMap::default() }
    }

    /// Equal fixes give the same allocation.
    pub fn convert(&mut self, fix: &Arc<Fix>) -> Arc<Repair> {
        let shared = self.by_identity.entry(Arc::as_ptr(fix)).or_insert_with(|| {
            let new = |wire: &Arc<wire::Fix>| {
                Arc::new(Repair { wire: wire.clone(), original: fix.clone(), diff: OnceLock::new() })
            };
            self.by_content.entry(Arc::new(convert(self.sources, fix))).or_insert_with_key(new).clone()
        });
        shared.clone()
    }
}

fn convert(sources: &Sources, fix: &Fix) -> wire::Fix {
    let snippet = |Snippet { language, code }: &Snippet| wire::Snippet { language, code: secrets::mask_text(code) };
    let alternative =
        |(summary, code): &(String, Snippet)| wire::Alternative { summary: summary.clone(), snippet: snippet(code) };
    wire::Fix {
        applicability: fix.applicability.into(),
        summary: fix.summary.clone(),
        edits: fix.edits.iter().flat_map(|edit| minimal(sources, edit)).collect(),
        snippet: fix.snippet.as_ref().map(snippet),
        alternative: fix.alternative.as_ref().map(alternative),
        caveats: fix.caveats.clone(),
    }
}

/// A program applies these, so they cannot be masked. An edit that wraps a value becomes two insertions around it.
fn minimal(sources: &Sources, edit: &Edit) -> Vec<wire::Edit> {
    let file = sources.file(edit.span.file);
    let Span { start, end, .. } = edit.span;
    let parts = match edit.text.split_once(file.slice(edit.span)) {
        Some((before, after)) if start < end => vec![(start, start, before), (end, end, after)],
        _ => vec![(start, end, edit.text.as_str())],
    };
    let changes = parts.into_iter().filter(|(start, end, text)| start < end || !text.is_empty());
    changes
        .map(|(start, end, text)| wire::Edit {
            location: wire::Location::of_span(sources, Span { start, end, ..edit.span }),
            start_byte: start,
            end_byte: end,
            text: text.to_owned(),
        })
        .collect()
}
