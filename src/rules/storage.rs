//! A claim needs the volume that it names, and the driver that makes and deletes its disk.

mod stateful_sets;

use rustc_hash::FxHashMap;

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Rule, Wanted};
use crate::model::object::{Kube, Spec};
use crate::model::{Name, Phases};
use crate::scope::Item;

pub static RULE: Rule = Rule {
    id: "storage",
    level: Severity::Warning,
    summary: "A volume claim does not wait for its volume or its CSI driver",
    page: include_str!("../../docs/rules/storage.md"),
};

const EBS: &str = "ebs.csi.aws.com";

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    stateful_sets::check(inventory, found);
    for &volume in &inventory.kubes {
        if let Spec::ReservedVolume { claim, namespace } = &volume.object.spec {
            let kind = "PersistentVolumeClaim";
            for &claim in inventory.named(volume.site, kind, Some(namespace.clone()), claim) {
                let options = NeedOptions::warning_if(volume.awaits_deletion, Phases::Destroy);
                found.need(claim, [volume], options, explain_reserved_volume);
            }
        }
    }
    let mut shared = FxHashMap::default();
    for &kube in &inventory.referrers {
        let classes = match &kube.object.spec {
            Spec::Claim {
                volume: Some(volume),
                ..
            } => {
                need_volume(inventory, found, kube, volume);
                continue;
            }
            Spec::Claim { class, .. } => class.as_slice(),
            Spec::Workload(pods) => &pods.storage_classes,
            _ => continue,
        };
        let cluster = kube.site.cluster;
        for name in classes
            .iter()
            .filter_map(|class| provisioner(inventory, kube, class))
        {
            let drivers = shared.entry((cluster, name)).or_insert_with(|| {
                let drivers = inventory.provisioners.iter();
                found.any_of(drivers.filter(|it| it.site.cluster == cluster && it.as_str() == name))
            });
            let wanted = Wanted::object("CSIDriver", None, &name.into());
            let options = NeedOptions::warning(Phases::Destroy).wanting(wanted);
            found.need_any(kube, drivers, options, explain_driver);
        }
    }
}

fn need_volume<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    claim: Item<'a, Kube>,
    name: &Name,
) {
    let volumes = inventory.named(claim.site, "PersistentVolume", None, name);
    // A volume whose deletion nobody waits for goes by itself once its claim has gone.
    let hangs = volumes.iter().any(|volume| volume.awaits_deletion);
    let options = NeedOptions::warning_if(hangs, Phases::Destroy)
        .wanting(Wanted::object("PersistentVolume", None, name))
        .referring(&["spec", "volume_name"], &["metadata", "name"]);
    found.need(claim, volumes, options, explain_volume);
}

/// What deletes the disks of a class. A disk that is retained needs nothing to delete it.
fn provisioner<'a>(
    inventory: &Inventory<'a>,
    claim: Item<'a, Kube>,
    class: &Name,
) -> Option<&'a str> {
    let declared = inventory.named(claim.site, "StorageClass", None, class);
    match declared.first().map(|class| &class.object.spec) {
        Some(Spec::StorageClass { retains: true, .. }) => None,
        Some(Spec::StorageClass { provisioner, .. }) => {
            let name = provisioner.as_ref()?.known()?;
            Some(if name == "kubernetes.io/aws-ebs" {
                EBS
            } else {
                name
            })
        }
        // EKS brings this class itself, and hands its volumes to the EBS driver.
        _ => class.is("gp2").then_some(EBS),
    }
}

fn explain_reserved_volume() -> Explanation {
    Explanation {
        subject: "the volume that is reserved for it".into(),
        ..explain_volume()
    }
}

fn explain_volume() -> Explanation {
    Explanation::new(
        "the volume that it names",
        "A claim binds only once its volume exists, and a bound volume cannot be deleted.",
        "A destroy that starts with the volume hangs on it until the claim is gone, or until the \
         wait runs out.",
    )
    .with_error("Persistent volume … still exists (Bound)")
}

fn explain_driver() -> Explanation {
    Explanation::new(
        "the CSI driver of its storage class",
        "The driver creates the claim's disk, and deletes it when the claim goes.",
        "A destroy can remove the driver first. The disk is then left behind and still billed, \
         and the namespace can hang in Terminating.",
    )
}
