//! Chooses the edges that repair hazards, and writes them as edits or advice.

use std::sync::Arc;

use crate::audit::Audited;
use crate::input::{Problem, Workspace};
use crate::model::NodeId;
use crate::rules::Settings;
use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub prefer_depends_on: bool,
    /// Put unsafe edits into the patch.
    pub include_unsafe: bool,
    /// Repair notes too.
    pub include_notes: bool,
}

#[derive(Debug, Default)]
pub struct Fixes {
    /// For each audited target, and each of its hazards in order. Hazards that one edit repairs share one `Fix`.
    pub by_hazard: Vec<Vec<Arc<Fix>>>,
    /// The whole patch. Edits do not overlap, and are sorted by file name and position.
    pub patch: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub applicability: Applicability,
    /// What to do, as one sentence.
    pub summary: String,
    /// What repairs this hazard if applied alone. Empty for advice.
    pub edits: Vec<Edit>,
    /// Code to add by hand, where there are no edits.
    pub snippet: Option<Snippet>,
    /// The other form of the same repair: `depends_on` beside a provider reference, or the reverse.
    pub alternative: Option<(String, Snippet)>,
    /// Limits and conditions, in whole sentences.
    pub caveats: Vec<String>,
    /// The edges that it adds to the hazard's stack, for pictures.
    pub edges: Vec<(NodeId, NodeId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applicability {
    Safe,
    Unsafe,
    Advice,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Snippet {
    /// As a Markdown fence names it.
    pub language: &'static str,
    pub code: String,
}

pub fn plan(_workspace: &Workspace, _audited: &[Audited], _settings: &Settings, _options: Options) -> Fixes {
    Fixes::default()
}

/// A unified diff that `git apply` takes in the working directory. Its cost follows the edits, not the files.
pub fn diff(_sources: &Sources, _edits: &[Edit]) -> Vec<u8> {
    Vec::new()
}

/// Writes all files or none, and returns their names.
pub fn write(_sources: &Sources, _edits: &[Edit]) -> Result<Vec<String>, Problem> {
    Ok(Vec::new())
}
