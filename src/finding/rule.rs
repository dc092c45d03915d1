//! What users know a rule by. The code that runs it is in `rules`.

use crate::Severity;

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// The highest level that it gives.
    pub level: Severity,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// Markdown, for `explain`, SARIF and the docs.
    pub page: &'static str,
}
