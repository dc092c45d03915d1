//! The identity of a finding.

use std::borrow::Cow;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Hazard;
use crate::model::{NodeId, Stack};

/// Identifies a finding within its root, from one reading to another. It holds no line and no
/// wording.
///
/// The order of the fields is the order of a judgement's hazards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    /// A baseline may name a rule that this version does not have.
    pub rule: Cow<'static, str>,
    /// Set where the prerequisite lies in another root.
    pub prerequisite_root: Option<Arc<str>>,
    pub prerequisite: Option<Arc<str>>,
    pub dependent: Arc<str>,
}

impl FindingKey {
    pub fn of(stack: &Stack, hazard: &Hazard) -> Self {
        let address = |node: NodeId| stack.graph[node].address.clone();
        Self {
            prerequisite_root: hazard.other_root(stack).map(|root| root.name.clone()),
            rule: Cow::Borrowed(hazard.rule.id),
            prerequisite: hazard.prerequisite.map(address),
            dependent: address(hazard.dependent),
        }
    }

    /// Identifies the finding among those of all roots. Users store it, so it must never change.
    pub fn fingerprint(&self, root: &str) -> String {
        let ends = self.prerequisite.iter().chain(&self.prerequisite_root);
        let prerequisite = ends.map(AsRef::as_ref).collect::<Vec<&str>>().join("\0");
        fingerprint(&self.rule, root, &self.dependent, Some(&prerequisite))
    }
}

/// The hash behind [`FindingKey::fingerprint`], for formats that list gaps and problems beside
/// findings.
pub fn fingerprint(rule: &str, root: &str, dependent: &str, prerequisite: Option<&str>) -> String {
    let parts = [rule, root, dependent, prerequisite.unwrap_or_default()];
    let digest = Sha256::digest(parts.join("\0"));
    let mut head = [0; 16];
    head.copy_from_slice(&digest[..16]);
    format!("{:032x}", u128::from_be_bytes(head))
}
