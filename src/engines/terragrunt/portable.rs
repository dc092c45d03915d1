//! Values that leave the evaluation that made them, to which their symbols belong.

use smol_str::SmolStr;

use crate::model::{List, Map, Name, Origin, Symbols, Typing, Value};

#[derive(Debug)]
pub enum Portable {
    /// It has no symbol. It may be secret.
    Plain(Value),
    /// Its origin names no other symbol.
    Unknown(Origin),
    List {
        items: Vec<Portable>,
        is_set: bool,
        typing: Typing,
    },
    Map {
        entries: Vec<(Name, Portable)>,
        has_secret_keys: bool,
        typing: Typing,
    },
}

impl Portable {
    /// `name` gives the origin of an unknown part by its path, such as `cluster.endpoint`.
    pub fn of(value: &Value, symbols: &Symbols, name: &impl Fn(SmolStr) -> Origin) -> Self {
        Self::at("", value, symbols, name)
    }

    fn at(path: &str, value: &Value, symbols: &Symbols, name: &impl Fn(SmolStr) -> Origin) -> Self {
        let part = |step: String, part: &Value| {
            let path = format!("{path}{step}");
            Self::at(path.trim_start_matches('.'), part, symbols, name)
        };
        let has_no_symbol = |text: &Name| text.symbols().next().is_none();
        match value {
            _ if value.is_known() => Self::Plain(value.clone()),
            Value::Text(text) if has_no_symbol(text) => Self::Plain(value.clone()),
            Value::List(list) if !list.open => {
                let items = list.items.iter().enumerate();
                Self::List {
                    items: items.map(|(at, it)| part(format!("[{at}]"), it)).collect(),
                    is_set: list.is_set,
                    typing: list.typing,
                }
            }
            Value::Map(map) if !map.open && map.entries.iter().all(|it| has_no_symbol(&it.0)) => {
                let entry = |(position, (key, value)): (usize, &(Name, Value))| {
                    // Reports show the path.
                    let step = match key.known() {
                        Some(key) if !map.has_secret_keys => format!(".{key}"),
                        _ => format!("[{position}]"),
                    };
                    (key.clone(), part(step, value))
                };
                Self::Map {
                    entries: map.entries.iter().enumerate().map(entry).collect(),
                    has_secret_keys: map.has_secret_keys,
                    typing: map.typing,
                }
            }
            Value::Unknown(symbol)
                if let Some(output @ Origin::Output { .. }) =
                    symbols.origin(*symbol).as_deref() =>
            {
                Self::Unknown(output.clone())
            }
            _ => Self::Unknown(name(path.into())),
        }
    }

    pub fn within(&self, symbols: &Symbols) -> Value {
        match self {
            Self::Plain(value) => value.clone(),
            Self::Unknown(origin) => Value::Unknown(symbols.intern(origin.clone())),
            Self::List {
                items,
                is_set,
                typing,
            } => {
                let items = items.iter().map(|item| item.within(symbols)).collect();
                Value::from(List::new(items, *is_set, false)).with_typing(*typing)
            }
            Self::Map {
                entries,
                has_secret_keys,
                typing,
            } => {
                let entry = |(key, part): &(Name, Self)| (key.clone(), part.within(symbols));
                let mut map = Map::new(entries.iter().map(entry).collect(), false);
                map.has_secret_keys = *has_secret_keys;
                Value::from(map).with_typing(*typing)
            }
        }
    }
}
