//! Fixes as reports carry them: each converted once, with edits that repeat nothing of the file.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{secrets, wire};
use crate::fix::{Edit, Fix, Snippet};
use crate::source::{Sources, Span};

pub struct Repairs<'a> {
    sources: &'a Sources,
    by_identity: FxHashMap<*const Fix, Arc<wire::Fix>>,
    /// Roots that share a module each plan its fix. Equal ones become one.
    by_content: rustc_hash::FxHashSet<Arc<wire::Fix>>,
}

impl<'a> Repairs<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, by_identity: FxHashMap::default(), by_content: Default::default() }
    }

    /// Equal fixes give the same allocation.
    pub fn convert(&mut self, fix: &Arc<Fix>) -> Arc<wire::Fix> {
        let shared = self.by_identity.entry(Arc::as_ptr(fix)).or_insert_with(|| {
            let fresh = Arc::new(convert(self.sources, fix));
            self.by_content.get(&fresh).cloned().unwrap_or_else(|| {
                self.by_content.insert(fresh.clone());
                fresh
            })
        });
        shared.clone()
    }
}

fn convert(sources: &Sources, fix: &Fix) -> wire::Fix {
    let snippet = |Snippet { language, code }: &Snippet| wire::Snippet { language, code: secrets::mask_text(code) };
    let alternative = |(summary, code): &(String, Snippet)| wire::Alternative {
        summary: secrets::mask_text(summary),
        snippet: snippet(code),
    };
    wire::Fix {
        applicability: fix.applicability.into(),
        summary: secrets::mask_text(&fix.summary),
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
