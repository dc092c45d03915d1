//! The `graph`, `why` and `describe` commands, which read one input and report no findings.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::arguments::Input;
use super::{Status, address, leave_to_exit, progress, terminal, units};
use crate::base::source::Sources;
use crate::model::{Phases, Stack};
use crate::pipeline::{self, Session};
use crate::report::{self, GraphFormat, View};
use crate::{Error, judge};

const GRAPH_EXAMPLES: &str = "\
Examples:
  graph-audit graph infra --format svg > graph.svg
  graph-audit graph infra --focus helm_release.web --format mermaid
  graph-audit graph plan.json --order destroy
  graph-audit graph live --units --order create";

const WHY_EXAMPLES: &str = "\
Examples:
  graph-audit why helm_release.web kubernetes_namespace.apps infra
  graph-audit why web deployer-binding preview.json
  graph-audit why live/prod/apps live/prod/addons

Exit status: 0 if a certain path exists, 1 if none does, 2 on bad input.";

#[derive(Args)]
#[command(after_help = GRAPH_EXAMPLES)]
pub struct GraphArguments {
    /// One Terraform directory or one file; `-` is standard input
    #[arg(default_value = ".", value_hint = ValueHint::AnyPath)]
    pub path: PathBuf,
    /// What to print
    #[arg(long)]
    pub format: Option<Drawing>,
    /// Draw the roots below PATH, and the order between them
    #[arg(long)]
    pub units: bool,
    /// Show only this block, with what it waits for and what waits for it
    #[arg(long, value_name = "ADDRESS")]
    pub focus: Option<String>,
    /// How many resources away --focus goes
    #[arg(long, value_name = "N", default_value_t = 1, requires = "focus")]
    pub depth: usize,
    /// List the waves in which resources are created or destroyed
    #[arg(long, value_name = "PHASE")]
    pub order: Option<Phase>,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Drawing {
    Json,
    Dot,
    Mermaid,
    Svg,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Phase {
    Create,
    Destroy,
}

#[derive(Args)]
#[command(after_help = WHY_EXAMPLES)]
pub struct WhyArguments {
    /// What should be created later and destroyed earlier: an address, a URN, or a unique end of
    /// one
    pub dependent: String,
    /// What it needs
    pub prerequisite: String,
    /// Take the two names for roots below PATH [default: if both are directories]
    #[arg(long)]
    pub units: bool,
    /// One Terraform directory or one file; `-` is standard input
    #[arg(default_value = ".", value_hint = ValueHint::AnyPath)]
    pub path: PathBuf,
    #[command(flatten)]
    pub input: Input,
}

pub fn graph(arguments: &GraphArguments) -> Result<Status, Error> {
    let format = arguments.format.map(|drawing| match drawing {
        Drawing::Json => GraphFormat::Json,
        Drawing::Dot => GraphFormat::Dot,
        Drawing::Mermaid => GraphFormat::Mermaid,
        Drawing::Svg => GraphFormat::Svg,
    });
    let order = arguments.order.map(|phase| match phase {
        Phase::Create => Phases::Create,
        Phase::Destroy => Phases::Destroy,
    });
    let draw = |sources: &Sources, stack: &Stack| {
        let centre = arguments
            .focus
            .as_ref()
            .map(|name| address::resolve(stack, name));
        let view = View {
            format,
            order,
            focus: centre.transpose()?.map(|node| (node, arguments.depth)),
        };
        terminal::print(report::graph(sources, stack, view)?.as_bytes())?;
        Ok(Status::Clean)
    };
    if arguments.units {
        units::inspect(&arguments.path, &arguments.input, draw)
    } else {
        inspect(&arguments.path, &arguments.input, |session, stack| {
            draw(&session.workspace.sources, stack)
        })
    }
}

pub fn why(arguments: &WhyArguments) -> Result<Status, Error> {
    let names = [&arguments.dependent, &arguments.prerequisite];
    if arguments.units || names.iter().all(|name| Path::new(name).is_dir()) {
        return units::why(arguments);
    }
    inspect(&arguments.path, &arguments.input, |session, stack| {
        let dependent = address::resolve(stack, &arguments.dependent)?;
        let prerequisite = address::resolve(stack, &arguments.prerequisite)?;
        if dependent == prerequisite {
            return Err(Error::new(format!(
                "both names stand for `{}`",
                stack.graph[dependent].address
            ))
            .help("name two blocks; edges order whole blocks, not their instances"));
        }
        let sources = &session.workspace.sources;
        let (mut text, is_ordered) = report::why(sources, stack, dependent, prerequisite);
        let needs = judge::needs_between(stack, &session.settings, dependent, prerequisite);
        text += &report::needs(stack, &needs, is_ordered);
        terminal::print(text.as_bytes())?;
        Ok(if is_ordered {
            Status::Clean
        } else {
            Status::Findings
        })
    })
}

pub fn describe(path: &Path) -> Result<Status, Error> {
    terminal::print(pipeline::describe(path)?.as_bytes())?;
    Ok(Status::Clean)
}

/// Answers a question about one root, plan or preview.
pub fn inspect(
    path: &Path,
    input: &Input,
    answer: impl FnOnce(&Session<'_>, &mut Stack) -> Result<Status, Error>,
) -> Result<Status, Error> {
    let audit = input.audit().path(path);
    let session = Session::open(&audit)?;
    let mut reading = progress::showing(&audit.paths, |_| session.read_one())?;
    let stack = reading
        .stack
        .as_mut()
        .filter(|stack| stack.graph.node_count() > 0 || reading.unread.is_empty());
    let (status, gaps) = match stack {
        Some(stack) => (answer(&session, stack), &stack.gaps[..]),
        None => (Ok(Status::BadInput), &[][..]),
    };
    terminal::notices(&reading.notices);
    terminal::gaps(gaps.iter());
    terminal::errors(&reading.unread);
    let is_whole = reading.unread.is_empty();
    leave_to_exit((session, reading));
    status.map(|status| if is_whole { status } else { Status::BadInput })
}
