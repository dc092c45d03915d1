//! Keeps instances, and the turns of a loop, from repeating work that comes out the same for all of
//! them.
//!
//! Each place in the configuration remembers its last costly result, so memory grows only with the
//! configuration.

use std::sync::Arc;

use smol_str::SmolStr;

use super::scope::{FrameId, Scope};
use super::{Evaluator, Marks};
use crate::base::source::Span;
use crate::model::Value;

/// A result that took fewer steps is not worth keeping.
const MIN_STEPS: usize = 32;
/// As a loop depth: nothing of any instance or loop was read.
pub const NOTHING_READ: u32 = u32::MAX;

/// A place in the configuration, by the address of its syntax. Text that is parsed during
/// evaluation may reuse an address, so a span or a name goes with it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Site {
    Expression(usize, Span),
    Splat(usize),
    /// `list[*].NAME` of a known list, wherever it is written.
    Column(SmolStr),
    Call(usize, SmolStr),
    Variable(usize),
}

pub struct Remembered {
    setting: Option<Setting>,
    operands: Vec<Value>,
    value: Value,
    marks: Marks,
}

/// What decides the meaning of a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Setting {
    frame: FrameId,
    optimistic: bool,
    ignores_defaults: bool,
}

pub fn address_of<T>(syntax: &T) -> usize {
    std::ptr::from_ref(syntax).addr()
}

impl Evaluator<'_> {
    /// Notes a read of the loop variable at this depth. `each`, `count` and `self` are at depth 0.
    pub(super) fn note_read(&self, depth: u32) {
        self.outermost_read
            .set(self.outermost_read.get().min(depth));
    }

    /// For work in a scope of its own, whose loops and instances are nothing to the one that asks.
    pub(super) fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.outermost_read.replace(NOTHING_READ);
        let result = work();
        self.outermost_read.set(outer);
        result
    }

    /// Does `work` once for a module's instance, unless it turns out to read `each`, `count` or a
    /// loop variable.
    pub(super) fn once_in_scope(
        &self,
        site: Site,
        operands: &[Value],
        scope: Scope<'_>,
        work: impl FnOnce() -> Value,
    ) -> Value {
        if !scope.repeats() || scope.template.is_some() {
            return work();
        }
        let setting = Some(Setting {
            frame: scope.frame,
            optimistic: scope.optimistic,
            ignores_defaults: self.ignores_defaults.get(),
        });
        if let Some(value) = self.recall(&site, setting, operands) {
            return value;
        }
        let outer = self.outermost_read.replace(NOTHING_READ);
        let steps = self.budget.spent();
        let (value, marks) = self.observe(work);
        self.pass_on(marks);
        if self.outermost_read.get() > scope.loop_depth() && self.was_costly(steps) {
            self.remember(
                site,
                Remembered {
                    setting,
                    operands: operands.to_vec(),
                    value: value.clone(),
                    marks,
                },
            );
        }
        self.note_read(outer);
        value
    }

    /// For work that depends on its operands alone, and so can serve all instances of a module.
    pub(super) fn once_for(
        &self,
        site: Site,
        operands: &[Value],
        work: impl FnOnce() -> Value,
    ) -> Value {
        if let Some(value) = self.recall(&site, None, operands) {
            return value;
        }
        let steps = self.budget.spent();
        let (value, marks) = self.observe(work);
        self.pass_on(marks);
        if self.was_costly(steps) {
            self.remember(
                site,
                Remembered {
                    setting: None,
                    operands: operands.to_vec(),
                    value: value.clone(),
                    marks,
                },
            );
        }
        value
    }

    fn was_costly(&self, steps_before: usize) -> bool {
        self.budget.spent() - steps_before >= MIN_STEPS && !self.is_unwinding()
    }

    fn remember(&self, site: Site, result: Remembered) {
        self.remembered.borrow_mut().insert(site, result);
    }

    fn recall(&self, site: &Site, setting: Option<Setting>, operands: &[Value]) -> Option<Value> {
        let remembered = self.remembered.borrow();
        let last = remembered.get(site)?;
        let has_same_operands = last.operands.len() == operands.len()
            && last
                .operands
                .iter()
                .zip(operands)
                .all(|(a, b)| is_shared(a, b));
        if last.setting != setting || !has_same_operands {
            return None;
        }
        self.pass_on(last.marks);
        Some(last.value.clone())
    }
}

/// Whether two values are one. To compare collections part by part would cost as much as the work.
fn is_shared(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b),
        (Value::Map(a), Value::Map(b)) => Arc::ptr_eq(a, b),
        (Value::Text(a), Value::Text(b)) => std::ptr::eq(a.raw(), b.raw()) || a.raw() == b.raw(),
        _ => a == b,
    }
}
