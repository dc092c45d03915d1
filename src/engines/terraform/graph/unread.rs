//! A module whose files are not at hand: a few nodes, bounded by what its call shows.

use std::sync::Arc;

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Builder;
use crate::base::source::Span;
use crate::engines::terraform::config::ItemKey;
use crate::engines::terraform::tree::Absence;
use crate::graph::Reach;
use crate::model::{
    Edge, Gap, GapId, GapKind, ModuleId, ModulePart, Node, NodeId, NodeKind, ProviderId, Reason,
};

pub type ProvidersByKind = FxHashMap<String, ProviderId>;

#[derive(Clone, Debug)]
pub struct UnreadModule {
    whole: NodeId,
    entry: NodeId,
    /// One node for all inputs, since nothing tells which of them an output reads.
    pub inputs: NodeId,
    gap: GapId,
    /// Those that are referred to.
    outputs: Vec<(SmolStr, NodeId)>,
    parts: Vec<(SmolStr, NodeId)>,
}

/// An edge from an unread module, or from one of its outputs, to a provider that it is given.
struct ProviderUse {
    user: NodeId,
    provider: NodeId,
    gap: GapId,
    is_certain: bool,
}

impl Builder<'_> {
    pub(super) fn add_unread(
        &mut self,
        module: ModuleId,
        absence: Absence,
        whole: NodeId,
        entry: NodeId,
    ) {
        let (kind, remedy) = match absence {
            Absence::NotDownloaded => (
                GapKind::ModuleNotDownloaded,
                "Run `terraform init -backend=false` to download the module.",
            ),
            Absence::UnknownSource => (
                GapKind::UnreadFile,
                "Give the variables in its `source` and `version` with --var or --var-file.",
            ),
            Absence::Unreadable => (
                GapKind::UnreadFile,
                "Correct the call, so that the module can be read.",
            ),
        };
        let subject = self.stack.graph[whole].address.to_string();
        let place = self.stack.graph[whole].place.clone();
        let source = self.tree.download_around(module).to_owned();
        let gap = self.stack.add_gap(Gap {
            kind,
            subject,
            source,
            remedy: remedy.to_owned(),
            place,
        });
        let inputs = self.add_helper(module, "inputs", NodeKind::Variable);
        self.contain(whole, inputs);
        self.unread.insert(
            module,
            UnreadModule {
                whole,
                entry,
                inputs,
                gap,
                outputs: Vec::new(),
                parts: Vec::new(),
            },
        );
    }

    pub(super) fn unread_output(&mut self, module: ModuleId, key: &ItemKey) -> Option<NodeId> {
        let unread = self.unread.get(&module)?;
        if let Some(&(_, node)) = unread.outputs.iter().find(|(name, _)| *name == key.name) {
            return Some(node);
        }
        let entry = unread.entry;
        let inputs = unread.inputs;
        let gap = unread.gap;
        let node = self.add_helper(module, &key.to_string(), NodeKind::Output);
        self.contain(node, entry);
        self.add_possible(node, inputs, Reason::Reference, gap);
        self.unread
            .get_mut(&module)?
            .outputs
            .push((key.name.clone(), node));
        Some(node)
    }

    /// The node of something that a known registry module holds. All instances of the call share
    /// it. `inputs` are the arguments of the call that it waits for, if not all.
    pub fn part(
        &mut self,
        module: ModuleId,
        part: Arc<ModulePart>,
        inputs: Option<&[Span]>,
    ) -> Option<NodeId> {
        let unread = self.unread.get(&module)?.clone();
        if let Some(&(_, node)) = unread.parts.iter().find(|(label, _)| *label == part.label) {
            return Some(node);
        }
        let kind = NodeKind::ModulePart {
            module: unread.whole,
            part: part.clone(),
        };
        let node = self.stack.graph.add_node(Node {
            kind,
            ..self.stack.graph[unread.whole].clone()
        });
        self.enclose(module, node, part.carried_by.as_deref());
        let awaited = match inputs {
            Some(inputs) => self.named_in(unread.inputs, inputs),
            None => vec![unread.inputs],
        };
        for target in awaited {
            self.add_possible(node, target, Reason::Reference, unread.gap);
        }
        self.unread
            .get_mut(&module)?
            .parts
            .push((part.label.clone(), node));
        Some(node)
    }

    /// What a node refers to from within some ranges of its text.
    fn named_in(&self, node: NodeId, ranges: &[Span]) -> Vec<NodeId> {
        let is_inside = |at: Span| {
            let holds = |it: &Span| it.file == at.file && it.range().contains(&at.range().start);
            ranges.iter().any(holds)
        };
        let edges = self.stack.graph.edges(node);
        let inside = edges.filter(|edge| edge.weight().span.is_none_or(is_inside));
        inside.map(|edge| edge.target()).collect()
    }

    /// Puts a node into an unread module. `carried_by` names the outputs that wait for it, if that
    /// is known.
    pub fn enclose(&mut self, module: ModuleId, node: NodeId, carried_by: Option<&[SmolStr]>) {
        let Some(unread) = self.unread.get(&module).cloned() else {
            return;
        };
        self.contain(unread.whole, node);
        self.contain(node, unread.entry);
        for (name, output) in unread.outputs {
            match carried_by {
                Some(carriers) if carriers.contains(&name) => self.contain(output, node),
                Some(_) => {}
                None => self.add_possible(output, node, Reason::Containment, unread.gap),
            }
        }
    }

    /// By kind of provider, the configuration that an unread module would use.
    pub fn providers_of_unread(&mut self, module: ModuleId) -> Option<ProvidersByKind> {
        self.unread.get(&module)?;
        let mut by_kind = ProvidersByKind::default();
        for provider in self.available_to(module) {
            let kind = self.stack.provider(provider).kind.clone();
            by_kind.entry(kind).or_insert(provider);
        }
        Some(by_kind)
    }

    pub fn use_provider(&mut self, module: ModuleId, part: NodeId, provider: ProviderId) {
        let provider = self.stack.provider(provider).node;
        let gap = self.unread.get(&module).map(|unread| unread.gap);
        if !self.stack.graph.contains_edge(part, provider) {
            self.infer(part, provider, Edge::new(Reason::Provider, None), gap);
        }
    }

    /// A module may use every configuration that it is given, except one that itself waits for the
    /// module.
    pub(super) fn connect_unread_providers(&mut self) {
        let mut links = Vec::new();
        for module in self.tree.ids() {
            let Some(unread) = self.unread.get(&module).cloned() else {
                continue;
            };
            for provider in self.available_to(module) {
                let users = unread
                    .outputs
                    .iter()
                    .map(|&(_, output)| output)
                    .chain([unread.whole]);
                let provider = self.stack.provider(provider).node;
                links.extend(users.map(|user| ProviderUse {
                    user,
                    provider,
                    gap: unread.gap,
                    is_certain: user == unread.whole,
                }));
            }
        }
        let pairs: Vec<_> = links
            .iter()
            .map(|link| (link.provider, link.user))
            .collect();
        let circular = if self.may_have_path(&pairs) {
            Reach::new(&self.stack.graph, |edge| edge.gap.is_none()).answer(&pairs)
        } else {
            vec![false; pairs.len()]
        };
        for (link, is_circular) in links.into_iter().zip(circular) {
            if is_circular {
                continue;
            }
            let ProviderUse {
                user,
                provider,
                gap,
                is_certain,
            } = link;
            if is_certain {
                self.infer(user, provider, Edge::new(Reason::Provider, None), Some(gap));
            } else {
                self.add_possible(user, provider, Reason::Provider, gap);
            }
        }
    }
}
