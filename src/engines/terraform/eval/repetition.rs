//! `count`, `for_each` and `enabled`: how often a resource, a module call or a `dynamic` block
//! repeats.

use super::Evaluator;
use super::elements::Elements;
use super::limits::instances_remedy;
use super::operators::{is_empty, operand};
use super::scope::{Element, FrameId, Member, Scope};
use crate::engines::terraform::config::Item;
use crate::engines::terraform::syntax::Expr;
use crate::model::operation::CONDITIONAL;
use crate::model::{Origin, Presence, Value};

pub struct Repetition {
    pub elements: Elements,
    pub presence: Presence,
    pub form: Form,
    /// The default of a library's variable had a part in it.
    pub by_default: bool,
    /// The value of the `count`, `for_each` or `enabled`.
    pub extent: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// By `count`, so a reference yields a list.
    Counted,
    /// By `for_each`, so a reference yields a map.
    Keyed,
    /// By OpenTofu's `enabled`, so a reference yields the instance or null.
    Switched,
}

/// What a `count`, `for_each` or `enabled` comes to.
struct Extent {
    value: Value,
    /// The default of a library's variable had a part in it.
    by_default: bool,
    /// Only such a default leaves it empty, so a caller may switch the block on.
    is_dormant: bool,
}

impl Evaluator<'_> {
    /// A plan or state knows the keys, while only evaluation can tell `each.value`.
    pub(super) fn recorded_repetition(&self, base: &Member, item: &Item) -> Option<Repetition> {
        let keys = self.inputs.record.keys(self.node_of(base), &base.key)?;
        let is_counted = keys.iter().all(|key| matches!(key, Value::Number(_)));
        let collection = item
            .argument("for_each")
            .map(|expr| self.eval(expr, Scope::of(base.frame)));
        let element = |key: &Value| {
            let value = match &collection {
                Some(collection @ (Value::Map(_) | Value::Unknown(_))) => {
                    self.index(collection, key)
                }
                _ => key.clone(),
            };
            Element {
                key: key.clone(),
                value,
            }
        };
        let elements = Elements {
            items: keys.iter().map(element).collect(),
            open: false,
        };
        let form = if is_counted {
            Form::Counted
        } else {
            Form::Keyed
        };
        Some(Repetition {
            elements,
            presence: Presence::Certain,
            form,
            by_default: false,
            extent: Value::Null,
        })
    }

    /// Past the limit, one instance with an unknown key stands for all.
    fn admits(&self, instances: usize, frame: FrameId, index: usize) -> bool {
        let is_admitted = self.budget.admits(instances);
        if !is_admitted && !self.is_unwinding() {
            self.losses
                .add(self.value_gap(frame, index, "the instances", &instances_remedy()));
        }
        is_admitted
    }

    pub(super) fn repetition(&self, frame: FrameId, index: usize) -> Option<Repetition> {
        let item = self.item(frame, index);
        let scope = Scope::of(frame);
        if let Some(count) = item.argument("count") {
            return Some(self.counted(count, frame, index));
        }
        let Some(for_each) = item.argument("for_each") else {
            return Some(self.switched(item.enabled()?, scope));
        };
        let mut repetition = self.iterated(for_each, scope);
        if !self.admits(repetition.elements.items.len(), frame, index) {
            repetition.elements = self.elements(&self.symbols.unique());
            repetition.presence = repetition.presence.max(Presence::Symbolic);
        }
        Some(repetition)
    }

    fn extent(&self, expr: &Expr, scope: Scope<'_>) -> Extent {
        let (value, marks) = self.observe(|| self.eval(expr, scope));
        self.mark(|outer| outer.refused |= marks.refused);
        if marks.defaulted && is_empty(&value) {
            if self.holds_without_defaults(expr, scope, &value) {
                return Extent {
                    value,
                    by_default: false,
                    is_dormant: false,
                };
            }
            let scope = Scope {
                optimistic: true,
                ..scope
            };
            let (value, _) = self.observe(|| self.eval(expr, scope));
            return Extent {
                value,
                by_default: true,
                is_dormant: true,
            };
        }
        let is_defaulted = |ingredient: &Value| self.symbols.assumed(ingredient) != *ingredient;
        let is_open = match &value {
            Value::List(list) => list.open,
            Value::Map(map) => map.open,
            other => !other.is_known(),
        };
        let is_dormant =
            marks.defaulted && is_open && self.symbols.ingredients(&value).iter().any(is_defaulted);
        Extent {
            value,
            by_default: marks.defaulted,
            is_dormant,
        }
    }

    fn switched(&self, expr: &Expr, scope: Scope<'_>) -> Repetition {
        let Extent {
            value: extent,
            by_default,
            is_dormant,
        } = self.extent(expr, scope);
        let is_on = extent.as_bool();
        let mut items = Vec::new();
        if is_dormant || is_on != Some(false) {
            items.push(Element {
                key: Value::Null,
                value: Value::Null,
            });
        }
        let elements = Elements { items, open: false };
        let presence = presence(is_dormant, is_on.is_none());
        Repetition {
            elements,
            presence,
            form: Form::Switched,
            by_default,
            extent,
        }
    }

    fn counted(&self, expr: &Expr, frame: FrameId, index: usize) -> Repetition {
        let Extent {
            value,
            by_default,
            is_dormant,
        } = self.extent(expr, Scope::of(frame));
        let known = operand(&self.reveal(&value))
            .map(|count| count as usize)
            .filter(|&count| !(is_dormant && count == 0));
        let known = known
            .or(value.is_null().then_some(1))
            .filter(|&count| self.admits(count, frame, index));
        let is_switch = matches!(value, Value::Bool(_)) || self.is_at_most_one(&value);
        let indexes = match known.or(is_switch.then_some(1)) {
            Some(count) => (0..count)
                .map(|index| Value::Number(index as f64))
                .collect(),
            None => vec![self.symbolic_index()],
        };
        let items = indexes
            .into_iter()
            .map(|index| Element {
                key: index.clone(),
                value: index,
            })
            .collect();
        let elements = Elements {
            items,
            open: known.is_none() && !is_switch,
        };
        Repetition {
            elements,
            presence: presence(is_dormant, known.is_none()),
            form: Form::Counted,
            by_default,
            extent: value,
        }
    }

    fn is_at_most_one(&self, count: &Value) -> bool {
        let origin = self.origin(count);
        let Some(Origin::Derived {
            operation,
            operands,
        }) = origin.as_deref()
        else {
            return false;
        };
        let mut branches = operands.iter().skip(1);
        operation == CONDITIONAL && branches.all(|branch| branch.as_bool().is_some())
    }

    pub(super) fn iterated(&self, expr: &Expr, scope: Scope<'_>) -> Repetition {
        let Extent {
            value: mut collection,
            by_default,
            is_dormant,
        } = self.extent(expr, scope);
        if is_dormant && is_empty(&collection) {
            collection = self.symbols.unique();
            if let Value::Unknown(symbol) = collection {
                self.symbols.set_default(symbol, Value::list(Vec::new()));
            }
        }
        let elements = self.observe(|| self.elements(&collection)).0;
        Repetition {
            presence: presence(is_dormant, elements.open),
            elements,
            form: Form::Keyed,
            by_default,
            extent: collection,
        }
    }
}

fn presence(is_dormant: bool, is_unknown: bool) -> Presence {
    match (is_dormant, is_unknown) {
        (true, _) => Presence::Dormant,
        (false, true) => Presence::Symbolic,
        (false, false) => Presence::Certain,
    }
}
