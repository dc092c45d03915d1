//! The values that a root's variables are given: by `.tfvars` files, `--var-file` and `--var`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::config::files;
use super::launch::{Argument, Launch};
use super::syntax::{Expr, ExprKind, ParsedFile};
use super::tree::Tree;
use crate::base::problem::Problem;
use crate::base::source::{SourceFile, Span};
use crate::engines::Workspace;
use crate::model::{Defaults, Gap, GapKind, Value, VariableSource};

const GIT_CRYPT: &[u8] = b"\0GITCRYPT\0";
/// How each value that SOPS has encrypted starts.
const SOPS: &str = "ENC[AES256_GCM,";
const OTHER_CIPHERS: [&str; 3] = [
    "$ANSIBLE_VAULT;",
    "-----BEGIN PGP MESSAGE",
    "-----BEGIN AGE ENCRYPTED",
];

#[derive(Clone, Debug)]
pub enum Given {
    Written(Expr),
    /// From `--var`. Its meaning depends on the variable's type.
    Argument(String),
    Planned(Value),
    /// From the tool that runs the root.
    Input(Value),
}

#[derive(Debug, Default)]
pub struct Variables {
    given: FxHashMap<SmolStr, Given>,
    /// A file that could not be read may set any variable, so no default can be trusted.
    pub has_unknown_file: bool,
    pub has_file: bool,
    pub defaults: Defaults,
    pub unread: Vec<Problem>,
}

impl Variables {
    pub fn read(workspace: &Workspace, directory: &Path) -> Self {
        Self::gather(workspace, directory, None)
    }

    pub fn of(workspace: &Workspace, tree: &Tree) -> Self {
        Self::gather(workspace, &tree.directory, tree.launch.as_deref())
    }

    /// In Terraform's order: later values win.
    fn gather(workspace: &Workspace, directory: &Path, launch: Option<&Launch>) -> Self {
        let mut variables = Self {
            defaults: workspace.defaults.clone(),
            ..Self::default()
        };
        variables.read_automatic_files(workspace, directory, launch);
        for argument in launch.iter().flat_map(|launch| &launch.arguments) {
            match argument {
                Argument::Variable(name, value) => {
                    variables.set(name.raw(), Given::Input(value.clone()))
                }
                Argument::File(path) => variables.read_file(workspace, path),
                Argument::Unknown => variables.has_unknown_file = true,
            }
        }
        for source in workspace.variables.iter() {
            match source {
                VariableSource::File(path) => {
                    workspace.sources.allow(path);
                    variables.read_file(workspace, &workspace.sources.base().join(path));
                }
                VariableSource::Value { name, value } => {
                    variables.set(name, Given::Argument(value.clone()))
                }
            }
        }
        if let Some(launch) = launch {
            variables.fill_in(&launch.inputs);
        }
        variables
    }

    fn read_automatic_files(
        &mut self,
        workspace: &Workspace,
        directory: &Path,
        launch: Option<&Launch>,
    ) {
        let mut names = files::names_in(directory).unwrap_or_default();
        if let Some(launch) = launch {
            let laid_over = launch.laid_over.iter().flat_map(|it| files::names_in(it));
            names.extend(laid_over.flatten());
            names.extend(launch.generated_variables.keys().cloned());
        }
        names.retain(|name| loads_itself(name));
        names.sort_by_cached_key(|name| (stem(name) != Some("terraform"), name.clone()));
        names.dedup();
        for name in names {
            let path = directory.join(&name);
            let path = launch.and_then(|it| it.replacement(&path)).unwrap_or(path);
            if let Some(file) = launch.and_then(|it| it.generated_variables.get(&name)) {
                self.take_from(file);
            } else if path.exists() {
                self.read_file(workspace, &path);
            } else {
                // A link to a file that each user creates. Without that file, Terraform uses the
                // defaults.
                let remedy = "Create the file that the link leads to.";
                workspace.coverage.gap(Gap::new(
                    GapKind::UnreadFile,
                    workspace.sources.display(&path),
                    remedy,
                ));
            }
        }
    }

