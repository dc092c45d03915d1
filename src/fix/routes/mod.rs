//! The ways in which an edit could order a dependent after a prerequisite, best first.
//!
//! A route keeps every value, and keeps it known at plan time. Whether it closes a cycle is for
//! `choose` to say.

mod calls;
mod edit;
mod equal;
mod input;
mod lookup;
mod output;
mod provider;
mod reference;
mod token;
mod walk;

use std::cell::{OnceCell, RefCell};

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::code::{Code, Site};
use super::risk::Risk;
use super::splice::{Action, Change};

use crate::finding::{Hazard, Remedy, RemovedEdge, SameValue};
use crate::model::{ModuleId, NodeId, NodeKind};
use edit::BlockEdit;
use equal::Written;
use reference::Reference;

/// How many suppliers of one need are tried.
const MAX_SUPPLIERS: usize = 4;

/// The kinds of route, best first. The order says nothing about safety: each route states its own
/// risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// The `depends_on` that the change under review removed.
    Restored,
    /// Any edit that makes the provider configuration wait.
    Provider,
    /// A reference in place of an equal value.
    Reference,
    /// `depends_on` on an output that the dependent reads.
    Output,
    DependsOn,
    ModuleDependsOn,
    /// As `Output`, for one that is read by a resource which the dependent refers to.
    IndirectOutput,
    /// An edge through an input that the dependent reads, and that has to do with the prerequisite.
    Input,
    /// An edge through any other input. It is one line in the caller, with a comment.
    UnrelatedInput,
    /// A variable that only carries the edge. It edits each module on the way, for all its callers.
    Variable,
    /// A setting that is no edge.
    MountToken,
}

impl Form {
    pub fn is_on_output(self) -> bool {
        matches!(self, Self::Output | Self::IndirectOutput)
    }
}

#[derive(Clone, Debug)]
pub struct Route {
    pub form: Form,
    /// Why it is unsafe in itself. Its edge, or another root, may give more reasons.
    pub risk: Option<Risk>,
    /// The edge that it adds. The dependent leads to `from`, and `to` leads to `supplier`.
    pub from: NodeId,
    pub to: NodeId,
    pub supplier: NodeId,
    /// The first is the one that `wording` describes.
    pub changes: Vec<Change>,
    pub wording: Wording,
}

/// A clause around one piece of code, so that clauses which differ only in that piece can be
/// joined.
#[derive(Clone, Debug)]
pub struct Wording {
    pub before: &'static str,
    pub code: String,
    pub after: String,
}

/// Who is to wait for what.
#[derive(Clone, Copy)]
struct Pair {
    waiter: NodeId,
    supplier: NodeId,
}

type Cache<K, V> = RefCell<FxHashMap<K, V>>;

pub struct Router<'a> {
    pub code: Code<'a>,
    references: Cache<(NodeId, ModuleId), Rc<[Reference]>>,
    /// For each call, the reference to its module as a whole.
    whole_modules: Cache<NodeId, Reference>,
    provider_routes: Cache<(NodeId, NodeId), Vec<Rc<Route>>>,
    readers: Cache<NodeId, walk::Readers>,
    calls: OnceCell<calls::Calls>,
}

impl<'a> Router<'a> {
    pub fn new(code: Code<'a>) -> Self {
        Self {
            code,
            references: Cache::default(),
            whole_modules: Cache::default(),
            provider_routes: Cache::default(),
            readers: Cache::default(),
            calls: OnceCell::new(),
        }
    }

    pub fn routes(&self, hazard: &Hazard, removed: Option<&RemovedEdge>) -> Vec<Rc<Route>> {
        let waiter = hazard.dependent;
        let (provider, same_value) = match hazard.remedy {
            Remedy::Edge {
                provider,
                same_value,
            } => (provider, same_value),
            Remedy::MountToken => {
                return self.mount_token(waiter).map(Rc::new).into_iter().collect();
            }
            Remedy::UnitEdge | Remedy::Advice(_) => return Vec::new(),
        };
        let mut routes = Vec::from_iter(removed.and_then(|it| self.restored(it)).map(Rc::new));
        for supplier in suppliers(hazard) {
            if self.code.stack.graph[supplier].change.removed {
                continue;
            }
            if let Some(provider) = provider {
                routes.extend(self.through_provider(Pair {
                    waiter: provider,
                    supplier,
                }));
            }
            let pair = Pair { waiter, supplier };
            let mut direct = self.on_outputs(pair);
            if self
                .code
                .contains(self.code.inside(waiter), self.code.home(supplier))
            {
                direct.extend(self.in_place_of_lookup(pair));
                direct.extend(same_value.and_then(|hint| self.by_reference(pair, hint)));
                direct.extend(self.by_depends_on(pair));
            } else {
                direct.extend(self.through_inputs(pair, same_value));
                direct.extend(self.through_variable(pair, hazard.rule.id));
                direct.extend(self.on_call(pair));
            }
            routes.extend(direct.into_iter().map(Rc::new));
        }
        routes.sort_by_key(|route| route.form);
        routes
    }

