//! Version 1 of the report, as `--format json` writes it and templates receive it.
//!
//! Programs depend on these names. Add fields; never rename or remove one. `docs/reports.md`
//! describes each.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::base::escape;
use crate::base::source::{Place, Sources, Span};
use crate::{Severity, model};

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Document {
    pub version: u32,
    pub tool_version: &'static str,
    pub summary: Summary,
    pub findings: Vec<Arc<Finding>>,
    pub undetermined: Vec<Arc<Finding>>,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub gaps: Vec<Arc<Gap>>,
    /// For the formats that people read. JSON says the same in `summary.details` and `gaps`.
    #[serde(skip)]
    pub coverage: Coverage,
    pub groups: Vec<Group>,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub headline: String,
    pub details: Vec<String>,
    pub complete: bool,
    pub findings: Levels,
    pub groups: Levels,
    pub undetermined: usize,
    pub unread: usize,
    pub modules_not_downloaded: usize,
    pub suppressed: usize,
    pub baselined: usize,
    pub since: Option<Since>,
    pub roots: usize,
    pub files: usize,
    pub resources: usize,
    pub needs_met: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Levels {
    pub error: usize,
    pub warning: usize,
    pub note: usize,
}

#[derive(Debug, Serialize)]
pub struct Since {
    pub reference: String,
    pub findings: usize,
}

/// One pair of blocks in one root, or one block.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub need: Option<String>,
    pub severity: Severity,
    pub root: Arc<str>,
    pub dependent: Arc<str>,
    pub prerequisite: Option<Arc<str>>,
    pub prerequisite_root: Option<Arc<str>>,
    pub alternatives: Vec<Arc<str>>,
    pub fingerprint: String,
    pub environments: Vec<Arc<str>>,
    pub input: Arc<str>,
    pub message: String,
    pub location: Option<Location>,
    pub prerequisite_location: Option<Location>,
    pub verdict: Verdict,
    pub phases: Phases,
    pub race: Option<Race>,
    pub cause: Option<Cause>,
    pub group: Option<Arc<str>>,
    pub fix: Option<Arc<Fix>>,
    pub gap: Option<Arc<Gap>>,
}

/// The findings that people read as one.
#[derive(Debug, Serialize)]
pub struct Group {
    pub id: Arc<str>,
    pub rule: &'static str,
    pub severity: Severity,
    pub title: String,
    pub subject: String,
    pub why: String,
    pub ordering: Option<String>,
    pub consequence: String,
    pub error_text: Option<String>,
    pub remarks: Vec<String>,
    pub verdict: Verdict,
    pub phases: Phases,
    pub roots: Vec<Arc<str>>,
    pub environments: Vec<Arc<str>>,
    pub pairs: usize,
    pub dependents: Vec<End>,
    pub prerequisite: Option<End>,
    pub alternatives: Vec<End>,
    pub trail: Vec<End>,
    pub causes: Vec<Cause>,
    pub fixes: Vec<Arc<Fix>>,
    pub caveats: Vec<String>,
}

