//! Reads Terraform and OpenTofu: source, plans and state, alone or joined.
//!
//! `config` decodes each module, `loader` follows the calls, `graph` adds the edges, and `eval` the
//! instances.

pub(super) mod address;
pub mod advice;
mod backend;
pub(super) mod checkout;
pub(super) mod config;
mod downloads;
mod engine;
mod environments;
pub(super) mod eval;
pub mod formula;
pub mod functions;
mod graph;
mod interface;
pub(super) mod launch;
mod loader;
pub mod recorded;
mod roots;
pub mod signs;
pub mod syntax;
mod tree;
mod undeclared;
pub(super) mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

pub use config::files::Files;
pub use config::{Modules, occurrences};
pub use engine::{TERRAFORM, Terraform};
pub use environments::{Configured, ListedEnvironment, Selection};
pub use interface::Interface;
pub use recorded::read_recorded;
pub use roots::find_roots;
pub(super) use undeclared::META_ARGUMENTS;

use super::{Reading, Workspace};
use crate::base::problem::Problem;
use crate::model::{Defaults, Document, Gap, GapKind, Stack, Symbols, Value};
use config::{Item, ItemKind, ModuleConfig, files};
use eval::Inputs;
use graph::{Builder, Providers};
use launch::Launch;
use recorded::Record;
use tree::{Planned, ROOT, Tree};
use undeclared::Extent;
use variables::{Given, Variables};

/// The files of a root, decoded once for all its environments.
pub struct Root {
    directory: PathBuf,
    config: Arc<ModuleConfig>,
    launch: Option<Arc<Launch>>,
}

impl Root {
    pub fn load(workspace: &Workspace, directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            config: config::load_shared(workspace, directory),
            launch: None,
        }
    }

    pub(super) fn launched(config: Arc<ModuleConfig>, launch: Launch) -> Self {
        Self {
            directory: launch.home.clone(),
            config,
            launch: Some(Arc::new(launch)),
        }
    }

    /// Whether a directory holds configuration files.
    pub fn is_at(directory: &Path) -> bool {
        files::list(directory).is_ok_and(|files| !files.is_empty())
    }

    /// Whether the backend of a directory says where its state is, and does not leave that to a
    /// tool.
    pub fn has_own_state(workspace: &Workspace, directory: &Path) -> bool {
        let config = config::load_shared(workspace, directory);
        let files = config.files.iter();
        let settings = files.flat_map(|file| file.body.blocks_of("terraform"));
        settings.flat_map(|block| &block.body.blocks).any(|block| {
            let is_empty = block.body.attributes.is_empty() && block.body.blocks.is_empty();
            matches!(block.kind.as_str(), "backend" | "cloud") && !is_empty
        })
    }

    pub fn environments(
        &self,
        workspace: &Workspace,
        selection: Selection,
    ) -> environments::Environments {
        let find = match &self.launch {
            Some(launch) if !launch.may_get_variable_files() => environments::without_search,
            _ => environments::of,
        };
        find(workspace, &self.directory, &self.config, selection)
    }

    /// With the modules that it calls.
    pub fn read(&self, workspace: &Workspace) -> Reading {
        if let Some(launch) = &self.launch {
            return self.read_launched(workspace, launch);
        }
        if self.config.files.is_empty() {
            return Reading {
                unread: self.config.unread.clone(),
                ..Reading::default()
            };
        }
        let tree = Tree::load(
            workspace,
            &self.directory,
            self.config.clone(),
            &Planned::default(),
            true,
        );
        read_source(workspace, &tree, Extent::Root)
    }

    fn read_launched(&self, workspace: &Workspace, launch: &Arc<Launch>) -> Reading {
        let tree = Tree::launch(workspace, launch, self.config.clone());
        let mut reading = read_source(workspace, &tree, Extent::Root);
        reading.unread.extend_from_slice(&launch.unread);
        reading.notices.extend_from_slice(&launch.notices);
        if let Some(stack) = &mut reading.stack {
            let gaps = stack.gaps.iter_mut();
            for gap in gaps.filter(|gap| gap.kind == GapKind::ModuleNotDownloaded) {
                launch.download_remedy.clone_into(&mut gap.remedy);
            }
            stack.gaps.extend_from_slice(&launch.gaps);
            stack.states.unit = Some(launch.unit.clone());
        }
        reading
    }

    /// Those of a launched root, with the symbols in them. `None` if it may have others.
    pub(super) fn outputs(
        &self,
        workspace: &Workspace,
    ) -> Option<(Symbols, Vec<(SmolStr, Value)>)> {
        let launch = self.launch.as_ref().filter(|it| !it.is_stand_in)?;
        if self.config.files.is_empty() || !self.config.unread.is_empty() {
            return None;
        }
        let tree = Tree::launch(workspace, launch, self.config.clone());
        let inputs = Inputs {
            workspace,
            tree: &tree,
            variables: &Variables::of(workspace, &tree),
            record: &Record::default(),
            library: false,
        };
        let symbols = tree.symbols();
        let outputs = eval::outputs(inputs, &symbols);
        Some((symbols, outputs))
    }

    /// Whether a default that no variable file decides may leave a block of `stack` out.
    pub fn has_switches(&self, defaults: &Defaults, stack: &Stack) -> bool {
        let is_open = |variable: &Item| {
            let name = &variable.key.name;
            let is_input = |launch: &Arc<Launch>| !launch.inputs.get(name).is_null();
            let has_default = match self.launch.as_ref().filter(|it| is_input(it)) {
                Some(launch) => launch.has_default_for(name),
                None => variable.argument("default").is_some(),
            };
            has_default && !defaults.decided.contains(name)
        };
        let items = || self.config.items.iter();
        let may_be_left_out = stack.graph.node_weights().any(|node| node.repeated)
            || items().any(|item| item.enabled().is_some());
        may_be_left_out && items().any(|it| it.key.kind == ItemKind::Variable && is_open(it))
    }
}

