//! Function calls, and the four functions that need the evaluator itself.

use super::Evaluator;
use super::scope::Scope;
use crate::input::terraform::functions::{self, Context};
use crate::input::terraform::syntax::{self, Expr, TemplatePart};
use crate::model::{List, Map, Origin, Value};
use crate::source::Span;

/// Opening a file costs about as much as this many steps.
const STEPS_PER_FILE: usize = 100;
/// Their cost does not grow with the size of what their arguments hold.
const SHALLOW: [&str; 8] = ["coalesce", "concat", "element", "keys", "length", "lookup", "merge", "values"];

impl Evaluator<'_> {
    pub(super) fn call(&self, name: &str, exprs: &[Expr], expand_last: bool, scope: Scope<'_>) -> Value {
        let name = name.strip_prefix("core::").unwrap_or(name);
        match (name, exprs) {
            ("try", _) => return self.first_valid(exprs, scope),
            ("can", [expr]) => return self.can(expr, scope),
            _ => {}
        }
        let mut arguments = self.eval_all(exprs, scope);
        if let Some(last) = arguments.pop_if(|_| expand_last) {
            match &last {
                Value::List(list) if !list.open => arguments.extend_from_slice(&list.items),
                _ => return self.apply_to_unknown_number(name, arguments, last),
            }
        }
        match (name, arguments.as_slice(), exprs.first()) {
            ("templatefile", [path, variables], _) => self.template_file(path, variables, scope),
            ("templatestring", [text, variables], Some(at)) => self.template_text(text, variables, at.span, scope),
            _ => self.apply(name, &arguments),
        }
    }

    /// `merge(list...)` and `concat(list...)` over a list of unknown length still hold what its items do.
    fn apply_to_unknown_number(&self, name: &str, mut arguments: Vec<Value>, last: Value) -> Value {
        if matches!((name, &last), ("merge" | "concat", Value::List(_))) {
            match self.apply(name, &[&arguments, last.items()].concat()) {
                Value::List(list) => return List::new(list.items.clone(), list.is_set, true).into(),
                Value::Map(map) => return Map::new(map.entries.clone(), true).into(),
                _ => {}
            }
        }
        arguments.push(last);
        self.doubt(&format!("{name}..."), arguments)
    }

    pub(super) fn apply(&self, name: &str, arguments: &[Value]) -> Value {
        if self.is_unwinding() {
            return Value::Null;
        }
        let (symbols, sources) = (self.symbols, &self.inputs.workspace.sources);
        let items_of = &|unknown: &Value| self.elements(unknown).items.into_iter().map(|it| it.value).collect();
        let context = Context { symbols, sources, directory: &self.inputs.tree.directory, items_of };
        let Ok(value) = functions::call(name, arguments, &context) else { return self.fail(name, arguments.to_vec()) };
        if !SHALLOW.contains(&name) {
            self.budget.spend_bytes(arguments.iter().chain([&value]).map(Value::weight).sum());
        }
        if name.starts_with("file") {
            self.budget.spend(STEPS_PER_FILE);
        }
        if let ("file", [path], Value::Unknown(_)) = (name, arguments, &value) {
            self.budget.note_unread(path);
        }
        if !matches!(name, "lookup" | "element") {
            self.budget.spend(value.items().len() + value.entries().len());
        }
        let is_derived = matches!(self.origin(&value).as_deref(), Some(Origin::Derived { .. }));
        self.mark(|marks| marks.doubtful |= is_derived && !arguments.contains(&value));
        value
    }

    /// The first argument that does not fail. Where that cannot be told, any of the candidates.
    fn first_valid(&self, exprs: &[Expr], scope: Scope<'_>) -> Value {
        let (mut candidates, mut failures) = (Vec::new(), Vec::new());
        for expr in exprs {
            let (value, marks) = self.observe(|| self.eval(expr, scope));
            if marks.failed {
                failures.push(value);
                continue;
            }
            let may_fail = marks.doubtful && matches!(value, Value::Unknown(_));
            if candidates.last() != Some(&value) {
                candidates.push(value);
            }
            if !may_fail {
                break;
            }
        }
        match candidates.len() {
            0 => self.fail("try", failures),
            1 => candidates.swap_remove(0),
            _ => self.symbols.derive("try", candidates),
        }
    }

    fn can(&self, expr: &Expr, scope: Scope<'_>) -> Value {
        let (value, marks) = self.observe(|| self.eval(expr, scope));
        if marks.doubtful && !marks.failed {
            self.symbols.derive("can", vec![value])
        } else {
            Value::Bool(!marks.failed)
        }
    }

    pub(super) fn template_file(&self, path: &Value, variables: &Value, scope: Scope<'_>) -> Value {
        let workspace = self.inputs.workspace;
        self.budget.spend(STEPS_PER_FILE);
        let file = path.as_str().and_then(|path| workspace.sources.read(&self.inputs.tree.directory.join(path)).ok());
        match file.and_then(|file| workspace.parser.template(&file).ok()) {
            Some(parts) => self.fill(&parts, variables, scope),
            None => {
                self.budget.note_unread(path);
                self.doubt("templatefile", vec![path.clone(), variables.clone()])
            }
        }
    }

    pub(super) fn template_text(&self, text: &Value, variables: &Value, at: Span, scope: Scope<'_>) -> Value {
        self.budget.spend(text.weight());
        let parts = if let Value::Text(text) = text { syntax::template(text.raw(), at).ok() } else { None };
        match parts {
            Some(parts) => self.fill(&parts, variables, scope),
            None => self.doubt("templatestring", vec![text.clone(), variables.clone()]),
        }
    }

    fn fill(&self, parts: &[TemplatePart], variables: &Value, scope: Scope<'_>) -> Value {
        self.template(parts, Scope { template: Some(variables), ..Scope::of(scope.frame) })
    }
}
