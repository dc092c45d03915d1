//! What the evaluation of one unit or stack shares among all the files that it reads.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::outputs::Outputs;
use super::site::Site;
use crate::base::problem::Problem;
use crate::base::source::{Place, SourceFile, Span, repository_root};
use crate::engines::Workspace;
use crate::engines::terraform::config::files;
use crate::engines::terraform::eval::Calculator;
use crate::engines::terraform::syntax::Body;
use crate::model::{Gap, GapKind, Name, Symbols, Value};

/// How many files may be evaluated one within the other.
pub const MAX_NESTING: usize = 8;

pub struct Reader<'a> {
    pub workspace: &'a Workspace,
    pub site: &'a Site,
    pub calculator: Calculator<'a>,
    /// The outputs of a unit that this lacks are unknown.
    pub outputs: &'a Outputs,
    pub repository: Option<&'a Path>,
    /// The files that are being evaluated, outermost first.
    open: RefCell<Vec<PathBuf>>,
    /// What `read_terragrunt_config` has returned.
    pub configs: RefCell<FxHashMap<PathBuf, Value>>,
    pub notes: RefCell<Notes>,
}

/// What evaluation came across.
#[derive(Default)]
pub struct Notes {
    pub unread: Vec<Problem>,
    pub gaps: Vec<Gap>,
    /// The files that `include` blocks name.
    pub included: BTreeSet<PathBuf>,
    /// The Terraform files that `file` has read.
    pub texts: Vec<Arc<SourceFile>>,
    /// The units whose outputs are wanted.
    pub reads: BTreeSet<PathBuf>,
    /// The defaults that `get_env` has given.
    pub defaults: BTreeSet<Name>,
}

impl<'a> Reader<'a> {
    pub fn new(workspace: &'a Workspace, site: &'a Site, outputs: &'a Outputs) -> Self {
        Self {
            workspace,
            site,
            calculator: Calculator::new(workspace),
            outputs,
            repository: repository_root(&site.directory),
            open: RefCell::default(),
            configs: RefCell::default(),
            notes: RefCell::default(),
        }
    }

    pub fn symbols(&self) -> &Symbols {
        &self.calculator.symbols
    }

    /// Evaluates a file in the middle of another. `None` if that makes a loop, or goes too deep.
    pub fn within<T>(&self, path: &Path, work: impl FnOnce() -> T) -> Option<T> {
        if self.is_open(path) || self.open.borrow().len() >= MAX_NESTING {
            return None;
        }
        self.open.borrow_mut().push(path.to_owned());
        let result = work();
        self.open.borrow_mut().pop();
        Some(result)
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.open.borrow().iter().any(|open| open == path)
    }

    /// Outside git nothing marks the bounds of a project, so they grow to hold what a unit builds
    /// on. The caller has seen that it is code.
    pub fn admit(&self, path: &Path) {
        if self.repository.is_none() {
            self.workspace.sources.allow(path);
        }
    }

    /// A file in Terragrunt's syntax. What keeps it from being read is recorded.
    pub fn parse(&self, path: &Path) -> Option<(Arc<SourceFile>, Arc<Body>)> {
        let sources = &self.workspace.sources;
        let real = self.site.locate(path);
        if real.extension().is_some_and(|extension| extension == "hcl") && real.is_file() {
            self.admit(real.parent().unwrap_or(&real));
        }
        let read = || {
            let unreadable = |error| Problem::unreadable(sources, &real, &error);
            let source = sources.read(&real).map_err(unreadable)?;
            let body = self.workspace.parser.body(&source).map_err(|error| {
                let help = "correct the file; `terragrunt hcl validate` explains the error in full";
                Problem {
                    help: Some(help.to_owned()),
                    ..files::broken(&source, &error)
                }
            })?;
            Ok((source, body))
        };
        let record = |problem| self.notes.borrow_mut().unread.push(problem);
        read().map_err(record).ok()
    }

    pub fn show(&self, path: &Path) -> String {
        self.workspace.sources.display(path)
    }

    /// Terragrunt would stop here.
    pub fn refuse(&self, at: Span, message: &str, help: &str) {
        let file = self.workspace.sources.file(at.file);
        let problem = files::problem_at(&file, at, message, help);
        self.notes.borrow_mut().unread.push(problem);
    }

    /// `what` is the name of a setting, whose file the gap names too.
    pub fn gap(&self, kind: GapKind, at: Span, what: &str, remedy: &str) {
        let file = &self.workspace.sources.file(at.file).name;
        self.notes.borrow_mut().gaps.push(Gap {
            source: file.clone(),
            place: Some(Place::Span(at)),
            ..Gap::new(kind, format!("{what} in {file}"), remedy)
        });
    }
}
