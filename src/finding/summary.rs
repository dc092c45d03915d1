//! What one root has to do with others: the states that it reads, what it makes, and what it needs
//! from elsewhere.
//!
//! Symbols belong to their root, so every name here is known text, or is built from the outputs of
//! other roots. None is ever shown.

use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Explanation, IfReversed, Rule};
use crate::Severity;
use crate::model::object::{KindPattern, Kube, Selector};
use crate::model::{Name, NodeId, Phases, StateAddress};

#[derive(Debug, Default)]
pub struct Summary {
    /// The data sources that read another root's state. Their addresses may have unknown parts.
    pub reads: Vec<(NodeId, StateAddress)>,
    pub scopes: Vec<SharedScope>,
    /// What the outputs stand for, by their names.
    pub outputs: Vec<(SmolStr, OutputSubject)>,
    pub offers: Vec<Offer>,
    pub wants: Vec<Want>,
}

/// A cluster, account or project.
#[derive(Debug, Default)]
pub struct SharedScope {
    /// Scopes that have a mark in common are one.
    pub marks: Vec<Mark>,
    /// The root builds this cluster.
    pub is_built_here: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Endpoint(Name),
    /// Without a path, the kubeconfig is the machine's own. Without an entry, it is its current one.
    Kubeconfig {
        path: Option<Name>,
        entry: Option<Name>,
    },
    /// A cluster's name, then its account, project, region and resource group as far as stated.
    Cluster(Vec<Name>),
    /// The endpoint or the name of a cluster is this output.
    Output(OutputOf),
    /// The name of a cloud, then what chooses the account, project or subscription.
    Account(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OutputOf {
    pub state: StateRef,
    /// The output's name, and any steps into its value.
    pub path: SmolStr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StateRef {
    /// The real directory of a Terragrunt unit.
    Unit(PathBuf),
    Stored(StateAddress),
}

#[derive(Debug)]
pub enum OutputSubject {
    /// By its position among the scopes.
    Cluster(usize),
    /// A cloud resource with this name.
    Resource(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SharedName {
    Text(Name),
    Output(OutputOf),
}

/// What is made or needed, within one scope.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// A Kubernetes kind, a cloud type, a role, or the id of a written need.
    pub kind: SmolStr,
    pub names: Vec<SharedName>,
}

#[derive(Debug)]
pub struct Offer {
    /// A position among the scopes.
    pub scope: usize,
    pub node: NodeId,
    pub thing: Offered,
    pub standing: Standing,
}

#[derive(Debug, PartialEq)]
pub enum Offered {
    /// `within` are the region and the parents outside which its name means something else.
    Named {
        key: Key,
        within: Vec<Name>,
    },
    Definitions(KindPattern),
    Finalizer(Selector),
    Webhook(Selector),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Supplies,
    /// It may or may not be what is needed. It excuses a root that follows it, and is never asked
    /// for.
    MaySupply,
    /// It is there whatever the order, as what is imported is.
    IsThere,
}

/// A need that nothing in its own root supplies.
#[derive(Debug)]
pub struct Want {
    pub scope: usize,
    pub node: NodeId,
    pub thing: Sought,
    pub rule: &'static Rule,
    /// The id of the catalogue's entry.
    pub entry: Option<SmolStr>,
    pub level: Severity,
    pub phases: Phases,
    pub if_reversed: IfReversed,
    pub may_be_added_later: bool,
    /// As `Hazard::argument`.
    pub argument: Option<&'static str>,
    pub explanation: Arc<Explanation>,
}

#[derive(Debug, PartialEq)]
pub enum Sought {
    /// Any one of `keys` will do. `context` are the regions and parents that the dependent names.
    Named {
        keys: Vec<Key>,
        context: Vec<Name>,
    },
    Definition {
        group: SmolStr,
        kind: SmolStr,
    },
    Finalizer(Box<Kube>),
    Webhook(Box<Kube>),
}
