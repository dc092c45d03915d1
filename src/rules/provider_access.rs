//! Whatever a provider manages needs the thing that lets that provider into the cluster.

mod servers;

use rustc_hash::FxHashMap;

use super::account_rights::{Actor, need_rights, user_name};
use super::collector::{AnyOf, Collector, one_by_one};
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, IfReversed, NeedOptions, Rule};
use crate::model::object::{Account, Spec};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Name, Object, Phases, Provider, Value};
use crate::scope::{Item, Site};

pub static RULE: Rule = Rule {
    id: "provider-access",
    level: Severity::Error,
    summary: "A resource does not wait for what lets its provider into the cluster",
    page: include_str!("../../docs/rules/provider-access.md"),
};

/// Past this many blocks that make administrators, the rest count as one.
const MAX_SEPARATE_ADMINISTRATORS: usize = 12;

/// How a provider gets in.
struct Login<'a> {
    accounts: Vec<Account>,
    grants: Grants<'a>,
}

/// What lets an AWS principal into an EKS cluster.
enum Grants<'a> {
    /// The principal's own, of which any one will do.
    Own {
        grants: AnyOf<'a>,
        is_only_way_in: bool,
    },
    /// Those of every administrator, since the principal may be any of them.
    Administrators(Vec<AnyOf<'a>>),
    None,
}

pub fn check<'a>(inventory: &Inventory<'a>, found: &mut Collector<'a>) {
    servers::check(inventory, found);
    let mut logins = FxHashMap::default();
    for &(site, provider) in &inventory.managed_in_cluster {
        let login = logins
            .entry(site.instance.provider)
            .or_insert_with(|| login(inventory, found, site, provider));
        let options = |is_certain| NeedOptions {
            provider: Some(provider.node),
            if_reversed: IfReversed::Deliberate,
            ..NeedOptions::error_if(is_certain, Phases::Both)
        };
        for account in &login.accounts {
            let actor = Actor {
                site,
                account: account.clone(),
                works_in: namespace_of(inventory, site),
            };
            let symbols = &inventory.stack.symbols;
            let account = account.clone();
            need_rights(inventory, found, &actor, &options(true), move |what| {
                explain_account(what, &user_name(symbols, &account))
            });
        }
        match &login.grants {
            Grants::Own {
                grants,
                is_only_way_in,
            } => {
                let is_certain = *is_only_way_in && !site.cluster_is_assumed;
                found.need_any(site, grants, options(is_certain), explain_caller);
            }
            Grants::Administrators(grants) => {
                for grant in grants {
                    found.need_any(site, grant, options(false), explain_administrator);
                }
            }
            Grants::None => {}
        }
    }
}

fn namespace_of<'a>(inventory: &Inventory<'a>, site: Site<'a>) -> Option<Name> {
    site.instance
        .objects
        .iter()
        .rev()
        .find_map(|object| match object {
            Object::Release(release) => {
                Some(inventory.or_default_namespace(site, release.namespace.as_ref()))
            }
            Object::Kube(kube) => inventory.namespace(Item {
                site,
                object: &**kube,
            }),
            _ => None,
        })
}

fn login<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    site: Site<'a>,
    provider: &Provider,
) -> Login<'a> {
    let settings = &provider.settings;
    let accounts = inventory.accounts_behind(site, &settings.credentials());
    // A library's callers configure its providers, and with them what those wait for.
    let is_configured_by_caller = inventory.stack.library && !provider.declared;
    let grants = if accounts.is_empty() && !is_configured_by_caller {
        cloud_grants(inventory, found, site, settings.assumed_role.as_ref())
    } else {
        Grants::None
    };
    Login { accounts, grants }
}

