//! The outputs of a root, for the roots that follow it.

use smol_str::SmolStr;

use super::scope::ROOT_FRAME;
use super::{Evaluator, Inputs};
use crate::engines::terraform::config::ItemKind;
use crate::engines::terraform::tree::ROOT;
use crate::model::{Symbols, Value};

/// It evaluates only what the outputs are made of. The audit of the root says what went wrong.
pub fn outputs(inputs: Inputs<'_>, symbols: &Symbols) -> Vec<(SmolStr, Value)> {
    let evaluator = Evaluator::new(inputs, symbols);
    evaluator.root_outputs()
}

impl Evaluator<'_> {
    pub(super) fn root_outputs(&self) -> Vec<(SmolStr, Value)> {
        let declared = self.inputs.tree.config(ROOT).of_kind(ItemKind::Output);
        let evaluate = |name: &SmolStr| {
            let value = self.settle(|| self.output(ROOT_FRAME, name));
            if self.budget.is_spent() {
                self.symbols.unique()
            } else {
                value
            }
        };
        declared
            .map(|(_, output)| (output.key.name.clone(), evaluate(&output.key.name)))
            .collect()
    }
}
