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
use super::recorded::Record;
use super::tree::{ROOT, Tree};
use super::variables::Variables;
use super::{is_library, start};
use crate::input::{Reading, Workspace};
use crate::model::{Instance, ModuleId, NodeId, Provider, Stack, Symbols};

/// A root from before the edits, in a form that another thread can use.
pub struct Unedited<'a> {
    tree: &'a Tree,
    instances: &'a [Instance],
    providers: &'a [Provider],
    symbols: Symbols,
    library: bool,
}

impl<'a> Unedited<'a> {
    pub fn new(tree: &'a Tree, stack: &'a Stack) -> Self {
        let Stack { instances, providers, symbols, library, .. } = stack;
        Self { tree, instances, providers, symbols: symbols.clone(), library: *library }
    }
}

/// `None` if the root has to be read as a whole.
pub fn read_edited(workspace: &Workspace, before: Unedited<'_>) -> Option<Reading> {
    let (tree, edited) = with_edits(workspace, before.tree)?;
    let (mut reading, variables) = (Reading::default(), Variables::read(workspace, &tree.directory));
    let library = Some(is_library(tree.config(ROOT), &variables)).filter(|&library| library == before.library)?;
    let mut builder = start(workspace, &tree, &variables, &mut reading);
    (builder.stack.library, builder.stack.symbols) = (library, before.symbols);
    let reached = reached(&builder, &edited);
    let inputs = Inputs { workspace, tree: &tree, variables: &variables, record: &Record::default(), library };
    let is_wanted = |node: NodeId| node.index() >= tree.item_count() || reached[node.index()];
    eval::deploy(inputs, &is_wanted, &mut builder, &mut reading);
    let mut stack = builder.finish();
    let expected = before.instances.iter().filter(|instance| is_wanted(instance.node));
    if !expected.eq(&stack.instances) || stack.providers != before.providers {
        return None;
    }
    stack.instances = before.instances.to_vec();
    Some(Reading { stack: Some(stack), ..reading })
}

/// The new tree, and its edited items by module and index.
fn with_edits(workspace: &Workspace, before: &Tree) -> Option<(Tree, Vec<(ModuleId, usize)>)> {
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
fn reached(builder: &Builder<'_>, edited: &[(ModuleId, usize)]) -> Vec<bool> {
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
