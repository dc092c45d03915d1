//! Decides which findings of a root the old commit already had.

use rustc_hash::FxHashMap;

use super::cause::Change;
use crate::adoption::known::{Seriousness, former_keys, stored_key};
use crate::adoption::moves::Moves;
use crate::adoption::set_aside;
use crate::engines::Workspace;
use crate::finding::{Audited, FindingKey};

/// Each cause costs a search of the graph, and nobody reads more of them in one root.
const MOST_CAUSES: usize = 500;

/// Removes and counts the findings that every reading of the old root had, and gives the others
/// their causes. A pair that has grown more serious is new.
pub fn compare(
    workspace: &Workspace,
    now: &mut Audited,
    past: &Workspace,
    readings: &[Vec<Audited>],
) -> usize {
    let Some(old) = readings.iter().flatten().next() else {
        return 0;
    };
    let moves = Moves::of(workspace, &now.stack).back_to(&old.stack);
    let had: Vec<_> = readings.iter().map(|it| known_findings(it)).collect();
    let known = set_aside(now, |stack, hazard| {
        let keys = former_keys(stack, hazard, &moves);
        had.iter().all(|reading| {
            keys.iter()
                .filter_map(|key| reading.get(key))
                .any(|old| old.covers(hazard))
        })
    });
    if now.judgement.hazards.is_empty() {
        return known;
    }
    let change = Change::new(&now.stack, &old.stack, &past.sources, &moves);
    for hazard in now.judgement.hazards.iter().take(MOST_CAUSES) {
        if let Some(cause) = change.cause(hazard) {
            let key = FindingKey::of(&now.stack, hazard);
            now.causes.entry(key).or_insert(cause);
        }
    }
    known
}

/// What any environment of a root had.
fn known_findings(environments: &[Audited]) -> FxHashMap<FindingKey, Seriousness> {
    let mut known_findings = FxHashMap::default();
    for audited in environments {
        for hazard in &audited.judgement.hazards {
            let worst = known_findings
                .entry(stored_key(&audited.stack, hazard))
                .or_insert(Seriousness::Undetermined);
            *worst = Seriousness::of(hazard).max(*worst);
        }
    }
    known_findings
}
