//! References that provably have the value which an argument has now.

use petgraph::Direction::Incoming;

use super::Router;
use super::reference::Reference;
use crate::engines::terraform::syntax::Expr;
use crate::fix::code::{Pairing, Site};
use crate::fix::splice::Declaration;
use crate::model::{ModuleId, NodeId, NodeKind};

/// How many of the blocks that refer to a supplier are looked at.
const MAX_READERS: usize = 400;

/// A value, and the block of `module` that holds it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub module: ModuleId,
    pub site: &'a Site,
    pub value: &'a Expr,
}

impl Router<'_> {
    /// It reads the supplier's field at `path`, or an output of the module that the supplier lies
    /// in.
    pub(super) fn equal_reference(
        &self,
        supplier: NodeId,
        path: &[&str],
        written: Written,
    ) -> Option<Reference> {
        if self.code.home(supplier) == written.module {
            return self.equal_field(supplier, path, written);
        }
        let child = self
            .code
            .child_towards(written.module, self.code.home(supplier))?;
        let call = self.code.stack.module(child).call?;
        if !self.code.is_single_call(call) {
            return None;
        }
        match self.equal_output(supplier, child, written) {
            Some(output) => Some(self.output_reference(call, output)),
            None => self.new_equal_output(supplier, path, call, written),
        }
    }

    /// The supplier's field, as its own module reads it.
    fn equal_field(&self, supplier: NodeId, path: &[&str], written: Written) -> Option<Reference> {
        let home = self.code.home(supplier);
        let site = self.code.site(supplier)?;
        let reference = self.own_reference(supplier)?;
        let pairing = if self.code.is_single(home, &site) {
            Pairing::Apart
        } else if home == written.module {
            self.code.pairing(home, &site, written.site)?
        } else {
            return None;
        };
        let fields = self.code.configured_fields(home, &site, path);
        let field = fields.iter().find(|field| match pairing {
            Pairing::Apart => self
                .code
                .equals(home, field.value, written.module, written.value),
            _ => pairing.same(field.value, written.value),
        })?;
        let steps = if self.code.is_legacy(home) {
            field.steps.replace('[', ".").replace(']', "")
        } else {
            field.steps.clone()
        };
        Some(Reference {
            address: format!("{}{}{steps}", reference.owner, pairing.index()),
            ..reference
        })
    }

    fn equal_output(&self, supplier: NodeId, child: ModuleId, written: Written) -> Option<NodeId> {
        let is_equal = |output: &NodeId| {
            // A sensitive value breaks a `for_each` or an output that it flows into.
            if self
                .code
                .has_flag(*output, &["sensitive", "ephemeral", "deprecated"])
            {
                return false;
            }
            let Some(site) = self.code.site(*output) else {
                return false;
            };
            let fields = self.code.fields(child, &site, &["value"]);
            fields.iter().any(|field| {
                self.code
                    .equals(child, field.value, written.module, written.value)
            })
        };
        self.carrying_outputs(supplier, child)
            .into_iter()
            .find(is_equal)
    }

    fn new_equal_output(
        &self,
        supplier: NodeId,
        path: &[&str],
        call: NodeId,
        written: Written,
    ) -> Option<Reference> {
        let child = self.code.inside(call);
        // If the module has an output for it, one line of `depends_on` on that is less to review.
        let readers = self.code.stack.graph.neighbors_directed(supplier, Incoming);
        let has_output = readers
            .take(MAX_READERS)
            .any(|it| *self.kind(it) == NodeKind::Output);
        if has_output || self.code.home(supplier) != child || self.code.is_under_test(child) {
            return None;
        }
        let field = self.equal_field(supplier, path, written)?;
        let name = output_name(&field.owner, path.last()?)?;
        if self
            .code
            .directory(child)
            .declaration(&format!("output.{name}"))
            .is_some()
        {
            return None;
        }
        let declaration = Declaration::Value {
            name: name.clone(),
            value: field.address,
        };
        Some(Reference {
            changes: vec![self.declare(child, declaration)?],
            ..self.reference(call, Some(&name), supplier)
        })
    }
}

/// `ops_namespace_name` for the `name` of `kubernetes_namespace_v1.ops`.
fn output_name(resource: &str, field: &str) -> Option<String> {
    let (type_name, name) = resource.split_once('.')?;
    let (_, kind) = type_name.trim_end_matches("_v1").split_once('_')?;
    Some(match name {
        "this" => format!("{kind}_{field}"),
        _ => format!("{name}_{kind}_{field}"),
    })
}
