//! Terraform's functions over partly known values.
//!
//! Nothing is guessed: a result that depends on an unknown is an unknown derived from the call.
//! What is certain is kept, so text carries its unknown parts along, and a collection with an
//! unknown operand is open.

mod arguments;
mod compare;
mod convert;
mod csv;
mod encoding;
mod files;
mod format;
mod lists;
mod maps;
mod numbers;
mod patterns;
mod sets;
mod strings;
mod table;

use std::path::Path;

use arguments::Call;
pub use files::{clean as clean_path, is_missing};
pub use table::{exists, is_computed};

use crate::base::source::Sources;
use crate::model::operation::{EACH_KEY, EACH_VALUE};
use crate::model::{Symbols, Value, yaml};

/// A larger result is unknown.
const MAX_WEIGHT: usize = 8 << 20;
/// As `MAX_WEIGHT`, for the length of a list, whose items take far more memory than they weigh.
const MAX_ITEMS: usize = 1 << 18;
/// A deeper argument gives an unknown, since functions recurse into it.
const MAX_DEPTH: u32 = 128;

/// Terraform would raise an error here, which `try` and `can` observe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalid;

pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub sources: &'a Sources,
    pub yaml: &'a yaml::Cache,
    /// The root module's directory, which relative paths start from.
    pub directory: &'a Path,
    /// The items that a loop over an unknown would see, so that a list built from it shares them.
    pub items_of: &'a dyn Fn(&Value) -> Vec<Value>,
}

/// Why a function has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Invalid,
    Unknown,
}

type Outcome<T = Value> = Result<T, Stop>;

/// What cannot be worked out is an unknown derived from the arguments. `try`, `can`, `templatefile`
/// and `templatestring` need the evaluator, so they are not here.
pub fn call(name: &str, arguments: &[Value], context: &Context<'_>) -> Result<Value, Invalid> {
    let name = name.strip_prefix("core::").unwrap_or(name);
    let weight = arguments
        .iter()
        .map(Value::weight)
        .fold(0, usize::saturating_add);
    let is_within_limits =
        weight <= 2 * MAX_WEIGHT && arguments.iter().all(|it| it.depth() <= MAX_DEPTH);
    let outcome = match table::find(name) {
        Some(function) if !function.arity.contains(&arguments.len()) => Err(Stop::Invalid),
        Some(function) if is_within_limits => (function.compute)(&Call {
            name,
            arguments,
            context,
        }),
        _ => Err(Stop::Unknown),
    };
    match outcome {
        Ok(value) if value.weight() <= MAX_WEIGHT => Ok(value),
        Err(Stop::Invalid) => Err(Invalid),
        _ => Ok(context.symbols.derive(name, arguments.to_vec())),
    }
}

/// The key that stands for all those of an unknown collection.
pub fn any_key(symbols: &Symbols, collection: &Value) -> Value {
    symbols.derive(EACH_KEY, vec![collection.clone()])
}

/// The item or value that stands for all those of an unknown collection.
pub fn any_item(symbols: &Symbols, collection: &Value) -> Value {
    symbols.derive(EACH_VALUE, vec![collection.clone()])
}

/// Whether the condition holds without which Terraform raises an error.
fn require(condition: bool) -> Outcome<()> {
    if condition {
        Ok(())
    } else {
        Err(Stop::Invalid)
    }
}

/// Whether the condition holds without which the result cannot be told.
fn known_if(condition: bool) -> Outcome<()> {
    if condition {
        Ok(())
    } else {
        Err(Stop::Unknown)
    }
}

#[cfg(test)]
mod tests;
