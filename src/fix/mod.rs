//! Chooses the edges that repair hazards, and writes them as edits or advice.
//!
//! A *route* is one way to order a pair by editing code, and a *link* is the edge of a route that
//! is taken.
//!
//! 1. `routes` lists the routes of each pair, best first. `exposure` tells which have side effects,
//!    and so are unsafe.
//! 2. `choose` takes few of them and no cycle, on the graph alone.
//! 3. `splice` turns those into edits.
//! 4. `trial` audits the result in every root that holds an edited file. What fails there is chosen
//!    again.
//! 5. `describe` makes a `Fix` of each finding's edits, or asks for advice.
//!
//! `planner` runs these steps, with one `job` for each target. `redundant` then takes out the
//! entries of `depends_on` that change nothing.

mod advice;
mod choose;
mod code;
mod describe;
mod diff;

mod exposure;

mod generated;
mod harm;
mod interrupt;
mod job;
mod leads;
mod planner;
mod program;
mod redundant;
mod repository;
mod risk;
mod routes;
mod splice;
mod starvation;
mod summary;
mod trial;
mod units;
mod write;

pub use diff::diff;
pub use interrupt::HeldSignals;
pub use program::{NOT_AUDITED, Unaudited};
pub use write::write;

use crate::engines::Workspace;
use crate::finding::Outcome;
use crate::rules::Settings;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub prefer_depends_on: bool,
    /// Put unsafe edits into the patch.
    pub include_unsafe: bool,
    /// Repair notes too.
    pub include_notes: bool,
}

/// Gives each finding of an outcome its fix, and the outcome its patch.
pub fn plan(workspace: &Workspace, settings: &Settings, options: Options, outcome: &mut Outcome) {
    planner::plan(workspace, settings, options, outcome);
    units::plan(workspace, settings, options, outcome);
    redundant::plan(workspace, options, outcome);
    program::plan(&workspace.sources, options, outcome);
}
