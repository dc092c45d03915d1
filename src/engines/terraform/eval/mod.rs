//! A lazy, partial evaluator. What it cannot work out is an unknown that is derived from the
//! operands.
//!
//! Evaluation never stops at an error. It yields an unknown and leaves a mark, which `try` and
//! `can` observe.

mod access;
mod addresses;
mod calls;
mod computed;
mod deferral;
mod deploy;
mod elements;
mod expr;
mod fields;
mod files;
mod guards;
mod host;
mod inputs;
mod instances;
mod limits;
mod losses;
mod memo;
mod operators;
mod outputs;
mod parts;
mod providers;
mod repeats;
mod repetition;
mod resources;
mod scope;
mod secrets;
#[cfg(test)]
mod tests;
mod types;
pub mod written;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use addresses::{CallAddress, computed_addresses};
pub use deploy::deploy;
pub use host::{Calculated, Calculator, Host};
use instances::Expansion;
use limits::Budget;
pub use losses::Loss;
use losses::Losses;
use memo::{Evaluated, Memo, Part, Progress, Task};
pub use outputs::outputs;
use repeats::{NOTHING_READ, Remembered, Site};
use scope::{Frame, FrameId, Member, Scope};
pub use secrets::is_secret;

use super::config::ItemKind;
use super::recorded::Record;
use super::syntax::Expr;
use super::tree::{ROOT, Tree};
use super::variables::Variables;
use crate::engines::Workspace;
use crate::model::{Presence, SymbolId, Symbols, Value};

/// Past this depth, a value that is not yet known is worked out first, from an empty stack.
const POSTPONE_DEPTH: u32 = 150;

/// What the evaluator reads.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub workspace: &'a Workspace,
    pub tree: &'a Tree,
    pub variables: &'a Variables,
    pub record: &'a Record<'a>,
    pub library: bool,
}

struct Evaluator<'a> {
    inputs: Inputs<'a>,
    symbols: &'a Symbols,
    host: Option<&'a dyn Host>,
    budget: Budget,
    marks: Cell<Marks>,
    memo: RefCell<Memo>,
    remembered: RefCell<FxHashMap<Site, Remembered>>,
    /// The depth of the outermost loop or instance that the current expression has read.
    outermost_read: Cell<u32>,
    /// Set while it is tried whether a value holds whatever a library's caller passes.
    ignores_defaults: Cell<bool>,
    losses: Losses,
    /// While this is set, evaluation only unwinds, and its results mean nothing.
    postponed: RefCell<Option<Task>>,
    frames: RefCell<Vec<Rc<Frame>>>,
    expansions: RefCell<FxHashMap<(FrameId, usize), Rc<Expansion>>>,
    /// The instance that a symbol stands for, where that is a whole resource.
    members: RefCell<FxHashMap<SymbolId, Rc<Member>>>,
    /// Unknowns that are known to be sets, whose keys equal their values.
    sets: RefCell<FxHashSet<SymbolId>>,
}

/// What happened while a value was worked out.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    /// Terraform would raise an error.
    failed: bool,
    /// The error is in the expression itself, and not a file that is missing.
    refused: bool,
    /// Terraform might.
    doubtful: bool,
    /// The default of a library's variable was read.
    defaulted: bool,
}

impl<'a> Evaluator<'a> {
    fn new(inputs: Inputs<'a>, symbols: &'a Symbols) -> Self {
        let launch = inputs.tree.launch.as_deref();
        Self {
            inputs,
            symbols,
            host: launch.map(|launch| launch as &dyn Host),
            budget: Budget::new(inputs.tree),
            marks: Cell::default(),
            memo: RefCell::default(),
            remembered: RefCell::default(),
            outermost_read: Cell::new(NOTHING_READ),
            ignores_defaults: Cell::new(false),
            losses: Losses::with(launch.iter().flat_map(|it| it.losses.iter().cloned())),
            postponed: RefCell::default(),
            frames: RefCell::new(vec![Rc::new(Frame {
                module: ROOT,
                call: None,
            })]),
            expansions: RefCell::default(),
            members: RefCell::default(),
            sets: RefCell::default(),
        }
    }

    /// The way in from outside. It repeats `work` until nothing that it needs is postponed, so a
    /// chain of any length is evaluated from its far end, on a stack of bounded depth.
    fn settle<T>(&self, work: impl Fn() -> T) -> T {
        loop {
            let result = work();
            let Some(first) = self.postponed.take() else {
                return result;
            };
            let mut waiting = vec![first];
            while let Some(task) = waiting.pop() {
                self.memo.borrow_mut().remove(&task);
                self.outcome(task.clone());
                if let Some(next) = self.postponed.take() {
                    self.memo
                        .borrow_mut()
                        .insert(task.clone(), Progress::Started);
                    waiting.extend([task, next]);
                }
            }
        }
    }

    fn is_unwinding(&self) -> bool {
        self.postponed.borrow().is_some() || self.budget.is_spent()
    }

