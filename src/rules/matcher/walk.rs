//! Follows the paths of a need from a resource to its values, and to what those lead to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::policy;
use crate::catalogue::Content;
use crate::catalogue::clouds::type_spec;
use crate::catalogue::need::SameTarget;
use crate::catalogue::path::{Direction, Hop, Path, Paths};
use crate::model::Value;
use crate::model::resource::Resource;
use crate::scope::{Extent, Item, LinkTarget, Links, last_name};

/// How many values or resources one path may lead to. More would make the cost quadratic.
const MAX_STOPS: usize = 256;

pub type Found<'a> = Item<'a, Resource>;

/// Where a path has got to: a value of a resource, or the resource itself.
struct Stop<'a> {
    holder: Found<'a>,
    value: Option<&'a Value>,
}

/// The resources of a hop's kind, by what its argument leads to.
struct Referrers<'a> {
    target_kinds: Vec<String>,
    by_target: FxHashMap<LinkTarget, Vec<Found<'a>>>,
}

pub struct Walker<'a> {
    pub links: &'a Links<'a>,
    /// By the kind and the argument of a backward hop.
    referrers: RefCell<FxHashMap<(String, String), Rc<Referrers<'a>>>>,
    /// Many needs test the same policies and members.
    contents: RefCell<FxHashMap<Value, Rc<Content>>>,
    /// And they ask where the same values lead.
    resolved: RefCell<FxHashMap<Question, Vec<Found<'a>>>>,
}

/// Which resources of some kinds a value of one resource stands for.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    holder: *const Resource,
    value: Value,
    kinds: Vec<String>,
    extent: Extent,
}

impl<'a> Walker<'a> {
    pub fn new(links: &'a Links<'a>) -> Self {
        Self {
            links,
            referrers: RefCell::default(),
            contents: RefCell::default(),
            resolved: RefCell::default(),
        }
    }

    pub fn resolve(
        &self,
        holder: Found<'a>,
        value: &Value,
        kinds: &[String],
        extent: Extent,
    ) -> Vec<Found<'a>> {
        if !kinds.iter().any(|kind| self.links.may_have(kind)) {
            return Vec::new();
        }
        let question = Question {
            holder: holder.object,
            value: value.clone(),
            kinds: kinds.to_vec(),
            extent,
        };
        let mut known = self.resolved.borrow_mut();
        let find = || self.links.resolve_for(holder, value, kinds, extent);
        known.entry(question).or_insert_with(find).clone()
    }

    /// With that of the policies that the value refers to.
    pub fn content(&self, value: &Value) -> Rc<Content> {
        let mut known = self.contents.borrow_mut();
        let symbols = &self.links.stack.symbols;
        let find = || Content::of(symbols, &policy::ingredients(self.links, value)).into();
        known.entry(value.clone()).or_insert_with(find).clone()
    }

    /// The values at the end of a path. Where that is a resource, its type stands for it.
    pub fn values(&self, item: Found<'a>, path: &Path) -> Vec<Value> {
        let value = |stop: Stop<'a>| match stop.value {
            Some(value) => value.clone(),
            None => Value::text(stop.holder.type_name.clone()),
        };
        self.stops(item, path).into_iter().map(value).collect()
    }

    /// For each value at some paths, what it leads to: resources of some kinds, or something
    /// outside the root.
    pub fn targets(
        &self,
        item: Found<'a>,
        paths: &Paths,
        kinds: &[String],
    ) -> Vec<Vec<LinkTarget>> {
        let stops = paths.0.iter().flat_map(|path| self.stops(item, path));
        let mut by_value: Vec<_> = stops.map(|it| self.ends(&it, kinds)).collect();
        // A part of an unread module that shows no values belongs to the other parts.
        if item.type_name.is_empty() && by_value.is_empty() {
            let parts = |kind: &String| self.links.in_same_module(item.site.instance, kind);
            by_value.push(kinds.iter().flat_map(parts).map(LinkTarget::of).collect());
        }
        let mut seen = FxHashSet::default();
        by_value.retain(|targets| !targets.is_empty() && seen.insert(targets.clone()));
        by_value
    }

    fn stops(&self, item: Found<'a>, path: &Path) -> Vec<Stop<'a>> {
        let mut stops = match &path.argument {
            Some(argument) => stops_at(item, argument),
            None => vec![Stop {
                holder: item,
                value: None,
            }],
        };
        for hop in &path.hops {
            let next = stops.iter().flat_map(|stop| self.hop(stop, hop));
            stops = next.take(MAX_STOPS).collect();
        }
        stops
    }

    fn hop(&self, stop: &Stop<'a>, hop: &Hop) -> Vec<Stop<'a>> {
        match (hop.direction, stop.value) {
            (Direction::Forward, None) => stops_at(stop.holder, &hop.argument),
            (Direction::Forward, Some(value)) => {
                let kinds = std::slice::from_ref(&hop.kind);
                let reached = self.resolve(stop.holder, value, kinds, Extent::All);
                let values = |item| stops_at(item, &hop.argument);
                reached.into_iter().flat_map(values).collect()
            }
            (Direction::Backward, _) => {
                let referrers = self.referrers(hop);
                let targets = self.ends(stop, &referrers.target_kinds);
                let holders = targets.iter().filter_map(|it| referrers.by_target.get(it));
                let stop = |&holder| Stop {
                    holder,
                    value: None,
                };
                holders.flatten().take(MAX_STOPS).map(stop).collect()
            }
        }
    }

    fn referrers(&self, hop: &Hop) -> Rc<Referrers<'a>> {
        let key = (hop.kind.clone(), hop.argument.clone());
        if let Some(known) = self.referrers.borrow().get(&key) {
            return known.clone();
        }
        let items = self.links.matching(&hop.kind);
        let target_kinds: Vec<_> = named_kinds(&items, &hop.argument).into_iter().collect();
        let mut by_target: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for item in items {
            for stop in stops_at(item, &hop.argument) {
                for target in self.ends(&stop, &target_kinds) {
                    by_target.entry(target).or_default().push(item);
                }
            }
        }
        let referrers = Rc::new(Referrers {
            target_kinds,
            by_target,
        });
        self.referrers.borrow_mut().insert(key, referrers.clone());
        referrers
    }

    fn ends(&self, stop: &Stop<'a>, kinds: &[String]) -> Vec<LinkTarget> {
        let Some(value) = stop.value else {
            return vec![LinkTarget::of(stop.holder)];
        };
        // What a data source reads is a target too.
        let lookups: Vec<_> = kinds.iter().map(|kind| format!("data.{kind}")).collect();
        let kinds: Vec<_> = kinds.iter().chain(&lookups).map(String::as_str).collect();
        let resources = self
            .links
            .resolve_for(stop.holder, value, &kinds, Extent::All);
        let mut targets: Vec<_> = resources.into_iter().map(LinkTarget::of).collect();
        if targets.is_empty() {
            targets.extend(self.links.identified(value));
            let alternatives = self.links.alternatives(value);
            let names = alternatives.iter().filter_map(Value::to_name);
            for name in names.map(|it| last_name(&it)).filter(|it| !it.is("")) {
                targets.extend(self.links.bearer(&name, &kinds).map(LinkTarget::External));
                targets.push(LinkTarget::External(name));
            }
        }
        targets
    }
}

