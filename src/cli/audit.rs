//! The default command.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::arguments::{Arguments, AuditArguments};
use super::{Status, destination, fix, leave_to_exit, progress, terminal};
use crate::base::spelling;
use crate::finding::Outcome;
use crate::model::VariableSource;
use crate::pipeline::{ConfigChoice, STDIN, Session};
use crate::report::{counted, is_template};
use crate::{Audit, Error, Format, Report};

pub fn run(arguments: &AuditArguments) -> Result<Status, Error> {
    let audit = Audit {
        templates: arguments.templates.clone(),
        new_baseline: arguments.write_baseline.clone(),
        ..arguments.scope.audit()
    };
    reject_mistyped_command(&audit.paths)?;
    check_destinations(arguments, &audit)?;
    let session = Session::open(&audit)?;
    if let Some(baseline) = session.baseline_file() {
        destination::check(arguments.report.iter().map(|(_, file)| file), &[baseline])?;
    }
    let (outcome, report) = progress::showing(&audit.paths, |observer| {
        let mut outcome = session.run(observer)?;
        session.plan_fixes(&mut outcome);
        let report = session.report(&outcome);
        Ok::<_, Error>((outcome, report))
    })?;
    destination::check_unread(
        arguments.report.iter().map(|(_, file)| file),
        &session.workspace.sources,
    )?;
    let printed = print(&report, &outcome, arguments.format);
    if arguments.format == Format::Patch {
        fix::tell_what_is_left(&session, &outcome, &audit);
    }
    for (format, file) in &arguments.report {
        destination::write(file, &report.write(*format, false)?)?;
    }
    if let Some((file, text)) = arguments
        .write_baseline
        .as_ref()
        .zip(outcome.new_baseline.as_ref())
    {
        record(file, text, &outcome)?;
    }
    let status = Status::of(&outcome, &session, &arguments.scope);
    leave_to_exit((session, outcome, report));
    printed.map(|()| status)
}

fn print(report: &Report, outcome: &Outcome, format: Format) -> Result<(), Error> {
    let is_text = format == Format::Text;
    if is_text && outcome.read_nothing() {
        terminal::errors(&outcome.all_unread());
        return Ok(());
    }
    if is_text && terminal::wants_colour() {
        terminal::print_styled(&report.write(format, true)?)?;
    } else {
        terminal::print(&report.write(format, false)?)?;
    }
    if format == Format::Concise {
        terminal::say(&format!("{}.", report.headline()));
    }
    // Unless the user has just read it in the report, the reason for status 2 must not vanish into
    // a file.
    if !(matches!(format, Format::Text | Format::Concise) && io::stdout().is_terminal()) {
        terminal::errors(&outcome.all_unread());
    }
    Ok(())
}

/// A run that could not read everything would drop entries that still hold.
fn record(file: &Path, text: &str, outcome: &Outcome) -> Result<(), Error> {
    if !outcome.all_unread().is_empty() {
        return Err(Error::at(
            file.to_string_lossy(),
            None,
            "the baseline was not written, since some input is unread",
        )
        .help("repair that input, or list its directory under `exclude` in graph-audit.toml"));
    }
    destination::write(file, text.as_bytes())?;
    terminal::say(&format!(
        "Recorded {} in {}, notes and undetermined pairs included.",
        counted(outcome.baselined, "pair"),
        file.display()
    ));
    Ok(())
}

fn check_destinations(arguments: &AuditArguments, audit: &Audit) -> Result<(), Error> {
    let mut inputs: Vec<&Path> = audit
        .paths
        .iter()
        .chain(&audit.kubeconfig)
        .map(PathBuf::as_path)
        .collect();
    for variable in &audit.variables {
        if let VariableSource::File(file) = variable {
            inputs.push(file);
        }
    }
    if let ConfigChoice::File(file) = &audit.config {
        inputs.push(file);
    }
    if audit.paths.iter().any(|path| path == Path::new(STDIN)) {
        inputs.push(Path::new("/dev/stdin"));
    }
    let templates = audit
        .templates
        .iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let templates: Vec<_> = templates
        .map(|entry| entry.path())
        .filter(|path| is_template(path))
        .collect();
    inputs.extend(templates.iter().map(PathBuf::as_path));
    if let Some(file) = &arguments.write_baseline {
        destination::check_baseline(file)?;
    }
    destination::check(
        arguments
            .report
            .iter()
            .map(|(_, file)| file)
            .chain(&arguments.write_baseline),
        &inputs,
    )
}

/// Any word that is no command is taken for a path, so a slip would otherwise read as a missing
/// file.
fn reject_mistyped_command(paths: &[PathBuf]) -> Result<(), Error> {
    let missing = paths
        .first()
        .filter(|path| !path.exists())
        .and_then(|path| path.to_str());
    let Some(word) = missing.filter(|word| word.chars().all(|letter| letter.is_ascii_lowercase()))
    else {
        return Ok(());
    };
    let command = Arguments::command();
    let help = match spelling::similar(word, command.get_subcommands().map(clap::Command::get_name))
        .first()
    {
        Some(&name) if name == word => {
            format!("the command comes before any flag: `graph-audit {name} …`")
        }
        Some(name) => format!("did you mean `graph-audit {name}`?"),
        None if matches!(word, "audit" | "check" | "scan" | "lint") => {
            "the audit needs no command: `graph-audit .`".into()
        }
        None => return Ok(()),
    };
    Err(Error::at(word, None, "no such file or directory").help(help))
}
