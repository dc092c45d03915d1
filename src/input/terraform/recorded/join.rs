//! Decides whether a directory holds the source that a plan or state was made from.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::entries::Entries;
use super::record::locate;
use crate::input::terraform::config::{Config, Item, Key, Kind, SharedBlock, Target, files};
use crate::input::terraform::syntax::Body;
use crate::input::terraform::tree::{Planned, Tree};
use crate::input::{Document, Problem, Reading, Workspace};

pub struct Joined {
    pub tree: Tree,
    /// The source declares exactly the plan's resources.
    pub is_exact: bool,
}

/// How the managed resources of the source and of the document compare.
struct Overlap {
    shared: usize,
    /// Those that only one side has.
    differing: BTreeSet<String>,
}

/// Source that the user names is used if it has anything in common with the document. The files beside it must match.
pub fn source_tree(
    workspace: &Workspace,
    document: &Document,
    source: Option<&Path>,
    planned: &Planned,
    entries: &Entries<'_>,
    reading: &mut Reading,
) -> Option<Joined> {
    let directory = source.unwrap_or(&document.directory);
    let name = workspace.sources.display(directory);
    let help = "give --source the directory that it was made from, or make it again";
    if files::list(directory).map_or(true, |files| files.is_empty()) {
        reading.unread.extend(source.map(|_| Problem::about(&name, "this directory holds no Terraform files", help)));
        return None;
    }
    let tree = Tree::load(workspace, directory, Arc::new(files::load(workspace, directory)), planned, true);
    let is_plan = !planned.is_empty();
    let Overlap { shared, differing } = if is_plan { with_plan(&tree, planned) } else { with_state(&tree, entries) };
    let Some(example) = differing.first() else {
        if let Some((from, to)) = newer_edge(&tree, planned) {
            let message = format!(
                "it predates the files in {name}, where {from} now waits for {to}; the files' order is audited"
            );
            reading.notices.push(Problem::about(&document.name, message, "plan again before you apply"));
        }
        return Some(Joined { tree, is_exact: true });
    };
    let is_used = if source.is_some() { shared > 0 } else { !is_plan && shared >= differing.len() };
    let outcome = if is_used { "both are used" } else { "it is audited without them" };
    let message = format!("its resources differ from those of the files in {name}, such as {example}; {outcome}");
    let problem = Problem::about(&document.name, message, help);
    if source.is_some() && !is_used {
        reading.unread.extend(tree.unread.iter().cloned().chain([problem]));
    } else {
        reading.notices.push(problem);
    }
    is_used.then_some(Joined { tree, is_exact: false })
}

fn with_plan(tree: &Tree, planned: &Planned) -> Overlap {
    let resources = |(address, config): (&String, &Arc<Config>)| {
        config.of_kind(Kind::Resource).map(|(_, item)| item.key.within(address)).collect::<Vec<_>>()
    };
    let written: BTreeSet<_> =
        tree.modules.iter().map(|it| (&it.facts.address, &it.config)).flat_map(resources).collect();
    let recorded: BTreeSet<_> = planned.iter().flat_map(resources).collect();
    let differing = written.symmetric_difference(&recorded).cloned().collect();
    Overlap { shared: written.intersection(&recorded).count(), differing }
}

/// A reference to a resource that the source has and the plan lacks, as after `fix --write`.
fn newer_edge(tree: &Tree, planned: &Planned) -> Option<(String, String)> {
    tree.modules.iter().find_map(|module| {
        let (address, written) = (&module.facts.address, &*module.config);
        let recorded = planned.get(address)?;
        // Offsets tell nothing in a block that is merged from override files.
        written.items.iter().filter(|item| matches!(item.block, SharedBlock::InFile(..))).find_map(|item| {
            let known: FxHashSet<_> =
                resources_of(recorded, recorded.items.get(recorded.find(&item.key)?)?).map(|(key, _)| key).collect();
            let is_new = |(key, at): &(&Key, usize)| !known.contains(key) && !is_lost_in_plans(&item.block.body, *at);
            resources_of(written, item).find(is_new).map(|(key, _)| (item.key.within(address), key.within(address)))
        })
    })
}

/// The managed resources that an item refers to, each with the offset of the reference.
fn resources_of<'a>(config: &'a Config, item: &'a Item) -> impl Iterator<Item = (&'a Key, usize)> {
    item.references.iter().filter_map(|reference| {
        let Target::Item(index) = reference.target else { return None };
        let key = &config.items.get(index)?.key;
        (key.kind == Kind::Resource).then_some((key, reference.span.start as usize))
    })
}

fn is_lost_in_plans(body: &Body, offset: usize) -> bool {
    const LOST: [&str; 5] = ["dynamic", "connection", "lifecycle", "precondition", "validation"];
    let around = body.blocks.iter().find(|block| block.braces.range().contains(&offset));
    around.is_some_and(|block| LOST.contains(&block.kind.as_str()) || is_lost_in_plans(&block.body, offset))
}

/// State lags behind the source as a matter of course, so only what the source lacks counts.
fn with_state(tree: &Tree, entries: &Entries<'_>) -> Overlap {
    let (mut shared, mut differing) = (BTreeSet::new(), BTreeSet::new());
    for entry in entries.list.iter().filter(|entry| entry.resource.kind == Kind::Resource) {
        let location = locate(tree, &entry.calls, &entry.resource);
        let is_declared = location.node.is_some() || tree.module(location.module).absence.is_some();
        if is_declared { &mut shared } else { &mut differing }.insert(entry.address());
    }
    Overlap { shared: shared.len(), differing }
}
