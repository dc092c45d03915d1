//! The units that a unit follows, and cycles among them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::config::Config;
use super::reader::Reader;
use super::site::{Site, real};
use super::{outline, stacks};
use crate::base::problem::Problem;
use crate::base::source::{Place, Span};
use crate::engines::Workspace;
use crate::engines::terraform::config::files;
use crate::model::{GapKind, UnitEdge, Value};

/// How many units of a cycle a message names.
const MAX_SHOWN: usize = 12;

#[derive(Default)]
pub struct Edges {
    pub after: Vec<UnitEdge>,
    pub has_unknown: bool,
    seen: FxHashSet<PathBuf>,
}

/// The directory that a dependency's path names. The path may be that of the unit's file.
pub fn unit_at(from: &Path, path: &str) -> PathBuf {
    let path = from.join(path);
    let is_file = path.extension().is_some_and(|it| it == "hcl") && !path.is_dir();
    real(path.parent().filter(|_| is_file).unwrap_or(&path))
}

pub fn edges(reader: &Reader<'_>, config: &Config) -> Edges {
    let mut edges = Edges {
        has_unknown: config.is_partial,
        ..Edges::default()
    };
    for settings in config.dependencies.values() {
        let is_enabled = settings.get("enabled").and_then(|it| it.value.as_bool());
        if let Some(path) = settings.get("config_path")
            && is_enabled != Some(false)
        {
            edges.add(reader, &path.value, path.at);
        }
    }
    for paths in &config.paths {
        for path in paths.value.items() {
            edges.add(reader, path, paths.at);
        }
        if !matches!(&paths.value, Value::List(list) if !list.open) {
            edges.add_unknown(reader, paths.at);
        }
    }
    edges
}

impl Edges {
    fn add(&mut self, reader: &Reader<'_>, path: &Value, at: Span) {
        let workspace = reader.workspace;
        let Some(path) = path.as_str().filter(|path| !path.is_empty()) else {
            return self.add_unknown(reader, at);
        };
        let directory = unit_at(&reader.site.directory, path);
        let units = if let Some(units) = stacks::units_below(workspace, &directory) {
            units
        } else if Site::is_declared(workspace, &directory) {
            vec![directory]
        } else {
            let message = format!("the dependency {} is missing", reader.show(&directory));
            let help = "correct the path: it must lead to a directory with a terragrunt.hcl";
            return reader.refuse(at, &message, help);
        };
        for directory in units {
            if self.seen.insert(directory.clone()) {
                let place = Place::Span(at);
                self.after.push(UnitEdge { directory, place });
            }
        }
    }

    fn add_unknown(&mut self, reader: &Reader<'_>, at: Span) {
        self.has_unknown = true;
        let remedy = "Write the path so that it needs no command and no environment variable \
            without a default.";
        reader.gap(
            GapKind::UnknownValue,
            at,
            "the path of a dependency",
            remedy,
        );
    }
}

/// The units that can be reached and are not done, each after those that it leads to. Those of a
/// cycle share a group, and every other has its own.
pub fn groups(
    starts: Vec<PathBuf>,
    is_done: impl Fn(&Path) -> bool,
    next: impl Fn(&Path) -> Vec<PathBuf>,
) -> Vec<Vec<PathBuf>> {
    let mut units: IndexSet<_> = starts.into_iter().filter(|it| !is_done(it)).collect();
    let mut graph = DiGraph::<(), ()>::new();
    let mut pairs = Vec::new();
    while let Some(unit) = units.get_index(graph.node_count()) {
        let followed = next(unit).into_iter().filter(|it| !is_done(it));
        let node = graph.add_node(());
        pairs.extend(followed.map(|it| (node, NodeIndex::new(units.insert_full(it).0))));
    }
    graph.extend_with_edges(pairs);
    let group = |nodes: Vec<NodeIndex>| nodes.iter().map(|it| units[it.index()].clone()).collect();
    let found = petgraph::algo::kosaraju_scc(&graph);
    found.into_iter().map(group).collect()
}

/// All the units that wait for each other get the same problem, so that it is said once.
pub fn cycle_around(workspace: &Workspace, unit: &Path) -> Option<Problem> {
    let known = &workspace.modules.units.cycles;
    let next = |unit: &Path| {
        let edges = after(workspace, unit).into_iter();
        edges.map(|edge| edge.directory).collect()
    };
    for group in groups(vec![unit.to_owned()], |it| known.has(it), next) {
        let cycle = describe_cycle(workspace, &group);
        known.set(group, cycle);
    }
    known.get(unit)?
}

fn after(workspace: &Workspace, unit: &Path) -> Vec<UnitEdge> {
    let outline = outline::of(workspace, unit);
    outline.map(|it| it.after.clone()).unwrap_or_default()
}

/// The shortest cycle through the first unit of a group.
fn describe_cycle(workspace: &Workspace, group: &[PathBuf]) -> Option<Problem> {
    let members: FxHashSet<_> = group.iter().collect();
    let first = group.iter().min()?;
    let mut reached_from = FxHashMap::default();
    let mut todo = VecDeque::from([first.clone()]);
    while !reached_from.contains_key(first) {
        let unit = todo.pop_front()?;
        for edge in after(workspace, &unit) {
            if members.contains(&edge.directory) && !reached_from.contains_key(&edge.directory) {
                todo.push_back(edge.directory.clone());
                reached_from.insert(edge.directory, (unit.clone(), edge.place));
            }
        }
    }
    let sources = &workspace.sources;
    let mut names = vec![sources.display(first)];
    let (mut unit, mut place) = reached_from.get(first)?.clone();
    while unit != *first {
        names.push(sources.display(&unit));
        (unit, place) = reached_from.get(&unit)?.clone();
    }
    names.push(sources.display(first));
    names.reverse();
    if names.len() > MAX_SHOWN {
        names.splice(MAX_SHOWN - 1..names.len() - 1, ["…".to_owned()]);
    }
    let Place::Span(at) = place else {
        return None;
    };
    let message = format!(
        "units depend on each other in a cycle: {}",
        names.join(" -> ")
    );
    let help = "remove one of these dependencies";
    Some(files::problem_at(
        &sources.file(at.file),
        at,
        &message,
        help,
    ))
}