    fn by_reference(&self, pair: Pair, hint: SameValue) -> Option<Route> {
        if *self.kind(pair.waiter) != NodeKind::Resource {
            return None;
        }
        let module = self.code.home(pair.waiter);
        let site = self.code.own_site(pair.waiter)?;
        let fields = self.code.fields(module, &site, hint.in_dependent);
        let (value, equal) = fields.iter().find_map(|field| {
            let written = Written {
                module,
                site: &site,
                value: field.value,
            };
            let equal = self.equal_reference(pair.supplier, hint.in_prerequisite, written)?;
            Some((field.value, equal))
        })?;
        let place = Argument {
            node: pair.waiter,
            site: &site,
            name: hint.in_dependent.last()?,
        };
        self.replace(Form::Reference, pair, place, value, &equal)
    }

    fn restored(&self, edge: &RemovedEdge) -> Option<Route> {
        let module = self.code.inside(edge.from);
        let (owner, risk) = match self.kind(edge.from) {
            NodeKind::Resource | NodeKind::Output => (edge.from, None),
            NodeKind::Data => (edge.from, Some(Risk::DependsOnInData)),
            NodeKind::ModuleEntry => (
                self.code.stack.module(module).call?,
                self.risk_in_call(module),
            ),
            _ => return None,
        };
        // An output of a call that now repeats cannot be named.
        let call = self.code.stack.module(self.code.home(edge.to)).call;
        if *self.kind(edge.to) == NodeKind::Output && !self.code.is_single_call(call?) {
            return None;
        }
        let reference = Reference {
            address: edge.entry.clone(),
            owner: edge.entry.clone(),
            node: edge.to,
            is_whole: false,
            is_plain_value: false,
            changes: Vec::new(),
        };
        let pair = Pair {
            waiter: edge.from,
            supplier: edge.supplier,
        };
        let route = self.depend(Form::Restored, pair, owner, &reference)?;
        Some(Route { risk, ..route })
    }

    fn by_depends_on(&self, pair: Pair) -> Vec<Route> {
        let risk = match self.code.stack.graph[pair.waiter].kind {
            NodeKind::Resource => None,
            NodeKind::Data if self.code.is_read(pair.waiter) => Some(Risk::DependsOnInData),
            _ => return Vec::new(),
        };
        let references = self.references(pair.supplier, self.code.home(pair.waiter));
        let routes = references
            .iter()
            .filter_map(|reference| self.depend(Form::DependsOn, pair, pair.waiter, reference));
        routes
            .map(|route| Route {
                risk: risk.clone(),
                ..route
            })
            .collect()
    }

    fn address(&self, node: NodeId) -> &str {
        &self.code.stack.graph[node].address
    }

    fn name(&self, place: Argument) -> String {
        format!("the `{}` of `{}`", place.name, self.address(place.node))
    }
}

/// An argument of the block of a node.
#[derive(Clone, Copy)]
struct Argument<'a> {
    node: NodeId,
    site: &'a Site,
    name: &'a str,
}

impl<'a> Argument<'a> {
    fn edit(self, action: Action) -> BlockEdit<'a> {
        BlockEdit {
            node: self.node,
            site: self.site,
            action,
        }
    }
}

impl Wording {
    fn new(before: &'static str, code: &str, after: String) -> Self {
        Self {
            before,
            code: code.to_owned(),
            after,
        }
    }
}

/// The prerequisite, then others that would do as well.
pub fn suppliers(hazard: &Hazard) -> impl Iterator<Item = NodeId> + '_ {
    hazard
        .prerequisite
        .iter()
        .chain(&hazard.alternatives)
        .copied()
        .take(MAX_SUPPLIERS)
}
