//! Finds what an item refers to. Every syntactic reference counts, even in a branch that is not
//! taken.

use smol_str::SmolStr;

use super::{Item, ItemKey, ItemKind, ModuleConfig, field_of};
use crate::base::source::Span;
use crate::engines::terraform::syntax::{
    Attribute, Block, Body, Expr, ExprKind, Loop, Operator, Step, TemplatePart,
};
use crate::model::{Reads, Reason};

#[derive(Clone, Debug)]
pub struct Reference {
    pub target: Referent,
    pub reason: Reason,
    pub span: Span,
    /// In a module call, the index of the input that makes the reference. `None` for the call's own
    /// arguments.
    pub input: Option<u32>,
    /// It stands where an error need not stop Terraform: in `try`, `can`, a branch, a loop or
    /// `depends_on`.
    pub may_fail: bool,
    /// The most that any of the item's references takes from the target.
    pub reads: Reads,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Referent {
    /// By its index. A module call stands for everything in the module.
    Item(usize),
    /// One output of a module call.
    Output(u32, Box<SmolStr>),
    Undeclared(Box<ItemKey>),
}

pub fn of_item(config: &ModuleConfig, item: &Item) -> Box<[Reference]> {
    let mut walk = Walk::new(config);
    let body = &item.block.body;
    match item.key.kind {
        ItemKind::Local => {
            if let Some(value) = item.value() {
                walk.expr(value);
            }
        }
        ItemKind::Variable => {
            for validation in body.blocks_of("validation") {
                walk.body(&validation.body);
            }
        }
        ItemKind::Call => walk.call(body),
        _ => {
            for attribute in &body.attributes {
                walk.argument(attribute);
            }
            for block in &body.blocks {
                walk.top_block(block);
            }
        }
    }
    walk.finish()
}

pub fn of_import(config: &ModuleConfig, block: &Block) -> Box<[Reference]> {
    let mut walk = Walk::new(config);
    for attribute in &block.body.attributes {
        if attribute.name == "to" {
            walk.indexes(&attribute.value)
        } else {
            walk.argument(attribute)
        }
    }
    walk.finish()
}

/// Every place in a body that names a block.
pub fn occurrences(body: &Body) -> Vec<(ItemKey, Span)> {
    let nothing_declared = ModuleConfig::default();
    let mut walk = Walk::new(&nothing_declared);
    walk.body(body);
    let named = |reference: Reference| match reference.target {
        Referent::Undeclared(key) => Some((*key, reference.span)),
        Referent::Item(_) | Referent::Output(..) => None,
    };
    walk.found.into_iter().filter_map(named).collect()
}

/// What an expression outside any module names.
pub fn names_in(expr: &Expr) -> Vec<ItemKey> {
    let nothing = ModuleConfig::default();
    let mut walk = Walk::new(&nothing);
    walk.expr(expr);
    let name = |reference: Reference| match reference.target {
        Referent::Undeclared(key) => Some(*key),
        _ => None,
    };
    walk.finish().into_iter().filter_map(name).collect()
}

/// The name under which the content of a `dynamic` block sees each element.
pub fn iterator_of(block: &Block) -> &str {
    match block
        .body
        .attribute("iterator")
        .map(|iterator| &iterator.value.kind)
    {
        Some(ExprKind::Path(name, _) | ExprKind::Text(name)) => name,
        _ => field_of(block),
    }
}

struct Walk<'a> {
    config: &'a ModuleConfig,
    /// Loop variables and iterators in scope, which hide the module's own names.
    bound: Vec<&'a str>,
    reason: Reason,
    input: Option<u32>,
    may_fail: bool,
    found: Vec<Reference>,
}

impl<'a> Walk<'a> {
    fn new(config: &'a ModuleConfig) -> Self {
        Self {
            config,
            bound: Vec::new(),
            reason: Reason::Reference,
            input: None,
            may_fail: false,
            found: Vec::new(),
        }
    }

