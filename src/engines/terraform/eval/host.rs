//! Lends the evaluator to a tool whose files are written in Terraform's expressions.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use super::losses::Loss;
use super::scope::{ROOT_FRAME, Scope};
use super::{Evaluator, Inputs};
use crate::engines::Workspace;
use crate::engines::terraform::functions::Invalid;
use crate::engines::terraform::recorded::Record;
use crate::engines::terraform::syntax::Expr;
use crate::engines::terraform::tree::Tree;
use crate::engines::terraform::variables::Variables;
use crate::model::{SymbolId, Symbols, Value};

/// The functions whose first argument is a path.
const READ_FILES: [&str; 5] = [
    "file",
    "filebase64",
    "fileexists",
    "fileset",
    "templatefile",
];

/// What a tool adds to Terraform's functions.
pub trait Host {
    /// `None` leaves the call to Terraform.
    fn call(&self, name: &str, arguments: &[Value]) -> Option<Result<Value, Invalid>>;

    /// Where a file really lies, if the tool would copy it to this path.
    fn locate(&self, path: &Path) -> Option<PathBuf>;
}

/// Evaluates expressions that belong to no module. They share their symbols and their limits.
pub struct Calculator<'a> {
    pub workspace: &'a Workspace,
    pub symbols: Symbols,
    spent: Cell<usize>,
    is_exhausted: Cell<bool>,
    losses: RefCell<Vec<(SymbolId, Loss)>>,
}

pub struct Calculated {
    pub value: Value,
    /// The tool would stop with an error.
    pub is_refused: bool,
}

impl<'a> Calculator<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            symbols: Symbols::default(),
            spent: Cell::new(0),
            is_exhausted: Cell::new(false),
            losses: RefCell::default(),
        }
    }

    /// `names` is a map of all that the expression sees. Relative paths start at `directory`.
    pub fn evaluate(
        &self,
        expr: &Expr,
        names: &Value,
        directory: &Path,
        host: &dyn Host,
    ) -> Calculated {
        let inputs = Inputs {
            workspace: self.workspace,
            tree: &Tree::empty(directory),
            variables: &Variables::default(),
            record: &Record::default(),
            library: false,
        };
        let mut evaluator = Evaluator::new(inputs, &self.symbols);
        evaluator.host = Some(host);
        let spent_before = self.spent.get();
        evaluator.budget.spend(spent_before);
        let scope = Scope {
            template: Some(names),
            ..Scope::of(ROOT_FRAME)
        };
        let (mut value, marks) = evaluator.observe(|| evaluator.eval(expr, scope));
        // The host may have evaluated other expressions meanwhile.
        let spent = evaluator.budget.spent() - spent_before;
        self.spent.set(self.spent.get().saturating_add(spent));
        if evaluator.budget.is_spent() {
            self.is_exhausted.set(true);
            value = self.symbols.unique();
        }
        let losses = evaluator.losses.pending();
        self.losses.borrow_mut().extend(losses);
        Calculated {
            value,
            is_refused: marks.refused || evaluator.budget.has_reached_limit(),
        }
    }

    /// Whether evaluation took too many steps, so that the later values are unknown.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.get()
    }

    /// The symbols, and the files that some of them stand in for.
    pub fn finish(self) -> (Symbols, Vec<(SymbolId, Loss)>) {
        (self.symbols, self.losses.into_inner())
    }
}

impl Evaluator<'_> {
    /// The result, if the function is the host's. Otherwise a path among the arguments is made to
    /// lead to the real file.
    pub(super) fn ask_host(&self, name: &str, arguments: &mut [Value]) -> Option<Value> {
        let host = self.host.filter(|_| !self.is_unwinding())?;
        match host.call(name, arguments) {
            Some(Ok(value)) => {
                self.mark(|marks| marks.doubtful |= matches!(value, Value::Unknown(_)));
                return Some(value);
            }
            Some(Err(Invalid)) => return Some(self.fail(name, arguments.to_vec())),
            None => {}
        }
        let path = arguments
            .first_mut()
            .filter(|_| READ_FILES.contains(&name))?;
        let written = path.as_str().filter(|path| !path.starts_with('~'))?;
        let real = host.locate(&self.inputs.tree.directory.join(written))?;
        *path = Value::text(real.to_string_lossy().replace('\\', "/"));
        None
    }
}
