//! The command line that repeats a run, for the commands that reports suggest.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Audit, BaselineChoice, ConfigChoice, STDIN};
use crate::finding::Outcome;
use crate::model::VariableSource;
use crate::report::Rerun;

/// In the name of a variable, each of these suggests a secret.
const SECRET_WORDS: [&str; 12] = [
    "auth", "cert", "cred", "key", "licen", "pass", "pin", "private", "pw", "salt", "secret",
    "token",
];
const LONGEST_NAME: usize = 63;
const LONGEST_WORD: usize = 15;
const LONGEST_WORD_WITH_DIGITS: usize = 6;

/// The run's paths, and the flags that decide what it finds and repairs.
pub fn rerun(audit: &Audit, outcome: &Outcome, shows_notes: bool) -> Rerun {
    rerun_of(audit, Some(outcome), shows_notes)
}

/// The audit that writes a baseline for this run's paths and variables.
pub fn write_baseline(audit: &Audit, outcome: Option<&Outcome>, file: &Path) -> String {
    let plain = Audit {
        since: None,
        baseline: BaselineChoice::Configured,
        fix: Default::default(),
        ..audit.clone()
    };
    rerun_of(&plain, outcome, false).command(&format!("--write-baseline {}", path(file)))
}

/// There is no `outcome` before the input is read.
fn rerun_of(audit: &Audit, outcome: Option<&Outcome>, shows_notes: bool) -> Rerun {
    let mut words: Vec<_> = audit.paths.iter().map(|it| path(it)).collect();
    let mut flag = |name: &str, value: String| words.push(format!("--{name} {value}"));
    let mut shell_variables = BTreeSet::new();
    for variable in &audit.variables {
        match variable {
            VariableSource::File(file) => flag("var-file", path(file)),
            VariableSource::Value { name, value } if may_be_shown(outcome, name, value) => {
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

/// Reports are posted and kept, and not everybody marks a secret as `sensitive`.
fn may_be_shown(outcome: Option<&Outcome>, name: &str, value: &str) -> bool {
    if matches!(value, "" | "true" | "false") {
        return true;
    }
    // The declaration may be in a file that is not read.
    let Some(outcome) = outcome.filter(|it| it.all_unread().is_empty()) else {
        return false;
    };
    let mut marked = outcome
        .audited
        .iter()
        .flat_map(|it| &it.stack.secret_variables);
    let is_marked = marked.any(|it| it == name);
    let name = name.to_lowercase();
    !is_marked && !SECRET_WORDS.iter().any(|it| name.contains(it)) && reads_as_name(value)
}

/// Such as `prod`, `eu-west-1`, `1.31` or `shop.example.com`. A generated secret has capitals,
/// signs, or a long run of letters and digits.
fn reads_as_name(value: &str) -> bool {
    let is_word = |word: &str| {
        let is_letters = word.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let longest = if is_letters {
            LONGEST_WORD
        } else {
            LONGEST_WORD_WITH_DIGITS
        };
        word.len() <= longest && word.bytes().all(is_plain)
    };
    value.len() <= LONGEST_NAME && value.split(['-', '_', '.', '/']).all(is_word)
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
