//! The files that `generate` blocks write beside a unit's module.

use std::path::PathBuf;
use std::sync::Arc;

use super::config::Config;
use super::file::Setting;
use super::reader::Reader;
use crate::base::source::{SourceFile, Span};
use crate::engines::terraform::functions::clean_path;
use crate::engines::terraform::syntax::{self, Block, ParsedFile};
use crate::model::{GapKind, Name};

/// What one block does.
pub struct Generated {
    /// Relative to the module.
    pub path: String,
    pub action: Action,
    pub at: Span,
}

pub enum Action {
    Write { text: Name, overwrites: bool },
    Remove,
}

pub fn all(reader: &Reader<'_>, config: &Config) -> Vec<Generated> {
    let read = |Setting { value, at }: &Setting| {
        let Some(path) = value.get("path").as_str() else {
            report(reader, *at, "a generated file");
            return None;
        };
        let action = if value.get("disable").as_bool() == Some(true) {
            let removes = value.get("if_disabled").as_str() == Some("remove");
            removes.then_some(Action::Remove)?
        } else {
            Action::Write {
                text: value.get("contents").to_name()?,
                overwrites: value.get("if_exists").as_str() != Some("skip"),
            }
        };
        Some(Generated {
            path: clean_path(path),
            action,
            at: *at,
        })
    };
    config.generate.values().filter_map(read).collect()
}

/// Whether more is generated than providers and a backend.
pub fn has_resources(config: &Config) -> bool {
    let blocks = config.generate.values();
    let mut texts = blocks.filter_map(|it| it.value.get("contents").to_name());
    texts.any(|text| text.raw().contains("resource \"") || text.raw().contains("module \""))
}

/// The Terraform files that are copied as they are.
pub fn originals(reader: &Reader<'_>, config: &Config) -> Vec<PathBuf> {
    let texts = config.generate.values().map(|it| it.value.get("contents"));
    let originals = texts.filter_map(|text| original(reader, text.as_str()?));
    originals.map(|file| file.path.clone()).collect()
}

fn original(reader: &Reader<'_>, text: &str) -> Option<Arc<SourceFile>> {
    let notes = reader.notes.borrow();
    notes.texts.iter().find(|file| file.text == text).cloned()
}

/// A copy of a Terraform file is that file, so that findings and patches point there.
pub fn configuration(
    reader: &Reader<'_>,
    path: &str,
    text: &Name,
    at: Span,
) -> Option<Arc<ParsedFile>> {
    let parsed = |file| reader.workspace.parser.configuration(&file).ok();
    let copied = original(reader, text.raw()).and_then(parsed);
    copied.or_else(|| parse(reader, path, text, at).map(Arc::new))
}

/// What cannot be parsed leaves a gap. All places in the result lie in the `generate` block.
pub fn parse(reader: &Reader<'_>, path: &str, text: &Name, at: Span) -> Option<ParsedFile> {
    let source = reader.workspace.sources.file(at.file);
    // No block starts where the label does, so no patch takes the `generate` block for its own.
    let label = source.slice(at).find('"').unwrap_or(0) as u32;
    let label = Span {
        start: at.start + label,
        ..at
    };
    let parse = |text: &str| syntax::generated(path, text, &source, label).ok();
    let whole = parse(text.raw()).or_else(|| parse(&with_unknowns_quoted(text.raw())));
    let mut file = whole.or_else(|| {
        report(reader, at, &format!("the generated {path}"));
        parse(&with_unknowns_quoted(&without_unknown_blocks(text.raw())))
    })?;
    for block in &mut file.body.blocks {
        block.header = written_header(&source, at, block).unwrap_or(label);
    }
    Some(file)
}

fn report(reader: &Reader<'_>, at: Span, what: &str) {
    let remedy = "Its text is not known, or is no valid Terraform. Check it with `terragrunt \
        render`, or audit a plan.";
    reader.gap(GapKind::UnreadFile, at, what, remedy);
}

/// The first line after `from` that spells out the header of a block.
fn written_header(source: &SourceFile, from: Span, block: &Block) -> Option<Span> {
    let labels: String = block.labels.iter().map(|it| format!(" \"{it}\"")).collect();
    let header = format!("{}{labels}", block.kind);
    let rest = source
        .text
        .get(from.end as usize..)
        .filter(|_| !labels.is_empty())?;
    let start = from.end as usize + rest.find(&header)?;
    Some(Span::new(source.id, start..start + header.len()))
}

/// An unknown or secret part outside a string, as in `port = ${…}`, is an expression of its own.
fn with_unknowns_quoted(text: &str) -> String {
    let mut quoted = String::new();
    let (mut in_string, mut is_escaped, mut in_unknown) = (false, false, false);
    for character in text.chars().chain(['\n']) {
        let is_bare = !in_string && is_hidden(character);
        if is_bare != in_unknown {
            quoted.push('"');
            in_unknown = is_bare;
        }
        quoted.push(character);
        match character {
            '"' if !is_escaped => in_string = !in_string,
            '\n' => in_string = false,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    quoted
}

/// An unknown part that starts a line stands for whole blocks, as an undecided `%{ if }` does.
fn without_unknown_blocks(text: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines
        .map(|line| line.trim_start_matches(is_hidden))
        .collect()
}

/// Whether a character is a piece of an unknown or of a secret.
fn is_hidden(character: char) -> bool {
    !character.is_ascii() && Name::from(character.to_string()).known().is_none()
}
