//! Follows locals to the arguments that they end up in. A plan hides what a local refers to, but
//! shows those values.

use std::collections::BTreeSet;

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::contents::Contents;
use super::entries::ResourceEntry;
use super::masks::has_mark;
use super::record::Record;
use super::values::{Trees, is_label_map};
use crate::engines::terraform::config::{Item, ItemKey, ItemKind, Referent};
use crate::engines::terraform::graph::Builder;
use crate::engines::terraform::syntax::{Body, Expr, ExprKind, Step};
use crate::model::{LocalId, LocalReads, LocalValue, ModuleId, NodeId, NodeKind, Reason, Value};

/// A longer text is a document, and nothing is known by it.
const MAX_OWN_TEXT_BYTES: usize = 256;

pub fn trace(builder: &Builder<'_>, contents: &Contents<'_>, record: &Record<'_>) -> LocalReads {
    let mut tracer = Tracer {
        builder,
        ids: FxHashMap::default(),
        carriers: FxHashSet::default(),
    };
    let mut reads = LocalReads {
        readers: tracer.readers(),
        ..LocalReads::default()
    };
    if reads.readers.is_empty() {
        return reads;
    }
    tracer.find_carriers(&reads.readers);
    let mut instances: FxHashMap<NodeId, Vec<&ResourceEntry<'_>>> = FxHashMap::default();
    for (entry, instance) in contents.entries.list.iter().zip(&record.instances) {
        instances.entry(instance.node).or_default().push(entry);
    }
    for (node, entries) in instances {
        let mut arguments = tracer.arguments(node, contents);
        let mut own_texts = BTreeSet::new();
        let shares_labels = !arguments.is_empty();
        for entry in entries {
            let trees = entry.values.trees();
            for argument in &mut arguments {
                argument.add(entry, &trees);
            }
            collect_own_texts(&trees.known, shares_labels, &mut own_texts);
        }
        let mut values: Vec<_> = arguments.into_iter().map(Argument::finish).collect();
        // It would keep the room of the larger arguments.
        values.shrink_to_fit();
        reads.values.insert(node, values);
        reads
            .texts
            .insert(node, Vec::from_iter(own_texts).join("\n").into());
    }
    reads
}

struct Tracer<'t, 'a> {
    builder: &'t Builder<'a>,
    /// By what `Hidden::subject` calls each.
    ids: FxHashMap<&'t str, LocalId>,
    /// The variables, outputs and module calls that are given a local, directly or by one another.
    carriers: FxHashSet<NodeId>,
}

/// Where a plan shows what an argument came to.
enum Shown {
    /// At these names of blocks, and then of the argument.
    At(Vec<String>),
    /// In the keys of the instances.
    InKeys,
}

/// An argument that may be given a local, with its value in the instances so far.
struct Argument {
    shown: Shown,
    locals: Vec<LocalId>,
    is_passed_on: bool,
    /// `None` once a part is unknown.
    text: Option<String>,
}

impl Tracer<'_, '_> {
    fn readers(&mut self) -> FxHashMap<NodeId, Vec<LocalId>> {
        let builder = self.builder;
        let mut readers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for hidden in builder.hidden.iter().filter(|hidden| hidden.leaves_value) {
            let next = LocalId(self.ids.len());
            readers
                .entry(hidden.from)
                .or_default()
                .push(*self.ids.entry(&hidden.subject).or_insert(next));
        }
        for hidden in builder.hidden.iter().filter(|hidden| !hidden.leaves_value) {
            readers.remove(&hidden.from);
        }
        // A local in `depends_on` is there for its edges, and leaves no value.
        for module in builder.tree.ids() {
            for (index, item) in builder.tree.config(module).items.iter().enumerate() {
                let mut waited_for = item
                    .references
                    .iter()
                    .filter(|it| it.reason == Reason::DependsOn);
                if waited_for.any(|reference| matches!(reference.target, Referent::Undeclared(_))) {
                    let entry = builder
                        .tree
                        .child(module, index)
                        .and_then(|child| builder.entry(child));
                    readers.remove(&entry.unwrap_or(builder.tree.node(module, index)));
                }
            }
        }
        readers
    }

