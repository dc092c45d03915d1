//! The fields of a recorded instance. Evaluation fills in what a plan does not know yet.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use serde_json::{Map as JsonMap, Value as Json};
use smol_str::SmolStr;

use super::flat;
use super::json::{Raw, tree};
use super::masks::{drop_bookkeeping, has_mark, is_written_at, mask_of};
use super::values::{Sensitivity, Values};
use crate::catalogue::providers;
use crate::engines::terraform::syntax::Body;
use crate::lift::Fields;
use crate::model::{Name, Value};

const MAX_HOLE_DEPTH: usize = 1;

/// What the evaluator adds to recorded values.
pub trait Completion {
    /// The field as the configuration gives it.
    fn written(&self, field: &str) -> Value;
    /// `None` if the configuration does not declare the resource.
    fn body(&self) -> Option<&Body>;
    /// An unknown for the place at `path`, which is part of `within` unless that is `Null`.
    fn unknown(&self, path: &str, within: &Value) -> Value;
    fn conceal(&self, value: &Value) -> Value;
    /// The text, with the values of sensitive variables concealed.
    fn without_secrets(&self, text: &str) -> Name;
}

pub struct RecordedFields<'a> {
    known: FxHashMap<&'a str, &'a RawValue>,
    unknown: FxHashMap<&'a str, &'a RawValue>,
    sensitive: FxHashMap<&'a str, &'a RawValue>,
    sensitive_paths: Json,
    flat: BTreeMap<String, String>,
    completion: &'a dyn Completion,
    /// A large field, such as a workload's `spec`, is asked for more than once.
    read: RefCell<FxHashMap<SmolStr, Value>>,
}

/// One place in a field: its value, and both masks there.
#[derive(Clone, Copy)]
struct Position<'j> {
    known: &'j Json,
    unknown: &'j Json,
    sensitive: &'j Json,
}

impl Position<'_> {
    fn revealed(self) -> Self {
        Self {
            sensitive: &Json::Null,
            ..self
        }
    }

    fn has_mark(self) -> bool {
        has_mark(self.unknown) || has_mark(self.sensitive)
    }
}

impl<'a> RecordedFields<'a> {
    pub fn new(values: &Values<'a>, completion: &'a dyn Completion) -> Self {
        let fields = |raw: Raw<'a>| {
            raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
                .unwrap_or_default()
        };
        let (sensitive, sensitive_paths) = match values.sensitive {
            Sensitivity::Mask(mask) => (fields(mask), Json::Null),
            Sensitivity::Paths(paths) => (FxHashMap::default(), mask_of(&tree(paths))),
        };
        let mut known = FxHashMap::default();
        let mut flat = BTreeMap::new();
        if !values.is_flat {
            known = fields(values.known);
        } else if let Some(raw) = values.known {
            flat = serde_json::from_str(raw.get()).unwrap_or_default();
        }
        Self {
            known,
            unknown: fields(values.unknown),
            sensitive,
            sensitive_paths,
            flat,
            completion,
            read: RefCell::default(),
        }
    }

    fn merge(&self, position: Position<'_>, written: &Value, path: &str) -> Value {
        if *position.sensitive == true {
            let plain = self.merge(position.revealed(), written, path);
            return self.completion.conceal(&plain);
        }
        if *position.unknown == true {
            let is_usable = !written.is_null() && !written.is_known();
            return if is_usable {
                written.clone()
            } else {
                self.completion.unknown(outer_part(path), &Value::Null)
            };
        }
        match position.known {
            _ if !position.has_mark() => position.known.into(),
            Json::Array(items) => Value::list(
                (0..items.len())
                    .map(|at| self.merge_item(position, at, written, path))
                    .collect(),
            ),
            Json::Object(entries) => {
                let holes = position
                    .unknown
                    .as_object()
                    .into_iter()
                    .flat_map(JsonMap::keys);
                let keys = entries
                    .keys()
                    .chain(holes.filter(|key| !entries.contains_key(*key)));
                Value::map(
                    keys.map(|key| (key.as_str(), self.merge_entry(position, key, written, path))),
                )
            }
            other => other.into(),
        }
    }

    fn merge_entry(&self, map: Position<'_>, key: &str, written: &Value, path: &str) -> Value {
        let entry = Position {
            known: &map.known[key],
            unknown: &map.unknown[key],
            sensitive: &map.sensitive[key],
        };
        if !entry.has_mark() {
            return entry.known.into();
        }
        let path = format!("{path}.{key}");
        let written = self.part_of(written, &path, written.get(key));
        self.merge(entry, &written, &path)
    }

    fn merge_item(&self, list: Position<'_>, at: usize, written: &Value, path: &str) -> Value {
        let by_key = list
            .sensitive
            .as_object()
            .and_then(|entries| entries.get(&at.to_string()));
        let sensitive = by_key.unwrap_or(&list.sensitive[at]);
        let item = Position {
            known: &list.known[at],
            unknown: &list.unknown[at],
            sensitive,
        };
        // A plan sorts the blocks of a set, so the position alone may lead to the wrong one.
        let candidates = written.items().get(at).into_iter().chain(written.items());
        let sole_block = matches!(written, Value::Map(_)).then_some(written);
        let found = candidates
            .chain(sole_block)
            .find(|candidate| agrees(item.known, candidate));
        let path = format!("{path}[{at}]");
        self.merge(
            item,
            &self.part_of(written, &path, found.unwrap_or(&Value::Null)),
            &path,
        )
    }

    fn part_of(&self, whole: &Value, path: &str, found: &Value) -> Value {
        if matches!(whole, Value::Unknown(_)) {
            self.completion.unknown(path, whole)
        } else {
            found.clone()
        }
    }

    fn scrub(&self, document: Value) -> Value {
        match &document {
            Value::Text(text) => Value::text(self.completion.without_secrets(text.raw())),
            Value::List(list) => Value::list(
                list.items
                    .iter()
                    .map(|item| self.scrub(item.clone()))
                    .collect(),
            ),
            _ => document,
        }
    }
}

