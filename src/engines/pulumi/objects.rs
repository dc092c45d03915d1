//! Hands each resource to `lift` in the shape that Terraform or a manifest would give it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::graph::ResourceGraph;
use super::properties::Properties;
use super::types::{self, TerraformType};
use super::wire::{State, Urn};
use crate::catalogue::types::PulumiType;
use crate::lift::{self, Fields, Lifter, TypesInUse};
use crate::model::object::Spec;
use crate::model::{Gap, GapKind, Object, Value};

const RELEASE: &str = "kubernetes:helm.sh/v3:Release";
/// What the cloud assigns, or Pulumi generates, and others refer to a resource by.
const IDENTIFYING_OUTPUTS: [&str; 7] = [
    "name",
    "arn",
    "endpoint",
    "email",
    "principalId",
    "bucket",
    "identifier",
];
/// The kinds for which `skipAwait` also skips the wait for their deletion.
const DELETED_WITHOUT_WAITING: [&str; 7] = [
    "Namespace",
    "Pod",
    "ReplicationController",
    "DaemonSet",
    "Deployment",
    "StatefulSet",
    "Job",
];

/// Whether the resource is one Kubernetes object that the provider manages itself, without Helm.
pub fn is_manifest(state: &State<'_>) -> bool {
    let token = Urn::parse(&state.urn).resource_type;
    state.custom && !state.external && token.starts_with("kubernetes:") && token != RELEASE
}

/// As Terraform spells them.
pub fn types_in_use(graph: &ResourceGraph<'_>) -> TypesInUse {
    let resources = graph.states().filter(|(_, state)| state.custom);
    let tokens: BTreeSet<_> = resources
        .map(|(_, state)| Urn::parse(&state.urn).resource_type)
        .collect();
    let types = tokens.into_iter().filter_map(types::terraform_type);
    TypesInUse::new(types.map(|it| it.name.into()))
}

/// The gap of a resource whose inputs the document does not show.
pub fn unread(properties: &Properties<'_>) -> Option<Gap> {
    if properties.has_readable_inputs() {
        return None;
    }
    let subject = format!("the inputs of {}", &*properties.state.urn);
    Some(Gap::new(
        GapKind::OmittedFromPreview,
        subject,
        super::graph::SHOW_SAMES,
    ))
}

pub fn of_resource(lifter: &Lifter<'_>, properties: &Properties<'_>) -> Vec<Object> {
    let token = Urn::parse(&properties.state.urn).resource_type;
    match token
        .strip_prefix("kubernetes:")
        .and_then(|rest| rest.split_once(':'))
    {
        Some(("helm.sh/v2" | "helm.sh/v3" | "helm.sh/v4", "Chart")) => vec![Object::RenderedChart],
        _ if !properties.state.custom => Vec::new(),
        Some((_, kind)) if properties.state.external => read_object(lifter, kind, properties),
        Some(("helm.sh/v3", "Release")) => lifter.resource("helm_release", &Release(properties)),
        Some((version, kind)) => kubernetes_object(lifter, version, kind, properties),
        None if token == "command:local:Command" => command(lifter, properties),
        None => cloud_resource(lifter, token, properties),
    }
}

fn kubernetes_object(
    lifter: &Lifter<'_>,
    version: &str,
    kind: &str,
    properties: &Properties<'_>,
) -> Vec<Object> {
    // A patch creates nothing, but `aws-auth` is often filled in by one.
    match kind
        .strip_suffix("Patch")
        .filter(|&patched| properties.input("kind").as_str() == Some(patched))
    {
        Some("ConfigMap") => {
            return lifter.resource(
                "kubernetes_config_map_v1_data",
                &Renamed {
                    properties,
                    listed: None,
                },
            );
        }
        Some(_) => return Vec::new(),
        None => {}
    }
    let inputs = properties
        .input_names()
        .filter(|&name| name != "metadata")
        .map(|name| (name, properties.input(name)));
    let metadata = named_metadata(properties);
    let skips_await = metadata
        .get("annotations")
        .get("pulumi.com/skipAwait")
        .as_bool()
        == Some(true);
    let identity = [
        (
            "apiVersion",
            Value::text(version.strip_prefix("core/").unwrap_or(version)),
        ),
        ("kind", Value::text(kind)),
        ("metadata", metadata),
    ];
    let mut objects = lifter.manifest(&Value::map(inputs.chain(identity)));
    if skips_await {
        for object in &mut objects {
            skip_await(object);
        }
    }
    objects
}

