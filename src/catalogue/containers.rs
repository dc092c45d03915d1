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
    /// What the program itself says is deleted with it.
    Declared,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::address::pattern;
    use crate::catalogue::clouds::cloud_of;

    /// Only the arguments that the generated references list are read.
    #[test]
    fn each_type_is_named_by_something_that_it_holds() {
        for container in CONTAINERS.iter() {
            let Holds::Naming { types, at } = &container.holds else {
                continue;
            };
            let table = &cloud_of(&container.types.0[0]).unwrap().types;
            let mut links = Vec::new();
            for tenant in table.keys() {
                for kind in types.0.iter().filter(|it| pattern::matches(it, tenant)) {
                    for argument in at {
                        let named = table.get(tenant).unwrap().named_by(argument);
                        let own = container.types.0.iter();
                        let outer = own.filter(|it| named.contains(&it.as_str()));
                        links.extend(outer.map(|outer| [outer, kind, argument]));
                    }
                }
            }
            for word in container.types.0.iter().chain(&types.0).chain(at) {
                let is_used = links.iter().any(|link| link.contains(&word));
                assert!(is_used, "{}: {word}", container.id);
            }
        }
    }
}
