//! The shapes of plans and state. Values stay slices of the text until something asks for them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::address::{calls_in, resource_key};
use crate::base::problem::Problem;
use crate::engines::terraform::config::{ItemKey, ItemKind};
use crate::model::Document;

pub type Raw<'a> = Option<&'a RawValue>;

/// A plan, `show -json` of state, or raw state. Each has only some of these fields.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct TopLevel<'a> {
    pub terraform_version: String,
    timestamp: Option<IgnoredAny>,
    /// It only repeats `resource_changes`, and is a third of the text. So it is skipped.
    planned_values: Option<IgnoredAny>,
    pub variables: Option<BTreeMap<String, PlannedVariable>>,
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    pub prior_state: Option<PriorState<'a>>,
    pub configuration: Option<Configuration<'a>>,
    pub checks: Option<Vec<Check>>,
    relevant_attributes: Option<Vec<RelevantAttribute<'a>>>,
    pub action_invocations: Vec<ActionInvocation>,
    pub deferred_changes: Vec<IgnoredAny>,
    pub complete: Option<bool>,
    pub errored: bool,
    pub values: Option<StateValues<'a>>,
    pub resources: Option<Vec<RawResource<'a>>>,
    pub modules: Option<Vec<LegacyModule<'a>>>,
}

pub fn parse(document: &Document) -> Result<TopLevel<'_>, Problem> {
    serde_json::from_str(&document.text).map_err(|error| document.json_problem(&error))
}

impl<'a> TopLevel<'a> {
    pub fn is_plan(&self) -> bool {
        self.configuration.is_some()
            || self.resource_changes.is_some()
            || self.planned_values.is_some()
            || self.prior_state.is_some()
    }

    /// Whether it is a plan of Terraform 1.5 or later, or of OpenTofu.
    pub fn is_recent(&self) -> bool {
        self.timestamp.is_some()
    }

    /// `None` if the plan does not tell. A recent one leaves the member out where it is empty.
    pub fn relevant_attributes(&self) -> Option<&[RelevantAttribute<'a>]> {
        if self.is_recent() {
            Some(self.relevant_attributes.as_deref().unwrap_or_default())
        } else {
            None
        }
    }

    /// The managed resources and the module calls of the root.
    pub fn root_blocks(&self) -> BTreeSet<ItemKey> {
        let call = |name: &str| ItemKey::named(ItemKind::Call, name);
        let first_call = |address: &str| calls_in(address).first().map(|(name, _)| call(name));
        let mut blocks = BTreeSet::new();
        if let Some(Configuration { root_module, .. }) = &self.configuration {
            blocks.extend(
                root_module
                    .resources
                    .iter()
                    .map(|it| resource_key(&it.mode, &it.resource_type, &it.name)),
            );
            blocks.extend(root_module.module_calls.keys().map(|name| call(name)));
        }
        if let Some(StateValues { root_module }) = &self.values {
            blocks.extend(
                root_module
                    .resources
                    .iter()
                    .map(|it| resource_key(&it.mode, &it.resource_type, &it.name)),
            );
            blocks.extend(
                root_module
                    .child_modules
                    .iter()
                    .filter_map(|child| first_call(&child.address)),
            );
        }
        for it in self.resources.iter().flatten() {
            blocks.insert(
                first_call(&it.module)
                    .unwrap_or_else(|| resource_key(&it.mode, &it.resource_type, &it.name)),
            );
        }
        for module in self.modules.iter().flatten() {
            let own = module
                .resources
                .keys()
                .filter_map(|name| legacy_key(name))
                .map(|(key, _)| key);
            match module.path.get(1) {
                Some(name) => {
                    blocks.insert(call(name));
                }
                None => blocks.extend(own),
            }
        }
        blocks.retain(|key| matches!(key.kind, ItemKind::Resource | ItemKind::Call));
        blocks
    }
}

/// Reads `aws_vpc.a`, `aws_vpc.a.0` and `data.aws_vpc.a` into a block and an index.
pub fn legacy_key(name: &str) -> Option<(ItemKey, Option<u32>)> {
    let (kind, name) = name
        .strip_prefix("data.")
        .map_or((ItemKind::Resource, name), |name| (ItemKind::Data, name));
    let mut parts = name.split('.');
    Some((
        ItemKey::new(kind, parts.next()?, parts.next()?),
        parts.next().and_then(|index| index.parse().ok()),
    ))
}

#[derive(Deserialize)]
pub struct RelevantAttribute<'a> {
    #[serde(borrow, default)]
    pub resource: Cow<'a, str>,
}

#[derive(Deserialize)]
pub struct ActionInvocation {
    pub lifecycle_action_trigger: Option<ActionTrigger>,
}

#[derive(Deserialize)]
pub struct ActionTrigger {
    pub triggering_resource_address: String,
}

#[derive(Deserialize)]
pub struct PlannedVariable {
    #[serde(default)]
    pub value: Json,
}