fn skip_await(object: &mut Object) {
    let Object::Kube(kube) = object else { return };
    kube.awaits_deletion = !DELETED_WITHOUT_WAITING.contains(&kube.kind.as_str());
    if let Spec::Workload(pods) = &mut kube.spec {
        pods.waits = false;
    }
}

/// Pulumi names an object that the program leaves unnamed.
fn named_metadata(properties: &Properties<'_>) -> Value {
    let metadata = properties.input("metadata");
    if matches!(metadata, Value::Unknown(_)) || !metadata.get("name").is_null() {
        return metadata;
    }
    let name = match properties.output("metadata").get("name") {
        Value::Null => properties.attribute("metadata.name"),
        deployed => deployed.clone(),
    };
    Value::map(
        metadata
            .entries()
            .iter()
            .cloned()
            .chain([("name".into(), name)]),
    )
}

/// `Secret.get` and `ServiceAccount.get` are how a program gets a token. The id is
/// `NAMESPACE/NAME`.
fn read_object(lifter: &Lifter<'_>, kind: &str, properties: &Properties<'_>) -> Vec<Object> {
    let resource_type = match kind {
        "Secret" => "data.kubernetes_secret",
        "ServiceAccount" => "data.kubernetes_service_account",
        _ => return Vec::new(),
    };
    let id = properties.id();
    let metadata = match id
        .as_str()
        .map(|id| id.split_once('/').unwrap_or(("default", id)))
    {
        Some((namespace, name)) => Value::map([
            ("namespace", Value::text(namespace)),
            ("name", Value::text(name)),
        ]),
        None => properties.computed_from_dependencies(),
    };
    lifter.resource(resource_type, &Value::map([("metadata", metadata)]))
}

fn command(lifter: &Lifter<'_>, properties: &Properties<'_>) -> Vec<Object> {
    let directory = lifter
        .directory
        .join(properties.input("dir").as_str().unwrap_or_default());
    Lifter {
        directory: &directory,
        ..*lifter
    }
    .command(&properties.input("create"))
}

fn cloud_resource(lifter: &Lifter<'_>, token: &str, properties: &Properties<'_>) -> Vec<Object> {
    let Some(TerraformType { name, listed }) = types::terraform_type(token) else {
        return Vec::new();
    };
    let resource_type = if properties.state.external {
        format!("data.{name}")
    } else {
        name
    };
    if lifter.lifts(&resource_type) {
        lifter.resource(&resource_type, &Renamed { properties, listed })
    } else {
        Vec::new()
    }
}

/// A resource's properties by Terraform's names, with the pairs that differ by more than spelling.
struct Renamed<'a, 'b> {
    properties: &'a Properties<'b>,
    listed: Option<&'static PulumiType>,
}

impl Fields for Renamed<'_, '_> {
    fn spelling<'a>(&self, path: &'a str) -> Cow<'a, str> {
        self.listed.map_or(path.into(), |it| it.path(path).into())
    }

    fn field(&self, name: &str) -> Value {
        let properties = self.properties;
        let alike = |other: &&str| lift::spelled_alike(other, name);
        match properties
            .input_names()
            .find(alike)
            .map(|input| properties.input(input))
        {
            Some(identity) if name == "identity" => with_identity_ids(identity),
            Some(value) => value,
            None if name == "id" => properties.id(),
            None => IDENTIFYING_OUTPUTS
                .into_iter()
                .find(alike)
                .map(|it| properties.output(it))
                .unwrap_or_default(),
        }
    }
}

/// Azure's own API lists a cluster's identities under another name, once as the keys of a map.
fn with_identity_ids(identity: Value) -> Value {
    let ids = match identity.get("userAssignedIdentities") {
        Value::Null => return identity,
        Value::Map(map) => Value::list(
            map.entries
                .iter()
                .map(|(id, _)| Value::text(id.clone()))
                .collect(),
        ),
        ids => ids.clone(),
    };
    Value::map([("identity_ids", ids)])
}

/// A release's properties as the arguments of a `helm_release`.
struct Release<'a, 'b>(&'a Properties<'b>);

impl Fields for Release<'_, '_> {
    fn field(&self, name: &str) -> Value {
        let Self(properties) = self;
        match name {
            "repository" => properties.input("repositoryOpts").field("repo"),
            "wait" => match properties.input("skipAwait") {
                Value::Bool(skips) => Value::Bool(!skips),
                other => other,
            },
            "values" => Value::list(vec![
                properties.input("valueYamlFiles"),
                properties.input("values"),
            ]),
            "resource_names" => properties.output("resourceNames"),
            _ => Renamed {
                properties,
                listed: None,
            }
            .field(name),
        }
    }
}
