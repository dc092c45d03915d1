//! A commit's files in a temporary directory, with what git does not track carried over from the work tree.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git::{Entry, EntryKind, Repository};
use super::renames::Renames;
use crate::Error;
use crate::adoption::{configuration_files, is_configuration};
use crate::error::reason;

/// Outside the directories in use, only such files are exported. That spares a monorepo's programs and media.
const EXTENSIONS: [&str; 13] =
    ["tf", "tofu", "tfvars", "hcl", "json", "yaml", "yml", "toml", "tpl", "tftpl", "tmpl", "tgz", "sh"];

/// What the audit of the work tree read, as real paths.
#[derive(Default)]
pub struct InUse {
    /// Roots and local modules.
    pub directories: BTreeSet<PathBuf>,
    /// The files that were named as input.
    pub documents: BTreeSet<PathBuf>,
}

impl InUse {
    fn covers(&self, real: &Path) -> bool {
        real.ancestors().any(|directory| self.directories.contains(directory)) || self.documents.contains(real)
    }
}

pub struct Export<'a> {
    repository: &'a Repository,
    /// The real path of the copy.
    pub top: PathBuf,
    renames: Renames,
    _directory: TempDir,
}

impl<'a> Export<'a> {
    pub fn new(repository: &'a Repository, commit: &str, in_use: &InUse) -> Result<Self, Error> {
        let directory = private_directory().map_err(failure)?;
        let top = directory.path().canonicalize().map_err(failure)?;
        // It marks the bounds of what the old files may refer to.
        fs::create_dir(top.join(".git")).map_err(failure)?;
        let mut export = Self { repository, top, renames: Renames::default(), _directory: directory };
        let mut links = Vec::new();
        export.write_tree(repository, commit, in_use, &mut links)?;
        export.carry_over(in_use, &links)?;
        // Links come last, so that no file is written through one.
        for (link, target) in links {
            export.link(&link, &target).map_err(failure)?;
        }
        Ok(export)
    }

    /// Where a real path of the work tree lies in the copy.
    pub fn path(&self, real: &Path) -> Option<PathBuf> {
        Some(self.top.join(real.strip_prefix(&self.repository.0).ok()?))
    }

    /// A root's directory in the commit.
    pub fn former_root(&self, real: &Path) -> Option<PathBuf> {
        self.path(real).filter(|same| holds_configuration(same)).or_else(|| Some(self.renames.former(real)?.to_owned()))
    }

    fn write_tree(
        &mut self,
        repository: &Repository,
        commit: &str,
        in_use: &InUse,
        links: &mut Vec<(PathBuf, String)>,
    ) -> Result<(), Error> {
        let Ok(prefix) = repository.0.strip_prefix(&self.repository.0) else { return Ok(()) };
        let tree = repository.tree(commit)?;
        let (submodules, mut blobs): (Vec<&Entry>, _) =
            tree.iter().partition(|entry| entry.kind == EntryKind::Submodule);
        blobs.retain(|it| {
            it.kind == EntryKind::Link || has_known_extension(&it.path) || in_use.covers(&repository.0.join(&it.path))
        });
        let take = |entry: &Entry, contents: &mut dyn Read| {
            let path = prefix.join(&entry.path);
            match entry.kind {
                EntryKind::Link => io::read_to_string(contents).map(|target| links.push((self.top.join(path), target))),
                _ => write(&self.top.join(path), contents),
            }
        };
        repository.read(&blobs, take).map_err(failure)?;
        let directories: BTreeSet<_> =
            blobs.iter().filter(|it| is_configuration(&it.path)).filter_map(|it| it.path.parent()).collect();
        for vanished in directories.into_iter().filter(|directory| !holds_configuration(&repository.0.join(directory)))
        {
            self.renames.add_vanished(&self.top.join(prefix).join(vanished));
        }
        for entry in submodules {
            let submodule = Repository(repository.0.join(&entry.path));
            if submodule.0.join(".git").exists() && submodule.commit(&entry.id).is_some() {
                self.write_tree(&submodule, &entry.id, in_use, links)?;
            }
        }
        Ok(())
    }

    /// Private variables, generated files and vendored modules belong to the machine and not to the change, so the
    /// old commit is read with them too. The input itself is never carried over: that would make all of it old.
    fn carry_over(&self, in_use: &InUse, links: &[(PathBuf, String)]) -> Result<(), Error> {
        let top = &self.repository.0;
        let ignored: BTreeSet<_> = self.repository.ignored()?.iter().map(|path| top.join(path)).collect();
        let mut files: Vec<_> = self.repository.untracked_variable_files()?.iter().map(|path| top.join(path)).collect();
        files.extend(ignored.iter().filter(|path| in_use.covers(path)).cloned());
        for directory in in_use.directories.iter().filter(|it| it.ancestors().any(|above| ignored.contains(above))) {
            let walk = ignore::WalkBuilder::new(directory).standard_filters(false).hidden(true).build();
            files.extend(walk.flatten().map(ignore::DirEntry::into_path));
        }
        let is_own_file = |file: &Path| file.is_file() && file.canonicalize().is_ok_and(|real| real.starts_with(top));
        for file in files
            .iter()
            .filter(|file| has_known_extension(file) && is_own_file(file) && !in_use.documents.contains(*file))
        {
            let is_free = |copy: &PathBuf| !copy.exists() && !links.iter().any(|(link, _)| copy.starts_with(link));
            if let Some(copy) = self.path(file).filter(is_free)
                && let Ok(mut contents) = File::open(file)
            {
                write(&copy, &mut contents).map_err(failure)?;
            }
        }
        Ok(())
    }

    fn link(&self, link: &Path, target: &str) -> io::Result<()> {
        let is_below_link = link.ancestors().take_while(|path| *path != self.top).any(Path::is_symlink);
        if is_below_link || link.exists() {
            return Ok(());
        }
        fs::create_dir_all(link.parent().unwrap_or(&self.top))?;
        symlink(target, link)
    }
}

/// Variable files hold secrets, and the temporary directory is shared with other users.
fn private_directory() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("graph-audit-").tempdir()
}

#[cfg(unix)]
fn symlink(target: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// As git does where links need a privilege.
#[cfg(not(unix))]
fn symlink(target: &str, link: &Path) -> io::Result<()> {
    fs::write(link, target)
}

pub fn write(path: &Path, contents: &mut dyn Read) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    io::copy(contents, &mut File::create(path)?).map(drop)
}

fn has_known_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
}

fn holds_configuration(directory: &Path) -> bool {
    configuration_files(directory).next().is_some()
}

pub fn failure(error: io::Error) -> Error {
    Error::new(format!("--since cannot copy the old commit: {}", reason(&error)))
        .help("it needs a clone made without --filter, and room in the temporary directory")
}
