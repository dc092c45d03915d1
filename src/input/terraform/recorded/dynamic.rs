//! Finds `dynamic` blocks, which a plan leaves out of its configuration, by the blocks that they make.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::entries::Entries;
use super::json::tree;

#[derive(Default)]
pub struct DynamicBlocks<'a> {
    /// By block address, the `after_unknown` of each instance. It lists every nested block, and is small.
    shapes: FxHashMap<String, Vec<&'a RawValue>>,
    /// The addresses of the resources that have one.
    owners: FxHashSet<String>,
}

impl<'a> DynamicBlocks<'a> {
    pub fn new(entries: &Entries<'a>) -> Self {
        let mut found = Self::default();
        for entry in &entries.list {
            if let Some(shape) = entry.values.unknown.filter(|shape| shape.get().contains('[')) {
                found.shapes.entry(entry.address()).or_default().push(shape);
            }
        }
        found
    }

    pub fn into_owners(self) -> FxHashSet<String> {
        self.owners
    }

    pub fn inspect(&mut self, address: String, expressions: &Json) {
        let shapes = self.shapes.remove(&address).unwrap_or_default();
        if shapes.into_iter().any(|shape| has_unwritten_block(&tree(Some(shape)), expressions)) {
            self.owners.insert(address);
        }
    }
}

fn has_unwritten_block(shape: &Json, expressions: &Json) -> bool {
    shape.as_object().into_iter().flatten().any(|(name, value)| {
        let planned = || value.as_array().into_iter().flatten().filter(|item| item.is_object());
        let written = match &expressions[name] {
            Json::Array(blocks) => blocks.as_slice(),
            Json::Null => &[],
            _ => return false,
        };
        let is_written = |block| written.iter().any(|written| !has_unwritten_block(block, written));
        planned().count() > written.len() || !planned().all(is_written)
    })
}
