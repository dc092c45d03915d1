//! The answer of `impact`, as text and as version 1 of its JSON. Add fields; never rename one.

use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::Arc;

use serde::Serialize;

use crate::Severity;
use crate::base::escape;
use crate::base::source::Sources;
use crate::finding::{Hazard, is_undetermined};
use crate::judge::Impact;
use crate::model::{NodeId, Stack};
use crate::report::wire::{self, Location};
use crate::report::{group, words};
use crate::rules::cascade::{Loss, Tie};

const ONE_ROOT: &str =
    "Only this root or stack was searched. What rests on it from another is not listed.";

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    root: &'a str,
    address: &'a str,
    /// How far the search went.
    searched: &'static str,
    /// Nothing in the input hides an edge or a resource.
    complete: bool,
    waits: Vec<Entry<Waits>>,
    needs_without_waiting: Vec<Entry<Needs>>,
    goes_with_it: Vec<Entry<Goes>>,
    stranded: Vec<Entry<Stranded>>,
}

#[derive(Serialize)]
struct Entry<T> {
    address: Arc<str>,
    kind: &'static str,
    location: Option<Location>,
    #[serde(flatten)]
    detail: T,
    #[serde(skip)]
    name: String,
}

#[derive(Serialize)]
struct Waits {
    direct: bool,
}

#[derive(Serialize)]
struct Needs {
    rule: &'static str,
    severity: Severity,
    verdict: wire::Verdict,
    needs: String,
}

#[derive(Serialize)]
struct Goes {
    certain: bool,
    lives_in: String,
    through: Option<Arc<str>>,
}

#[derive(Serialize)]
struct Stranded {
    rule: &'static str,
    needs: String,
}

pub(crate) fn impact_as_json(
    sources: &Sources,
    stack: &Stack,
    subject: NodeId,
    impact: &Impact,
) -> String {
    wire::json(&Document::new(sources, stack, subject, impact))
}

pub(crate) fn impact_as_text(
    sources: &Sources,
    stack: &Stack,
    subject: NodeId,
    impact: &Impact,
) -> String {
    let document = Document::new(sources, stack, subject, impact);
    let name = words::name(&stack.graph[subject]);
    let mut out = format!("What rests on {}\n", escape::line(&name));
    section(&mut out, "Waits for it", &document.waits, |it| {
        (if it.direct { "" } else { "through others" }).to_owned()
    });
    let unordered = &document.needs_without_waiting;
    section(&mut out, "Needs it without waiting", unordered, |it| {
        let doubt = match it.verdict {
            wire::Verdict::Undetermined => ", unless the input hides a path",
            _ => "",
        };
        format!("[{}] needs {}{doubt}", it.rule, it.needs)
    });
    section(
        &mut out,
        "Would be deleted with it",
        &document.goes_with_it,
        |it| {
            let through = it.through.as_ref().map(|address| format!(" {address}"));
            let doubt = if it.certain {
                ""
            } else {
                ", but not for certain"
            };
            format!("with {}{}{doubt}", it.lives_in, through.unwrap_or_default())
        },
    );
    section(
        &mut out,
        "Would be left without it",
        &document.stranded,
        |it| format!("[{}] needs {}", it.rule, it.needs),
    );
    let _ = writeln!(out, "\n{ONE_ROOT}");
    if !document.complete {
        out.push_str("The input hides some edges or resources, so more may rest on it.\n");
    }
    out
}

fn section<T>(out: &mut String, title: &str, entries: &[Entry<T>], detail: impl Fn(&T) -> String) {
    if entries.is_empty() {
        let _ = writeln!(out, "\n{title}: nothing");
        return;
    }
    let _ = writeln!(out, "\n{title}: {}", entries.len());
    for entry in entries {
        let at = entry.location.as_ref().map(|at| format!("  ({at})"));
        let line = format!(
            "  {}{}  {}",
            entry.name,
            at.unwrap_or_default(),
            detail(&entry.detail)
        );
        let _ = writeln!(out, "{}", escape::line(line.trim_end()));
    }
}

impl<T> Entry<T> {
    fn new(sources: &Sources, stack: &Stack, node: NodeId, detail: T) -> Self {
        let block = &stack.graph[node];
        Self {
            address: block.address.clone(),
            kind: super::json::kind(&block.kind),
            location: group::place(&stack.graph, node).map(|place| Location::of(sources, place)),
            detail,
            name: words::name(block),
        }
    }
}

impl<'a> Document<'a> {
    fn new(sources: &Sources, stack: &'a Stack, subject: NodeId, impact: &Impact) -> Self {
        let address = |node: NodeId| &stack.graph[node].address;
        let mut waiting: Vec<_> = impact.waiting.iter().collect();
        waiting.sort_by_key(|it| (!it.is_direct, address(it.node)));
        let waits = waiting.into_iter().map(|it| {
            let direct = it.is_direct;
            Entry::new(sources, stack, it.node, Waits { direct })
        });

        let mut unordered: Vec<_> = impact.unordered.iter().collect();
        unordered.sort_by_key(|it| {
            (
                is_undetermined(it),
                Reverse(it.severity),
                address(it.dependent),
            )
        });
        let needs = |hazard: &Hazard| {
            let detail = Needs {
                rule: hazard.rule.id,
                severity: hazard.severity,
                verdict: hazard.verdict.into(),
                needs: hazard.explanation.subject.clone(),
            };
            Entry::new(sources, stack, hazard.dependent, detail)
        };

        // A block that is lost is listed once, with its gravest loss.
        let mut losses: Vec<&Loss> = impact.losses.iter().collect();
        let is_need = |loss: &Loss| matches!(loss.tie, Tie::Needs { .. });
        losses.sort_by_key(|it| {
            (
                address(it.kept.node),
                it.kept.node,
                is_need(it),
                Reverse(it.level),
            )
        });
        losses.dedup_by_key(|it| it.kept.node);
        let (mut goes_with_it, mut stranded) = (Vec::new(), Vec::new());
        for loss in losses {
            let (node, object) = (loss.kept.node, loss.tie.object());
            match &loss.tie {
                Tie::LivesIn { through, .. } => {
                    let detail = Goes {
                        certain: loss.level == Severity::Error,
                        lives_in: object,
                        through: through.as_ref().map(|it| address(it.node).clone()),
                    };
                    goes_with_it.push(Entry::new(sources, stack, node, detail));
                }
                Tie::Needs { rule, .. } => {
                    let detail = Stranded {
                        rule: rule.id,
                        needs: object,
                    };
                    stranded.push(Entry::new(sources, stack, node, detail));
                }
            }
        }
        Self {
            version: wire::VERSION,
            root: &stack.root,
            address: address(subject),
            searched: "root",
            complete: stack.gaps.is_empty(),
            waits: waits.collect(),
            needs_without_waiting: unordered.into_iter().map(needs).collect(),
            goes_with_it,
            stranded,
        }
    }
}
