//! One of Terragrunt's files, and the names that its expressions see.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::reader::Reader;
use super::{ADDED_FILE, UNIT_FILE, VALUES_FILE};
use crate::base::source::{SourceFile, Span};
use crate::engines::terraform::config::{ItemKind, names_in};
use crate::engines::terraform::eval::Calculated;
use crate::engines::terraform::syntax::{Attribute, Body};
use crate::model::{GapKind, Name, Value};

pub struct File<'a> {
    pub reader: &'a Reader<'a>,
    /// Where Terragrunt sees the file.
    pub path: PathBuf,
    pub source: Arc<SourceFile>,
    pub body: Arc<Body>,
    /// The directory of the configuration that it is a part of: its own, unless it is included.
    pub directory: PathBuf,
    /// By label, the files that it includes. An included file holds only itself.
    pub includes: Vec<(SmolStr, PathBuf)>,
    /// `local`, `dependency` and so on.
    names: BTreeMap<Name, Value>,
    /// The settings at which Terragrunt would stop with an error.
    failures: RefCell<Vec<(SmolStr, Span)>>,
}

/// A value, and the name of the attribute that gives it.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Value,
    pub at: Span,
}

impl<'a> File<'a> {
    pub fn open(reader: &'a Reader<'a>, path: &Path) -> Option<Self> {
        let mut file = Self::without_values(reader, path)?;
        file.names
            .extend(file.values().map(|it| ("values".into(), it)));
        Some(file)
    }

    /// What an `autoinclude` block adds to the file at a path, or has written beside it.
    pub fn added_to(reader: &'a Reader<'a>, path: &Path) -> Option<Self> {
        let site = reader.site;
        let directory = path.parent().filter(|_| path.ends_with(UNIT_FILE))?;
        let Some(added) = site.added.as_ref().filter(|_| directory == site.directory) else {
            let path = directory.join(ADDED_FILE);
            return Self::open(reader, Some(&path).filter(|it| site.locate(it).is_file())?);
        };
        let names = added.names.within(reader.symbols());
        Some(Self {
            body: added.body.clone(),
            names: names.entries().iter().cloned().collect(),
            directory: directory.to_owned(),
            ..Self::without_values(reader, &added.stack_file)?
        })
    }

    /// All that its expressions see, as a map.
    pub fn names(&self) -> Value {
        Value::map(self.names.clone())
    }

    fn without_values(reader: &'a Reader<'a>, path: &Path) -> Option<Self> {
        let (source, body) = reader.parse(path)?;
        Some(Self {
            reader,
            path: path.to_owned(),
            source,
            body,
            directory: path.parent()?.to_owned(),
            includes: Vec::new(),
            names: BTreeMap::new(),
            failures: RefCell::default(),
        })
    }

    /// What a stack passes to the directory.
    fn values(&self) -> Option<Value> {
        let site = self.reader.site;
        if let Some(values) = &site.values
            && self.directory == site.directory
        {
            return Some(values.within(self.reader.symbols()));
        }
        let path = self.directory.join(VALUES_FILE);
        if !self.source.text.contains("values") || !site.locate(&path).is_file() {
            return None;
        }
        let file = Self::without_values(self.reader, &path)?;
        self.reader.within(&path, || file.attributes(&file.body))
    }

    /// A place for a message about a call, since a function is not told where it stands.
    pub fn first_mention(&self, function: &str) -> Span {
        let start = self.source.text.find(function).unwrap_or(0);
        Span::new(self.source.id, start..start)
    }

    pub fn define(&mut self, name: &str, value: Value) {
        self.names.insert(name.into(), value);
    }

    pub fn evaluate(&self, attribute: &Attribute) -> Setting {
        self.evaluate_with(attribute, None)
    }

    pub fn setting(&self, body: &Body, name: &str) -> Option<Setting> {
        Some(self.evaluate(body.attribute(name)?))
    }

    /// `Null` if it is not set.
    pub fn value(&self, body: &Body, name: &str) -> Value {
        let setting = self.setting(body, name);
        setting.map(|it| it.value).unwrap_or_default()
    }

    /// All of a body's attributes, as a map.
    pub fn attributes(&self, body: &Body) -> Value {
        let attributes = body.attributes.iter();
        Value::map(attributes.map(|it| (it.name.clone(), self.evaluate(it).value)))
    }

    fn evaluate_with(&self, attribute: &Attribute, locals: Option<Value>) -> Setting {
        let locals = locals.map(|locals| ("local".into(), locals));
        let names = Value::map(self.names.clone().into_iter().chain(locals));
        let directory = self.path.parent().unwrap_or(&self.directory);
        let calculator = &self.reader.calculator;
        let Calculated { value, is_refused } =
            calculator.evaluate(&attribute.value, &names, directory, self);
        let at = attribute.name_span;
        if is_refused {
            let failure = (attribute.name.clone(), at);
            self.failures.borrow_mut().push(failure);
        }
        Setting { value, at }
    }

    /// Evaluates each local after those that it names, and defines `local`.
    pub fn define_locals(&mut self) -> Value {
        let body = self.body.clone();
        let locals: Vec<_> = body
            .blocks_of("locals")
            .flat_map(|block| &block.body.attributes)
            .collect();
        let mut graph = DiGraph::<_, ()>::new();
        let nodes: FxHashMap<_, NodeIndex> = locals
            .iter()
            .map(|&local| (&local.name, graph.add_node(local)))
            .collect();
        for node in graph.node_indices() {
            let named = names_in(&graph[node].value).into_iter();
            let named = named.filter(|key| key.kind == ItemKind::Local);
            for &other in named.filter_map(|key| nodes.get(&key.name)) {
                graph.add_edge(node, other, ());
            }
        }
        // In a cycle a local is missing when it is asked for, which is an error.
        let mut values: FxHashMap<NodeIndex, Value> = FxHashMap::default();
        let entry = |node: NodeIndex, value: &Value| (graph[node].name.clone(), value.clone());
        for node in petgraph::algo::kosaraju_scc(&graph).into_iter().flatten() {
            let named = graph.neighbors(node);
            let seen = Value::map(named.filter_map(|it| Some(entry(it, values.get(&it)?))));
            values.insert(node, self.evaluate_with(graph[node], Some(seen)).value);
        }
        let all = Value::map(values.iter().map(|(&node, value)| entry(node, value)));
        self.define("local", all.clone());
        all
    }

    /// Also returns whether the work failed, which is then for the caller to report.
    pub fn attempt<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let before = self.failures.take();
        let result = work();
        (result, !self.failures.replace(before).is_empty())
    }

    /// For work that is done again later, or whose errors do not matter.
    pub fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        self.attempt(work).0
    }

    /// Records a gap for the first setting that failed, since the others often follow from it.
    pub fn close(self) {
        if let Some((name, at)) = self.failures.take().first() {
            let remedy = "Run `terragrunt render`: it shows the error in the expression, or the \
                file that is missing.";
            let kind = GapKind::UnknownValue;
            self.reader.gap(kind, *at, &format!("`{name}`"), remedy);
        }
    }
}
