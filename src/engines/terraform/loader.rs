//! Follows module calls to their files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Root;
use super::address::{GitAddress, local_source, without_credentials};
use super::checkout::{self, Caller};
use super::config::{Item, ItemKey, ItemKind, ModuleConfig, files, load_shared};
use super::downloads::{self, Downloads};
use super::eval::{self, CallAddress};
use super::tree::{Absence, Called, Planned, ROOT, Tree};
use crate::base::problem::Problem;
use crate::base::source::{ReadError, repository_root};
use crate::engines::Workspace;
use crate::model::{Module, ModuleId};

const MAX_DEPTH: usize = 64;
const MAX_CALLS: usize = 100_000;
/// Blocks and locals, counted once for each call of their module.
const MAX_ITEMS: usize = 2_000_000;

/// Why a module is not read.
enum Unread {
    NotDownloaded,
    UnknownSource,
    /// Something is wrong with this call.
    Call {
        reason: String,
        help: &'static str,
    },
    /// Something is wrong with a directory. It is said once, however many calls lead there.
    Directory(Problem),
}

pub struct Loader<'a> {
    workspace: &'a Workspace,
    planned: &'a Planned,
    is_whole: bool,
    downloads: Downloads,
    in_repository: bool,
    /// Real paths, by the path as written.
    resolved: FxHashMap<PathBuf, PathBuf>,
    configs: FxHashMap<PathBuf, Arc<ModuleConfig>>,
    nothing: Arc<ModuleConfig>,
    tree: Tree,
}

impl<'a> Loader<'a> {
    /// `tree` holds only its root.
    pub fn new(workspace: &'a Workspace, tree: Tree, planned: &'a Planned, is_whole: bool) -> Self {
        Self {
            workspace,
            planned,
            is_whole,
            downloads: Downloads::read(workspace, tree.working_copy()),
            in_repository: repository_root(&tree.directory).is_some(),
            resolved: FxHashMap::default(),
            configs: FxHashMap::default(),
            nothing: Arc::default(),
            tree,
        }
    }

    /// One level of modules at a time, since a source may be computed from what the levels above
    /// pass down.
    pub fn follow_calls(mut self) -> Tree {
        let mut level = vec![ROOT];
        while !level.is_empty() {
            let computed = eval::computed_addresses(self.workspace, &self.tree, &level);
            let mut next_level = Vec::new();
            for parent in level {
                let config = self.tree.module(parent).config.clone();
                for (index, call) in config.of_kind(ItemKind::Call) {
                    let address = computed
                        .get(&(parent, index))
                        .cloned()
                        .unwrap_or_else(|| CallAddress::written(call));
                    let called = self.call(parent, index, call, address);
                    next_level.push(self.tree.add(called));
                }
            }
            level = next_level;
        }
        self.tree.unread.sort();
        self.tree.unread.dedup();
        self.tree
    }

    fn call(
        &mut self,
        parent: ModuleId,
        index: usize,
        call: &Item,
        address: CallAddress,
    ) -> Called {
        let mut facts = Module {
            address: call.key.within(&self.tree.module(parent).facts.address),
            parent: Some(parent),
            call: Some(self.tree.node(parent, index)),
            source: without_credentials(&address.source),
            version: address.version,
            ..Module::default()
        };
        let found = if address.is_known {
            self.find(parent, call, &mut facts)
        } else {
            Err(Unread::UnknownSource)
        };
        let (config, absence) = match (found, self.planned.get(&facts.address)) {
            (Ok(config), _) => (config, None),
            (Err(Unread::NotDownloaded | Unread::UnknownSource), Some(planned)) => {
                (planned.clone(), None)
            }
            (Err(unread), _) => (
                self.nothing.clone(),
                Some(self.record(parent, call, unread)),
            ),
        };
        Called {
            facts,
            config,
            absence,
            caller: Some((parent, index)),
            first_node: self.tree.item_count(),
        }
    }

