//! What a loop goes over, in a known or an unknown collection.

use super::Evaluator;
use super::operators::is_empty;
use super::scope::Element;
use crate::engines::terraform::functions::{any_item, any_key};
use crate::model::operation::CONDITIONAL;
use crate::model::{Name, Origin, SymbolId, Value};

/// How many wrappers iteration looks through to find the collection underneath.
const MAX_WRAPPERS: usize = 16;

/// The elements of a collection. If it is open, each may stand for many or for none.
pub struct Elements {
    pub items: Vec<Element>,
    pub open: bool,
}

impl Evaluator<'_> {
    pub(super) fn elements(&self, collection: &Value) -> Elements {
        let elements = self.elements_within(collection, MAX_WRAPPERS);
        self.budget.spend(elements.items.len());
        elements
    }

    fn elements_within(&self, collection: &Value, wrappers: usize) -> Elements {
        match collection {
            Value::List(list) => {
                let key = |index, value: &Value| match (list.is_set, list.open) {
                    (true, _) => value.clone(),
                    (false, true) => self.symbols.derive("position", vec![value.clone()]),
                    (false, false) => Value::Number(index as f64),
                };
                let items = list.items.iter().enumerate();
                let items = items.map(|(index, value)| Element {
                    key: key(index, value),
                    value: value.clone(),
                });
                Elements {
                    items: items.collect(),
                    open: list.open,
                }
            }
            Value::Map(map) => {
                let shown = |key: &Name| {
                    Value::text(if map.has_secret_keys {
                        key.concealed()
                    } else {
                        key.clone()
                    })
                };
                let items = map.entries.iter().map(|(key, value)| Element {
                    key: shown(key),
                    value: value.clone(),
                });
                Elements {
                    items: items.collect(),
                    open: map.open,
                }
            }
            Value::Unknown(symbol) => Elements {
                items: self.unknown_elements(*symbol, wrappers),
                open: true,
            },
            _ => {
                self.mark(|marks| marks.failed = true);
                Elements {
                    items: Vec::new(),
                    open: false,
                }
            }
        }
    }

    /// One element stands for all. It comes from the innermost collection, so that all loops over
    /// that share it.
    fn unknown_elements(&self, symbol: SymbolId, wrappers: usize) -> Vec<Element> {
        let collection = Value::Unknown(symbol);
        let inner = |inner: &Value| self.elements_within(inner, wrappers - 1).items.into_iter();
        let in_list = |value: Value| Element {
            key: self.symbols.derive("position", vec![value.clone()]),
            value,
        };
        let in_set = |value: Value| Element {
            key: value.clone(),
            value,
        };
        let origin = self.symbols.origin(symbol);
        let mut elements = match origin.as_deref() {
            Some(Origin::Derived {
                operation,
                operands,
            }) if wrappers > 0 => match (operation.as_str(), operands.as_slice()) {
                ("toset", [source]) => inner(source).map(|it| in_set(it.value)).collect(),
                ("keys", [source]) => inner(source).map(|it| in_list(it.key)).collect(),
                (
                    "values" | "tolist" | "distinct" | "compact" | "sort" | "reverse" | "flatten",
                    [source],
                ) => inner(source).map(|it| in_list(it.value)).collect(),
                ("tomap" | "merge", [source @ Value::Unknown(_)]) => inner(source).collect(),
                (CONDITIONAL, [_, source, other]) if is_empty(other) => inner(source).collect(),
                (CONDITIONAL, [_, other, source]) if is_empty(other) => inner(source).collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        if elements.is_empty() {
            elements.push(Element {
                key: any_key(self.symbols, &collection),
                value: any_item(self.symbols, &collection),
            });
        }
        if self.sets.borrow().contains(&symbol) {
            for element in &mut elements {
                element.key = element.value.clone();
            }
        }
        elements
    }
}
