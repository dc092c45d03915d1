//! What goes with a resource when it is deleted.

use std::sync::LazyLock;

use serde::Deserialize;

use super::embedded::parse;
use super::path::Kinds;

/// Parsed only for a run that deletes something, or that asks.
pub static CONTAINERS: LazyLock<Vec<Container>> =
    LazyLock::new(|| parse::<File>(include_str!("data/containers.toml")).container);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    container: Vec<Container>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Container {
    pub id: String,
    /// What it is called after "the".
    pub noun: String,
    /// Empty for the containers of Kubernetes, which are objects.
    #[serde(default)]
    pub types: Kinds,
    pub holds: Holds,
    /// What is in it is deleted with it. If not, it may be, or the deletion may fail.
    pub certain: bool,
    pub why: String,
}

/// How what is in a container is found.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Holds {
    /// The objects and releases in a namespace.
    Namespace,
    /// The objects of the kinds that a CRD defines.
    Kind,
    /// All that the providers of a cluster manage.
    Cluster,
    /// The resources of some types that name it in one of some arguments.
    Naming { types: Kinds, at: Vec<String> },
    /// All that a provider of one of these kinds manages, if its configuration refers to it.
    Providers(Vec<String>),
}