impl Fields for RecordedFields<'_> {
    fn field(&self, name: &str) -> Value {
        let mut read = self.read.borrow_mut();
        let value = read.entry(name.into());
        value.or_insert_with(|| self.read_field(name)).clone()
    }
}

impl RecordedFields<'_> {
    fn read_field(&self, name: &str) -> Value {
        if name == "provisioner" {
            return self.completion.written(name);
        }
        if !self.flat.is_empty() {
            return flat::field(&self.flat, name);
        }
        let part = |fields: &FxHashMap<&str, &RawValue>| tree(fields.get(name).copied());
        let known = part(&self.known);
        let mut unknown = part(&self.unknown);
        let mask = part(&self.sensitive);
        drop_bookkeeping(name, &mut unknown);
        let sensitive = self.sensitive_paths.get(name).unwrap_or(&mask);
        if !has_mark(&unknown) && !has_mark(sensitive) {
            return Value::from(&known);
        }
        // Most holes are defaults that the provider will fill in, and evaluation has nothing to add
        // to those.
        let is_written = |body: &Body| {
            is_written_at(body, name, &unknown) || is_written_at(body, name, sensitive)
        };
        let written = if self.completion.body().is_some_and(is_written) {
            self.completion.written(name)
        } else {
            Value::Null
        };
        if unknown == true && written.is_null() {
            return Value::Null;
        }
        let position = Position {
            known: &known,
            unknown: &unknown,
            sensitive,
        };
        if providers::is_sensitive_document(name) {
            return self.scrub(self.merge(position.revealed(), &written, name));
        }
        self.merge(position, &written, name)
    }
}

/// The holes that lie deep in one nested block share an unknown. A pod's spec has a dozen, and they
/// name nothing.
fn outer_part(path: &str) -> &str {
    path.match_indices('.')
        .nth(MAX_HOLE_DEPTH)
        .map_or(path, |(at, _)| &path[..at])
}

/// Whether no text in a recorded block contradicts the written one.
fn agrees(recorded: &Json, written: &Value) -> bool {
    let Some(fields) = recorded.as_object() else {
        return true;
    };
    fields.iter().all(|(key, value)| {
        value
            .as_str()
            .zip(written.get(key).as_str())
            .is_none_or(|(a, b)| a == b)
    })
}
