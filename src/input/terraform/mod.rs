//! Reads Terraform and OpenTofu: source, plans and state, alone or joined.

pub mod functions;
pub mod syntax;

use std::path::{Path, PathBuf};

use super::{Document, Problem, Reading, Workspace};

/// The roots at or below a directory, as real paths in a fixed order. It is a problem if there are none.
pub fn find_roots(_workspace: &Workspace, _directory: &Path) -> Result<Vec<PathBuf>, Problem> {
    Ok(Vec::new())
}

/// One root, with the modules that it calls.
pub fn read_root(_workspace: &Workspace, _directory: &Path) -> Reading {
    Reading::default()
}

/// One configuration file on its own, such as a pasted snippet.
pub fn read_snippet(_workspace: &Workspace, _document: &Document) -> Reading {
    Reading::default()
}

/// The JSON of a plan or of state. It is joined with `source`, or else with the files beside it if they match.
pub fn read_recorded(_workspace: &Workspace, _document: &Document, _source: Option<&Path>) -> Reading {
    Reading::default()
}
