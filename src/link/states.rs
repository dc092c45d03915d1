//! Finds the root whose state an address names.

use rustc_hash::FxHashMap;

use super::names::located;
use crate::model::{Backend, Match, Name, NodeId, Stack, StateAddress};

#[derive(Default)]
pub struct Owners {
    by_key: FxHashMap<Name, Vec<(StateAddress, NodeId)>>,
    /// The roots whose workspaces are told by how their names start.
    by_start: FxHashMap<Name, Vec<(StateAddress, NodeId)>>,
}

impl Owners {
    pub fn add(&mut self, stack: &Stack, root: NodeId) {
        let (index, address) = match &stack.states.backend {
            Backend::At(address) => (&mut self.by_key, located(stack, address)),
            Backend::Workspaces(address) => (&mut self.by_start, address.clone()),
            _ => return,
        };
        if address.key.known().is_some() {
            let owners = index.entry(address.key.clone()).or_default();
            if !owners.contains(&(address.clone(), root)) {
                owners.push((address, root));
            }
        }
    }

    /// `None` if no root fits, or several do.
    pub fn of(&self, read: &StateAddress) -> Option<NodeId> {
        let the_only = |candidates: &mut dyn Iterator<Item = &(StateAddress, NodeId)>| {
            let mut fitting = candidates.filter(|(own, _)| own.may_share_store(read));
            let &(_, first) = fitting.next()?;
            fitting.all(|&(_, root)| root == first).then_some(first)
        };
        let key = &read.key;
        let by_key = if key.known().is_some() {
            the_only(&mut self.by_key.get(key).into_iter().flatten())
        } else if key.prefix().is_empty() && key.suffix().is_empty() {
            None
        } else {
            let may_be = |(own, _): &(&Name, _)| own.compare(key) != Match::Different;
            the_only(&mut self.by_key.iter().filter(may_be).flat_map(|(_, it)| it))
        };
        by_key.or_else(|| {
            // The longest start wins, so that `cluster-services-prod` is no workspace of `cluster`.
            let known = key.prefix();
            let is_separator = |letter: char| !letter.is_alphanumeric();
            let ends = known.match_indices(is_separator);
            let ends = ends.flat_map(|(at, separator)| [at, at + separator.len()]);
            let whole = key.known().map(str::len);
            let mut starts = ends.chain(whole).rev().map(|end| &known[..end]);
            let owners = starts.find_map(|start| self.by_start.get(&Name::from(start)))?;
            the_only(&mut owners.iter())
        })
    }
}