    /// Reads the module, and completes its `facts`.
    fn find(
        &mut self,
        parent: ModuleId,
        call: &Item,
        facts: &mut Module,
    ) -> Result<Arc<ModuleConfig>, Unread> {
        self.check_limits(parent)?;
        let above = self.tree.module(parent).facts.clone();
        let local = local_source(
            above.directory.as_deref().ok_or(Unread::NotDownloaded)?,
            &facts.source,
        );
        let launch = self.tree.launch.as_ref().filter(|_| parent == ROOT);
        let laid_over = launch.and_then(|launch| launch.replacement(local.as_ref()?));
        let local = laid_over.filter(|it| Root::is_at(it)).or(local);
        let directory = match &local {
            None => match self.downloaded(facts) {
                Some(download) => download,
                None => self
                    .in_checkout(parent, facts)
                    .ok_or(Unread::NotDownloaded)?,
            },
            Some(path) if above.from_checkout => self
                .beside_in_checkout(parent, path, facts)
                .ok_or(Unread::NotDownloaded)?,
            Some(path) if self.is_in_stale_download(path) => return Err(Unread::NotDownloaded),
            Some(path) if !above.editable || download_name(path).is_some() => self
                .workspace
                .sources
                .resolve(path)
                .or(Err(Unread::NotDownloaded))?,
            Some(path) => self.resolve(path)?,
        };
        if self.is_above(parent, &directory) {
            let reason = "it calls itself, directly or through other modules".to_owned();
            return Err(Unread::Call {
                reason,
                help: "remove the recursion",
            });
        }
        let config = self.configs.entry(directory.clone()).or_insert_with(|| {
            let config = load_shared(self.workspace, &directory);
            self.tree.absorb(&config);
            config
        });
        let config = config.clone();
        let is_own = above.editable && local.is_some_and(|path| download_name(&path).is_none());
        if config.files.is_empty() && config.unread.is_empty() {
            if is_own {
                return Err(self
                    .submodule_around(&directory)
                    .unwrap_or_else(|| self.empty(&directory)));
            }
            if !is_collection(&directory, call) {
                return Err(Unread::NotDownloaded);
            }
        }
        facts.editable = is_own;
        facts.directory = Some(directory);
        Ok(config)
    }

    fn check_limits(&self, parent: ModuleId) -> Result<(), Unread> {
        let reason = if self.tree.ancestry(parent).count() > MAX_DEPTH {
            format!("modules are nested more than {MAX_DEPTH} deep")
        } else if self.tree.modules.len() > MAX_CALLS {
            format!("the root makes more than {MAX_CALLS} module calls")
        } else if self.tree.item_count() > MAX_ITEMS {
            format!("the root and its modules have more than {MAX_ITEMS} blocks")
        } else {
            return Ok(());
        };
        Err(Unread::Call {
            reason,
            help: "split the root into smaller ones",
        })
    }

    fn downloaded(&self, facts: &Module) -> Option<PathBuf> {
        self.workspace
            .sources
            .resolve(
                &self
                    .tree
                    .working_copy()
                    .join(self.downloads.directory(facts)?),
            )
            .ok()
    }

    /// A source that is the address of the caller's own repository. A plan shows the module that
    /// was really used, so it goes first.
    fn in_checkout(&self, parent: ModuleId, facts: &mut Module) -> Option<PathBuf> {
        let above = self.tree.module(parent);
        let is_users = above.facts.editable || above.facts.from_checkout;
        if !is_users || self.planned.contains_key(&facts.address) {
            return None;
        }
        let caller = Caller {
            directory: above.facts.directory.as_deref()?,
            config: &above.config,
        };
        let directory = checkout::own_module(self.workspace, &caller, &facts.source)?;
        // An older revision of a module is no recursion.
        if self.is_above(parent, &directory) {
            return None;
        }
        facts.from_checkout = true;
        Some(directory)
    }

    /// A local source in a module that is read from the checkout.
    fn beside_in_checkout(
        &self,
        parent: ModuleId,
        path: &Path,
        facts: &mut Module,
    ) -> Option<PathBuf> {
        let directory = self.workspace.sources.resolve(path).ok()?;
        let mut sources = self
            .tree
            .ancestry(parent)
            .map(|id| &self.tree.module(id).facts.source);
        let address = sources.find(|source| GitAddress::parse(source).is_some())?;
        facts.from_checkout = checkout::is_as_pinned(self.workspace, &directory, address);
        facts.from_checkout.then_some(directory)
    }

    /// Whether a directory is that of a module, or of one that calls it.
    fn is_above(&self, module: ModuleId, directory: &Path) -> bool {
        let mut callers = self.tree.ancestry(module);
        callers.any(|id| self.tree.module(id).facts.directory.as_deref() == Some(directory))
    }

