//! Merges an included file with the one that includes it.

use super::config::{Config, Dependencies};
use super::reader::Reader;
use crate::engines::terraform::functions::{self, Context, Invalid};
use crate::model::{List, Map, Name, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    None,
    Shallow,
    Deep,
}

impl Strategy {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("no_merge") => Self::None,
            Some("deep") => Self::Deep,
            _ => Self::Shallow,
        }
    }
}

/// The child's `dependency` blocks are merged already, since its other settings read them.
pub fn configs(reader: &Reader<'_>, mut parent: Config, child: Config, how: Strategy) -> Config {
    if how == Strategy::None {
        return child;
    }
    for (name, mut setting) in child.settings {
        if let Some(inherited) = parent.settings.get(&name)
            && name == "inputs"
        {
            setting.value = match how {
                _ if setting.value.is_null() => continue,
                Strategy::Deep => deep(reader, &inherited.value, &setting.value),
                _ => shallow(reader, &inherited.value, &setting.value),
            };
        }
        parent.settings.insert(name, setting);
    }
    parent.extra_arguments.extend(child.extra_arguments);
    parent.generate.extend(child.generate);
    parent.paths.extend(child.paths);
    Config {
        locals: child.locals,
        source: child.source.or(parent.source),
        dependencies: child.dependencies,
        ..parent
    }
}

pub fn dependencies(parent: &Dependencies, child: Dependencies, how: Strategy) -> Dependencies {
    if how == Strategy::None {
        return child;
    }
    let mut merged = parent.clone();
    for (label, mut settings) in child {
        let inherited = merged.entry(label).or_default();
        if how == Strategy::Deep {
            settings.retain(|name, it| name != "config_path" || it.value.as_str() != Some(""));
        } else {
            inherited.clear();
        }
        inherited.extend(settings);
    }
    merged
}

pub fn shallow(reader: &Reader<'_>, parent: &Value, child: &Value) -> Value {
    let maps = [parent.clone(), child.clone()];
    call(reader, "merge", &maps).unwrap_or_else(|_| reader.symbols().derive("merge", maps.into()))
}

/// Maps are merged key by key, lists are joined, and otherwise the child wins.
pub fn deep(reader: &Reader<'_>, parent: &Value, child: &Value) -> Value {
    match (parent, child) {
        (Value::Map(above), Value::Map(own)) => {
            let entry = |(key, value): &(Name, Value)| {
                let merged = above.get(key.raw()).map(|it| deep(reader, it, value));
                (key.clone(), merged.unwrap_or_else(|| value.clone()))
            };
            let mut own_merged = Map::new(own.entries.iter().map(entry).collect(), own.open);
            own_merged.has_secret_keys = own.has_secret_keys;
            shallow(reader, parent, &own_merged.into())
        }
        (Value::List(above), Value::List(own)) => {
            let items = [above.items.as_slice(), &own.items].concat();
            List::new(items, false, above.open || own.open).into()
        }
        (Value::Unknown(_), Value::Map(_)) | (Value::Map(_), Value::Unknown(_)) => {
            shallow(reader, parent, child)
        }
        (Value::Unknown(_), Value::List(_)) | (Value::List(_), Value::Unknown(_)) => {
            let lists = [parent.clone(), child.clone()];
            call(reader, "concat", &lists).unwrap_or_else(|_| child.clone())
        }
        _ => child.clone(),
    }
}

/// One of Terraform's functions that reads no file.
pub fn call(reader: &Reader<'_>, name: &str, arguments: &[Value]) -> Result<Value, Invalid> {
    let context = Context {
        symbols: reader.symbols(),
        sources: &reader.workspace.sources,
        yaml: &reader.workspace.modules.yaml,
        directory: &reader.site.directory,
        items_of: &|_| Vec::new(),
    };
    functions::call(name, arguments, &context)
}
