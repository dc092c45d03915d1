//! Finds the node that a user means by a name.

use crate::Error;
use crate::base::address::without_keys;
use crate::base::spelling;
use crate::model::{NodeId, NodeKind, Stack};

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
