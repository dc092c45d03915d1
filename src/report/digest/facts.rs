//! The few lines that the short form says about one finding.

use serde::Serialize;

use super::bundles::Standing;
use crate::report::evidence::Evidence;
use crate::report::wire::{Group, Verdict};
use crate::report::{Contents, words};

/// How many dependents and causes are named.
const FEW: usize = 3;
const MOST_HOPS: usize = 30;

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Fact {
    pub label: String,
    /// In prose, backticks mark code. Otherwise each line is to be printed as it is.
    pub is_prose: bool,
    pub lines: Vec<String>,
}

impl Fact {
    pub fn prose(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            is_prose: true,
            lines: vec![text.into()],
        }
    }

    fn verbatim(label: &str, lines: impl Iterator<Item = impl Into<String>>) -> Self {
        Self {
            label: label.into(),
            is_prose: false,
            lines: lines.map(Into::into).collect(),
        }
    }
}

pub fn of(contents: &Contents, index: usize, standing: Standing) -> Vec<Fact> {
    let group = &contents.shown()[index];
    let mut facts = match standing {
        Standing::SameLack => vec![subject(group)],
        _ => explanation(group, &contents.evidence[index], standing),
    };
    let has_many_roots = contents.document.summary.roots > 1;
    facts.extend(present([
        ("root", root(group, has_many_roots)),
        ("environments", words::environments(&group.environments)),
    ]));
    for cause in group.causes.iter().take(FEW) {
        let at = cause.location.as_ref().map(|at| format!(" ({at})"));
        let text = format!("{}{}", cause.message, at.unwrap_or_default());
        facts.push(Fact::prose("cause", text));
    }
    facts.retain(|fact| fact.lines.iter().any(|line| !line.is_empty()));
    facts
}

/// All that a finding adds to an earlier one that lacks the same prerequisite.
pub fn subject(group: &Group) -> Fact {
    let is_in_title = group.verdict == Verdict::Other;
    Fact::prose("needs", if is_in_title { "" } else { &group.subject })
}

fn explanation(group: &Group, evidence: &Evidence, standing: Standing) -> Vec<Fact> {
    let dependents = evidence.dependents.iter();
    let races: Vec<_> = dependents
        .filter_map(|dependent| dependent.race.map(Into::into))
        .collect();
    let mut facts = present([
        ("needs", needs(group)),
        ("other end", other_end(group)),
        ("also", (standing == Standing::First).then(|| others(group))),
        ("why", Some(group.why.clone())),
        ("order", Some(words::fates(&races))),
    ]);
    // The error says what happens in fewer words.
    facts.push(match &group.error_text {
        Some(text) => Fact::verbatim("you would see", text.lines()),
        None => Fact::prose("effect", &group.consequence),
    });
    facts.extend(trail(group));
    facts
}

fn present<const N: usize>(texts: [(&str, Option<String>); N]) -> Vec<Fact> {
    let texts = texts.into_iter();
    texts
        .filter_map(|(label, text)| Some(Fact::prose(label, text?)))
        .collect()
}

/// The title names the prerequisite. This says what it is, where, and when it matters.
fn needs(group: &Group) -> Option<String> {
    let prerequisite = group.prerequisite.as_ref()?;
    if group.verdict == Verdict::Other {
        return None;
    }
    let at = prerequisite.location.as_ref().map(|at| format!(" ({at})"));
    let when = words::when(group.phases.0);
    Some(format!(
        "{}{}, {when}",
        group.subject,
        at.unwrap_or_default()
    ))
}

/// Where the prerequisite is, if `needs` does not say.
fn other_end(group: &Group) -> Option<String> {
    let prerequisite = group.prerequisite.as_ref()?;
    (group.verdict == Verdict::Other).then(|| words::located(prerequisite))
}

/// The dependents after the first.
fn others(group: &Group) -> String {
    let others = &group.dependents[1..];
    let names: Vec<_> = others.iter().map(|end| end.name.as_str()).collect();
    match others {
        [only] => words::located(only),
        _ => words::list(&names, words::fitting(&names, 1).min(FEW)),
    }
}

/// A root is named where the path of the file does not tell it.
fn root(group: &Group, has_many_roots: bool) -> Option<String> {
    let root = group.roots.first()?;
    let location = group.dependents[0].location.as_ref();
    let directory = location.map(|at| at.path.rsplit_once('/').map_or(".", |it| it.0));
    let is_plain = !has_many_roots || directory == Some(&**root);
    words::reach(group).or_else(|| (!is_plain).then(|| root.to_string()))
}

/// A cycle hop by hop, or the provider through which a pair is ordered.
fn trail(group: &Group) -> Option<Fact> {
    let (first, rest) = group.trail.split_first()?;
    if rest.is_empty() && first.address != group.dependents[0].address {
        return Some(Fact::prose("through", words::located(first)));
    }
    let mut hops: Vec<_> = rest.iter().take(MOST_HOPS).map(words::located).collect();
    if let more @ 1.. = rest.len() - hops.len() {
        hops.push(format!("{more} more, of which the last"));
    }
    let hops = hops.iter().chain([&first.name]);
    let hops = hops.map(|hop| format!("waits for {hop}"));
    let lines = std::iter::once(words::located(first)).chain(hops);
    Some(Fact::verbatim("cycle", lines))
}
