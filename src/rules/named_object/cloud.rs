//! Resources outside Kubernetes that find each other by a name.

use rustc_hash::FxHashMap;

use crate::catalogue::clouds::{cloud_of, provider_of};
use crate::finding::{Explanation, NeedOptions};
use crate::lift::{NAME, likely_arguments};
use crate::model::{Name, NodeKind, Phases, Value};
use crate::rules::collector::Collector;
use crate::rules::inventory::Inventory;
use crate::rules::references;

const LENIENT: &str = "The service stores the name, and uses it only later.";
const RETRIED: &str = "The provider tries again for about two minutes, so this usually only costs \
    time.";
const UP_TO_CALLER: &str = "The module makes both from lists that its caller gives, so this fails \
    for a caller who lets one name the other.";
const GUESSED: &str = "The argument is named after that type, and the names are equal. Whether \
    this provider checks the name is not known.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let graph = &inventory.stack.graph;
    for &item in &inventory.clouds {
        if *graph[item.site.node()].kind.as_block() == NodeKind::Data {
            continue;
        }
        for reference in references::of(inventory.links, item) {
            let argument = reference.argument;
            let doubt = [
                (reference.is_lenient, LENIENT),
                (reference.is_retried, RETRIED),
            ]
            .into_iter()
            .find_map(|(holds, remark)| holds.then_some(remark));
            let remark = doubt.or(reference.is_up_to_caller.then_some(UP_TO_CALLER));
            let mut options = NeedOptions::warning_if(doubt.is_none(), Phases::Create)
                .for_any_block()
                .wanting(reference.wanted());
            options.same_value = reference.same_value();
            let kind = reference.kind();
            found.need(item, reference.targets, options, move || {
                explanation(kind, argument.path).with_remark(remark)
            });
        }
    }
    guess(inventory, found);
}

/// For the providers that the catalogue lacks.
fn guess<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let items = || {
        let all = inventory.clouds.iter();
        all.filter(|item| cloud_of(&item.type_name).is_none())
    };
    let mut named: FxHashMap<(String, &Name), Vec<_>> = FxHashMap::default();
    for &item in items().filter(|item| !item.type_name.starts_with("data.")) {
        for argument in likely_arguments(&item.type_name) {
            for name in &item.object.names {
                let key = (argument.clone(), name);
                named.entry(key).or_default().push(item);
            }
        }
    }
    for &item in items() {
        for (argument, value) in &item.object.attributes {
            let Some(name) = Value::to_name(value).filter(|_| argument != NAME) else {
                continue;
            };
            let namesakes = named.get(&(argument.to_string(), &name));
            let mut suppliers = namesakes.cloned().unwrap_or_default();
            suppliers.retain(|&other| {
                other.type_name != item.type_name
                    && provider_of(&other.type_name) == provider_of(&item.type_name)
                    && inventory.links.are_neighbours(item, other)
            });
            if let Some(first) = suppliers.first() {
                let kind = &first.object.type_name;
                let options = NeedOptions::note(Phases::Create);
                found.need(item, suppliers, options, move || {
                    explanation(kind, argument).with_remark(Some(GUESSED))
                });
            }
        }
    }
}

fn explanation(kind: &str, argument: &str) -> Explanation {
    Explanation::new(
        format!("the `{kind}` that it names"),
        format!(
            "Its `{argument}` holds a name that does not come from that resource, so nothing orders the two."
        ),
        "On a first apply the request can arrive before that resource exists, and is refused.",
    )
}
