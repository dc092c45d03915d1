//! The public way to describe an audit.

use std::path::PathBuf;

use super::Session;
use crate::config::FailOn;
use crate::model::VariableSource;
use crate::{Error, Report, fix};

/// Describes an audit, and runs it. Each method has the effect of the command-line flag of the same
/// name.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Audit {
    pub(crate) directory: Option<PathBuf>,
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) source: Option<PathBuf>,
    pub(crate) variables: Vec<VariableSource>,
    pub(crate) config: ConfigChoice,
    pub(crate) baseline: BaselineChoice,
    pub(crate) new_baseline: Option<PathBuf>,
    pub(crate) since: Option<String>,
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) templates: Option<PathBuf>,
    pub(crate) notes: bool,
    /// No setting, comment or baseline sets a finding aside.
    pub(crate) keeps_ignored: bool,
    pub(crate) rules: Vec<String>,
    /// `None` leaves it to the configuration file.
    pub(crate) fail_on: Option<FailOn>,
    pub(crate) fix: fix::Options,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum ConfigChoice {
    #[default]
    Nearest,
    File(PathBuf),
    None,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum BaselineChoice {
    /// The one that the configuration file names, if any.
    #[default]
    Configured,
    File(PathBuf),
    None,
}

impl Audit {
    /// An audit of the working directory, with the nearest `graph-audit.toml`.
    pub fn new() -> Self {
        Self::default()
    }

    /// The directory that relative paths start from, in the input and in the report.
    pub fn working_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = Some(directory.into());
        self
    }

    /// Adds a directory or file to audit, in place of the working directory. `-` is standard input.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// The Terraform directory that a plan or state was made from.
    pub fn source(mut self, directory: impl Into<PathBuf>) -> Self {
        self.source = Some(directory.into());
        self
    }

    /// Sets a Terraform variable. Later values and files win.
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.push(VariableSource::Value {
            name: name.into(),
            value: value.into(),
        });
        self
    }

    /// Adds a file of Terraform variables, and audits no other environment. Later values and files
    /// win.
    pub fn var_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.variables.push(VariableSource::File(file.into()));
        self
    }

    /// Reads this configuration file, and not the nearest `graph-audit.toml`.
    pub fn config(mut self, file: impl Into<PathBuf>) -> Self {
        self.config = ConfigChoice::File(file.into());
        self
    }

    /// Reads no configuration file.
    pub fn no_config(mut self) -> Self {
        self.config = ConfigChoice::None;
        self
    }

    /// Leaves out the findings that a baseline file lists.
    pub fn baseline(mut self, file: impl Into<PathBuf>) -> Self {
        self.baseline = BaselineChoice::File(file.into());
        self
    }

    /// Reads no baseline, even if the configuration file names one.
    pub fn no_baseline(mut self) -> Self {
        self.baseline = BaselineChoice::None;
        self
    }

    /// Adds a rule to report and repair, with its notes. Without any, the audit is about all rules.
    pub fn rule(mut self, id: impl Into<String>) -> Self {
        self.rules.push(id.into());
        self
    }

    /// Leaves out the findings that a git commit already had. This runs `git`.
    pub fn since(mut self, git_ref: impl Into<String>) -> Self {
        self.since = Some(git_ref.into());
        self
    }

    /// Checks the contexts that the input names against a kubeconfig file, offline.
    pub fn kubeconfig(mut self, file: impl Into<PathBuf>) -> Self {
        self.kubeconfig = Some(file.into());
        self
    }

    /// Shows notes in the formats that people read, and repairs them in the patch.
    pub fn notes(mut self, shown: bool) -> Self {
        self.notes = shown;
        self
    }

    /// Renders with the templates in this directory, in place of the built-in ones of the same
    /// name.
    pub fn templates(mut self, directory: impl Into<PathBuf>) -> Self {
        self.templates = Some(directory.into());
        self
    }

    /// Runs the audit on threads of its own. It changes no file.
    ///
    /// # Errors
    ///
    /// If a setting is wrong, or if nothing could be read. Where only part of the input could not
    /// be read, the report lists that part.
    pub fn run(&self) -> Result<Report, Error> {
        super::on_large_stacks(|| {
            let session = Session::open(self)?;
            let mut outcome = session.run(&|_| {})?;
            if outcome.read_nothing() {
                return Err(Error::several(outcome.all_unread()));
            }
            session.plan_fixes(&mut outcome);
            Ok(session.report(&outcome))
        })
    }
}
