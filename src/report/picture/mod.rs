//! Boxes and arrows, written as DOT, Mermaid or SVG.

mod column;
mod layout;
mod svg;

use std::fmt::Write;

use petgraph::graph::DiGraph;

use crate::base::escape;
use crate::graph;
use crate::model::NodeId;

/// An arrow points from what waits to what it waits for.
#[derive(Debug, Default)]
pub struct Picture {
    pub boxes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

#[derive(Debug)]
pub struct Shape {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Dependent,
    Prerequisite,
    /// Something that the engine creates and destroys.
    Step,
    /// Something that only passes an order on, such as a provider block or a local.
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub stroke: Stroke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stroke {
    Declared,
    DestroyOnly,
    CreateOnly,
    Possible,
    /// The need that has no path.
    Missing,
    /// An edge that the fix adds.
    Added,
}

const RED: &str = "#cf222e";
const GREEN: &str = "#1a7f37";
const BLUE: &str = "#0969da";
const GREY: &str = "#6e7781";

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dependent => "dependent",
            Self::Prerequisite => "prerequisite",
            Self::Step => "step",
            Self::Link => "link",
        }
    }

    fn colour(self) -> &'static str {
        match self {
            Self::Dependent => RED,
            Self::Prerequisite => BLUE,
            Self::Step | Self::Link => GREY,
        }
    }
}

impl Stroke {
    fn label(self) -> Option<&'static str> {
        match self {
            Self::Declared => None,
            Self::DestroyOnly => Some("destroy"),
            Self::CreateOnly => Some("create"),
            Self::Possible => Some("possible"),
            Self::Missing => Some("missing"),
            Self::Added => Some("fix"),
        }
    }

    fn colour(self) -> &'static str {
        match self {
            Self::Missing => RED,
            Self::Added => GREEN,
            _ => GREY,
        }
    }

    fn is_dashed(self) -> bool {
        matches!(self, Self::Possible | Self::Missing)
    }
}

impl Picture {
    /// Leaves out each arrow that a longer path of declared ones already says. A cycle keeps all of
    /// its own.
    pub fn drop_implied_arrows(&mut self) {
        let declared = self
            .arrows
            .iter()
            .filter(|arrow| arrow.stroke == Stroke::Declared);
        let all = sketch(
            self.boxes.len(),
            declared.map(|arrow| (arrow.from, arrow.to)),
        );
        let below: Vec<_> = all
            .node_indices()
            .map(|node| graph::reachable(&all, node, |()| true))
            .collect();
        let leads = |from: NodeId, to: NodeId| below[from.index()].contains(&to);
        self.arrows.retain(|arrow| {
            let (from, to) = (NodeId::new(arrow.from), NodeId::new(arrow.to));
            !all.neighbors(from)
                .any(|via| leads(via, to) && !leads(via, from) && !leads(to, via))
        });
    }

    /// Names must be distinct.
    pub fn dot(&self) -> String {
        let names: Vec<_> = self
            .boxes
            .iter()
            .map(|shape| escape::dot(&shape.name))
            .collect();
        let mut out = String::from("digraph {\n  rankdir = \"LR\";\n");
        for (shape, name) in self.boxes.iter().zip(&names) {
            let _ = writeln!(
                out,
                "  \"{name}\" [shape = {}];",
                if shape.role == Role::Link {
                    "ellipse"
                } else {
                    "box"
                }
            );
        }
        for &Arrow { from, to, stroke } in &self.arrows {
            let style = if stroke.is_dashed() {
                "dashed"
            } else {
                "solid"
            };
            let attributes = stroke
                .label()
                .map(|label| format!(" [label = \"{label}\", style = {style}]"));
            let _ = writeln!(
                out,
                "  \"{}\" -> \"{}\"{};",
                names[from],
                names[to],
                attributes.unwrap_or_default()
            );
        }
        out + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let mut out = String::from("flowchart TB\n");
        for (index, shape) in self.boxes.iter().enumerate() {
            let (open, close) = if shape.role == Role::Link {
                ("([", "])")
            } else {
                ("[", "]")
            };
            let _ = writeln!(
                out,
                "  n{index}{open}\"{}\"{close}",
                escape::mermaid(&shape.name)
            );
            if shape.role.colour() != GREY {
                let _ = writeln!(
                    out,
                    "  style n{index} stroke:{},stroke-width:2px",
                    shape.role.colour()
                );
            }
        }
        for (index, &Arrow { from, to, stroke }) in self.arrows.iter().enumerate() {
            let line = if stroke.is_dashed() { "-.->" } else { "-->" };
            let label = stroke
                .label()
                .map(|label| format!("|{label}|"))
                .unwrap_or_default();
            let _ = writeln!(out, "  n{from} {line}{label} n{to}");
            if stroke.colour() != GREY {
                let _ = writeln!(
                    out,
                    "  linkStyle {index} stroke:{},stroke-width:2px",
                    stroke.colour()
                );
            }
        }
        out
    }
}

/// A graph whose nodes hold their own indices.
pub fn sketch(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> DiGraph<usize, ()> {
    let mut graph = DiGraph::new();
    for index in 0..nodes {
        graph.add_node(index);
    }
    graph.extend_with_edges(edges.map(|(from, to)| (NodeId::new(from), NodeId::new(to))));
    graph
}