    /// Gives their inputs to the variables that nothing else sets. A null is not passed on.
    fn fill_in(&mut self, inputs: &Value) {
        self.has_unknown_file |= !matches!(inputs, Value::Map(map) if map.has_known_keys);
        for (name, value) in inputs.entries() {
            if let Some(name) = name.revealed().known()
                && !value.is_null()
            {
                let entry = self.given.entry(name.into());
                entry.or_insert_with(|| Given::Input(value.clone()));
            }
        }
    }

    fn take_from(&mut self, file: &ParsedFile) {
        for attribute in &file.body.attributes {
            self.set(&attribute.name, Given::Written(attribute.value.clone()));
        }
    }

    pub fn get(&self, name: &str) -> Option<&Given> {
        self.given.get(name)
    }

    /// Whether a root's default is read as one that its user will change.
    pub fn may_change(&self, name: &str) -> bool {
        self.defaults.may_change && !self.defaults.decided.contains(name)
    }

    pub fn set(&mut self, name: &str, value: Given) {
        self.given.insert(name.into(), value);
    }

    fn read_file(&mut self, workspace: &Workspace, path: &Path) {
        self.has_file = true;
        match self.parse(workspace, path) {
            Ok(Some(file)) => return self.take_from(&file),
            Ok(None) => {}
            Err(problem) => self.unread.push(problem),
        }
        self.given.clear();
        self.has_unknown_file = true;
    }

    /// `None` for an encrypted file.
    fn parse(
        &mut self,
        workspace: &Workspace,
        path: &Path,
    ) -> Result<Option<Arc<ParsedFile>>, Problem> {
        let source = workspace
            .sources
            .read(path)
            .map_err(|error| Problem::unreadable(&workspace.sources, path, &error))?;
        if is_encrypted(&source) {
            let remedy =
                "This file is encrypted. Decrypt it first, so that its variables are known.";
            workspace
                .coverage
                .gap(Gap::new(GapKind::UnreadFile, &source.name, remedy));
            return Ok(None);
        }
        workspace
            .parser
            .variables(&source)
            .map(Some)
            .map_err(|error| files::broken(&source, &error))
    }
}

/// Where a value that should be a constant first names something, as an unquoted word does.
pub fn first_reference(value: &Expr) -> Option<Span> {
    match &value.kind {
        ExprKind::Path(..) | ExprKind::Call { .. } => Some(value.span),
        ExprKind::List(items) => items.iter().find_map(first_reference),
        ExprKind::Object(entries) => entries.iter().find_map(|(_, value)| first_reference(value)),
        _ => None,
    }
}

/// The name without its ending, if it is that of a variable file.
pub fn stem(name: &str) -> Option<&str> {
    let bare = name.strip_suffix(".json").unwrap_or(name);
    bare.strip_suffix(".tfvars")
}

/// Terraform reads a file of this name beside a root without being told to.
pub fn loads_itself(name: &str) -> bool {
    stem(name).is_some_and(|stem| stem == "terraform" || stem.ends_with(".auto"))
}

/// Why Terraform could not be given a file as it is.
pub enum Unusable {
    Encrypted,
    Broken,
}

pub fn names_set_in(workspace: &Workspace, path: &Path) -> Result<BTreeSet<SmolStr>, Unusable> {
    let source = workspace.sources.read(path).or(Err(Unusable::Broken))?;
    if is_encrypted(&source) {
        return Err(Unusable::Encrypted);
    }
    let parsed = workspace.parser.variables(&source);
    let attributes = &parsed.as_ref().or(Err(Unusable::Broken))?.body.attributes;
    let mut values = attributes.iter().map(|attribute| &attribute.value);
    if values.any(|value| first_reference(value).is_some()) {
        return Err(Unusable::Broken);
    }
    Ok(attributes.iter().map(|it| it.name.clone()).collect())
}

fn is_encrypted(file: &SourceFile) -> bool {
    file.bytes().starts_with(GIT_CRYPT)
        || (file.text.contains(SOPS) && file.text.contains("sops"))
        || OTHER_CIPHERS
            .iter()
            .any(|start| file.text.starts_with(start))
}
