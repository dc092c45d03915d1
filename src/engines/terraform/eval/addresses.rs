//! The `source` and `version` of a module call, which Terraform 1.15 and OpenTofu compute from
//! variables and locals.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::scope::{Frame, FrameId, ROOT_FRAME, Scope};
use super::{Evaluator, Inputs};
use crate::engines::Workspace;
use crate::engines::terraform::config::{Item, ItemKind};
use crate::engines::terraform::recorded::Record;
use crate::engines::terraform::syntax::Expr;
use crate::engines::terraform::tree::Tree;
use crate::engines::terraform::variables::Variables;
use crate::model::ModuleId;

#[derive(Clone)]
pub struct CallAddress {
    /// Unknown parts read as reports show them.
    pub source: String,
    pub version: Option<String>,
    pub is_known: bool,
}

impl CallAddress {
    /// As far as it is literal.
    pub fn written(call: &Item) -> Self {
        let text = |name| {
            call.argument(name)
                .and_then(Expr::as_text)
                .map(str::to_owned)
        };
        Self {
            source: text("source").unwrap_or_default(),
            version: text("version"),
            is_known: !is_computed(call),
        }
    }
}

fn is_computed(call: &Item) -> bool {
    ["source", "version"]
        .into_iter()
        .filter_map(|name| call.argument(name))
        .any(|it| it.as_text().is_none())
}

/// The addresses that are no literals, by module and index of the call. The tree need not go below
/// `modules`.
pub fn computed_addresses(
    workspace: &Workspace,
    tree: &Tree,
    modules: &[ModuleId],
) -> FxHashMap<(ModuleId, usize), CallAddress> {
    let mut calls = Vec::new();
    for &module in modules {
        let computed = tree
            .config(module)
            .of_kind(ItemKind::Call)
            .filter(|(_, call)| is_computed(call));
        calls.extend(computed.map(|(index, _)| (module, index)));
    }
    if calls.is_empty() {
        return FxHashMap::default();
    }
    let variables = &Variables::of(workspace, tree);
    let record = &Record::default();
    let symbols = tree.symbols();
    let evaluator = Evaluator::new(
        Inputs {
            workspace,
            tree,
            variables,
            record,
            library: false,
        },
        &symbols,
    );
    let mut frames = FxHashMap::default();
    let mut address = |module, index| {
        let frame = evaluator.frame_without_keys(module, &mut frames);
        evaluator.address(tree.item(module, index), Scope::of(frame))
    };
    calls
        .into_iter()
        .map(|(module, index)| ((module, index), address(module, index)))
        .collect()
}

impl Evaluator<'_> {
    /// All instances of a module call the same sources, so one frame serves for them.
    fn frame_without_keys(
        &self,
        module: ModuleId,
        known: &mut FxHashMap<ModuleId, FrameId>,
    ) -> FrameId {
        let Some((parent, index)) = self.inputs.tree.module(module).caller else {
            return ROOT_FRAME;
        };
        if let Some(&frame) = known.get(&module) {
            return frame;
        }
        let call = self.sole_member(self.frame_without_keys(parent, known), index);
        let mut frames = self.frames.borrow_mut();
        let frame = FrameId(frames.len() as u32);
        frames.push(Rc::new(Frame {
            module,
            call: Some(Rc::new(call)),
        }));
        known.insert(module, frame);
        frame
    }

    fn address(&self, call: &Item, scope: Scope<'_>) -> CallAddress {
        let value = |name| self.settle(|| self.field(&call.block.body, name, scope));
        let source = value("source");
        let version = value("version");
        CallAddress {
            is_known: source.as_str().is_some() && version.is_known(),
            source: self.symbols.show(&source.to_name().unwrap_or_default()),
            version: match version.to_name() {
                Some(name) if version.is_known() => Some(name.raw().to_owned()),
                _ => None,
            },
        }
    }
}
