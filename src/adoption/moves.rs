//! The addresses that blocks had before `moved` blocks renamed them.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::configuration_files;
use crate::address::without_keys;
use crate::input::Workspace;
use crate::input::terraform::syntax::{Block, ExprKind, Step};
use crate::model::Stack;

/// Moving a module into itself would otherwise give a block ever longer former addresses.
const MOST_FORMER_ADDRESSES: usize = 64;

/// From each new address to the old ones, without instance keys.
#[derive(Default)]
pub struct Moves(FxHashMap<String, Vec<String>>);

impl Moves {
    pub fn of(workspace: &Workspace, stack: &Stack) -> Self {
        let mut moves = Self::default();
        let mut by_directory = FxHashMap::default();
        for module in &stack.modules {
            let Some(directory) = &module.directory else { continue };
            let prefix = if module.address.is_empty() { String::new() } else { format!("{}.", module.address) };
            for (from, to) in by_directory.entry(directory).or_insert_with(|| declared(workspace, directory)).iter() {
                moves.0.entry(format!("{prefix}{to}")).or_default().push(format!("{prefix}{from}"));
            }
        }
        moves
    }

    /// The address itself, then those that it had before, through any chain of moved resources and modules.
    pub fn history(&self, address: &str) -> Vec<String> {
        let mut history = vec![address.to_owned()];
        let mut next = 0;
        while let Some(address) = history.get(next).filter(|_| history.len() < MOST_FORMER_ADDRESSES).cloned() {
            for end in address.match_indices('.').map(|(at, _)| at).chain([address.len()]) {
                let (moved, rest) = address.split_at(end);
                for former in self.0.get(moved).into_iter().flatten().map(|from| format!("{from}{rest}")) {
                    if !history.contains(&former) {
                        history.push(former);
                    }
                }
            }
            next += 1;
        }
        history
    }
}

/// `from` and `to` of each `moved` block of a module. The reader has already reported files that are broken.
fn declared(workspace: &Workspace, directory: &Path) -> Vec<(String, String)> {
    let mut moves = Vec::new();
    for path in configuration_files(directory) {
        if let Ok(file) = workspace.sources.read(&path)
            && file.text.contains("moved")
            && let Ok(parsed) = workspace.parser.configuration(&file)
        {
            let ends = |block| Some((endpoint(block, "from")?, endpoint(block, "to")?));
            moves.extend(parsed.body.blocks_of("moved").filter_map(ends));
        }
    }
    moves.sort();
    moves.dedup();
    moves
}

fn endpoint(block: &Block, name: &str) -> Option<String> {
    match &block.body.attribute(name)?.value.kind {
        ExprKind::Text(address) => Some(without_keys(address)),
        ExprKind::Path(first, steps) => {
            let names =
                steps.iter().filter_map(|step| if let Step::Attribute(name) = step { Some(name) } else { None });
            Some(names.fold(first.to_string(), |address, name| format!("{address}.{name}")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(pairs: &[(&str, &str)]) -> Moves {
        Moves(pairs.iter().map(|&(from, to)| (to.to_owned(), vec![from.to_owned()])).collect())
    }

    #[test]
    fn moves_of_modules_and_resources_chain() {
        let moves = moves(&[("module.old", "module.new"), ("a.first", "module.old.a.second")]);
        assert_eq!(moves.history("module.new.a.second"), ["module.new.a.second", "module.old.a.second", "a.first"]);
        assert_eq!(moves.history("module.newer.a.second"), ["module.newer.a.second"]);
    }

    #[test]
    fn a_module_moved_out_of_itself_has_a_finite_history() {
        assert_eq!(moves(&[("module.a.module.b", "module.a")]).history("module.a.x.y").len(), MOST_FORMER_ADDRESSES);
    }
}
