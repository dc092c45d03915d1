//! Takes apart a baseline that a merge left with conflicts.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Common,
    Ours,
    Base,
    Theirs,
}

/// Each marker, with the part that it opens.
const MARKERS: [(&str, Part); 4] = [
    ("<<<<<<<", Part::Ours),
    ("|||||||", Part::Base),
    ("=======", Part::Theirs),
    (">>>>>>>", Part::Common),
];

fn opened_by(line: &str) -> Option<Part> {
    let found = MARKERS.iter().find(|(marker, _)| line.starts_with(marker));
    found.map(|&(_, part)| part)
}

pub fn is_marker(line: &str) -> bool {
    opened_by(line).is_some()
}

/// The text as each side of the merge has it. Without a conflict, the text itself.
pub fn sides(text: &str) -> Vec<String> {
    if text.lines().any(is_marker) {
        vec![side(text, Part::Ours), side(text, Part::Theirs)]
    } else {
        vec![text.to_owned()]
    }
}

/// The other lines are left empty, so that an error names the right one.
fn side(text: &str, wanted: Part) -> String {
    let mut part = Part::Common;
    let mut kept = String::new();
    for line in text.lines() {
        match opened_by(line) {
            Some(opened) => part = opened,
            None if part == Part::Common || part == wanted => kept.push_str(line),
            None => {}
        }
        kept.push('\n');
    }
    kept
}
