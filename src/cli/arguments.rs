//! The commands and flags. Their doc comments are the help and the man page.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};

use super::diagnose::DiagnoseArguments;
use super::impact::ImpactArguments;
use super::inspect::{GraphArguments, WhyArguments};
use super::values::{self, Prefer, Variables};
use crate::config::FailOn;
use crate::pipeline::{BaselineChoice, ConfigChoice};
use crate::{Audit, Format};

const AUDIT_EXAMPLES: &str = "\
Examples:
  graph-audit                                  audit every root below this directory
  graph-audit plan.json                        audit `terraform show -json` of a plan
  pulumi preview --json --show-sames | graph-audit -
  graph-audit --since origin/main              report only what this branch introduced
  graph-audit --report html=audit.html         write a page to forward as well
  graph-audit fix --write                      add the missing edges
  graph-audit explain 'configmaps is forbidden'

Exit status:
  0  nothing at or above --fail-on
  1  findings; with --strict, an audit that is not complete too
  2  bad usage, nothing to audit, or a file that could not be read";

const FIX_EXAMPLES: &str = "\
Examples:
  graph-audit fix | git apply
  graph-audit fix --write --rule namespace
  graph-audit fix infra --write --prefer depends-on";

const DESCRIBE_EXAMPLES: &str = "\
Examples:
  graph-audit describe charts/widget-operator >> graph-audit.toml
  graph-audit describe widget-operator-2.1.0.tgz
  graph-audit describe ../platform-modules/bucket >> graph-audit.toml";

/// Finds missing ordering edges in Terraform, Terragrunt and Pulumi before a run trips over them
///
/// Terraform and Pulumi order operations by the edges that the code declares. The running system
/// has more needs than that, and a hazard is a need with no path in the graph. graph-audit works
/// offline, needs no `init` and no credentials, and runs nothing from its input.
#[derive(Parser)]
#[command(name = "graph-audit", version, max_term_width = 110, after_help = AUDIT_EXAMPLES)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub audit: AuditArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the patch that adds the missing edges, or write it
    #[command(after_help = FIX_EXAMPLES)]
    Fix(FixArguments),
    /// Print the graph of one root, plan or preview
    Graph(GraphArguments),
    /// Show the path that orders one resource after another, or that there is none
    Why(WhyArguments),
    /// List what waits for a resource, what needs it without waiting, and what goes with it
    Impact(ImpactArguments),
    /// Name the pair behind a failed apply or destroy, and the way out
    Diagnose(DiagnoseArguments),
    /// Print the entry for graph-audit.toml that says what a chart or a module holds
    #[command(after_help = DESCRIBE_EXAMPLES)]
    Describe {
        /// A chart's directory or archive, or a Terraform module's directory
        #[arg(value_hint = ValueHint::AnyPath)]
        path: PathBuf,
    },
    /// List the rules
    Rules,
    /// Print a rule's page, or name the rules behind an error message
    Explain {
        /// A rule's id, the text of an error, or `-` to read a log from standard input
        #[arg(required = true, value_name = "RULE_OR_ERROR_TEXT")]
        words: Vec<String>,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Write a page for each command into this directory instead
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        directory: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct AuditArguments {
    /// What to print on standard output
    #[arg(long, default_value = "text", value_parser = values::format())]
    pub format: Format,
    /// Write a report to a file as well; repeatable
    #[arg(long, value_name = "FORMAT=FILE", value_parser = values::report)]
    pub report: Vec<(Format, PathBuf)>,
    /// Use the report templates in this directory in place of the built-in ones
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub templates: Option<PathBuf>,
    /// Record the current findings as known, and keep the entries of other roots and rules
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "since",
        help_heading = "Known findings"
    )]
    pub write_baseline: Option<PathBuf>,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct FixArguments {
    /// Change the files, and do not print the patch
    #[arg(long)]
    pub write: bool,
    /// Also make the edits that can defer a data source or force a replacement
    #[arg(long = "unsafe")]
    pub include_unsafe: bool,
    #[command(flatten)]
    pub scope: Scope,
}

/// What the audit and `fix` share.
#[derive(Args)]
pub struct Scope {
    /// Terraform or Terragrunt directories, plans or state as JSON, Pulumi previews or exports, Helmsman files or
    /// manifests; `-` is standard input [default: .]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// The lowest level that makes the exit status 1 [default: `fail-on` in graph-audit.toml, or
    /// error]
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Also exit with 1 if the audit is not complete: a gap, or a pair whose order the input hides
    #[arg(long)]
    pub strict: bool,
    /// Show notes, and repair them
    #[arg(long)]
    pub notes: bool,
    /// Report and repair only this rule, with its notes; repeatable
    #[arg(long = "rule", value_name = "ID")]
    pub rules: Vec<String>,
    /// The form of a fix, where both would do
    #[arg(long, value_name = "FORM", default_value = "provider")]
    pub prefer: Prefer,
    /// Leave out the findings that this file lists [default: `baseline` in graph-audit.toml]
    #[arg(long, value_name = "FILE", help_heading = "Known findings")]
    pub baseline: Option<PathBuf>,
    /// Read no baseline, even if graph-audit.toml names one
    #[arg(long, conflicts_with = "baseline", help_heading = "Known findings")]
    pub no_baseline: bool,
    /// Leave out the findings that this commit already had
    #[arg(long, value_name = "GIT_REF", help_heading = "Known findings")]
    pub since: Option<String>,
    /// Check the contexts that the input names against this file, offline
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

/// How any command reads its input.
#[derive(Args)]
pub struct Input {
    /// The directory that a plan or state was made from [default: its own, if that matches]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Input")]
    source: Option<PathBuf>,
    #[command(flatten)]
    variables: Variables,
    /// Read this file, and not the nearest graph-audit.toml
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    config: Option<PathBuf>,
    /// Read no graph-audit.toml
    #[arg(long, conflicts_with = "config", help_heading = "Input")]
    no_config: bool,
}

impl Input {
    pub fn audit(&self) -> Audit {
        let config = match &self.config {
            Some(file) => ConfigChoice::File(file.clone()),
            None if self.no_config => ConfigChoice::None,
            None => ConfigChoice::Nearest,
        };
        Audit {
            source: self.source.clone(),
            variables: self.variables.0.clone(),
            config,
            // A question about one pair gets its answer whether or not the team knows the pair.
            baseline: BaselineChoice::None,
            ..Audit::new()
        }
    }
}

impl Scope {
    pub fn audit(&self) -> Audit {
        let baseline = match &self.baseline {
            Some(file) => BaselineChoice::File(file.clone()),
            None if self.no_baseline => BaselineChoice::None,
            None => BaselineChoice::Configured,
        };
        let mut audit = self.input.audit().notes(self.notes);
        audit.fix.prefer_depends_on = self.prefer == Prefer::DependsOn;
        Audit {
            paths: self.paths.clone(),
            rules: self.rules.clone(),
            fail_on: self.fail_on,
            baseline,
            since: self.since.clone(),
            kubeconfig: self.kubeconfig.clone(),
            ..audit
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn flags_are_consistent() {
        super::Arguments::command().debug_assert();
    }
}
