//! The commands that a report suggests.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Contents;
use super::wire::Applicability;

/// What repeats a run.
#[derive(Clone, Debug, Default)]
pub struct Rerun {
    /// Its paths and flags, quoted for a shell.
    pub arguments: String,
    /// Those that stand for the values of `--var` which may be secrets.
    pub shell_variables: BTreeSet<String>,
    pub reads_stdin: bool,
}

impl Rerun {
    /// `graph-audit WORDS`, with the run's paths and flags.
    pub fn command(&self, words: &str) -> String {
        let command = format!("graph-audit {words} {}", self.arguments);
        command.trim_end().to_owned()
    }
}

/// The commands that repair what a run found.
#[derive(Default, Serialize)]
pub struct Commands {
    pub list: Vec<Command>,
    /// What they need beyond their text, as sentences.
    pub conditions: Vec<String>,
}

#[derive(Serialize)]
pub struct Command {
    pub text: String,
    /// What it does, to follow it in a sentence.
    pub purpose: &'static str,
}

pub fn commands(contents: &Contents) -> Commands {
    let rerun = &contents.rerun;
    let mut commands = Commands::default();
    let mut suggest = |words: &str, purpose| {
        let text = rerun.command(words);
        commands.list.push(Command { text, purpose });
    };
    if !contents.patch.is_empty() {
        suggest("fix", "prints the patch");
        suggest("fix --write", "applies it");
    }
    let mut fixes = contents.shown().iter().flat_map(|group| &group.fixes);
    if fixes.any(|fix| fix.applicability == Applicability::Unsafe) {
        suggest("fix --unsafe", "prints a patch with the unsafe fixes too");
    }
    if commands.list.is_empty() {
        return commands;
    }
    if !rerun.shell_variables.is_empty() {
        let names = Vec::from_iter(rerun.shell_variables.iter().map(|it| format!("`{it}`")));
        commands.conditions.push(format!(
            "Set {} first: reports leave out what may be a secret.",
            names.join(", ")
        ));
    }
    if rerun.reads_stdin {
        commands.conditions.push("Pipe in the same input.".into());
    }
    commands
}
