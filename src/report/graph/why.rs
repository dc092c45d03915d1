//! Says whether one node waits for another, and by which path.

use std::collections::BTreeSet;

use petgraph::graph::EdgeIndex;

use crate::base::escape;
use crate::base::source::{Place, Sources};
use crate::graph;
use crate::judge::KnownNeed;
use crate::model::{Edge, NodeId, NodeKind, Phases, Reason, Stack};
use crate::report::wire::Location;
use crate::report::{group, words};

const LISTED_NEEDS: usize = 10;

/// The `why` command: the text, and whether a certain path exists.
pub(crate) fn why(
    sources: &Sources,
    stack: &Stack,
    dependent: NodeId,
    prerequisite: NodeId,
) -> (String, bool) {
    let paths = Paths { sources, stack };
    let (first, second) = (paths.name(dependent), paths.name(prerequisite));
    if let Some((hops, phases)) = paths.certain(dependent, prerequisite) {
        let effect = match phases {
            _ if stack.graph[dependent].kind == NodeKind::Module => {
                "through something in the module, not all of it"
            }
            Phases::Both if !stack.engine.behaviour().creates_only => {
                "so it is created later and destroyed earlier"
            }
            Phases::Destroy => "on destroy only, where it is destroyed earlier",
            Phases::Both | Phases::Create => "on create, where it is created later",
        };
        return (
            paths.describe(
                &format!("{first} waits for {second}, {effect}."),
                dependent,
                &hops,
            ),
            true,
        );
    }
    let text = if let Some((hops, _)) = paths.certain(prerequisite, dependent) {
        let answer = format!("{first} does not wait for {second}. The path runs the other way.");
        paths.describe(&answer, prerequisite, &hops)
    } else if let Some(hops) = graph::path(&stack.graph, dependent, prerequisite, |_| true) {
        let answer = format!(
            "{first} may wait for {second}: there is no certain path, only a possible one."
        );
        paths.describe(&answer, dependent, &hops)
    } else {
        let answer = format!(
            "{first} does not wait for {second}: there is no path, and no certain one the \
             other way."
        );
        format!("{}\n", escape::line(&answer))
    };
    (text, false)
}

struct Paths<'a> {
    sources: &'a Sources,
    stack: &'a Stack,
}

impl Paths<'_> {
    fn name(&self, node: NodeId) -> String {
        let node = &self.stack.graph[node];
        match node.kind {
            NodeKind::ModuleEntry => {
                format!("the start of {}", self.stack.module(node.module).address)
            }
            _ => words::name(node),
        }
    }

    /// A shortest path that holds in both phases, or else in one.
    fn certain(&self, from: NodeId, to: NodeId) -> Option<(Vec<EdgeIndex>, Phases)> {
        let holding = |phases: Phases| {
            let counts = |edge: &Edge| {
                edge.gap.is_none() && (edge.phases == Phases::Both || edge.phases == phases)
            };
            Some((graph::path(&self.stack.graph, from, to, counts)?, phases))
        };
        holding(Phases::Both).or_else(|| {
            match (holding(Phases::Create), holding(Phases::Destroy)) {
                (Some((hops, _)), Some(_)) => Some((hops, Phases::Both)),
                (create, destroy) => create.or(destroy),
            }
        })
    }

    fn describe(&self, answer: &str, start: NodeId, hops: &[EdgeIndex]) -> String {
        let graph = &self.stack.graph;
        let mut lines = vec![
            answer.to_owned(),
            String::new(),
            format!("  {}", self.name(start)),
        ];
        let mut gaps = BTreeSet::new();
        for (&hop, (from, to)) in hops
            .iter()
            .filter_map(|hop| Some((hop, graph.edge_endpoints(*hop)?)))
        {
            let edge = &graph[hop];
            let place = edge
                .span
                .map(Place::Span)
                .or_else(|| group::place(graph, from).cloned());
            let at = place
                .map(|place| format!("  ({})", Location::of(self.sources, &place)))
                .unwrap_or_default();
            let verb = if edge.gap.is_some() {
                "may wait for"
            } else {
                verb(edge.reason, &graph[to].kind)
            };
            lines.push(format!("  {verb} {}{at}", self.name(to)));
            gaps.extend(edge.gap.map(|id| self.stack.gap(id)).map(|gap| {
                format!(
                    "The path is uncertain because {}. {}",
                    words::gap(gap.kind.into(), &gap.subject),
                    gap.remedy
                )
            }));
        }
        lines.extend(gaps.into_iter().flat_map(|gap| [String::new(), gap]));
        lines.iter().map(|line| escape::line(line) + "\n").collect()
    }
}

/// What `why` adds for two blocks: the needs that a path serves, or that lack one.
pub(crate) fn needs(stack: &Stack, needs: &[KnownNeed], is_ordered: bool) -> String {
    let heading = match (needs, is_ordered) {
        ([], true) => "No need between the two is known, beyond any value that the path carries.",
        ([], false) => "No need between the two is known.",
        (_, true) => "The path serves:",
        (_, false) => "Yet a need is known:",
    };
    let mut text = format!("\n{heading}\n");
    for need in needs.iter().take(LISTED_NEEDS) {
        let name = |node: NodeId| words::name(&stack.graph[node]);
        let line = format!(
            "  [{}] {} needs {}, {}.",
            need.rule.id,
            name(need.dependent),
            name(need.supplier),
            need.explanation.subject,
        );
        let why = escape::line(&need.explanation.why);
        text += &format!("{}\n    {why}\n", escape::line(&line));
    }
    if let more @ 1.. = needs.len().saturating_sub(LISTED_NEEDS) {
        text += &format!("  and {more} more\n");
    }
    text
}

fn verb(reason: Reason, target: &NodeKind) -> &'static str {
    match reason {
        Reason::Reference => "refers to",
        Reason::DependsOn => "depends on",
        Reason::Provider => "is managed by",
        Reason::Containment if *target == NodeKind::ModuleEntry => "comes after",
        Reason::Containment => "contains",
        Reason::State => "is recorded in state as depending on",
        Reason::Parent => "is a child of",
        Reason::DeletedWith => "is deleted with",
        Reason::ReplaceWith => "is replaced with",
        Reason::Sequence => "comes after",
    }
}
