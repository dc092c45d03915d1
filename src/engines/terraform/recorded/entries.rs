//! One list of resource instances, whichever kind of document they come from.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::address::{self, Call, Segment};
use super::changes::Detail;
use super::json::{Action, ResourceChange, TopLevel};
use super::state;
use super::values::{Sensitivity, Values};
use crate::engines::terraform::config::{
    ItemKey, ItemKind, ProviderChoice, implied_provider, provider_source,
};
use crate::model::{Change, Value};

pub struct ResourceEntry<'a> {
    pub calls: Box<[Call]>,
    pub resource: ItemKey,
    pub index: Option<Value>,
    pub provider: ProviderChoice,
    pub values: Values<'a>,
    pub change: Change,
    pub detail: Option<Box<Detail<'a>>>,
    pub is_imported: bool,
    /// `replace_triggered_by` is why it is replaced.
    pub is_triggered: bool,
    /// It is in a plan's prior state only, so its values were not worked out from the
    /// configuration.
    pub is_left_as_it_is: bool,
    /// `None` unless it is in state.
    pub dependencies: Option<Dependencies<'a>>,
}

#[derive(Clone, Copy)]
pub struct Dependencies<'a> {
    pub list: Option<&'a RawValue>,
    /// Before 0.12.14, state held direct references only, relative to the module and without a
    /// provider's.
    pub are_transitive: bool,
}

impl<'a> Dependencies<'a> {
    /// `None` if the list is damaged.
    pub fn addresses(self) -> Option<Vec<Cow<'a, str>>> {
        #[derive(Deserialize)]
        struct Address<'a>(#[serde(borrow)] Cow<'a, str>);
        let list: Vec<Address<'a>> =
            serde_json::from_str(self.list.map_or("[]", RawValue::get)).ok()?;
        Some(list.into_iter().map(|Address(address)| address).collect())
    }
}

#[derive(Default)]
pub struct Entries<'a> {
    pub list: Vec<ResourceEntry<'a>>,
    /// The new block address of each one that has moved.
    moved: FxHashMap<String, String>,
}

impl<'a> ResourceEntry<'a> {
    pub fn new(
        calls: &[Call],
        resource: ItemKey,
        index: &Json,
        provider: &str,
        values: Values<'a>,
    ) -> Self {
        let index = (!index.is_null()).then(|| index.into());
        let provider = provider_choice(provider, &resource);
        Self {
            calls: calls.into(),
            resource,
            index,
            provider,
            values,
            change: Change::default(),
            detail: None,
            is_imported: false,
            is_triggered: false,
            is_left_as_it_is: false,
            dependencies: None,
        }
    }

    /// Whether a complete plan lists in state all that it waits for.
    pub fn is_settled(&self) -> bool {
        self.resource.kind == ItemKind::Resource
            && !self.is_imported
            && self.dependencies.is_some_and(|it| it.are_transitive)
    }

    /// Whether it exists, and yet is missing from the plan's prior state.
    pub fn lacks_its_state(&self) -> bool {
        self.resource.kind == ItemKind::Resource
            && self.dependencies.is_none()
            && !self.change.creates
            && !self.is_imported
    }

    pub fn address(&self) -> String {
        self.resource.within(&address::module_address(&self.calls))
    }

    fn identity(&self) -> (Box<[Call]>, ItemKey, Option<Value>) {
        (
            self.calls.clone(),
            self.resource.clone(),
            self.index.clone(),
        )
    }
}

impl<'a> Entries<'a> {
    /// Takes the instances out of the document.
    pub fn take(top: &mut TopLevel<'a>) -> Self {
        let mut entries = Self::default();
        let is_plan = top.is_plan();
        let mut state = state::take_entries(top);
        for entry in &mut state {
            entry.is_left_as_it_is = is_plan;
        }
        let known: FxHashMap<_, _> = state
            .iter()
            .enumerate()
            .map(|(at, entry)| (entry.identity(), at))
            .collect();
        entries.list = state;
        for change in top
            .resource_changes
            .take()
            .into_iter()
            .flatten()
            .filter(|change| change.deposed.is_none())
        {
            let entry = planned(&change);
            if !change.previous_address.is_empty() {
                entries.moved.insert(
                    address::block_address(&change.previous_address),
                    entry.address(),
                );
            }
            match known
                .get(&entry.identity())
                .and_then(|&at| entries.list.get_mut(at))
            {
                Some(prior) => {
                    *prior = ResourceEntry {
                        dependencies: prior.dependencies,
                        ..entry
                    }
                }
                None => entries.list.push(entry),
            }
        }
        entries
    }

    /// The address that a block in state has now.
    pub fn current<'s>(&'s self, address: &'s str) -> &'s str {
        self.moved.get(address).map_or(address, String::as_str)
    }
}

fn planned<'a>(resource: &ResourceChange<'a>) -> ResourceEntry<'a> {
    let planned = &resource.change;
    let has = |action| planned.actions.contains(&action);
    let change = Change {
        creates: has(Action::Create) && !has(Action::Delete),
        updates: has(Action::Update),
        replaces: has(Action::Create) && has(Action::Delete),
        deletes: has(Action::Delete) && !has(Action::Create),
        retained: has(Action::Forget),
        removed: false,
    };
    let values = match planned.after {
        Some(_) => Values::new(
            planned.after,
            planned.after_unknown,
            Sensitivity::Mask(planned.after_sensitive),
        ),
        None => Values::new(
            planned.before,
            None,
            Sensitivity::Mask(planned.before_sensitive),
        ),
    };
    let key = address::resource_key(&resource.mode, &resource.resource_type, &resource.name);
    let calls = address::calls_in(&resource.module_address);
    let entry = ResourceEntry::new(
        &calls,
        key,
        &resource.index,
        &resource.provider_name,
        values,
    );
    let is_triggered = resource.action_reason == "replace_by_triggers";
    ResourceEntry {
        change,
        detail: Detail::of(resource, change).map(Box::new),
        is_imported: planned.importing.is_some(),
        is_triggered,
        ..entry
    }
}

/// Reads `registry.terraform.io/hashicorp/helm`, `module.a.provider["…/helm"].other` and
/// `provider.helm.other`.
fn provider_choice(written: &str, resource: &ItemKey) -> ProviderChoice {
    let choice = |source, alias: &str| ProviderChoice {
        source: provider_source(source),
        alias: alias.into(),
        levels_up: 0,
    };
    if written.contains('/') && !written.contains('[') {
        return choice(written, "");
    }
    let segments = address::segments(written);
    let rest = address::split_calls(&segments).1;
    let rest = rest
        .strip_prefix(&[Segment::Name("provider")])
        .unwrap_or(rest);
    let text = |at: usize| match rest.get(at)? {
        Segment::Name(name) => Some(*name),
        Segment::Key(key) => key.as_str(),
    };
    choice(
        text(0).unwrap_or_else(|| implied_provider(&resource.family)),
        text(1).unwrap_or_default(),
    )
}