    /// One reference for each target: its `depends_on` item if it has one, or else the first.
    fn finish(mut self) -> Box<[Reference]> {
        let rank =
            |reference: &Reference| (reference.reason != Reason::DependsOn, reference.span.start);
        self.found
            .sort_by(|a, b| (a.input, &a.target, rank(a)).cmp(&(b.input, &b.target, rank(b))));
        self.found.dedup_by(|repeat, kept| {
            let is_repeat = repeat.input == kept.input && repeat.target == kept.target;
            if is_repeat {
                kept.reads = kept.reads.max(repeat.reads);
            }
            is_repeat
        });
        self.found.into()
    }

    fn call(&mut self, body: &'a Body) {
        for (index, attribute) in body.attributes.iter().enumerate() {
            match attribute.name.as_str() {
                "source" | "version" => continue,
                "providers" => {
                    self.input = None;
                    self.provider_keys(&attribute.value);
                    continue;
                }
                "count" | "for_each" | "depends_on" => self.input = None,
                _ => self.input = Some(index as u32),
            }
            self.argument(attribute);
        }
        self.input = None;
        for block in &body.blocks {
            if block.kind != "providers" {
                self.top_block(block);
            }
        }
    }

    /// The keys by which a call picks instances of providers with `for_each`.
    fn provider_keys(&mut self, providers: &'a Expr) {
        if let ExprKind::Object(entries) = &providers.kind {
            for (_, passed) in entries {
                self.indexes(passed);
            }
        }
    }

    fn argument(&mut self, attribute: &'a Attribute) {
        self.reason = if attribute.name == "depends_on" {
            Reason::DependsOn
        } else {
            Reason::Reference
        };
        if attribute.name == "provider" {
            self.indexes(&attribute.value)
        } else {
            self.expr(&attribute.value)
        }
        self.reason = Reason::Reference;
    }

    fn top_block(&mut self, block: &'a Block) {
        if block.kind != "lifecycle" {
            return self.block(block);
        }
        for attribute in &block.body.attributes {
            if attribute.name != "ignore_changes" {
                self.expr(&attribute.value);
            }
        }
        for inner in &block.body.blocks {
            if inner.kind != "action_trigger" || runs_before_creation(inner) {
                self.block(inner);
            }
        }
    }

    fn body(&mut self, body: &'a Body) {
        for attribute in &body.attributes {
            self.expr(&attribute.value);
        }
        for block in &body.blocks {
            self.block(block);
        }
    }

    fn block(&mut self, block: &'a Block) {
        if block.kind != "dynamic" {
            return self.body(&block.body);
        }
        if let Some(collection) = block.body.attribute("for_each") {
            self.expr(&collection.value);
        }
        self.bound.push(iterator_of(block));
        for attribute in &block.body.attributes {
            if attribute.name != "for_each" {
                self.expr(&attribute.value);
            }
        }
        for content in &block.body.blocks {
            self.body(&content.body);
        }
        self.bound.pop();
    }

    fn expr(&mut self, expr: &'a Expr) {
        let outer = self.may_fail;
        self.may_fail |= match &expr.kind {
            ExprKind::Call { name, .. } => {
                matches!(name.trim_start_matches("core::"), "try" | "can")
            }
            ExprKind::Template(parts) => parts
                .iter()
                .any(|it| matches!(it, TemplatePart::If { .. } | TemplatePart::For { .. })),
            ExprKind::Conditional(_)
            | ExprKind::For(_)
            | ExprKind::Binary(Operator::And | Operator::Or, _) => true,
            _ => false,
        };
        self.parts(expr);
        self.may_fail = outer;
    }

