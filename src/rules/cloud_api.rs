//! A Google resource needs its API to be enabled in the project.

use rustc_hash::{FxHashMap, FxHashSet};

use super::collector::{AnyOf, Collector};
use super::inventory::Inventory;
use super::{Supply, matcher};
use crate::Severity;
use crate::finding::{Doubt, Explanation, NeedOptions, Rule, Standing, Supplied, Wanted};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Match, Name, NodeKind, Phases, Value};
use crate::scope::Item;

pub static RULE: Rule = Rule {
    id: "cloud-api",
    level: Severity::Warning,
    summary: "A cloud resource does not wait for its API to be enabled",
    page: include_str!("../../docs/rules/cloud-api.md"),
};

struct Enabler<'a> {
    item: Item<'a, Resource>,
    project: Option<Name>,
}

struct EnablerIndex<'a> {
    by_api: FxHashMap<Name, Vec<Enabler<'a>>>,
    /// Those whose API cannot be worked out, and so may be any.
    of_unknown_api: Vec<Enabler<'a>>,
    /// The stack names at most one project.
    has_one_project: bool,
}

/// What may enable one API in one project.
struct Enablers<'a> {
    suppliers: AnyOf<'a>,
    /// One of them is known to.
    is_proven: bool,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    matcher::check(inventory, found);
    let index = EnablerIndex::new(inventory);
    let symbols = &inventory.stack.symbols;
    let mut by_use = FxHashMap::default();
    for user in inventory.links.all(role::API_USER) {
        let Some(api) = user.name_at(attribute::NEEDED_API) else {
            continue;
        };
        let project = project(inventory, user);
        let enablers = by_use
            .entry((api.clone(), project.clone()))
            .or_insert_with(|| index.enablers(inventory, found, &api, project.as_ref()));
        let mut options = NeedOptions::warning(Phases::Create)
            .for_any_block()
            .wanting(Wanted::CloudApi {
                name: api.clone(),
                project,
            });
        if !enablers.is_proven {
            options.doubt = Some(Doubt::UnknownName);
        }
        found.need_any(user, &enablers.suppliers, options, move || {
            explanation(&symbols.show(&api))
        });
    }
}

pub fn offers<'a>(inventory: &Inventory<'a>) -> Vec<Supply<'a>> {
    let mut offers = Vec::new();
    for item in inventory.links.all(role::API_ENABLER) {
        for api in item.values(attribute::API).filter_map(Value::to_name) {
            let (name, standing) = match api.known() {
                Some(_) => (Some(api), Standing::Supplies),
                None => (None, Standing::MaySupply),
            };
            let project = project(inventory, item);
            offers.push(Supply {
                site: item.site,
                thing: Supplied::CloudApi { name, project },
                standing,
            });
        }
    }
    offers
}

impl<'a> EnablerIndex<'a> {
    fn new(inventory: &Inventory<'a>) -> Self {
        let involved = inventory
            .links
            .all(role::API_ENABLER)
            .chain(inventory.links.all(role::API_USER));
        let projects: FxHashSet<_> = involved
            .filter_map(|item| project(inventory, item))
            .collect();
        let mut index = Self {
            by_api: FxHashMap::default(),
            of_unknown_api: Vec::new(),
            has_one_project: projects.len() <= 1,
        };
        for item in inventory.links.all(role::API_ENABLER) {
            for api in item.values(attribute::API).filter_map(Value::to_name) {
                let enabler = Enabler {
                    item,
                    project: project(inventory, item),
                };
                if api.known().is_some() {
                    index.by_api.entry(api).or_default().push(enabler);
                } else {
                    index.of_unknown_api.push(enabler);
                }
            }
        }
        index
    }

    fn enablers(
        &self,
        inventory: &Inventory<'a>,
        found: &mut Collector<'a>,
        api: &Name,
        project: Option<&Name>,
    ) -> Enablers<'a> {
        let mut certain = Vec::new();
        let mut possible = Vec::new();
        for enabler in self.by_api.get(api).into_iter().flatten() {
            match self.works_on(inventory, enabler, project) {
                Match::Same => certain.push(enabler.item),
                Match::Maybe => possible.push(enabler.item),
                Match::Different => {}
            }
        }
        for enabler in &self.of_unknown_api {
            // A library that takes a list of APIs is meant to be given those that it needs.
            let mut apis = enabler
                .item
                .values(attribute::API)
                .filter_map(Value::to_name);
            let is_callers = apis.any(|it| inventory.links.is_from_callers_list(&it));
            match self.works_on(inventory, enabler, project) {
                Match::Same if is_callers => certain.push(enabler.item),
                Match::Same | Match::Maybe => possible.push(enabler.item),
                Match::Different => {}
            }
        }
        Enablers {
            is_proven: !certain.is_empty(),
            suppliers: found.any_of(certain.iter().chain(&possible)),
        }
    }

    /// `None` is the project that the environment gives.
    fn works_on(
        &self,
        inventory: &Inventory<'_>,
        enabler: &Enabler<'_>,
        project: Option<&Name>,
    ) -> Match {
        let node = enabler.item.site.node();
        let is_in_module = *inventory.stack.graph[node].kind.as_block() != NodeKind::Resource;
        match (&enabler.project, project) {
            (Some(own), Some(project)) => own.compare(project),
            // The module makes a project of its own, which is certainly meant only by a value that
            // comes from the module.
            (None, _) if is_in_module => {
                let value = project.cloned().map(Value::text).unwrap_or_default();
                let sources = inventory.links.sources(&value);
                if sources.iter().any(|source| source.instance.node == node) {
                    Match::Same
                } else {
                    Match::Maybe
                }
            }
            (None, None) => Match::Same,
            _ if self.has_one_project => Match::Same,
            _ => Match::Maybe,
        }
    }
}

fn project<'a>(inventory: &Inventory<'a>, item: Item<'a, Resource>) -> Option<Name> {
    item.name_at(attribute::PROJECT)
        .or_else(|| inventory.provider(item.site)?.settings.project.clone())
}

fn explanation(api: &str) -> Explanation {
    Explanation::new(
        format!("what enables `{api}`"),
        "Google serves an API only in a project that has enabled it, and nothing here refers to \
         the resource that does so.",
        "In a new project the request can arrive first, and is refused. A second apply passes.",
    )
    .with_error(format!(
        "Error 403: {api} has not been used in project … before or it is disabled"
    ))
}
