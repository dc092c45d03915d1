//! The program behind a preview: where it declares each resource, and how to add a dependency.
//!
//! It is parsed, never run. A preview may be older than the program, so a position in it counts only
//! if the call there has the resource's class and name.

mod declaration;
mod layout;
mod lines;
mod locate;
mod options;
mod scope;
mod script;
mod tree;
mod yaml;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::declaration::Declaration;
pub use self::locate::{Located, locate};
use self::script::Script;
use super::language::{Awaited, Language};
use crate::base::source::{SourceFile, Span};
use crate::finding::Edit;

/// Larger programs are bundles or generated ones.
const MAX_PROGRAM_BYTES: usize = 2 << 20;

/// How many calls back the search goes for the one that a comment stands in.
const MAX_NESTED_CALLS: usize = 256;

/// One file of a program.
pub struct Program {
    pub file: Arc<SourceFile>,
    pub language: Language,
    /// In the order in which they start.
    pub declarations: Vec<Declaration>,
    /// For TypeScript, JavaScript and Python.
    script: Option<Script>,
    by_header: FxHashMap<Span, usize>,
}

/// How one declaration can name another.
#[derive(Clone)]
pub struct Reference {
    pub variable: String,
    pub awaited: Awaited,
    /// Gives the resource its variable, where it has none yet.
    pub naming: Option<Edit>,
}

/// Why a dependency cannot be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Programs in this language are not edited.
    Language,
    DeclaredLater,
    OutOfScope,
    UnclearOptions,
    AlreadyThere,
}

pub struct Comment<'a> {
    pub line: u32,
    /// Without its markers.
    pub text: &'a str,
    /// The headers of the declarations that it stands in or directly above.
    pub headers: Vec<Span>,
}

impl Program {
    /// `None` if the file is in no known language, or does not parse.
    pub fn parse(file: Arc<SourceFile>) -> Option<Self> {
        let language = Language::of_file(&file.path)?;
        if file.text.len() > MAX_PROGRAM_BYTES {
            return None;
        }
        let (script, declarations) = match language {
            Language::TypeScript | Language::Python => {
                let (script, declarations) = Script::parse(&file, language)?;
                (Some(script), declarations)
            }
            Language::Yaml => (None, yaml::declarations(&file)),
            Language::Go | Language::CSharp | Language::Java => (None, lines::declarations(&file)),
        };
        let headers = declarations.iter().map(|it| it.header);
        Some(Self {
            by_header: headers.zip(0..).collect(),
            file,
            language,
            declarations,
            script,
        })
    }

    pub fn declaration_at(&self, header: Span) -> Option<usize> {
        self.by_header.get(&header).copied()
    }

    /// How the declaration `waiter` can name the declaration `other`.
    pub fn reference(
        &self,
        waiter: usize,
        other: usize,
        awaited: Awaited,
    ) -> Result<Reference, Refusal> {
        let [from, to] = [waiter, other].map(|index| &self.declarations[index]);
        let reference = match (&self.script, self.language) {
            (Some(script), _) => scope::reference(script, waiter, other, awaited)?,
            (None, Language::Yaml) => yaml::reference(to, awaited)?,
            (None, _) => return Err(Refusal::Language),
        };
        let is_there = match &self.script {
            Some(script) => options::names(script, waiter, &reference),
            None => yaml::names(&self.file, from, &reference),
        };
        if is_there {
            return Err(Refusal::AlreadyThere);
        }
        Ok(reference)
    }

    /// The edits that make a declaration wait for all of `references`. They only insert text.
    pub fn edits(&self, waiter: usize, references: &[&Reference]) -> Result<Vec<Edit>, Refusal> {
        let edits = match &self.script {
            Some(script) => options::edits(script, waiter, references),
            None => yaml::edits(&self.file, &self.declarations[waiter], references),
        };
        let mut edits = edits.ok_or(Refusal::UnclearOptions)?;
        edits.extend(references.iter().filter_map(|it| it.naming.clone()));
        Ok(edits)
    }

    /// Whether the file still parses once it reads so, and declares the same.
    pub fn accepts(&self, edited: &str) -> bool {
        match &self.script {
            Some(script) => script.accepts(edited),
            None => yaml::accepts(&self.file.text, edited),
        }
    }

    /// Whether a declaration runs as part of a constructor, and so before its component is returned.
    pub fn is_in_constructor(&self, declaration: usize) -> bool {
        self.script
            .as_ref()
            .is_some_and(|it| it.is_in_constructor(declaration))
    }

    /// The comments that `is_wanted` picks.
    pub fn comments(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Comment<'_>> {
        let file = &self.file;
        let ranges = match &self.script {
            Some(script) => script.comments(),
            None => lines::comments(file, self.language.comment_start()),
        };
        // For each comment on lines of its own, the first line of code below it.
        let mut code_below = FxHashMap::default();
        let mut comments = Vec::new();
        for range in ranges.into_iter().rev() {
            let line = file.line_of(range.start as u32);
            let next = file.line_of(range.end as u32 - 1) + 1;
            let mut target = line;
            if file.text[file.line_range(line).start..range.start]
                .trim()
                .is_empty()
            {
                target = code_below.get(&next).copied().unwrap_or(next);
                code_below.insert(line, target);
            }
            let text = file.text[range].trim_matches(['#', '/', '*', ' ', '\t', '\r', '\n']);
            if is_wanted(text) {
                let end = self
                    .declarations
                    .partition_point(|it| *it.lines.start() <= target);
                let near = self.declarations[end.saturating_sub(MAX_NESTED_CALLS)..end].iter();
                let around = near.filter(|it| it.lines.contains(&target));
                let headers = around.map(|it| it.header).collect();
                comments.push(Comment {
                    line,
                    text,
                    headers,
                });
            }
        }
        comments
    }
}