    /// Whether a local source leads into the download of a call that has changed since.
    fn is_in_stale_download(&self, path: &Path) -> bool {
        let root = self.tree.config(ROOT);
        let Some(index) =
            download_name(path).and_then(|name| root.find(&ItemKey::named(ItemKind::Call, name)))
        else {
            return false;
        };
        let call = &root.items[index];
        let CallAddress {
            source,
            version,
            is_known,
        } = CallAddress::written(call);
        is_known
            && self
                .downloaded(&Module {
                    address: call.key.to_string(),
                    source,
                    version,
                    ..Module::default()
                })
                .is_none()
    }

    fn resolve(&mut self, path: &Path) -> Result<PathBuf, Unread> {
        if let Some(real) = self.resolved.get(path) {
            return Ok(real.clone());
        }
        // Only a real module widens the bounds, or `source = "/"` would make every file readable.
        if !self.in_repository && files::list(path).is_ok_and(|files| !files.is_empty()) {
            self.workspace.sources.allow(path);
        }
        let real = self
            .workspace
            .sources
            .resolve(path)
            .map_err(|error| match error {
                ReadError::Outside => Unread::Call {
                    reason: error.to_string(),
                    help: "move the module into the repository",
                },
                _ => self.submodule_around(path).unwrap_or_else(|| Unread::Call {
                    reason: "its directory is missing".to_owned(),
                    help: "correct `source`, or check out the missing files",
                }),
            })?;
        self.resolved.insert(path.to_owned(), real.clone());
        Ok(real)
    }

    fn empty(&self, directory: &Path) -> Unread {
        let name = self.workspace.sources.display(directory);
        let message = "this directory is called as a module, but holds no Terraform files";
        Unread::Directory(Problem::about(
            &name,
            message,
            "correct `source`, or check out the missing files",
        ))
    }

    /// The submodule that would hold a path, if it is not checked out.
    fn submodule_around(&self, path: &Path) -> Option<Unread> {
        let sources = &self.workspace.sources;
        let (nearest, real) = path
            .ancestors()
            .find_map(|it| Some((it, fs::canonicalize(it).ok()?)))?;
        let path = real.join(path.strip_prefix(nearest).ok()?);
        let (top, list) = real
            .ancestors()
            .find_map(|it| Some((it, sources.read(&it.join(".gitmodules")).ok()?)))?;
        let settings = list.text.lines().filter_map(|line| line.split_once('='));
        let mut submodules = settings
            .filter(|(key, _)| key.trim() == "path")
            .map(|(_, it)| top.join(it.trim().trim_matches('"')));
        let submodule = submodules.find(|it| path.starts_with(it) && !it.join(".git").exists())?;
        let message = "this submodule holds Terraform modules, but is not checked out";
        let help = "run `git submodule update --init`";
        Some(Unread::Directory(Problem::about(
            &sources.display(&submodule),
            message,
            help,
        )))
    }

    fn record(&mut self, parent: ModuleId, call: &Item, unread: Unread) -> Absence {
        let problem = match unread {
            Unread::NotDownloaded => return Absence::NotDownloaded,
            Unread::UnknownSource => return Absence::UnknownSource,
            Unread::Directory(problem) => problem,
            Unread::Call { reason, help } => {
                let file = self.workspace.sources.file(call.block.header.file);
                let problem = files::problem_at(
                    &file,
                    call.block.header,
                    &format!("{} is not read: {reason}", call.key),
                    help,
                );
                if self.tree.config(parent).from_plan {
                    Problem {
                        line: None,
                        ..problem
                    }
                } else {
                    problem
                }
            }
        };
        // A snippet's modules may well be elsewhere. The notice explains the gap that each leaves.
        if self.is_whole {
            self.tree.unread.push(problem);
        } else {
            self.tree.notices.push(problem);
        }
        Absence::Unreadable
    }
}

/// The name of the call whose download holds a path.
fn download_name(path: &Path) -> Option<&str> {
    let download = path.ancestors().find(|it| {
        it.parent()
            .is_some_and(|parent| parent.ends_with(downloads::DIRECTORY))
    });
    download?.file_name()?.to_str()
}

/// Whether a download without Terraform files of its own is called only to fetch the directories in
/// it.
fn is_collection(directory: &Path, call: &Item) -> bool {
    let is_visible_directory = |entry: fs::DirEntry| {
        entry.path().is_dir() && !entry.file_name().to_string_lossy().starts_with('.')
    };
    call.block
        .body
        .attributes
        .iter()
        .all(|argument| matches!(argument.name.as_str(), "source" | "version"))
        && fs::read_dir(directory)
            .is_ok_and(|mut entries| entries.any(|entry| entry.is_ok_and(is_visible_directory)))
}
