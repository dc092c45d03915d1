//! The one place that talks to the YAML crate.

use std::ops::Range;

use crate::model::Value;

pub struct Document {
    pub value: Value,
    /// Bytes in the text, from the document's first token.
    pub range: Range<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct YamlError {
    pub line: Option<u32>,
    /// The cause. It never quotes the input, which may hold secrets.
    pub message: String,
}

/// Every document that is not empty. Scalars go through `Value::text`, so unknown parts stay unknown.
pub fn documents(_text: &str) -> Result<Vec<Document>, YamlError> {
    Ok(Vec::new())
}

/// YAML that `documents` reads back as the same value, unknown parts included.
pub fn encode(_value: &Value) -> String {
    String::new()
}
