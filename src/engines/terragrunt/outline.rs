//! What a unit says of its place among the others, before any of their outputs is known.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::outputs::Outputs;
use super::reader::Reader;
use super::site::Site;
use super::source::{self, Source};
use super::{UNIT_FILE, VALUES_FILE, config, generate, order, root};
use crate::engines::Workspace;
use crate::engines::terraform::syntax::Body;
use crate::engines::terraform::{Root, occurrences};
use crate::model::UnitEdge;

#[derive(Debug)]
pub struct Outline {
    pub after: Vec<UnitEdge>,
    pub has_unknown_edge: bool,
    /// The units whose outputs it reads.
    pub reads: Vec<PathBuf>,
    pub included: BTreeSet<PathBuf>,
    /// The directories of the repository whose Terraform files it runs, besides its own.
    pub modules: Vec<PathBuf>,
    /// The Terraform files that it copies with `generate`.
    pub copied: Vec<PathBuf>,
    /// It names a source, has Terraform files, or generates resources.
    pub has_code: bool,
    pub is_skipped: bool,
    /// It reads the `values` of a stack, and fails without them.
    pub lacks_values: bool,
}

/// `None` if the directory is no unit.
pub fn of(workspace: &Workspace, directory: &Path) -> Option<Arc<Outline>> {
    let units = &workspace.modules.units;
    units.outlines.get_or(directory, || {
        let outline = read(workspace, &Site::of(workspace, directory)?);
        let followed = outline.after.iter().map(|edge| &edge.directory);
        units
            .followed
            .set(followed.chain(&outline.reads).cloned(), ());
        Some(Arc::new(outline))
    })
}

fn read(workspace: &Workspace, site: &Site) -> Outline {
    let outputs = Outputs::default();
    let reader = Reader::new(workspace, site, &outputs);
    let own_files = site.own_files();
    if own_files.join(UNIT_FILE).is_file() {
        reader.admit(&own_files);
    }
    let config = config::of_unit(&reader);
    let edges = order::edges(&reader, &config);
    let mut modules = match source::of(&reader, &config) {
        Source::Local(directory) | Source::Checkout { directory, .. } => vec![directory],
        _ => Vec::new(),
    };
    modules.push(own_files.clone());
    modules.retain(|module| *module != site.directory);
    let copied = generate::originals(&reader, &config);
    let notes = reader.notes.take();
    let has_failed = !notes.gaps.is_empty() || !notes.unread.is_empty();
    Outline {
        after: edges.after,
        has_unknown_edge: edges.has_unknown,
        reads: notes.reads.into_iter().collect(),
        included: notes.included,
        modules,
        copied,
        has_code: config.source.is_some()
            || Root::is_at(&own_files)
            || generate::has_resources(&config),
        is_skipped: root::skipping(&config).is_some(),
        lacks_values: has_failed
            && site.block.is_none()
            && lacks_values(workspace, &own_files.join(UNIT_FILE)),
    }
}

/// Whether a file names `values`, and none lie beside it.
pub fn lacks_values(workspace: &Workspace, path: &Path) -> bool {
    let source = workspace.sources.read(path).ok();
    let body = source.and_then(|source| workspace.parser.body(&source).ok());
    let names_values = |body: Arc<Body>| {
        occurrences(&body)
            .iter()
            .any(|(key, _)| key.family == "values")
    };
    body.is_some_and(names_values) && !path.with_file_name(VALUES_FILE).exists()
}
