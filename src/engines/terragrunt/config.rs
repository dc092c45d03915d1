//! Evaluates a configuration: one file, and those that it includes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use smol_str::SmolStr;

use super::file::{File, Setting};
use super::merge::{self, Strategy};
use super::reader::{MAX_NESTING, Reader};
use super::site::{clean, real};
use super::{STACK_FILE, UNIT_FILE, VALUES_FILE, outputs};
use crate::engines::terraform::syntax::Block;
use crate::model::{GapKind, Value};

/// By label. A `dependency` block's attributes stay apart, since a deep merge joins them.
pub type Dependencies = IndexMap<SmolStr, BTreeMap<SmolStr, Setting>>;

#[derive(Clone, Default)]
pub struct Config {
    pub locals: Value,
    /// The top-level attributes, such as `inputs` and `skip`. `remote_state` and `exclude` are
    /// among them, however they are written.
    pub settings: BTreeMap<SmolStr, Setting>,
    pub source: Option<Setting>,
    /// By label, each block's attributes as a map.
    pub extra_arguments: IndexMap<SmolStr, Setting>,
    pub generate: IndexMap<SmolStr, Setting>,
    pub dependencies: Dependencies,
    /// The `paths` of `dependencies` blocks.
    pub paths: Vec<Setting>,
    /// A file of it was not read, which may set anything.
    pub is_partial: bool,
}

impl Config {
    pub fn get(&self, name: &str) -> &Value {
        const NULL: &Value = &Value::Null;
        self.settings.get(name).map_or(NULL, |it| &it.value)
    }
}

struct Include<'a> {
    label: SmolStr,
    strategy: Strategy,
    is_exposed: bool,
    file: File<'a>,
    /// What does not wait for the including file.
    head: Config,
}

/// That of the reader's unit.
pub fn of_unit<'a>(reader: &'a Reader<'a>) -> Config {
    let path = reader.site.directory.join(UNIT_FILE);
    let config = reader.within(&path, || read(reader, &path));
    config.unwrap_or_default()
}

/// The configuration whose own file this is.
fn read<'a>(reader: &'a Reader<'a>, path: &Path) -> Config {
    let Some(mut file) = File::open(reader, path) else {
        return Config {
            is_partial: true,
            ..Config::default()
        };
    };
    let body = file.body.clone();
    let blocks = || body.blocks_of("include");
    let mut includes: Vec<_> = blocks().filter_map(|it| include(&file, it)).collect();
    let is_partial = includes.len() < blocks().count();
    let paths = includes
        .iter()
        .map(|it| (it.label.clone(), it.file.path.clone()));
    file.includes = paths.collect();

    // The locals see an exposed file as it is by itself.
    let early = includes.iter().filter(|it| it.is_exposed);
    let early = early.map(|it| (it, it.file.quietly(|| rest(&it.file, it.head.clone()))));
    let early = exposed(&file, early.collect(), is_partial);
    file.define("include", early);
    let mut own = head(&mut file, &includes);

    // All the files see all the dependencies.
    let mut added = File::added_to(reader, path);
    if let Some(added) = &added {
        own.dependencies.extend(dependency_blocks(added));
    }
    for include in includes.iter().rev() {
        let parent = &include.head.dependencies;
        own.dependencies = merge::dependencies(parent, own.dependencies, include.strategy);
    }
    let dependency = outputs::of_dependencies(&file, &own.dependencies, is_partial);
    for include in &mut includes {
        if include.strategy != Strategy::None {
            include.file.define("dependency", dependency.clone());
        }
    }
    let parents: Vec<_> = includes
        .iter()
        .map(|it| (it, rest(&it.file, it.head.clone())))
        .collect();
    let late = parents.iter().filter(|(it, _)| it.is_exposed).cloned();
    let late = exposed(&file, late.collect(), is_partial);
    file.define("include", late);
    file.define("dependency", dependency.clone());

    let mut config = rest(&file, own);
    if let Some(added) = &mut added {
        added.define("dependency", dependency);
        let head = Config {
            locals: config.locals.clone(),
            dependencies: config.dependencies.clone(),
            ..Config::default()
        };
        config = merge::configs(reader, config, rest(added, head), Strategy::Shallow);
    }
    for (include, mut parent) in parents.into_iter().rev() {
        // Shared files skip themselves, so as not to be run as units.
        parent.settings.remove("skip");
        config = merge::configs(reader, parent, config, include.strategy);
    }
    config.is_partial = is_partial;
    let others = includes.into_iter().map(|it| it.file).chain(added);
    others.chain([file]).for_each(File::close);
    config
}