    fn find_carriers(&mut self, readers: &FxHashMap<NodeId, Vec<LocalId>>) {
        let graph = &self.builder.stack.graph;
        let mut todo: Vec<_> = readers.keys().copied().collect();
        while let Some(node) = todo.pop() {
            if LocalReads::passes_values_on(&graph[node].kind)
                && self.carriers.insert(node)
                && !self.only_counts(node)
            {
                todo.extend(
                    graph
                        .edges_directed(node, Incoming)
                        .map(|edge| edge.source()),
                );
            }
        }
    }

    /// Unlike `for_each`, the `count` of a call hands no value to the module.
    fn only_counts(&self, node: NodeId) -> bool {
        let tree = self.builder.tree;
        let node = &self.builder.stack.graph[node];
        let call = tree
            .module(node.module)
            .caller
            .map(|(parent, call)| tree.item(parent, call));
        node.kind == NodeKind::ModuleEntry
            && call.is_some_and(|call| call.argument("count").is_some())
    }

    fn arguments(&self, node: NodeId, contents: &Contents<'_>) -> Vec<Argument> {
        let tree = self.builder.tree;
        let facts = &self.builder.stack.graph[node];
        let mut found = Vec::new();
        if let Some(item) = super::record::item_of(tree, facts.module, node) {
            self.find_arguments(facts.module, item, &item.block.body, &[], &mut found);
        }
        let dynamic = self
            .ids
            .get(super::order::dynamic_subject(&facts.address).as_str());
        if let Some((&id, fields)) = dynamic.zip(contents.dynamic.get(&*facts.address)) {
            found.extend(fields.iter().map(|field| Argument {
                locals: vec![id],
                ..Argument::new(Shown::At(vec![field.clone()]))
            }));
        }
        let mut entries = tree
            .ancestry(facts.module)
            .filter_map(|module| self.builder.entry(module));
        if entries.any(|entry| self.carriers.contains(&entry)) {
            found.push(Argument {
                is_passed_on: true,
                ..Argument::new(Shown::InKeys)
            });
        }
        found
    }

    fn find_arguments(
        &self,
        module: ModuleId,
        item: &Item,
        body: &Body,
        path: &[String],
        found: &mut Vec<Argument>,
    ) {
        for attribute in &body.attributes {
            let own = references_in(&attribute.value);
            if own.is_empty() {
                continue;
            }
            let shown = match attribute.name.as_str() {
                "count" | "for_each" if path.is_empty() => Shown::InKeys,
                name => Shown::At([path, &[name.to_owned()]].concat()),
            };
            let mut argument = Argument::new(shown);
            let is_each = |it: &Expr| matches!(&it.kind, ExprKind::Path(root, _) if root == "each");
            let for_each = item
                .argument("for_each")
                .filter(|_| own.iter().any(is_each));
            for reference in own.iter().chain(for_each.map_or(&[][..], references_in)) {
                self.follow(module, reference, &mut argument);
            }
            if argument.is_passed_on || !argument.locals.is_empty() {
                found.push(argument);
            }
        }
        for block in &body.blocks {
            self.find_arguments(
                module,
                item,
                &block.body,
                &[path, &[block.kind.to_string()]].concat(),
                found,
            );
        }
    }

