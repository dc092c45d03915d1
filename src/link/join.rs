//! Finds, for what each root wants, the offers of the other roots in its scope.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Estate;
use super::outputs::ANY_OUTPUT;
use crate::finding::{
    Audited, Key, Mark, Offer, Offered, OutputOf, OutputSubject, SharedName, Sought, Summary, Want,
};
use crate::graph::Reach;
use crate::model::NodeId;
use crate::model::object::{KindPattern, Selector};
use crate::model::resource::role;

/// What more roots make is there in any case, as an API is that each of them enables.
const MAX_SUPPLIERS: usize = 256;

/// An offer or a want, with the reading and the root that have it.
pub struct Placed<'a, T> {
    pub reading: usize,
    pub root: NodeId,
    pub item: &'a T,
}

pub struct Match<'a> {
    pub want: Placed<'a, Want>,
    pub offers: Vec<Placed<'a, Offer>>,
}

/// Positions in the list of all offers.
type Positions = Vec<usize>;

/// The offers of one scope. Many roots may make equal ones, which are matched once.
#[derive(Default)]
struct Market<'a> {
    named: FxHashMap<Key, Positions>,
    definitions: IndexMap<&'a KindPattern, Positions>,
    finalizers: IndexMap<&'a Selector, Positions>,
    webhooks: IndexMap<&'a Selector, Positions>,
}

struct Member<'a> {
    reading: usize,
    root: NodeId,
    summary: &'a Summary,
    /// The element of `Join::sets` that stands for its first scope.
    first_scope: usize,
}

struct Join<'a> {
    estate: &'a Estate,
    members: Vec<Member<'a>>,
    /// Each set is one cluster or account.
    sets: UnionFind<usize>,
    /// The members that have an output, with what it stands for there.
    outputs: FxHashMap<(NodeId, &'a str), Vec<(usize, &'a OutputSubject)>>,
}

pub fn matches<'a>(readings: &[&'a Audited], estate: &'a Estate) -> Vec<Match<'a>> {
    let mut join = Join::new(readings, estate);
    join.unite_scopes();
    let mut offers = Vec::new();
    let mut markets: FxHashMap<usize, Market<'_>> = FxHashMap::default();
    for member in &join.members {
        for offer in &member.summary.offers {
            let market = markets.entry(join.set_of(member, offer.scope)).or_default();
            let positions = match &offer.thing {
                Offered::Named { key, .. } => market.named.entry(join.resolved(key)).or_default(),
                Offered::Definitions(kinds) => market.definitions.entry(kinds).or_default(),
                Offered::Finalizer(selector) => market.finalizers.entry(selector).or_default(),
                Offered::Webhook(selector) => market.webhooks.entry(selector).or_default(),
            };
            positions.push(offers.len());
            offers.push((member, offer));
        }
    }
    let built = join.built_clusters();
    let mut matches = Vec::new();
    for member in &join.members {
        for want in &member.summary.wants {
            let set = join.set_of(member, want.scope);
            // A cluster that no root builds may have nodes that none shows.
            let is_open = !seeks_nodes(want) || built.contains(&set);
            let Some(market) = markets.get(&set).filter(|_| is_open) else {
                continue;
            };
            let lists = join.candidates(market, &want.thing);
            if lists.iter().map(|it| it.len()).sum::<usize>() > MAX_SUPPLIERS {
                continue;
            }
            let fitting = lists
                .into_iter()
                .flatten()
                .map(|&position| offers[position]);
            let offers: Vec<_> = fitting
                .filter(|(owner, offer)| owner.root != member.root && is_within_reach(want, offer))
                .map(|(owner, offer)| owner.place(offer))
                .collect();
            if !offers.is_empty() {
                let want = member.place(want);
                matches.push(Match { want, offers });
            }
        }
    }
    matches
}

