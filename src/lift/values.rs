//! A release's values: its files and `set` arguments merged as Helm merges them.

use super::view::{Arguments, View};
use crate::knowledge::{When, version};
use crate::model::{Map, Name, Origin, Symbols, Value};
use crate::yaml;

/// Longer `set` paths are not real, and each step is a level of recursion.
const MAX_PATH_STEPS: usize = 32;

#[derive(Clone)]
pub struct Values<'a> {
    pub tree: View<'a>,
    /// Some layer could not be seen, and may change anything.
    pub partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    /// Something unknown would have to differ from its default.
    Possibly,
    /// Unless something unknown differs from its default.
    Probably,
    Yes,
}

impl<'a> Values<'a> {
    pub fn of_release(arguments: Arguments<'a>) -> Self {
        let symbols = arguments.symbols;
        let mut values = Self { tree: View::new(Value::Null, symbols), partial: false };
        for layer in arguments.every("values") {
            values.partial |= !matches!(symbols.assumed(&layer.value), Value::Null | Value::Text(_) | Value::Map(_));
            match parse_layer(&layer.value, symbols, 0) {
                Some(layer) => values.tree.value = merge(&values.tree.value, &layer),
                None => values.partial |= matches!(layer.value, Value::Text(_)),
            }
        }
        for field in ["set", "set_string", "set_list", "set_sensitive", "set_wo"] {
            for setting in arguments.every(field) {
                match setting.at("name").name().filter(|name| name.as_symbol().is_none()) {
                    Some(path) => {
                        values.tree.value = merge(&values.tree.value, &nest(path.raw(), setting.at("value").value))
                    }
                    None => values.partial = true,
                }
            }
        }
        values
    }

    /// These values on top of a chart's own.
    pub fn over(&self, defaults: &Value) -> Self {
        let mut values = self.clone();
        values.tree.value = merge(defaults, &self.tree.value);
        values
    }

    /// Keys match exactly, as in Helm.
    pub fn at(&self, path: &str) -> View<'a> {
        let step = |view: View<'a>, key: &str| {
            if matches!(view.value, Value::Unknown(_)) { view.at(key) } else { view.entry(key) }
        };
        path.split('.').fold(self.tree.clone(), step)
    }

    pub fn section(&self, path: &str) -> Self {
        Self { tree: self.at(path), partial: self.partial }
    }

    pub fn satisfy(&self, when: &When, version: Option<&Name>) -> Holds {
        holds(when, version, self.partial, |path| self.at(path))
    }

    /// Every map in the tree with its key, leaving out what is under `enabled: false`.
    pub fn enabled_sections(&self) -> Vec<(Name, View<'a>)> {
        let mut sections = Vec::new();
        let mut todo = vec![(Name::default(), self.tree.clone())];
        while let Some((key, view)) = todo.pop() {
            if matches!(view.value, Value::Map(_)) && view.entry("enabled").flag(true) != Some(false) {
                todo.extend(view.entries().iter().rev().map(|(key, _)| (key.clone(), view.entry(key.raw()))));
                sections.push((key, view));
            }
        }
        sections
    }
}

