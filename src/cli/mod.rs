//! The command line: arguments in, a report and an exit status out.

mod address;
mod arguments;
mod audit;
mod destination;
mod diagnose;
mod fix;
mod impact;
mod inspect;
mod manual;
mod progress;
mod terminal;
mod units;
mod values;

use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command, Scope};
use crate::finding::Outcome;
use crate::pipeline::Session;
use crate::{Error, pipeline};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Findings = 1,
    BadInput = 2,
}

impl Status {
    fn of(outcome: &Outcome, session: &Session<'_>, scope: &Scope) -> Self {
        let has_findings = session
            .fail_on()
            .level()
            .is_some_and(|level| outcome.has_finding_at(level));
        if !outcome.all_unread().is_empty() {
            Self::BadInput
        } else if has_findings || (scope.strict && !outcome.is_complete()) {
            Self::Findings
        } else {
            Self::Clean
        }
    }
}

/// All of the binary. It is not part of the library's interface.
pub fn command_line() -> ExitCode {
    let arguments = Arguments::parse();
    let status = pipeline::on_large_stacks(|| dispatch(&arguments)).unwrap_or_else(|error| {
        terminal::errors(error.problems());
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn dispatch(arguments: &Arguments) -> Result<Status, Error> {
    match &arguments.command {
        None => audit::run(&arguments.audit),
        Some(Command::Fix(arguments)) => fix::run(arguments),
        Some(Command::Graph(arguments)) => inspect::graph(arguments),
        Some(Command::Why(arguments)) => inspect::why(arguments),
        Some(Command::Impact(arguments)) => impact::run(arguments),
        Some(Command::Diagnose(arguments)) => diagnose::run(arguments),
        Some(Command::Describe { path }) => inspect::describe(path),
        Some(Command::Rules) => manual::rules(),
        Some(Command::Explain { words }) => manual::explain(words),
        Some(Command::Completions { shell }) => manual::completions(*shell),
        Some(Command::Man { directory }) => manual::man(directory.as_deref()),
    }
}

/// The process is about to end, and freeing a large graph piece by piece would only delay that.
fn leave_to_exit<T>(value: T) {
    std::mem::forget(value);
}
