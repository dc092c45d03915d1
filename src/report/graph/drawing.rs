//! A stack's graph as a picture, within the size that each format can show.

use std::sync::Arc;

use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Waves;
use super::folding::{self, Boxes};
use crate::base::problem::Problem;
use crate::model::{Edge, NodeId, NodeKind, Phases, Stack};
use crate::report::nearby::is_step;
use crate::report::picture::{Arrow, Picture, Role, Shape, Stroke};
use crate::report::words;

/// Past this many boxes, a picture is hard to read, so it is simplified if it can be.
const READABLE_SVG_NODES: usize = 60;
/// Layout takes seconds at a few hundred nodes.
const MOST_SVG_NODES: usize = 300;
const MOST_SVG_EDGES: usize = 600;
/// Mermaid's defaults.
const MOST_MERMAID_EDGES: usize = 500;
const MOST_MERMAID_CHARACTERS: usize = 50_000;

pub struct Drawing<'a> {
    pub stack: &'a Stack,
    pub addresses: &'a [Arc<str>],
    pub shown: &'a FxHashSet<NodeId>,
    /// With these, only the edges of their phase are drawn, and names carry their wave.
    pub waves: Option<&'a Waves>,
}

impl Drawing<'_> {
    pub fn whole(&self) -> Picture {
        let boxes = self.shown.iter().map(|&node| (node, vec![node])).collect();
        self.picture(&boxes, |node| self.addresses[node.index()].to_string())
    }

    pub fn mermaid(&self) -> Result<String, Problem> {
        let write = |picture: Picture| {
            let text = picture.mermaid();
            let fits =
                picture.arrows.len() <= MOST_MERMAID_EDGES && text.len() <= MOST_MERMAID_CHARACTERS;
            fits.then_some(text)
        };
        let limit = format!(
            "Mermaid, which takes {MOST_MERMAID_EDGES} edges and \
             {MOST_MERMAID_CHARACTERS} characters"
        );
        let levels = folding::levels(self.stack, self.shown);
        self.pictures(&levels, MOST_MERMAID_CHARACTERS / 20)
            .find_map(write)
            .ok_or_else(|| self.refusal(&levels, &limit))
    }

    pub fn svg(&self) -> Result<String, Problem> {
        let write = |mut picture: Picture| {
            picture.drop_implied_arrows();
            let title = format!("The graph of {}", self.stack.root);
            (picture.arrows.len() <= MOST_SVG_EDGES).then(|| picture.svg(&title))
        };
        let limit =
            format!("an SVG, which takes {MOST_SVG_NODES} nodes and {MOST_SVG_EDGES} edges");
        let levels = folding::levels(self.stack, self.shown);
        let simplest = &levels[levels.len() - 1..];
        self.pictures(&levels, READABLE_SVG_NODES)
            .chain(self.pictures(simplest, MOST_SVG_NODES))
            .find_map(write)
            .ok_or_else(|| self.refusal(&levels, &limit))
    }

    /// Those of the levels that have few enough boxes, the most detailed first.
    fn pictures(&self, levels: &[Boxes], most_boxes: usize) -> impl Iterator<Item = Picture> {
        let name = |node: NodeId| match words::urn_parts(&self.stack.graph[node].address) {
            Some(_) => words::name(&self.stack.graph[node]),
            None => self.addresses[node.index()].to_string(),
        };
        let small = levels.iter().filter(move |it| it.len() <= most_boxes);
        small.map(move |boxes| self.picture(boxes, name))
    }

    fn refusal(&self, levels: &[Boxes], limit: &str) -> Problem {
        let fewest = levels.last().map_or(0, Boxes::len);
        let message = format!(
            "a graph of {} is too large for {limit}",
            words::count(fewest, "node")
        );
        let help = "draw a part with `--focus ADDRESS`, or use `--format dot`, and draw it with \
            Graphviz: `dot -Tsvg`";
        super::refusal(self.stack, message, help)
    }

    fn picture(&self, boxes: &Boxes, name: impl Fn(NodeId) -> String) -> Picture {
        let graph = &self.stack.graph;
        let mut boxes: Vec<_> = boxes.iter().collect();
        boxes.sort_by_key(|(node, _)| &self.addresses[node.index()]);
        let mut index = FxHashMap::default();
        for (position, (_, members)) in boxes.iter().enumerate() {
            index.extend(members.iter().map(|&member| (member, position)));
        }
        let waves = self.waves.iter().flat_map(|waves| &waves.nodes).zip(1..);
        let wave_of: FxHashMap<_, usize> = waves
            .flat_map(|(nodes, number)| nodes.iter().map(move |node| (node, number)))
            .collect();
        let shape = |&(node, members): &(&NodeId, &Vec<NodeId>)| {
            let steps = members.iter().filter(|&&it| is_step(&graph[it].kind));
            let is_resource = |it: &&NodeId| graph[**it].kind == NodeKind::Resource;
            let resources = steps.clone().filter(is_resource).count();
            let suffix = match wave_of.get(node) {
                Some(number) => format!(" (wave {number})"),
                None if members[..] == [*node] || resources == 0 => String::new(),
                None => format!(" ({})", words::count(resources, "resource")),
            };
            Shape {
                name: name(*node) + &suffix,
                role: match steps.count() {
                    0 => Role::Link,
                    _ => Role::Step,
                },
            }
        };
        let mut arrows: Vec<_> = boxes
            .iter()
            .enumerate()
            .flat_map(|(from, (_, members))| self.arrows(from, members, &index))
            .collect();
        arrows.sort_unstable();
        arrows.dedup_by_key(|arrow| (arrow.from, arrow.to));
        Picture {
            boxes: boxes.iter().map(shape).collect(),
            arrows,
        }
    }

    /// To the boxes that the members of one lead to, past the nodes that are left out. A path is as
    /// weak as its weakest edge.
    fn arrows(
        &self,
        from: usize,
        members: &[NodeId],
        index: &FxHashMap<NodeId, usize>,
    ) -> Vec<Arrow> {
        let phase = self.waves.map_or(Phases::Both, |waves| waves.phase);
        let mut arrows = Vec::new();
        let mut seen = FxHashSet::default();
        let mut todo: Vec<_> = members.iter().map(|&it| (it, Stroke::Declared)).collect();
        while let Some((node, so_far)) = todo.pop() {
            let edges = self.stack.graph.edges(node);
            for edge in edges.filter(|edge| edge.weight().phases.overlaps(phase)) {
                let target = edge.target();
                let stroke = so_far.max(stroke(edge.weight()));
                match index.get(&target) {
                    // The order within a folded module is no cycle.
                    Some(&to) if to == from && members.len() > 1 => {}
                    Some(&to) => arrows.push(Arrow { from, to, stroke }),
                    None if self.shown.contains(&target) && seen.insert((target, stroke as u8)) => {
                        todo.push((target, stroke));
                    }
                    None => {}
                }
            }
        }
        arrows
    }
}

fn stroke(edge: &Edge) -> Stroke {
    match (edge.gap, edge.phases) {
        (Some(_), _) => Stroke::Possible,
        (None, Phases::Both) => Stroke::Declared,
        (None, Phases::Create) => Stroke::CreateOnly,
        (None, Phases::Destroy) => Stroke::DestroyOnly,
    }
}
