//! Tells the components that the user wrote from those that come in a package, whose inside they
//! cannot edit.

use petgraph::visit::EdgeRef;

use super::graph::ResourceGraph;
use super::wire::Urn;
use crate::model::object::Maker;
use crate::model::{Node, NodeId, NodeKind, Reason, Stack};

/// Packages whose components are built by a plugin, which a preview may skip.
const PLUGIN_PACKAGES: [&str; 3] = ["kubernetes:", "eks:", "awsx:"];

pub fn is_of_plugin(urn: &Urn<'_>) -> bool {
    PLUGIN_PACKAGES
        .iter()
        .any(|package| urn.resource_type.starts_with(package))
}

/// A component of a library or of the program's own may take its options anywhere, or drop them.
pub fn takes_options(stack: &Stack, node: NodeId) -> bool {
    let node = &stack.graph[node];
    node.kind != NodeKind::Component || is_of_plugin(&Urn::parse(&node.address))
}

/// The components among the parents of a resource, from the inside out.
pub fn components_around(stack: &Stack, node: NodeId) -> impl Iterator<Item = NodeId> {
    let parent = |&node: &NodeId| {
        let mut edges = stack.graph.edges(node);
        Some(
            edges
                .find(|edge| edge.weight().reason == Reason::Parent)?
                .target(),
        )
    };
    std::iter::successors(parent(&node), parent).filter(|&it| {
        let node = &stack.graph[it];
        node.kind == NodeKind::Component && !Urn::parse(&node.address).is_root_stack()
    })
}

/// The packaged component that makes a resource: the outermost, which is the one that the program
/// names.
pub fn maker(stack: &Stack, graph: &ResourceGraph<'_>, resource: NodeId) -> Option<Maker> {
    let mut maker: Option<Maker> = None;
    let mut node = resource;
    // `ResourceGraph::build` has refused parents that go round in a circle.
    while let Some(parent) = graph
        .state(node)
        .and_then(|state| graph.find(state.parent_urn()?))
    {
        let urn = Urn::parse(&stack.graph[parent].address);
        if stack.graph[parent].kind == NodeKind::Component && !urn.is_root_stack() {
            let made = maker.map_or(resource, |maker| maker.component);
            if !makes(&stack.graph[parent], &stack.graph[made]) {
                break;
            }
            maker = Some(Maker {
                component: parent,
                is_official: is_of_plugin(&urn),
            });
        }
        node = parent;
    }
    maker
}

/// A program can also name a packaged component as the parent of a resource of its own.
fn makes(component: &Node, child: &Node) -> bool {
    // The only position in the program that a package's resource has is that of the call that led
    // to it.
    if child.place.is_some() {
        return child.place == component.place;
    }
    let (component, child) = (Urn::parse(&component.address), Urn::parse(&child.address));
    if component.resource_type.starts_with("kubernetes:") {
        return child.resource_type.starts_with("kubernetes:")
            && !child.resource_type.ends_with(":Release");
    }
    is_of_plugin(&component) && child.name.starts_with(component.name)
}
