//! The commands that describe the tool itself: `rules`, `explain`, `completions` and `man`.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::arguments::Arguments;
use super::diagnose::read_log;
use super::{Status, terminal};
use crate::base::error::reason;
use crate::finding::Rule;
use crate::pipeline::STDIN;
use crate::{Error, diagnose, rules};

pub fn rules() -> Result<Status, Error> {
    show(table(&rules::all().collect::<Vec<_>>()).as_bytes())
}

pub fn explain(words: &[String]) -> Result<Status, Error> {
    let text = if words == [STDIN] {
        read_log(Path::new(STDIN))?
    } else {
        words.join(" ")
    };
    let text = text.trim();
    if let Some(rule) = rules::find(&text.to_lowercase().replace('_', "-")) {
        return show(rule.page.as_bytes());
    }
    match diagnose::explain(text, table) {
        Some(answer) => show(answer.as_bytes()),
        None if text.contains(char::is_whitespace) => {
            Err(Error::new("no rule is known to cause that error")
                .help("paste more of the message, or run `graph-audit` on the configuration"))
        }
        None => {
            Err(Error::new(format!("there is no rule `{text}`"))
                .help(rules::unknown_rule_help(text)))
        }
    }
}

pub fn completions(shell: Shell) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "graph-audit", &mut script);
    show(&script)
}

pub fn man(directory: Option<&Path>) -> Result<Status, Error> {
    let name = directory.map(Path::to_string_lossy).unwrap_or_default();
    let failure = |error| {
        Error::at(
            name.clone(),
            None,
            format!("cannot write the man pages: {}", reason(&error)),
        )
    };
    let mut page = Vec::new();
    match directory {
        Some(directory) => std::fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), directory))
            .map_err(failure)?,
        None => clap_mangen::Man::new(Arguments::command())
            .render(&mut page)
            .map_err(failure)?,
    }
    show(&page)
}

fn table(rules: &[&Rule]) -> String {
    let width = rules
        .iter()
        .map(|rule| rule.id.len())
        .max()
        .unwrap_or_default();
    rules
        .iter()
        .map(|rule| format!("{:width$}  {:7}  {}\n", rule.id, rule.level, rule.summary))
        .collect()
}

fn show(bytes: &[u8]) -> Result<Status, Error> {
    terminal::print(bytes).map(|()| Status::Clean)
}
