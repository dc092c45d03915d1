//! The values of variables: what they are given, their defaults, their types, and keeping sensitive ones out of sight.

use super::Evaluator;
use super::access::map_parts;
use super::operators::number;
use super::scope::{FrameId, ROOT_FRAME, Scope};
use crate::input::terraform::config::Item;
use crate::input::terraform::syntax::{self, Expr, ExprKind};
use crate::input::terraform::variables::Given;
use crate::model::{List, Map, Value};

impl Evaluator<'_> {
    pub(super) fn variable(&self, frame: FrameId, variable: &Item, hopeful: bool) -> Value {
        let parsed_type = variable.argument("type").and_then(|it| syntax::expression(it.as_text()?, it.span).ok());
        let constraint = parsed_type.as_ref().or_else(|| variable.argument("type"));
        let typed = |value| constraint.map_or_else(|| Value::clone(&value), |it| self.convert(&value, it));
        let given = match &self.frame(frame).call {
            Some(call) => {
                let argument = self.item(call.frame, call.item).argument(&variable.key.name);
                argument.map(|argument| self.eval(argument, Scope { hopeful, ..Scope::inside(call) }))
            }
            None => self.given_to_root(variable, constraint),
        };
        let refuses_null = flag(variable, "nullable") == Some(false);
        let given = given.filter(|value| !(refuses_null && self.symbols.assumed(value).is_null()));
        let default = || variable.argument("default").map(|default| self.eval(default, Scope::of(frame)));
        let value = match given.map(|value| (value, false)).or_else(|| Some((default()?, true))) {
            Some((value, true)) if frame == ROOT_FRAME && self.inputs.library => {
                let default = typed(value);
                self.mark(|marks| marks.defaulted = true);
                if is_blank(&default) { typed(self.stand_in(variable, default)) } else { default }
            }
            Some((value, _)) => typed(value),
            None => typed(self.outside(frame, variable.key.borrowed())),
        };
        if flag(variable, "sensitive") == Some(true) { self.conceal(&value) } else { value }
    }

    fn given_to_root(&self, variable: &Item, constraint: Option<&Expr>) -> Option<Value> {
        let scope = Scope::of(ROOT_FRAME);
        let variables = self.inputs.variables;
        Some(match variables.get(&variable.key.name) {
            Some(Given::Written(expr)) => self.eval(expr, scope),
            Some(Given::Planned(value)) => value.clone(),
            Some(Given::Argument(text)) if constraint.is_none_or(is_primitive) => Value::text(text.as_str()),
            Some(Given::Argument(text)) => match syntax::expression(text, variable.block.header) {
                Ok(expr) => self.eval(&expr, scope),
                Err(_) => self.outside(ROOT_FRAME, variable.key.borrowed()),
            },
            None if variables.has_unknown_file => self.outside(ROOT_FRAME, variable.key.borrowed()),
            None => return None,
        })
    }

    /// An empty default in a library is a placeholder for what a caller will give.
    fn stand_in(&self, variable: &Item, default: Value) -> Value {
        let value = self.outside(ROOT_FRAME, variable.key.borrowed());
        if let Value::Unknown(symbol) = value {
            self.symbols.set_default(symbol, default);
        }
        value
    }

    /// As far as it matters for names: scalars, sets, and the defaults of optional attributes.
    fn convert(&self, value: &Value, constraint: &Expr) -> Value {
        self.budget.spend(1);
        let (name, arguments) = match &constraint.kind {
            _ if self.is_unwinding() => return Value::Null,
            ExprKind::Path(name, _) => (name.as_str(), &[][..]),
            ExprKind::Call { name, arguments, .. } => (name.as_str(), &**arguments),
            _ => return value.clone(),
        };
        match (name, arguments, value) {
            ("string", _, Value::Bool(_) | Value::Number(_)) => value.to_name().map_or(Value::Null, Value::text),
            ("number", _, Value::Text(_)) => number(value).map_or_else(|| value.clone(), Value::Number),
            ("bool", _, Value::Text(_)) => value.as_bool().map_or_else(|| value.clone(), Value::Bool),
            ("set", _, Value::Unknown(symbol)) => {
                self.sets.borrow_mut().insert(*symbol);
                value.clone()
            }
            ("set", [inner], Value::List(_)) => self.apply("toset", &[map_parts(value, |it| self.convert(it, inner))]),
            ("list", [inner], Value::List(list)) => {
                List::new(list.items.iter().map(|item| self.convert(item, inner)).collect(), false, list.open).into()
            }
            ("map", [inner], Value::Map(_)) => map_parts(value, |item| self.convert(item, inner)),
            ("object", [Expr { kind: ExprKind::Object(attributes), .. }], Value::Map(map)) if !map.open => {
                self.convert_object(map, attributes)
            }
            ("optional", [inner, default @ ..], _) => match default.first().filter(|_| value.is_null()) {
                Some(default) => self.convert(&self.eval(default, Scope::of(ROOT_FRAME)), inner),
                None => self.convert(value, inner),
            },
            _ => value.clone(),
        }
    }

    fn convert_object(&self, map: &Map, attributes: &[(Expr, Expr)]) -> Value {
        Value::map(attributes.iter().filter_map(|(name, constraint)| {
            let name = name.as_text()?;
            Some((name, self.convert(map.get(name).unwrap_or(&Value::Null), constraint)))
        }))
    }

    /// Turns text into unknowns that are equal where the text is, and that keep any unknown parts as ingredients.
    pub(super) fn conceal(&self, value: &Value) -> Value {
        self.budget.spend(1);
        let unknown_parts = match value {
            _ if self.is_unwinding() => return Value::Null,
            Value::List(_) | Value::Map(_) => return map_parts(value, |part| self.conceal(part)),
            Value::Text(text) if !text.is("") => text.symbols().map(Value::Unknown).collect(),
            Value::Number(_) if value.as_bool().is_none() => Vec::new(),
            _ => return value.clone(),
        };
        let serial = Value::Number(self.symbols.serial_of_secret(value) as f64);
        self.symbols.derive("concealed", [vec![serial], unknown_parts].concat())
    }
}

fn flag(variable: &Item, name: &str) -> Option<bool> {
    match &variable.argument(name)?.kind {
        ExprKind::Bool(flag) => Some(*flag),
        ExprKind::Text(text) => text.parse().ok(),
        _ => None,
    }
}

fn is_primitive(constraint: &Expr) -> bool {
    matches!(&constraint.kind, ExprKind::Path(name, _) if matches!(name.as_str(), "string" | "number" | "bool"))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Text(text) => text.is(""),
        Value::List(_) | Value::Map(_) => value.items().is_empty() && value.entries().is_empty(),
        _ => false,
    }
}
