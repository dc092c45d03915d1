//! Reads a root again with trial edits in place, and evaluates only what the edits can reach.
//!
//! The graph is built anew. If every block that the edits reach still deploys the same objects, the rest does too,
//! and the earlier instances are taken over. Any other outcome, or a new block, calls for a whole reading.

use std::path::Path;
use std::sync::Arc;

use petgraph::Direction::Incoming;
use petgraph::graph::DiGraph;

use super::config::{SharedBlock, files};
use super::eval::{self, Inputs};
use super::graph::Builder;
use super::recorded::Record;
use super::tree::{Planned, ROOT, Tree};
use super::variables::Variables;
use super::{is_library, start};
use crate::input::{Reading, Workspace};
use crate::model::{Edge, Instance, Node, NodeId, Provider, Stack, Symbols};

/// A stack from before the edits, in a form that another thread can use.
pub struct Unedited<'a> {
    graph: &'a DiGraph<Node, Edge>,
    instances: &'a [Instance],
    providers: &'a [Provider],
    symbols: Symbols,
    library: bool,
}

impl<'a> Unedited<'a> {
    pub fn of(stack: &'a Stack) -> Self {
        let Stack { graph, instances, providers, symbols, library, .. } = stack;
        Self { graph, instances, providers, symbols: symbols.clone(), library: *library }
    }
}

/// `None` if the root has to be read as a whole.
pub fn read_edited(workspace: &Workspace, directory: &Path, before: Unedited<'_>) -> Option<Reading> {
    let tree = Tree::load(workspace, directory, Arc::new(files::load(workspace, directory)), &Planned::default(), true);
    let (mut reading, variables) = (Reading::default(), Variables::read(workspace, directory));
    let library = is_library(tree.config(ROOT), &variables);
    let mut builder = start(workspace, &tree, &variables, &mut reading);
    // Symbols name items by their nodes.
    let same_items = addresses(&builder.stack.graph, &tree).eq(addresses(before.graph, &tree));
    if !same_items || library != before.library {
        return None;
    }
    (builder.stack.library, builder.stack.symbols) = (library, before.symbols);
    let reached = reached(&builder);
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

fn addresses<'a>(graph: &'a DiGraph<Node, Edge>, tree: &Tree) -> impl Iterator<Item = &'a str> {
    graph.node_weights().take(tree.item_count()).map(|node| &*node.address)
}

/// For each node, whether it is edited or waits for something that is. A value only travels along edges.
fn reached(builder: &Builder<'_>) -> Vec<bool> {
    let (tree, graph) = (builder.tree, &builder.stack.graph);
    let mut todo = Vec::new();
    for module in tree.ids() {
        for (index, _) in tree.config(module).items.iter().enumerate().filter(|(_, item)| may_differ(&item.block)) {
            todo.push(tree.node(module, index));
            // A call's arguments go to what is inside the module.
            todo.extend(tree.child(module, index).and_then(|child| builder.entry(child)));
        }
    }
    let mut reached = vec![false; graph.node_count()];
    while let Some(node) = todo.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            todo.extend(graph.neighbors_directed(node, Incoming));
        }
    }
    reached
}

fn may_differ(block: &SharedBlock) -> bool {
    match block {
        SharedBlock::InFile(file, index) => file.edited_blocks.contains(index),
        SharedBlock::Made(_) => true,
    }
}
