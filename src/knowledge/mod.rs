//! Facts about charts, registry modules and cloud APIs, embedded as TOML.

mod chart;
mod module;
pub mod version;

pub use chart::*;
pub use module::*;

/// The embedded facts, with a team's own charts in front.
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    own_charts: Vec<Chart>,
}

impl Knowledge {
    pub fn with_charts(own_charts: Vec<Chart>) -> Self {
        Self { own_charts }
    }

    /// `reference` is a chart as a release names it: `name`, `repo/name`, an OCI address or an archive's URL.
    pub fn chart(&self, _reference: &str, _repository: Option<&str>) -> Option<&Chart> {
        None
    }

    /// A managed add-on, such as EKS's `aws-ebs-csi-driver`.
    pub fn addon(&self, _name: &str) -> Option<&Chart> {
        None
    }

    /// `source` is a registry address or a git address of the same module, with or without `?ref=`.
    pub fn module(&self, _source: &str) -> Option<&'static RegistryModule> {
        None
    }

    /// The service that a Google resource type needs, such as `pubsub.googleapis.com`.
    pub fn google_api(&self, _resource_type: &str) -> Option<&'static str> {
        None
    }
}

/// Whether Kubernetes itself serves an API group. The core group is empty.
pub fn is_builtin_group(_group: &str) -> bool {
    false
}

/// Whether a kind, built in or of a known chart, lives outside namespaces.
pub fn is_cluster_scoped(_kind: &str) -> bool {
    false
}
