//! Collects what a rule finds: needs, which are held against the graph, and faults, which no edge
//! mends.
//!
//! Rules speak of instances. What holds for every rule is applied here, on the way to blocks.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{OpenNeed, RuleOutput, Sharing};
use crate::Severity;
use crate::base::source::Place;
use crate::finding::{
    Explanation, Hazard, IfReversed, Need, NeedOptions, Remedy, Rule, SupplierSet, Verdict,
};
use crate::model::{Node, NodeId, NodeKind, Phases, Presence, Stack};
use crate::scope::Site;

/// How many suppliers a need lists. The graph is still asked about all of them.
const MAX_LISTED_SUPPLIERS: usize = 16;

/// Suppliers of which any one will do. Many dependents can share it, and each pays only for those
/// that are listed.
pub struct AnyOf<'a> {
    listed: Vec<Site<'a>>,
    /// Set where not all are listed.
    all_suppliers: Option<SupplierSet>,
}

pub struct Collector<'a> {
    stack: &'a Stack,
    rule: &'static Rule,
    pub sharing: Sharing,
    output: RuleOutput<'a>,
    supplier_sets: FxHashSet<SupplierSet>,
}

impl<'a> Collector<'a> {
    pub fn new(stack: &'a Stack, rule: &'static Rule, sharing: Sharing) -> Self {
        Self {
            sharing,
            stack,
            rule,
            output: RuleOutput::default(),
            supplier_sets: FxHashSet::default(),
        }
    }

