//! What a plan says of single instances: what is replaced and why, and which reads it puts off.

use serde_json::Value as Json;

use super::entries::ResourceEntry;
use super::json::{Action, Raw, ResourceChange, tree};
use super::record::{Record, RecordedInstance, item_of};
use super::values::{Sensitivity, Values};
use crate::engines::terraform::config::{ItemKey, ItemKind, field_of, names_in, occurrences};
use crate::engines::terraform::graph::Builder;
use crate::engines::terraform::syntax::Body;
use crate::model::{Change, ForcedReplacement, LateRead, NodeId};

/// What only few of a plan's entries have.
pub enum Detail<'a> {
    Replacement {
        before: Values<'a>,
        /// The paths of the arguments that force it.
        paths: Raw<'a>,
    },
    LateRead(LateRead),
}

impl<'a> Detail<'a> {
    pub fn of(resource: &ResourceChange<'a>, change: Change) -> Option<Self> {
        let planned = &resource.change;
        if change.replaces {
            let sensitive = Sensitivity::Mask(planned.before_sensitive);
            // A replacement that is asked for happens whatever the arguments are.
            let is_forced = matches!(
                &*resource.action_reason,
                "" | "replace_because_cannot_update"
            );
            return Some(Self::Replacement {
                before: Values::new(planned.before, None, sensitive),
                paths: if is_forced {
                    planned.replace_paths
                } else {
                    None
                },
            });
        }
        if !planned.actions.contains(&Action::Read) {
            return None;
        }
        // Before Terraform 1.2, a plan gives no reason.
        Some(Self::LateRead(match &*resource.action_reason {
            "" | "read_because_dependency_pending" => LateRead::DependencyPending,
            _ => LateRead::ArgumentUnknown,
        }))
    }
}

/// `record` has one instance for each entry, in the same order.
pub fn note<'a>(builder: &mut Builder<'_>, entries: &[ResourceEntry<'a>], record: &mut Record<'a>) {
    let is_destructive = entries
        .iter()
        .any(|entry| entry.change.deletes || entry.change.replaces);
    for (entry, instance) in entries.iter().zip(&record.instances) {
        let node = instance.node;
        let mut is_renewed = entry.change.creates;
        match entry.detail.as_deref() {
            Some(&Detail::LateRead(why)) => {
                builder.stack.plan.late_reads.insert(node, why);
            }
            Some(&Detail::Replacement { before, paths }) => {
                if before.known.is_some() {
                    record.former.push(RecordedInstance {
                        key: instance.key.clone(),
                        resource: instance.resource.clone(),
                        values: before,
                        ..*instance
                    });
                }
                let forced = forced_by_unknowns(builder, node, &entry.values, &tree(paths));
                is_renewed = forced.is_empty();
                builder.stack.plan.forced.extend(forced);
            }
            None => {}
        }
        if is_destructive {
            let plan = &mut builder.stack.plan;
            plan.changes
                .insert((node, instance.key.clone()), entry.change);
            if is_renewed {
                plan.renewing.insert(builder.stack.graph[node].module);
            }
        }
    }
}

/// One for each path. Empty if a known value forces the replacement too.
fn forced_by_unknowns(
    builder: &Builder<'_>,
    node: NodeId,
    values: &Values<'_>,
    paths: &Json,
) -> Vec<ForcedReplacement> {
    let unknown = tree(values.unknown);
    let paths = paths.as_array().into_iter().flatten();
    let forced = paths.map(|path| {
        let path = path.as_array()?;
        if !is_unknown_at(&unknown, path) {
            return None;
        }
        trace(builder, node, path)
    });
    forced.collect::<Option<_>>().unwrap_or_default()
}

fn is_unknown_at(mask: &Json, path: &[Json]) -> bool {
    let place = path.iter().fold(mask, |mask, step| match step {
        _ if *mask == true => mask,
        Json::String(name) => &mask[name],
        Json::Number(index) => &mask[index.as_u64().unwrap_or_default() as usize],
        _ => mask,
    });
    super::masks::has_mark(place)
}

/// Finds what the argument at a path refers to.
fn trace(builder: &Builder<'_>, node: NodeId, path: &[Json]) -> Option<ForcedReplacement> {
    let (tree, graph) = (builder.tree, &builder.stack.graph);
    let module = graph[node].module;
    let item = item_of(tree, module, node)?;
    let names: Vec<_> = path.iter().filter_map(Json::as_str).collect();
    let mut keys = Vec::new();
    let depth = collect_names(&item.block.body, &names, &mut keys);
    // The argument may take its value from `each.value`.
    keys.extend(item.argument("for_each").into_iter().flat_map(names_in));

    let mut forced = ForcedReplacement {
        node,
        // What follows the argument's own name may be a key of the user's.
        argument: names.get(..depth.max(1))?.join("."),
        sources: Vec::new(),
        reads_hidden_local: false,
    };
    for key in keys {
        let Some(index) = tree.config(module).find(&key) else {
            forced.reads_hidden_local |= key.kind == ItemKind::Local;
            continue;
        };
        let named = tree.node(module, index);
        let child = tree.child(module, index);
        let is_named = |&it: &NodeId| it == named || Some(graph[it].module) == child;
        forced
            .sources
            .extend(graph.neighbors(node).filter(is_named));
    }
    Some(forced)
}

/// Adds what is named at a path. Returns how many of its names are those of blocks and arguments.
fn collect_names(body: &Body, path: &[&str], keys: &mut Vec<ItemKey>) -> usize {
    let Some((&name, rest)) = path.split_first() else {
        keys.extend(occurrences(body).into_iter().map(|(key, _)| key));
        return 0;
    };
    if let Some(attribute) = body.attribute(name) {
        keys.extend(names_in(&attribute.value));
        return 1;
    }
    let mut depth = 0;
    for block in body.blocks.iter().filter(|block| field_of(block) == name) {
        let rest = if block.kind == "dynamic" { &[] } else { rest };
        depth = depth.max(1 + collect_names(&block.body, rest, keys));
    }
    depth
}
