//! Function calls, and `try` and `can`, which observe how their arguments are evaluated.

use super::files::STEPS_PER_FILE;
use super::losses::Loss;
use super::repeats::{Site, address_of};
use super::scope::Scope;
use super::types::typed_result;
use super::{Evaluator, Marks};

use crate::engines::terraform::functions::{self, Context};
use crate::engines::terraform::syntax::Expr;
use crate::model::{Gap, GapKind, List, Map, Origin, Value};

/// Their cost does not grow with the size of what their arguments hold.
const SHALLOW: [&str; 8] = [
    "coalesce", "concat", "element", "keys", "length", "lookup", "merge", "values",
];

impl Evaluator<'_> {
    pub(super) fn call(
        &self,
        name: &str,
        exprs: &[Expr],
        expand_last: bool,
        scope: Scope<'_>,
    ) -> Value {
        let name = name.strip_prefix("core::").unwrap_or(name);
        match (name, exprs) {
            ("try", _) => return self.first_valid(exprs, scope),
            ("can", [expr]) => return self.can(expr, scope),
            _ => {}
        }
        let mut arguments = self.eval_all(exprs, scope);
        if expand_last && let Some(last) = arguments.pop() {
            match &last {
                Value::List(list) if !list.open => arguments.extend_from_slice(&list.items),
                _ => return self.apply_to_unknown_number(name, arguments, last),
            }
        }
        if let Some(value) = self.ask_host(name, &mut arguments) {
            return value;
        }
        match (name, arguments.as_slice(), exprs.first()) {
            ("templatefile", [path, variables], _) => self.template_file(path, variables, scope),
            ("templatestring", [text, variables], Some(at)) => {
                self.template_text(text, variables, at.span, scope)
            }
            (_, _, Some(first)) => self.once_for(
                Site::Call(address_of(first), name.into()),
                &arguments,
                || self.apply(name, &arguments),
            ),
            (_, _, None) => {
                // `uuid()` differs for each instance.
                self.note_read(0);
                self.apply(name, &arguments)
            }
        }
    }

    /// `merge(list...)` and `concat(list...)` over a list of unknown length still hold what its
    /// items do.
    fn apply_to_unknown_number(&self, name: &str, mut arguments: Vec<Value>, last: Value) -> Value {
        if matches!((name, &last), ("merge" | "concat", Value::List(_))) {
            match self.apply(name, &[&arguments, last.items()].concat()) {
                Value::List(list) => {
                    return List::new(list.items.clone(), list.is_set, true).into();
                }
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
        let symbols = self.symbols;
        let sources = &self.inputs.workspace.sources;
        let items_of = &|unknown: &Value| {
            self.elements(unknown)
                .items
                .into_iter()
                .map(|it| it.value)
                .collect()
        };
        let context = Context {
            symbols,
            sources,
            yaml: &self.inputs.workspace.modules.yaml,
            directory: &self.inputs.tree.directory,
            items_of,
        };
        let call = |arguments: &[Value]| functions::call(name, arguments, &context);
        let value = match (name, arguments) {
            ("sensitive", [value]) => return self.conceal(value),
            _ => match self.keeping_secrets(name, arguments, call) {
                Ok(value) => typed_result(name, arguments, value),
                Err(_) => return self.fail(name, arguments.to_vec()),
            },
        };
        let is_indexed =
            matches!(name, "contains" | "index") && arguments.iter().all(Value::is_known);
        if !SHALLOW.contains(&name) && !is_indexed {
            self.budget
                .spend_bytes(arguments.iter().chain([&value]).map(Value::weight).sum());
        }
        if !matches!(name, "lookup" | "element") {
            self.budget
                .spend(value.items().len() + value.entries().len());
        }
        self.note_skipped(name, arguments, &value);
        let is_derived = matches!(self.origin(&value).as_deref(), Some(Origin::Derived { .. }));
        self.mark(|marks| marks.doubtful |= is_derived && !arguments.contains(&value));
        value
    }

    /// Records what a function did not read or compute.
    fn note_skipped(&self, name: &str, arguments: &[Value], result: &Value) {
        if name.starts_with("file") {
            self.budget.spend(STEPS_PER_FILE);
        }
        match (name, arguments, result) {
            ("file" | "filebase64", [path], Value::Unknown(_)) => self.note_unread(result, path),
            ("fileset", [directory, pattern], _) => {
                let directory = self.name(directory.clone());
                let pattern = self.name(pattern.clone());
                self.note_listed(
                    result,
                    &Value::text(format!("{}/{}", directory.raw(), pattern.raw())),
                );
            }
            ("fileexists", ..) => {}
            (_, _, Value::Unknown(_)) if !functions::exists(name) => {
                self.mark(|marks| marks.refused = true)
            }
            (_, _, Value::Unknown(_))
                if functions::is_computed(name) && arguments.iter().all(Value::is_known) =>
            {
                let remedy = "Make the arguments smaller or simpler, or audit a plan.";
                self.lose(
                    result,
                    Loss::Gap(Gap::new(
                        GapKind::UnknownValue,
                        format!("a result of {name}()"),
                        remedy,
                    )),
                );
            }
            _ => {}
        }
    }

    /// The first argument that does not fail. Where that cannot be told, any of the candidates.
    fn first_valid(&self, exprs: &[Expr], scope: Scope<'_>) -> Value {
        let mut candidates = Vec::new();
        let mut failures = Vec::new();
        let mut refused = true;
        for expr in exprs {
            let (value, marks) = self.observe(|| self.eval(expr, scope));
            if marks.failed {
                refused &= marks.refused;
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
            0 => {
                self.pass_on(Marks {
                    failed: true,
                    refused,
                    ..Marks::default()
                });
                self.symbols.derive("try", failures)
            }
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
}