fn cloud_grants<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    site: Site<'a>,
    role: Option<&Name>,
) -> Grants<'a> {
    let in_cluster = |access: &Item<'a, Resource>| {
        inventory
            .clusters
            .of_member(*access, inventory.links)
            .into_iter()
            .any(|id| Some(id) == site.cluster)
    };
    let mut accesses: Vec<_> = inventory
        .links
        .all(role::CLUSTER_ACCESS)
        .filter(in_cluster)
        .collect();
    accesses.sort_by_key(|access| !access.plays(role::ADMINISTRATOR));
    let accesses_where = |keep: &dyn Fn(&Resource) -> bool| {
        accesses
            .iter()
            .filter(|access| keep(access))
            .map(|access| access.site)
            .collect::<Vec<_>>()
    };
    if let Some(role) = role {
        let mut grants =
            accesses_where(&|access| access.name_at(attribute::PRINCIPAL).as_ref() == Some(role));
        let maps = aws_auth_listing(inventory, site, role);
        grants.extend(&maps);
        if !grants.is_empty() {
            // The role may also be the one that created the cluster.
            return Grants::Own {
                grants: found.any_of(grants),
                is_only_way_in: locks_out_creator(inventory, site) || !maps.is_empty(),
            };
        }
    }
    let of_creator = accesses_where(&|access| access.plays(role::FOR_CALLER));
    if !locks_out_creator(inventory, site) {
        if of_creator.is_empty() {
            return Grants::None;
        }
        return Grants::Own {
            grants: found.any_of(of_creator),
            is_only_way_in: false,
        };
    }
    let own = accesses_where(&|access| {
        access
            .values(attribute::PRINCIPAL)
            .any(|principal| is_caller(inventory, principal))
    });
    if !own.is_empty() {
        return Grants::Own {
            grants: found.any_of(own),
            is_only_way_in: role.is_none(),
        };
    }
    if !of_creator.is_empty() && role.is_none() {
        return Grants::Own {
            grants: found.any_of(of_creator),
            is_only_way_in: false,
        };
    }
    let mut administrators = accesses_where(&|access| access.plays(role::ADMINISTRATOR));
    // The instances of one block are ordered as one.
    administrators.sort_by_key(|grant| (grant.node(), grant.instance.presence));
    administrators.dedup_by_key(|grant| grant.node());
    let groups = one_by_one(&administrators, MAX_SEPARATE_ADMINISTRATORS);
    Grants::Administrators(
        groups
            .map(|group| found.any_of(group.iter().copied()))
            .collect(),
    )
}

/// The `aws-auth` ConfigMaps that list a role. A provider that writes one gets in without it.
fn aws_auth_listing<'a>(inventory: &Inventory<'a>, site: Site<'a>, role: &Name) -> Vec<Site<'a>> {
    let lists_role = |roles: &Value| {
        let parts = inventory.stack.symbols.ingredients(roles);
        parts
            .iter()
            .filter_map(Value::to_name)
            .any(|text| text.raw().contains(role.raw()))
    };
    inventory
        .kubes
        .iter()
        .filter(|kube| matches!(&kube.spec, Spec::AwsAuth { roles, .. } if lists_role(roles)))
        .map(|map| map.site)
        .filter(|map| {
            map.cluster == site.cluster && map.instance.provider != site.instance.provider
        })
        .collect()
}

fn locks_out_creator<'a>(inventory: &Inventory<'a>, site: Site<'a>) -> bool {
    inventory.links.all(role::CLUSTER).any(|cluster| {
        cluster.plays(role::LOCKS_OUT_CREATOR)
            && inventory.clusters.of_cluster(cluster) == site.cluster
    })
}

/// An ARN that is merely built from the caller's account number is someone else's.
fn is_caller(inventory: &Inventory<'_>, principal: &Value) -> bool {
    let tells_caller =
        |object: &Object| matches!(object, Object::Cloud(cloud) if cloud.plays(role::CALLER));
    inventory.links.sources(principal).iter().any(|source| {
        source.instance.objects.iter().any(tells_caller)
            && (source.attribute.contains("arn") || source.attribute.contains("issuer"))
    })
}

fn explain_account(what: &str, user: &str) -> Explanation {
    Explanation::new(
        format!("{what} that gives its provider's account its rights"),
        "The provider signs in with a ServiceAccount's token, and can do only what that account \
         is bound to.",
        "A destroy can remove the permission first. The provider then cannot delete what it \
         manages; Helm even reports success and leaves the release installed. A first apply can \
         fail the same way.",
    )
    .with_error(format!(
        "… is forbidden: User \"{user}\" cannot get resource …"
    ))
}

fn explain_administrator() -> Explanation {
    explain_caller().with_remark(Some(
        "The input does not show which administrator runs the engine, so it takes the access of \
         each.",
    ))
}

fn explain_caller() -> Explanation {
    Explanation::new(
        "what lets the caller into the cluster",
        "The provider signs in as an AWS principal that has no rights in the cluster but \
         those granted here.",
        "A destroy can revoke the access first, which leaves everything in the cluster \
         undeletable. A first apply can reach the cluster before the access exists.",
    )
    .with_error(
        "Kubernetes cluster unreachable: the server has asked for the client to provide \
        credentials",
    )
}
