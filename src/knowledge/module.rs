//! What a registry module holds, and which of its outputs wait for it, by version.

use serde::Deserialize;

use super::When;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RegistryModule {
    /// Registry addresses, each with any `//subdirectory`.
    pub addresses: Vec<String>,
    /// Where these facts were read.
    pub source: String,
    pub parts: Vec<Part>,
}

/// One thing that a module holds. Several entries may describe it for different versions.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Part {
    /// For messages, such as "node groups".
    pub label: String,
    pub supplies: Supply,
    /// The module's versions and the call's arguments. A collection that is not empty is on.
    #[serde(default)]
    pub when: When,
    /// Every output that waits for it, best first.
    pub carried_by: Vec<String>,
    /// A later version whose everyday outputs wait for it.
    pub mended_in: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub enum Supply {
    /// A cluster. `name` lists the arguments that may name it. `locks-out-creator` says when whoever creates it
    /// is not made its administrator.
    Cluster { name: Vec<String>, locks_out_creator: Option<When> },
    /// Reads a cluster that the module does not build. `cluster` is the argument that names it.
    ClusterLookup { cluster: String },
    /// Nodes that come with the module's cluster itself: a default pool, Autopilot or Auto Mode.
    BuiltInNodes,
    /// Node pools or Fargate profiles. `cluster` is the argument that names the cluster, if it is not the module's.
    Nodes { cluster: Option<String> },
    /// What lets the caller into the module's cluster, where nothing else does.
    CallerAccess,
    /// Managed add-ons, named by the keys of one of these arguments.
    Addons { arguments: Vec<String> },
    /// An IAM role. `outputs` give its name or ARN.
    Role { outputs: Vec<String> },
    /// The policies of the module's role.
    RolePolicies,
    /// The routes that give private subnets a way out. `subnets` are the outputs that list those subnets.
    Egress { subnets: Vec<String> },
    /// A release of a known chart. `version` is given where the module pins one that differs from the newest.
    Release { chart: String, waits: bool, version: Option<String> },
    /// Google APIs, listed by `argument`. `project` is the argument that holds their project's exact id.
    GoogleApis { argument: String, project: Option<String> },
}