fn stops_at<'a>(holder: Found<'a>, argument: &str) -> Vec<Stop<'a>> {
    let stop = |value| Stop {
        holder,
        value: Some(value),
    };
    holder.object.values(argument).map(stop).collect()
}

/// The kinds that a join leads to: those that it states, or else those that its paths name.
pub fn target_kinds(
    join: &SameTarget,
    dependents: &[Found<'_>],
    suppliers: &[Found<'_>],
) -> Vec<String> {
    let mut kinds = BTreeSet::from_iter(join.target.iter().flat_map(|it| it.0.clone()));
    for (paths, items) in [(&join.by, dependents), (&join.on, suppliers)] {
        for path in &paths.0 {
            match (path.hops.last(), &path.argument) {
                (None, None) => kinds.extend(items.iter().map(|it| it.type_name.to_string())),
                (Some(hop), _) if hop.direction == Direction::Backward => {
                    kinds.insert(hop.kind.clone());
                }
                _ if join.target.is_some() => {}
                (None, Some(argument)) => kinds.extend(named_kinds(items, argument)),
                (Some(hop), _) => kinds.extend(kinds_named_by(&hop.kind, &hop.argument)),
            }
        }
    }
    kinds.remove("");
    kinds.into_iter().collect()
}

fn named_kinds(items: &[Found<'_>], argument: &str) -> BTreeSet<String> {
    let types: BTreeSet<_> = items.iter().map(|item| item.type_name.as_str()).collect();
    let kinds = types
        .into_iter()
        .flat_map(|it| kinds_named_by(it, argument));
    kinds.collect()
}

/// An attribute of a role, such as `@identity`, leads to the role of that name.
fn kinds_named_by(type_name: &str, argument: &str) -> Vec<String> {
    if argument.starts_with('@') {
        return vec![argument.to_owned()];
    }
    let types = type_spec(type_name).map_or(&[][..], |spec| spec.named_by(argument));
    types.iter().map(|&it| it.to_owned()).collect()
}
