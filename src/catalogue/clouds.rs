//! What is known about each cloud. A cloud's files are parsed when a type of it is first met.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::Condition;
use super::embedded::parse;
use super::need::NeedSpec;
use super::path::{Kinds, Paths};
use super::types::{PulumiType, Table, TypeSpec};

pub struct Cloud {
    pub name: &'static str,
    /// The first words of its Terraform types.
    providers: &'static [&'static str],
    pulumi_packages: &'static [&'static str],
    pub(super) types: LazyLock<Table<TypeSpec>>,
    pub(super) pulumi: LazyLock<Table<PulumiType>>,
    pub(super) roles: LazyLock<Vec<Role>>,
    pub needs: LazyLock<Vec<NeedSpec>>,
}

/// Some types that play a role, and what it calls their arguments.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Role {
    pub name: String,
    pub types: Kinds,
    #[serde(default)]
    pub when: Vec<Condition>,
    /// Further attributes by which others refer to it.
    #[serde(default)]
    pub known_by: Vec<String>,
    #[serde(default)]
    pub attributes: BTreeMap<String, Paths>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoleFile {
    role: Vec<Role>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NeedFile {
    #[serde(default)]
    need: Vec<NeedSpec>,
}

macro_rules! cloud {
    ($name:literal, $providers:expr, $pulumi_packages:expr) => {
        Cloud {
            name: $name,
            providers: $providers,
            pulumi_packages: $pulumi_packages,
            types: LazyLock::new(|| Table::new(data_file!($name, "generated/types.jsonl"))),
            pulumi: LazyLock::new(|| Table::new(data_file!($name, "generated/pulumi.jsonl"))),
            roles: LazyLock::new(|| parse::<RoleFile>(data_file!($name, "roles.toml")).role),
            needs: LazyLock::new(|| {
                let files = [
                    data_file!($name, "needs/grants.toml"),
                    data_file!($name, "needs/policies.toml"),
                    data_file!($name, "needs/network.toml"),
                    data_file!($name, "needs/order.toml"),
                    data_file!($name, "needs/enabling.toml"),
                ];
                files
                    .into_iter()
                    .flat_map(|text| parse::<NeedFile>(text).need)
                    .collect()
            }),
        }
    };
}

macro_rules! data_file {
    ($cloud:literal, $path:literal) => {
        include_str!(concat!("data/", $cloud, "/", $path))
    };
}

pub static CLOUDS: [Cloud; 3] = [
    cloud!("aws", &["aws"], &["aws"]),
    cloud!("google", &["google"], &["gcp"]),
    cloud!(
        "azure",
        &["azurerm", "azuread", "azapi"],
        &["azure", "azure-native"]
    ),
];

/// The roles that the types of all other providers play.
pub(super) static OTHER_ROLES: LazyLock<Vec<Role>> =
    LazyLock::new(|| parse::<RoleFile>(data_file!("other", "roles.toml")).role);

/// The needs of all other providers.
pub static OTHER_NEEDS: LazyLock<Vec<NeedSpec>> =
    LazyLock::new(|| parse::<NeedFile>(data_file!("other", "needs/order.toml")).need);

/// The first word of a type, which names its provider.
pub fn provider_of(type_name: &str) -> &str {
    let name = type_name.strip_prefix("data.").unwrap_or(type_name);
    let end = name.bytes().position(|byte| byte == b'_');
    &name[..end.unwrap_or(name.len())]
}

pub fn cloud_of(type_name: &str) -> Option<&'static Cloud> {
    let provider = provider_of(type_name);
    CLOUDS.iter().find(|it| it.providers.contains(&provider))
}

pub fn type_spec(type_name: &str) -> Option<&'static TypeSpec> {
    cloud_of(type_name)?.types.get(type_name)
}

/// `token` is `PACKAGE:MODULE:Name`, with the module in lower case.
pub fn pulumi_type(token: &str) -> Option<&'static PulumiType> {
    let (package, _) = token.split_once(':')?;
    let cloud = CLOUDS
        .iter()
        .find(|it| it.pulumi_packages.contains(&package))?;
    cloud.pulumi.get(token)
}

/// The names of all roles that types play.
pub fn role_names() -> impl Iterator<Item = &'static str> {
    let roles = CLOUDS.iter().flat_map(|cloud| cloud.roles.iter());
    roles
        .chain(OTHER_ROLES.iter())
        .map(|role| role.name.as_str())
}
