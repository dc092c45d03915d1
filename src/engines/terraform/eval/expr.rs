//! Literals, collections, templates and `for`.

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::elements::Elements;
use super::limits::{Limit, MAX_WEIGHT};
use super::operators::number;
use super::repeats::{Site, address_of};
use super::scope::{Element, Scope};
use crate::engines::terraform::syntax::{Expr, ExprKind, For, Loop, Operator, Step, TemplatePart};
use crate::model::operation::CONDITIONAL;
use crate::model::{List, Map, Name, Value};

impl Evaluator<'_> {
    pub(super) fn eval(&self, expr: &Expr, scope: Scope<'_>) -> Value {
        self.descend(|| {
            if is_cheap(expr) {
                return self.eval_afresh(expr, scope);
            }
            let site = Site::Expression(address_of(expr), expr.span);
            self.once_in_scope(site, &[], scope, || self.eval_afresh(expr, scope))
        })
    }

    fn eval_afresh(&self, expr: &Expr, scope: Scope<'_>) -> Value {
        match &expr.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Number(number) => Value::Number(*number),
            ExprKind::Text(text) => Value::text(text.clone()),
            ExprKind::Template(parts) => self.template(parts, scope),
            ExprKind::List(items) => self.list(items, scope),
            ExprKind::Object(entries) => self.object(entries, scope),
            ExprKind::Path(root, steps) => self.path(root, steps, scope),
            ExprKind::Access(base, steps) => self.walk(self.eval(base, scope), steps, scope),
            ExprKind::Call {
                name,
                arguments,
                expand_last,
            } => self.call(name, arguments, *expand_last, scope),
            ExprKind::Not(operand) => {
                let value = self.eval(operand, scope);
                self.truth(&value).map_or_else(
                    || self.symbols.derive("!", vec![value]),
                    |flag| Value::Bool(!flag),
                )
            }
            ExprKind::Negate(operand) => {
                let value = self.eval(operand, scope);
                number(&value).map_or_else(
                    || self.symbols.derive("-", vec![value]),
                    |it| Value::Number(0.0 - it),
                )
            }
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands, scope),
            ExprKind::Conditional(parts) => self.conditional(parts, scope),
            ExprKind::For(each) => self.comprehension(each, scope),
            ExprKind::Hidden(references) if references.is_empty() => self.symbols.unique(),
            ExprKind::Hidden(references) => self
                .symbols
                .derive("hidden", self.eval_all(references, scope)),
        }
    }

    pub(super) fn eval_all(&self, exprs: &[Expr], scope: Scope<'_>) -> Vec<Value> {
        exprs.iter().map(|expr| self.eval(expr, scope)).collect()
    }

    fn list(&self, exprs: &[Expr], scope: Scope<'_>) -> Value {
        let mut items = Vec::with_capacity(exprs.len());
        let mut open = false;
        for expr in exprs {
            match self.eval(expr, scope) {
                // Terraform 0.11 writes a list as `["${var.list}"]`.
                Value::List(inner) if matches!(expr.kind, ExprKind::Template(_)) => {
                    self.budget.spend(inner.items.len());
                    items.extend_from_slice(&inner.items);
                    open |= inner.open;
                }
                item => items.push(item),
            }
        }
        List::new(items, false, open).into()
    }

    fn object(&self, entries: &[(Expr, Expr)], scope: Scope<'_>) -> Value {
        Value::map(
            entries
                .iter()
                .map(|(key, value)| (self.name(self.eval(key, scope)), self.eval(value, scope))),
        )
    }

    /// A value as a key, or as part of a string.
    pub(super) fn name(&self, value: Value) -> Name {
        value
            .to_name()
            .or_else(|| self.fail("tostring", vec![value]).to_name())
            .unwrap_or_default()
    }

    pub(super) fn template(&self, parts: &[TemplatePart], scope: Scope<'_>) -> Value {
        if let [TemplatePart::Value(only)] = parts {
            self.eval(only, scope)
        } else {
            self.render(parts, scope)
        }
    }

    fn render(&self, parts: &[TemplatePart], scope: Scope<'_>) -> Value {
        self.concatenate(parts.iter().map(|part| match part {
            TemplatePart::Text(text) => Value::Text(text.clone().into()),
            TemplatePart::Value(value) => self.eval(value, scope),
            TemplatePart::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.eval(condition, scope);
                match self.truth(&condition) {
                    Some(flag) => self.render(if flag { then } else { otherwise }, scope),
                    None => self.either(condition, || {
                        [self.render(then, scope), self.render(otherwise, scope)]
                    }),
                }
            }
            TemplatePart::For { over, body } => self.repeat(over, body, scope),
        }))
    }

    fn repeat(&self, over: &Loop, body: &[TemplatePart], scope: Scope<'_>) -> Value {
        // An empty default leaves the text around the loop readable, which an unknown would not.
        let collection = self.symbols.assumed(&self.eval(&over.collection, scope));
        let Elements { items, open } = self.elements(&collection);
        let text = self.concatenate(
            items
                .into_iter()
                .map(|it| visit(over, it, scope, |scope| self.render(body, scope))),
        );
        if open {
            self.symbols.derive("for", vec![collection, text])
        } else {
            text
        }
    }

    fn concatenate(&self, parts: impl Iterator<Item = Value>) -> Value {
        let mut text = String::new();
        for part in parts {
            if self.is_unwinding() {
                break;
            }
            let part = self.name(part);
            if text.len() + part.raw().len() > MAX_WEIGHT {
                return self.give_up(Limit::ValueSize);
            }
            self.budget.spend_bytes(part.raw().len());
            text.push_str(part.raw());
        }
        Value::text(text)
    }

    /// The result of an unknown condition. An error in a branch may never be met.
    pub(super) fn either(&self, condition: Value, branches: impl FnOnce() -> [Value; 2]) -> Value {
        let ([then, otherwise], marks) = self.observe(branches);
        self.mark(|outer| outer.doubtful |= marks.failed || marks.doubtful);
        if self.are_identical(&then, &otherwise) {
            return then;
        }
        self.symbols
            .derive(CONDITIONAL, vec![condition, then, otherwise])
    }

    fn comprehension(&self, each: &For, scope: Scope<'_>) -> Value {
        let (collection, marks) = self.observe(|| self.eval(&each.over.collection, scope));
        self.pass_on(marks);
        let has_switches = scope.optimistic && marks.defaulted;
        if !matches!(
            collection,
            Value::List(_) | Value::Map(_) | Value::Unknown(_)
        ) {
            return self.fail("for", vec![collection]);
        }
        let Elements { items, mut open } = self.elements(&collection);
        let mut results = Vec::new();
        for element in items {
            if self.is_unwinding() {
                break;
            }
            visit(&each.over, element, scope, |scope| {
                let kept = each.condition.as_ref().map_or(Some(true), |condition| {
                    self.filter(condition, scope, has_switches)
                });
                open |= kept.is_none();
                if kept != Some(false) {
                    let key = each
                        .key
                        .as_ref()
                        .map(|key| self.name(self.eval(key, scope)));
                    results.push((key.unwrap_or_default(), self.eval(&each.value, scope)));
                }
            });
        }
        match (&each.key, each.grouped) {
            (None, _) => List::new(
                results.into_iter().map(|(_, value)| value).collect(),
                false,
                open,
            )
            .into(),
            (Some(_), false) => Map::new(results, open).into(),
            (Some(_), true) => grouped(results, open),
        }
    }

    /// With `has_switches`, a library's defaults went into the elements, so its caller may switch
    /// on a flag of one, such as `it.enabled`.
    fn filter(&self, condition: &Expr, scope: Scope<'_>, has_switches: bool) -> Option<bool> {
        match &condition.kind {
            ExprKind::Path(root, steps)
                if has_switches && !steps.is_empty() && scope.bound(root).is_some() =>
            {
                return Some(true);
            }
            ExprKind::Binary(Operator::And, both) if has_switches => {
                let [left, right] = both.each_ref().map(|it| self.filter(it, scope, true));
                let is_refused = left == Some(false) || right == Some(false);
                return if is_refused {
                    Some(false)
                } else {
                    left.and(right)
                };
            }
            _ => {}
        }
        let (condition, may_change) = self.condition(condition, scope);
        self.truth(&condition).map(|kept| kept || may_change)
    }
}

/// Remembering a literal or a plain reference costs more than evaluating it. A module's reference
/// is not cheap, since it may stand for all of the outputs.
fn is_cheap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) => true,
        ExprKind::Path(root, steps) => {
            root != "module" && steps.iter().all(|it| matches!(it, Step::Attribute(_)))
        }
        _ => false,
    }
}

fn visit<T>(
    over: &Loop,
    element: Element,
    scope: Scope<'_>,
    inside: impl FnOnce(Scope<'_>) -> T,
) -> T {
    scope.binding(&over.value, element.value, |scope| match &over.key {
        Some(key) => scope.binding(key, element.key, inside),
        None => inside(scope),
    })
}

fn grouped(results: Vec<(Name, Value)>, open: bool) -> Value {
    let mut groups: FxHashMap<Name, Vec<Value>> = FxHashMap::default();
    for (key, value) in results {
        groups.entry(key).or_default().push(value);
    }
    Map::new(
        groups
            .into_iter()
            .map(|(key, items)| (key, List::new(items, false, open).into()))
            .collect(),
        open,
    )
    .into()
}
