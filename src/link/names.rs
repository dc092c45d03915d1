//! Turns a root's names into ones that other roots can compare.

use rustc_hash::FxHashMap;

use super::paths;
use crate::finding::{OutputOf, SharedName, StateRef};
use crate::model::{Name, NodeId, Object, Origin, Stack, StateAddress, SymbolId, Value};

/// The attributes under which data sources hold another root's outputs.
const OUTPUT_HOLDERS: [&str; 3] = ["outputs.", "values.", "nonsensitive_values."];

pub struct Names<'a> {
    pub stack: &'a Stack,
    /// What each instance of a data source reads, by its block.
    reads: FxHashMap<NodeId, Vec<(&'a Name, StateAddress)>>,
}

impl<'a> Names<'a> {
    pub fn new(stack: &'a Stack) -> Self {
        let mut reads: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for instance in &stack.instances {
            for object in instance.objects.iter() {
                if let Object::StateRead(address) = object {
                    let read = (&instance.key, located(stack, address));
                    reads.entry(instance.node).or_default().push(read);
                }
            }
        }
        Self { stack, reads }
    }

    pub fn reads(&self) -> Vec<(NodeId, StateAddress)> {
        let mut all = Vec::new();
        for (&node, reads) in &self.reads {
            all.extend(reads.iter().map(|(_, address)| (node, address.clone())));
        }
        all.sort_by_key(|&(node, _)| node);
        all
    }

    /// `None` if the name has a part that only this root could know.
    pub fn text(&self, name: &Name) -> Option<Name> {
        let mut text = name.raw().to_owned();
        for symbol in name.symbols() {
            let output = self.output(symbol)?;
            // Equal outputs give equal text, and no real name holds a NUL.
            let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &output);
            text = text.replace(Name::symbol(symbol).raw(), &format!("\0{hash:x}\0"));
        }
        Some(text.into())
    }

    /// As `text`, but a name that is one output stays that, so that it can be looked up.
    pub fn shared(&self, name: &Name) -> Option<SharedName> {
        match name.as_symbol().and_then(|_| self.only_output(name)) {
            Some(output) => Some(SharedName::Output(output)),
            None => self.text(name).map(SharedName::Text),
        }
    }

    /// The output that a name is computed from, if nothing else about it is unknown.
    pub fn only_output(&self, name: &Name) -> Option<OutputOf> {
        let parts = self.stack.symbols.ingredients(&Value::text(name.clone()));
        let mut symbols = parts.iter().filter_map(|part| match part {
            Value::Unknown(symbol) => Some(*symbol),
            _ => None,
        });
        let first = symbols.next()?;
        symbols.next().is_none().then(|| self.output(first))?
    }

    fn output(&self, symbol: SymbolId) -> Option<OutputOf> {
        match &*self.stack.symbols.origin(symbol)? {
            Origin::Attribute { node, key, path } => {
                let address = match (&self.reads.get(node)?[..], key) {
                    ([(_, only)], _) => only,
                    (reads, Some(key)) => &reads.iter().find(|(own, _)| *own == key)?.1,
                    (_, None) => return None,
                };
                // Terraform 0.11 has the outputs as attributes of their own.
                let held = OUTPUT_HOLDERS.iter().find_map(|it| path.strip_prefix(it));
                let mut parts = address.store.iter().map(|(_, it)| it).chain([&address.key]);
                let is_known = parts.all(|part| part.symbols().next().is_none());
                (is_known && !path.is_empty()).then(|| OutputOf {
                    state: StateRef::Stored(address.clone()),
                    path: held.unwrap_or(path).into(),
                })
            }
            Origin::Output { root, path } if !path.is_empty() => Some(OutputOf {
                state: StateRef::Unit(root.clone()),
                path: path.clone(),
            }),
            _ => None,
        }
    }
}

/// The address with a local file's path spelled the same from every root.
pub fn located(stack: &Stack, address: &StateAddress) -> StateAddress {
    if address.backend == StateAddress::LOCAL {
        StateAddress::local(paths::from_root(stack, &address.key))
    } else {
        address.clone()
    }
}