/// What `read_terragrunt_config` returns. `None` if that is not known.
pub fn as_value(caller: &File<'_>, path: &Path) -> Option<Value> {
    let reader = caller.reader;
    if let Some(known) = reader.configs.borrow().get(path) {
        return Some(known.clone());
    }
    if path.extension().is_some_and(|it| it == "json") || path.ends_with(STACK_FILE) {
        let at = caller.first_mention("read_terragrunt_config");
        let remedy = "Move the values into a plain .hcl file, or audit a plan.";
        reader.gap(
            GapKind::UnknownValue,
            at,
            "a stack or JSON file that is read",
            remedy,
        );
        return None;
    }
    let evaluate = || {
        let file = File::open(reader, path)?;
        Some(if path.ends_with(VALUES_FILE) {
            file.attributes(&file.body)
        } else {
            to_value(&file, &read(reader, path))
        })
    };
    let Some(value) = reader.within(path, evaluate) else {
        let message = if reader.is_open(path) {
            format!("it reads {}, which leads back here", reader.show(path))
        } else {
            format!("files that read each other are nested more than {MAX_NESTING} deep")
        };
        let at = caller.first_mention("read_terragrunt_config");
        reader.refuse(at, &message, "move what the files share into another file");
        return None;
    };
    let value = value?;
    let mut configs = reader.configs.borrow_mut();
    configs.insert(path.to_owned(), value.clone());
    Some(value)
}

/// `None` if the file is not read, which is recorded.
fn include<'a>(child: &File<'a>, block: &Block) -> Option<Include<'a>> {
    let reader = child.reader;
    let path = included_path(child, block)?;
    let label = block.labels.first().cloned().unwrap_or_default();
    let mut file = File::open(reader, &path)?;
    if let Some(inner) = file.body.blocks_of("include").next() {
        let help = "include both files from the unit, or use `read_terragrunt_config`";
        let leads_back = file.source.id == child.source.id
            || file
                .quietly(|| file.value(&inner.body, "path"))
                .as_str()
                .is_some_and(|it| {
                    let mut starts = [&file.directory, &child.directory].into_iter();
                    starts.any(|start| real(&start.join(it)) == child.source.path)
                });
        let message = if leads_back {
            format!(
                "this include makes a loop: it leads back to {}",
                child.source.name
            )
        } else {
            "this file is included, and Terragrunt allows it no include of its own".to_owned()
        };
        reader.refuse(inner.header, &message, help);
        return None;
    }
    reader
        .notes
        .borrow_mut()
        .included
        .insert(file.source.path.clone());
    file.directory = child.directory.clone();
    file.includes = vec![(label.clone(), path)];
    let head = head(&mut file, &[]);
    let dependency = outputs::of_dependencies(&file, &head.dependencies, false);
    file.define("dependency", dependency);
    Some(Include {
        label,
        strategy: Strategy::named(child.value(&block.body, "merge_strategy").as_str()),
        is_exposed: child.value(&block.body, "expose").as_bool() == Some(true),
        file,
        head,
    })
}

fn included_path(child: &File<'_>, block: &Block) -> Option<PathBuf> {
    let reader = child.reader;
    let help = "correct `path`, or check out the missing file";
    let (path, has_failed) = child.attempt(|| child.value(&block.body, "path"));
    let Some(path) = path.as_str() else {
        if has_failed || path.is_null() {
            reader.refuse(block.header, "the file to include is not found", help);
        } else {
            let remedy = "Give `get_env` a default in its `path`, or audit a plan.";
            reader.gap(GapKind::UnreadFile, block.header, "the include", remedy);
        }
        return None;
    };
    let path = clean(&child.directory.join(path));
    if !reader.site.locate(&path).is_file() {
        let message = format!("the included file {} is missing", reader.show(&path));
        reader.refuse(block.header, &message, help);
        return None;
    }
    if path
        .extension()
        .is_some_and(|extension| extension == "json")
    {
        let remedy = "An included file in JSON is not read. Write it in HCL, or audit a plan.";
        reader.gap(GapKind::UnreadFile, block.header, "the include", remedy);
        return None;
    }
    Some(path)
}

