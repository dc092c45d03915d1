//! Runs the catalogue's needs: finds each dependent's suppliers by the entry's join.

mod across;
mod policy;
mod subject;
mod walk;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::across::offers;
pub use self::policy::ingredients;
use self::subject::meets;
use self::walk::Found;
pub use self::walk::Walker;
use super::collector::{AnyOf, Collector, one_by_one};
use super::inventory::Inventory;
use crate::Severity;
use crate::catalogue::need::{NeedRule, NeedSpec, Quantifier};
use crate::catalogue::path::{Kinds, Piece, Template};
use crate::finding::{Explanation, IfReversed, NeedOptions, Wanted};
use crate::model::resource::attribute;
use crate::model::{Name, NodeId, Phases, Presence, Value};
use crate::scope::{LinkTarget, Links, Place};

/// Past this many suppliers of which each is needed, the rest count as one.
const MAX_SEPARATE_SUPPLIERS: usize = 32;
/// How many names, or combinations of targets, one need of one resource may have.
const MAX_COMBINATIONS: usize = 256;

/// Adds the needs of the collector's rule.
pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let walker = &inventory.walker;
    let rule = found.rule().id;
    for &need in inventory.needs.iter().filter(|it| it.rule.id() == rule) {
        let mut dependents = of_kinds(inventory.links, &need.by);
        if dependents.is_empty() {
            continue;
        }
        let mut suppliers = of_kinds(inventory.links, &need.on);
        suppliers.retain(|&item| meets(walker, item, &need.on_when));
        if suppliers.is_empty() {
            // Only another root could meet it. Notes, races and blocks that are switched off are not
            // checked between roots.
            if !found.sharing.clouds || need.either_order || need.level() == Severity::Note {
                continue;
            }
            dependents.retain(|item| item.site.instance.presence != Presence::Dormant);
        }
        dependents.retain(|&item| meets(walker, item, &need.by_when));
        let mut matcher = Matcher::new(walker, need, &dependents, suppliers);
        for dependent in dependents {
            matcher.add(dependent, found);
        }
    }
}

fn of_kinds<'a>(links: &Links<'a>, kinds: &Kinds) -> Vec<Found<'a>> {
    let mut seen = FxHashSet::default();
    let mut items: Vec<_> = kinds.0.iter().flat_map(|it| links.matching(it)).collect();
    items.retain(|item| seen.insert(std::ptr::from_ref(item.object)));
    items
}

/// What decides a dependent's suppliers. Dependents with equal keys share them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// For each join, what the dependent leads to.
    targets: Vec<Vec<LinkTarget>>,
    place: Place,
}

/// Suppliers of which any one will do. `first` is the block of the first.
struct Group<'a> {
    first: NodeId,
    is_also_dependent: bool,
    suppliers: AnyOf<'a>,
}

