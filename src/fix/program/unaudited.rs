//! Keeps a second run from asking for a patch that was just written.

use rustc_hash::FxHashSet;

use crate::engines::pulumi::PULUMI;
use crate::finding::{Applicability, FindingKey, Fix, Outcome};
use crate::fix::Options;

/// The findings that a patch repairs in programs. Their previews go on showing them.
#[derive(Default)]
pub struct Unaudited(FxHashSet<(usize, FindingKey)>);

impl Unaudited {
    pub fn of(outcome: &Outcome, options: Options) -> Self {
        let mut keys = FxHashSet::default();
        for (index, audited) in outcome.audited.iter().enumerate() {
            let is_written = |fix: &Fix| {
                let is_wanted = fix.applicability == Applicability::Safe || options.include_unsafe;
                audited.stack.engine == PULUMI && is_wanted && !fix.edits.is_empty()
            };
            let written = audited.fixes.iter().filter(|(_, fix)| is_written(fix));
            keys.extend(written.map(|(key, _)| (index, key.clone())));
        }
        Self(keys)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes them out of a second run over the same input.
    pub fn set_aside(&self, outcome: &mut Outcome) {
        for (index, audited) in outcome.audited.iter_mut().enumerate() {
            let stack = &audited.stack;
            let hazards = &mut audited.judgement.hazards;
            hazards.retain(|hazard| !self.0.contains(&(index, FindingKey::of(stack, hazard))));
        }
    }
}