/// Defines `feature` and `local`, and evaluates the `dependency` blocks.
fn head(file: &mut File<'_>, includes: &[Include<'_>]) -> Config {
    let files = includes.iter().map(|it| &it.file).chain([&*file]);
    let flags = files.flat_map(|file| {
        file.body.blocks_of("feature").filter_map(|block| {
            let default = file.setting(&block.body, "default")?.value;
            Some((
                block.labels.first()?.clone(),
                Value::map([("value", default)]),
            ))
        })
    });
    let flags = Value::map(flags);
    file.define("feature", flags);
    Config {
        locals: file.define_locals(),
        dependencies: dependency_blocks(file),
        ..Config::default()
    }
}

fn dependency_blocks(file: &File<'_>) -> Dependencies {
    let dependency = |block: &Block| {
        let attributes = block.body.attributes.iter();
        let settings = attributes.map(|it| match it.name.as_str() {
            "config_path" | "enabled" => (it.name.clone(), file.evaluate(it)),
            _ => (it.name.clone(), file.quietly(|| file.evaluate(it))),
        });
        Some((block.labels.first()?.clone(), settings.collect()))
    };
    let blocks = file.body.blocks_of("dependency");
    blocks.filter_map(dependency).collect()
}

/// Adds to the `head` of a file all that may read a dependency's outputs.
fn rest(file: &File<'_>, mut config: Config) -> Config {
    let whole = |block: &Block| Setting {
        value: file.attributes(&block.body),
        at: block.header,
    };
    let labelled = |block: &Block| Some((block.labels.first()?.clone(), whole(block)));
    for attribute in &file.body.attributes {
        let setting = file.evaluate(attribute);
        config.settings.insert(attribute.name.clone(), setting);
    }
    if let Some(Setting { value, at }) = config.settings.remove("generate") {
        let entries = value.entries().iter().cloned();
        let blocks = entries.map(|(label, value)| (label.raw().into(), Setting { value, at }));
        config.generate.extend(blocks);
        if matches!(value, Value::Unknown(_)) {
            config
                .generate
                .insert(SmolStr::default(), Setting { value, at });
        }
    }
    for block in &file.body.blocks {
        match block.kind.as_str() {
            "terraform" => {
                let source = file.setting(&block.body, "source");
                config.source = source.filter(|it| !it.value.is_null());
                let blocks = block.body.blocks_of("extra_arguments");
                config.extra_arguments.extend(blocks.filter_map(labelled));
            }
            "generate" => config.generate.extend(labelled(block)),
            "dependencies" => config.paths.extend(file.setting(&block.body, "paths")),
            "remote_state" | "exclude" => {
                config.settings.insert(block.kind.clone(), whole(block));
            }
            _ => {}
        }
    }
    config
}

/// The value of `include`.
fn exposed(child: &File<'_>, files: Vec<(&Include<'_>, Config)>, is_partial: bool) -> Value {
    if is_partial {
        return child.reader.symbols().input("include");
    }
    let value = |(include, config): &(&Include<'_>, Config)| {
        (include.label.clone(), to_value(&include.file, config))
    };
    match files.as_slice() {
        [only] if only.0.label.is_empty() && child.includes.len() == 1 => value(only).1,
        _ => Value::map(files.iter().map(value)),
    }
}

/// A configuration as other files see it.
fn to_value(file: &File<'_>, config: &Config) -> Value {
    let by_label = |blocks: &IndexMap<SmolStr, Setting>| {
        Value::map(
            blocks
                .iter()
                .map(|(label, it)| (label.clone(), it.value.clone())),
        )
    };
    let source = config.source.as_ref().map(|it| it.value.clone());
    let terraform = Value::map([
        ("source", source.unwrap_or_default()),
        ("extra_arguments", by_label(&config.extra_arguments)),
    ]);
    let paths = config.paths.iter().flat_map(|it| it.value.items()).cloned();
    let dependency = outputs::of_dependencies(file, &config.dependencies, config.is_partial);
    let blocks = [
        ("locals", config.locals.clone()),
        ("terraform", terraform),
        ("generate", by_label(&config.generate)),
        ("dependency", dependency),
        (
            "dependencies",
            Value::map([("paths", Value::list(paths.collect()))]),
        ),
    ];
    let blocks = blocks.into_iter().map(|(name, value)| (name.into(), value));
    let settings = config.settings.iter();
    Value::map(blocks.chain(settings.map(|(name, it)| (name.clone(), it.value.clone()))))
}
