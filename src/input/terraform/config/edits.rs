//! A module with trial edits in place. What the edits leave alone is not read again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Config, Item, Kind, SharedBlock, decode};
use crate::input::terraform::syntax::{Block, Expr, changed_blocks};
use crate::source::Sources;

impl Config {
    /// The module as the overlay of `sources` has it, and the indexes of the items that differ. Each item keeps its
    /// old place. `None` if more has changed than the insides of items.
    pub fn edited(self: &Arc<Self>, sources: &Sources) -> Option<(Arc<Self>, Vec<usize>)> {
        let mut changed = FxHashMap::default();
        for (old, new) in self.files.iter().filter_map(|old| Some((old, sources.replacement(&old.source)?))) {
            for (index, block) in changed_blocks(old, new)? {
                if !declares_the_same(old.body.blocks.get(index)?, &block) {
                    return None;
                }
                changed.insert((old.source.id, index), (SharedBlock::from(block), false));
            }
        }
        if changed.is_empty() {
            return Some((self.clone(), Vec::new()));
        }
        let (mut config, mut indexes) = (Self::clone(self), Vec::new());
        for (index, item) in self.items.iter().enumerate() {
            let SharedBlock::InFile(file, at) = &item.block else { continue };
            let Some((block, is_used)) = changed.get_mut(&(file.source.id, *at)) else { continue };
            *is_used = true;
            let mut item = Item { block: block.clone(), ..item.clone() };
            item.take(self.facts_of(&item, &mut Vec::new()));
            item.provider = self.provider_of(&item);
            config.items[index] = item;
            indexes.push(index);
        }
        // A block that is no item, or is merged with an override, has effects that only a whole reading works out.
        changed.values().all(|&(_, is_used)| is_used).then_some((Arc::new(config), indexes))
    }
}

/// Whether two blocks yield the same items, and call the same module.
fn declares_the_same(old: &Block, new: &Block) -> bool {
    let text =
        |block: &'_ Block, name| block.body.attribute(name).and_then(|it| Expr::as_text(&it.value)).map(str::to_owned);
    match decode::key_of(old) {
        Some(key)
            if key.kind == Kind::Call && ["source", "version"].iter().any(|it| text(old, it) != text(new, it)) =>
        {
            false
        }
        Some(key) => decode::key_of(new) == Some(key),
        None => {
            let names = |block: &Block| block.body.attributes.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
            old.kind == new.kind && names(old) == names(new)
        }
    }
}
