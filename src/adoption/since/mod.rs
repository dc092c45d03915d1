//! `--since`: audits an earlier commit with the same settings, and keeps only the findings that it did not have.

mod cause;
mod compare;
mod downloads;
mod export;
mod git;
mod past;
mod renames;

use std::path::{Path, PathBuf};

use self::compare::compare;
use self::export::{Export, InUse};
use self::git::Repository;
use self::past::Past;
use super::{notice, real_root};
use crate::Error;
use crate::audit::Audited;
use crate::config::Config;
use crate::input::{Problem, Target, Workspace};
use crate::model::Stack;
use crate::pipeline::{Outcome, origin};
use crate::rules::Settings;
use crate::source::{Sources, repository_root};

const DEEPEN: &str =
    "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

pub struct Since {
    /// As the user wrote it.
    name: String,
    /// Each audited repository, with the commit to compare with.
    commits: Vec<(Repository, String)>,
    notices: Vec<Problem>,
}

/// What both audits share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub config: &'a Config,
}

impl Since {
    /// Finds the commit in the repository of each real directory, before any work is done.
    pub fn resolve(sources: &Sources, name: &str, directories: &[PathBuf]) -> Result<Self, Error> {
        let mut since = Self { name: name.to_owned(), commits: Vec::new(), notices: Vec::new() };
        for top in directories.iter().filter_map(|directory| repository_root(directory)) {
            if !since.commits.iter().any(|(known, _)| known.0 == top) {
                since.add(sources, Repository(top.to_owned()))?;
            }
        }
        if since.commits.is_empty() {
            return Err(Error::new("--since needs a git repository, and the input is in none").help("use --baseline"));
        }
        Ok(since)
    }

    /// The comparison is with the point where the branch forked. Otherwise what the base branch has mended since
    /// would be blamed on the change.
    fn add(&mut self, sources: &Sources, repository: Repository) -> Result<(), Error> {
        let name = &self.name;
        let is_shallow = repository.is_shallow()?;
        let Some(commit) = repository.commit(name).filter(|_| !name.starts_with('-')) else {
            return Err(if is_shallow {
                Error::new(format!("--since: this shallow clone has no commit `{name}`")).help(DEEPEN)
            } else {
                Error::new(format!("--since: unknown git ref `{name}`"))
                    .help("name a branch, tag or commit that has been fetched, such as origin/main")
            });
        };
        let fork_point = repository.fork_point(&commit);
        if fork_point.is_none() && is_shallow {
            let message =
                format!("this shallow clone does not show where the branch left `{name}`, so its tip is compared");
            self.notices.push(notice(&sources.display(&repository.0), None, message, DEEPEN));
        }
        self.commits.push((repository, fork_point.unwrap_or(commit)));
        Ok(())
    }

    pub fn apply(&self, context: Context<'_>, outcome: &mut Outcome) -> Result<(), Error> {
        let sources = &context.workspace.sources;
        let mut known = 0;
        let mut open: Vec<_> =
            outcome.audited.iter_mut().enumerate().filter(|(_, it)| !it.judgement.hazards.is_empty()).collect();
        for (repository, commit) in &self.commits {
            let is_here = |audited: &Audited| repository_root(&home(sources, audited)) == Some(&repository.0);
            let here: Vec<_> = open.extract_if(.., |(_, audited)| is_here(audited)).collect();
            if here.is_empty() {
                continue;
            }
            let export = Export::new(repository, commit, &in_use(here.iter().map(|(_, audited)| &**audited)))?;
            let past = Past::new(context, &export)?;
            let olds = past.audit(&here.iter().map(|(_, audited)| &**audited).collect::<Vec<_>>())?;
            for ((index, audited), old) in here.into_iter().zip(olds) {
                outcome.notices.extend(self.caveat(audited, &old));
                let Some(old) = old.audited.first() else { continue };
                let (count, causes) = compare(context, audited, &past.workspace, old);
                known += count;
                outcome.causes.extend(causes.into_iter().map(|(hazard, cause)| ((index, hazard), cause)));
            }
        }
        outcome.notices.extend(open.iter().map(|(_, audited)| self.incomparable(audited)));
        outcome.notices.extend_from_slice(&self.notices);
        outcome.since = Some((self.name.clone(), known));
        Ok(())
    }

    /// Why findings may be reported that are not new.
    fn caveat(&self, audited: &Audited, old: &Outcome) -> Option<Problem> {
        if let Some(Problem { path, .. }) = old.all_unread().into_iter().next() {
            let message =
                format!("it could not be read at `{}`, so findings that depend on it count as new", self.name);
            return Some(Problem { path, line: None, message, help: None });
        }
        let is_generated =
            origin(&audited.target).is_none() || matches!(audited.target, Target::Recorded { .. } | Target::Pulumi(_));
        let has_source = matches!(audited.target, Target::Recorded { .. }) && source_of(&audited.stack).is_some();
        (old.audited.is_empty() && is_generated && !has_source).then(|| self.incomparable(audited))
    }

    fn incomparable(&self, audited: &Audited) -> Problem {
        let message =
            format!("`{}` has nothing to compare this input with, so all its findings count as new", self.name);
        notice(&audited.stack.root, None, message, "give a plan its directory with --source, or use --baseline")
    }
}

/// The directory of a stack's Terraform files, where those were read.
fn source_of(stack: &Stack) -> Option<&Path> {
    stack.modules.first()?.directory.as_deref()
}

fn home(sources: &Sources, audited: &Audited) -> PathBuf {
    source_of(&audited.stack).map_or_else(|| real_root(sources, &audited.stack), Path::to_owned)
}

fn in_use<'a>(audited: impl Iterator<Item = &'a Audited>) -> InUse {
    let mut in_use = InUse::default();
    for audited in audited {
        let own = audited.stack.modules.iter().filter(|module| module.editable || module.parent.is_none());
        in_use.directories.extend(own.filter_map(|module| module.directory.clone()));
        in_use.documents.extend(origin(&audited.target).filter(|path| path.is_file()).map(Path::to_owned));
    }
    in_use
}
