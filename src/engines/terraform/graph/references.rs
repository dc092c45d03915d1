//! The edges that the configuration declares: references, `depends_on`, providers and imports.

use smol_str::SmolStr;

use super::Builder;
use super::providers::{Binding, Doubts};
use crate::engines::terraform::config::{Item, ItemKey, ItemKind, Reference, Referent};
use crate::engines::terraform::syntax::Block;
use crate::engines::terraform::tree::ROOT;
use crate::model::{Edge, ModuleId, NodeId, Phases, Reason};

impl Builder<'_> {
    pub(super) fn connect_items(&mut self, module: ModuleId) {
        let tree = self.tree;
        let bounds = tree.module(module).facts.call.zip(self.entry(module));
        for (index, item) in tree.config(module).items.iter().enumerate() {
            let node = tree.node(module, index);
            if let Some((whole, entry)) = bounds {
                // Terraform drops a provider that nothing uses, so the module waits for one only
                // through a resource.
                if item.key.kind != ItemKind::Provider {
                    self.contain(whole, node);
                }
                if item.key.kind != ItemKind::Call {
                    self.contain(node, entry);
                }
            }
            for reference in &item.references {
                let referrer = self.referrer(module, index, reference);
                self.connect(referrer, module, reference);
            }
            self.connect_provider(module, node, item);
        }
    }

    /// The node that waits for what an item refers to. Only those who read a module's input wait
    /// for it.
    fn referrer(&self, module: ModuleId, index: usize, reference: &Reference) -> NodeId {
        let own = self.tree.node(module, index);
        let call = self.tree.item(module, index);
        let Some(child) = self.tree.child(module, index) else {
            return own;
        };
        let Some(input) = reference
            .input
            .and_then(|input| call.block.body.attributes.get(input as usize))
        else {
            return self.entry(child).unwrap_or(own);
        };
        let variable = self.tree.config(child).look_up(ItemKey {
            kind: ItemKind::Variable,
            family: "",
            name: &input.name,
        });
        let declared = variable.map(|variable| self.tree.node(child, variable));
        declared
            .or_else(|| Some(self.unread.get(&child)?.inputs))
            .unwrap_or(own)
    }

    fn connect(&mut self, from: NodeId, module: ModuleId, reference: &Reference) {
        let to = match &reference.target {
            Referent::Item(index) => Some(self.tree.node(module, *index)),
            Referent::Output(call, name) => self
                .tree
                .child(module, *call as usize)
                .and_then(|child| self.output(from, child, name)),
            Referent::Undeclared(key) => return self.note_undeclared(from, module, key),
        };
        if let Some(to) = to.filter(|&to| to != from || self.is_circular(module, reference)) {
            let mut edge = Edge::new(
                reference.reason,
                self.tree.config(module).span(reference.span),
            );
            edge.reads = reference.reads;
            if let Referent::Item(index) = reference.target
                && self.tree.item(module, index).key.kind == ItemKind::Action
            {
                edge.phases = Phases::Create;
            }
            self.stack.graph.add_edge(from, to, edge);
        }
    }

    /// Whether Terraform refuses an item's reference to itself. A provisioner or a condition may
    /// name its own resource, and a validation its own variable.
    fn is_circular(&self, module: ModuleId, reference: &Reference) -> bool {
        let Referent::Item(index) = reference.target else {
            return false;
        };
        let item = self.tree.item(module, index);
        let is_exempt = |block: &Block| {
            matches!(
                block.kind.as_str(),
                "provisioner" | "connection" | "lifecycle"
            ) && block
                .braces
                .range()
                .contains(&(reference.span.start as usize))
        };
        match item.key.kind {
            ItemKind::Local => true,
            ItemKind::Resource if !item.is_repeated && !self.tree.config(module).from_plan => {
                reference.reason == Reason::Reference
                    && !item.block.body.blocks.iter().any(is_exempt)
            }
            _ => false,
        }
    }

    fn output(&mut self, reader: NodeId, module: ModuleId, name: &SmolStr) -> Option<NodeId> {
        let key = ItemKey::named(ItemKind::Output, name.clone());
        if let Some(index) = self.tree.config(module).find(&key) {
            return Some(self.tree.node(module, index));
        }
        self.unread_output(module, &key).or_else(|| {
            let config = self.tree.config(module);
            if !config.from_plan && config.unread.is_empty() {
                // The name may be an instance's key, as in `module.m.prod.out`. Terraform then
                // waits for everything.
                return self.tree.module(module).facts.call;
            }
            self.note_undeclared(reader, module, &key);
            self.entry(module)
        })
    }

    fn connect_provider(&mut self, module: ModuleId, node: NodeId, item: &Item) {
        let Some(choice) = &item.provider else { return };
        let Binding { provider, doubts } = self.bind(module, choice);
        self.provider_of[node.index()] = Some(provider);
        let named = item
            .provider_argument()
            .and_then(|expr| self.tree.config(module).span(expr.span));
        let configuration = self.stack.provider(provider).node;
        let gap = doubts.as_ref().map(|doubts| doubts.gap);
        self.stack.graph.add_edge(
            node,
            configuration,
            Edge {
                gap,
                ..Edge::new(Reason::Provider, named)
            },
        );
        if let Some(Doubts { gap, others }) = doubts {
            for &other in others.iter() {
                self.add_possible(node, other, Reason::Provider, gap);
            }
        }
    }

    pub(super) fn connect_imports(&mut self) {
        let tree = self.tree;
        for import in &tree.config(ROOT).imports {
            let module = import
                .calls
                .iter()
                .try_fold(ROOT, |module, call| tree.child_named(module, call));
            let node = module.and_then(|module| {
                Some(tree.node(module, tree.config(module).find(&import.resource)?))
            });
            let Some(node) = node else { continue };
            // Of a repeated block, only some instances may be imported.
            self.stack.graph[node].imported = !self.stack.graph[node].repeated;
            for reference in &import.references {
                self.connect(node, ROOT, reference);
            }
        }
    }
}
