//! Operators and conditionals. They convert as Terraform 0.11 does, where booleans and numbers are
//! often strings.

use super::scope::Scope;
use super::types::{have_one_type, typed_branch};
use super::{Evaluator, Marks};
use crate::engines::terraform::syntax::{Expr, Operator};
use crate::model::{Match, Value};

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(*number),
        _ => value
            .as_str()?
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite()),
    }
}

/// Whether the value, as a `count` or `for_each`, yields nothing.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::List(list) => list.items.is_empty() && !list.open,
        Value::Map(map) => map.entries.is_empty() && !map.open,
        _ => value.as_bool() == Some(false),
    }
}

impl Evaluator<'_> {
    pub(super) fn truth(&self, value: &Value) -> Option<bool> {
        self.symbols.assumed(value).as_bool()
    }

    /// The value of a condition, and whether an optimistic scope may take it the other way, since a
    /// default decides it.
    pub(super) fn condition(&self, expr: &Expr, scope: Scope<'_>) -> (Value, bool) {
        let (value, marks) = self.observe(|| {
            self.eval(
                expr,
                Scope {
                    optimistic: false,
                    ..scope
                },
            )
        });
        self.pass_on(marks);
        let may_change = scope.optimistic
            && marks.defaulted
            && !self.holds_without_defaults(expr, scope, &value);
        (value, may_change)
    }

    pub(super) fn conditional(
        &self,
        [condition, then, otherwise]: &[Expr; 3],
        scope: Scope<'_>,
    ) -> Value {
        let (condition, may_change) = self.condition(condition, scope);
        let Some(flag) = self.truth(&condition) else {
            return self.either(condition, || {
                [self.eval(then, scope), self.eval(otherwise, scope)]
            });
        };
        let (taken, other) = if flag {
            (then, otherwise)
        } else {
            (otherwise, then)
        };
        let value = self.eval(taken, scope);
        if may_change && is_empty(&value) {
            self.eval(other, scope)
        } else {
            typed_branch(value, taken, other)
        }
    }

    pub(super) fn binary(
        &self,
        operator: Operator,
        operands: &[Expr; 2],
        scope: Scope<'_>,
    ) -> Value {
        if matches!(operator, Operator::Equal | Operator::NotEqual)
            && self.mixes_types(operands, scope)
        {
            return Value::Bool(operator == Operator::NotEqual);
        }
        let [left, right] = operands;
        let left = self.eval(left, scope);
        if let Operator::And | Operator::Or = operator {
            return self.logic(operator == Operator::Or, left, || self.eval(right, scope));
        }
        let right = self.eval(right, scope);
        let a = self.symbols.assumed(&left);
        let b = self.symbols.assumed(&right);
        let result = match operator {
            Operator::Equal => self.equal(&a, &b).map(Value::Bool),
            Operator::NotEqual => self.equal(&a, &b).map(|same| Value::Bool(!same)),
            _ => operand(&a)
                .zip(operand(&b))
                .and_then(|(a, b)| arithmetic(operator, a, b)),
        };
        result.unwrap_or_else(|| {
            let operation = format!("{operator:?}");
            let operands = vec![left, right];
            let is_error = a.is_known()
                && b.is_known()
                && !matches!(operator, Operator::Equal | Operator::NotEqual);
            if is_error {
                self.fail(&operation, operands)
            } else {
                self.symbols.derive(&operation, operands)
            }
        })
    }

    /// `decisive` is the truth that settles the result alone: true for `||`, false for `&&`.
    fn logic(&self, decisive: bool, left: Value, right: impl FnOnce() -> Value) -> Value {
        let first = self.truth(&left);
        if first == Some(decisive) {
            return Value::Bool(decisive);
        }
        // After an unknown, the right side may never be evaluated.
        let (right, marks) = self.observe(right);
        self.pass_on(Marks {
            refused: marks.refused && first.is_some(),
            ..marks
        });
        match (first, self.truth(&right)) {
            (_, Some(second)) if second == decisive || first.is_some() => Value::Bool(second),
            (None, Some(_)) => left,
            (Some(_), _) => right,
            (None, None) => self
                .symbols
                .derive(if decisive { "||" } else { "&&" }, vec![left, right]),
        }
    }

    pub(super) fn are_identical(&self, a: &Value, b: &Value) -> bool {
        if a.weight() != b.weight() {
            return false;
        }
        self.budget.spend_bytes(a.weight());
        a == b
    }

    fn equal(&self, a: &Value, b: &Value) -> Option<bool> {
        if self.are_identical(a, b) {
            return if a.is_known() {
                have_one_type(a, b)
            } else {
                Some(true)
            };
        }
        match (a, b) {
            (Value::Null, other) | (other, Value::Null) => (!matches!(other, Value::Unknown(_))
                || self.instance_in(other).is_some())
            .then_some(false),
            (Value::Unknown(_), _) | (_, Value::Unknown(_)) => None,
            (Value::Bool(flag), other) | (other, Value::Bool(flag)) if other.is_known() => {
                Some(other.as_bool() == Some(*flag))
            }
            _ => match (a.to_name(), b.to_name()) {
                (Some(a), Some(b)) => match a.compare(&b) {
                    Match::Same => Some(true),
                    Match::Different => Some(false),
                    Match::Maybe => None,
                },
                _ => ((a.is_known() && b.is_known()) || closed_length(a)? != closed_length(b)?)
                    .then_some(false),
            },
        }
    }
}

fn closed_length(value: &Value) -> Option<usize> {
    match value {
        Value::List(list) if !list.open => Some(list.items.len()),
        Value::Map(map) if !map.open => Some(map.entries.len()),
        _ => None,
    }
}

/// A number, or a boolean as the 1 or 0 that Terraform 0.11 takes it for.
pub fn operand(value: &Value) -> Option<f64> {
    number(value).or_else(|| value.as_bool().map(f64::from))
}

fn arithmetic(operator: Operator, a: f64, b: f64) -> Option<Value> {
    let result = match operator {
        Operator::Less => return Some(Value::Bool(a < b)),
        Operator::LessOrEqual => return Some(Value::Bool(a <= b)),
        Operator::Greater => return Some(Value::Bool(a > b)),
        Operator::GreaterOrEqual => return Some(Value::Bool(a >= b)),
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::Or | Operator::And | Operator::Equal | Operator::NotEqual => return None,
    };
    // Adding zero turns a negative zero into the plain one.
    result.is_finite().then_some(Value::Number(result + 0.0))
}
