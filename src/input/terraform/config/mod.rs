//! One module as it is declared: its items, with overrides applied and references resolved.
//!
//! Source files and a plan's `configuration` both end up here, so one graph builder and one evaluator serve both.

mod decode;
pub mod files;
mod overrides;
mod references;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use overrides::field_of;
pub use references::{Reference, Target, iterator_of};

use super::syntax::{Block, Expr, ExprKind, ParsedFile, Step};
use crate::input::Problem;
use crate::source::{Place, Span};

/// Below this many items, sharing the work between threads costs more than it saves.
const ITEMS_PER_TASK: usize = 512;

#[derive(Debug, Default)]
pub struct Config {
    pub items: Vec<Item>,
    index: FxHashMap<Key, usize>,
    /// By the provider's local name.
    pub requirements: FxHashMap<SmolStr, Requirement>,
    pub imports: Vec<Import>,
    pub has_backend: bool,
    /// It comes from a plan, which has no positions and hides some references.
    pub from_plan: bool,
    pub files: usize,
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Resource,
    Data,
    Ephemeral,
    Variable,
    Local,
    Output,
    Call,
    Provider,
}

/// An item's address within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    /// A resource's type or a provider's local name. Otherwise empty.
    pub family: SmolStr,
    /// For a provider, its alias, which may be empty.
    pub name: SmolStr,
}

#[derive(Debug)]
pub struct Item {
    pub key: Key,
    pub block: SharedBlock,
    /// For a local, which attribute of `block` it is.
    attribute: usize,
    /// The configuration that a resource asks for.
    pub provider: Option<ProviderChoice>,
    pub references: Box<[Reference]>,
}

/// A block of a parsed file, or one that overrides or a plan made.
#[derive(Clone, Debug)]
pub enum SharedBlock {
    InFile(Arc<ParsedFile>, usize),
    Made(Arc<Block>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProviderChoice {
    /// `namespace/type`. Configurations match by this, and not by their local names.
    pub source: SmolStr,
    pub alias: SmolStr,
    /// How many modules up to look first. Only a plan has already resolved some of the way.
    pub levels_up: usize,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub source: SmolStr,
    pub version: Option<SmolStr>,
}

/// An `import` block. The resource that it imports makes its references.
#[derive(Debug)]
pub struct Import {
    pub calls: Vec<Key>,
    pub resource: Key,
    pub references: Box<[Reference]>,
}

impl Config {
    pub fn planned() -> Self {
        Self { from_plan: true, ..Self::default() }
    }

    pub fn find(&self, key: &Key) -> Option<usize> {
        self.index.get(key).copied()
    }

    /// Returns false, and adds nothing, if the key is taken.
    pub fn add(&mut self, item: Item) -> bool {
        let fresh = *self.index.entry(item.key.clone()).or_insert(self.items.len()) == self.items.len();
        if fresh {
            self.items.push(item);
        }
        fresh
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().filter(move |(_, item)| item.key.kind == kind)
    }

    /// To be called once, after the last item is added.
    pub fn resolve_references(&mut self) {
        let items = self.items.par_iter().with_min_len(ITEMS_PER_TASK);
        let found: Vec<_> = items.map(|item| references::of_item(self, item)).collect();
        for (item, references) in self.items.iter_mut().zip(found) {
            item.references = references;
        }
    }

    /// The configuration that a local name and an alias stand for.
    pub fn choice(&self, name: &str, alias: SmolStr) -> ProviderChoice {
        let source = self.requirements.get(name).map_or_else(|| provider_source(name), |found| found.source.clone());
        ProviderChoice { source, alias, levels_up: 0 }
    }

    /// As `choice`, for `helm` or `helm.other` as an expression.
    pub fn choice_in(&self, expr: &Expr) -> Option<ProviderChoice> {
        match &expr.kind {
            ExprKind::Path(name, steps) => Some(self.choice(name, step_name(steps, 0).cloned().unwrap_or_default())),
            ExprKind::Text(text) => {
                let (name, alias) = text.split_once('.').unwrap_or((text, ""));
                Some(self.choice(name, alias.into()))
            }
            _ => None,
        }
    }

    pub fn span(&self, span: Span) -> Option<Span> {
        (!self.from_plan).then_some(span)
    }

    pub fn place(&self, item: &Item) -> Option<Place> {
        let local = item.block.body.attributes.get(item.attribute).filter(|_| item.key.kind == Kind::Local);
        self.span(local.map_or(item.block.header, |attribute| attribute.name_span)).map(Place::Span)
    }
}

/// A provider's source address without the public registries' hosts, so that Terraform's and OpenTofu's agree.
pub fn provider_source(written: &str) -> SmolStr {
    let written = written.to_ascii_lowercase();
    let hosts = ["registry.terraform.io/", "registry.opentofu.org/"];
    let short = hosts.iter().find_map(|host| written.strip_prefix(host)).unwrap_or(&written);
    match short.strip_prefix("-/").unwrap_or(short) {
        "terraform" => "terraform.io/builtin/terraform".into(),
        name if !name.contains('/') => smol_str::format_smolstr!("hashicorp/{name}"),
        address => address.into(),
    }
}

/// The name of the provider that a resource type implies.
pub fn implied_provider(resource_type: &str) -> &str {
    resource_type.split('_').next().unwrap_or(resource_type)
}

impl ProviderChoice {
    pub fn kind(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}

fn step_name(steps: &[Step], index: usize) -> Option<&SmolStr> {
    if let Step::Attribute(name) = steps.get(index)? { Some(name) } else { None }
}

impl Kind {
    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource | Self::Data | Self::Ephemeral)
    }
}

impl Key {
    pub fn new(kind: Kind, family: impl Into<SmolStr>, name: impl Into<SmolStr>) -> Self {
        Self { kind, family: family.into(), name: name.into() }
    }

