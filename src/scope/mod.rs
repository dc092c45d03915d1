//! Works out which cluster each instance of a stack is in, and what its values point at.
//!
//! Rules look for a supplier only within the dependent's own cluster.

mod clusters;
mod identifier;
mod links;
mod names;
mod site;
mod unknowns;

pub use self::clusters::{ClusterId, Clusters, Wiring, host, own_path};
pub use self::identifier::{account_inside, last_name, names_inside, scope_inside};
pub use self::links::{Extent, LinkTarget, Links, Referrers};
pub use self::names::Place;
pub use self::site::{Item, Site};
use crate::model::Stack;

pub struct Scope<'a> {
    pub stack: &'a Stack,
    pub links: Links<'a>,
    pub clusters: Clusters,
    /// One for each of the stack's instances, in their order.
    pub sites: Vec<Site<'a>>,
}

impl<'a> Scope<'a> {
    pub fn new(stack: &'a Stack) -> Self {
        let links = Links::new(stack);
        let clusters = Clusters::new(stack, &links);
        let sites = stack
            .instances
            .iter()
            .map(|instance| clusters.locate(instance, stack, &links))
            .collect();
        Self {
            stack,
            links,
            clusters,
            sites,
        }
    }
}
