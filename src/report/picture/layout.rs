//! Places boxes and routes arrows, with dagre.

use std::sync::Arc;

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel};
use rustc_hash::FxHashMap;

use super::Picture;

pub const BOX_HEIGHT: f64 = 44.0;
pub const LABEL_WIDTH: f64 = 58.0;
pub const LABEL_HEIGHT: f64 = 18.0;
pub const MARGIN: f64 = 8.0;

pub type Point = (f64, f64);

pub struct Layout {
    pub left: f64,
    pub size: Point,
    pub centres: Vec<Point>,
    pub routes: Vec<Route>,
}

pub struct Route {
    pub points: Vec<Point>,
    pub label: Point,
}

/// All that a layout depends on: the width of each box, and each arrow's ends and whether it has a
/// label.
#[derive(PartialEq, Eq, Hash)]
struct Outline {
    widths: Vec<u32>,
    arrows: Vec<(usize, usize, bool)>,
}

/// Layout is the slow part of a picture, and the findings of one run share few outlines.
#[derive(Default)]
pub struct Layouts(FxHashMap<Outline, Arc<Layout>>);

impl Layouts {
    pub(super) fn of(&mut self, picture: &Picture, widths: &[u32]) -> Arc<Layout> {
        let arrows = picture
            .arrows
            .iter()
            .map(|arrow| (arrow.from, arrow.to, arrow.stroke.label().is_some()));
        let outline = Outline {
            widths: widths.to_vec(),
            arrows: arrows.collect(),
        };
        self.0
            .entry(outline)
            .or_insert_with_key(|outline| Arc::new(lay_out(outline)))
            .clone()
    }

    /// How many layouts were worked out.
    pub fn spent(&self) -> usize {
        self.0.len()
    }
}

fn lay_out(outline: &Outline) -> Layout {
    let mut graph = Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: true,
    });
    for (index, &width) in outline.widths.iter().enumerate() {
        let label = NodeLabel {
            width: width.into(),
            height: BOX_HEIGHT,
            ..NodeLabel::default()
        };
        graph.set_node(index.to_string(), Some(label));
    }
    for (index, &(from, to, is_labelled)) in outline.arrows.iter().enumerate() {
        let (width, height) = if is_labelled {
            (LABEL_WIDTH, LABEL_HEIGHT)
        } else {
            (0.0, 0.0)
        };
        let label = EdgeLabel {
            width,
            height,
            labelpos: dagre::layout::types::LabelPos::Center,
            ..EdgeLabel::default()
        };
        graph.set_edge(
            from.to_string(),
            to.to_string(),
            Some(label),
            Some(&index.to_string()),
        );
    }
    let options = LayoutOptions {
        nodesep: 18.0,
        edgesep: 14.0,
        ranksep: 44.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..Default::default()
    };
    dagre::layout(&mut graph, Some(options));
    let centre = |index: usize| {
        graph
            .node(&index.to_string())
            .and_then(|node| node.x.zip(node.y))
            .unwrap_or_default()
    };
    let route = |(index, &(from, to, _)): (usize, &(usize, usize, bool))| {
        let edge = graph.edge(&from.to_string(), &to.to_string(), Some(&index.to_string()));
        Route {
            points: edge
                .iter()
                .flat_map(|edge| &edge.points)
                .map(|point| (point.x, point.y))
                .collect(),
            label: edge.and_then(|edge| edge.x.zip(edge.y)).unwrap_or_default(),
        }
    };
    let centres: Vec<_> = (0..outline.widths.len()).map(centre).collect();
    let routes: Vec<_> = outline.arrows.iter().enumerate().map(route).collect();
    // The size that dagre gives holds the boxes, but not the arrows that pass outside them.
    let size = graph
        .graph_label::<GraphLabel>()
        .map(|label| (label.width, label.height))
        .unwrap_or_default();
    let across = || {
        routes
            .iter()
            .flat_map(|route| &route.points)
            .map(|point| point.0)
    };
    let left = across().fold(MARGIN, f64::min) - MARGIN;
    let right = across().fold(size.0 - MARGIN, f64::max) + MARGIN;
    Layout {
        left,
        size: (right - left, size.1),
        centres,
        routes,
    }
}
