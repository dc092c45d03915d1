//! The versioned report, and one file for each format.

mod annotations;
mod build;
mod concise;
mod coverage;
mod digest;
mod evidence;
mod finding;
mod github;
mod gitlab;
mod graph;
mod group;
mod nearby;
mod picture;
mod repair;
mod rerun;
mod sarif;
mod tally;
mod templates;
#[cfg(test)]
mod tests;
mod text;
mod wire;
mod words;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use evidence::diff as shown_diff;
pub use finding::{Finding, Location};
pub(crate) use graph::{GraphFormat, View, graph, impact_as_json, impact_as_text, needs, why};
pub(crate) use rerun::Rerun;
pub(crate) use templates::is_template;
pub(crate) use text::wrap;
pub(crate) use words::{count as counted, list as listed, name};

use crate::Severity;
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::finding::{Edit, Outcome};
use crate::fix;
use crate::model::{Edge, Node};

type Graph = petgraph::graph::DiGraph<Node, Edge>;

/// Everything that a report is built from.
pub(crate) struct Run<'a> {
    pub sources: &'a Sources,
    pub outcome: &'a Outcome,
    /// Show notes in the formats that people read.
    pub show_notes: bool,
    /// The user's own templates.
    pub templates: Option<&'a Path>,
    pub rerun: Rerun,
}

/// The result of an audit.
#[derive(Debug)]
pub struct Report {
    contents: Arc<Contents>,
    findings: Vec<Finding>,
    undetermined: Vec<Finding>,
    templates: Option<PathBuf>,
}

/// What the formats are written from.
#[derive(Debug)]
struct Contents {
    document: wire::Document,
    /// One for each of the document's groups.
    evidence: Vec<evidence::Evidence>,
    sources: Sources,
    patch: Vec<Edit>,
    show_notes: bool,
    rerun: Rerun,
}

impl Contents {
    /// The groups that people see. Notes come last, so these are always the first ones.
    fn shown(&self) -> &[wire::Group] {
        let groups = &self.document.groups;
        &groups
            [..groups.partition_point(|group| self.show_notes || group.severity > Severity::Note)]
    }
}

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
    /// One line for each finding.
    Concise,
}

impl Report {
    pub(crate) fn build(run: Run<'_>) -> Self {
        let (document, evidence) = build::document(&run);
        let public =
            |findings: &[Arc<wire::Finding>]| findings.iter().cloned().map(Finding).collect();
        let findings = public(&document.findings);
        let undetermined = public(&document.undetermined);
        let contents = Arc::new(Contents {
            document,
            evidence,
            sources: run.sources.clone(),
            patch: run.outcome.patch.clone(),
            show_notes: run.show_notes,
            rerun: run.rerun,
        });
        Self {
            contents,
            findings,
            undetermined,
            templates: run.templates.map(Path::to_owned),
        }
    }

    /// One finding for each pair, at every level, gravest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The pairs that only something the input hides could order. They are neither findings nor
    /// clean.
    pub fn undetermined(&self) -> &[Finding] {
        &self.undetermined
    }

    /// Whether a file could not be read. If so, there may be hazards that the findings leave out.
    pub fn has_unread(&self) -> bool {
        !self.contents.document.unread.is_empty()
    }

    /// Whether everything was read and decided. If not, no findings does not mean no hazards.
    pub fn is_complete(&self) -> bool {
        self.contents.document.summary.complete
    }

    /// The verdict, for the formats that have no place for it.
    pub(crate) fn headline(&self) -> &str {
        &self.contents.document.summary.headline
    }

    /// The report in a format, without colour. In a patch, bytes that are not UTF-8 are replaced.
    ///
    /// # Errors
    ///
    /// If a template of the user's cannot be read or rendered.
    pub fn render(&self, format: Format) -> Result<String, crate::Error> {
        let bytes = self.write(format, false)?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// With `colour`, text has ANSI styles. Only a template of the user's can fail.
    pub(crate) fn write(&self, format: Format, colour: bool) -> Result<Vec<u8>, Problem> {
        let contents = &self.contents;
        let text = match format {
            Format::Patch => return Ok(fix::diff(&contents.sources, &contents.patch)),
            Format::Text => text::write(contents, colour),
            Format::Concise => concise::write(contents),
            Format::Json => wire::json(&contents.document),
            Format::Markdown => templates::markdown(contents, self.templates.as_deref())?,
            Format::Html => templates::html(contents, self.templates.as_deref())?,
            Format::Sarif => sarif::write(contents),
            Format::Github => github::write(contents),
            Format::Gitlab => gitlab::write(contents),
        };
        Ok(text.into_bytes())
    }
}
