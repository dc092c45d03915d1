//! Finds what a value points at: by an equal name, or by the resource that it is computed from.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::identifier::{has_parts, possible_names};
use super::{Item, Site, last_name};
use crate::base::address::pattern;
use crate::model::resource::Resource;
use crate::model::{Instance, Name, NodeId, NodeKind, Object, Origin, Stack, Value};

/// A name that more resources share tells none of them apart, and following it would take quadratic
/// time.
const MAX_NAMESAKES: usize = 16;

type CloudItem<'a> = Item<'a, Resource>;

/// What a link leads to. Two links to something outside the stack still meet, by its name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum LinkTarget {
    Instance(NodeId, Name),
    External(Name),
}

/// How far a search goes. A value may be computed from a whole table of others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extent {
    /// To the first part that stands for something.
    First,
    All,
}

/// An instance that a value is computed from.
pub struct Source<'a> {
    pub instance: &'a Instance,
    /// The path of the attribute that is read.
    pub attribute: String,
}

/// The cloud resources of a stack, by kind and by name.
pub struct Links<'a> {
    pub stack: &'a Stack,
    /// By type, and by role.
    by_kind: IndexMap<&'a str, OfKind<'a>, FxBuildHasher>,
    /// The names and IDs of all kinds.
    names: FxHashSet<&'a Name>,
    /// Whether a longer identifier holds one of `names`. Many values share the same texts.
    identifiers: RefCell<FxHashMap<Name, bool>>,
    /// A stack whose values are all known never asks.
    instances: OnceCell<InstanceIndex>,
}

#[derive(Default)]
struct OfKind<'a> {
    items: Vec<CloudItem<'a>>,
    by_name: FxHashMap<&'a Name, Vec<CloudItem<'a>>>,
    types: Vec<&'a str>,
    /// What `resolve` found. Many resources give the same project or parent.
    resolved: RefCell<FxHashMap<Value, Vec<CloudItem<'a>>>>,
}

/// Positions in the stack's instances.
#[derive(Default)]
struct InstanceIndex {
    by_node: FxHashMap<NodeId, Vec<usize>>,
    by_key: FxHashMap<(NodeId, Name), Vec<usize>>,
}

pub(super) fn clouds(instance: &Instance) -> impl Iterator<Item = CloudItem<'_>> {
    let site = Site::outside_clusters(instance);
    instance
        .objects
        .iter()
        .filter_map(move |object| match object {
            Object::Cloud(object) => Some(Item {
                site,
                object: &**object,
            }),
            _ => None,
        })
}

impl LinkTarget {
    pub fn of(item: CloudItem<'_>) -> Self {
        Self::Instance(item.site.node(), item.site.instance.key.clone())
    }
}

impl<'a> Links<'a> {
    pub fn new(stack: &'a Stack) -> Self {
        let mut links = Self {
            stack,
            by_kind: IndexMap::default(),
            names: FxHashSet::default(),
            identifiers: RefCell::default(),
            instances: OnceCell::new(),
        };
        for item in stack.instances.iter().flat_map(clouds) {
            let resource = item.object;
            links
                .names
                .extend(resource.names.iter().chain(&resource.ids));
            for kind in resource.kinds() {
                let of_kind = links.by_kind.entry(kind).or_default();
                of_kind.items.push(item);
                if !of_kind.types.contains(&resource.type_name.as_str()) {
                    of_kind.types.push(&resource.type_name);
                }
                for name in resource.names.iter().chain(&resource.ids) {
                    let namesakes = of_kind.by_name.entry(name).or_default();
                    if namesakes
                        .last()
                        .is_none_or(|it| !std::ptr::eq(it.object, resource))
                    {
                        namesakes.push(item);
                    }
                }
            }
        }
        links
    }

    fn index_instances(&self) -> InstanceIndex {
        let mut index = InstanceIndex::default();
        for (at, instance) in self.stack.instances.iter().enumerate() {
            let owner = self.owner(instance);
            index.by_node.entry(owner).or_default().push(at);
            if !instance.key.is("") {
                index
                    .by_key
                    .entry((owner, instance.key.clone()))
                    .or_default()
                    .push(at);
            }
        }
        index
    }

    /// The node that values name: for part of an unread module, that module.
    fn owner(&self, instance: &Instance) -> NodeId {
        match self.stack.graph[instance.node].kind {
            NodeKind::ModulePart { module, .. } => module,
            _ => instance.node,
        }
    }

