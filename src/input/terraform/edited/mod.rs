//! Reads a root again with trial edits in place, and evaluates only what the edits can reach.
//!
//! The graph is built anew. If every block that the edits reach still deploys the same objects, the rest does too,
//! and the earlier instances are taken over. Any other outcome, or a new block, calls for a whole reading.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use petgraph::Direction::Incoming;
use rustc_hash::FxHashMap;

use super::eval::{self, Inputs};
use super::graph::Builder;
use super::tree::Tree;
use super::{Declared, read_source};
use crate::input::{Reading, Target, Workspace};
use crate::model::{Instance, ModuleId, NodeId, Provider, Stack, Symbols};

/// A root from before the edits, in a form that another thread can use.
pub struct Unedited<'a> {
    declared: &'a Declared,
    instances: &'a [Instance],
    providers: &'a [Provider],
    symbols: Symbols,
    library: bool,
}

impl<'a> Unedited<'a> {
    pub fn new(declared: &'a Declared, stack: &'a Stack) -> Self {
        let Stack { instances, providers, symbols, library, .. } = stack;
        Self { declared, instances, providers, symbols: symbols.clone(), library: *library }
    }

    fn confirm(
        self,
        edited: &[Spot],
        inputs: Inputs<'_>,
        mut builder: Builder<'_>,
        mut reading: Reading,
    ) -> Option<Reading> {
        builder.stack.symbols = self.symbols;
        let (reached, items) = (reached(&builder, edited), inputs.tree.item_count());
        // Only the nodes of items are sure to keep their numbers.
        let is_wanted = |node: NodeId| node.index() >= items || reached[node.index()];
        eval::deploy(inputs, &is_wanted, &mut builder, &mut reading);
        let mut stack = builder.finish();
        let expected = self.instances.iter().filter(|instance| is_wanted(instance.node));
        if !expected.eq(&stack.instances) || stack.providers != self.providers || stack.library != self.library {
            return None;
        }
        stack.instances = self.instances.to_vec();
        Some(Reading { stack: Some(stack), ..reading })
    }
}

/// An item, by its module and its index there.
type Spot = (ModuleId, usize);

/// `None` if the target has to be read as a whole.
pub fn read_edited(workspace: &Workspace, target: &Target, before: Unedited<'_>) -> Option<Reading> {
    let declared = before.declared;
    let (tree, edited) = with_edits(workspace, &declared.tree)?;
    let confirm = |inputs: Inputs<'_>, builder: Builder<'_>, reading| before.confirm(&edited, inputs, builder, reading);
    match (&declared.layers, target) {
        (Some(layers), Target::Recorded { document, .. }) => layers.read_over(workspace, document, &tree, confirm)?,
        _ => read_source(workspace, &tree, confirm),
    }
}

/// The new tree, and its edited items.
fn with_edits(workspace: &Workspace, before: &Tree) -> Option<(Tree, Vec<Spot>)> {
    let (mut tree, mut edited, mut by_config) = (before.clone(), Vec::new(), FxHashMap::default());
    for (id, module) in before.ids().zip(&mut tree.modules) {
        let (config, indexes) = match by_config.entry(Arc::as_ptr(&module.config)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(module.config.edited(&workspace.sources)?),
        };
        module.config = config.clone();
        edited.extend(indexes.iter().map(|&index| (id, index)));
    }
    Some((tree, edited))
}

/// For each node, whether it is edited or waits for something that is. A value only travels along edges.
fn reached(builder: &Builder<'_>, edited: &[Spot]) -> Vec<bool> {
    let (tree, graph) = (builder.tree, &builder.stack.graph);
    // A call's arguments go to what is inside the module.
    let entries = edited.iter().filter_map(|&(module, index)| builder.entry(tree.child(module, index)?));
    let mut todo: Vec<_> = edited.iter().map(|&(module, index)| tree.node(module, index)).chain(entries).collect();
    let mut reached = vec![false; graph.node_count()];
    while let Some(node) = todo.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            todo.extend(graph.neighbors_directed(node, Incoming));
        }
    }
    reached
}

#[cfg(test)]
mod tests;
