//! What evaluation could not read or work out.
//!
//! A file that cannot be read yields an unknown. That becomes a gap only once a rule reads a value
//! that is made of it.

use std::cell::RefCell;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Evaluator;
use super::scope::FrameId;
use crate::base::problem::Problem;
use crate::catalogue;
use crate::engines::terraform::functions::clean_path;
use crate::model::{Gap, GapKind, Name, SymbolId, Value};

#[derive(Clone, Debug)]
pub enum Loss {
    Gap(Gap),
    Error(Problem),
}

#[derive(Default)]
pub struct Losses {
    by_symbol: RefCell<FxHashMap<SymbolId, Loss>>,
    /// Instances share most of their values, so each is searched once.
    searched: RefCell<FxHashSet<Value>>,
    /// Those that matter to the audit.
    found: RefCell<Vec<Loss>>,
}

impl Losses {
    /// For values that were worked out elsewhere.
    pub fn with(pending: impl Iterator<Item = (SymbolId, Loss)>) -> Self {
        Self {
            by_symbol: RefCell::new(pending.collect()),
            ..Self::default()
        }
    }

    /// Those that count once a rule reads their symbol.
    pub fn pending(&self) -> FxHashMap<SymbolId, Loss> {
        self.by_symbol.take()
    }

    pub fn add(&self, gap: Gap) {
        self.found.borrow_mut().push(Loss::Gap(gap));
    }

    pub fn take(&self) -> Vec<Loss> {
        self.found.take()
    }
}

impl Evaluator<'_> {
    /// Records what an unknown stands in for.
    pub(super) fn lose(&self, unknown: &Value, loss: Loss) {
        if let Value::Unknown(symbol) = unknown {
            self.losses.by_symbol.borrow_mut().insert(*symbol, loss);
        }
    }

    pub(super) fn lose_file(&self, unknown: &Value, path: &Value) {
        if let Some(gap) = self.file_gap(path) {
            self.lose(unknown, Loss::Gap(gap));
        }
    }

    /// `None` for a credential, which holds no edge, and for a file that the caller of a library is
    /// to name.
    pub(super) fn file_gap(&self, path: &Value) -> Option<Gap> {
        let name = path.to_name()?;
        let written = self.symbols.show(&name);
        if catalogue::is_credential_file(&written)
            || (self.inputs.library && self.is_from_caller(&name))
        {
            return None;
        }
        let shown = if written == "${…}" {
            format!(
                "a file at an unknown path in {}",
                self.inputs
                    .workspace
                    .sources
                    .display(&self.inputs.tree.directory)
            )
        } else if written.starts_with(['~', '$']) {
            written
        } else {
            let full = clean_path(
                &self
                    .inputs
                    .tree
                    .directory
                    .join(written)
                    .to_string_lossy()
                    .replace('\\', "/"),
            );
            self.inputs.workspace.sources.display(Path::new(&full))
        };
        let remedy = match name.revealed().known() {
            Some(_) => "Generate, decrypt or add the file inside the repository, or audit a plan.",
            None => "Give the variables in the path with --var or --var-file, or audit a plan.",
        };
        Some(Gap::new(GapKind::UnreadFile, shown, remedy))
    }

    fn is_from_caller(&self, path: &Name) -> bool {
        path.known().is_none() && path.prefix().is_empty()
    }

    /// Notes that a rule reads this value.
    pub(super) fn report_losses(&self, value: &Value) {
        let losses = &self.losses;
        if value.is_known() || losses.by_symbol.borrow().is_empty() {
            return;
        }
        self.symbols.walk(value, |part, _| {
            if part.is_known() || !losses.searched.borrow_mut().insert(part.clone()) {
                return false;
            }
            if let Value::Unknown(symbol) = part {
                losses
                    .found
                    .borrow_mut()
                    .extend(losses.by_symbol.borrow().get(symbol).cloned());
            }
            true
        });
    }

    /// A gap for a value of an item.
    pub(super) fn value_gap(&self, frame: FrameId, index: usize, what: &str, remedy: &str) -> Gap {
        let called = self.inputs.tree.module(self.module(frame));
        let item = &called.config.items[index];
        let address = item.key.within(&called.facts.address);
        let gap = Gap::new(
            GapKind::UnknownValue,
            format!("{what} of {address}"),
            remedy,
        );
        Gap {
            source: address,
            place: called.config.place(item),
            ..gap
        }
    }

    /// Notes that Terraform would stop with an error here, as far as the values at hand show.
    pub(super) fn report_refusal(&self, frame: FrameId, index: usize, what: &str) {
        let remedy =
            "Run `terraform plan`: it shows the error in the expression, or gives a plan to audit.";
        // A plan proves that there was no error.
        if self.inputs.record.instances.is_empty() && !self.is_unwinding() {
            self.losses.add(self.value_gap(frame, index, what, remedy));
        }
    }
}
