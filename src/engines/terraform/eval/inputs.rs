//! The values of variables: what they are given, their defaults and their types.

use super::Evaluator;
use super::access::map_parts;
use super::operators::number;
use super::repeats::{Site, address_of};
use super::scope::{ROOT_FRAME, Scope};
use super::secrets::is_secret;
use crate::engines::terraform::config::Item;
use crate::engines::terraform::syntax::{self, Expr, ExprKind};
use crate::engines::terraform::variables::Given;
use crate::model::{List, Map, Typing, Value};

impl Evaluator<'_> {
    pub(super) fn variable(&self, variable: &Item, scope: Scope<'_>) -> Value {
        let Scope {
            frame, optimistic, ..
        } = scope;
        let parsed_type = variable
            .argument("type")
            .and_then(|it| syntax::expression(it.as_text()?, it.span).ok());
        let constraint = parsed_type.as_ref().or_else(|| variable.argument("type"));
        let typed = |value| self.declared(variable, constraint, value);
        let given = match &self.frame(frame).call {
            Some(call) => {
                let argument = self
                    .item(call.frame, call.item)
                    .argument(&variable.key.name);
                argument.map(|argument| {
                    self.eval(
                        argument,
                        Scope {
                            optimistic,
                            ..Scope::inside(call)
                        },
                    )
                })
            }
            None => self.given_to_root(variable, constraint),
        };
        let refuses_null = variable.argument("nullable").and_then(Expr::as_bool) == Some(false);
        let given = given.filter(|value| !(refuses_null && self.symbols.assumed(value).is_null()));
        if let Some(value) = given {
            let name = &variable.key.name;
            let launch = self.inputs.tree.launch.as_ref();
            if frame == ROOT_FRAME
                && self.inputs.variables.may_change(name)
                && launch.is_some_and(|it| it.has_default_for(name))
            {
                self.mark(|marks| marks.defaulted = true);
            }
            return typed(value);
        }
        let outside = || self.outside(frame, variable.key.borrowed());
        let Some(default) = variable.argument("default") else {
            return typed(outside());
        };
        let default = self.eval(default, Scope::of(frame));
        let may_change = frame == ROOT_FRAME
            && (self.inputs.library || self.inputs.variables.may_change(&variable.key.name));
        if may_change && self.ignores_defaults.get() {
            return self.symbols.derive("passed", vec![outside()]);
        }
        let default = typed(default);
        if may_change {
            self.mark(|marks| marks.defaulted = true);
            if is_blank(&default) {
                return typed(self.stand_in(variable, default));
            }
        }
        default
    }

    /// The value with the variable's type, concealed if the variable is sensitive.
    fn declared(&self, variable: &Item, constraint: Option<&Expr>, value: Value) -> Value {
        self.once_for(
            Site::Variable(address_of(variable)),
            std::slice::from_ref(&value),
            || {
                let value = constraint.map_or_else(
                    || value.clone(),
                    |constraint| self.convert(&value, constraint),
                );
                if is_secret(variable) {
                    self.conceal(&value)
                } else {
                    value
                }
            },
        )
    }

    fn given_to_root(&self, variable: &Item, constraint: Option<&Expr>) -> Option<Value> {
        let scope = Scope::of(ROOT_FRAME);
        let variables = self.inputs.variables;
        Some(match variables.get(&variable.key.name) {
            Some(Given::Written(expr)) => self.eval(expr, scope),
            Some(Given::Planned(value)) => value.clone(),
            Some(Given::Input(value)) => self.passed_as_text(value, variable, constraint),
            Some(Given::Argument(text)) if constraint.is_none_or(is_primitive) => {
                Value::text(text.as_str())
            }
            Some(Given::Argument(text)) => match syntax::expression(text, variable.block.header) {
                Ok(expr) => self.eval(&expr, scope),
                Err(_) => self.outside(ROOT_FRAME, variable.key.borrowed()),
            },
            None if variables.has_unknown_file => self.outside(ROOT_FRAME, variable.key.borrowed()),
            None => return None,
        })
    }

    /// A value that reaches Terraform as text, in JSON unless it is text already. The variable's
    /// type decides whether that is parsed.
    fn passed_as_text(&self, value: &Value, variable: &Item, constraint: Option<&Expr>) -> Value {
        match (value, constraint.map(is_primitive)) {
            (Value::List(_) | Value::Map(_), Some(true)) => {
                self.apply("jsonencode", std::slice::from_ref(value))
            }
            (Value::Text(text), Some(false)) if text.raw().starts_with(['[', '{']) => {
                match syntax::expression(text.raw(), variable.block.header) {
                    Ok(expr) => self.eval(&expr, Scope::of(ROOT_FRAME)),
                    Err(_) => self.outside(ROOT_FRAME, variable.key.borrowed()),
                }
            }
            _ => value.clone(),
        }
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
    pub(super) fn convert(&self, value: &Value, constraint: &Expr) -> Value {
        self.budget.spend(1);
        let (name, arguments) = match &constraint.kind {
            _ if self.is_unwinding() => return Value::Null,
            ExprKind::Path(name, _) => (name.as_str(), &[][..]),
            ExprKind::Call {
                name, arguments, ..
            } => (name.as_str(), &**arguments),
            _ => return value.clone(),
        };
        match (name, arguments, value) {
            ("string", _, Value::Bool(_) | Value::Number(_)) => {
                value.to_name().map_or(Value::Null, Value::text)
            }
            ("number", _, Value::Text(_)) => {
                number(value).map_or_else(|| value.clone(), Value::Number)
            }
            ("bool", _, Value::Text(_)) => {
                value.as_bool().map_or_else(|| value.clone(), Value::Bool)
            }
            ("set", _, Value::Unknown(symbol)) => {
                self.sets.borrow_mut().insert(*symbol);
                value.clone()
            }
            ("set", [inner], Value::List(_)) => self
                .apply("toset", &[map_parts(value, |it| self.convert(it, inner))])
                .with_typing(Typing::Collection),
            ("list", [inner], Value::List(list)) => {
                let items = list
                    .items
                    .iter()
                    .map(|item| self.convert(item, inner))
                    .collect();
                Value::from(List::new(items, false, list.open)).with_typing(Typing::Collection)
            }
            ("map", [inner], Value::Map(_)) => {
                map_parts(value, |item| self.convert(item, inner)).with_typing(Typing::Collection)
            }
            ("list" | "map", [], _) => value.clone().with_typing(Typing::Collection),
            (
                "object",
                [
                    Expr {
                        kind: ExprKind::Object(attributes),
                        ..
                    },
                ],
                Value::Map(map),
            ) if !map.open => self.convert_object(map, attributes),
            ("optional", [inner, default, ..], Value::Null) => {
                self.convert(&self.eval(default, Scope::of(ROOT_FRAME)), inner)
            }
            ("optional", [inner, ..], _) => self.convert(value, inner),
            _ => value.clone(),
        }
    }

    fn convert_object(&self, map: &Map, attributes: &[(Expr, Expr)]) -> Value {
        Value::map(attributes.iter().filter_map(|(name, constraint)| {
            let name = name.as_text()?;
            Some((
                name,
                self.convert(map.get(name).unwrap_or(&Value::Null), constraint),
            ))
        }))
    }
}

fn is_primitive(constraint: &Expr) -> bool {
    match &constraint.kind {
        ExprKind::Path(name, _) => matches!(name.as_str(), "string" | "number" | "bool"),
        _ => false,
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Text(text) => text.is(""),
        Value::List(_) | Value::Map(_) => value.items().is_empty() && value.entries().is_empty(),
        _ => false,
    }
}
