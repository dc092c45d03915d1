//! Unknown values, interned by where they come from, so that two uses of one unknown compare equal.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

use super::{Name, NodeId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(super) u32);

/// The names of the inputs and operations that later stages look for.
pub mod operation {
    /// Its operands are the condition and both results.
    pub const CONDITIONAL: &str = "?:";
    pub const COUNT_INDEX: &str = "count.index";
    pub const EACH_KEY: &str = "each.key";
    pub const EACH_VALUE: &str = "each.value";
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Something from outside the stack, by the name a user knows it by: `var.namespace`.
    Input(SmolStr),
    /// An attribute of a resource, data source or unread module. `key` is as in `Instance::key`,
    /// and `None` stands for any instance. `path` is empty where the attribute is not known.
    Attribute {
        node: NodeId,
        key: Option<Name>,
        path: SmolStr,
    },
    /// A part of another root's outputs that is not known there either. `root` is the real path
    /// of its directory. `path` reads `cluster.endpoint` or `subnets[0]`, and is empty for all the
    /// outputs together.
    Output { root: PathBuf, path: SmolStr },
    /// The result of a function, operator or index over values of which some are unknown.
    Derived {
        operation: SmolStr,
        operands: Vec<Value>,
    },
    /// Equal to nothing else.
    Unique(u32),
}

#[derive(Clone, Debug, Default)]
struct Table {
    /// A symbol's id is its position.
    origins: IndexSet<Arc<Origin>, FxBuildHasher>,
    defaults: FxHashMap<SymbolId, Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Symbols(RefCell<Table>);

impl Symbols {
    pub fn intern(&self, origin: Origin) -> SymbolId {
        let origins = &mut self.0.borrow_mut().origins;
        let known = origins.get_index_of(&origin);
        SymbolId(known.unwrap_or_else(|| origins.insert_full(Arc::new(origin)).0) as u32)
    }

    pub fn input(&self, name: &str) -> Value {
        Value::Unknown(self.intern(Origin::Input(name.into())))
    }

    pub fn attribute(&self, node: NodeId, key: Option<Name>, path: &str) -> Value {
        Value::Unknown(self.intern(Origin::Attribute {
            node,
            key,
            path: path.into(),
        }))
    }

    pub fn output(&self, root: &Path, path: &str) -> Value {
        Value::Unknown(self.intern(Origin::Output {
            root: root.to_owned(),
            path: path.into(),
        }))
    }

    pub fn derive(&self, operation: &str, operands: Vec<Value>) -> Value {
        Value::Unknown(self.intern(Origin::Derived {
            operation: operation.into(),
            operands,
        }))
    }

    pub fn unique(&self) -> Value {
        let serial = self.0.borrow().origins.len() as u32;
        Value::Unknown(self.intern(Origin::Unique(serial)))
    }

    /// `None` for a marker that came with the input's own text.
    pub fn origin(&self, symbol: SymbolId) -> Option<Arc<Origin>> {
        self.0
            .borrow()
            .origins
            .get_index(symbol.0 as usize)
            .cloned()
    }

    /// Records the empty default of a library's variable. The default decides conditions, while the
    /// variable stays symbolic as a name or a collection, because a caller will set it.
    pub fn set_default(&self, symbol: SymbolId, default: Value) {
        self.0.borrow_mut().defaults.insert(symbol, default);
    }

    /// The value that decides a condition: the recorded default, or else the value itself.
    pub fn assumed(&self, value: &Value) -> Value {
        match value {
            Value::Unknown(symbol) => self
                .0
                .borrow()
                .defaults
                .get(symbol)
                .unwrap_or(value)
                .clone(),
            _ => value.clone(),
        }
    }

    /// Visits a value and, wherever `visit` returns true, what that is made of or computed from.
    /// Nulls, switches and empty collections among those are left out.
    pub fn walk(&self, value: &Value, mut visit: impl FnMut(&Value, Option<&Origin>) -> bool) {
        // Most values have no parts, and then nothing is allocated. None is a part of itself.
        let mut seen = IndexSet::with_hasher(FxBuildHasher);
        let mut todo = Vec::new();
        let mut next = Some(value.clone());
        while let Some(value) = next.take().or_else(|| last_unseen(&mut todo, &mut seen)) {
            let origin = if let Value::Unknown(symbol) = value {
                self.origin(symbol)
            } else {
                None
            };
            if !visit(&value, origin.as_deref()) {
                continue;
            }
            match (&value, origin.as_deref()) {
                (Value::Text(name), _) => todo.extend(name.symbols().map(Value::Unknown)),
                (Value::List(list), _) => todo.extend(without_blanks(&list.items)),
                (Value::Map(map), _) => {
                    for (key, value) in &map.entries {
                        if !map.has_known_keys {
                            todo.extend(key.symbols().map(Value::Unknown));
                        }
                        todo.extend(without_blanks([value]));
                    }
                }
                (_, Some(Origin::Derived { operands, .. })) => {
                    todo.extend(without_blanks(operands))
                }
                _ => {}
            }
        }
    }

    /// What a value is computed from: text, and unknowns that are not derived from others.
    pub fn ingredients(&self, value: &Value) -> Vec<Value> {
        let mut found = Vec::new();
        self.walk(value, |part, origin| {
            if matches!(part, Value::Text(_) | Value::Unknown(_))
                && !matches!(origin, Some(Origin::Derived { .. }))
            {
                found.push(part.clone());
            }
            true
        });
        found
    }

    /// A name for people. Unknown parts read `${var.x}` or `${…}`.
    pub fn show(&self, name: &Name) -> String {
        name.fill(|symbol| match self.origin(symbol).as_deref() {
            Some(Origin::Input(name)) => format!("${{{name}}}"),
            Some(Origin::Output { root, path }) if !path.is_empty() => {
                let root = root.file_name().unwrap_or_default().to_string_lossy();
                format!("${{{root}.outputs.{path}}}")
            }
            _ => "${…}".to_owned(),
        })
    }
}

/// Those that can hold a name or an unknown.
fn without_blanks<'a>(values: impl IntoIterator<Item = &'a Value>) -> impl Iterator<Item = Value> {
    let is_blank = |value: &&Value| match value {
        Value::Null | Value::Bool(_) => true,
        Value::List(list) => list.items.is_empty(),
        Value::Map(map) => map.entries.is_empty(),
        _ => false,
    };
    values.into_iter().filter(move |it| !is_blank(it)).cloned()
}

fn last_unseen(todo: &mut Vec<Value>, seen: &mut IndexSet<Value, FxBuildHasher>) -> Option<Value> {
    std::iter::from_fn(|| todo.pop()).find(|value| seen.insert(value.clone()))
}
