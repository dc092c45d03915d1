//! One module as it is declared: its items, with overrides applied and references resolved.
//!
//! Source files and a plan's `configuration` both end up here, so one graph builder and one
//! evaluator serve both.

mod decode;
pub mod files;
mod item;
mod key;
mod overrides;
mod provider;
mod references;
mod shared;
mod validate;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

pub use item::{Item, SharedBlock, is_never_destroyed};
pub use key::{ItemKey, ItemKind};
pub use overrides::field_of;
pub use provider::{ProviderChoice, Requirement, implied_provider, provider_source};
pub use references::{Reference, Referent, iterator_of, names_in, occurrences};
pub use shared::{Modules, load_shared};
pub use validate::HELP as INVALID_HELP;

use super::syntax::ParsedFile;
use crate::base::problem::Problem;
use crate::base::source::{Place, Span};

#[derive(Clone, Debug, Default)]
pub struct ModuleConfig {
    pub items: Vec<Item>,
    /// Positions in `items`.
    index: IndexMap<ItemKey, usize, FxBuildHasher>,
    /// By the provider's local name.
    pub requirements: FxHashMap<SmolStr, Requirement>,
    pub imports: Vec<Import>,
    /// The addresses that `removed` blocks tell Terraform to forget, rather than destroy.
    pub forgotten: Vec<String>,
    /// The positions of the items that only an override file declares.
    pub overrides_without_base: Vec<usize>,
    pub has_backend: bool,
    /// It has `configuration_aliases`, so a caller supplies some of its providers.
    pub has_provider_slots: bool,
    /// It comes from a plan, which has no positions and hides some references.
    pub from_plan: bool,
    pub files: Vec<Arc<ParsedFile>>,
    /// The files that could not be read.
    pub unread: Vec<Problem>,
    /// What Terraform would refuse in the others.
    pub refused: Vec<Problem>,
}

/// An `import` block. The resource that it imports makes its references.
#[derive(Clone, Debug)]
pub struct Import {
    pub calls: Vec<ItemKey>,
    pub resource: ItemKey,
    pub references: Box<[Reference]>,
}

impl ModuleConfig {
    pub fn planned() -> Self {
        Self {
            from_plan: true,
            ..Self::default()
        }
    }

    pub fn find(&self, key: &ItemKey) -> Option<usize> {
        self.index.get(key).copied()
    }

    pub fn look_up(&self, key: ItemKey<&str>) -> Option<usize> {
        self.index.get(&key).copied()
    }

    pub fn reserve(&mut self, items: usize) {
        self.items.reserve_exact(items);
        self.index.reserve(items);
    }

    /// Adds nothing, and gives the item back, if its key is taken.
    pub fn add(&mut self, item: Item) -> Option<Item> {
        if self.find(&item.key).is_some() {
            return Some(item);
        }
        self.index.insert(item.key.clone(), self.items.len());
        self.items.push(item);
        None
    }

    pub fn of_kind(&self, kind: ItemKind) -> impl Iterator<Item = (usize, &Item)> {
        self.items
            .iter()
            .enumerate()
            .filter(move |(_, item)| item.key.kind == kind)
    }

    /// It has a backend or configures a provider, as a module that is meant for callers does not.
    pub fn is_applied(&self) -> bool {
        let mut providers = self.of_kind(ItemKind::Provider);
        self.has_backend || providers.any(|(_, provider)| provider.configures())
    }

    /// It has no resource and no module call. Roots often link to such files to share them.
    pub fn only_declares(&self) -> bool {
        let mut kinds = self.items.iter().map(|item| item.key.kind);
        !kinds.any(|kind| kind.is_resource() || kind == ItemKind::Call)
    }

    /// To be called once, after the last item is added.
    pub fn resolve(&mut self) {
        for index in 0..self.items.len() {
            let references = references::of_item(self, &self.items[index]);
            let item = &mut self.items[index];
            item.references = references;
            item.is_repeated = item.key.kind.may_repeat()
                && (item.argument("count").is_some() || item.argument("for_each").is_some());
        }
    }

    pub fn span(&self, span: Span) -> Option<Span> {
        (!self.from_plan).then_some(span)
    }

    pub fn place(&self, item: &Item) -> Option<Place> {
        self.span(item.at).map(Place::Span)
    }
}