impl<'a> Member<'a> {
    fn place<T>(&self, item: &'a T) -> Placed<'a, T> {
        Placed {
            reading: self.reading,
            root: self.root,
            item,
        }
    }
}

impl<'a> Join<'a> {
    fn new(readings: &[&'a Audited], estate: &'a Estate) -> Self {
        let mut members = Vec::new();
        let mut outputs: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut scopes = 0;
        for (reading, audited) in readings.iter().enumerate() {
            let Some(root) = estate.root_of[reading] else {
                continue;
            };
            let summary = &audited.judgement.summary;
            for (name, subject) in &summary.outputs {
                let holders = outputs.entry((root, name.as_str())).or_default();
                holders.push((members.len(), subject));
            }
            members.push(Member {
                reading,
                root,
                summary,
                first_scope: scopes,
            });
            scopes += summary.scopes.len();
        }
        Self {
            estate,
            members,
            sets: UnionFind::new(scopes),
            outputs,
        }
    }

    fn set_of(&self, member: &Member<'_>, scope: usize) -> usize {
        self.sets.find(member.first_scope + scope)
    }

    fn unite_scopes(&mut self) {
        let builders = self.builders();
        let mut to_pick = Vec::new();
        let mut first_with: FxHashMap<&Mark, usize> = FxHashMap::default();
        let mut same = Vec::new();
        for member in &self.members {
            for (scope, element) in member.summary.scopes.iter().zip(member.first_scope..) {
                for mark in &scope.marks {
                    // Staging and production may each build a cluster called `main`.
                    if let Some(several) = builders.get(mark).filter(|it| it.len() > 1) {
                        if !scope.is_built_here && several.len() <= MAX_SUPPLIERS {
                            to_pick.push(((member.root, element), several));
                        }
                        continue;
                    }
                    same.push((element, *first_with.entry(mark).or_insert(element)));
                    if let Mark::Output(output) = mark
                        && let Some((owner, OutputSubject::Cluster(scope))) = self.subject(output)
                    {
                        same.push((element, self.members[owner].first_scope + scope));
                    }
                }
            }
        }
        let pairs = to_pick.iter().flat_map(|&((reader, _), several)| {
            several.iter().map(move |&(builder, _)| (reader, builder))
        });
        let pairs: Vec<_> = pairs.collect();
        let mut follows = Reach::new(&self.estate.graph, |_| true)
            .answer(&pairs)
            .into_iter();
        for ((_, element), several) in to_pick {
            let followed = several
                .iter()
                .zip(follows.by_ref())
                .filter(|&(_, follows)| follows);
            if let [(&(_, built), _)] = Vec::from_iter(followed)[..] {
                same.push((element, built));
            }
        }
        for (a, b) in same {
            self.sets.union(a, b);
        }
    }

    fn built_clusters(&self) -> FxHashSet<usize> {
        let mut built = FxHashSet::default();
        for member in &self.members {
            let scopes = member.summary.scopes.iter().enumerate();
            let own = scopes.filter(|(_, scope)| scope.is_built_here);
            built.extend(own.map(|(position, _)| self.set_of(member, position)));
        }
        built
    }

    /// For each mark, the roots that build a cluster with it, and the elements of those clusters.
    fn builders(&self) -> FxHashMap<&'a Mark, Vec<(NodeId, usize)>> {
        let mut builders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for member in &self.members {
            let scopes = member.summary.scopes.iter().zip(member.first_scope..);
            for (scope, element) in scopes.filter(|(scope, _)| scope.is_built_here) {
                for mark in &scope.marks {
                    builders
                        .entry(mark)
                        .or_default()
                        .push((member.root, element));
                }
            }
        }
        builders
    }

    /// The member that has an output, and what that stands for. `None` where its root has several
    /// environments, since nothing tells whose state is read.
    fn subject(&self, output: &OutputOf) -> Option<(usize, &'a OutputSubject)> {
        let name = output.path.split(['.', '[']).next()?;
        let root = self.estate.owner(&output.state)?;
        let named = |name| self.outputs.get(&(root, name));
        match named(name).or_else(|| named(ANY_OUTPUT))?[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The key with each output that stands for a resource replaced by that resource's name.
    fn resolved(&self, key: &Key) -> Key {
        let resolve = |name: &SharedName| match name {
            SharedName::Output(output)
                if let Some((_, OutputSubject::Resource(name))) = self.subject(output) =>
            {
                SharedName::Text(name.clone())
            }
            _ => name.clone(),
        };
        Key {
            kind: key.kind.clone(),
            names: key.names.iter().map(resolve).collect(),
        }
    }

    fn candidates<'m>(&self, market: &'m Market<'_>, sought: &Sought) -> Vec<&'m Positions> {
        let selecting = |selectors: &'m IndexMap<&Selector, Positions>, kube| {
            let fitting = selectors.iter().filter(|(it, _)| it.matches(kube));
            fitting.map(|(_, positions)| positions).collect()
        };
        match sought {
            Sought::Named { keys, .. } => {
                let found = keys.iter().map(|key| market.named.get(&self.resolved(key)));
                found.flatten().collect()
            }
            Sought::Definition { group, kind } => {
                let all = market.definitions.iter();
                let fitting = all.filter(|(pattern, _)| pattern.covers(group, kind));
                fitting.map(|(_, positions)| positions).collect()
            }
            Sought::Finalizer(kube) => selecting(&market.finalizers, kube),
            Sought::Webhook(kube) => selecting(&market.webhooks, kube),
        }
    }
}

fn is_within_reach(want: &Want, offer: &Offer) -> bool {
    match (&want.thing, &offer.thing) {
        (Sought::Named { context, .. }, Offered::Named { within, .. }) => {
            within.iter().all(|place| context.contains(place))
        }
        _ => true,
    }
}

fn seeks_nodes(want: &Want) -> bool {
    matches!(&want.thing, Sought::Named { keys, .. } if keys.iter().any(|key| key.kind == role::POOL))
}
