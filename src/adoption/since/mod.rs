//! `--since`: keeps only the findings that an earlier commit did not have. In doubt, a finding is
//! new.
//!
//! This module exports the commit, says what to audit in it, and compares the outcomes. The
//! pipeline runs the audit.

mod cause;
mod compare;
mod downloads;
mod environments;
mod export;
mod git;
mod listing;
mod past;
mod removals;
mod renames;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use self::compare::compare;
use self::export::{Export, InUse};
use self::git::Repository;
use self::listing::is_variable_file;

use super::{is_configuration, notice, real_root};
use crate::Error;
use crate::base::problem::Problem;
use crate::base::source::{Sources, repository_root};
use crate::config::Config;
use crate::engines::Workspace;
use crate::finding::{Audited, Compared, Outcome};
use crate::model::{Stack, Target};
use crate::rules::Settings;
pub use past::{Counterpart, OldTarget, Past};
pub use removals::add_losses;

const DEEPEN: &str = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub \
    or `GIT_DEPTH: 0` on GitLab";

pub struct Since {
    /// As the user wrote it.
    name: String,
    bases: Vec<Base>,
    notices: Vec<Problem>,
}

/// An audited repository, and what it is compared with.
struct Base {
    repository: Repository,
    /// `None` before the first commit, when everything is new.
    commit: Option<String>,
}

/// The targets that are compared with one commit.
pub struct Comparison<'a> {
    repository: &'a Repository,
    commit: &'a str,
    /// Indexes into `Outcome::audited`.
    pub targets: Vec<usize>,
}

impl<'a> Comparison<'a> {
    pub fn export(&self, sources: &Sources, outcome: &Outcome) -> Result<Export<'a>, Error> {
        let audited = self.targets.iter().map(|&index| &outcome.audited[index]);
        Export::new(self.repository, self.commit, &in_use(sources, audited))
    }

    /// Leaves out the targets without findings whose files are as they were.
    pub fn narrow(&mut self, export: &Export<'_>, outcome: &Outcome) {
        if !outcome.has_hazard_between_roots() {
            self.targets.retain(|&index| {
                let audited = &outcome.audited[index];
                !audited.judgement.hazards.is_empty() || removals::has_changed(export, audited)
            });
        }
    }
}

/// What the work tree was audited with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub config: &'a Config,
}

impl Since {
    /// Finds the commit in the repository of each real directory, before any work is done.
    pub fn resolve(sources: &Sources, name: &str, directories: &[PathBuf]) -> Result<Self, Error> {
        let mut since = Self {
            name: name.to_owned(),
            bases: Vec::new(),
            notices: Vec::new(),
        };
        let mut tops: Vec<_> = directories
            .iter()
            .filter_map(|directory| repository_root(directory))
            .collect();
        if tops.is_empty() {
            // A plan that is kept outside the repository may still be joined with a root in it.
            tops.extend(repository_root(sources.base()));
        }
        if tops.is_empty() {
            return Err(
                Error::new("--since needs a git repository, and the input is in none")
                    .help("use --baseline"),
            );
        }
        tops.sort_unstable();
        tops.dedup();
        // In reverse, a repository comes before the one around it, and so takes its own roots.
        for top in tops.into_iter().rev() {
            since.add(sources, Repository(top.to_owned()))?;
        }
        Ok(since)
    }

    /// The comparison is with the point where the branch forked. Otherwise what the base branch has
    /// mended since would be blamed on the change.
    fn add(&mut self, sources: &Sources, repository: Repository) -> Result<(), Error> {
        let name = &self.name;
        let is_shallow = repository.is_shallow()?;
        if matches!(name.as_str(), "HEAD" | "@") && repository.is_unborn() {
            self.bases.push(Base {
                repository,
                commit: None,
            });
            return Ok(());
        }
        // Git would take such a name for an option.
        let commit = if name.starts_with('-') {
            None
        } else {
            repository.commit(name)
        };
        let Some(commit) = commit else {
            return Err(if is_shallow {
                Error::new(format!(
                    "--since: this shallow clone has no commit `{name}`"
                ))
                .help(DEEPEN)
            } else {
                Error::new(format!("--since: unknown git ref `{name}`"))
                    .help("name a branch, tag or commit that has been fetched, such as origin/main")
            });
        };
        let fork_point = repository.fork_point(&commit);
        if fork_point.is_none() && is_shallow {
            let message = format!(
                "this shallow clone does not show where the branch left `{name}`, \
                 so its tip is compared"
            );
            self.notices.push(notice(
                &sources.display(&repository.0),
                None,
                message,
                DEEPEN,
            ));
        }
        self.bases.push(Base {
            repository,
            commit: Some(fork_point.unwrap_or(commit)),
        });
        Ok(())
    }