    fn follow(&self, module: ModuleId, reference: &Expr, argument: &mut Argument) {
        let tree = self.builder.tree;
        let ExprKind::Path(root, steps) = &reference.kind else {
            return;
        };
        let Some((key, rest)) = ItemKey::in_path(root, steps) else {
            return;
        };
        let carries = |module, key: ItemKey<&str>| {
            tree.config(module)
                .look_up(key)
                .is_some_and(|index| self.carriers.contains(&tree.node(module, index)))
        };
        match key.kind {
            ItemKind::Local => argument.locals.extend(
                self.ids
                    .get(&*key.owned().within(&tree.module(module).facts.address)),
            ),
            ItemKind::Variable => argument.is_passed_on |= carries(module, key),
            ItemKind::Call => {
                let output = rest.iter().find_map(|step| match step {
                    Step::Attribute(name) => Some(name),
                    _ => None,
                });
                if let Some((child, name)) = tree.child_named(module, &key.owned()).zip(output) {
                    argument.is_passed_on |= carries(
                        child,
                        ItemKey {
                            kind: ItemKind::Output,
                            family: "",
                            name,
                        },
                    );
                }
            }
            _ => {}
        }
    }
}

fn references_in(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::Hidden(references) => references,
        // How a plan's expression with both a constant and references is lowered.
        ExprKind::Conditional(parts) => references_in(&parts[2]),
        _ => &[],
    }
}

impl Argument {
    fn new(shown: Shown) -> Self {
        Self {
            shown,
            locals: Vec::new(),
            is_passed_on: false,
            text: Some(String::new()),
        }
    }

    fn add(&mut self, entry: &ResourceEntry<'_>, trees: &Trees) {
        let Some(text) = &mut self.text else { return };
        match &self.shown {
            Shown::InKeys => {
                let keys = entry.calls.iter().map(|(_, key)| key).chain([&entry.index]);
                for key in keys.flatten().filter_map(Value::as_str) {
                    text.extend([key, "\n"]);
                }
            }
            Shown::At(path) => {
                if !add_value_at(&trees.known, &trees.unknown, path, text) {
                    self.text = None;
                }
            }
        }
    }

    fn finish(self) -> LocalValue {
        LocalValue {
            locals: self.locals,
            is_passed_on: self.is_passed_on,
            text: self.text.map(Into::into),
        }
    }
}

/// Returns whether all of the value is shown. A plan sorts the blocks of a set, so all blocks of a
/// name are taken.
fn add_value_at(known: &Json, unknown: &Json, path: &[String], text: &mut String) -> bool {
    let Some((name, rest)) = path.split_first() else {
        return false;
    };
    if let Json::Array(blocks) = known {
        return blocks
            .iter()
            .enumerate()
            .all(|(at, block)| add_value_at(block, &unknown[at], path, text));
    }
    let Some(value) = known.get(name) else {
        return false;
    };
    if !rest.is_empty() {
        return add_value_at(value, &unknown[name], rest, text);
    }
    add_texts(name, value, text);
    // A write-only argument is always null in a plan.
    !has_mark(&unknown[name]) && !name.ends_with("_wo")
}

fn add_texts(name: &str, value: &Json, text: &mut String) {
    match value {
        Json::String(string) => text.extend([string, "\n"]),
        Json::Array(items) => {
            for item in items {
                add_texts(name, item, text);
            }
        }
        Json::Object(entries) => {
            for (key, part) in entries {
                if !is_label_map(name) {
                    text.extend([key, "\n"]);
                }
                add_texts(key, part, text);
            }
        }
        _ => {}
    }
}

/// A resource that reads locals itself has its labels from the same place as its neighbours, not
/// they from it.
fn collect_own_texts(value: &Json, shares_labels: bool, texts: &mut BTreeSet<String>) {
    match value {
        Json::String(text)
            if text.len() <= MAX_OWN_TEXT_BYTES
                && !matches!(text.as_str(), "" | "true" | "false") =>
        {
            texts.insert(text.replace('\n', " "));
        }
        Json::Array(items) => {
            for item in items {
                collect_own_texts(item, shares_labels, texts);
            }
        }
        Json::Object(entries) => {
            let own = entries
                .iter()
                .filter(|(key, _)| !(shares_labels && is_label_map(key)));
            for (_, part) in own {
                collect_own_texts(part, shares_labels, texts);
            }
        }
        _ => {}
    }
}
