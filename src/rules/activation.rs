//! Some resources exist before they can be used, and a separate one makes them usable. All of
//! this rule's needs are in the catalogue.

use crate::Severity;
use crate::finding::Rule;

pub static RULE: Rule = Rule {
    id: "activation",
    level: Severity::Warning,
    summary: "A resource does not wait for what makes its target usable",
    page: include_str!("../../docs/rules/activation.md"),
};
