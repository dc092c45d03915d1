//! Turns a resource's arguments into the objects that rules read, for every engine alike.
//!
//! Field names are matched without regard to case, underscores or a plural, and a list of one block
//! stands for the block. So Terraform's `role_ref[0]`, a manifest's `roleRef` and Pulumi's inputs
//! all read the same.

mod chart;
mod cloud;
mod command;
mod demand;
mod documents;
mod flux;
mod helm;
mod hosts;
mod kubernetes;
mod local;
mod manifest;
mod mentions;
mod provider;
mod registry;
mod retention;
mod servers;
mod sidecars;
mod spec;
mod state;
mod template;
mod values;
mod view;
mod webhooks;

use std::borrow::Cow;
use std::path::Path;

pub use self::chart::{refuse_missing_charts, survey};
pub use self::cloud::{NAME, TypesInUse, likely_arguments};
pub use self::documents::{document_key, is_manifest, names_a_kind};
use self::manifest::Applier;
pub use self::manifest::add_gaps;
pub use self::registry::KnownCall;

use self::view::Arguments;
pub use self::view::spelled_alike;
use crate::base::source::Sources;
use crate::catalogue::Catalogue;
use crate::model::coverage::Coverage;
use crate::model::object::Delivery;
use crate::model::{Object, Symbols, Value};

/// The top-level arguments of a resource, which a reader may work out on demand.
pub trait Fields {
    /// `name` is Terraform's spelling. An unset argument is `Null`, and nested blocks are a list of
    /// maps. Provisioners are the field `provisioner`: a list of their bodies. No part is a
    /// `Value::Handle`.
    fn field(&self, name: &str) -> Value;

    /// `false` only if the field is unset. The catalogue asks for many more than a block has.
    fn may_have(&self, _name: &str) -> bool {
        true
    }

    /// What an unset argument is once a library's caller overrides the default that leaves it out.
    fn switched_on(&self, _name: &str) -> Value {
        Value::Null
    }

    /// The path that holds here what a dotted path does in Terraform.
    fn spelling<'a>(&self, path: &'a str) -> Cow<'a, str> {
        path.into()
    }
}

pub struct Lifter<'a> {
    pub symbols: &'a Symbols,
    pub sources: &'a Sources,
    pub coverage: &'a Coverage,
    pub catalogue: &'a Catalogue,
    /// What relative paths of charts and manifests start from.
    pub directory: &'a Path,
    pub types_in_use: &'a TypesInUse,
}

enum Family<'a> {
    Typed(&'a str),
    Manifest(Applier),
    Lookup(&'a str),
    Release,
    Addon,
    Flux,
}

fn family(resource_type: &str) -> Option<Family<'_>> {
    Some(match resource_type {
        "kubernetes_manifest" => Family::Manifest(Applier::Kubernetes),
        "kubectl_manifest" => Family::Manifest(Applier::Kubectl),
        "k8s_manifest" => Family::Manifest(Applier::K8s),
        "kustomization_resource" => Family::Manifest(Applier::Kustomization),
        "helm_release" => Family::Release,
        "flux_bootstrap_git" => Family::Flux,
        "aws_eks_addon" => Family::Addon,
        _ if let Some(suffix) = resource_type.strip_prefix("data.kubernetes_") => {
            Family::Lookup(suffix)
        }
        _ => Family::Typed(resource_type.strip_prefix("kubernetes_")?),
    })
}

impl Lifter<'_> {
    /// Whether a type, in Terraform's spelling, can yield objects. Readers skip the values of other
    /// types, unless the resource has provisioners. Data sources are spelled `data.TYPE`, ephemeral
    /// ones too.
    pub fn lifts(&self, resource_type: &str) -> bool {
        family(resource_type).is_some()
            || local::covers(resource_type)
            || state::reads_state(resource_type)
            || servers::covers(resource_type, self.types_in_use)
            || self.is_cloud(resource_type)
    }

    pub fn resource(&self, resource_type: &str, fields: &dyn Fields) -> Vec<Object> {
        let mut objects = self.deployed_by(resource_type, self.arguments(fields));
        if !objects.is_empty() && retention::is_retained(resource_type, self.arguments(fields)) {
            objects.push(Object::Retained);
        }
        objects
    }

    fn deployed_by(&self, resource_type: &str, arguments: Arguments<'_>) -> Vec<Object> {
        let mut objects = match family(resource_type) {
            Some(Family::Typed(suffix)) => self.typed(suffix, arguments),
            Some(Family::Manifest(applier)) => self.manifest_resource(applier, arguments),
            Some(Family::Lookup(suffix)) => self.lookup(suffix, arguments),
            Some(Family::Release) => self.release(arguments),
            Some(Family::Flux) => [
                self.flux_bootstrap(arguments),
                self.cloud(resource_type, arguments),
            ]
            .concat(),
            Some(Family::Addon) => {
                let roles = [
                    "service_account_role_arn",
                    "pod_identity_association.role_arn",
                ]
                .map(|path| arguments.at(path).value);
                let name = arguments.at("addon_name");
                let cluster = arguments.at("cluster_name");
                let addon = self.addon(
                    name.text().unwrap_or_default(),
                    cluster.value,
                    Value::list(roles.into()),
                );
                [addon, self.cloud(resource_type, arguments)].concat()
            }
            None if self.is_cloud(resource_type) => self.cloud(resource_type, arguments),
            None => Vec::new(),
        };
        if servers::covers(resource_type, self.types_in_use) {
            objects.push(Object::InServer);
        }
        objects.extend(state::state_read(resource_type, arguments));
        objects.extend(self.local_uses(resource_type, arguments));
        objects.extend(self.provisioners(arguments));
        objects
    }

    /// A Kubernetes object with `apiVersion` and `kind`.
    pub fn manifest(&self, manifest: &Value) -> Vec<Object> {
        self.manifest_as(manifest, Delivery::Manifest)
    }

    fn arguments<'a>(&'a self, fields: &'a dyn Fields) -> Arguments<'a> {
        Arguments {
            fields,
            symbols: self.symbols,
        }
    }
}
