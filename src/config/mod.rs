//! Finds and reads `graph-audit.toml`.

mod check;
mod file;
mod modules;
mod needs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobMatcher, GlobSet};

use self::check::Checker;
pub use self::file::FailOn;
use self::file::Level;
use crate::base::address::pattern;
use crate::base::error::reason;
use crate::base::problem::Problem;
use crate::base::source::{Sources, repository_root};
use crate::catalogue::OwnEntries;
use crate::engines::terraform::{Configured, ListedEnvironment};
use crate::finding::{Audited, Hazard};
use crate::rules::RequiredOrder;
use crate::{Error, Severity};

const FILE_NAME: &str = "graph-audit.toml";

#[derive(Default)]
pub struct Config {
    pub lookup: Lookup,
    /// The file as reports show it.
    pub name: String,
    /// The real path of its directory. `None` if there is no file.
    pub directory: Option<PathBuf>,
    pub fail_on: FailOn,
    /// Relative to the working directory. It need not exist yet.
    pub baseline: Option<PathBuf>,
    levels: BTreeMap<&'static str, Level>,
    /// The patterns of `excluded`, as written.
    pub exclude: Vec<String>,
    /// Matches real paths.
    pub excluded: GlobSet,
    pub var_files: Vec<PathBuf>,
    environments: Vec<Environment>,
    pub ignores: Vec<Ignore>,
    pub required: Vec<Required>,
    /// Real paths.
    pipelines: Vec<Vec<PathBuf>>,
    pub accepted: Vec<AcceptedGap>,
    pub entries: OwnEntries,
}

/// How the file was looked for, so that it can be looked for in another commit.
#[derive(Default)]
pub enum Lookup {
    #[default]
    None,
    /// By this absolute path.
    Named(PathBuf),
    /// From this real directory upwards.
    Nearest(PathBuf),
}

struct Environment {
    listed: ListedEnvironment,
    line: u32,
}

pub struct Ignore {
    pub rule: &'static str,
    /// Patterns, in which `*` stands for any text.
    pub dependent: Option<String>,
    pub prerequisite: Option<String>,
    pub root: Option<Directories>,
    pub line: u32,
}

pub struct Directories {
    /// Matches real paths.
    pub glob: GlobMatcher,
    /// Texts that every path that matches holds.
    pub literals: Vec<String>,
}

pub struct Required {
    pub order: RequiredOrder,
    pub line: u32,
}

pub struct AcceptedGap {
    /// A pattern, in which `*` stands for any text.
    pub source: String,
    pub reason: String,
}

impl AcceptedGap {
    pub fn matches(&self, source: &str) -> bool {
        pattern::matches(&self.source, source)
    }
}

impl Config {
    /// Reads a file that the user named, wherever it lies.
    pub fn named(sources: &Sources, path: &Path) -> Result<Self, Error> {
        sources.allow(path);
        let path = sources.base().join(path);
        Ok(Self {
            lookup: Lookup::Named(path.clone()),
            ..Self::read(sources, &path)?
        })
    }

    /// Reads the file that is nearest to a real directory, if there is one.
    pub fn nearest(sources: &Sources, start: &Path) -> Result<Self, Error> {
        let lookup = Lookup::Nearest(start.to_owned());
        let Some(path) = nearest_file(sources, start) else {
            return Ok(Self {
                lookup,
                ..Self::default()
            });
        };
        // Only the directory is allowed, so that a link cannot make a stranger's pull request read
        // another file.
        sources.allow(repository_root(start).or(path.parent()).unwrap_or(start));
        Ok(Self {
            lookup,
            ..Self::read(sources, &path)?
        })
    }

    fn read(sources: &Sources, path: &Path) -> Result<Self, Error> {
        let directory = path
            .parent()
            .and_then(|parent| parent.canonicalize().ok())
            .unwrap_or_default();
        let file = sources.read(path).map_err(|error| {
            Error::at(
                sources.display(path),
                None,
                format!("cannot read the configuration: {}", reason(&error)),
            )
            .help("name another file with --config, or pass --no-config")
        })?;
        Checker {
            sources,
            file: &file,
            directory: &directory,
        }
        .config()
    }

    /// One run has one configuration. This tells of a file that is nearer to a root, and so seems
    /// to govern it.
    pub fn passed_over(&self, sources: &Sources, root: &Path) -> Option<Problem> {
        let nearer = nearest_file(sources, root)
            .filter(|file| file.parent() != self.directory.as_deref())?;
        Some(Problem {
            path: sources.display(&nearer),
            line: None,
            message: "this file was not used: \
                a run reads only the file nearest to all of its paths"
                .to_owned(),
            help: Some("audit that directory on its own, or move its settings up".to_owned()),
        })
    }

    /// The roots of each pipeline, as reports name them.
    pub fn pipelines(&self, sources: &Sources) -> Vec<Vec<String>> {
        let names = |roots: &Vec<PathBuf>| roots.iter().map(|it| sources.display(it)).collect();
        self.pipelines.iter().map(names).collect()
    }

    pub fn environments(&self) -> Configured {
        let listed = self.environments.iter().map(|it| it.listed.clone());
        Configured {
            shared_files: self.var_files.len(),
            listed: listed.collect(),
        }
    }

    /// A mistyped `root` would leave an environment unaudited without a word.
    pub fn idle_environments(&self, audited: &[Audited]) -> Vec<Problem> {
        let is_idle = |entry: &&Environment| {
            let mut roots = audited.iter().map(|it| it.target.directory());
            !roots.any(|root| entry.listed.roots.is_match(root))
        };
        let notice = |entry: &Environment| Problem {
            line: Some(entry.line),
            ..Problem::about(
                &self.name,
                "this environment belongs to no root",
                "write `root` as a directory with Terraform files, relative to this file",
            )
        };
        let idle = self.environments.iter().filter(is_idle);
        idle.map(notice).collect()
    }

    pub fn is_off(&self, rule: &str) -> bool {
        self.levels.get(rule) == Some(&Level::Off)
    }

    /// The rules that the file switches off, in the order of their ids.
    pub fn rules_off(&self) -> Vec<&'static str> {
        self.levels
            .keys()
            .copied()
            .filter(|rule| self.is_off(rule))
            .collect()
    }

    /// A note of a rule that also gives more stays a note: it heals itself, and often no edit would
    /// clear it.
    pub fn apply_levels(&self, hazards: &mut Vec<Hazard>) {
        hazards.retain_mut(|hazard| {
            let is_lesser_note =
                hazard.severity == Severity::Note && hazard.rule.level > Severity::Note;
            hazard.severity = match self.levels.get(hazard.rule.id) {
                Some(Level::Off) => return false,
                Some(Level::Note) => Severity::Note,
                Some(Level::Warning) if !is_lesser_note => Severity::Warning,
                Some(Level::Error) if !is_lesser_note => Severity::Error,
                _ => hazard.severity,
            };
            true
        });
    }
}

/// The search ends at the repository's root or, outside a repository, at the working directory.
fn nearest_file(sources: &Sources, start: &Path) -> Option<PathBuf> {
    let top = repository_root(start).unwrap_or(sources.base());
    let above = start
        .ancestors()
        .skip(1)
        .take_while(|directory| directory.starts_with(top));
    let mut files = std::iter::once(start)
        .chain(above)
        .map(|directory| directory.join(FILE_NAME));
    // A link that leads nowhere is found too, so that it is an error rather than no settings.
    files.find(|file| file.symlink_metadata().is_ok())
}
