//! The versioned report, and one file for each format.

use std::path::Path;

use crate::audit::Audited;
use crate::fix::Fixes;
use crate::input::Problem;
use crate::model::{NodeId, Stack};
use crate::source::{Place, Sources};

/// Everything that a report is built from.
pub(crate) struct Run<'a> {
    pub sources: &'a Sources,
    pub audited: &'a [Audited],
    pub fixes: &'a Fixes,
    /// Those that belong to no target, beside each target's own.
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub suppressed: usize,
    pub baselined: usize,
    /// With `--since`: the ref, and how many findings it already had.
    pub since: Option<(String, usize)>,
    /// With `--since`: the change behind a finding, by index of target and of hazard.
    pub causes: std::collections::BTreeMap<(usize, usize), Cause>,
    /// Show notes in the formats that people read.
    pub show_notes: bool,
    /// The user's own templates.
    pub templates: Option<&'a Path>,
}

pub(crate) struct Cause {
    pub text: String,
    pub place: Option<Place>,
}

/// The result of an audit.
#[derive(Debug)]
pub struct Report {}

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal or a log.
    Text,
    /// For programs.
    Json,
    /// For a pull-request comment.
    Markdown,
    /// One offline page.
    Html,
    /// For `git apply`.
    Patch,
    /// SARIF 2.1.0.
    Sarif,
    /// GitHub workflow annotations.
    Github,
    /// GitLab Code Quality.
    Gitlab,
}

impl Report {
    pub(crate) fn build(_run: Run<'_>) -> Self {
        Self {}
    }

    /// With `colour`, text has ANSI styles. Only a template of the user's can fail.
    pub(crate) fn write(&self, _format: Format, _colour: bool) -> Result<Vec<u8>, Problem> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GraphFormat {
    Json,
    Dot,
    Mermaid,
    Svg,
}

/// The `graph` command. `order` is `Create` or `Destroy`.
pub(crate) fn graph(
    _sources: &Sources,
    _stack: &Stack,
    _format: Option<GraphFormat>,
    _order: Option<crate::model::Phases>,
) -> Result<String, Problem> {
    Ok(String::new())
}

/// The `why` command: the text, and whether a certain path exists.
pub(crate) fn why(_sources: &Sources, _stack: &Stack, _dependent: NodeId, _prerequisite: NodeId) -> (String, bool) {
    (String::new(), false)
}
