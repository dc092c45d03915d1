//! Holds the needs between roots against the order of those roots.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::visit::{Dfs, Reversed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Estate;
use super::join::{Match, Placed};
use super::paths::nearness;
use super::stages;
use crate::Severity;
use crate::finding::{
    Audited, Explanation, FindingKey, Hazard, IfReversed, Offer, Remedy, Standing, Verdict, Want,
};
use crate::graph::Reach;
use crate::model::{Node, NodeId, NodeKind, OtherRoot};

pub struct Verdicts {
    crossings: Vec<Crossing>,
    /// For each pair of blocks that is ordered, the reading of its dependent.
    met: Vec<usize>,
}

/// A hazard whose prerequisite is not yet a node of the dependent's stack.
struct Crossing {
    reading: usize,
    prerequisite: Node,
    hazard: Hazard,
    /// The variable files under which it arises.
    environments: BTreeSet<Arc<str>>,
}

/// How the root of a want stands to that of an offer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    After,
    Before,
    Neither,
}

struct Judge<'a> {
    readings: &'a [&'a Audited],
    estate: &'a Estate,
    /// The roots that lead to a unit of which nothing is known.
    may_follow_any: FxHashSet<NodeId>,
    /// The roots by the names of their directories.
    namesakes: FxHashMap<Option<&'a OsStr>, Vec<NodeId>>,
}

pub fn decide(readings: &[&Audited], estate: &Estate, matches: Vec<Match<'_>>) -> Verdicts {
    let judge = Judge::new(readings, estate);
    let mut pairs = Vec::new();
    for Match { want, offers } in &matches {
        pairs.extend(
            offers
                .iter()
                .flat_map(|it| [(want.root, it.root), (it.root, want.root)]),
        );
    }
    let answers = Reach::new(&estate.graph, |_| true).answer(&pairs);
    let mut orders = answers.chunks(2).map(|answer| match answer {
        [true, _] => Order::After,
        [_, true] => Order::Before,
        _ => Order::Neither,
    });
    // The environments of a root share one finding.
    let mut crossings: IndexMap<_, Crossing> = IndexMap::new();
    let mut races = FxHashSet::default();
    let mut met = FxHashMap::default();
    for Match { want, offers } in &matches {
        let ordered: Vec<_> = offers.iter().zip(orders.by_ref()).collect();
        let dependent = &readings[want.reading].stack.graph[want.item.node].address;
        if let Some((offer, _)) = ordered.iter().find(|(_, order)| *order == Order::After) {
            let pair = (want.root, dependent, offer.root, offer.item.node);
            met.entry(pair).or_insert(want.reading);
        }
        let Some((offer, order)) = judge.unmet(want, &ordered) else {
            continue;
        };
        let Some(crossing) = judge.crossing(want, offer, order) else {
            continue;
        };
        let pair = (
            want.root,
            dependent,
            offer.root,
            crossing.prerequisite.address.clone(),
        );
        let key = (pair, want.item.rule.id);
        if want.item.if_reversed == IfReversed::Harmless {
            races.insert(key.clone());
        }
        let names = readings[want.reading].environment.names.iter().cloned();
        crossings
            .entry(key)
            .or_insert(crossing)
            .environments
            .extend(names);
    }
    // A mere race is no news where the same two have a firm need.
    let firm = crossings.keys().filter(|key| !races.contains(key));
    let firm: FxHashSet<_> = firm.map(|(pair, _)| pair.clone()).collect();
    crossings.retain(|key, _| !races.contains(key) || !firm.contains(&key.0));
    Verdicts {
        crossings: crossings.into_values().collect(),
        met: met.into_values().collect(),
    }
}

/// Gives each prerequisite a node without edges in the stack that needs it.
pub fn record(readings: &mut [&mut Audited], Verdicts { crossings, met }: Verdicts) {
    for reading in met {
        readings[reading].judgement.met_by_other_roots += 1;
    }
    let mut nodes = FxHashMap::default();
    let mut changed = BTreeSet::new();
    for crossing in crossings {
        let audited = &mut *readings[crossing.reading];
        let block = crossing.prerequisite;
        let root = block.other_root().map(|it| it.path.clone());
        if crossing.hazard.remedy == Remedy::UnitEdge
            && !crossing.hazard.explanation.only_a_race_fails
        {
            audited.judgement.awaited_roots.extend(root.clone());
        }
        let node = *nodes
            .entry((crossing.reading, root, block.address.clone()))
            .or_insert_with(|| audited.stack.graph.add_node(block));
        let hazard = Hazard {
            prerequisite: Some(node),
            ..crossing.hazard
        };
        let environments = crossing.environments.into_iter().collect();
        audited
            .found_under
            .insert(audited.key(&hazard), environments);
        audited.judgement.hazards.push(hazard);
        changed.insert(crossing.reading);
    }
    for reading in changed {
        let Audited {
            stack, judgement, ..
        } = &mut *readings[reading];
        judgement
            .hazards
            .sort_by_cached_key(|hazard| FindingKey::of(stack, hazard));
    }
}

