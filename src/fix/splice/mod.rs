//! Changes to configuration, and the edits that make them. Text is spliced, since printing a tree
//! rewrites files.

pub mod dependencies;
mod json;
mod layout;
mod merge;
mod native;
mod removal;
mod text;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub use json::operand as json_operand;
pub use layout::skip_trivia;
pub use removal::remove_entries;

use self::merge::MergedChanges;
use super::code::Site;
use crate::base::source::{FileId, Span};
use crate::finding::Edit;

pub const DEPENDS_ON: &str = "depends_on";

/// One thing to do to a top-level block. The same change from several roots or calls is made once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub site: Site,
    /// Write what Terraform 0.11 reads.
    pub legacy: bool,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Adds an address to a list argument, which is created if need be.
    Append { argument: String, item: String },
    /// Replaces a value with an expression that refers to `target`.
    Replace {
        argument: String,
        value: Span,
        with: String,
        target: String,
    },
    /// Writes a value as `[OPERAND, target][0]`.
    Wrap {
        argument: String,
        value: Span,
        operand: String,
        target: String,
    },
    /// Adds an argument to the block or object with these braces, on the line after the offset
    /// `after`.
    Set {
        braces: Span,
        after: Option<u32>,
        argument: String,
        value: String,
    },
    /// Writes another address at the start of a reference.
    Rename { at: Span, to: String },
    /// Takes the block out.
    Remove { address: String },
    /// Adds a block to the site's file.
    Declare(Declaration),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Declaration {
    /// An input that only carries edges.
    Variable { name: String },
    /// An output that only carries an edge to `target`.
    Output { name: String, target: String },
    /// An output that gives a field of a resource.
    Value { name: String, value: String },
}

pub const VARIABLE_DESCRIPTION: &str = "Objects to wait for. They only set the order.";

impl Declaration {
    pub fn header(&self) -> (&'static str, &str) {
        match self {
            Self::Variable { name } => ("variable", name),
            Self::Output { name, .. } | Self::Value { name, .. } => ("output", name),
        }
    }
}

fn output_description(target: &str) -> String {
    format!("Refer to this to wait for {target}.")
}

/// What is edited as a whole: one block, or the new blocks of a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unit {
    pub file: FileId,
    /// The index of the block. `None` for new blocks.
    block: Option<usize>,
}

impl Change {
    pub fn unit(&self) -> Unit {
        let block = match self.action {
            Action::Declare(_) => None,
            _ => Some(self.site.index),
        };
        Unit {
            file: self.site.file.source.id,
            block,
        }
    }

    /// The change as code to write by hand. It repeats no value of the file, since that may be a
    /// secret.
    pub fn sketch(&self) -> String {
        match &self.action {
            Action::Append { argument, item } if self.legacy => {
                format!("{argument} = [\"{item}\"]")
            }
            Action::Append { argument, item } => format!("{argument} = [{item}]"),
            Action::Replace {
                argument,
                with: value,
                ..
            }
            | Action::Set {
                argument, value, ..
            } => {
                format!(
                    "{argument} = {}",
                    if self.legacy {
                        interpolated(value)
                    } else {
                        value.clone()
                    }
                )
            }
            Action::Wrap {
                argument, target, ..
            } => {
                format!("{argument} = [VALUE, {target}][0] # VALUE is what it is set to now")
            }
            Action::Rename { at, to } => {
                format!("# Write {to} for {}", self.site.file.source.slice(*at))
            }
            Action::Remove { address } => format!("# Remove {address}"),
            Action::Declare(declaration) => native::declaration(declaration, "  ", "\n"),
        }
    }
}

/// Changes as edits.
#[derive(Default)]
pub struct Patch {
    /// Sorted by file name and position.
    pub edits: Vec<Edit>,
    units: FxHashMap<Unit, Share>,
}

/// The part of a patch that is in one unit.
struct Share {
    edits: Range<usize>,
    changes: usize,
}

impl Patch {
    pub fn new<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let mut seen = FxHashSet::default();
        let mut by_unit: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
        for change in changes.into_iter().filter(|change| seen.insert(*change)) {
            let position = match change.unit().block {
                Some(_) => change.site.block().header.start,
                None => u32::MAX,
            };
            by_unit
                .entry((change.site.file.source.name.as_str(), position))
                .or_default()
                .push(change);
        }
        let mut patch = Self::default();
        for changes in by_unit.values() {
            let first = changes[0];
            let start = patch.edits.len();
            let merged = MergedChanges::of(changes);
            let splices = if first.site.is_json() {
                json::splices(&merged)
            } else {
                native::splices(&merged)
            };
            let file = first.site.file.source.id;
            patch
                .edits
                .extend(splices.into_iter().map(|(range, text)| Edit {
                    span: Span::new(file, range),
                    text,
                }));
            patch.units.insert(
                first.unit(),
                Share {
                    edits: start..patch.edits.len(),
                    changes: changes.len(),
                },
            );
        }
        patch
    }

    pub fn changes_in(&self, unit: Unit) -> usize {
        self.units.get(&unit).map_or(0, |share| share.changes)
    }

    /// The edits of some units, in the patch's order.
    pub fn edits_of(&self, units: &[Unit]) -> Vec<Edit> {
        let mut ranges: Vec<_> = units
            .iter()
            .filter_map(|unit| Some(self.units.get(unit)?.edits.clone()))
            .collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup();
        ranges
            .into_iter()
            .flat_map(|range| self.edits[range].iter().cloned())
            .collect()
    }
}

/// A range of the file, and what takes its place.
type Splice = (Range<usize>, String);

/// An expression as a string holds it, in JSON and in Terraform 0.11. A boolean stands for itself.
fn interpolated(expression: &str) -> String {
    if expression == "true" {
        expression.to_owned()
    } else {
        json::string(&format!("${{{expression}}}"))
    }
}
