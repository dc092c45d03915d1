//! Places a few boxes one below the other, so that a picture fits a phone.
//!
//! An arrow between neighbours is straight. The others run down the sides, in one lane for each
//! stroke and target: the missing edges on the right, and the rest on the left.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::layout::{BOX_HEIGHT, LABEL_WIDTH, Layout, MARGIN, Point, Route};
use super::{Arrow, Picture, Role, Stroke, sketch};
use crate::graph;

/// From one box to the next. It is a whole number of dashes, so those of a shared lane coincide.
const PITCH: f64 = 80.0;
const LANE: f64 = 16.0;
/// Between the straight arrows of two neighbours.
const SPACING: f64 = 72.0;

pub fn lay_out(picture: &Picture, width: f64) -> Layout {
    let rows = rows(picture);
    let centres: Vec<_> = rows
        .iter()
        .map(|&row| (0.0, MARGIN + BOX_HEIGHT / 2.0 + row as f64 * PITCH))
        .collect();
    let arrows = &picture.arrows;
    let is_short = |arrow: &Arrow| rows[arrow.from].abs_diff(rows[arrow.to]) == 1;
    let lanes = lanes(arrows.iter().filter(|arrow| !is_short(arrow)), width);
    let lane_of = |arrow: &Arrow| lanes.get(&(Reverse(arrow.stroke), arrow.to)).copied();
    let gap_of = |arrow: &Arrow| rows[arrow.from].min(rows[arrow.to]);
    let route = |arrow: &Arrow| {
        let (from, to) = (centres[arrow.from].1, centres[arrow.to].1);
        if let Some(lane) = lane_of(arrow) {
            return around(from, to, lane, width);
        }
        let beside: Vec<_> = arrows
            .iter()
            .filter(|other| lane_of(other).is_none() && gap_of(other) == gap_of(arrow))
            .collect();
        let place = beside.iter().position(|other| *other == arrow).unwrap_or(0);
        let x = (place as f64 - (beside.len() - 1) as f64 / 2.0) * SPACING;
        straight(from, to, x)
    };
    let left = lanes.values().copied().fold(-width / 2.0, f64::min) - MARGIN;
    let right = lanes.values().copied().fold(width / 2.0, f64::max) + MARGIN;
    let height = (rows.len() as f64 - 1.0) * PITCH + BOX_HEIGHT + 2.0 * MARGIN;
    Layout {
        left,
        size: (right - left, height),
        routes: arrows.iter().map(route).collect(),
        centres,
    }
}

/// The row of each box. What waits stands above what it waits for, and the dependents come first.
fn rows(picture: &Picture) -> Vec<usize> {
    let boxes = &picture.boxes;
    let arrows = picture.arrows.iter();
    let downward = arrows.filter(|arrow| boxes[arrow.to].role != Role::Dependent);
    let sketch = sketch(boxes.len(), downward.map(|arrow| (arrow.from, arrow.to)));
    let depths = graph::reverse_waves(&sketch, |()| true, |_| true);
    let mut order: Vec<_> = (0..boxes.len()).collect();
    order.sort_by_key(|&index| depths[index]);
    let mut rows = vec![0; boxes.len()];
    for (row, index) in order.into_iter().enumerate() {
        rows[index] = row;
    }
    rows
}

/// Where each lane runs. Those with a label are nearest to the boxes.
fn lanes<'a>(
    arrows: impl Iterator<Item = &'a Arrow>,
    width: f64,
) -> BTreeMap<(Reverse<Stroke>, usize), f64> {
    let mut lanes: BTreeMap<_, _> = arrows
        .map(|arrow| ((Reverse(arrow.stroke), arrow.to), 0.0))
        .collect();
    let (mut left, mut right) = (-width / 2.0, width / 2.0);
    for ((Reverse(stroke), _), x) in &mut lanes {
        if *stroke == Stroke::Missing {
            right += LANE;
            *x = right;
        } else {
            left -= LANE;
            *x = left;
        }
    }
    lanes
}

/// `from` and `to` are the heights of the boxes' centres.
fn straight(from: f64, to: f64, x: f64) -> Route {
    let half = (BOX_HEIGHT / 2.0).copysign(to - from);
    Route {
        points: vec![(x, from + half), (x, to - half)],
        // It stands clear of the arrowhead.
        label: (x, from.midpoint(to) - 4f64.copysign(to - from)),
    }
}

fn around(from: f64, to: f64, lane: f64, width: f64) -> Route {
    let edge = (width / 2.0).copysign(lane);
    let along = |distance: f64| distance.copysign(to - from);
    // An arrow that leaves a box keeps apart from one that arrives there.
    let (start, end) = (from + along(8.0), to - along(8.0));
    let points: [Point; 6] = [
        (edge, start),
        (lane, start),
        (lane, start + along(LANE)),
        (lane, end - along(LANE)),
        (lane, end),
        (edge, end),
    ];
    let beside = lane - (LABEL_WIDTH / 2.0 + 3.0).copysign(lane);
    Route {
        points: points.into(),
        label: (beside, to - along(PITCH / 2.0)),
    }
}
