//! A namespaced object needs its namespace.

use rustc_hash::FxHashMap;

use super::collector::{AnyOf, Collector};
use super::inventory::{BUILT_IN_NAMESPACES, Inventory};
use crate::Severity;
use crate::finding::{Advice, Doubt, Explanation, IfReversed, NeedOptions, Remedy, Rule, Wanted};
use crate::model::object::Delivery;
use crate::model::{Match, Name, Object, Phases, Value};
use crate::scope::{ClusterId, Site};

pub static RULE: Rule = Rule {
    id: "namespace",
    level: Severity::Error,
    summary: "An object does not wait for its namespace",
    page: include_str!("../../docs/rules/namespace.md"),
};

const LEFT_BEHIND: &str = "On a destroy, deleting the namespace first deletes Helm's record of \
    the release, so what the chart made outside the namespace is left behind.";
/// How many namespaces are tried against a name that matches none for certain.
const MAX_GUESSES: usize = 32;

#[derive(Clone, Copy)]
struct Supplier<'a> {
    site: Site<'a>,
    /// `None` for a release that creates its own namespace.
    delivery: Option<Delivery>,
    certain: bool,
}

impl Supplier<'_> {
    fn is_declared(&self) -> bool {
        self.delivery.is_some()
    }
}

#[derive(Default)]
struct Namespaces<'a> {
    by_name: FxHashMap<(Option<ClusterId>, Name), Vec<Supplier<'a>>>,
    /// Those whose name is only partly known come first.
    in_order: Vec<(Name, Supplier<'a>)>,
}

/// Something that goes into a namespace.
#[derive(Clone)]
struct Tenant<'a> {
    site: Site<'a>,
    namespace: Name,
    certain: bool,
    /// It is a release, or an object of its chart.
    is_release: bool,
    /// Helm keeps its record of the release in this namespace.
    holds_record: bool,
    creates_namespace: bool,
    /// Says for how long the provider tries again, if it does.
    retry_remark: Option<&'static str>,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    let namespaces = Namespaces::new(inventory);
    let mut shared = FxHashMap::default();
    for tenant in
        tenants(inventory).filter(|tenant| !BUILT_IN_NAMESPACES.contains(&tenant.namespace.raw()))
    {
        let key = (tenant.site.cluster, tenant.namespace.clone());
        if let Some(suppliers) = namespaces.by_name.get(&key)
            && let Some(&best) = suppliers.first()
        {
            let suppliers = shared
                .entry(key)
                .or_insert_with(|| found.any_of(suppliers.iter().map(|it| it.site)));
            need_namespace(inventory, found, tenant, best, suppliers);
        } else if !tenant.creates_namespace {
            need_undeclared(inventory, found, tenant, &namespaces);
        }
    }
}

/// No namespace in the stack has exactly the tenant's name for it.
fn need_undeclared<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    tenant: Tenant<'a>,
    namespaces: &Namespaces<'a>,
) {
    let symbols = &inventory.stack.symbols;
    let gates = inventory
        .makers
        .namespace_gates(tenant.site, &tenant.namespace);
    if !gates.is_empty() {
        let options = NeedOptions::warning_if(tenant.retry_remark.is_none(), Phases::Create);
        found.need(tenant.site, gates.iter().copied(), options, move || {
            let name = symbols.show(&tenant.namespace);
            Explanation {
                subject: format!("the command that waits for the namespace `{name}`"),
                ..explain_missing(&name)
            }
        });
        return;
    }
    if inventory.behaviour.self_contained && tenant.is_release && tenant.namespace.known().is_some()
    {
        let namespace = symbols.show(&tenant.namespace);
        let explanation = Explanation {
            subject: format!(
                "goes into the namespace `{namespace}`, which the file does not declare"
            ),
            ..explain_missing(&namespace)
        };
        let remedy = Remedy::Advice(Advice::DeclareNamespace { namespace });
        found.fault(tenant.site.node(), Severity::Warning, explanation, remedy);
        return;
    }
    let wanted = Wanted::object("Namespace", None, &tenant.namespace);
    let suppliers = namespaces.possible(inventory, &tenant);
    if suppliers.is_empty() {
        let is_certain = tenant.certain && tenant.retry_remark.is_none();
        let options = NeedOptions::error_if(is_certain, Phases::Create).wanting(wanted);
        found.open_need(tenant.site, options, move || {
            explain_missing(&symbols.show(&tenant.namespace))
        });
        return;
    }
    let mut options = NeedOptions::warning(Phases::Create).wanting(wanted);
    options.doubt = Some(Doubt::UnknownName);
    found.need(tenant.site, suppliers, options, move || {
        explain_missing(&symbols.show(&tenant.namespace))
    });
}

fn tenants<'a>(inventory: &Inventory<'a>) -> impl Iterator<Item = Tenant<'a>> {
    let releases = inventory.releases.iter().map(|&release| Tenant {
        site: release.site,
        namespace: inventory.release_namespace(release),
        certain: true,
        is_release: true,
        holds_record: true,
        creates_namespace: inventory.creates_namespace(release),
        retry_remark: None,
    });
    let objects = inventory.kubes.iter().filter_map(|&kube| {
        let (site, namespace) = (kube.site, inventory.namespace(kube)?);
        let is_releases_own = kube.in_chart()
            && inventory
                .release_of(site)
                .is_some_and(|release| release.namespace == kube.namespace);
        (!is_releases_own).then_some(Tenant {
            site,
            namespace,
            certain: kube.certain,
            is_release: kube.in_chart(),
            holds_record: false,
            creates_namespace: false,
            retry_remark: inventory.retry(kube).map(|retry| retry.remark),
        })
    });
    releases.chain(objects)
}

