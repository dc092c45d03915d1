//! The one account of what a run did not read.
//!
//! A reader that fails to read something, or passes over it, records that here. The account decides
//! whether an audit is complete.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Gap;
use crate::base::problem::Problem;

/// Clones share one account.
#[derive(Clone, Debug, Default)]
pub struct Coverage(Arc<Mutex<Account>>);

/// Each entry stands once, however many instances ran into it.
#[derive(Debug, Default)]
pub struct Account {
    pub unread: BTreeSet<Problem>,
    pub gaps: indexmap::IndexSet<Gap>,
    pub unknown_charts: BTreeSet<String>,
}

/// What a whole run leaves out, beside the gaps of each root.
#[derive(Debug, Default)]
pub struct Extent {
    /// What the search for roots passed over.
    pub gaps: Vec<Gap>,
    /// The sources of the run's gaps that the configuration file accepts, each with its reason.
    pub accepted: BTreeMap<String, String>,
    /// The patterns, as they are written.
    pub excluded: Vec<String>,
    pub rules_off: Vec<String>,
    /// Those that `--rule` selects. Empty if the run is about all.
    pub only_rules: Vec<String>,
}

impl Extent {
    /// Whether the run reports on a rule.
    pub fn has_rule(&self, id: &str) -> bool {
        self.only_rules.is_empty() || self.only_rules.iter().any(|selected| selected == id)
    }
}

impl Coverage {
    /// Something that the input names and that should be there. The run exits with 2.
    pub fn unread(&self, problem: Problem) {
        self.account().unread.insert(problem);
    }

    /// Something that needs a download, credentials or a build step. The audit is not complete.
    ///
    /// A gap that may hold edges goes to `Stack::add_gap` instead, so that those edges can name it.
    pub fn gap(&self, gap: Gap) {
        self.account().gaps.insert(gap);
    }

    /// A remote chart that the catalogue lacks. It is listed, and judged by its values alone.
    pub fn unknown_chart(&self, name: &str) {
        self.account().unknown_charts.insert(name.to_owned());
    }

    /// Empties the account.
    pub fn take(&self) -> Account {
        mem::take(&mut self.account())
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
