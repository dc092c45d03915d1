//! Reads a trial edit by parsing only the blocks that it touches.

use std::ops::Range;

use super::lower::Spans;
use super::{Block, Body, Dialect, Expr, ExprKind, ParsedFile, Step, TemplatePart, lower, normalize};
use crate::source::{FileId, SourceFile, Span};

/// The new body, and which of its blocks were parsed. `None` if the file has to be parsed as a whole.
pub fn reparse(old: &ParsedFile, new: &SourceFile) -> Option<(Body, Range<usize>)> {
    let (before, after) = (old.source.text.as_bytes(), new.text.as_bytes());
    let same_start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let tails = before[same_start..].iter().rev().zip(after[same_start..].iter().rev());
    let same_from = before.len() - tails.take_while(|(a, b)| a == b).count();
    let blocks = &old.body.blocks;
    let (head, rest) = blocks.split_at(blocks.partition_point(|block| (block.braces.end as usize) < same_start));
    let tail = &rest[rest.partition_point(|block| block.header.start as usize <= same_from)..];
    let growth = after.len() as i64 - before.len() as i64;
    let start = head.last().map_or(0, |block| block.braces.end as usize);
    let end = tail.first().map_or(after.len(), |block| (i64::from(block.header.start) + growth) as usize);
    // Only whole lines read the same on their own as in the file.
    let is_whole = |text: &&str| (start == 0 || text.starts_with(['\r', '\n'])) && text.ends_with('\n');
    let edited = new.text.get(start..end).filter(is_whole).filter(|_| old.dialect == Dialect::Current)?;
    let middle = lower::file(edited, Spans::From(new.id, start)).ok().filter(|body| body.attributes.is_empty())?;
    let middle = normalize::configuration(middle, old.dialect).ok()?;
    let moved = |by| {
        move |block: &Block| {
            let mut block = block.clone();
            Move { file: new.id, by }.block(&mut block);
            block
        }
    };
    let parsed = head.len()..head.len() + middle.blocks.len();
    let blocks = head.iter().map(moved(0)).chain(middle.blocks).chain(tail.iter().map(moved(growth))).collect();
    Some((Body { blocks, ..Body::default() }, parsed))
}

/// Moves every span of a tree into another file.
#[derive(Clone, Copy)]
struct Move {
    file: FileId,
    by: i64,
}

impl Move {
    fn span(self, span: &mut Span) {
        let shift = |offset: u32| (i64::from(offset) + self.by) as u32;
        *span = Span { file: self.file, start: shift(span.start), end: shift(span.end) };
    }

    fn block(self, block: &mut Block) {
        self.span(&mut block.header);
        self.span(&mut block.braces);
        for attribute in &mut block.body.attributes {
            self.span(&mut attribute.name_span);
            self.expr(&mut attribute.value);
        }
        block.body.blocks.iter_mut().for_each(|inner| self.block(inner));
    }

    fn all<'a>(self, exprs: impl IntoIterator<Item = &'a mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(self, expr: &mut Expr) {
        self.span(&mut expr.span);
        match &mut expr.kind {
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) => {}
            ExprKind::Template(parts) => self.parts(parts),
            ExprKind::List(items) | ExprKind::Hidden(items) | ExprKind::Call { arguments: items, .. } => {
                self.all(items)
            }
            ExprKind::Object(entries) => self.all(entries.iter_mut().flat_map(|(key, value)| [key, value])),
            ExprKind::Path(_, steps) => self.steps(steps),
            ExprKind::Access(base, steps) => {
                self.expr(base);
                self.steps(steps);
            }
            ExprKind::Not(operand) | ExprKind::Negate(operand) => self.expr(operand),
            ExprKind::Binary(_, operands) => self.all(&mut **operands),
            ExprKind::Conditional(parts) => self.all(&mut **parts),
            ExprKind::For(each) => {
                self.all([&mut each.over.collection, &mut each.value]);
                self.all(each.key.iter_mut().chain(&mut each.condition));
            }
        }
    }

    fn steps(self, steps: &mut [Step]) {
        self.all(
            steps.iter_mut().filter_map(|step| if let Step::Index(index) = step { Some(&mut **index) } else { None }),
        );
    }

    fn parts(self, parts: &mut [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Value(value) => self.expr(value),
                TemplatePart::If { condition, then, otherwise } => {
                    self.expr(condition);
                    self.parts(then);
                    self.parts(otherwise);
                }
                TemplatePart::For { over, body } => {
                    self.expr(&mut over.collection);
                    self.parts(body);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Parser;
    use super::*;
    use crate::source::Sources;

    const BLOCK: &str = "resource \"a\" \"b\" {\n  c = [for k, v in f(x[0]) : \"${k}%{if !v}-%{endif}\" if v]\n  d {\n    e = { g = a.b ? 1 : -2 }\n  }\n}\n\n";

    #[test]
    fn an_insertion_anywhere_reads_as_a_whole_parse_does() {
        let (sources, text) = (Sources::new(".".as_ref()).unwrap(), BLOCK.repeat(3));
        let old = Parser::default().configuration(&sources.add("a.tf", text.clone().into())).unwrap();
        let mut reused = 0;
        for at in 0..=text.len() {
            for insertion in ["\n", "# ", "/*", "\n  z = 1\n", "}"] {
                let new = sources.add("a.tf", [&text[..at], insertion, &text[at..]].concat().into());
                if let Some((body, _)) = reparse(&old, &new) {
                    let whole = Parser::default().configuration(&new).unwrap();
                    assert_eq!(format!("{body:?}"), format!("{:?}", whole.body), "{insertion:?} at {at}");
                    reused += 1;
                }
            }
        }
        assert!(reused > 100);
    }
}