impl<'a> Judge<'a> {
    fn new(readings: &'a [&'a Audited], estate: &'a Estate) -> Self {
        let followers = Reversed(&estate.graph);
        let mut search = Dfs::empty(followers);
        let mut may_follow_any = FxHashSet::default();
        let mut namesakes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (root, id) in estate.roots.iter().zip(estate.graph.node_indices()) {
            namesakes.entry(root.path.file_name()).or_default().push(id);
            if root.has_unknown_edge {
                search.move_to(id);
                while let Some(follower) = search.next(followers) {
                    may_follow_any.insert(follower);
                }
            }
        }
        Self {
            readings,
            estate,
            may_follow_any,
            namesakes,
        }
    }

    /// The offer to name, if none meets the need.
    fn unmet<'o, 'p>(
        &self,
        want: &Placed<'_, Want>,
        offers: &[(&'o Placed<'p, Offer>, Order)],
    ) -> Option<(&'o Placed<'p, Offer>, Order)> {
        let settles = |&(offer, order): &(&Placed<'_, Offer>, Order)| match offer.item.standing {
            Standing::IsThere => true,
            _ if want.item.if_reversed == IfReversed::Harmless => order != Order::Neither,
            _ => order == Order::After,
        };
        if offers.iter().any(settles) {
            return None;
        }
        let candidates = offers.iter().copied().filter(|&(offer, order)| {
            offer.item.standing == Standing::Supplies
                && (order == Order::Before
                    || !self.is_of_another_environment(want.root, offer.root))
        });
        let name = |root: NodeId| &*self.estate.graph[root].address;
        candidates.min_by_key(|&(offer, order)| {
            (
                Reverse(self.nearness(want.root, offer.root)),
                Reverse(stages::shared_words(name(want.root), name(offer.root))),
                order == Order::Before,
            )
        })
    }

    fn nearness(&self, a: NodeId, b: NodeId) -> usize {
        let roots = &self.estate.roots;
        nearness(&roots[a.index()].path, &roots[b.index()].path)
    }

    /// Environments repeat the names of their directories. So `prod/apps` is not served by
    /// `staging/addons` if there is a `prod/addons`, nor if there is a `staging/apps`.
    fn is_of_another_environment(&self, dependent: NodeId, supplier: NodeId) -> bool {
        let between = self.nearness(dependent, supplier);
        let has_nearer_twin = |root: NodeId, other: NodeId| {
            let name = self.estate.roots[root.index()].path.file_name();
            let mut twins = self.namesakes.get(&name).into_iter().flatten();
            twins.any(|&twin| twin != other && self.nearness(twin, other) > between)
        };
        let name = |root: NodeId| &*self.estate.graph[root].address;
        stages::differ(name(dependent), name(supplier))
            || has_nearer_twin(supplier, dependent)
            || has_nearer_twin(dependent, supplier)
    }

    fn crossing(
        &self,
        want: &Placed<'_, Want>,
        offer: &Placed<'_, Offer>,
        order: Order,
    ) -> Option<Crossing> {
        let need = want.item;
        let name = |root: NodeId| &self.estate.graph[root].address;
        let (own, other) = (name(want.root), name(offer.root));
        let is_unit = |root: NodeId| self.estate.roots[root.index()].is_unit;
        // Two roots are known to share a scope only by what their providers say.
        let mut severity = need.level.min(Severity::Warning);
        let (verdict, remark, remedy) = match order {
            Order::Before => {
                if need.may_be_added_later {
                    severity = Severity::Note;
                }
                let remark = format!(
                    "`{other}` comes after `{own}`, so a new environment cannot be built in this order."
                );
                let advice = format!(
                    "Move this block into `{other}` or a later root, or move what it needs into \
                     `{own}` or an earlier one."
                );
                (Verdict::Inverted, remark, Remedy::advice(&advice))
            }
            _ if self.may_follow_any.contains(&want.root) => {
                let remark = format!(
                    "`{own}` follows a unit that is not known, which may come after `{other}`."
                );
                let advice = "Write the paths of `dependency` and `dependencies` so that they need no environment.";
                (Verdict::Undetermined(None), remark, Remedy::advice(advice))
            }
            _ if is_unit(want.root) && is_unit(offer.root) => {
                let remark = format!("Terragrunt runs `{own}` and `{other}` side by side.");
                (Verdict::Unordered, remark, Remedy::UnitEdge)
            }
            _ if need.if_reversed == IfReversed::Harmless => return None,
            _ => {
                severity = Severity::Note;
                let remark =
                    "Nothing in the code says which of the two roots comes first.".to_owned();
                let advice = format!(
                    "Apply `{other}` before `{own}`, and destroy it after. If a pipeline does \
                     that, list both under `[[pipeline]]` in graph-audit.toml."
                );
                (Verdict::Unordered, remark, Remedy::advice(&advice))
            }
        };
        let block = &self.readings[offer.reading].stack.graph[offer.item.node];
        let root = OtherRoot {
            name: other.clone(),
            path: self.estate.roots[offer.root.index()].path.clone(),
        };
        let explanation = Explanation {
            only_a_race_fails: need.if_reversed == IfReversed::Harmless,
            ..(*need.explanation).clone().with_remark(Some(&remark))
        };
        Some(Crossing {
            reading: want.reading,
            prerequisite: Node::new(
                block.address.clone(),
                NodeKind::InOtherRoot(Arc::new(root)),
                block.place.clone(),
            ),
            hazard: Hazard {
                rule: need.rule,
                need: need.entry.clone(),
                severity,
                dependent: need.node,
                argument: need.argument,
                prerequisite: None,
                alternatives: Vec::new(),
                phases: need.phases,
                verdict,
                explanation: Arc::new(explanation),
                race: None,
                trail: Vec::new(),
                remedy,
            },
            environments: BTreeSet::new(),
        })
    }
}
