//! The source behind a stack's nodes: their blocks, their modules' files, and which Terraform those
//! are written for.

mod directory;
mod equal;
mod flags;
mod same;
mod site;

use std::cell::{OnceCell, RefCell};

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};
use rustc_hash::FxHashMap;

use self::directory::Directory;
pub use self::same::Pairing;
pub use self::site::{Scope, Site};
use super::repository::{Repository, Surroundings};
use super::write::is_download;
use crate::base::source::{Place, SourceFile, repository_root};

use crate::engines::Workspace;

use crate::model::{ModuleId, NodeId, NodeKind, Stack};

const TEST_ENDINGS: [&str; 4] = [
    ".tftest.hcl",
    ".tftest.json",
    ".tofutest.hcl",
    ".tofutest.json",
];

/// `terraform test -test-directory` may name any directory. People keep theirs this close.
const MAX_TEST_DEPTH: usize = 4;

/// Where a module's repository keeps the roots that only show or try it.
const SAMPLE_DIRECTORIES: [&str; 5] = ["example", "examples", "fixtures", "test", "tests"];

/// Directories are shared by all roots and calls.
pub type Directories = RefCell<FxHashMap<PathBuf, Rc<Directory>>>;

pub struct Code<'a> {
    pub stack: &'a Stack,
    workspace: &'a Workspace,
    directories: &'a Directories,
    /// By module.
    own_directories: Vec<OnceCell<Rc<Directory>>>,
    surroundings: &'a Surroundings,
    scanned: OnceCell<Arc<Repository>>,
    /// The module that each call's node stands for.
    called: FxHashMap<NodeId, ModuleId>,
    /// The repository of the root module, if it is in one.
    repository: Option<&'a Path>,
    legacy: RefCell<FxHashMap<Option<&'a Path>, Option<bool>>>,
    legacy_elsewhere: OnceCell<bool>,
    pasted: Option<Rc<Directory>>,
}

impl<'a> Code<'a> {
    pub fn new(
        workspace: &'a Workspace,
        stack: &'a Stack,
        directories: &'a Directories,
        surroundings: &'a Surroundings,
    ) -> Self {
        let called = stack
            .modules
            .iter()
            .zip(0..)
            .filter_map(|(module, id)| Some((module.call?, ModuleId(id))));
        let repository = stack
            .module(ModuleId::default())
            .directory
            .as_deref()
            .and_then(repository_root);

        Self {
            stack,
            workspace,
            directories,
            own_directories: vec![OnceCell::new(); stack.modules.len()],
            surroundings,
            scanned: OnceCell::new(),
            called: called.collect(),
            repository,
            legacy: RefCell::default(),
            legacy_elsewhere: OnceCell::new(),
            pasted: None,
        }
    }

    /// For a root that is one pasted file, and so has nothing to do with the working directory's
    /// files.
    pub fn of_pasted_file(self) -> Self {
        let file = self
            .stack
            .graph
            .node_indices()
            .find_map(|node| self.site(node))
            .map(|site| site.file);
        Self {
            pasted: Some(Rc::new(Directory::new(Vec::from_iter(file), Vec::new()))),
            ..self
        }
    }

    pub fn directory(&self, module: ModuleId) -> Rc<Directory> {
        if let Some(pasted) = &self.pasted
            && module == ModuleId::default()
        {
            return pasted.clone();
        }
        let find = || match &self.stack.module(module).directory {
            Some(path) => self.directory_at(path),
            None => Rc::default(),
        };
        self.own_directories[module.0 as usize]
            .get_or_init(find)
            .clone()
    }

    fn directory_at(&self, path: &Path) -> Rc<Directory> {
        let mut directories = self.directories.borrow_mut();
        directories
            .entry(path.to_owned())
            .or_insert_with(|| Rc::new(Directory::read(self.workspace, path)))
            .clone()
    }

    /// The directories besides that of `module` which hold a file: where it really lies, and where
    /// links to it do.
    pub fn other_homes(&self, module: ModuleId, file: &SourceFile) -> Vec<PathBuf> {
        let directory = |module| self.stack.module(module).directory.as_deref();
        if self.pasted.is_some() {
            return Vec::new();
        }
        let (Some(own), Some(root)) = (directory(module), directory(ModuleId::default())) else {
            return Vec::new();
        };
        let repository = self
            .scanned
            .get_or_init(|| self.surroundings.repository(self.workspace, root));
        repository
            .directories_of(&file.path)
            .filter(|&home| home != own)
            .map(Path::to_owned)
            .collect()
    }

    /// Whether a file of `terraform test`, in or below a module or the root, may hold a text.
    pub fn tests_mention(&self, module: ModuleId, text: &str) -> bool {
        let may_mention = |entry: Result<DirEntry, ignore::Error>| {
            let Ok(entry) = entry else { return true };
            let name = entry.file_name().to_string_lossy();
            let read = || self.workspace.sources.read(entry.path()).ok();
            TEST_ENDINGS.iter().any(|ending| name.ends_with(ending))
                && read().is_none_or(|file| file.text.contains(text))
        };
        let homes = [module, ModuleId::default()].into_iter();
        let mut homes = homes.filter_map(|it| self.stack.module(it).directory.as_deref());
        homes.any(|home| {
            let mut search = WalkBuilder::new(home);
            search
                .standard_filters(false)
                .hidden(true)
                .max_depth(Some(MAX_TEST_DEPTH));
            search.build().any(may_mention)
        })
    }