    pub fn named(kind: Kind, name: impl Into<SmolStr>) -> Self {
        Self::new(kind, SmolStr::default(), name)
    }

    /// The item that a path refers to, and the steps that remain. `each.key` and its like refer to none.
    pub fn in_path<'a>(root: &SmolStr, steps: &'a [Step]) -> Option<(Self, &'a [Step])> {
        let first = step_name(steps, 0)?.clone();
        let typed = |kind| Some((Self::new(kind, first.clone(), step_name(steps, 1)?.clone()), steps.get(2..)?));
        let key = match root.as_str() {
            "count" | "each" | "path" | "self" | "terraform" | "tofu" => return None,
            "data" => return typed(Kind::Data),
            "ephemeral" => return typed(Kind::Ephemeral),
            "resource" => return typed(Kind::Resource),
            "var" => Self::named(Kind::Variable, first),
            "local" => Self::named(Kind::Local, first),
            "module" => Self::named(Kind::Call, first),
            _ => Self::new(Kind::Resource, root.clone(), first),
        };
        Some((key, steps.get(1..)?))
    }

    /// The full address, in the module that has the address `module`.
    pub fn within(&self, module: &str) -> String {
        if module.is_empty() { self.to_string() } else { format!("{module}.{self}") }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.kind {
            Kind::Resource => "",
            Kind::Data => "data.",
            Kind::Ephemeral => "ephemeral.",
            Kind::Variable => "var.",
            Kind::Local => "local.",
            Kind::Output => "output.",
            Kind::Call => "module.",
            Kind::Provider => "provider.",
        };
        let dot = if self.family.is_empty() || self.name.is_empty() { "" } else { "." };
        [prefix, &self.family, dot, &self.name].into_iter().try_for_each(|part| formatter.write_str(part))
    }
}

impl Item {
    pub fn new(key: Key, block: SharedBlock) -> Self {
        Self { key, block, attribute: 0, provider: None, references: Box::default() }
    }

    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.block.body.attribute(name).map(|attribute| &attribute.value)
    }

    /// The expression of a local or an output.
    pub fn value(&self) -> Option<&Expr> {
        match self.key.kind {
            Kind::Local => self.block.body.attributes.get(self.attribute).map(|attribute| &attribute.value),
            _ => self.argument("value"),
        }
    }

    pub fn is_repeated(&self) -> bool {
        (self.key.kind.is_resource() || matches!(self.key.kind, Kind::Call | Kind::Provider))
            && self.argument("count").or_else(|| self.argument("for_each")).is_some()
    }

    /// Whether a provider block sets anything.
    pub fn configures(&self) -> bool {
        let body = &self.block.body;
        !body.blocks.is_empty() || body.attributes.iter().any(|set| !matches!(set.name.as_str(), "alias" | "version"))
    }
}

impl From<Block> for SharedBlock {
    fn from(block: Block) -> Self {
        Self::Made(Arc::new(block))
    }
}

impl Deref for SharedBlock {
    type Target = Block;

    fn deref(&self) -> &Block {
        match self {
            Self::InFile(file, index) => &file.body.blocks[*index],
            Self::Made(block) => block,
        }
    }
}
