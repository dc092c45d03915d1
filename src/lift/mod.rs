//! Turns a resource's arguments into the objects that rules read, for every engine alike.
//!
//! Field names are matched without regard to case, underscores or a plural, and a list of one block stands for
//! the block. So Terraform's `role_ref[0]`, a manifest's `roleRef` and Pulumi's inputs all read the same.

use std::path::Path;
use std::sync::Arc;

use crate::knowledge::Knowledge;
use crate::model::{ModulePart, Object, ProviderSettings, Symbols, Value};
use crate::source::Sources;

/// The top-level arguments of a resource, which a reader may work out on demand.
pub trait Fields {
    /// `name` is Terraform's spelling. An unset argument is `Null`, and nested blocks are a list of maps.
    /// Provisioners are the field `provisioner`: a list of their bodies. No part is a `Value::Handle`.
    fn field(&self, name: &str) -> Value;
}

impl Fields for Value {
    fn field(&self, _name: &str) -> Value {
        Value::Null
    }
}

pub struct Lifter<'a> {
    pub symbols: &'a Symbols,
    pub sources: &'a Sources,
    pub knowledge: &'a Knowledge,
    /// What relative paths of charts and manifests start from.
    pub directory: &'a Path,
}

/// Whether a type, in Terraform's spelling, can yield objects. Readers skip the values of other types, unless
/// the resource has provisioners. Data sources are spelled `data.TYPE`, ephemeral ones too.
pub fn is_lifted(_resource_type: &str) -> bool {
    true
}

impl Lifter<'_> {
    pub fn resource(&self, _resource_type: &str, _fields: &dyn Fields) -> Vec<Object> {
        Vec::new()
    }

    /// A Kubernetes object with `apiVersion` and `kind`.
    pub fn manifest(&self, _manifest: &Value) -> Vec<Object> {
        Vec::new()
    }

    /// A shell command that a provisioner or hook runs.
    pub fn command(&self, _command: &Value) -> Vec<Object> {
        Vec::new()
    }

    /// `kind` is as in `Provider::kind`.
    pub fn provider(&self, _kind: &str, _fields: &dyn Fields) -> ProviderSettings {
        ProviderSettings::default()
    }

    /// What a module that is not downloaded is known to hold, given the arguments of its call.
    pub fn registry_module(
        &self,
        _source: &str,
        _version: Option<&str>,
        _arguments: &dyn Fields,
    ) -> Vec<(Arc<ModulePart>, Vec<Object>)> {
        Vec::new()
    }
}
