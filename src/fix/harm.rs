//! What trial audits have shown about edits.

use rustc_hash::FxHashMap;

use super::risk::Risk;
use super::routes::Route;
use super::splice::Change;
use crate::base::source::FileId;

/// What edits do to a root besides ordering it.
#[derive(Clone)]
pub enum Harm {
    /// A file or a reference is broken, or there is a new error or warning, such as a cycle.
    Breaks,
    Risks(Risk),
}

/// What trials have shown about changes. It holds for every target, since targets share files.
#[derive(Default)]
pub struct KnownHarms {
    changes: FxHashMap<Change, Harm>,
    pub files: FxHashMap<FileId, Harm>,
}

impl KnownHarms {
    /// That a change breaks a root outweighs any risk. Of its risks, the first is kept.
    pub fn add(&mut self, change: &Change, harm: Harm) {
        if matches!(harm, Harm::Breaks) || !self.changes.contains_key(change) {
            self.changes.insert(change.clone(), harm);
        }
    }

    fn on<'a>(&'a self, route: &'a Route) -> impl Iterator<Item = &'a Harm> {
        let on_change = |change: &Change| {
            self.changes
                .get(change)
                .into_iter()
                .chain(self.files.get(&change.unit().file))
        };
        route.changes.iter().flat_map(on_change)
    }

    /// Whether a route may be offered at all.
    pub fn allow(&self, route: &Route) -> bool {
        !self.on(route).any(|harm| matches!(harm, Harm::Breaks))
    }

    pub fn risk_of<'a>(&'a self, route: &'a Route) -> Option<&'a Risk> {
        self.on(route).find_map(|harm| match harm {
            Harm::Risks(risk) => Some(risk),
            Harm::Breaks => None,
        })
    }
}