/// One configuration file on its own, such as a pasted snippet.
pub fn read_snippet(workspace: &Workspace, document: &Document) -> Reading {
    let file = match parse_snippet(workspace, document) {
        Ok(file) => file,
        Err(problem) => {
            return Reading {
                unread: vec![problem],
                ..Reading::default()
            };
        }
    };
    let root = Arc::new(ModuleConfig::decode(&[file], &[]));
    let tree = Tree::load(
        workspace,
        &document.directory,
        root,
        &Planned::default(),
        false,
    );
    if document.path.is_some()
        && files::list(&document.directory).is_ok_and(|files| files.len() > 1)
    {
        let directory = workspace.sources.display(&document.directory);
        let remedy = "Name the directory, not one of its files.";
        workspace
            .coverage
            .gap(Gap::new(GapKind::DirectoryNotRead, directory, remedy));
    }
    environments::report_unused(workspace, &document.directory, tree.config(ROOT));
    read_source(workspace, &tree, Extent::Snippet)
}

fn parse_snippet(
    workspace: &Workspace,
    document: &Document,
) -> Result<Arc<syntax::ParsedFile>, Problem> {
    // A file on disk is read as such where it can be, so that it can be patched.
    if let Some(path) = &document.path
        && let Ok(file) = workspace.sources.read(path)
        && let Ok(parsed) = workspace.parser.configuration(&file)
    {
        return Ok(parsed);
    }
    let text = "\n".repeat(document.first_line.saturating_sub(1) as usize) + &document.text;
    let file = workspace.sources.add(&document.name, text.into_bytes());
    workspace
        .parser
        .configuration(&file)
        .map_err(|error| files::broken(&file, &error))
}

