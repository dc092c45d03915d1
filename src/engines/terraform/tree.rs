//! A root and the modules that it calls, one entry for each call.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use super::address::local_source;
use super::config::{Item, ItemKey, ModuleConfig};
use super::launch::Launch;
use super::loader::Loader;
use crate::base::problem::Problem;
use crate::engines::Workspace;
use crate::model::{Module, ModuleId, NodeId, Symbols};

pub const ROOT: ModuleId = ModuleId(0);

/// Modules as a plan shows them, by address. They stand in for those whose files are not at hand.
pub type Planned = FxHashMap<String, Arc<ModuleConfig>>;

#[derive(Clone, Debug)]
pub struct Tree {
    /// Indexed by `ModuleId`. A module comes after its parent.
    pub modules: Vec<Called>,
    children: FxHashMap<(ModuleId, usize), ModuleId>,
    /// What relative paths start from.
    pub directory: PathBuf,
    /// Set where another tool runs the root.
    pub launch: Option<Arc<Launch>>,
    pub files: usize,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Called {
    pub facts: Module,
    /// Empty where `absence` is set.
    pub config: Arc<ModuleConfig>,
    pub absence: Option<Absence>,
    /// The parent, and the index of the call among its items.
    pub caller: Option<(ModuleId, usize)>,
    /// The nodes of a module's items are consecutive, and start here.
    pub(super) first_node: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    NotDownloaded,
    /// Its `source` or `version` is computed from something unknown.
    UnknownSource,
    Unreadable,
}

impl Tree {
    /// `is_whole` is false for a snippet, whose local modules may well be elsewhere.
    pub fn load(
        workspace: &Workspace,
        directory: &Path,
        root: Arc<ModuleConfig>,
        planned: &Planned,
        is_whole: bool,
    ) -> Self {
        let facts = Module {
            directory: (!root.from_plan).then(|| directory.to_owned()),
            editable: !root.from_plan,
            ..Module::default()
        };
        let tree = Self::of_root(directory, root, facts);
        Loader::new(workspace, tree, planned, is_whole).follow_calls()
    }

    pub fn launch(workspace: &Workspace, launch: &Arc<Launch>, root: Arc<ModuleConfig>) -> Self {
        let tree = Self {
            launch: Some(launch.clone()),
            ..Self::of_root(&launch.directory, root, launch.module.clone())
        };
        Loader::new(workspace, tree, &Planned::default(), true).follow_calls()
    }

    /// A root that declares nothing.
    pub fn empty(directory: &Path) -> Self {
        Self::of_root(directory, Arc::default(), Module::default())
    }

    fn of_root(directory: &Path, root: Arc<ModuleConfig>, facts: Module) -> Self {
        let mut tree = Self {
            modules: Vec::new(),
            children: FxHashMap::default(),
            directory: directory.to_owned(),
            launch: None,
            files: 0,
            unread: Vec::new(),
            notices: Vec::new(),
        };
        tree.absorb(&root);
        tree.modules.push(Called {
            facts,
            config: root,
            absence: None,
            caller: None,
            first_node: 0,
        });
        tree
    }

    /// The directory that reports name the root by.
    pub fn home(&self) -> &Path {
        self.launch.as_ref().map_or(&self.directory, |it| &it.home)
    }

    /// The directory that `init` runs in.
    pub fn working_copy(&self) -> &Path {
        let launch = self.launch.as_ref();
        launch.map_or(&self.directory, |it| &it.working_copy)
    }

    /// The symbols that evaluation starts with.
    pub fn symbols(&self) -> Symbols {
        let launch = self.launch.as_ref();
        launch.map(|it| it.symbols()).unwrap_or_default()
    }

    pub fn gives_outputs(&self) -> bool {
        self.launch.as_ref().is_some_and(|it| it.gives_outputs)
    }

    pub(super) fn add(&mut self, called: Called) -> ModuleId {
        let id = ModuleId(self.modules.len() as u32);
        if let Some(caller) = called.caller {
            self.children.insert(caller, id);
        }
        self.modules.push(called);
        id
    }

    /// Counts the files of a module, and takes over its problems.
    pub(super) fn absorb(&mut self, config: &ModuleConfig) {
        self.files += config.files.len();
        self.unread
            .extend(config.unread.iter().chain(&config.refused).cloned());
    }

    /// The source of the download that holds a module. For the user's own calls, that is the call's
    /// source.
    pub fn download_around(&self, module: ModuleId) -> &str {
        let is_relative =
            |facts: &Module| facts.source.starts_with("./") || facts.source.starts_with("../");
        let is_users = |facts: &Module| {
            facts
                .parent
                .is_none_or(|parent| self.module(parent).facts.editable)
        };
        let mut calls = self.ancestry(module).map(|id| &self.module(id).facts);
        calls
            .find(|facts| is_users(facts) || !is_relative(facts))
            .map_or("", |facts| &facts.source)
    }

    pub fn ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len() as u32).map(ModuleId)
    }

    pub fn module(&self, id: ModuleId) -> &Called {
        &self.modules[id.0 as usize]
    }

    pub fn config(&self, id: ModuleId) -> &ModuleConfig {
        &self.module(id).config
    }

    pub fn item(&self, module: ModuleId, index: usize) -> &Item {
        &self.config(module).items[index]
    }

    pub fn node(&self, module: ModuleId, index: usize) -> NodeId {
        NodeId::new(self.module(module).first_node + index)
    }

    pub fn child(&self, module: ModuleId, call: usize) -> Option<ModuleId> {
        self.children.get(&(module, call)).copied()
    }

    /// The module that a call with this key leads to.
    pub fn child_named(&self, module: ModuleId, call: &ItemKey) -> Option<ModuleId> {
        self.child(module, self.config(module).find(call)?)
    }

    /// A module, then each one above it.
    pub fn ancestry(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.module(module).facts.parent)
    }

    pub fn item_count(&self) -> usize {
        self.modules
            .last()
            .map_or(0, |last| last.first_node + last.config.items.len())
    }

    /// The value of `path.module`.
    pub fn path_of(&self, module: ModuleId) -> Option<String> {
        let directory = self.module(module).facts.directory.as_ref()?;
        let common = self
            .directory
            .components()
            .zip(directory.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = self
            .directory
            .components()
            .skip(common)
            .map(|_| Component::ParentDir);
        let path: PathBuf = up.chain(directory.components().skip(common)).collect();
        Some(if path.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            path.to_string_lossy().replace('\\', "/")
        })
    }
}
