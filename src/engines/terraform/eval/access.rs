//! Attributes, indexes and splats, over known and unknown values.

use super::elements::Elements;
use super::operators::number;
use super::repeats::{Site, address_of};
use super::scope::{Element, FrameId, Scope};
use super::{Evaluator, Part, Task};
use crate::engines::terraform::functions::{any_item, any_key};
use crate::engines::terraform::syntax::Step;
use crate::model::operation::COUNT_INDEX;
use crate::model::{List, Map, Origin, SymbolId, Value};

/// A longer path is no longer spelled out in a symbol's name.
const MAX_PATH_BYTES: usize = 200;

/// The same list or map, with each of its values changed.
pub fn map_parts(collection: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
    let changed = match collection {
        Value::List(list) => List::new(
            list.items.iter().map(change).collect(),
            list.is_set,
            list.open,
        )
        .into(),
        Value::Map(map) => {
            let mut changed = Map::new(
                map.entries
                    .iter()
                    .map(|(key, value)| (key.clone(), change(value)))
                    .collect(),
                map.open,
            );
            changed.has_secret_keys = map.has_secret_keys;
            changed.into()
        }
        other => other.clone(),
    };
    changed.with_typing(collection.typing())
}

impl Evaluator<'_> {
    pub(super) fn walk(&self, start: Value, steps: &[Step], scope: Scope<'_>) -> Value {
        self.walk_from(start, None, steps, scope)
    }

    /// `trail` is the unknown that stands for the same place in a resource as `value` does in its
    /// configuration. It takes over where the configuration does not set what is asked for, because
    /// the provider computes that.
    fn walk_from(
        &self,
        mut value: Value,
        mut trail: Option<Trail>,
        mut steps: &[Step],
        scope: Scope<'_>,
    ) -> Value {
        while let [step, rest @ ..] = steps {
            steps = rest;
            let key = match step {
                Step::Attribute(name) => Value::text(name.clone()),
                Step::Index(index) => self.eval(index, scope),
                Step::Splat | Step::AttributeSplat(_) => {
                    let count = if let Step::AttributeSplat(count) = step {
                        *count as usize
                    } else {
                        rest.len()
                    };
                    let (each, after) = rest.split_at(count.min(rest.len()));
                    value = self.descend(|| match trail.take() {
                        None => self.once_in_scope(
                            Site::Splat(address_of(step)),
                            std::slice::from_ref(&value),
                            scope,
                            || self.shared_splat(&value, each, scope),
                        ),
                        trail => self.splat(&value, trail, each, scope),
                    });
                    steps = after;
                    continue;
                }
            };
            if trail.is_none()
                && let Some(instance) = self.instance_in(&value)
            {
                trail = Some(Trail {
                    instance,
                    keys: Vec::new(),
                });
            }
            value = match &mut trail {
                Some(trail) => self.step_within(&value, key, trail),
                None => self.index(&value, &key),
            };
            if matches!(value, Value::Unknown(_)) {
                trail = None;
            }
        }
        value
    }

    fn step_within(&self, value: &Value, key: Value, trail: &mut Trail) -> Value {
        if trail.keys.is_empty() {
            trail.keys.push(key.clone());
            return self.index(value, &key);
        }
        let (found, marks) = self.observe(|| self.index(value, &key));
        trail.keys.push(key);
        if !marks.failed && !found.is_null() {
            return found;
        }
        trail
            .keys
            .iter()
            .fold(Value::Unknown(trail.instance), |outer, key| {
                self.unknown_part(&outer, key)
            })
    }

    /// A table that a data file holds is often searched by one column, in many places.
    fn shared_splat(&self, value: &Value, each: &[Step], scope: Scope<'_>) -> Value {
        let splat = || self.splat(value, None, each, scope);
        match each {
            [Step::Attribute(name)] if value.is_known() => self.once_for(
                Site::Column(name.clone()),
                std::slice::from_ref(value),
                splat,
            ),
            _ => splat(),
        }
    }

    fn splat(&self, value: &Value, trail: Option<Trail>, each: &[Step], scope: Scope<'_>) -> Value {
        let Elements { items, open } = match value {
            Value::Null => return Value::list(Vec::new()),
            Value::List(_) => self.elements(value),
            Value::Unknown(_) if self.instance_in(value).is_none() => self.elements(value),
            _ => {
                return Value::list(vec![self.plain(self.walk_from(
                    value.clone(),
                    trail,
                    each,
                    scope,
                ))]);
            }
        };
        let results = items.into_iter().map(|Element { key, value }| {
            let mut trail = trail.clone();
            if let Some(trail) = &mut trail {
                trail.keys.push(key);
            }
            self.plain(self.walk_from(value, trail, each, scope))
        });
        Value::from(List::new(results.collect(), false, open)).with_typing(value.typing())
    }

    /// The symbol, if the value is a whole resource or a whole unread module.
    pub(super) fn instance_in(&self, value: &Value) -> Option<SymbolId> {
        let Value::Unknown(symbol) = value else {
            return None;
        };
        self.member(*symbol).is_some().then_some(*symbol)
    }

    fn is_instance(&self, value: &Value) -> bool {
        matches!(value, Value::Handle(_)) || self.instance_in(value).is_some()
    }

    /// `value[key]` and `value.key`.
    pub(super) fn index(&self, value: &Value, key: &Value) -> Value {
        let is_first = matches!(key, Value::Number(index) if *index == 0.0);
        match (value, key.as_str()) {
            // Terraform 0.11 indexes a single resource, and JSON writes a single block as an
            // object.
            _ if is_first && self.is_instance(value) => value.clone(),
            (Value::Map(map), _)
                if is_first && !map.open && !map.entries.is_empty() && map.get("0").is_none() =>
            {
                value.clone()
            }
            (Value::Handle(frame), Some(name)) => self.output(FrameId(*frame), name),
            (Value::Unknown(symbol), Some(name)) if let Some(member) = self.member(*symbol) => self
                .demand(Task {
                    frame: member.frame,
                    item: member.item,
                    part: Part::Attribute(*symbol, name.into()),
                    ignores_defaults: false,
                }),
            (Value::List(list), _) => self.index_list(value, list, key),
            (Value::Map(map), _) => self.index_map(value, map, key),
            (Value::Unknown(_) | Value::Handle(_), _) => {
                self.unknown_part(&self.plain(value.clone()), key)
            }
            _ => self.fail("index", vec![value.clone(), key.clone()]),
        }
    }

    fn index_list(&self, value: &Value, list: &List, key: &Value) -> Value {
        let instance = list.items.first().filter(|first| self.is_instance(first));
        match (number(key), key.as_str(), instance) {
            (Some(_), _, Some(only)) if list.open && list.items.len() == 1 => only.clone(),
            (Some(index), ..) if !list.open => {
                let is_position = index >= 0.0 && index.fract() == 0.0;
                match list.items.get(index as usize) {
                    Some(found) if is_position => found.clone(),
                    _ => self.missing(value, key),
                }
            }
            // Terraform 0.11 has `a.b.count`, and reads `a.b.id` from the first instance.
            (None, Some("count"), _) if !list.open => Value::Number(list.items.len() as f64),
            (None, Some(_), Some(first)) => self.index(first, key),
            (None, Some(_), None) => self.missing(value, key),
            _ => self.any_of(value, list.items.iter(), key),
        }
    }

    fn index_map(&self, value: &Value, map: &Map, key: &Value) -> Value {
        let Some(name) = key.to_name() else {
            return self.missing(value, key);
        };
        if let Some(found) = map.get(name.raw()) {
            return found.clone();
        }
        if map.has_known_keys && name.known().is_some() {
            return self.missing(value, key);
        }
        self.budget.spend(map.entries.len());
        self.any_of(value, map.entries.iter().map(|(_, value)| value), key)
    }

    fn missing(&self, collection: &Value, key: &Value) -> Value {
        self.fail("index", vec![self.plain(collection.clone()), key.clone()])
    }

    /// An element that cannot be told from the others.
    fn any_of<'v>(
        &self,
        collection: &Value,
        mut values: impl Iterator<Item = &'v Value>,
        key: &Value,
    ) -> Value {
        let first = values.next();
        let second = values.next();
        if let (Some(only), None) = (first, second)
            && self.is_instance(only)
        {
            return only.clone();
        }
        let node_of = |value: &Value| Some(self.node_of(&*self.member(self.instance_in(value)?)?));
        match first.and_then(node_of) {
            Some(node)
                if second
                    .into_iter()
                    .chain(values)
                    .all(|other| node_of(other) == Some(node)) =>
            {
                self.symbols.attribute(node, None, "")
            }
            _ => self.doubt("index", vec![self.plain(collection.clone()), key.clone()]),
        }
    }

    pub(super) fn unknown_part(&self, whole: &Value, key: &Value) -> Value {
        let step = match key {
            Value::Number(index) => format!("[{index}]"),
            _ => match key.as_str() {
                Some(name) => format!(".{name}"),
                None if *key == self.symbolic_index() || *key == any_key(self.symbols, whole) => {
                    return any_item(self.symbols, whole);
                }
                None => return self.doubt("index", vec![whole.clone(), key.clone()]),
            },
        };
        if self.symbols.assumed(whole) != *whole {
            return self.fail(&step, vec![whole.clone()]);
        }
        match self.origin(whole).as_deref() {
            Some(Origin::Attribute { node, key, path }) if path.len() < MAX_PATH_BYTES => {
                self.symbols.attribute(
                    *node,
                    key.clone(),
                    format!("{path}{step}").trim_start_matches('.'),
                )
            }
            Some(Origin::Input(name)) if name.len() < MAX_PATH_BYTES => {
                self.mark(|marks| marks.doubtful = true);
                self.symbols.input(&format!("{name}{step}"))
            }
            Some(Origin::Output { root, path }) if path.len() < MAX_PATH_BYTES => {
                self.mark(|marks| marks.doubtful = true);
                self.symbols
                    .output(root, format!("{path}{step}").trim_start_matches('.'))
            }
            _ => self.doubt(&step, vec![whole.clone()]),
        }
    }

    pub(super) fn origin(&self, value: &Value) -> Option<std::sync::Arc<Origin>> {
        if let Value::Unknown(symbol) = value {
            self.symbols.origin(*symbol)
        } else {
            None
        }
    }

    /// The index of any instance under an unknown `count`. All blocks share it, so
    /// `var.names[count.index]` is one name.
    pub(super) fn symbolic_index(&self) -> Value {
        self.symbols.input(COUNT_INDEX)
    }
}

/// A place inside a resource: the instance, and the keys that lead there.
#[derive(Clone)]
struct Trail {
    instance: SymbolId,
    keys: Vec<Value>,
}
