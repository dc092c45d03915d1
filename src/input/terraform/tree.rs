//! A root and the modules that it calls, one entry for each call.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::config::{Config, Item, Key, Kind, files, load_shared};
use super::downloads::Downloads;
use super::syntax::Expr;
use crate::input::{Problem, Workspace};
use crate::model::{Module, ModuleId, NodeId};
use crate::source::{ReadError, repository_root};

const MAX_DEPTH: usize = 64;
const MAX_CALLS: usize = 100_000;
/// Blocks and locals, counted once for each call of their module.
const MAX_ITEMS: usize = 2_000_000;

pub const ROOT: ModuleId = ModuleId(0);

/// Modules as a plan shows them, by address. They stand in for those whose files are not at hand.
pub type Planned = FxHashMap<String, Arc<Config>>;

#[derive(Clone, Debug)]
pub struct Tree {
    /// Indexed by `ModuleId`. A module comes after its parent.
    pub modules: Vec<Called>,
    children: FxHashMap<(ModuleId, usize), ModuleId>,
    /// What relative paths start from.
    pub directory: PathBuf,
    pub files: usize,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct Called {
    pub facts: Module,
    /// Empty where `absence` is set.
    pub config: Arc<Config>,
    pub absence: Option<Absence>,
    /// The parent, and the index of the call among its items.
    pub caller: Option<(ModuleId, usize)>,
    /// The nodes of a module's items are consecutive, and start here.
    first_node: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    NotDownloaded,
    Unreadable,
}

/// Why a local module is not read, and what to do about it.
struct Refusal(String, &'static str);

impl Tree {
    /// `is_whole` is false for a snippet, whose local modules may well be elsewhere.
    pub fn load(workspace: &Workspace, directory: &Path, root: Arc<Config>, planned: &Planned, is_whole: bool) -> Self {
        let facts = Module {
            directory: (!root.from_plan).then(|| directory.to_owned()),
            editable: !root.from_plan,
            ..Module::default()
        };
        let mut tree = Self {
            modules: Vec::new(),
            children: FxHashMap::default(),
            directory: directory.to_owned(),
            files: 0,
            unread: Vec::new(),
            notices: Vec::new(),
        };
        tree.absorb(&root);
        tree.modules.push(Called { facts, config: root, absence: None, caller: None, first_node: 0 });
        let mut loader = Loader {
            workspace,
            planned,
            is_whole,
            downloads: Downloads::read(workspace, directory),
            in_repository: repository_root(directory).is_some(),
            resolved: FxHashMap::default(),
            configs: FxHashMap::default(),
            nothing: Arc::default(),
            tree,
        };
        loader.follow_calls();
        loader.tree
    }

    fn absorb(&mut self, config: &Config) {
        self.files += config.files.len();
        self.unread.extend_from_slice(&config.unread);
        self.notices.extend_from_slice(&config.notices);
    }

    pub fn ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len() as u32).map(ModuleId)
    }

    pub fn module(&self, id: ModuleId) -> &Called {
        &self.modules[id.0 as usize]
    }

    pub fn config(&self, id: ModuleId) -> &Config {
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
    pub fn child_named(&self, module: ModuleId, call: &Key) -> Option<ModuleId> {
        self.child(module, self.config(module).find(call)?)
    }

    /// A module, then each one above it.
    pub fn ancestry(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.module(module).facts.parent)
    }

    pub fn item_count(&self) -> usize {
        self.modules.last().map_or(0, |last| last.first_node + last.config.items.len())
    }

    /// The value of `path.module`.
    pub fn path_of(&self, module: ModuleId) -> Option<String> {
        let directory = self.module(module).facts.directory.as_ref()?;
        let common = self.directory.components().zip(directory.components()).take_while(|(a, b)| a == b).count();
        let up = self.directory.components().skip(common).map(|_| Component::ParentDir);
        let path: PathBuf = up.chain(directory.components().skip(common)).collect();
        Some(if path.as_os_str().is_empty() { ".".to_owned() } else { path.to_string_lossy().replace('\\', "/") })
    }
}

/// The path that a module source names, if it is a local one. Terraform 0.11 also took `modules/x` for one.
pub fn local_source(directory: &Path, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    let is_relative = matches!(source.split('/').next(), Some("." | ".."));
    let path = directory.join(&source);
    (is_relative || (!source.is_empty() && path.is_dir())).then_some(path)
}

struct Loader<'a> {
    workspace: &'a Workspace,
    planned: &'a Planned,
    is_whole: bool,
    downloads: Downloads,
    in_repository: bool,
    /// Real paths, by the path as written.
    resolved: FxHashMap<PathBuf, PathBuf>,
    configs: FxHashMap<PathBuf, Arc<Config>>,
    nothing: Arc<Config>,
    tree: Tree,
}