#[derive(Deserialize)]
pub struct ResourceChange<'a> {
    #[serde(borrow, default)]
    pub module_address: Cow<'a, str>,
    #[serde(borrow, default)]
    pub previous_address: Cow<'a, str>,
    #[serde(borrow)]
    pub mode: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub resource_type: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(default)]
    pub index: Json,
    #[serde(borrow, default)]
    pub provider_name: Cow<'a, str>,
    #[serde(borrow)]
    pub deposed: Raw<'a>,
    #[serde(borrow, default)]
    pub action_reason: Cow<'a, str>,
    #[serde(borrow)]
    pub change: ChangeValues<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ChangeValues<'a> {
    pub actions: Vec<Action>,
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    pub after_unknown: Raw<'a>,
    pub before_sensitive: Raw<'a>,
    pub after_sensitive: Raw<'a>,
    pub importing: Raw<'a>,
    pub replace_paths: Raw<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    Forget,
    Read,
    #[serde(other)]
    Nothing,
}

#[derive(Deserialize)]
pub struct PriorState<'a> {
    #[serde(borrow)]
    pub values: Option<StateValues<'a>>,
}

#[derive(Deserialize)]
pub struct StateValues<'a> {
    #[serde(borrow, default)]
    pub root_module: StateModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateModule<'a> {
    pub address: String,
    pub resources: Vec<StateResource<'a>>,
    pub child_modules: Vec<StateModule<'a>>,
}

#[derive(Deserialize)]
pub struct StateResource<'a> {
    #[serde(borrow)]
    pub mode: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub resource_type: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(default)]
    pub index: Json,
    #[serde(borrow, default)]
    pub provider_name: Cow<'a, str>,
    #[serde(borrow)]
    pub deposed_key: Raw<'a>,
    #[serde(borrow)]
    pub values: Raw<'a>,
    #[serde(borrow)]
    pub sensitive_values: Raw<'a>,
    #[serde(borrow)]
    pub depends_on: Raw<'a>,
}

/// Of raw state, version 4.
#[derive(Deserialize)]
pub struct RawResource<'a> {
    #[serde(default)]
    pub module: String,
    pub mode: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
    #[serde(borrow, default)]
    pub provider: Cow<'a, str>,
    #[serde(borrow, default)]
    pub instances: Vec<RawInstance<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RawInstance<'a> {
    pub index_key: Json,
    pub deposed: Raw<'a>,
    pub attributes: Raw<'a>,
    pub attributes_flat: Raw<'a>,
    pub sensitive_attributes: Raw<'a>,
    pub dependencies: Raw<'a>,
    /// What early releases of 0.12 wrote instead: direct references only.
    pub depends_on: Raw<'a>,
}

/// Of raw state, up to version 3.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct LegacyModule<'a> {
    pub path: Vec<String>,
    pub resources: BTreeMap<String, LegacyResource<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct LegacyResource<'a> {
    pub provider: String,
    pub depends_on: Raw<'a>,
    pub primary: Option<LegacyInstance<'a>>,
}

#[derive(Deserialize)]
pub struct LegacyInstance<'a> {
    #[serde(borrow)]
    pub attributes: Raw<'a>,
}

#[derive(Deserialize)]
pub struct Check {
    pub address: CheckAddress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckAddress {
    pub kind: String,
    pub module: String,
    pub mode: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Configuration<'a> {
    pub provider_config: BTreeMap<String, ProviderConfig<'a>>,
    pub root_module: ConfigModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ProviderConfig<'a> {
    pub name: String,
    pub full_name: Option<String>,
    pub alias: String,
    pub module_address: String,
    pub version_constraint: Option<String>,
    pub expressions: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ConfigModule<'a> {
    pub resources: Vec<ConfigBlock<'a>>,
    pub module_calls: BTreeMap<String, ConfigBlock<'a>>,
    pub outputs: BTreeMap<String, ConfigBlock<'a>>,
    pub variables: BTreeMap<String, ConfigVariable>,
}

/// A resource, a module call or an output.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigBlock<'a> {
    #[serde(borrow)]
    pub mode: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub resource_type: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub provider_config_key: Cow<'a, str>,
    #[serde(borrow)]
    pub expressions: Raw<'a>,
    #[serde(borrow)]
    pub expression: Raw<'a>,
    #[serde(borrow)]
    pub count_expression: Raw<'a>,
    #[serde(borrow)]
    pub for_each_expression: Raw<'a>,
    #[serde(borrow)]
    pub provisioners: Vec<ConfigBlock<'a>>,
    pub depends_on: Vec<String>,
    pub source: Option<Box<str>>,
    pub version_constraint: Option<Box<str>>,
    #[serde(borrow)]
    pub module: Option<Box<ConfigModule<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigVariable {
    pub default: Option<Json>,
    pub sensitive: bool,
}

/// A part that was set aside, as a tree. It is `Null` if it is nested too deeply.
pub fn tree(raw: Raw<'_>) -> Json {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}