    /// Adds to what other rules have found.
    pub fn adding_to(self, output: RuleOutput<'a>) -> Self {
        Self { output, ..self }
    }

    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    pub fn finish(self) -> RuleOutput<'a> {
        self.output
    }

    /// `dependent` needs any one of `suppliers`, best first. With none, the need is kept as open.
    pub fn need<S: Into<Site<'a>>>(
        &mut self,
        dependent: impl Into<Site<'a>>,
        suppliers: impl IntoIterator<Item = S>,
        options: NeedOptions,
        explanation: impl Fn() -> Explanation + 'a,
    ) {
        let suppliers = self.any_of(suppliers);
        self.need_any(dependent, &suppliers, options, explanation);
    }

    /// Prepares suppliers, best first, for `need_any`.
    pub fn any_of<S: Into<Site<'a>>>(
        &mut self,
        suppliers: impl IntoIterator<Item = S>,
    ) -> AnyOf<'a> {
        let mut sites: Vec<Site<'a>> = suppliers.into_iter().map(Into::into).collect();
        sites.retain(|&site| {
            matches!(
                self.block(site).kind.as_block(),
                NodeKind::Resource | NodeKind::ModulePart { .. }
            )
        });
        if sites.len() <= MAX_LISTED_SUPPLIERS {
            return AnyOf {
                listed: sites,
                all_suppliers: None,
            };
        }
        AnyOf {
            all_suppliers: Some(self.supplier_set(&sites)),
            listed: self.shortlist(sites),
        }
    }

    /// As `need`, for suppliers that many dependents share.
    pub fn need_any(
        &mut self,
        dependent: impl Into<Site<'a>>,
        suppliers: &AnyOf<'a>,
        mut options: NeedOptions,
        explanation: impl Fn() -> Explanation + 'a,
    ) {
        let dependent = dependent.into();
        let sites = self.ranked(dependent, &suppliers.listed, &options);
        let supplies_itself = match &suppliers.all_suppliers {
            Some(nodes) => nodes.binary_search(&dependent.node()).is_ok(),
            None => sites
                .iter()
                .any(|site| std::ptr::eq(site.instance, dependent.instance)),
        };
        let kind = self.block(dependent).kind.as_block();
        let is_resource = *kind == NodeKind::Resource;
        if supplies_itself || !is_resource && !options.holds_for_any_block {
            return;
        }
        if *kind == NodeKind::Data {
            options.phases = Phases::Create;
            options.ignores_paths = dependent.is_read_while_planning();
        }
        let Some(&best) = sites.first() else {
            self.open_need(dependent, options, explanation);
            return;
        };
        if dependent.retained || sites.iter().any(|site| site.retained) {
            if !options.phases.creates() {
                return;
            }
            options.phases = Phases::Create;
        }
        // The user cannot order the inside of a component, and its author ships it that way.
        if dependent.made_by.is_some() && sites.iter().any(|site| site.made_by == dependent.made_by)
        {
            let ceiling = if options.holds_within_component {
                Severity::Warning
            } else {
                Severity::Note
            };
            options.level = options.level.min(ceiling);
        }
        // What lies in an unread module is known from its published source, not from the input.
        let is_part = |site| matches!(self.block(site).kind, NodeKind::ModulePart { .. });
        if is_part(dependent) || is_part(best) {
            // The arguments of its call are not those of the resource.
            options.same_value = None;
        }
        let is_uncertain = is_part(dependent)
            || is_dormant(dependent)
            || is_dormant(best)
            || dependent.cluster_is_assumed != best.cluster_is_assumed
            || self.block(best).kind != NodeKind::Resource;
        if is_uncertain {
            options.level = options.level.min(Severity::Warning);
            if options.if_reversed == IfReversed::Fails {
                options.if_reversed = IfReversed::Deliberate;
            }
        }
        let mut nodes: Vec<_> = sites.iter().map(Site::node).collect();
        nodes.dedup();
        self.output.needs.push(Need {
            rule: self.rule,
            dependent: dependent.node(),
            suppliers: nodes,
            all_suppliers: suppliers.all_suppliers.clone(),
            options: Box::new(options),
            explanation: Box::new(explanation),
        });
    }

    /// `dependent` needs something that the stack does not have.
    pub fn open_need(
        &mut self,
        dependent: Site<'a>,
        mut options: NeedOptions,
        explanation: impl Fn() -> Explanation + 'a,
    ) {
        let is_shared = self.sharing.clusters || self.sharing.clouds;
        let is_resource = *self.block(dependent).kind.as_block() == NodeKind::Resource;
        let may_need = is_resource || options.holds_for_any_block;
        if !is_shared || !may_need || options.wanted.is_none() {
            return;
        }
        let destroys = options.phases.destroys() && is_resource && !dependent.retained;
        let Some(phases) = Phases::of(options.phases.creates(), destroys) else {
            return;
        };
        options.phases = phases;
        self.output.open_needs.push(OpenNeed {
            rule: self.rule,
            site: dependent,
            options,
            explanation: Box::new(explanation),
        });
    }

    /// As `need`, for blocks rather than instances.
    pub fn need_block(
        &mut self,
        dependent: NodeId,
        supplier: NodeId,
        options: NeedOptions,
        explanation: impl Fn() -> Explanation + 'a,
    ) {
        self.output.needs.push(Need {
            rule: self.rule,
            dependent,
            suppliers: vec![supplier],
            all_suppliers: None,
            options: Box::new(options),
            explanation: Box::new(explanation),
        });
    }

    /// Something is wrong with one block, on create. The explanation's subject says what, as a
    /// predicate.
    pub fn fault(
        &mut self,
        node: NodeId,
        level: Severity,
        explanation: Explanation,
        remedy: Remedy,
    ) -> &mut Hazard {
        let position = self.output.faults.len();
        self.output.faults.push(Hazard {
            rule: self.rule,
            need: None,
            severity: level,
            dependent: node,
            argument: None,
            prerequisite: None,
            alternatives: Vec::new(),
            phases: Phases::Create,
            verdict: Verdict::Other,
            explanation: Arc::new(explanation),
            race: None,
            trail: Vec::new(),
            remedy,
        });
        &mut self.output.faults[position]
    }

    fn block(&self, site: Site<'_>) -> &'a Node {
        &self.stack.graph[site.node()]
    }

    /// Equal sets are shared, so that the judge searches the graph once for each.
    fn supplier_set(&mut self, sites: &[Site<'a>]) -> SupplierSet {
        let mut nodes: Vec<_> = sites.iter().map(Site::node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        if let Some(shared) = self.supplier_sets.get(&nodes[..]) {
            return shared.clone();
        }
        let set = SupplierSet::from(nodes);
        self.supplier_sets.insert(set.clone());
        set
    }

    fn shortlist(&self, mut sites: Vec<Site<'a>>) -> Vec<Site<'a>> {
        sites.sort_by_key(|&site| (self.block(site).change.removed, is_dormant(site)));
        // Each block is listed once, so that the instances of one do not take the place of the
        // others.
        let mut blocks = FxHashSet::default();
        let mut listed: Vec<_> = sites
            .iter()
            .copied()
            .filter(|site| blocks.insert(site.node()))
            .take(MAX_LISTED_SUPPLIERS)
            .collect();
        // One supplier that is never deleted, or that is there from the start, settles a phase for
        // all.
        let retained = sites
            .iter()
            .find(|&&site| site.retained || self.block(site).change.retained);
        let imported = sites.iter().find(|&&site| self.block(site).imported);
        listed.extend(retained);
        listed.extend(imported);
        listed
    }

    /// The suppliers that can exist together with `dependent`, the one to suggest first.
    fn ranked(
        &self,
        dependent: Site<'a>,
        suppliers: &[Site<'a>],
        options: &NeedOptions,
    ) -> Vec<Site<'a>> {
        let mut sites = suppliers.to_vec();
        sites.retain(|&site| !exclude_each_other(dependent, site));
        // The order within an unread module is its author's business.
        if let NodeKind::ModulePart { module: own, .. } = self.block(dependent).kind {
            let is_inside = |site| matches!(self.block(site).kind, NodeKind::ModulePart { module, .. } if module == own);
            if sites.iter().copied().any(is_inside) {
                return Vec::new();
            }
        }
        // Of suppliers that do equally well, the one in the same file is the one that the author
        // had in mind.
        let file = |site: Site<'_>| self.block(site).place.as_ref().and_then(Place::file);
        sites.sort_by_key(|&site| {
            let is_same_block = site.node() == dependent.node();
            let is_elsewhere = self.block(site).module != self.block(dependent).module;
            let is_far =
                options.prefers_same_file && (is_elsewhere || file(site) != file(dependent));
            (is_same_block, is_dormant(site), is_far)
        });
        sites
    }
}

/// For a need of every supplier: each of the first `limit` alone, and then the rest together, of
/// which any one will do. Without a limit, findings would number dependents times suppliers.
pub fn one_by_one<T>(suppliers: &[T], limit: usize) -> impl Iterator<Item = &[T]> {
    let (first, rest) = suppliers.split_at(suppliers.len().min(limit));
    first
        .chunks(1)
        .chain([rest])
        .filter(|group| !group.is_empty())
}

/// Whether one exists only under a condition, and the other only under its opposite.
fn exclude_each_other(a: Site<'_>, b: Site<'_>) -> bool {
    a.instance.guards.iter().any(|(condition, truth)| {
        b.instance
            .guards
            .iter()
            .any(|(other, other_truth)| other == condition && other_truth != truth)
    })
}

fn is_dormant(site: Site<'_>) -> bool {
    site.instance.presence == Presence::Dormant
}