    /// Sorts by repository the targets that have findings, or that a change may have taken
    /// something from. Also returns those that lie in none.
    pub fn begin(
        &self,
        sources: &Sources,
        outcome: &mut Outcome,
    ) -> (Vec<Comparison<'_>>, Vec<usize>) {
        outcome.since = Some(Compared {
            reference: self.name.clone(),
            known: 0,
        });
        outcome.notices.extend_from_slice(&self.notices);
        let mut open: Vec<_> = (0..outcome.audited.len()).collect();
        // Any root may have ordered two others, or supplied one.
        if !outcome.has_hazard_between_roots() {
            open.retain(|&index| {
                let audited = &outcome.audited[index];
                !audited.judgement.hazards.is_empty() || removals::may_have(audited)
            });
        }
        let mut comparisons = Vec::new();
        for Base { repository, commit } in &self.bases {
            let is_here = |index: &mut usize| {
                home(sources, &outcome.audited[*index]).starts_with(&repository.0)
            };
            let targets: Vec<_> = open.extract_if(.., is_here).collect();
            if let Some(commit) = commit
                && !targets.is_empty()
            {
                comparisons.push(Comparison {
                    repository,
                    commit,
                    targets,
                });
            }
        }
        (comparisons, open)
    }

    /// Says of a target outside every repository that its findings count as new.
    pub fn pass_over(&self, index: usize, outcome: &mut Outcome) {
        let audited = &outcome.audited[index];
        if !audited.judgement.hazards.is_empty() {
            outcome.notices.push(self.incomparable(audited));
        }
    }

    /// The commit's configuration or variable files cannot be used, so all findings stay.
    pub fn give_up(&self, error: &Error, outcome: &mut Outcome) {
        for problem in error.problems().iter() {
            outcome.notices.push(self.unread(&problem.path));
        }
    }

    /// Removes from the target at `index` the findings that its counterpart in the commit had.
    pub fn set_aside_old(
        &self,
        past: &Past<'_>,
        old: &Counterpart,
        index: usize,
        outcome: &mut Outcome,
    ) {
        let today = past.context.workspace;
        let audited = &mut outcome.audited[index];
        if let Some(path) = &old.unread {
            outcome.notices.push(self.unread(path));
        } else if !audited.judgement.hazards.is_empty() {
            let known = compare(today, audited, &past.workspace, &old.readings);
            if let Some(compared) = &mut outcome.since {
                compared.known += known;
            }
            if old.readings.is_empty() && is_generated(audited) {
                outcome.notices.push(self.incomparable(audited));
            }
        }
        if !audited.judgement.hazards.is_empty() {
            outcome
                .notices
                .extend(self.ignored_file(&today.sources, past.export, audited));
        }
    }

    fn unread(&self, path: &str) -> Problem {
        let message = format!(
            "it could not be read at `{}`, \
             so all findings in the roots that use it count as new",
            self.name
        );
        Problem {
            path: path.to_owned(),
            line: None,
            message,
            help: None,
        }
    }

    /// Tells why findings are new that no diff shows.
    fn ignored_file(
        &self,
        sources: &Sources,
        export: &Export<'_>,
        audited: &Audited,
    ) -> Option<Problem> {
        let root = source_of(&audited.stack)?;
        let files = fs::read_dir(root).ok()?.flatten().map(|entry| entry.path());
        let is_ignored =
            |file: &PathBuf| !export.work_tree.files.contains(file) && export.file(file).is_none();
        let file = files
            .filter(|file| is_configuration(file) || is_variable_file(file))
            .filter(is_ignored)
            .min()?;
        let message = format!(
            "`{}` does not hold this file, so findings that rest on it count as new",
            self.name
        );
        Some(notice(
            &sources.display(&file),
            None,
            message,
            "use --baseline for what git does not track",
        ))
    }

    fn incomparable(&self, audited: &Audited) -> Problem {
        let message = format!(
            "`{}` has nothing to compare this input with, so all its findings count as new",
            self.name
        );
        notice(
            &audited.stack.root,
            None,
            message,
            "give a plan its directory with --source, or use --baseline",
        )
    }
}

/// The directory of a stack's Terraform files, where those were read.
fn source_of(stack: &Stack) -> Option<&Path> {
    stack.modules.first()?.directory.as_deref()
}

/// A plan without source, a preview or a pipe: no commit is expected to hold it.
fn is_generated(audited: &Audited) -> bool {
    match audited.target {
        Target::Recorded { .. } => source_of(&audited.stack).is_none(),
        Target::Generated { .. } => true,
        _ => audited.target.origin().is_none(),
    }
}

fn home(sources: &Sources, audited: &Audited) -> PathBuf {
    source_of(&audited.stack).map_or_else(|| real_root(sources, &audited.stack), Path::to_owned)
}

fn in_use<'a, 'b>(sources: &'a Sources, audited: impl Iterator<Item = &'b Audited>) -> InUse<'a> {
    let mut in_use = InUse {
        sources,
        directories: BTreeSet::new(),
        documents: BTreeSet::new(),
    };
    for audited in audited {
        let own = audited
            .stack
            .modules
            .iter()
            .filter(|module| module.editable || module.parent.is_none());
        in_use
            .directories
            .extend(own.filter_map(|module| module.directory.clone()));
        in_use.documents.extend(
            audited
                .target
                .origin()
                .filter(|path| path.is_file())
                .map(Path::to_owned),
        );
    }
    in_use
}
