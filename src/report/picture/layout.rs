//! Places boxes and routes arrows, with dagre.

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, GraphLabel, LayoutOptions, NodeLabel};

use super::{Arrow, Picture};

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

pub fn lay_out(picture: &Picture, widths: &[u32]) -> Layout {
    let mut graph = Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: true,
    });
    for (index, &width) in widths.iter().enumerate() {
        let label = NodeLabel {
            width: width.into(),
            height: BOX_HEIGHT,
            ..NodeLabel::default()
        };
        graph.set_node(index.to_string(), Some(label));
    }
    for (index, &Arrow { from, to, stroke }) in picture.arrows.iter().enumerate() {
        let (width, height) = if stroke.label().is_some() {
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
    let route = |(index, &Arrow { from, to, .. }): (usize, &Arrow)| {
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
    let centres: Vec<_> = (0..widths.len()).map(centre).collect();
    let routes: Vec<_> = picture.arrows.iter().enumerate().map(route).collect();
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
