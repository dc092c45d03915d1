//! Brings the steps of a preview and the states of an export into one list: each URN once,
//! prerequisites first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::wire::{State, Step, Text};
use crate::model::Change;

pub struct Resource<'a> {
    pub state: Box<State<'a>>,
    pub change: Change,
    /// It is adopted, not created.
    pub imported: bool,
    /// What it is before a replacement.
    pub former: Option<Box<State<'a>>>,
}

impl<'a> Resource<'a> {
    fn new(state: Box<State<'a>>, change: Change) -> Self {
        let goes_with_another = state
            .deleted_with
            .as_deref()
            .is_some_and(|urn| !urn.is_empty());
        let retained = state.retain_on_delete || state.external || goes_with_another;
        let imported = state.import_id.as_deref().is_some_and(|id| !id.is_empty());
        Self {
            state,
            change: Change { retained, ..change },
            imported,
            former: None,
        }
    }
}

pub fn of_snapshot(mut states: Vec<Box<State<'_>>>) -> Vec<Resource<'_>> {
    // An old copy that awaits deletion shares its URN with the live one, which is what others
    // depend on.
    if states.iter().any(|state| state.delete) {
        let mut seen: FxHashSet<Text<'_>> = states
            .iter()
            .filter(|it| !it.delete)
            .map(|it| it.urn.clone())
            .collect();
        states.retain(|state| !state.delete || seen.insert(state.urn.clone()));
    }
    states
        .into_iter()
        .map(|state| Resource::new(state, Change::default()))
        .collect()
}

/// The steps of one URN. A replacement can have three, and a refresh adds one.
#[derive(Default)]
struct Steps<'a> {
    old: Option<Box<State<'a>>>,
    new: Option<Box<State<'a>>>,
    change: Change,
    is_read: bool,
    is_import: bool,
    position: usize,
}

pub fn of_preview(steps: Vec<Step<'_>>) -> Vec<Resource<'_>> {
    let mut by_urn: FxHashMap<Text<'_>, Steps<'_>> = FxHashMap::default();
    for (position, step) in steps.into_iter().enumerate() {
        by_urn
            .entry(step.urn.clone())
            .or_default()
            .add(step, position);
    }
    let mut merged: Vec<_> = by_urn.into_iter().collect();
    let is_destroy = merged.iter().all(|(_, steps)| steps.change.deletes);
    // Deletes are listed dependents first.
    merged.sort_by_key(|(_, steps)| {
        if steps.change.deletes {
            usize::MAX - steps.position
        } else {
            steps.position
        }
    });
    merged
        .into_iter()
        .map(|(urn, steps)| steps.into_resource(urn, is_destroy))
        .collect()
}

impl<'a> Steps<'a> {
    fn add(&mut self, step: Step<'a>, position: usize) {
        match &*step.op {
            "create" | "import" => self.change.creates = true,
            "update" => self.change.updates = true,
            "replace" | "create-replacement" | "import-replacement" => self.change.replaces = true,
            "delete" | "discard" => self.change.deletes = true,
            "read" | "read-replacement" => self.is_read = true,
            _ => {}
        }
        self.is_import |= step.op.starts_with("import");
        let is_old_copy = step.old_state.as_ref().is_some_and(|state| state.delete);
        self.change.deletes &= !(is_old_copy && self.new.is_some());
        if step.new_state.is_some() || self.new.is_none() || self.change.deletes {
            self.position = position;
        }
        self.old = self.old.take().or(step.old_state);
        self.new = step.new_state.or(self.new.take());
    }

    fn into_resource(self, urn: Text<'a>, is_destroy: bool) -> Resource<'a> {
        let mut former = None;
        let mut state = match (self.new, self.old) {
            // What stays in place keeps its id and outputs, which a preview shows only in the old
            // state.
            (Some(new), Some(old)) if !self.change.replaces => Box::new(State {
                id: old.id.or(new.id),
                outputs: old.outputs.or(new.outputs),
                ..*new
            }),
            (Some(new), old) => {
                former = old;
                new
            }
            (None, old) => old.unwrap_or_default(),
        };
        state.urn = urn;
        state.external |= self.is_read;
        let mut resource = Resource::new(
            state,
            Change {
                removed: self.change.deletes && !is_destroy,
                ..self.change
            },
        );
        resource.imported |= self.is_import;
        resource.former = former;
        resource
    }
}