struct Matcher<'m, 'a> {
    walker: &'m Walker<'a>,
    need: &'a NeedSpec,
    suppliers: Vec<Found<'a>>,
    dependent_blocks: FxHashSet<NodeId>,
    /// For each join, the kinds that its paths lead to.
    target_kinds: Vec<Vec<String>>,
    /// For each join, the positions in `suppliers` by what they lead to.
    by_target: Vec<FxHashMap<LinkTarget, Vec<usize>>>,
    groups: FxHashMap<Key, Rc<[Group<'a>]>>,
}

impl<'m, 'a> Matcher<'m, 'a> {
    fn new(
        walker: &'m Walker<'a>,
        need: &'a NeedSpec,
        dependents: &[Found<'a>],
        suppliers: Vec<Found<'a>>,
    ) -> Self {
        let mut target_kinds = Vec::new();
        let mut by_target = Vec::new();
        for join in &need.same {
            let kinds = walk::target_kinds(join, dependents, &suppliers);
            let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (position, &supplier) in suppliers.iter().enumerate() {
                for target in walker.targets(supplier, &join.on, &kinds).concat() {
                    index.entry(target).or_default().push(position);
                }
            }
            target_kinds.push(kinds);
            by_target.push(index);
        }
        if need.named.is_some() {
            let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (position, supplier) in suppliers.iter().enumerate() {
                for name in &supplier.names {
                    let target = LinkTarget::External(name.clone());
                    index.entry(target).or_default().push(position);
                }
            }
            by_target.push(index);
        }
        Self {
            walker,
            need,
            suppliers,
            dependent_blocks: dependents.iter().map(|it| it.site.node()).collect(),
            target_kinds,
            by_target,
            groups: FxHashMap::default(),
        }
    }

    fn add(&mut self, dependent: Found<'a>, found: &mut Collector<'a>) {
        let Some(template) = &self.need.named else {
            for targets in self.combinations(dependent) {
                self.add_for(dependent, targets, found);
            }
            return;
        };
        for name in names(template, dependent) {
            let targets = vec![vec![LinkTarget::External(name)]];
            self.add_for(dependent, targets, found);
        }
    }

    /// Each value of a join is a need of its own: a service with two secrets needs both.
    fn combinations(&self, dependent: Found<'a>) -> Vec<Vec<Vec<LinkTarget>>> {
        let mut combinations = vec![Vec::new()];
        for (join, kinds) in self.need.same.iter().zip(&self.target_kinds) {
            let by_value = self.walker.targets(dependent, &join.by, kinds);
            let longer = combinations.iter().flat_map(|start| {
                let with = |targets: &Vec<_>| [&start[..], std::slice::from_ref(targets)].concat();
                by_value.iter().map(with)
            });
            combinations = longer.take(MAX_COMBINATIONS).collect();
        }
        combinations
    }

    fn add_for(
        &mut self,
        dependent: Found<'a>,
        targets: Vec<Vec<LinkTarget>>,
        found: &mut Collector<'a>,
    ) {
        let key = Key {
            targets,
            place: self.walker.links.place(dependent),
        };
        if !self.groups.contains_key(&key) {
            let suppliers = self.suppliers_of(dependent, &key);
            let groups = self.grouped(suppliers, found);
            self.groups.insert(key.clone(), groups);
        }
        let need = self.need;
        let options = options(need);
        let groups = self.groups.get(&key).cloned().unwrap_or_default();
        if groups.is_empty() && !need.either_order && found.sharing.clouds {
            let wanted = Wanted::Entry {
                id: need.id.as_str().into(),
                targets: across::by_names(self.walker.links, &key.targets),
            };
            found.open_need(dependent.site, options.clone().wanting(wanted), || {
                explanation(need)
            });
        }
        for group in groups.iter() {
            // Two that may not run at once are one finding, not one for each.
            if need.either_order && group.is_also_dependent && group.first > dependent.site.node() {
                continue;
            }
            found.need_any(dependent, &group.suppliers, options.clone(), || {
                explanation(need)
            });
        }
    }

    fn suppliers_of(&self, dependent: Found<'a>, key: &Key) -> Vec<Found<'a>> {
        let mut positions: Option<Vec<usize>> = None;
        let mut tied = FxHashSet::<usize>::default();
        for (targets, index) in key.targets.iter().zip(&self.by_target) {
            let mut reached = FxHashSet::default();
            for target in targets {
                let sharing = index.get(target).into_iter().flatten();
                reached.extend(sharing.clone());
                if matches!(target, LinkTarget::Instance(..)) {
                    tied.extend(sharing);
                }
            }
            match &mut positions {
                Some(positions) => positions.retain(|it| reached.contains(it)),
                None => positions = Some(reached.into_iter().collect()),
            }
        }
        let mut positions = positions.unwrap_or_else(|| (0..self.suppliers.len()).collect());
        positions.sort_unstable();
        let links = self.walker.links;
        // An unknown value is one thing wherever it is used, while a bare name is one to a project.
        let is_unknown =
            |it: &LinkTarget| matches!(it, LinkTarget::External(name) if name.known().is_none());
        let says_which_project = self
            .need
            .same
            .iter()
            .flat_map(|join| &join.on.0)
            .any(|path| path.argument.as_deref() == Some(attribute::PROJECT));
        let crosses_projects = says_which_project
            || self.need.named.is_none() && key.targets.iter().flatten().any(is_unknown);
        positions.retain(|position| {
            let supplier = self.suppliers[*position];
            tied.contains(position)
                || crosses_projects && links.share_account(dependent, supplier)
                || links.are_neighbours(dependent, supplier)
        });
        positions.into_iter().map(|it| self.suppliers[it]).collect()
    }

    fn grouped(&self, mut suppliers: Vec<Found<'a>>, found: &mut Collector<'a>) -> Rc<[Group<'a>]> {
        let mut separately = 0;
        if self.need.of == Quantifier::All {
            // The instances of one block are ordered as one.
            suppliers.sort_by_key(|it| (it.site.node(), it.site.instance.presence));
            suppliers.dedup_by_key(|it| it.site.node());
            separately = MAX_SEPARATE_SUPPLIERS;
        }
        one_by_one(&suppliers, separately)
            .map(|group| Group {
                first: group[0].site.node(),
                is_also_dependent: self.dependent_blocks.contains(&group[0].site.node()),
                suppliers: found.any_of(group),
            })
            .collect()
    }
}

/// One name for each combination of the arguments' values.
fn names(template: &Template, dependent: Found<'_>) -> Vec<Name> {
    let mut names = vec![String::new()];
    for piece in &template.0 {
        let endings: Vec<Name> = match piece {
            Piece::Text(text) => vec![text.as_str().into()],
            Piece::Argument(path) => dependent.values(path).filter_map(Value::to_name).collect(),
        };
        let longer = |name: &String| -> Vec<_> {
            endings.iter().map(|it| name.clone() + it.raw()).collect()
        };
        names = names
            .iter()
            .flat_map(longer)
            .take(MAX_COMBINATIONS)
            .collect();
    }
    names.into_iter().map(Name::from).collect()
}

fn options(need: &NeedSpec) -> NeedOptions {
    let mut options = NeedOptions::new(need.level(), need.phases()).for_any_block();
    options.entry = Some(need.id.as_str().into());
    options.prefers_same_file = true;
    options.may_be_added_later = need.rule == NeedRule::IamGrant;
    if need.either_order {
        options.if_reversed = IfReversed::Harmless;
    }
    options
}

fn explanation(need: &NeedSpec) -> Explanation {
    let usual_consequence = match need.phases() {
        _ if need.either_order => "If both run at once, one can be refused.",
        Phases::Create => "On a first apply the request can arrive too early, and is refused.",
        Phases::Destroy => "A destroy can remove the prerequisite first, and then fails.",
        Phases::Both => {
            "On a first apply the request can arrive too early, and is refused. A destroy can \
             remove the prerequisite first, and then fails."
        }
    };
    Explanation {
        error_text: need.error.clone(),
        ..Explanation::new(
            need.subject
                .as_deref()
                .unwrap_or("a resource that it needs"),
            &need.why,
            need.consequence.as_deref().unwrap_or(usual_consequence),
        )
    }
}