    fn demand(&self, task: Task) -> Value {
        let mut result = self.outcome(task.clone());
        if result.defaulted && self.ignores_defaults.get() && !self.is_expansion(&task) {
            result = self.outcome(Task {
                ignores_defaults: true,
                ..task
            });
        }
        self.mark(|marks| marks.defaulted |= result.defaulted);
        result.value
    }

    /// A block has its instances only once.
    fn is_expansion(&self, task: &Task) -> bool {
        let kind = self.item(task.frame, task.item).key.kind;
        task.part == Part::Whole
            && !matches!(
                kind,
                ItemKind::Local | ItemKind::Output | ItemKind::Variable
            )
    }

    fn outcome(&self, task: Task) -> Evaluated {
        let found = self.memo.borrow().get(&task).cloned();
        match found {
            Some(Progress::Done(done)) => done,
            // A cycle, which the graph shows.
            Some(Progress::Started) => Evaluated {
                value: self.symbols.unique(),
                defaulted: false,
            },
            None if self.is_unwinding() => Evaluated::default(),
            None if self.budget.depth() > POSTPONE_DEPTH => {
                self.postponed.replace(Some(task));
                Evaluated::default()
            }
            None => self.work_out(task),
        }
    }

    fn work_out(&self, task: Task) -> Evaluated {
        self.memo
            .borrow_mut()
            .insert(task.clone(), Progress::Started);
        let outer_marks = self.marks.take();
        let outer_mode = self.ignores_defaults.replace(task.ignores_defaults);
        let scope = Scope {
            optimistic: task.part == Part::Optimistic,
            ..Scope::of(task.frame)
        };
        let value = self.apart(|| match &task.part {
            Part::Whole | Part::Optimistic => self.item_value(task.item, scope),
            Part::Attribute(instance, name) => self.attribute_of(*instance, name),
        });
        let marks = self.marks.replace(outer_marks);
        self.ignores_defaults.set(outer_mode);
        if marks.refused && !marks.defaulted && self.is_certain(&task) {
            self.report_refusal(task.frame, task.item, "the value");
        }
        let result = Evaluated {
            value,
            defaulted: marks.defaulted,
        };
        let mut memo = self.memo.borrow_mut();
        if self.is_unwinding() {
            memo.remove(&task);
        } else {
            memo.insert(task, Progress::Done(result.clone()));
        }
        result
    }

    /// Whether Terraform is certain to evaluate this, with these values.
    fn is_certain(&self, task: &Task) -> bool {
        let instance = match &task.part {
            Part::Whole => self.frame(task.frame).call.clone(),
            Part::Attribute(instance, _) => self.member(*instance),
            Part::Optimistic => return false,
        };
        !task.ignores_defaults
            && instance.is_none_or(|instance| instance.presence == Presence::Certain)
    }

    /// Whether an expression has this value whatever a library's caller passes. A default may have
    /// a part in a value and yet decide nothing, as when it stands beside a literal in one object.
    fn holds_without_defaults(&self, expr: &Expr, scope: Scope<'_>, value: &Value) -> bool {
        let outer_marks = self.marks.take();
        let outer_mode = self.ignores_defaults.replace(true);
        let other = self.eval(
            expr,
            Scope {
                optimistic: false,
                ..scope
            },
        );
        self.ignores_defaults.set(outer_mode);
        !self.marks.replace(outer_marks).defaulted && value.is_known() && other == *value
    }

    fn item_value(&self, index: usize, scope: Scope<'_>) -> Value {
        let item = self.item(scope.frame, index);
        match item.key.kind {
            ItemKind::Variable => self.variable(item, scope),
            ItemKind::Local | ItemKind::Output => {
                let value = item
                    .value()
                    .map_or(Value::Null, |expr| self.eval(expr, scope));
                if item.key.kind == ItemKind::Output && secrets::is_secret(item) {
                    self.conceal(&value)
                } else {
                    value
                }
            }
            _ => self.expand(scope.frame, index),
        }
    }

    fn mark(&self, change: impl FnOnce(&mut Marks)) {
        let mut marks = self.marks.get();
        change(&mut marks);
        self.marks.set(marks);
    }

    fn pass_on(&self, marks: Marks) {
        self.mark(|outer| {
            outer.failed |= marks.failed;
            outer.refused |= marks.refused;
            outer.doubtful |= marks.doubtful;
            outer.defaulted |= marks.defaulted;
        });
    }

    /// Runs `work`, and returns the marks that it left. Only the use of a default is passed on.
    fn observe<T>(&self, work: impl FnOnce() -> T) -> (T, Marks) {
        let outer = self.marks.take();
        let result = work();
        let marks = self.marks.get();
        self.marks.set(Marks {
            defaulted: outer.defaulted || marks.defaulted,
            ..outer
        });
        (result, marks)
    }

    fn fail(&self, operation: &str, operands: Vec<Value>) -> Value {
        self.pass_on(Marks {
            failed: true,
            refused: true,
            ..Marks::default()
        });
        self.symbols.derive(operation, operands)
    }

    fn doubt(&self, operation: &str, operands: Vec<Value>) -> Value {
        self.mark(|marks| marks.doubtful = true);
        self.symbols.derive(operation, operands)
    }
}