    /// The resources of a type, or those that play a role.
    pub fn all(&self, kind: &str) -> impl Iterator<Item = CloudItem<'a>> + use<'a, '_> {
        let of_kind = self.by_kind.get(kind);
        of_kind.into_iter().flat_map(|it| &it.items).copied()
    }

    /// As `all`, also for a type in which `*` stands for any text.
    pub fn matching(&self, kind: &str) -> Vec<CloudItem<'a>> {
        if kind.contains('*') {
            let types = self.types_of(kind);
            types.iter().flat_map(|it| self.all(it)).collect()
        } else {
            self.all(kind).collect()
        }
    }

    /// The types of the resources that `matching` gives.
    pub(super) fn types_of(&self, kind: &str) -> Cow<'_, [&'a str]> {
        if kind.contains('*') {
            let kinds = self.by_kind.keys().copied();
            kinds
                .filter(|it| !it.starts_with('@') && pattern::matches(kind, it))
                .collect()
        } else {
            let of_kind = self.by_kind.get(kind);
            of_kind.map_or(&[][..], |it| &it.types).into()
        }
    }

    /// `false` only if `matching` gives nothing.
    pub fn may_have(&self, kind: &str) -> bool {
        self.by_kind.contains_key(kind) || kind.contains('*')
    }

    /// Every type and role in the stack.
    pub fn kinds(&self) -> impl Iterator<Item = &'a str> {
        self.by_kind.keys().copied()
    }

    /// `false` only if a text names nothing in the stack. Most are no identifier and nobody's name.
    pub fn may_name_something(&self, text: &Name) -> bool {
        if !has_parts(text) {
            return self.names.contains(text);
        }
        let holds_name = || possible_names(text).any(|name| self.names.contains(&name));
        let mut known = self.identifiers.borrow_mut();
        *known.entry(text.clone()).or_insert_with(holds_name)
    }

    pub fn called(&self, kind: &str, name: &Name) -> &[CloudItem<'a>] {
        let namesakes = self.by_kind.get(kind).and_then(|it| it.by_name.get(name));
        namesakes.map_or(&[], Vec::as_slice)
    }

    /// The instance with this key, or else all of the block.
    pub fn instances(
        &self,
        node: NodeId,
        key: Option<&Name>,
    ) -> impl Iterator<Item = &'a Instance> + use<'a, '_> {
        let index = self.instances.get_or_init(|| self.index_instances());
        let exact = key.and_then(|key| index.by_key.get(&(node, key.clone())));
        let positions = exact.or_else(|| index.by_node.get(&node));
        positions
            .into_iter()
            .flatten()
            .map(|&at| &self.stack.instances[at])
    }

    /// The objects of a kind in the same unread module as `part`.
    pub fn in_same_module(&self, part: &Instance, kind: &str) -> Vec<CloudItem<'a>> {
        let owner = self.owner(part);
        if owner == part.node {
            return Vec::new();
        }
        self.instances(owner, Some(&part.key))
            .flat_map(clouds)
            .filter(|item| item.is(kind))
            .collect()
    }

    /// The instances that a value is computed from.
    pub fn sources(&self, value: &Value) -> Vec<Source<'a>> {
        let mut found = Vec::new();
        self.stack.symbols.walk(value, |_, origin| {
            if let Some(Origin::Attribute { node, key, path }) = origin {
                found.extend(self.instances(*node, key.as_ref()).map(|instance| Source {
                    instance,
                    attribute: path.to_string(),
                }));
            }
            true
        });
        found
    }

    /// The resources of a kind that a value may stand for, in any scope.
    pub fn resolve(&self, value: &Value, kind: &str) -> Vec<CloudItem<'a>> {
        let Some(of_kind) = self.by_kind.get(kind) else {
            return Vec::new();
        };
        let namesakes = |name: &Name| self.namesakes(kind, name).to_vec();
        let search = || self.search(value, |resource| resource.is(kind), namesakes, Extent::All);
        let mut known = of_kind.resolved.borrow_mut();
        known.entry(value.clone()).or_insert_with(search).clone()
    }

    /// The resources of some kinds that a value of `from` stands for. A name counts only within
    /// the scope of `from`, or if `from` refers to its bearer.
    pub fn resolve_for(
        &self,
        from: CloudItem<'a>,
        value: &Value,
        kinds: &[impl AsRef<str>],
        extent: Extent,
    ) -> Vec<CloudItem<'a>> {
        let kinds = || kinds.iter().map(AsRef::as_ref);
        if !kinds().any(|kind| self.may_have(kind)) {
            return Vec::new();
        }
        let namesakes = |name: &Name| {
            let named = kinds().flat_map(|kind| self.named_by(from, name, kind));
            let mut found: Vec<_> = named.collect();
            if found.is_empty() {
                found.extend(kinds().flat_map(|kind| self.namesakes(kind, name)));
                found.retain(|to| {
                    to.type_name.is_empty()
                        || self
                            .stack
                            .graph
                            .contains_edge(from.site.node(), to.site.node())
                });
            }
            found
        };
        self.search(
            value,
            |it| kinds().any(|kind| it.is(kind)),
            namesakes,
            extent,
        )
    }

    /// The one instance of which a value is the ID, whatever its type.
    pub fn identified(&self, value: &Value) -> Option<LinkTarget> {
        let Value::Unknown(symbol) = self.sole_ingredient(value)? else {
            return None;
        };
        match &*self.stack.symbols.origin(symbol)? {
            Origin::Attribute { node, key, path }
                if matches!(path.as_str(), "" | "id" | "arn" | "self_link")
                    && matches!(
                        self.stack.graph[*node].kind,
                        NodeKind::Resource | NodeKind::Data
                    ) =>
            {
                Some(LinkTarget::Instance(*node, key.clone().unwrap_or_default()))
            }
            _ => None,
        }
    }

    /// As `Symbols::ingredients`, if there is exactly one. It stops at a second.
    fn sole_ingredient(&self, value: &Value) -> Option<Value> {
        let mut found = Vec::new();
        self.stack.symbols.walk(value, |part, origin| {
            let is_derived = matches!(origin, Some(Origin::Derived { .. }));
            if matches!(part, Value::Text(_) | Value::Unknown(_)) && !is_derived {
                found.push(part.clone());
            }
            found.len() < 2
        });
        found.pop().filter(|_| found.is_empty())
    }

    fn search(
        &self,
        value: &Value,
        is_wanted: impl Fn(&Resource) -> bool,
        namesakes: impl Fn(&Name) -> Vec<CloudItem<'a>>,
        extent: Extent,
    ) -> Vec<CloudItem<'a>> {
        let mut found = Vec::new();
        self.stack.symbols.walk(value, |part, origin| {
            let before = found.len();
            if extent == Extent::First && before > 0 {
                return false;
            }
            if let Some(Origin::Attribute { node, key, path }) = origin {
                let output = path.split(['.', '[']).next().unwrap_or_default();
                let fits = |item: &CloudItem<'a>| {
                    is_wanted(item)
                        && (item.outputs.is_empty()
                            || item.outputs.iter().any(|name| name == output))
                };
                found.extend(
                    self.instances(*node, key.as_ref())
                        .flat_map(clouds)
                        .filter(fits),
                );
            }
            if found.len() == before
                && let Some(name) = part.to_name()
                && self.may_name_something(&name)
            {
                found.extend(namesakes(&name));
            }
            // A part that stands for an object is not taken apart any further.
            found.len() == before
        });
        distinct(found)
    }

    /// The objects with this name, or else with its last segment for a name.
    fn namesakes(&self, kind: &str, name: &Name) -> &[CloudItem<'a>] {
        let mut items = self.called(kind, name);
        if items.is_empty() {
            items = self.called(kind, &last_name(name));
        }
        if items.len() > MAX_NAMESAKES {
            &[]
        } else {
            items
        }
    }

    /// The objects of a kind that a link leads to.
    pub fn follow(&self, from: &Resource, link: &str, kind: &str) -> Vec<CloudItem<'a>> {
        distinct(
            from.values(link)
                .flat_map(|value| self.resolve(value, kind))
                .collect(),
        )
    }

    /// As `resolve`, but a value that stands for nothing in the stack gives its name.
    pub fn targets_of(&self, value: &Value, kind: &str) -> Vec<LinkTarget> {
        let items = self.resolve(value, kind);
        if items.is_empty()
            && let Some(name) = value.to_name()
        {
            return vec![LinkTarget::External(last_name(&name))];
        }
        items.into_iter().map(LinkTarget::of).collect()
    }

    /// As `follow`, with what lies outside the stack too.
    pub fn targets(&self, from: &Resource, link: &str, kind: &str) -> Vec<LinkTarget> {
        from.values(link)
            .flat_map(|value| self.targets_of(value, kind))
            .collect()
    }

    /// The objects of kind `from`, by what their `link` leads to.
    pub fn referrers(&self, from: &str, link: &str, to: &str) -> Referrers<'a> {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for item in self.all(from) {
            let neighbours = self
                .in_same_module(item.site.instance, to)
                .into_iter()
                .map(LinkTarget::of);
            for target in self.targets(&item, link, to).into_iter().chain(neighbours) {
                index.entry(target).or_default().push(item);
            }
        }
        Referrers(index)
    }
}

/// Objects, by what they link to.
pub struct Referrers<'a>(FxHashMap<LinkTarget, Vec<CloudItem<'a>>>);

impl<'a> Referrers<'a> {
    pub fn of(&self, targets: &[LinkTarget]) -> Vec<CloudItem<'a>> {
        distinct(
            targets
                .iter()
                .filter_map(|target| self.0.get(target))
                .flatten()
                .copied()
                .collect(),
        )
    }
}

fn distinct(mut items: Vec<CloudItem<'_>>) -> Vec<CloudItem<'_>> {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(std::ptr::from_ref(item.object)));
    items
}
