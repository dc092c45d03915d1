//! How the code of a module can name a prerequisite that lies in it, or in a module that it calls.

use std::rc::Rc;

use super::Router;
use crate::base::source::SourceFile;
use crate::fix::splice::{Action, Change, Declaration};
use crate::model::{ModuleId, NodeId, NodeKind};

/// A reference that waits for a prerequisite.
#[derive(Clone, Debug)]
pub struct Reference {
    pub address: String,
    /// The address without any attribute, as `depends_on` takes it.
    pub owner: String,
    /// What the reference leads to first.
    pub node: NodeId,
    /// It names a whole module, and so waits for everything in it.
    pub is_whole: bool,
    /// It may stand in a value, and not only in `depends_on`.
    pub is_plain_value: bool,
    /// The outputs that must be added for it.
    pub changes: Vec<Change>,
}

impl Router<'_> {
    /// The references to a supplier that `module` can write, best first.
    pub(super) fn references(&self, supplier: NodeId, module: ModuleId) -> Rc<[Reference]> {
        if let Some(known) = self.references.borrow().get(&(supplier, module)) {
            return known.clone();
        }
        let references: Rc<[Reference]> =
            match self.code.child_towards(module, self.code.inside(supplier)) {
                Some(child) => self.references_in_child(supplier, module, child).into(),
                None if self.code.home(supplier) == module => {
                    self.own_reference(supplier).into_iter().collect()
                }
                None => Rc::default(),
            };
        self.references
            .borrow_mut()
            .insert((supplier, module), references.clone());
        references
    }

    pub(super) fn own_reference(&self, node: NodeId) -> Option<Reference> {
        let is_block = *self.kind(node) == NodeKind::Resource || self.code.is_read(node);
        is_block.then(|| self.reference(node, None, node))
    }

    /// The block `declared`, or one of its outputs if it is a call, as a way to `node`.
    pub(super) fn reference(
        &self,
        declared: NodeId,
        output: Option<&str>,
        node: NodeId,
    ) -> Reference {
        let name = self.code.local_name(declared);
        let address = output.map_or_else(|| name.to_owned(), |output| format!("{name}.{output}"));
        let is_plain_value = self.code.is_plain_value(node);
        Reference {
            owner: address.clone(),
            address,
            node,
            is_whole: false,
            is_plain_value,
            changes: Vec::new(),
        }
    }

    fn references_in_child(
        &self,
        supplier: NodeId,
        module: ModuleId,
        child: ModuleId,
    ) -> Vec<Reference> {
        let Some(call) = self.code.stack.module(child).call else {
            return Vec::new();
        };
        let new_whole = || Reference {
            is_whole: true,
            ..self.reference(call, None, call)
        };
        let mut whole = self
            .whole_modules
            .borrow_mut()
            .entry(call)
            .or_insert_with(new_whole)
            .clone();
        // No built-in module has an ephemeral output.
        whole.is_plain_value |= matches!(
            self.kind(supplier),
            NodeKind::ModulePart { module, part } if *module == call && !part.is_own
        );
        // An output of a repeated call needs an index, and 0.11 cannot depend on an output.
        if !self.code.is_single_call(call) || self.code.is_legacy(module) || supplier == call {
            return vec![whole];
        }
        let carrier = match &self.code.stack.graph[supplier].kind {
            NodeKind::ModulePart { module, part } if *module == call => part
                .carried_by
                .iter()
                .flatten()
                .next()
                .map(|output| self.reference(call, Some(output), supplier)),
            _ => {
                let outputs = self.carrying_outputs(supplier, child);
                let plain = outputs
                    .iter()
                    .find(|&&output| self.code.is_plain_value(output));
                plain
                    .or(outputs.first())
                    .map(|&output| self.output_reference(call, output))
            }
        };
        carrier
            .into_iter()
            .chain([whole])
            .chain(self.new_output(supplier, call, child))
            .collect()
    }

    pub(super) fn output_reference(&self, call: NodeId, output: NodeId) -> Reference {
        self.reference(
            call,
            Some(self.code.local_name(output).trim_start_matches("output.")),
            output,
        )
    }

    fn new_output(&self, supplier: NodeId, call: NodeId, child: ModuleId) -> Option<Reference> {
        let references = self.references(supplier, child);
        let inner = references
            .iter()
            .min_by_key(|reference| reference.is_whole)?;
        let name = format!(
            "{}_ready",
            inner.address.trim_end_matches("_ready").replace('.', "_")
        );
        let declaration = Declaration::Output {
            name: name.clone(),
            target: inner.address.clone(),
        };
        let directory = self.code.directory(child);
        if directory.declaration(&format!("output.{name}")).is_some() {
            return None;
        }
        let declare = self.declare(child, declaration)?;
        let changes = inner.changes.iter().cloned().chain([declare]).collect();
        Some(Reference {
            changes,
            is_plain_value: true,
            ..self.reference(call, Some(&name), inner.node)
        })
    }

    /// Adds a block to a module.
    pub(super) fn declare(&self, module: ModuleId, declaration: Declaration) -> Option<Change> {
        if !self.code.stack.module(module).editable || self.code.is_legacy(module) {
            return None;
        }
        let is_own = |file: &SourceFile| {
            self.code.is_own_file(file) && self.code.other_homes(module, file).is_empty()
        };
        let site = self
            .code
            .directory(module)
            .home_of(declaration.header().0, is_own)?;
        Some(self.change(module, &site, Action::Declare(declaration)))
    }
}
