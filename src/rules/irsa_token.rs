//! Version 1 of the kubernetes provider mounts no token by default, and the IAM webhook cannot
//! patch such a pod.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::base::version;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::object::{Delivery, Spec};

pub static RULE: Rule = Rule {
    id: "irsa-token",
    level: Severity::Warning,
    summary: "A pod with an IAM role does not mount its account's token",
    page: include_str!("../../docs/rules/irsa-token.md"),
};

const UNPINNED: &str =
    "The provider's version is not pinned. From 2.0 on it mounts the token by default.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    for &kube in inventory
        .referrers
        .iter()
        .filter(|kube| kube.delivery == Delivery::Typed)
    {
        let Spec::Workload(pods) = &kube.spec else {
            continue;
        };
        let Some(name) = &pods.account else { continue };
        if pods.mounts_token || pods.has_volumes {
            continue;
        }
        let accounts =
            inventory.named(kube.site, "ServiceAccount", inventory.namespace(kube), name);
        let has_role = |spec: &Spec| matches!(spec, Spec::Account { role } if !role.is_null());
        if !accounts.iter().any(|account| has_role(&account.spec)) {
            continue;
        }
        let allowed = inventory
            .provider(kube.site)
            .and_then(|provider| provider.version.as_ref());
        let (level, remark) = match allowed.and_then(|allowed| version::within(allowed, "<2")) {
            Some(false) => continue,
            Some(true) => (Severity::Warning, None),
            None => (Severity::Note, Some(UNPINNED)),
        };
        let explanation = Explanation::new(
            "runs as an account with an IAM role, but does not mount that account's token",
            "Version 1 of the kubernetes provider turns the token off unless it is asked for. The \
             webhook that adds the IAM credentials expects the pod to have a volume already.",
            "The webhook's patch does not apply, so no pod is created and the rollout times out.",
        );
        let explanation = explanation
            .with_error(
                "jsonpatch add operation does not apply: doc is missing path: \"/spec/volumes/0\"",
            )
            .with_remark(remark);
        found.fault(kube.site.node(), level, explanation, Remedy::MountToken);
    }
}
