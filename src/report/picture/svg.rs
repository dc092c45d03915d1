//! A picture as SVG. Its attributes make it readable alone, and its classes let a page restyle it.

use std::fmt::Write;

use super::layout::{BOX_HEIGHT, LABEL_HEIGHT, LABEL_WIDTH, Layout, Point, Route};
use super::{Picture, Role, Shape, Stroke, column, layout};
use crate::base::escape;

const MOST_CHARACTERS: usize = 36;
/// Leaves room for the labels between two boxes of a column.
const NARROWEST_COLUMN: u32 = 240;
const ARROWHEAD: f64 = 8.0;

impl Picture {
    /// `description` is for those who cannot see it.
    pub fn svg(&self, description: &str) -> String {
        let widths = self.widths();
        self.draw(description, &layout::lay_out(self, &widths), &widths)
    }

    /// As `svg`, with the boxes in one column. It suits a few.
    pub fn narrow_svg(&self, description: &str) -> String {
        let width = self.widths().into_iter().fold(NARROWEST_COLUMN, u32::max);
        let layout = column::lay_out(self, width.into());
        self.draw(description, &layout, &vec![width; self.boxes.len()])
    }

    fn widths(&self) -> Vec<u32> {
        let boxes = self.boxes.iter();
        boxes.map(|shape| width(&caption(&shape.name))).collect()
    }

    fn draw(&self, description: &str, layout: &Layout, widths: &[u32]) -> String {
        let (left, width, height) = (layout.left, layout.size.0.max(1.0), layout.size.1.max(1.0));
        let mut out = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{left:.0} 0 {width:.0} \
             {height:.0}\" width=\"{width:.0}\" \
             height=\"{height:.0}\" role=\"img\" aria-label=\"{}\" \
             font-family=\"monospace\" font-size=\"12\" \
             text-anchor=\"middle\">\n<rect class=\"backdrop\" x=\"{left:.0}\" \
             width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
            escape::html(description),
        );
        for (arrow, route) in self.arrows.iter().zip(&layout.routes) {
            write_arrow(&mut out, arrow.stroke, route);
        }
        for (index, shape) in self.boxes.iter().enumerate() {
            write_box(
                &mut out,
                shape,
                &caption(&shape.name),
                widths[index].into(),
                layout.centres[index],
            );
        }
        out + "</svg>\n"
    }
}

/// Two lines: the kind of thing, and its own name.
fn caption(name: &str) -> [String; 2] {
    let name = escape::line(name);
    let split = name.find([' ', '"']).or_else(|| name.rfind(['.', '/']));
    let (kind, own) = split.map_or(("", &*name), |at| (&name[..at], &name[at + 1..]));
    [kind, own.trim_matches(['"', '(', ')'])].map(|line| {
        match line.chars().count().saturating_sub(MOST_CHARACTERS) {
            0 => line.to_owned(),
            excess => std::iter::once('…')
                .chain(line.chars().skip(excess + 1))
                .collect(),
        }
    })
}

/// Widths come in steps, so that most boxes are alike.
fn width(caption: &[String; 2]) -> u32 {
    let characters = caption
        .iter()
        .map(|line| line.chars().count())
        .max()
        .unwrap_or(0)
        .max(12);
    characters.next_multiple_of(4) as u32 * 73 / 10 + 20
}

fn write_box(
    out: &mut String,
    shape: &Shape,
    [kind, own]: &[String; 2],
    width: f64,
    (x, y): Point,
) {
    let (left, top) = (x - width / 2.0, y - BOX_HEIGHT / 2.0);
    let radius = if shape.role == Role::Link {
        BOX_HEIGHT / 2.0
    } else {
        6.0
    };
    let _ = writeln!(
        out,
        "<g class=\"box {}\"><title>{}</title><rect x=\"{left:.0}\" y=\"{top:.0}\" \
         width=\"{width}\" \
         height=\"{BOX_HEIGHT}\" rx=\"{radius}\" fill=\"#fff\" stroke=\"{}\"/><text \
         class=\"kind\" x=\"{x:.0}\" \
         y=\"{:.0}\">{}</text><text x=\"{x:.0}\" y=\"{:.0}\" font-weight=\"bold\">{}</text></g>",
        shape.role.name(),
        escape::html(&shape.name),
        shape.role.colour(),
        y - 4.0,
        escape::html(kind),
        y + if kind.is_empty() { 4.0 } else { 13.0 },
        escape::html(own),
    );
}

fn write_arrow(out: &mut String, stroke: Stroke, route: &Route) {
    let [.., before, tip] = route.points[..] else {
        return;
    };
    let (colour, class) = (stroke.colour(), stroke.label().unwrap_or("declared"));
    let dashes = if stroke.is_dashed() {
        " stroke-dasharray=\"6 4\""
    } else {
        ""
    };
    let _ = write!(
        out,
        "<g class=\"arrow {class}\" color=\"{colour}\" fill=\"currentColor\"><path \
         d=\"{}\" fill=\"none\" \
         stroke=\"currentColor\"{dashes}/><polygon points=\"{}\"/>",
        curve(&route.points),
        arrowhead(before, tip),
    );
    if let Some(label) = stroke.label() {
        let (x, y) = route.label;
        let (left, top) = (x - LABEL_WIDTH / 2.0, y - LABEL_HEIGHT / 2.0);
        let _ = write!(
            out,
            "<rect x=\"{left:.0}\" y=\"{top:.0}\" width=\"{LABEL_WIDTH}\" \
             height=\"{LABEL_HEIGHT}\" fill=\"#fff\"/>\
             <text x=\"{x:.0}\" y=\"{:.0}\">{label}</text>",
            y + 4.0,
        );
    }
    out.push_str("</g>\n");
}

/// A line through the ends that rounds off the points between them.
fn curve(points: &[Point]) -> String {
    let mut path = String::new();
    for (index, &(x, y)) in points.iter().enumerate() {
        let _ = match points.get(index + 1) {
            _ if index == 0 => write!(path, "M{x:.0} {y:.0}"),
            Some(next) if index + 2 == points.len() => {
                write!(path, "Q{x:.0} {y:.0} {:.0} {:.0}", next.0, next.1)
            }
            Some(next) => write!(
                path,
                "Q{x:.0} {y:.0} {:.0} {:.0}",
                x.midpoint(next.0),
                y.midpoint(next.1)
            ),
            None => write!(path, "L{x:.0} {y:.0}"),
        };
    }
    path
}

fn arrowhead(from: Point, (x, y): Point) -> String {
    let length = ((x - from.0).powi(2) + (y - from.1).powi(2))
        .sqrt()
        .max(1.0);
    let (along_x, along_y) = (
        (x - from.0) / length * ARROWHEAD,
        (y - from.1) / length * ARROWHEAD,
    );
    let corner = |side: f64| {
        format!(
            "{:.0},{:.0}",
            x - along_x + side * along_y,
            y - along_y - side * along_x
        )
    };
    format!("{x:.0},{y:.0} {} {}", corner(0.5), corner(-0.5))
}
