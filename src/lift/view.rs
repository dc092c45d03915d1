//! Reads a field the same way whether Terraform, a manifest or Pulumi spelled it.

use super::Fields;
use crate::model::{Name, Symbols, Value};

#[derive(Clone)]
pub struct View<'a> {
    pub value: Value,
    symbols: &'a Symbols,
}

/// A resource's arguments, read by dotted paths.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub fields: &'a dyn Fields,
    pub symbols: &'a Symbols,
}

/// Whether two field names differ only in case, underscores or a plural.
pub fn spelled_alike(a: &str, b: &str) -> bool {
    let (Some(first), Some(other)) = (a.bytes().next(), b.bytes().next()) else {
        return false;
    };
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        ["ies", "ys", "y", "s"]
            .iter()
            .find_map(|ending| text.strip_suffix(ending))
            .unwrap_or(text)
            .bytes()
            .filter(|&byte| byte != b'_')
            .map(|byte| byte.to_ascii_lowercase())
    }
    first.eq_ignore_ascii_case(&other) && letters(a).eq(letters(b))
}

/// The first name of a dotted path, and the rest.
pub fn split_first(path: &str) -> (&str, &str) {
    match path.bytes().position(|byte| byte == b'.') {
        Some(dot) => (&path[..dot], &path[dot + 1..]),
        None => (path, ""),
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|name| !name.is_empty())
}

impl Fields for Value {
    fn field(&self, name: &str) -> Value {
        match self {
            Value::Map(map) => {
                let alike = || {
                    map.entries
                        .iter()
                        .find(|(key, _)| spelled_alike(key.raw(), name))
                        .map(|entry| &entry.1)
                };
                map.get(name).or_else(alike).cloned().unwrap_or_default()
            }
            Value::List(list) => list
                .items
                .first()
                .map(|first| first.field(name))
                .unwrap_or_default(),
            Value::Unknown(_) => self.clone(),
            _ => Value::Null,
        }
    }
}

impl<'a> Arguments<'a> {
    pub fn at(self, path: &str) -> View<'a> {
        let (first, rest) = split_first(path);
        let first = View::new(self.fields.field(first), self.symbols);
        if rest.is_empty() {
            first
        } else {
            first.at(rest)
        }
    }

    /// The values at a path, through every block on the way rather than the first.
    pub fn every(self, path: &str) -> Vec<View<'a>> {
        let (first, rest) = split_first(path);
        self.at(first).every(rest)
    }
}

impl<'a> View<'a> {
    pub fn new(value: Value, symbols: &'a Symbols) -> Self {
        Self { value, symbols }
    }

    fn holding(&self, value: Value) -> Self {
        Self::new(value, self.symbols)
    }

    fn field(&self, name: &str) -> Self {
        self.holding(match self.value.field(name) {
            // A part of an unknown is another unknown, or else an object's name would equal its
            // namespace.
            part @ Value::Unknown(_) if !self.holds_maps() => self.symbols.derive(name, vec![part]),
            part => part,
        })
    }

    fn holds_maps(&self) -> bool {
        match &self.value {
            Value::List(list) => matches!(list.items.first(), Some(Value::Map(_))),
            value => matches!(value, Value::Map(_)),
        }
    }

    pub fn at(&self, path: &str) -> Self {
        steps(path).fold(self.clone(), |view, name| view.field(name))
    }

    pub fn every(&self, path: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.visit(path, &mut found);
        found
    }

    fn visit(&self, path: &str, found: &mut Vec<Self>) {
        match &self.value {
            Value::Null => {}
            Value::List(list) => {
                for item in &list.items {
                    self.holding(item.clone()).visit(path, found);
                }
            }
            _ if path.is_empty() => found.push(self.clone()),
            _ => {
                let (name, rest) = split_first(path);
                self.field(name).visit(rest, found);
            }
        }
    }

    /// An entry of a map such as annotations, whose keys hold dots and must match exactly.
    pub fn entry(&self, key: &str) -> Self {
        self.holding(
            self.entries()
                .iter()
                .find(|entry| entry.0.is(key))
                .map(|entry| entry.1.clone())
                .unwrap_or_default(),
        )
    }

    /// Terraform 0.11 writes a map as a block, which reads as a list of one map.
    pub fn entries(&self) -> &[(Name, Value)] {
        match &self.value {
            Value::Map(map) => &map.entries,
            Value::List(list) => match list.items.first() {
                Some(Value::Map(map)) => &map.entries,
                _ => &[],
            },
            _ => &[],
        }
    }

    /// Anything but a list is its own only item.
    pub fn items(&self) -> Vec<Self> {
        self.every("")
    }

    /// State writes an unset string as an empty one.
    pub fn name(&self) -> Option<Name> {
        self.value.to_name().filter(|name| !name.is(""))
    }

    pub fn text(&self) -> Option<&str> {
        self.value.as_str()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == Some(text)
    }

    /// `None` if it is unknown.
    pub fn flag(&self, default: bool) -> Option<bool> {
        match self.symbols.assumed(&self.value) {
            Value::Null => Some(default),
            value => value.as_bool(),
        }
    }

    /// Whether it is anything but null or empty. An unknown is set.
    pub fn is_set(&self) -> bool {
        match &self.value {
            Value::Null => false,
            Value::Text(name) => !name.is(""),
            Value::List(list) => !list.items.is_empty() || list.open,
            Value::Map(map) => !map.entries.is_empty() || map.open,
            _ => true,
        }
    }

    /// Whether it counts as on in a template: true, or not empty. `None` if it is unknown.
    pub fn truth(&self) -> Option<bool> {
        let assumed = self.holding(self.symbols.assumed(&self.value));
        match &assumed.value {
            Value::Unknown(_) => None,
            value => Some(value.as_bool().unwrap_or_else(|| assumed.is_set())),
        }
    }

    pub fn pairs(&self) -> Vec<(Name, Name)> {
        let mut pairs = Vec::with_capacity(self.entries().len());
        pairs.extend(
            self.entries()
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), value.to_name()?))),
        );
        pairs
    }
}
