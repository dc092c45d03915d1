//! Routes that put `depends_on` on a module's output, where the dependent already reads that
//! output.

use super::walk::Through;
use super::{Form, Pair, Route, Router};
use crate::model::{NodeId, NodeKind};

/// How many outputs are tried.
const MAX_OUTPUTS: usize = 2;

impl Router<'_> {
    pub(super) fn on_outputs(&self, pair: Pair) -> Vec<Route> {
        let direct = self.on_outputs_read(pair, Through::Values, Form::Output);
        if direct.is_empty() {
            return self.on_outputs_read(pair, Through::ValuesAndResources, Form::IndirectOutput);
        }
        direct
    }

    fn on_outputs_read(&self, pair: Pair, through: Through, form: Form) -> Vec<Route> {
        let inside = self.code.inside(pair.waiter);
        let home = self.code.home(pair.supplier);
        if self.code.contains(home, inside) {
            return Vec::new();
        }
        let mut outputs = self.values_read(pair.waiter, through);
        outputs.retain(|&output| {
            let module = self.code.home(output);
            let is_exit = self.code.contains(module, home) && !self.code.contains(module, inside);
            *self.kind(output) == NodeKind::Output && is_exit && self.can_wait(output, pair.waiter)
        });
        outputs.sort_by_key(|&output| {
            (
                self.code.home(output) != home,
                !self.has_same_subject(output, pair.supplier),
                output.index(),
            )
        });
        let route = |output: NodeId| {
            let references = self.references(pair.supplier, self.code.home(output));
            self.depend(
                form,
                Pair {
                    waiter: output,
                    ..pair
                },
                output,
                references.first()?,
            )
        };
        outputs
            .into_iter()
            .filter_map(route)
            .take(MAX_OUTPUTS)
            .collect()
    }
}
