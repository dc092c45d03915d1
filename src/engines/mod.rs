//! Recognises inputs by content, and reads each into a `Stack`.
//!
//! A new engine is a folder that implements [`Engine`], and a line in `ENGINES`.

pub mod advice;
mod decode;
mod document;
mod helmsman;
pub mod kubeconfig;
mod kubectl;
mod locate;
mod mistake;
pub mod pulumi;
mod reading;
mod recognise;
pub mod terraform;
pub mod terragrunt;

use std::path::Path;
use std::sync::Arc;

use self::advice::MissingOrder;
use self::mistake::Mistake;
use self::recognise::{JsonKeys, Sign};
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::catalogue::Catalogue;
use crate::finding::{Advice, Fix, Snippet};
use crate::lift::{Lifter, TypesInUse};
use crate::model::coverage::Coverage;
use crate::model::{Defaults, Document, EngineInfo, Environment, Stack, Symbols, VariableSource};

pub use locate::{targets, with_siblings_joined};
pub use reading::{EnvironmentReading, Reading, read, read_as_given, read_environments};
pub use terraform::signs::is_configuration_name;

/// Every engine. Where two claim the same line or key, the earlier one wins.
const ENGINES: &[&dyn Engine] = &[
    &terraform::Terraform,
    &pulumi::Pulumi,
    &helmsman::Helmsman,
    &kubectl::Kubectl,
    &kubectl::ArgoCd,
];

/// A tool that deploys: how its input is recognised, how it is read, and what its users are advised
/// to write.
pub trait Engine {
    fn info(&self) -> EngineInfo;

    /// What a line that is no comment proves about the document that holds it.
    fn sign_in_line(&self, _line: &str) -> Option<Sign> {
        None
    }

    /// What the first line proves, which may be a comment.
    fn sign_in_first_line(&self, _line: &str) -> Option<Sign> {
        None
    }

    /// What the top-level keys of a JSON object prove so far. It is asked after each key.
    fn sign_in_json_keys(&self, _keys: &JsonKeys) -> Option<Sign> {
        None
    }

    /// What a JSON object is that has ended without a key that decides.
    fn sign_in_whole_json(&self, _keys: &JsonKeys) -> Option<Sign> {
        None
    }

    /// Whether a line holds a piece of this engine's JSON that no log has, even inside a JSON
    /// string.
    fn has_json_fragment(&self, _line: &str) -> bool {
        false
    }

    /// For a file that holds nothing to audit, although its syntax is that of an input.
    fn mistake_in_file_name(&self, _name: &str) -> Option<Mistake> {
        None
    }

    /// The files that mark a directory as a project which cannot be audited as it is.
    fn project_files(&self) -> &'static [(&'static str, Mistake)] {
        &[]
    }

    fn read(&self, workspace: &Workspace, document: &Document) -> Result<Reading, Problem>;

    /// How to order a pair by hand.
    fn advise(&self, stack: &Stack, order: MissingOrder<'_>) -> Fix;

    /// A rule's advice, with this engine's keys and commands.
    fn word_advice(&self, _advice: &Advice) -> Option<String> {
        None
    }

    /// The setting of a pod spec that mounts its service account's token.
    fn mount_token(&self) -> Snippet {
        Snippet {
            language: "yaml",
            code: "automountServiceAccountToken: true".to_owned(),
        }
    }
}

/// The engine that a stack or a target names.
pub fn engine(info: EngineInfo) -> &'static dyn Engine {
    let found = ENGINES.iter().find(|engine| engine.info() == info);
    // Stacks and targets come only from the engines of the list.
    found.copied().unwrap_or(&terraform::Terraform)
}

/// What all readers of a run share. A clone with other `sources` reads trial edits.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub sources: Sources,
    pub coverage: Coverage,
    pub parser: Arc<terraform::syntax::Parser>,
    pub modules: Arc<terraform::Modules>,
    pub catalogue: Arc<Catalogue>,
    /// In the order given; later ones win.
    pub variables: Arc<[VariableSource]>,
    pub defaults: Defaults,
    pub environments: Arc<terraform::Configured>,
    /// Real paths that a directory scan passes over.
    pub excluded: Arc<globset::GlobSet>,
}

impl Workspace {
    /// The same workspace, to read a root in one of its environments.
    pub fn within(&self, environment: &Environment) -> Self {
        Self {
            variables: environment.variables.clone(),
            defaults: environment.defaults.clone(),
            ..self.clone()
        }
    }

    /// `directory` is what relative paths of charts and manifests start from.
    fn lifter<'a>(&'a self, symbols: &'a Symbols, directory: &'a Path) -> Lifter<'a> {
        Lifter {
            symbols,
            sources: &self.sources,
            coverage: &self.coverage,
            catalogue: &self.catalogue,
            directory,
            types_in_use: TypesInUse::NONE,
        }
    }
}
