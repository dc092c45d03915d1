//! The command line that repeats a run, for the commands that reports suggest.

use std::path::Path;

use super::{Audit, BaselineChoice, ConfigChoice, STDIN};
use crate::model::VariableSource;
use crate::report::Rerun;

/// The run's paths, and the flags that decide what it finds and repairs.
pub fn rerun(audit: &Audit, shows_notes: bool) -> Rerun {
    let mut words: Vec<_> = audit.paths.iter().map(|it| path(it)).collect();
    let mut flag = |name: &str, value: String| words.push(format!("--{name} {value}"));
    let mut hides_values = false;
    for variable in &audit.variables {
        match variable {
            VariableSource::File(file) => flag("var-file", path(file)),
            VariableSource::Value { name, value } if is_harmless(value) => {
                flag("var", format!("{}={value}", quoted(name)));
            }
            VariableSource::Value { name, .. } => {
                hides_values = true;
                flag("var", format!("{}=…", quoted(name)));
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
        hides_values,
        reads_stdin: audit.paths.iter().any(|it| it == Path::new(STDIN)),
    }
}

/// Any other value of `--var` may be a secret.
fn is_harmless(value: &str) -> bool {
    matches!(value, "true" | "false") || (value.len() < 6 && value.parse::<u32>().is_ok())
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