impl<'a> Namespaces<'a> {
    fn new(inventory: &Inventory<'a>) -> Self {
        let mut namespaces = Self::default();
        for kube in &inventory.kubes {
            if kube.kind == "Namespace"
                && let Some(name) = &kube.name
            {
                namespaces.add(
                    name,
                    Supplier {
                        site: kube.site,
                        delivery: Some(kube.delivery),
                        certain: kube.certain,
                    },
                );
            }
        }
        for &release in &inventory.releases {
            if inventory.creates_namespace(release)
                && let Some(name) = &release.namespace
            {
                // Helm 2 always does, and a library's caller may well make it, so neither shows
                // that the namespace is new.
                let certain = release.creates_namespace && !inventory.stack.library;
                namespaces.add(
                    name,
                    Supplier {
                        site: release.site,
                        delivery: None,
                        certain,
                    },
                );
            }
        }
        // Releases come after the namespace that the stack declares, so only that one counts.
        for suppliers in namespaces.by_name.values_mut() {
            if suppliers.iter().any(Supplier::is_declared) {
                suppliers.retain(Supplier::is_declared);
            }
        }
        namespaces
            .in_order
            .sort_by_key(|(name, _)| name.known().is_some());
        namespaces
    }

    fn add(&mut self, name: &Name, supplier: Supplier<'a>) {
        let key = (supplier.site.cluster, name.clone());
        self.by_name.entry(key).or_default().push(supplier);
        self.in_order.push((name.clone(), supplier));
    }

    /// The namespaces that a name may stand for. One that it is read from comes first.
    fn possible(&self, inventory: &Inventory<'a>, tenant: &Tenant<'a>) -> Vec<Site<'a>> {
        let sources = inventory
            .links
            .sources(&Value::text(tenant.namespace.clone()));
        if !sources.is_empty() {
            let read_from = sources.into_iter().map(|source| Site {
                instance: source.instance,
                retained: false,
                made_by: None,
                ..tenant.site
            });
            return read_from.filter(declares_namespace).collect();
        }
        let candidates = self
            .in_order
            .iter()
            .take(MAX_GUESSES)
            .filter(|(_, supplier)| supplier.site.cluster == tenant.site.cluster);
        candidates
            .filter(|(name, _)| name.compare(&tenant.namespace) == Match::Maybe)
            .map(|(_, supplier)| supplier.site)
            .collect()
    }
}

fn declares_namespace(site: &Site<'_>) -> bool {
    let mut objects = site.instance.objects.iter();
    objects.any(|object| matches!(object, Object::Kube(kube) if kube.kind == "Namespace"))
}

fn need_namespace<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    tenant: Tenant<'a>,
    best: Supplier<'a>,
    suppliers: &AnyOf<'a>,
) {
    // These take over a namespace that the release has made.
    let adopts = matches!(
        best.delivery,
        None | Some(Delivery::Applied | Delivery::Chart)
    );
    if tenant.creates_namespace && adopts {
        return;
    }
    let is_retried = tenant.retry_remark.is_some()
        || inventory.behaviour.retries_objects && tenant.creates_namespace;
    let site = tenant.site;
    let is_asked_of_release = !best.is_declared()
        && inventory
            .release_of(best.site)
            .is_some_and(|release| release.creates_namespace);
    let phases = if tenant.holds_record && best.is_declared() {
        Phases::Both
    } else {
        Phases::Create
    };
    let mut options = NeedOptions::error_if(tenant.certain && best.certain && !is_retried, phases)
        .wanting(Wanted::object("Namespace", None, &tenant.namespace));
    options.prefers_same_file = true;
    if best.is_declared() {
        let field: &[&str] = if tenant.is_release {
            &["namespace"]
        } else {
            &["metadata", "namespace"]
        };
        options = options.referring(field, &["metadata", "name"]);
    } else {
        options.if_reversed = IfReversed::Deliberate;
    }
    let symbols = &inventory.stack.symbols;
    let explain = move || explanation(&tenant, best, &symbols.show(&tenant.namespace));
    found.need_any(site, suppliers, options.clone(), explain.clone());
    // A release that waits for something in the namespace that it creates fails on a new cluster.
    // But the namespace may also come from elsewhere, so that order is no more than a warning.
    if is_asked_of_release {
        options.level = Severity::Warning;
        options.if_reversed = IfReversed::Fails;
        found.need_any(site, suppliers, options, explain);
    }
}

fn explanation(tenant: &Tenant<'_>, supplier: Supplier<'_>, name: &str) -> Explanation {
    if tenant.creates_namespace {
        return explain_duplicate(name);
    }
    let mut explanation = explain_missing(name).with_remark(tenant.retry_remark);
    if !supplier.is_declared() {
        explanation.subject = format!("the release that creates the namespace `{name}`");
    } else if tenant.holds_record {
        explanation.remarks.push(LEFT_BEHIND.to_owned());
    }
    explanation
}

fn explain_missing(name: &str) -> Explanation {
    Explanation::new(
        format!("the namespace `{name}`"),
        "Kubernetes accepts an object only into a namespace that exists, and naming the namespace \
         with a string does not order the two.",
        "On a first apply the object can be sent before the namespace is there, and is rejected.",
    )
    .with_error(format!("namespaces \"{name}\" not found"))
}

fn explain_duplicate(name: &str) -> Explanation {
    Explanation::new(
        format!("the namespace `{name}`, which it would otherwise create itself"),
        "The release creates its namespace if that is missing, and another resource manages the \
         same namespace.",
        "If the release goes first, creating the namespace resource fails, and keeps failing \
         until the namespace is imported.",
    )
    .with_error(format!("namespaces \"{name}\" already exists"))
}
