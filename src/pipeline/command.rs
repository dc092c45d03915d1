//! The command line that repeats a run, for the commands that reports suggest.

use std::collections::BTreeSet;
use std::path::Path;

use super::disclosure::{Read, may_be_shown};
use super::{Audit, BaselineChoice, ConfigChoice, STDIN};
use crate::model::VariableSource;
use crate::report::Rerun;

/// The run's paths, and the flags that decide what it finds and repairs.
pub fn rerun(audit: &Audit, read: Read<'_>, shows_notes: bool) -> Rerun {
    rerun_of(audit, Some(read), shows_notes)
}

/// The audit that writes a baseline for this run's paths and variables.
pub fn write_baseline(audit: &Audit, read: Option<Read<'_>>, file: &Path) -> String {
    let plain = Audit {
        since: None,
        baseline: BaselineChoice::Configured,
        fix: Default::default(),
        ..audit.clone()
    };
    rerun_of(&plain, read, false).command(&format!("--write-baseline {}", path(file)))
}

fn rerun_of(audit: &Audit, read: Option<Read<'_>>, shows_notes: bool) -> Rerun {
    let mut words: Vec<_> = audit.paths.iter().map(|it| path(it)).collect();
    let mut flag = |name: &str, value: String| words.push(format!("--{name} {value}"));
    let mut shell_variables = BTreeSet::new();
    for variable in &audit.variables {
        match variable {
            VariableSource::File(file) => flag("var-file", path(file)),
            VariableSource::Value { name, value } if may_be_shown(read, name, value) => {
                flag("var", format!("{}={}", quoted(name), quoted(value)));
            }
            VariableSource::Value { name, .. } => {
                let variable = shell_variable(name);
                // With `:?` the shell stops if it is unset, and does not pass an empty value.
                flag("var", format!("{}=\"${{{variable}:?}}\"", quoted(name)));
                shell_variables.insert(variable);
            }
        }
    }
    let files = [("source", &audit.source), ("kubeconfig", &audit.kubeconfig)];
    for (name, file) in files {
        if let Some(file) = file {
            flag(name, path(file));
        }
    }
    if let Some(reference) = &audit.since {
        flag("since", quoted(reference));
    }
    for rule in &audit.rules {
        flag("rule", quoted(rule));
    }
    match &audit.config {
        ConfigChoice::Nearest => {}
        ConfigChoice::File(file) => words.push(format!("--config {}", path(file))),
        ConfigChoice::None => words.push("--no-config".into()),
    }
    match &audit.baseline {
        BaselineChoice::Configured => {}
        BaselineChoice::File(file) => words.push(format!("--baseline {}", path(file))),
        BaselineChoice::None => words.push("--no-baseline".into()),
    }
    if shows_notes && audit.rules.is_empty() {
        words.push("--notes".into());
    }
    if audit.fix.prefer_depends_on {
        words.push("--prefer depends-on".into());
    }
    Rerun {
        arguments: words.join(" "),
        shell_variables,
        reads_stdin: audit.paths.iter().any(|it| it == Path::new(STDIN)),
    }
}

/// Terraform reads a variable from this one, so a pipeline often has it set already.
fn shell_variable(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    format!("TF_VAR_{name}")
}

/// A path that starts with a dash would read as a flag.
fn path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') && text != STDIN {
        quoted(&format!("./{text}"))
    } else {
        quoted(&text)
    }
}

/// Only a NUL cannot be quoted, and no argument holds one.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
