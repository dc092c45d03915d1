//! Lifts what a registry module is known to hold, so that one which is not downloaded is still judged.

use std::sync::Arc;

use super::values::{Holds, holds};
use super::view::Arguments;
use super::{Fields, Lifter};
use crate::knowledge::Supply;
use crate::model::cloud::{Cloud, Kind, Link, Trait};
use crate::model::{ModulePart, Name, Object, Value};

impl Lifter<'_> {
    /// What a module that is not downloaded is known to hold, given the arguments of its call.
    pub fn registry_module(
        &self,
        source: &str,
        version: Option<&str>,
        arguments: &dyn Fields,
    ) -> Vec<(Arc<ModulePart>, Vec<Object>)> {
        let Some(module) = self.knowledge.module(source) else { return Vec::new() };
        let arguments = self.arguments(arguments);
        let reference = source.split_once("ref=").and_then(|(_, reference)| reference.split('&').next());
        let version = version.or(reference).map(Name::from);
        let is_dated = version
            .as_ref()
            .is_none_or(|version| crate::knowledge::version::newest_within(version.raw(), "*").is_some());
        let mut parts: Vec<(Arc<ModulePart>, Vec<Object>)> = Vec::new();
        for part in &module.parts {
            // An argument that is set but unknown is taken as on: people rarely pass an empty value by reference.
            let holds = holds(&part.when, version.as_ref(), false, |path| arguments.at(path));
            let least = if is_dated { Holds::Possibly } else { Holds::Probably };
            if holds >= least && parts.iter().all(|(known, _)| known.label != part.label) {
                let carried_by = is_dated.then(|| part.carried_by.iter().map(String::as_str).collect());
                let described = ModulePart { label: &part.label, carried_by, mended_in: part.mended_in.as_deref() };
                parts.push((Arc::new(described), self.supplied(&part.supplies, version.as_ref(), arguments)));
            }
        }
        parts
    }

    /// A part that has no link of its own belongs to the cluster or role of the same module.
    fn supplied(&self, supply: &Supply, module_version: Option<&Name>, arguments: Arguments<'_>) -> Vec<Object> {
        let cloud = match supply {
            Supply::Cluster { name, locks_out_creator } => Cloud {
                traits: (locks_out_creator.iter())
                    .filter(|when| holds(when, module_version, false, |path| arguments.at(path)) >= Holds::Probably)
                    .map(|_| Trait::CreatorLockedOut)
                    .collect(),
                names: name.iter().filter_map(|field| arguments.at(field).name()).collect(),
                ..Cloud::new(Kind::Cluster)
            },
            Supply::ClusterLookup { cluster } => {
                Cloud::new(Kind::ClusterLookup).linked(Link::Cluster, arguments.at(cluster).value)
            }
            Supply::BuiltInNodes => Cloud::new(Kind::Pool).with(Trait::BuiltInNodes),
            Supply::Nodes { cluster: None } => Cloud::new(Kind::Pool),
            Supply::Nodes { cluster: Some(field) } => {
                Cloud::new(Kind::Pool).linked(Link::Cluster, arguments.at(field).value)
            }
            Supply::CallerAccess => Cloud::new(Kind::ClusterAccess).with(Trait::ForCaller).with(Trait::Administrator),
            Supply::Role { outputs } => Cloud { outputs: outputs.clone(), ..Cloud::new(Kind::Identity) },
            Supply::RolePolicies => Cloud::new(Kind::Grant),
            Supply::Egress { subnets } => Cloud { outputs: subnets.clone(), ..Cloud::new(Kind::Nat) },
            Supply::GoogleApis { argument, project } => {
                let links = arguments.every(argument).into_iter().map(|api| (Link::Api, api.value)).collect();
                let project = project.as_ref().map(|field| arguments.at(field).value).unwrap_or_default();
                Cloud { links, ..Cloud::new(Kind::ApiEnabler) }.linked(Link::Project, project)
            }
            Supply::Release { chart, waits, version } => {
                let version = version.as_deref().map(Name::from);
                return self
                    .knowledge
                    .chart(chart, None)
                    .map(|chart| self.default_release(chart, version, *waits))
                    .unwrap_or_default();
            }
            Supply::Addons { arguments: fields } => {
                let maps: Vec<_> = fields.iter().map(|field| arguments.at(field)).collect();
                let names = maps.iter().flat_map(|map| map.entries()).filter_map(|(name, _)| name.known());
                return names
                    .flat_map(|name| self.addon(name, arguments.at("cluster_name").value, Value::Null))
                    .collect();
            }
        };
        vec![cloud.into()]
    }
}