    /// Whether the root is only an example or a test of a module.
    pub fn is_under_test(&self, module: ModuleId) -> bool {
        let directory = |module| self.stack.module(module).directory.as_deref();
        let (Some(own), Some(root)) = (directory(module), directory(ModuleId::default())) else {
            return false;
        };
        let mut below_both = root.ancestors().take_while(|it| !own.starts_with(it));
        below_both.any(|it| SAMPLE_DIRECTORIES.iter().any(|name| it.ends_with(name)))
    }

    /// Whether a directory declares the block that has this address.
    pub fn declares(&self, directory: &Path, address: &str) -> bool {
        self.directory_at(directory).declaration(address).is_some()
    }

    pub fn site(&self, node: NodeId) -> Option<Site> {
        let Some(Place::Span(header)) = self.stack.graph[node].place else {
            return None;
        };
        let file = self
            .workspace
            .parser
            .configuration(&self.workspace.sources.file(header.file))
            .ok()?;
        let blocks = &file.body.blocks;
        let found = blocks
            .binary_search_by_key(&header.start, |block| block.header.start)
            .ok();
        let index = found.or_else(|| blocks.iter().position(|block| block.header == header))?;
        Some(Site { file, index })
    }

    /// The block of a node, if the user owns it.
    pub fn own_site(&self, node: NodeId) -> Option<Site> {
        if !self.stack.module(self.home(node)).editable || self.stack.graph[node].change.removed {
            return None;
        }
        self.site(node)
            .filter(|site| self.is_own_file(&site.file.source))
    }

    pub fn is_own_file(&self, file: &SourceFile) -> bool {
        self.repository
            .is_none_or(|root| file.path.starts_with(root))
            && !is_download(&file.path)
            && !self.is_generated(file)
    }

    /// Pasted text has no place on disk to tell by, and is not edited anyway.
    pub fn is_generated(&self, file: &SourceFile) -> bool {
        self.pasted.is_none() && self.surroundings.is_generated(file)
    }

    /// The module that a node lies in. A module's own node lies in that module, as its parts do.
    pub fn inside(&self, node: NodeId) -> ModuleId {
        let call = if let NodeKind::ModulePart { module, .. } = self.stack.graph[node].kind {
            module
        } else {
            node
        };
        self.called
            .get(&call)
            .copied()
            .unwrap_or(self.stack.graph[node].module)
    }

    /// The module whose files declare a node.
    pub fn home(&self, node: NodeId) -> ModuleId {
        let inside = self.inside(node);
        match self.stack.graph[node].kind {
            NodeKind::Module | NodeKind::UnreadModule | NodeKind::ModulePart { .. } => {
                self.stack.module(inside).parent.unwrap_or(inside)
            }
            _ => inside,
        }
    }

    /// A node's address within the module that declares it.
    pub fn local_name(&self, node: NodeId) -> &'a str {
        let address = &self.stack.graph[node].address;
        address
            .strip_prefix(&self.stack.module(self.home(node)).address)
            .unwrap_or(address)
            .trim_start_matches('.')
    }

    /// A module, then its callers up to the root.
    pub fn lineage(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> + use<'a> {
        let stack = self.stack;
        std::iter::successors(Some(module), |&module| stack.module(module).parent)
    }

    pub fn contains(&self, outer: ModuleId, inner: ModuleId) -> bool {
        self.lineage(inner).any(|module| module == outer)
    }

    /// The module that `outer` calls on the way to `inner`.
    pub fn child_towards(&self, outer: ModuleId, inner: ModuleId) -> Option<ModuleId> {
        self.lineage(inner)
            .find(|&module| self.stack.module(module).parent == Some(outer))
    }

    /// Whether edits to a module must suit Terraform 0.11. Where its files do not tell, those of
    /// the others do.
    pub fn is_legacy(&self, module: ModuleId) -> bool {
        let told = |module: ModuleId| {
            let mut known = self.legacy.borrow_mut();
            let path = self.stack.module(module).directory.as_deref();
            *known
                .entry(path)
                .or_insert_with(|| self.directory(module).is_legacy())
        };
        let elsewhere = || {
            (0..self.stack.modules.len() as u32)
                .find_map(|id| told(ModuleId(id)))
                .unwrap_or(false)
        };
        told(module).unwrap_or_else(|| *self.legacy_elsewhere.get_or_init(elsewhere))
    }

    /// Whether the root or this module is held to a Terraform without `depends_on` on module calls.
    pub fn predates_module_depends_on(&self, module: ModuleId) -> bool {
        let is_held = |module| {
            let directory = self.directory(module);
            directory.admits(12) && !directory.admits(13)
        };
        self.is_legacy(module) || is_held(module) || is_held(ModuleId::default())
    }
}
