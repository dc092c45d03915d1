//! Who needs what. Each rule reads lifted objects only, so it works on every engine.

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

pub static ALL: &[&Rule] = &[];

pub fn find(id: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.id == id)
}

/// The rules whose symptoms show in pasted error text, likeliest first.
pub fn causing(_error_text: &str) -> Vec<&'static Rule> {
    Vec::new()
}

/// What the user adds to the input.
#[derive(Debug, Default)]
pub struct Settings {
    pub required_order: Vec<RequiredOrder>,
    /// From `--kubeconfig`.
    pub kubeconfig: Option<Kubeconfig>,
}

/// Every resource that matches `dependent` must come after every one that matches `prerequisite`.
#[derive(Clone, Debug)]
pub struct RequiredOrder {
    pub dependent: globset::GlobMatcher,
    pub prerequisite: globset::GlobMatcher,
    pub reason: Option<String>,
}

/// What is wrong with each context of a kubeconfig. It holds no credential.
#[derive(Debug, Default)]
pub struct Kubeconfig {
    /// As reports show it.
    pub name: String,
    pub current_context: Option<String>,
    /// Every context, with its faults. Each fault completes "The context X …".
    pub contexts: std::collections::BTreeMap<String, Vec<String>>,
}
