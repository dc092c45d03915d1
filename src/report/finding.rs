//! What the library's users see of a finding.

use std::fmt;
use std::sync::Arc;

use super::wire;
use crate::Severity;

/// A need with no path in the graph: one pair of blocks in one root, or one block.
#[derive(Clone, Debug)]
pub struct Finding(pub(super) Arc<wire::Finding>);

/// A position in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location(wire::Location);

impl Finding {
    /// The id of the rule, such as `namespace`.
    pub fn rule(&self) -> &str {
        self.0.rule
    }

    /// How sure it is that the bad order ends in a failure.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The directory of the root or file that was audited, relative to the working directory.
    pub fn root(&self) -> &str {
        &self.0.root
    }

    /// The block that has the need: an address without instance keys, or a URN.
    pub fn dependent(&self) -> &str {
        &self.0.dependent
    }

    /// The block that it needs. `None` for a rule about one block.
    pub fn prerequisite(&self) -> Option<&str> {
        self.0.prerequisite.as_deref()
    }

    /// The root that holds the prerequisite, where that is another than the dependent's.
    pub fn prerequisite_root(&self) -> Option<&str> {
        self.0.prerequisite_root.as_deref()
    }

    /// Other blocks that would do as well as the prerequisite.
    pub fn alternatives(&self) -> impl Iterator<Item = &str> {
        self.0.alternatives.iter().map(AsRef::as_ref)
    }

    /// Identifies the finding across runs. It does not change when lines move or wording changes.
    pub fn fingerprint(&self) -> &str {
        &self.0.fingerprint
    }

    /// The variable files under which the pair is a hazard. Empty if it is one under none.
    pub fn environments(&self) -> impl Iterator<Item = &str> {
        self.0.environments.iter().map(AsRef::as_ref)
    }

    /// What is wrong, in one line for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the dependent is declared, if the input says.
    pub fn location(&self) -> Option<Location> {
        self.0.location.clone().map(Location)
    }

    /// Where the prerequisite is declared, if the input says.
    pub fn prerequisite_location(&self) -> Option<Location> {
        self.0.prerequisite_location.clone().map(Location)
    }
}

impl Location {
    /// The file, relative to the working directory, with forward slashes.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// The column in characters, from 1, if the input says.
    pub fn column(&self) -> Option<u32> {
        self.0.column
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