fn read_source(workspace: &Workspace, tree: &Tree, extent: Extent) -> Reading {
    let mut reading = Reading::default();
    let variables = Variables::of(workspace, tree);
    let library = tree.launch.is_none() && is_library(tree.config(ROOT), &variables);
    let extent = if library && extent == Extent::Root {
        Extent::Library
    } else {
        extent
    };
    // A module that is not at hand may declare anything.
    if !tree.launch.as_ref().is_some_and(|it| it.is_stand_in) {
        reading
            .unread
            .extend(undeclared::check(workspace, tree, extent));
    }
    reading.unread.extend(refused_variable_files(
        workspace,
        tree.config(ROOT),
        &variables,
    ));
    let mut builder = start(workspace, tree, &variables, &mut reading);
    builder.stack.library = library;
    finish(
        Inputs {
            workspace,
            tree,
            variables: &variables,
            record: &Record::default(),
            library,
        },
        builder,
        reading,
    )
}

/// Values in variable files that are no constants, and, if the root is newer, what only Terraform
/// 0.11 reads there, such as a name set twice.
fn refused_variable_files(
    workspace: &Workspace,
    root: &ModuleConfig,
    variables: &Variables,
) -> Vec<Problem> {
    let mut seen = FxHashSet::default();
    let mut problems = Vec::new();
    for (_, variable) in root.of_kind(ItemKind::Variable) {
        let Some(Given::Written(value)) = variables.get(&variable.key.name) else {
            continue;
        };
        if let Some(at) = variables::first_reference(value) {
            let message = "a variable file cannot refer to anything, or call a function";
            let file = workspace.sources.file(at.file);
            problems.push(files::problem_at(
                &file,
                at,
                message,
                "put text in double quotes",
            ));
        }
        if seen.insert(value.span.file)
            && let Ok(file) = workspace
                .parser
                .variables(&workspace.sources.file(value.span.file))
        {
            problems.extend(
                file.error_beside(&root.files)
                    .map(|error| files::broken(&file.source, error)),
            );
        }
    }
    problems
}

/// Evaluates the instances of the declared graph.
fn finish(inputs: Inputs<'_>, mut builder: Builder<'_>, mut reading: Reading) -> Reading {
    eval::deploy(inputs, &mut builder, &mut reading);
    Reading {
        stack: Some(builder.finish()),
        ..reading
    }
}

/// Builds the declared graph, and notes what could not be read on the way there.
fn start<'a>(
    workspace: &Workspace,
    tree: &'a Tree,
    variables: &Variables,
    reading: &mut Reading,
) -> Builder<'a> {
    reading.files += tree.files;
    reading
        .unread
        .extend(tree.unread.iter().chain(&variables.unread).cloned());
    reading.notices.extend(tree.notices.iter().cloned());
    let locked = if tree.config(ROOT).from_plan {
        Default::default()
    } else {
        downloads::locked_versions(workspace, tree.home()).unwrap_or_else(|problem| {
            reading.unread.push(problem);
            Default::default()
        })
    };
    let declared = tree.config(ROOT).of_kind(ItemKind::Variable);
    let secret = declared.filter(|(_, variable)| eval::is_secret(variable));
    let mut stack = Stack {
        symbols: tree.symbols(),
        secret_variables: secret.map(|(_, it)| it.key.name.to_string()).collect(),
        ..Stack::new(TERRAFORM, workspace.sources.display(tree.home()))
    };
    if !tree.config(ROOT).from_plan {
        let lifter = workspace.lifter(&stack.symbols, &tree.directory);
        stack.states.backend = backend::of(tree, &lifter);
    }
    Builder::new(tree, stack, Providers::new(tree, locked))
}

/// A module meant for callers configures no provider or backend, and nothing gives its variables
/// values.
fn is_library(root: &ModuleConfig, variables: &Variables) -> bool {
    let is_given = |name: &str| variables.get(name).is_some();
    !(root.is_applied()
        || variables.has_file
        || !variables.defaults.decided.is_empty()
        || root
            .of_kind(ItemKind::Variable)
            .any(|(_, variable)| is_given(&variable.key.name)))
}