/// Judges a condition by a version and by what `lookup` finds at each path.
pub fn holds<'a>(when: &When, version: Option<&Name>, partial: bool, lookup: impl Fn(&str) -> View<'a>) -> Holds {
    let is = |path: &String, wanted: bool, default: bool| {
        let view = lookup(path);
        // A failure policy of `Ignore` is how charts switch a webhook to failing open.
        let truth = || if view.text() == Some("Ignore") { Some(false) } else { view.truth() };
        match if view.value.is_null() { (!partial).then_some(default) } else { truth() } {
            Some(truth) if truth == wanted => Holds::Yes,
            Some(_) => Holds::No,
            None if default == wanted => Holds::Probably,
            None => Holds::Possibly,
        }
    };
    let in_versions = when.versions.as_ref().map(|range| {
        let newest = || version::newest_within(">= 0.0.0", range) == Some(true);
        match version.map(|version| version.known().and_then(|version| version::newest_within(version, range))) {
            Some(Some(true)) => Holds::Yes,
            Some(Some(false)) => Holds::No,
            Some(None) => {
                if newest() {
                    Holds::Probably
                } else {
                    Holds::Possibly
                }
            }
            None => {
                if newest() {
                    Holds::Yes
                } else {
                    Holds::No
                }
            }
        }
    });
    let parts = (in_versions.into_iter())
        .chain(when.any_on.iter().map(|path| is(path, true, false)).max())
        .chain(when.all_on.iter().map(|path| is(path, true, false)))
        .chain(when.any_off.iter().map(|path| is(path, false, true)).max())
        .chain(when.none_off.iter().map(|path| is(path, true, true)))
        .chain(when.none_on.iter().map(|path| is(path, false, false)));
    parts.min().unwrap_or(Holds::Yes)
}

/// A values file as a map. Of an undecided choice between files, what they agree on.
fn parse_layer(layer: &Value, symbols: &Symbols, depth: u32) -> Option<Value> {
    match layer {
        Value::Map(_) => Some(layer.clone()),
        Value::Text(text) => {
            Some(parse_tolerantly(text.raw())?.into_iter().next().map(|doc| doc.value).unwrap_or_default())
        }
        Value::Unknown(symbol) if depth < 4 => {
            let origin = symbols.origin(*symbol)?;
            let Origin::Derived { operands, .. } = &*origin else { return None };
            let texts = operands.iter().filter(|operand| !matches!(operand, Value::Map(_)));
            let candidates = texts.filter_map(|operand| parse_layer(operand, symbols, depth + 1));
            candidates.filter(|candidate| matches!(candidate, Value::Map(_))).reduce(|a, b| agreed(&a, &b))
        }
        _ => None,
    }
}

/// A line that is one unknown stands for a piece of YAML, and would not parse as a scalar.
fn parse_tolerantly(text: &str) -> Option<Vec<yaml::Document>> {
    yaml::documents(text).ok().or_else(|| {
        let is_known = |line: &&str| Name::from(line.trim_start()).prefix() != "" || line.trim().is_empty();
        yaml::documents(&text.lines().filter(is_known).collect::<Vec<_>>().join("\n")).ok()
    })
}

fn agreed(a: &Value, b: &Value) -> Value {
    match (a, b) {
        (Value::Map(a), Value::Map(b)) => Value::map(
            a.entries.iter().filter_map(|(key, value)| Some((key.clone(), agreed(value, b.get(key.raw())?)))),
        ),
        _ if a == b => a.clone(),
        _ => Value::Null,
    }
}

fn merge(base: &Value, top: &Value) -> Value {
    match (base, top) {
        (Value::Map(base), Value::Map(top)) => {
            let merged = |(key, value): &(Name, Value)| {
                (key.clone(), base.get(key.raw()).map_or_else(|| value.clone(), |old| merge(old, value)))
            };
            Map::new(base.entries.iter().cloned().chain(top.entries.iter().map(merged)).collect(), false).into()
        }
        (_, Value::Null) => base.clone(),
        _ => top.clone(),
    }
}

/// `a.b\.c = value` as nested maps.
fn nest(path: &str, value: Value) -> Value {
    let mut keys = vec![String::new()];
    let mut characters = path.chars().filter(|&character| character != '"');
    while let Some(character) = characters.next() {
        match (character, keys.len() < MAX_PATH_STEPS, keys.last_mut()) {
            ('.', true, _) => keys.push(String::new()),
            ('\\', _, Some(key)) => key.extend(characters.next()),
            (_, _, Some(key)) => key.push(character),
            _ => {}
        }
    }
    keys.into_iter().rev().fold(value, |inner, key| Value::map([(key, inner)]))
}
