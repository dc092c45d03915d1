//! The `diagnose` command.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::arguments::Input;
use super::{Status, leave_to_exit, progress, terminal};
use crate::base::error::reason;
use crate::diagnose::{self, Diagnosis, Log};
use crate::pipeline::{STDIN, Session};
use crate::{Audit, Error};

const MAX_LOG_BYTES: u64 = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  graph-audit diagnose destroy.log infra
  gh run view --log-failed | graph-audit diagnose -
  pulumi preview --json --show-sames | graph-audit diagnose up.log -

Exit status: 1 if a hazard explains the log, 0 if none does, 2 on bad input.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DiagnoseArguments {
    /// What Terraform, OpenTofu, Terragrunt or Pulumi printed; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    log: PathBuf,
    /// What was applied or destroyed: a directory, a plan or a Pulumi preview; `-` is standard
    /// input
    #[arg(default_value = ".", value_hint = ValueHint::AnyPath)]
    path: PathBuf,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &DiagnoseArguments) -> Result<Status, Error> {
    if arguments.log == Path::new(STDIN) && arguments.path == Path::new(STDIN) {
        return Err(
            Error::new("the log and the input cannot both be standard input")
                .help("save one of them in a file"),
        );
    }
    let log = Log::read(&read_log(&arguments.log)?);
    if log.is_empty() {
        let message = "it holds no step and no error of an apply or a destroy";
        return Err(Error::at(arguments.log.to_string_lossy(), None, message)
            .help("save standard error too, as in `terraform destroy 2>&1 | tee destroy.log`"));
    }
    let audit = Audit {
        keeps_ignored: true,
        ..arguments.input.audit().path(&arguments.path).notes(true)
    };
    let session = Session::open(&audit)?;
    let mut outcome = progress::showing(&audit.paths, |observer| session.run(observer))?;
    if outcome.read_nothing() {
        return Err(Error::several(outcome.all_unread()));
    }
    let diagnosis = Diagnosis::new(&log, &outcome);
    diagnosis.narrow(&mut outcome);
    session.plan_fixes(&mut outcome);
    let sources = &session.workspace.sources;
    let rerun = session.rerun(&outcome);
    let fix_command = |rule: &str| rerun.command(&format!("fix --write --rule {rule}"));
    terminal::print(diagnose::write(&diagnosis, &log, &outcome, sources, fix_command).as_bytes())?;
    if !diagnosis.unmatched.is_empty() {
        terminal::gaps(outcome.open_gaps());
    }
    let unread = outcome.all_unread();
    terminal::errors(&unread);
    leave_to_exit((session, outcome));
    Ok(if !unread.is_empty() {
        Status::BadInput
    } else if diagnosis.cases.is_empty() {
        Status::Clean
    } else {
        Status::Findings
    })
}

/// The text of a file or of standard input. PowerShell saves it as UTF-16.
pub fn read_log(path: &Path) -> Result<String, Error> {
    let name = path.to_string_lossy();
    let mut bytes = Vec::new();
    let read = if path == Path::new(STDIN) {
        io::stdin().take(MAX_LOG_BYTES + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(MAX_LOG_BYTES + 1).read_to_end(&mut bytes))
    };
    if let Err(error) = read {
        return Err(Error::at(
            name,
            None,
            format!("cannot read the log: {}", reason(&error)),
        )
        .help("name the log first, and then the configuration"));
    }
    if bytes.len() as u64 > MAX_LOG_BYTES {
        return Err(Error::at(name, None, "the log holds more than 256 MiB")
            .help("give the part from the plan to the errors, without `TF_LOG`"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
