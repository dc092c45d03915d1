//! Finds the node that a user means by a name.

use std::collections::BTreeSet;

use crate::Error;
use crate::base::address::{split_keys, without_keys};
use crate::base::spelling;
use crate::model::{NodeId, NodeKind, Presence, Stack};

/// How many candidates a message lists.
const LISTED: usize = 5;

/// `name` is an address with or without instance keys, a URN, or an end of one that only one node
/// has.
pub fn resolve(stack: &Stack, name: &str) -> Result<NodeId, Error> {
    let address = |node: NodeId| &*stack.graph[node].address;
    let nodes = || {
        stack
            .graph
            .node_indices()
            .filter(|&node| is_nameable(&stack.graph[node].kind))
    };
    let bare = without_keys(name);
    let named = |wanted: &str| nodes().find(|&node| address(node) == wanted);
    if let Some(node) = named(name).or_else(|| named(&bare)) {
        return Ok(node);
    }
    let mut ending: Vec<_> = nodes()
        .filter(|&node| {
            [name, &bare]
                .iter()
                .any(|end| ends_with(address(node), end))
        })
        .collect();
    let is_resource = |node: &NodeId| stack.graph[*node].kind == NodeKind::Resource;
    if ending.iter().any(is_resource) {
        ending.retain(is_resource);
    }
    match ending[..] {
        [node] => Ok(node),
        [] => Err(unknown(
            name,
            near_misses(&bare, nodes().map(address).collect()),
        )),
        _ => Err(
            Error::new(format!("`{name}` stands for {} blocks", ending.len())).help(format!(
                "write more of the address: {}",
                listed(ending.into_iter().map(address).collect())
            )),
        ),
    }
}

/// The instance keys in `name`, which stands for `node`. `None` if the input does not show whether
/// there is such an instance.
pub fn keys(stack: &Stack, node: NodeId, name: &str) -> Result<Option<String>, Error> {
    let address = &stack.graph[node].address;
    let (_, keys) = split_keys(name);
    // Brackets in a URN are part of the name.
    if keys.is_empty() || address.contains('[') {
        return Ok(Some(String::new()));
    }
    let inside = stack.with_contents(node);
    let instances = stack
        .instances
        .iter()
        .filter(|it| inside.contains(&it.node));
    let mut existing = BTreeSet::new();
    let mut has_unknown = false;
    for instance in instances {
        existing.extend(instance.key.known());
        has_unknown |= instance.key.known().is_none() || instance.presence == Presence::Symbolic;
    }
    if existing.iter().any(|it| it.starts_with(&keys)) {
        return Ok(Some(keys));
    }
    if has_unknown || existing.is_empty() {
        return Ok(None);
    }
    existing.remove("");
    let help = if existing.is_empty() {
        "it has no keys, so leave that out".to_owned()
    } else {
        format!("use {}", listed(existing.into_iter().collect()))
    };
    Err(Error::new(format!("`{address}` has no instance `{keys}`")).help(help))
}

/// The other kinds share the address of their module, or have none that a user would know.
fn is_nameable(kind: &NodeKind) -> bool {
    !matches!(
        kind,
        NodeKind::ModuleEntry | NodeKind::ModulePart { .. } | NodeKind::Barrier
    )
}

fn is_separator(character: char) -> bool {
    matches!(character, '.' | ':' | '/')
}

fn ends_with(address: &str, end: &str) -> bool {
    address
        .strip_suffix(end)
        .is_some_and(|rest| rest.ends_with(is_separator))
}

/// Compares ends of as many parts as the name has, so that a long URN can resemble a short name.
fn near_misses<'a>(name: &str, addresses: Vec<&'a str>) -> Vec<&'a str> {
    let parts = name.matches(is_separator).count();
    let end = |address: &'a str| {
        address
            .rmatch_indices(is_separator)
            .nth(parts)
            .map_or(address, |(at, _)| &address[at + 1..])
    };
    let close = spelling::similar(name, addresses.iter().copied().map(end));
    let with_end = |wanted| {
        addresses
            .iter()
            .copied()
            .filter(move |address| end(address) == wanted)
    };
    close
        .into_iter()
        .take(LISTED)
        .flat_map(with_end)
        .take(LISTED)
        .collect()
}

fn unknown(name: &str, near_misses: Vec<&str>) -> Error {
    let help = if near_misses.is_empty() {
        "the command `graph` lists the addresses of the same input".to_owned()
    } else {
        format!("did you mean {}?", listed(near_misses))
    };
    Error::new(format!("nothing in the input is called `{name}`")).help(help)
}

fn listed(addresses: Vec<&str>) -> String {
    let shown: Vec<_> = addresses
        .iter()
        .take(LISTED)
        .map(|address| format!("`{address}`"))
        .collect();
    shown.join(" or ")
        + if addresses.len() > LISTED {
            " or …"
        } else {
            ""
        }
}
