//! The addresses that blocks had before `moved` blocks renamed them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::configuration_files;
use crate::base::address::without_keys;
use crate::engines::Workspace;
use crate::engines::terraform::syntax::{Block, ExprKind, Step};
use crate::model::Stack;

/// Moving a module into itself would otherwise give a block ever longer former addresses.
const MOST_FORMER_ADDRESSES: usize = 64;

#[derive(Default)]
pub struct Moves {
    /// From each new address to the old ones, without instance keys.
    former: FxHashMap<String, Vec<String>>,
    /// The addresses that `removed` blocks tell Terraform to forget, and not to destroy.
    forgotten: FxHashSet<String>,
    /// Both ends of the `moved` blocks that name an instance key, without the keys.
    rekeyed: FxHashSet<String>,
    /// The addresses at which a history ends.
    settled: FxHashSet<Arc<str>>,
}

impl Moves {
    pub fn of(workspace: &Workspace, stack: &Stack) -> Self {
        let mut moves = Self::default();
        let mut by_directory = FxHashMap::default();
        for module in &stack.modules {
            let Some(directory) = &module.directory else {
                continue;
            };
            let prefix = if module.address.is_empty() {
                String::new()
            } else {
                format!("{}.", module.address)
            };
            let declared = by_directory
                .entry(directory)
                .or_insert_with(|| declared(workspace, directory));
            let forgotten = declared.forgotten.iter();
            moves
                .forgotten
                .extend(forgotten.map(|from| format!("{prefix}{from}")));
            let rekeyed = declared.rekeyed.iter();
            moves
                .rekeyed
                .extend(rekeyed.map(|end| format!("{prefix}{end}")));
            for (from, to) in &declared.moved {
                moves
                    .former
                    .entry(format!("{prefix}{to}"))
                    .or_default()
                    .push(format!("{prefix}{from}"));
            }
        }
        moves
    }

    /// A block that `old` already had is compared with itself, and not with one that gave it an
    /// instance long ago.
    pub fn back_to(self, old: &Stack) -> Self {
        Self {
            settled: old
                .graph
                .node_weights()
                .map(|node| node.address.clone())
                .collect(),
            ..self
        }
    }

    /// Whether a block, or a module around it, leaves state without being destroyed.
    pub fn forgets(&self, address: &str) -> bool {
        is_within(&self.forgotten, address)
    }

    /// Whether a `moved` block may have given other keys to the instances of today's block.
    pub fn rekeys(&self, address: &str) -> bool {
        let history = self.history(address);
        history.iter().any(|it| is_within(&self.rekeyed, it))
    }

    /// The addresses that `moved` blocks lead to.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        self.former.keys().map(String::as_str)
    }

    /// The address itself, then those that it had before, through any chain of moved resources and
    /// modules.
    pub fn history(&self, address: &str) -> Vec<String> {
        let mut history = vec![address.to_owned()];
        let mut next = 0;
        while history.len() < MOST_FORMER_ADDRESSES
            && let Some(address) = history.get(next).cloned()
        {
            next += 1;
            if self.settled.contains(address.as_str()) {
                continue;
            }
            for end in address
                .match_indices('.')
                .map(|(at, _)| at)
                .chain([address.len()])
            {
                let (moved, rest) = address.split_at(end);
                for former in self
                    .former
                    .get(moved)
                    .into_iter()
                    .flatten()
                    .map(|from| format!("{from}{rest}"))
                {
                    if !history.contains(&former) {
                        history.push(former);
                    }
                }
            }
        }
        history
    }
}

/// Whether an address, or that of a module around it, is one of `addresses`.
pub fn is_within(addresses: &FxHashSet<String>, address: &str) -> bool {
    let modules = address.match_indices('.').map(|(at, _)| &address[..at]);
    modules.chain([address]).any(|it| addresses.contains(it))
}

/// What the `moved` and `removed` blocks of a module say.
#[derive(Default)]
struct Declared {
    /// `from` and `to`.
    moved: Vec<(String, String)>,
    rekeyed: Vec<String>,
    forgotten: Vec<String>,
}

/// The reader has already reported files that are broken.
fn declared(workspace: &Workspace, directory: &Path) -> Declared {
    let mut declared = Declared::default();
    for path in configuration_files(directory) {
        // The word is also the end of `removed`.
        if let Ok(file) = workspace.sources.read(&path)
            && file.text.contains("moved")
            && let Ok(parsed) = workspace.parser.configuration(&file)
        {
            let ends = |block| Some((endpoint(block, "from")?, endpoint(block, "to")?));
            let moved = parsed.body.blocks_of("moved");
            declared.moved.extend(moved.filter_map(ends));
            let keyed = parsed.body.blocks_of("moved").filter(|it| names_a_key(it));
            let rekeyed = keyed.filter_map(ends).flat_map(|(from, to)| [from, to]);
            declared.rekeyed.extend(rekeyed);
            let removed = parsed.body.blocks_of("removed").filter(|it| spares(it));
            let forgotten = removed.filter_map(|block| endpoint(block, "from"));
            declared.forgotten.extend(forgotten);
        }
    }
    declared.moved.sort();
    declared.moved.dedup();
    declared
}

/// In doubt it does, since OpenTofu forgets where no `lifecycle` says otherwise.
fn spares(removed: &Block) -> bool {
    let mut lifecycles = removed.body.blocks_of("lifecycle");
    let destroy = lifecycles.find_map(|it| it.body.attribute("destroy"));
    destroy.and_then(|it| it.value.as_bool()) != Some(true)
}

fn names_a_key(moved: &Block) -> bool {
    let mut ends = ["from", "to"]
        .into_iter()
        .filter_map(|it| moved.body.attribute(it));
    ends.any(|end| match &end.value.kind {
        ExprKind::Text(address) => address.contains('['),
        ExprKind::Path(_, steps) => steps.iter().any(|it| matches!(it, Step::Index(_))),
        _ => false,
    })
}

fn endpoint(block: &Block, name: &str) -> Option<String> {
    match &block.body.attribute(name)?.value.kind {
        ExprKind::Text(address) => Some(without_keys(address)),
        ExprKind::Path(first, steps) => {
            let names = steps.iter().filter_map(|step| {
                if let Step::Attribute(name) = step {
                    Some(name)
                } else {
                    None
                }
            });
            Some(names.fold(first.to_string(), |address, name| {
                format!("{address}.{name}")
            }))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(pairs: &[(&str, &str)]) -> Moves {
        let former = pairs
            .iter()
            .map(|&(from, to)| (to.to_owned(), vec![from.to_owned()]))
            .collect();
        Moves {
            former,
            ..Moves::default()
        }
    }

    #[test]
    fn moves_of_modules_and_resources_chain() {
        let moves = moves(&[
            ("module.old", "module.new"),
            ("a.first", "module.old.a.second"),
        ]);
        assert_eq!(
            moves.history("module.new.a.second"),
            ["module.new.a.second", "module.old.a.second", "a.first"]
        );
        assert_eq!(
            moves.history("module.newer.a.second"),
            ["module.newer.a.second"]
        );
    }

    #[test]
    fn a_module_moved_out_of_itself_has_a_finite_history() {
        assert_eq!(
            moves(&[("module.a.module.b", "module.a")])
                .history("module.a.x.y")
                .len(),
            MOST_FORMER_ADDRESSES
        );
    }
}
