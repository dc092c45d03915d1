//! The needs of whatever acts as a ServiceAccount: the account's bindings, and the roles that they
//! refer to.

use super::collector::Collector;
use super::inventory::Inventory;
use crate::Severity;
use crate::finding::{Explanation, NeedOptions, Wanted};
use crate::model::object::Account;
use crate::model::{Match, Name, Symbols};
use crate::scope::Site;

/// Something that acts as a ServiceAccount.
pub struct Actor<'a> {
    pub site: Site<'a>,
    pub account: Account,
    /// Where it makes its objects, besides the account's own namespace.
    pub works_in: Option<Name>,
}

/// Stands for a binding of any kind and name, and is named after the account that it binds.
pub const ANY_BINDING: &str = "@binding";

/// `explain` is given "the binding" or "the role".
pub fn need_rights<'a>(
    inventory: &Inventory<'a>,
    found: &mut Collector<'a>,
    actor: &Actor<'a>,
    options: &NeedOptions,
    explain: impl Fn(&str) -> Explanation + Clone + 'a,
) {
    let grants = inventory.grants(actor.site, &actor.account);
    if grants.is_empty() {
        let Account { name, namespace } = &actor.account;
        let wanted = Wanted::object(ANY_BINDING, Some(namespace.clone()), name);
        found.open_need(actor.site, options.clone().wanting(wanted), move || {
            explain("the binding")
        });
        return;
    }
    let options_if = |is_certain: bool| {
        let mut options = options.clone();
        if !is_certain {
            options.level = options.level.min(Severity::Warning);
        }
        options
    };
    let explain_as = |part: &'static str| {
        let explain = explain.clone();
        move || explain(part)
    };
    // One binding to cluster-admin makes all others needless.
    let administrators: Vec<_> = grants
        .iter()
        .filter(|grant| grant.makes_administrator())
        .collect();
    if let Some(first) = administrators.first() {
        let bindings = administrators.iter().map(|grant| grant.item);
        found.need(
            actor.site,
            bindings,
            options_if(first.certain),
            explain_as("the binding"),
        );
        return;
    }
    for grant in &grants {
        if inventory
            .namespace(grant.item)
            .is_some_and(|namespace| !may_act_in(actor, &namespace))
        {
            continue;
        }
        // Of several bindings, the input does not show which one carries the right that is used.
        let mut options = options_if(grant.certain && grants.len() == 1);
        found.need(
            actor.site,
            [grant.item],
            options.clone(),
            explain_as("the binding"),
        );
        options.wanted = inventory.wanted_role(grant.item, grant.binding);
        let roles = inventory.role_of(grant.item, grant.binding);
        found.need(actor.site, roles, options, explain_as("the role"));
    }
}

fn may_act_in(actor: &Actor<'_>, namespace: &Name) -> bool {
    let mut own = actor.works_in.iter().chain([&actor.account.namespace]);
    own.any(|own| namespace.compare(own) != Match::Different)
}

pub fn wanted_account(account: &Account) -> Wanted {
    Wanted::object(
        "ServiceAccount",
        Some(account.namespace.clone()),
        &account.name,
    )
}

/// As the API server's errors name an account.
pub fn user_name(symbols: &Symbols, account: &Account) -> String {
    format!(
        "system:serviceaccount:{}:{}",
        symbols.show(&account.namespace),
        symbols.show(&account.name)
    )
}
