//! Bounds on evaluation, far above real use, so that no input takes more than seconds.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::Evaluator;
use crate::input::Problem;
use crate::input::terraform::tree::Tree;
use crate::model::Value;

const BASE_STEPS: usize = 10_000_000;
const STEPS_PER_ITEM: usize = 500;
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
    Instances,
}

pub struct Budget {
    steps_left: Cell<usize>,
    instances_left: Cell<usize>,
    depth: Cell<u32>,
    reached: RefCell<BTreeSet<Limit>>,
    unread_files: RefCell<BTreeSet<String>>,
}

impl Budget {
    pub fn new(tree: &Tree) -> Self {
        let steps = BASE_STEPS + STEPS_PER_ITEM * tree.item_count().min(MAX_INSTANCES);
        let (depth, reached, unread_files) = Default::default();
        Self { steps_left: Cell::new(steps), instances_left: Cell::new(MAX_INSTANCES), depth, reached, unread_files }
    }

    pub fn spend(&self, steps: usize) {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
    }

    pub fn spend_bytes(&self, bytes: usize) {
        self.spend(bytes / BYTES_PER_STEP);
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn depth(&self) -> u32 {
        self.depth.get()
    }

    /// Whether a block may have this many instances.
    pub fn admits(&self, instances: usize) -> bool {
        let left = self.instances_left.get().checked_sub(instances).filter(|_| instances <= MAX_INSTANCES_OF_BLOCK);
        match left {
            Some(left) => self.instances_left.set(left),
            None => self.reach(Limit::Instances),
        }
        left.is_some()
    }

    /// Only a file that may hold manifests or values is worth a notice. Keys and certificates are often absent.
    pub fn note_unread(&self, path: &Value) {
        let is_document =
            |path: &&str| [".yaml", ".yml", ".json", "tpl", ".tmpl"].iter().any(|end| path.ends_with(end));
        self.unread_files.borrow_mut().extend(path.as_str().filter(is_document).map(str::to_owned));
    }

    fn reach(&self, limit: Limit) {
        self.reached.borrow_mut().insert(limit);
    }

    /// Set if evaluation stopped early, so that some resources were not looked at.
    pub fn refusal(&self, root: &str) -> Option<Problem> {
        let message = "evaluating this root takes too many steps, so some of its resources are not audited";
        let help = "look for nested loops or values that keep growing, or split the root";
        self.is_spent().then(|| Problem::about(root, message, help))
    }

    pub fn notices(&self, root: &str) -> Vec<Problem> {
        let describe = |limit: &Limit| match limit {
            Limit::Depth => format!("an expression or template is nested more than {MAX_DEPTH} deep, so it is unknown"),
            Limit::ValueSize => format!(
                "a value is larger than {} MiB or nested more than {MAX_VALUE_DEPTH} deep, so it is unknown",
                MAX_WEIGHT >> 20
            ),
            Limit::Instances => format!(
                "a block has more than {MAX_INSTANCES_OF_BLOCK} instances, or the root more than {MAX_INSTANCES}, \
                 so one instance with an unknown key stands for them"
            ),
        };
        let help = "findings that rest on it may be missing; make it smaller to have it audited in full";
        let unread = |path| {
            let message =
                format!("{path} is missing, unreadable or outside the repository, so its contents are unknown");
            Problem::about(root, message, "findings that rest on it may be missing; make it readable, or audit a plan")
        };
        let (reached, files) = (self.reached.borrow(), self.unread_files.borrow());
        reached
            .iter()
            .map(|limit| Problem::about(root, describe(limit), help))
            .chain(files.iter().map(unread))
            .collect()
    }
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