    fn parts(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) => {}
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::List(items)
            | ExprKind::Call {
                arguments: items, ..
            } => self.all(items),
            ExprKind::Hidden(references) => self.all(references),
            ExprKind::Object(entries) => {
                for (key, value) in entries {
                    self.expr(key);
                    self.expr(value);
                }
            }
            ExprKind::Path(root, steps) => {
                self.path(root, steps, expr.span);
                self.indexes(expr);
            }
            ExprKind::Access(base, _) => {
                self.expr(base);
                self.indexes(expr);
            }
            ExprKind::Not(operand) | ExprKind::Negate(operand) => self.expr(operand),
            ExprKind::Binary(_, operands) => self.all(&**operands),
            ExprKind::Conditional(parts) => self.all(&**parts),
            ExprKind::For(each) => self.looping(&each.over, |walk| {
                for part in each.key.iter().chain([&each.value]).chain(&each.condition) {
                    walk.expr(part);
                }
            }),
        }
    }

    fn all(&mut self, exprs: &'a [Expr]) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn indexes(&mut self, expr: &'a Expr) {
        let (ExprKind::Path(_, steps) | ExprKind::Access(_, steps)) = &expr.kind else {
            return;
        };
        for step in steps {
            if let Step::Index(index) = step {
                self.expr(index);
            }
        }
    }

    fn template(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Value(value) => self.expr(value),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expr(condition);
                    self.template(then);
                    self.template(otherwise);
                }
                TemplatePart::For { over, body } => self.looping(over, |walk| walk.template(body)),
            }
        }
    }

    fn looping(&mut self, over: &'a Loop, inside: impl FnOnce(&mut Self)) {
        self.expr(&over.collection);
        let outer = self.bound.len();
        self.bound
            .extend(over.key.iter().chain([&over.value]).map(SmolStr::as_str));
        inside(self);
        self.bound.truncate(outer);
    }

    fn path(&mut self, root: &SmolStr, steps: &[Step], span: Span) {
        if self.bound.contains(&root.as_str()) {
            return;
        }
        let Some((key, rest)) = ItemKey::in_path(root, steps) else {
            return;
        };
        let target = match (self.config.look_up(key), single_output(rest)) {
            (Some(call), Some(output)) if key.kind == ItemKind::Call => {
                Referent::Output(call as u32, Box::new(output.clone()))
            }
            (Some(item), _) => Referent::Item(item),
            (None, _) => Referent::Undeclared(Box::new(key.owned())),
        };
        let may_fail = self.may_fail || self.reason == Reason::DependsOn;
        let reads = match &target {
            _ if self.reason == Reason::DependsOn => Reads::Nothing,
            Referent::Item(index) if picks_one_of_many(&self.config.items[*index], rest) => {
                Reads::SomeInstances
            }
            _ => Reads::Whole,
        };
        self.found.push(Reference {
            reads,
            target,
            reason: self.reason,
            span,
            input: self.input,
            may_fail,
        });
    }
}

/// Whether a literal key follows the name of a resource that may have several instances.
fn picks_one_of_many(item: &Item, steps: &[Step]) -> bool {
    let is_literal = |key: &Expr| matches!(key.kind, ExprKind::Number(_) | ExprKind::Text(_));
    let is_zero_or_one = |count: &Expr| matches!(count.kind, ExprKind::Number(0.0 | 1.0));
    let is_switch = |count: &Expr| match &count.kind {
        ExprKind::Conditional(parts) => parts[1..].iter().all(is_zero_or_one),
        _ => is_zero_or_one(count),
    };
    item.key.kind.is_resource()
        && matches!(steps.first(), Some(Step::Index(key)) if is_literal(key))
        && !item.argument("count").is_some_and(is_switch)
}

/// A resource waits only for the actions that run before it. The others wait for the resource.
fn runs_before_creation(trigger: &Block) -> bool {
    let Some(ExprKind::List(events)) = trigger.body.attribute("events").map(|it| &it.value.kind)
    else {
        return false;
    };
    events
        .iter()
        .any(|event| matches!(&event.kind, ExprKind::Path(name, _) if name == "before_create"))
}

/// Only a plain name, after at most a literal key, narrows a reference to a module to one of its
/// outputs.
fn single_output(steps: &[Step]) -> Option<&SmolStr> {
    match steps {
        [Step::Attribute(name), ..] => Some(name),
        [Step::Index(key), Step::Attribute(name), ..] => {
            matches!(key.kind, ExprKind::Number(_) | ExprKind::Text(_)).then_some(name)
        }
        _ => None,
    }
}