impl Loader<'_> {
    fn follow_calls(&mut self) {
        let mut next = 0;
        while let Some(config) = self.tree.modules.get(next).map(|module| module.config.clone()) {
            for (index, call) in config.of_kind(Kind::Call) {
                let parent = ModuleId(next as u32);
                let called = self.call(parent, index, call);
                self.tree.children.insert((parent, index), ModuleId(self.tree.modules.len() as u32));
                self.tree.modules.push(called);
            }
            next += 1;
        }
        self.tree.unread.sort();
        self.tree.unread.dedup();
    }

    fn call(&mut self, parent: ModuleId, index: usize, call: &Item) -> Called {
        let text = |name| call.argument(name).and_then(Expr::as_text).map(str::to_owned);
        let mut facts = Module {
            address: call.key.within(&self.tree.module(parent).facts.address),
            parent: Some(parent),
            call: Some(self.tree.node(parent, index)),
            source: text("source").unwrap_or_default(),
            version: text("version"),
            ..Module::default()
        };
        let found = self.find(parent, &mut facts).map_err(|refusal| self.refuse(parent, call, refusal));
        let (config, absence) = match found {
            Ok(Some(config)) => (config, None),
            Ok(None) => (self.nothing.clone(), Some(Absence::NotDownloaded)),
            Err(()) => (self.nothing.clone(), Some(Absence::Unreadable)),
        };
        Called { facts, config, absence, caller: Some((parent, index)), first_node: self.tree.item_count() }
    }

    /// Reads the module, and completes its `facts`.
    fn find(&mut self, parent: ModuleId, facts: &mut Module) -> Result<Option<Arc<Config>>, Refusal> {
        self.check_limits(parent)?;
        let above = self.tree.module(parent).facts.clone();
        let local = above.directory.as_deref().and_then(|directory| local_source(directory, &facts.source));
        let directory = match &local {
            Some(path) => Some(self.resolve(path)?),
            None if above.directory.is_none() => None,
            None => self.downloaded(facts),
        };
        let Some(directory) = directory else { return Ok(self.planned.get(&facts.address).cloned()) };
        if self.tree.ancestry(parent).any(|id| self.tree.module(id).facts.directory.as_ref() == Some(&directory)) {
            return Err(Refusal("it calls itself, directly or through other modules".into(), "remove the recursion"));
        }
        let config = self.configs.entry(directory.clone()).or_insert_with(|| {
            let config = load_shared(self.workspace, &directory);
            self.tree.absorb(&config);
            config
        });
        facts.editable = above.editable && local.is_some();
        facts.directory = Some(directory);
        Ok(Some(config.clone()))
    }

    fn check_limits(&self, parent: ModuleId) -> Result<(), Refusal> {
        let excess = if self.tree.ancestry(parent).count() > MAX_DEPTH {
            format!("modules are nested more than {MAX_DEPTH} deep")
        } else if self.tree.modules.len() > MAX_CALLS {
            format!("the root makes more than {MAX_CALLS} module calls")
        } else if self.tree.item_count() > MAX_ITEMS {
            format!("the root and its modules have more than {MAX_ITEMS} blocks")
        } else {
            return Ok(());
        };
        Err(Refusal(excess, "split the root into smaller ones"))
    }

    fn downloaded(&self, facts: &Module) -> Option<PathBuf> {
        let relative = self.downloads.directory(&facts.address, &facts.source, facts.version.as_deref())?;
        self.workspace.sources.resolve(&self.tree.directory.join(relative)).ok()
    }

    fn resolve(&mut self, path: &Path) -> Result<PathBuf, Refusal> {
        if let Some(real) = self.resolved.get(path) {
            return Ok(real.clone());
        }
        // Only a real module widens the bounds, or `source = "/"` would make every file readable.
        if !self.in_repository && files::list(path).is_ok_and(|files| !files.is_empty()) {
            self.workspace.sources.allow(path);
        }
        let real = self.workspace.sources.resolve(path).map_err(|error| match error {
            ReadError::Outside => Refusal(error.to_string(), "move the module into the repository"),
            _ => Refusal("its directory is missing".into(), "correct `source`, or check out the missing files"),
        })?;
        self.resolved.insert(path.to_owned(), real.clone());
        Ok(real)
    }

    fn refuse(&mut self, parent: ModuleId, call: &Item, Refusal(reason, help): Refusal) {
        let message = format!("{} is not read: {reason}", call.key);
        let file = self.workspace.sources.file(call.block.header.file);
        let mut problem = files::problem_at(&file, call.block.header, &message, help);
        problem.line = problem.line.filter(|_| !self.tree.config(parent).from_plan);
        if self.is_whole { self.tree.unread.push(problem) } else { self.tree.notices.push(problem) }
    }
}
