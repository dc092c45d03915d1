//! Terraform's functions over partly known values.

use std::path::Path;

use crate::model::{Symbols, Value};
use crate::source::Sources;

/// Terraform would raise an error here, which `try` and `can` observe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalid;

pub struct Context<'a> {
    pub symbols: &'a Symbols,
    pub sources: &'a Sources,
    /// The root module's directory, which relative paths start from.
    pub directory: &'a Path,
}

/// What cannot be worked out is an unknown derived from the arguments. `try`, `can`, `templatefile` and
/// `templatestring` need the evaluator, so they are not here.
pub fn call(name: &str, arguments: &[Value], context: &Context<'_>) -> Result<Value, Invalid> {
    Ok(context.symbols.derive(name, arguments.to_vec()))
}
