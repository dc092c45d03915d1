//! `graph` and `why` for whole roots.

use std::path::Path;

use super::arguments::Input;
use super::inspect::WhyArguments;
use super::{Status, address, leave_to_exit, progress, terminal};
use crate::base::source::Sources;
use crate::model::Stack;
use crate::pipeline::Session;
use crate::{Error, report};

/// Answers a question about the graph whose nodes are the roots below `path`.
pub fn inspect(
    path: &Path,
    input: &Input,
    answer: impl FnOnce(&Sources, &Stack) -> Result<Status, Error>,
) -> Result<Status, Error> {
    let audit = input.audit().path(path);
    let session = Session::open(&audit)?;
    let (roots, outcome) =
        progress::showing(&audit.paths, |observer| session.read_roots(observer))?;
    let status = answer(&session.workspace.sources, &roots);
    let unread = outcome.all_unread();
    terminal::errors(&unread);
    leave_to_exit((session, outcome));
    status.map(|status| {
        if unread.is_empty() {
            status
        } else {
            Status::BadInput
        }
    })
}

pub fn why(arguments: &WhyArguments) -> Result<Status, Error> {
    inspect(&arguments.path, &arguments.input, |sources, roots| {
        let find = |name| address::resolve(roots, &spelled_as_root(sources, name));
        let (dependent, prerequisite) =
            (find(&arguments.dependent)?, find(&arguments.prerequisite)?);
        if dependent == prerequisite {
            let root = &roots.graph[dependent].address;
            return Err(Error::new(format!("both names stand for `{root}`")).help("name two roots"));
        }
        let (text, is_ordered) = report::why(sources, roots, dependent, prerequisite);
        terminal::print(text.as_bytes())?;
        Ok(if is_ordered {
            Status::Clean
        } else {
            Status::Findings
        })
    })
}

fn spelled_as_root(sources: &Sources, name: &str) -> String {
    match sources.base().join(name).canonicalize() {
        Ok(real) => sources.display(&real),
        Err(_) => name.to_owned(),
    }
}
