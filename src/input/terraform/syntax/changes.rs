//! Finds the top-level blocks that a trial edit changes, and parses as little else as it can.

use std::iter;
use std::sync::Arc;

use super::lower::{self, Spans};
use super::{Block, Dialect, ParsedFile, configuration, normalize};
use crate::source::{SourceFile, Span};

/// Texts are compared this many bytes at a time.
const CHUNK: usize = 16;

/// A run of blocks, as they were and as they are.
struct Reparsed<'a> {
    /// The index of the first in the old file.
    first: usize,
    replaced: &'a [Block],
    blocks: Box<[Block]>,
    dialect: Dialect,
}

/// The changed blocks, each with the index of the one that it replaces. `None` if the new text cannot be read, or
/// has another number of blocks.
pub fn changed_blocks(old: &ParsedFile, new: &Arc<SourceFile>) -> Option<Vec<(usize, Block)>> {
    let whole = || {
        let ParsedFile { body, dialect, .. } = configuration(new, Spans::From(new.id, 0)).ok()?;
        Some(Reparsed { first: 0, replaced: &old.body.blocks, blocks: body.blocks, dialect })
    };
    let Reparsed { first, replaced, blocks, dialect } = middle(old, new).or_else(whole)?;
    if replaced.len() != blocks.len() {
        return None;
    }
    // The dialect decides how the same text is read. In JSON, a header is only the innermost key.
    let is_same = |before: &Block, after: &Block| {
        (old.dialect, &before.kind, &before.labels) == (dialect, &after.kind, &after.labels)
            && old.source.slice(extent(before)) == new.slice(extent(after))
    };
    let pairs = (first..).zip(replaced.iter().zip(blocks));
    Some(pairs.filter(|(_, (before, after))| !is_same(before, after)).map(|(at, (_, after))| (at, after)).collect())
}

fn extent(block: &Block) -> Span {
    Span { end: block.braces.end, ..block.header }
}

/// From the first difference to the last.
fn middle<'a>(old: &'a ParsedFile, new: &SourceFile) -> Option<Reparsed<'a>> {
    if old.dialect != Dialect::Current {
        return None;
    }
    let (before, after) = (old.source.text.as_bytes(), new.text.as_bytes());
    let same_start =
        CHUNK * iter::zip(before.chunks_exact(CHUNK), after.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count();
    let tails = iter::zip(before[same_start..].rchunks_exact(CHUNK), after[same_start..].rchunks_exact(CHUNK));
    let same_end = CHUNK * tails.take_while(|(a, b)| a == b).count();
    let blocks = &old.body.blocks;
    let (head, rest) = blocks.split_at(blocks.partition_point(|block| (block.braces.end as usize) < same_start));
    let (replaced, tail) =
        rest.split_at(rest.partition_point(|block| block.header.start as usize <= before.len() - same_end));
    let start = head.last().map_or(0, |block| block.braces.end as usize);
    let end = after.len() - tail.first().map_or(0, |block| before.len() - block.header.start as usize);
    // Only whole lines read the same on their own as in the file.
    let is_whole = |text: &&str| (start == 0 || text.starts_with(['\r', '\n'])) && text.ends_with('\n');
    let edited = new.text.get(start..end).filter(is_whole)?;
    let body = lower::file(edited, Spans::From(new.id, start)).ok().filter(|body| body.attributes.is_empty())?;
    let blocks = normalize::configuration(body, old.dialect).ok()?.blocks;
    Some(Reparsed { first: head.len(), replaced, blocks, dialect: old.dialect })
}

#[cfg(test)]
mod tests {
    use super::super::{Parser, show};
    use super::*;
    use crate::source::Sources;

    const BLOCK: &str = "resource \"a\" \"b\" {\n  c = [for k, v in f(x[0]) : \"${k}%{if !v}-%{endif}\" if v]\n  d {\n    e = { g = a.b ? 1 : -2 }\n  }\n}\n\n";

    #[test]
    fn an_insertion_anywhere_changes_what_a_whole_parse_shows() {
        let (sources, text) = (Sources::new(".".as_ref()).unwrap(), BLOCK.repeat(3));
        let old = Parser::default().configuration(&sources.add("a.tf", text.clone().into())).unwrap();
        let mut changes = 0;
        for at in 0..=text.len() {
            for insertion in ["\n", "# ", "/*", "\n  z = 1\n", "}", "x", "\nlocals {}\n"] {
                let new = sources.add("a.tf", [&text[..at], insertion, &text[at..]].concat().into());
                let whole = Parser::default().configuration(&new).ok().filter(|whole| whole.body.blocks.len() == 3);
                let patched = changed_blocks(&old, &new).map(|changed| {
                    assert!(changed.len() <= 1, "{insertion:?} at {at}");
                    changes += changed.len();
                    let mut body = old.body.clone();
                    changed.into_iter().for_each(|(index, block)| body.blocks[index] = block);
                    show::body(&body)
                });
                assert_eq!(patched, whole.map(|whole| show::body(&whole.body)), "{insertion:?} at {at}");
            }
        }
        assert!(changes > 100);
    }
}
