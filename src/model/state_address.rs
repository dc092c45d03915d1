//! Where a root's state is kept, as its backend says or as a reader of that state does.

use smol_str::SmolStr;

use super::{Match, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateAddress {
    /// The type of the backend. A `cloud` block and `tfe_outputs` count as `remote`.
    pub backend: SmolStr,
    /// What holds the state, such as a bucket, by the name of the setting. A backend may leave
    /// these to `terraform init`.
    pub store: Vec<(&'static str, Name)>,
    /// The key, path or workspace that tells it from the other states of its store.
    pub key: Name,
}

impl StateAddress {
    pub const LOCAL: &str = "local";
    pub const REMOTE: &str = "remote";

    pub fn local(path: Name) -> Self {
        Self {
            backend: Self::LOCAL.into(),
            store: Vec::new(),
            key: path,
        }
    }

    /// Whether nothing that both say puts them into two stores.
    pub fn may_share_store(&self, other: &Self) -> bool {
        let agrees = |(setting, value): &(&str, Name)| {
            let mut theirs = other.store.iter().filter(|(it, _)| it == setting);
            theirs.all(|(_, their_value)| their_value.compare(value) != Match::Different)
        };
        self.backend == other.backend && self.store.iter().all(agrees)
    }
}

/// What a root's own settings say of its state.
#[derive(Clone, Debug, Default)]
pub enum Backend {
    /// The input does not say, or leaves the key to `terraform init`.
    #[default]
    Unknown,
    At(StateAddress),
    /// It has one workspace for each environment, and their names start with the address's key.
    Workspaces(StateAddress),
}
