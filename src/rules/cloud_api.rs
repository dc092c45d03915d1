//! A Google resource needs its API to be enabled in the project.

use rustc_hash::FxHashMap;

use super::inventory::{Inventory, Item};
use super::need::{Found, Terms};
use crate::audit::Story;
use crate::model::cloud::{Cloud, Kind, Link};
use crate::model::{Match, Phases, Value};

rule!(
    "cloud-api",
    Warning,
    "A Google resource does not wait for its API to be enabled",
    ["has not been used in project", "service_disabled", "accessnotconfigured",]
);

fn check<'a>(all: &'a Inventory<'a>, found: &mut Found<'a>) {
    let project = |item: Item<'a, Cloud>| {
        item.link_name(Link::Project).or_else(|| all.provider(item.site)?.settings.project.clone())
    };
    let mut enablers: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for enabler in all.links.all(Kind::ApiEnabler) {
        for api in enabler.link(Link::Api).filter_map(Value::to_name) {
            enablers.entry(api.known().is_some().then_some(api)).or_default().push((enabler, project(enabler)));
        }
    }
    for user in all.links.all(Kind::ApiUser) {
        let (Some(api), own) = (user.link_name(Link::Api), project(user)) else { continue };
        let (mut same, mut maybe) = (Vec::new(), Vec::new());
        // A list of APIs that cannot be worked out may hold this one.
        for list in [Some(api.clone()), None] {
            for (enabler, project) in enablers.get(&list).into_iter().flatten() {
                match project.as_ref().zip(own.as_ref()).map_or(Match::Same, |(a, b)| a.compare(b)) {
                    Match::Same if list.is_some() => same.push(*enabler),
                    Match::Same | Match::Maybe => maybe.push(*enabler),
                    Match::Different => {}
                }
            }
        }
        let terms = Terms { unproven: same.is_empty(), ..Terms::warning(Phases::Create) };
        found.need(user, [same, maybe].concat(), terms, move || {
            let api = all.show(&api);
            Story::new(
                format!("what enables `{api}`"),
                "Google serves an API only in a project that has enabled it, and nothing here refers to the resource that does so.",
                "In a new project the request can arrive first, and is refused. A second apply passes.",
            )
            .showing(format!("Error 403: {api} has not been used in project … before or it is disabled"))
        });
    }
}
