//! Bounds on evaluation, far above real use, so that no input takes more than seconds.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::Evaluator;
use crate::base::problem::Problem;
use crate::engines::terraform::tree::Tree;
use crate::model::{Gap, GapKind, Value};

const BASE_STEPS: usize = 10_000_000;
const STEPS_PER_ITEM: usize = 500;
const STEPS_PER_INSTANCE: usize = 100;
/// Building or reading this many bytes of a value counts as one step.
const BYTES_PER_STEP: usize = 32;
const MAX_DEPTH: u32 = 2_000;
pub const MAX_WEIGHT: usize = 16 << 20;
const MAX_VALUE_DEPTH: u32 = 128;
const MAX_INSTANCES_OF_BLOCK: usize = 10_000;
const MAX_INSTANCES: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Depth,
    ValueSize,
}

pub struct Budget {
    steps_spent: Cell<usize>,
    steps_allowed: Cell<usize>,
    instances_left: Cell<usize>,
    depth: Cell<u32>,
    reached: RefCell<BTreeSet<Limit>>,
}

impl Budget {
    pub fn new(tree: &Tree) -> Self {
        Self {
            steps_spent: Cell::new(0),
            steps_allowed: Cell::new(
                BASE_STEPS + STEPS_PER_ITEM * tree.item_count().min(MAX_INSTANCES),
            ),
            instances_left: Cell::new(MAX_INSTANCES),
            depth: Cell::new(0),
            reached: RefCell::default(),
        }
    }

    pub fn spend(&self, steps: usize) {
        self.steps_spent
            .set(self.steps_spent.get().saturating_add(steps));
    }

    pub fn spent(&self) -> usize {
        self.steps_spent.get()
    }

    pub fn spend_bytes(&self, bytes: usize) {
        self.spend(bytes / BYTES_PER_STEP);
    }

    pub fn is_spent(&self) -> bool {
        self.steps_spent.get() >= self.steps_allowed.get()
    }

    pub fn depth(&self) -> u32 {
        self.depth.get()
    }

    /// Whether a block may have this many instances.
    pub fn admits(&self, instances: usize) -> bool {
        if instances > MAX_INSTANCES_OF_BLOCK.min(self.instances_left.get()) {
            return false;
        }
        self.instances_left
            .set(self.instances_left.get() - instances);
        // Evaluation that has begun to unwind must not resume.
        if !self.is_spent() {
            self.steps_allowed
                .set(self.steps_allowed.get() + STEPS_PER_INSTANCE * instances);
        }
        true
    }

    pub fn has_reached_limit(&self) -> bool {
        !self.reached.borrow().is_empty()
    }

    fn reach(&self, limit: Limit) {
        self.reached.borrow_mut().insert(limit);
    }

    /// Set if evaluation stopped early, so that some resources were not looked at.
    pub fn refusal(&self, root: &str) -> Option<Problem> {
        let message =
            "evaluating this root takes too many steps, so some of its resources are not audited";
        let help = "look for nested loops or values that keep growing, or split the root";
        self.is_spent().then(|| Problem::about(root, message, help))
    }

    pub fn gaps(&self, root: &str) -> Vec<Gap> {
        let gap = |limit: &Limit| {
            let remedy = match limit {
                Limit::Depth => format!(
                    "Simplify it: an expression or template is nested more than {MAX_DEPTH} deep."
                ),
                Limit::ValueSize => format!(
                    "Simplify it: a value is larger than {} MiB \
                     or deeper than {MAX_VALUE_DEPTH} levels.",
                    MAX_WEIGHT >> 20
                ),
            };
            Gap {
                source: root.to_owned(),
                ..Gap::new(GapKind::UnknownValue, format!("a value in {root}"), remedy)
            }
        };
        self.reached.borrow().iter().map(gap).collect()
    }
}

pub fn instances_remedy() -> String {
    format!(
        "Split it: a block has more than {MAX_INSTANCES_OF_BLOCK} instances, \
         or the root more than {MAX_INSTANCES}."
    )
}

impl Evaluator<'_> {
    /// One step of evaluation, one level down.
    pub(super) fn descend(&self, work: impl FnOnce() -> Value) -> Value {
        let depth = self.budget.depth();
        if self.is_unwinding() {
            return Value::Null;
        }
        if depth >= MAX_DEPTH {
            return self.give_up(Limit::Depth);
        }
        self.budget.spend(1);
        self.budget.depth.set(depth + 1);
        let value = work();
        self.budget.depth.set(depth);
        if value.weight() > MAX_WEIGHT || value.depth() > MAX_VALUE_DEPTH {
            self.give_up(Limit::ValueSize)
        } else {
            value
        }
    }

    pub(super) fn give_up(&self, limit: Limit) -> Value {
        self.budget.reach(limit);
        self.symbols.unique()
    }
}
