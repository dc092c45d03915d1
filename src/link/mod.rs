//! Needs across roots.
//!
//! Roots are linked and never merged. Each is summarised while it is judged. The summaries are then
//! joined by scope, and held against the order of the roots.

mod estate;
mod join;
mod names;
mod outputs;
mod paths;
mod scopes;
mod stages;
mod states;
mod summarise;
mod verdicts;

pub use self::estate::Estate;
pub use self::scopes::Scopes;
pub use self::summarise::summarise;
use crate::engines::Workspace;
use crate::finding::Audited;

/// Adds the hazards between roots to the readings that have them.
pub fn link(workspace: &Workspace, readings: &mut [&mut Audited], pipelines: &[Vec<String>]) {
    let has_wants = |audited: &&mut Audited| !audited.judgement.summary.wants.is_empty();
    if !readings.iter().any(has_wants) {
        return;
    }
    let shared: Vec<&Audited> = readings.iter().map(|it| &**it).collect();
    let estate = Estate::of(workspace, &shared, pipelines);
    let matches = join::matches(&shared, &estate);
    let verdicts = verdicts::decide(&shared, &estate, matches);
    verdicts::record(readings, verdicts);
}
