//! How a root stands to other roots: the states that it follows, and the outputs that it gives.

use std::path::PathBuf;

use smol_str::SmolStr;

use super::Value;
use crate::base::source::Place;

#[derive(Debug, Default)]
pub struct States {
    pub backend: super::Backend,
    /// Set where Terragrunt runs the root.
    pub unit: Option<Unit>,
    /// The root module's outputs. They are worked out only where another root may read them.
    pub outputs: Vec<(SmolStr, Value)>,
}

#[derive(Clone, Debug)]
pub struct Unit {
    /// The start of its `terragrunt.hcl`, or its `unit` block in a stack file.
    pub place: Place,
    /// A stack file generates it, so it has no `terragrunt.hcl` of its own to edit.
    pub is_generated: bool,
    /// What its `dependency` and `dependencies` blocks name.
    pub after: Vec<UnitEdge>,
    /// A path in one of those blocks is not known, so it may follow any unit.
    pub has_unknown_edge: bool,
    /// The AWS role that Terragrunt assumes before it runs Terraform.
    pub iam_role: Option<super::Name>,
    /// Its `remote_state`, as a map with `backend` and `config`. `Null` if it has none.
    pub remote_state: Value,
}

#[derive(Clone, Debug)]
pub struct UnitEdge {
    /// The real path of the other unit's directory.
    pub directory: PathBuf,
    pub place: Place,
}
