//! Decides which findings of a root the old commit already had.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cause::Change;
use super::{Context, source_of};
use crate::adoption::moves::Moves;
use crate::adoption::pair::Pair;
use crate::adoption::set_aside;
use crate::audit::{Audited, Hazard, Verdict};
use crate::input::{Target, Workspace};
use crate::model::Node;
use crate::pipeline::{self, is_undetermined};
use crate::report::Cause;
use crate::source::Place;

/// Each cause costs a search of the graph, and nobody reads more of them in one root.
const MOST_CAUSES: usize = 500;

/// Removes what `old` already had. Returns how many that was, and the causes of the rest by their new index.
pub fn compare(
    context: Context<'_>,
    now: &mut Audited,
    past: &Workspace,
    old: &Audited,
) -> (usize, Vec<(usize, Cause)>) {
    let moves = Moves::of(context.workspace, &now.stack);
    let mut known = set_aside_known(now, old, &moves);
    if matches!((&now.target, &old.target), (Target::Recorded { .. }, Target::Root(_))) {
        known += set_aside_plan_only(context, now, past, old, &moves);
    }
    if now.judgement.hazards.is_empty() {
        return (known, Vec::new());
    }
    let change = Change::new(&now.stack, &old.stack, &past.sources, &moves);
    let hazards = now.judgement.hazards.iter().enumerate().take(MOST_CAUSES);
    (known, hazards.filter_map(|(index, hazard)| Some((index, change.cause(hazard)?))).collect())
}

/// A pair that has grown more serious is new.
fn set_aside_known(now: &mut Audited, old: &Audited, moves: &Moves) -> usize {
    let gravity = |hazard: &Hazard| (!is_undetermined(hazard)).then_some(hazard.severity);
    let mut known = FxHashMap::default();
    for hazard in &old.judgement.hazards {
        let gravest = known.entry(Pair::of(&old.stack, hazard)).or_default();
        *gravest = gravity(hazard).max(*gravest);
    }
    set_aside(now, |stack, hazard| {
        Pair::aliases(stack, hazard, moves).any(|pair| known.get(&pair).is_some_and(|&old| old >= gravity(hazard)))
    })
}

/// The old commit has source but no plan, so it cannot show a finding that rests on the plan's values. Such a
/// finding is old if both blocks are as they were, and were unordered then too.
fn set_aside_plan_only(
    context: Context<'_>,
    now: &mut Audited,
    past: &Workspace,
    old: &Audited,
    moves: &Moves,
) -> usize {
    let Some(source) = source_of(&now.stack).filter(|_| !now.judgement.hazards.is_empty()) else { return 0 };
    let root = vec![Target::Root(source.to_owned())];
    let Some(plain) = pipeline::judge_all(context.workspace, context.settings, root, &|_| {}).audited.pop() else {
        return 0;
    };
    let certain = plain.judgement.hazards.iter().filter(|hazard| !is_undetermined(hazard));
    let visible: FxHashSet<_> = certain.map(|hazard| Pair::of(&plain.stack, hazard)).collect();
    let change = Change::new(&now.stack, &old.stack, &past.sources, moves);
    let is_untouched = |node| {
        let before = change.former(node).and_then(|former| block_text(past, &old.stack.graph[former]));
        before.is_some() && before == block_text(context.workspace, &now.stack.graph[node])
    };
    let is_old = |hazard: &Hazard| {
        hazard.verdict == Verdict::Unordered
            && !visible.contains(&Pair::of(&now.stack, hazard))
            && hazard.prerequisite.into_iter().chain([hazard.dependent]).all(is_untouched)
            && change.old_path(hazard).is_none()
    };
    let mut verdicts = now.judgement.hazards.iter().map(is_old).collect::<Vec<_>>().into_iter();
    set_aside(now, |_, _| verdicts.next() == Some(true))
}

fn block_text(workspace: &Workspace, node: &Node) -> Option<String> {
    let Some(Place::Span(header)) = node.place else { return None };
    let parsed = workspace.parser.configuration(&workspace.sources.file(header.file)).ok()?;
    let index = parsed.body.blocks.binary_search_by_key(&header.start, |block| block.header.start).ok()?;
    Some(parsed.source.slice(parsed.body.blocks[index].braces).replace('\r', ""))
}
