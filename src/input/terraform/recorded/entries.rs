//! One list of resource instances, whichever kind of document they come from.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use smol_str::SmolStr;

use super::address::{self, Call, Segment};
use super::json::{Action, LegacyModule, RawResource, ResourceChange, StateModule, Top};
use super::values::{Sensitivity, Values};
use crate::input::terraform::config::{Key, Kind, ProviderChoice, implied_provider, provider_source};
use crate::model::{Change, Value};

pub struct Entry<'a> {
    pub calls: Box<[Call]>,
    pub resource: Key,
    pub index: Option<Value>,
    pub provider: ProviderChoice,
    pub values: Values<'a>,
    pub change: Change,
    pub is_imported: bool,
    /// `None` unless it is in state.
    pub dependencies: Option<Dependencies<'a>>,
}

#[derive(Clone, Copy)]
pub struct Dependencies<'a> {
    pub list: Option<&'a RawValue>,
    /// Before 0.12.14, state held direct references only, relative to the module and without a provider's.
    pub are_transitive: bool,
}

#[derive(Default)]
pub struct Entries<'a> {
    pub list: Vec<Entry<'a>>,
    /// The new block address of each one that has moved.
    pub moved: FxHashMap<String, String>,
}

impl<'a> Entry<'a> {
    fn new(calls: &[Call], resource: Key, index: &Json, provider: &str, values: Values<'a>) -> Self {
        let index = (!index.is_null()).then(|| index.into());
        let provider = provider_choice(provider, &resource);
        let (change, calls) = (Change::default(), calls.into());
        Self { calls, resource, index, provider, values, change, is_imported: false, dependencies: None }
    }

    pub fn address(&self) -> String {
        self.resource.within(&address::module_address(&self.calls))
    }

    fn identity(&self) -> (Box<[Call]>, Key, Option<Value>) {
        (self.calls.clone(), self.resource.clone(), self.index.clone())
    }
}

impl<'a> Entries<'a> {
    /// Takes the instances out of the document.
    pub fn take(top: &mut Top<'a>) -> Self {
        let mut entries = Self::default();
        let mut state = Vec::new();
        let are_transitive = !is_before_transitive_lists(&top.terraform_version);
        if let Some(values) = top.prior_state.take().and_then(|prior| prior.values).or(top.values.take()) {
            shown_state(values.root_module, are_transitive, &mut state);
        }
        top.resources.take().into_iter().flatten().for_each(|resource| raw_state(resource, &mut state));
        top.modules.take().into_iter().flatten().for_each(|module| legacy_state(module, &mut state));
        let known: FxHashMap<_, _> = state.iter().enumerate().map(|(at, entry)| (entry.identity(), at)).collect();
        entries.list = state;
        for change in top.resource_changes.take().into_iter().flatten().filter(|change| change.deposed.is_none()) {
            let entry = planned(&change);
            if !change.previous_address.is_empty() {
                entries.moved.insert(address::block_address(&change.previous_address), entry.address());
            }
            match known.get(&entry.identity()).and_then(|&at| entries.list.get_mut(at)) {
                Some(prior) => *prior = Entry { dependencies: prior.dependencies, ..entry },
                None => entries.list.push(entry),
            }
        }
        entries
    }
}

fn is_before_transitive_lists(version: &str) -> bool {
    version.starts_with("0.11.")
        || version.strip_prefix("0.12.").and_then(|it| it.parse().ok()).is_some_and(|patch: u32| patch < 14)
}

fn planned<'a>(resource: &ResourceChange<'a>) -> Entry<'a> {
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
        Some(_) => Values::new(planned.after, planned.after_unknown, Sensitivity::Mask(planned.after_sensitive)),
        None => Values::new(planned.before, None, Sensitivity::Mask(planned.before_sensitive)),
    };
    let key = address::resource_key(&resource.mode, &resource.resource_type, &resource.name);
    let calls = address::calls_in(&resource.module_address);
    let entry = Entry::new(&calls, key, &resource.index, &resource.provider_name, values);
    Entry { change, is_imported: planned.importing.is_some(), ..entry }
}

fn shown_state<'a>(module: StateModule<'a>, are_transitive: bool, entries: &mut Vec<Entry<'a>>) {
    let calls = address::calls_in(&module.address);
    for resource in module.resources.into_iter().filter(|resource| resource.deposed_key.is_none()) {
        let key = address::resource_key(&resource.mode, &resource.resource_type, &resource.name);
        let values = Values::new(resource.values, None, Sensitivity::Mask(resource.sensitive_values));
        let dependencies = Some(Dependencies { list: resource.depends_on, are_transitive });
        entries
            .push(Entry { dependencies, ..Entry::new(&calls, key, &resource.index, &resource.provider_name, values) });
    }
    module.child_modules.into_iter().for_each(|child| shown_state(child, are_transitive, entries));
}

fn raw_state<'a>(resource: RawResource<'a>, entries: &mut Vec<Entry<'a>>) {
    let calls = address::calls_in(&resource.module);
    let key = address::resource_key(&resource.mode, &resource.resource_type, &resource.name);
    for instance in resource.instances.into_iter().filter(|instance| instance.deposed.is_none()) {
        let values = match instance.attributes {
            Some(_) => Values::new(instance.attributes, None, Sensitivity::Paths(instance.sensitive_attributes)),
            None => Values::flat(instance.attributes_flat),
        };
        let are_transitive = instance.dependencies.is_some() || instance.depends_on.is_none();
        let dependencies = Some(Dependencies { list: instance.dependencies.or(instance.depends_on), are_transitive });
        let entry = Entry::new(&calls, key.clone(), &instance.index_key, &resource.provider, values);
        entries.push(Entry { dependencies, ..entry });
    }
}

fn legacy_state<'a>(module: LegacyModule<'a>, entries: &mut Vec<Entry<'a>>) {
    let calls: Vec<_> = module.path.iter().skip(1).map(|name| (SmolStr::new(name), None)).collect();
    for (name, resource) in module.resources {
        let (kind, name) =
            name.strip_prefix("data.").map_or((Kind::Resource, name.as_str()), |name| (Kind::Data, name));
        let mut parts = name.split('.');
        let Some((family, name)) = parts.next().zip(parts.next()) else { continue };
        let index = parts.next().and_then(|index| index.parse::<u32>().ok()).map_or(Json::Null, Json::from);
        let values = Values::flat(resource.primary.and_then(|primary| primary.attributes));
        let dependencies = Some(Dependencies { list: resource.depends_on, are_transitive: false });
        let entry = Entry::new(&calls, Key::new(kind, family, name), &index, &resource.provider, values);
        entries.push(Entry { dependencies, ..entry });
    }
}

/// Reads `registry.terraform.io/hashicorp/helm`, `module.a.provider["…/helm"].other` and `provider.helm.other`.
fn provider_choice(written: &str, resource: &Key) -> ProviderChoice {
    let choice =
        |source, alias: &str| ProviderChoice { source: provider_source(source), alias: alias.into(), levels_up: 0 };
    if written.contains('/') && !written.contains('[') {
        return choice(written, "");
    }
    let segments = address::segments(written);
    let rest = address::split_calls(&segments).1;
    let rest = rest.strip_prefix(&[Segment::Name("provider")]).unwrap_or(rest);
    let text = |at: usize| match rest.get(at)? {
        Segment::Name(name) => Some(*name),
        Segment::Key(key) => key.as_str(),
    };
    choice(text(0).unwrap_or_else(|| implied_provider(&resource.family)), text(1).unwrap_or_default())
}
