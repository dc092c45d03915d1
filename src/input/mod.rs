//! Recognises inputs by content, and reads each into a `Stack`.

pub mod terraform;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::knowledge::Knowledge;
use crate::model::Stack;
use crate::source::Sources;

/// What all readers of a run share. A clone with other `sources` reads trial edits.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub sources: Sources,
    pub parser: Arc<terraform::syntax::Parser>,
    pub knowledge: Arc<Knowledge>,
    /// In the order given; later ones win.
    pub variables: Arc<[VariableSource]>,
    /// Real paths that a directory scan passes over.
    pub excluded: Arc<globset::GlobSet>,
}

#[derive(Clone, Debug)]
pub enum VariableSource {
    File(PathBuf),
    Value { name: String, value: String },
}

/// A named file or standard input, decoded and without wrapper lines.
#[derive(Debug)]
pub struct Document {
    /// As reports show it.
    pub name: String,
    /// The real path of its directory; the working directory for standard input.
    pub directory: PathBuf,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub text: String,
    /// The line of the file on which `text` starts.
    pub first_line: u32,
}

/// One thing to audit. It can be read again, with trial edits in place.
#[derive(Clone, Debug)]
pub enum Target {
    Root(PathBuf),
    Snippet(Arc<Document>),
    Recorded { document: Arc<Document>, source: Option<PathBuf> },
    Pulumi(Arc<Document>),
    Helmsman(Arc<Document>),
    Manifests(Arc<Document>),
}

/// Something that could not be read, or that the user should know about the input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// Relative to the working directory.
    pub path: String,
    pub line: Option<u32>,
    /// What is wrong. It never quotes a value.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

#[derive(Debug, Default)]
pub struct Reading {
    /// `None` if nothing could be read.
    pub stack: Option<Stack>,
    /// Each makes the run exit with 2.
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    /// How many files were read into the stack.
    pub files: usize,
}

/// What a path, or `-`, holds. It also makes the path's repository readable. With `descend`, a directory stands
/// for every root below it.
pub fn targets(
    _workspace: &Workspace,
    _path: &Path,
    _source: Option<&Path>,
    _descend: bool,
) -> Result<Vec<Target>, Problem> {
    Ok(Vec::new())
}

pub fn read(workspace: &Workspace, target: &Target) -> Reading {
    match target {
        Target::Root(directory) => terraform::read_root(workspace, directory),
        Target::Snippet(document) => terraform::read_snippet(workspace, document),
        Target::Recorded { document, source } => terraform::read_recorded(workspace, document, source.as_deref()),
        Target::Pulumi(_) | Target::Helmsman(_) | Target::Manifests(_) => Reading::default(),
    }
}
