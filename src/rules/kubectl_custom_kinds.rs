//! Two kubectl commands decode a whole file with the built-in kinds, and fail on any other.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, Remedy, Rule};
use crate::model::Object;

pub static RULE: Rule = Rule {
    id: "kubectl-custom-kinds",
    level: Severity::Warning,
    summary: "A kubectl command that knows only built-in kinds is run on custom ones",
    page: include_str!("../../docs/rules/kubectl-custom-kinds.md"),
};

const ADVICE: &str = "Run the command on a file that holds built-in kinds only, or name the \
    object, as in `kubectl rollout status deployment/NAME`.";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    for item in &inventory.others {
        if let Object::TypedCommand { verb, file, kinds } = item.object {
            let file = inventory.stack.symbols.show(&file.as_str().into());
            let subject = format!(
                "runs `kubectl {verb}` on `{file}`, which holds {}",
                kinds.join(", ")
            );
            found.fault(
                item.site.node(),
                Severity::Warning,
                explanation(subject),
                Remedy::advice(ADVICE),
            );
        }
    }
    if !inventory.behaviour.resolves_kinds_first {
        return;
    }
    for kube in inventory
        .kubes
        .iter()
        .filter(|kube| kube.is_foreign_to_kubectl())
    {
        let subject =
            "makes `kubectl rollout status -f` and `kubectl auth reconcile -f` fail on this file";
        found.fault(
            kube.site.node(),
            Severity::Note,
            explanation(subject.into()),
            Remedy::advice(ADVICE),
        );
    }
}

fn explanation(subject: String) -> Explanation {
    Explanation::new(
        subject,
        "These commands decode every document with the kinds that are built into kubectl, and \
         never ask the cluster.",
        "They exit with 1 on a custom resource or a CRD, although the CRD is installed.",
    )
    .with_error("unable to decode \"…\": no kind \"…\" is registered for version \"…\"")
}