/// A block that a group names.
#[derive(Debug, Serialize)]
pub struct End {
    pub address: Arc<str>,
    /// The address, shortened for people.
    pub name: String,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub path: Arc<str>,
    pub line: u32,
    pub column: Option<u32>,
    pub end_line: Option<u32>,
    pub end_column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Cause {
    pub message: String,
    pub location: Option<Location>,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Fix {
    pub applicability: Applicability,
    pub summary: String,
    pub edits: Vec<Edit>,
    pub snippet: Option<Snippet>,
    pub alternative: Option<Alternative>,
    pub caveats: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Edit {
    pub location: Location,
    pub start_byte: u32,
    pub end_byte: u32,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Snippet {
    pub language: &'static str,
    pub code: String,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Alternative {
    pub summary: String,
    pub snippet: Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    pub kind: GapKind,
    pub subject: String,
    pub source: String,
    pub message: String,
    pub remedy: String,
    pub location: Option<Location>,
    /// The reason that the configuration file gives.
    pub accepted: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub roots: Vec<String>,
    pub environments: Vec<String>,
    pub own_modules: Vec<String>,
    pub excluded: Vec<String>,
    pub rules_off: Vec<String>,
    pub only_rules: Vec<String>,
    pub accepted: Vec<String>,
    pub unknown_charts: Vec<String>,
    pub missing: Vec<Missing>,
    /// How many sources `missing` has in all.
    pub gaps: usize,
}

/// The gaps that one step would close.
#[derive(Debug, Serialize)]
pub struct Missing {
    pub remedy: String,
    /// The remedy, and where to carry it out.
    pub help: String,
    pub sources: Vec<MissingSource>,
}

/// The gaps that people read as one.
#[derive(Debug, Serialize)]
pub struct MissingSource {
    pub source: String,
    pub message: String,
    pub location: Option<Location>,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub path: String,
    pub line: Option<u32>,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Unordered,
    Inverted,
    Undetermined,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Race {
    AlwaysLoses,
    Races,
    SafeByLuck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Applicability {
    Safe,
    Unsafe,
    Advice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    ModuleNotDownloaded,
    ChartNotRead,
    UnreadFile,
    DirectoryNotRead,
    VariableFileNotUsed,
    TerragruntUnit,
    PulumiProject,
    CdktfProject,
    HiddenByPlan,
    OmittedFromPlan,
    HiddenByState,
    OmittedFromPreview,
    ComponentStub,
    UnknownValue,
}

/// Written as a list of `create` and `destroy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phases(pub model::Phases);

impl Serialize for Phases {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names: &[&str] = match self.0 {
            model::Phases::Create => &["create"],
            model::Phases::Destroy => &["destroy"],
            model::Phases::Both => &["create", "destroy"],
        };
        names.serialize(serializer)
    }
}

impl Location {
    /// A whole line; the first if none is known.
    pub fn line(path: &str, line: Option<u32>) -> Self {
        Self {
            path: path.into(),
            line: line.unwrap_or(1),
            column: None,
            end_line: None,
            end_column: None,
        }
    }

    pub fn of(sources: &Sources, place: &Place) -> Self {
        match place {
            Place::Span(span) => Self::of_span(sources, *span),
            Place::Line { path, line, column } => Self {
                path: path.clone(),
                line: *line,
                column: *column,
                end_line: None,
                end_column: None,
            },
        }
    }

    pub fn of_span(sources: &Sources, span: Span) -> Self {
        let file = sources.file(span.file);
        let ((line, column), (end_line, end_column)) =
            (file.position(span.start), file.position(span.end));
        let path = file.name.as_str().into();
        Self {
            path,
            line,
            column: Some(column),
            end_line: Some(end_line),
            end_column: Some(end_column),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)
    }
}

impl Problem {
    pub fn location(&self) -> Location {
        Location::line(&self.path, self.line)
    }

    /// The message and the help, as one line.
    pub fn text(&self) -> String {
        self.help.as_ref().map_or_else(
            || self.message.clone(),
            |help| format!("{} (help: {help})", self.message),
        )
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.path, self.message),
            None if self.path.is_empty() => formatter.write_str(&self.message),
            None => write!(formatter, "{}: {}", self.path, self.message),
        }
    }
}

impl FromIterator<Severity> for Levels {
    fn from_iter<I: IntoIterator<Item = Severity>>(severities: I) -> Self {
        let mut levels = Self::default();
        for severity in severities {
            match severity {
                Severity::Error => levels.error += 1,
                Severity::Warning => levels.warning += 1,
                Severity::Note => levels.note += 1,
            }
        }
        levels
    }
}

impl From<crate::base::problem::Problem> for Problem {
    fn from(
        crate::base::problem::Problem {
            path,
            line,
            message,
            help,
        }: crate::base::problem::Problem,
    ) -> Self {
        Self {
            path,
            line,
            message,
            help,
        }
    }
}

impl From<crate::finding::Verdict> for Verdict {
    fn from(verdict: crate::finding::Verdict) -> Self {
        match verdict {
            crate::finding::Verdict::Unordered => Self::Unordered,
            crate::finding::Verdict::Inverted => Self::Inverted,
            crate::finding::Verdict::Undetermined(_) => Self::Undetermined,
            crate::finding::Verdict::Other => Self::Other,
        }
    }
}

impl From<crate::finding::Race> for Race {
    fn from(race: crate::finding::Race) -> Self {
        match race {
            crate::finding::Race::SafeByLuck => Self::SafeByLuck,
            crate::finding::Race::Races => Self::Races,
            crate::finding::Race::AlwaysLoses => Self::AlwaysLoses,
        }
    }
}

impl From<crate::finding::Applicability> for Applicability {
    fn from(applicability: crate::finding::Applicability) -> Self {
        match applicability {
            crate::finding::Applicability::Safe => Self::Safe,
            crate::finding::Applicability::Unsafe => Self::Unsafe,
            crate::finding::Applicability::Advice => Self::Advice,
        }
    }
}

impl From<model::GapKind> for GapKind {
    fn from(kind: model::GapKind) -> Self {
        match kind {
            model::GapKind::ModuleNotDownloaded => Self::ModuleNotDownloaded,
            model::GapKind::ChartNotRead => Self::ChartNotRead,
            model::GapKind::DirectoryNotRead => Self::DirectoryNotRead,
            model::GapKind::PulumiProject => Self::PulumiProject,
            model::GapKind::CdktfProject => Self::CdktfProject,
            model::GapKind::VariableFileNotUsed => Self::VariableFileNotUsed,
            model::GapKind::TerragruntUnit => Self::TerragruntUnit,
            model::GapKind::OmittedFromPlan => Self::OmittedFromPlan,
            model::GapKind::HiddenByState => Self::HiddenByState,
            model::GapKind::UnreadFile => Self::UnreadFile,
            model::GapKind::HiddenByPlan => Self::HiddenByPlan,
            model::GapKind::OmittedFromPreview => Self::OmittedFromPreview,
            model::GapKind::ComponentStub => Self::ComponentStub,
            model::GapKind::UnknownValue => Self::UnknownValue,
        }
    }
}

/// Indented JSON with a final line break.
pub fn json(value: &impl Serialize) -> String {
    // Only a map whose keys are not strings can fail, and no report has one.
    escape::json(&serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"
}
