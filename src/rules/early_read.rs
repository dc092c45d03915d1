//! A data source that looks up what its own root creates is read before that exists.

mod cluster;
mod files;

use super::collector::Collector;
use super::inventory::Inventory;
use super::matcher;
use super::references::{self, Reference};
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule};
use crate::model::{NodeKind, Phases};

pub static RULE: Rule = Rule {
    id: "early-read",
    level: Severity::Warning,
    summary: "A data source looks up something that the same root has yet to create",
    page: include_str!("../../docs/rules/early-read.md"),
};

const WHY: &str = "A data source is read while planning, unless an argument is unknown until the \
    apply, it has `depends_on`, or it refers directly to a resource that will change.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    check_lookups(inventory, found);
    matcher::check(inventory, found);
    cluster::check(inventory, found);
    files::check(inventory, found);
}

fn check_lookups<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    for &item in &inventory.clouds {
        let kind = &inventory.stack.graph[item.site.node()].kind;
        if *kind == NodeKind::Resource || !item.type_name.starts_with("data.") {
            continue;
        }
        let mut references = references::of(inventory.links, item);
        // What is looked up comes after its parents, so it stands for them.
        let is_sought = |it: &Reference<'_>| {
            !it.targets.is_empty() && item.type_name.strip_prefix("data.") == Some(it.kind())
        };
        if references.iter().any(is_sought) {
            references.retain(is_sought);
        }
        for reference in references {
            let is_sure = !reference.is_lenient && !reference.is_up_to_caller;
            let named = reference.kind();
            let options = NeedOptions::warning_if(is_sure, Phases::Create)
                .for_any_block()
                .wanting(reference.wanted());
            found.need(item, reference.targets, options, move || explanation(named));
        }
    }
}

fn explanation(kind: &str) -> Explanation {
    Explanation::new(
        format!("the `{kind}` that it looks up"),
        WHY,
        "In a new environment there is nothing to find yet, so the plan fails.",
    )
}
