//! The one place that talks to the YAML crate.
//!
//! Plain scalars follow YAML 1.1, as in Kubernetes, Helm and Terraform: `yes` and `off` are
//! booleans.

mod builder;
mod cache;
mod encode;
mod keys;
mod scalar;

use std::ops::Range;

pub use cache::Cache;
pub use encode::encode;
use granit_parser::{Event, Options, Parser, ScalarStyle, Span, Tag};
pub use keys::keys;

use self::builder::Builder;
use crate::model::Value;

/// Marks a collection that may have more items, so that it survives `encode`.
const OPEN_TAG: &str = "partly-known";

pub struct Document {
    pub value: Value,
    /// Bytes in the text, from the document's first token.
    pub range: Range<usize>,
    pub repeated_keys: Vec<RepeatedKey>,
}

/// A key that its map already had. The last value wins, as in Helm and kubectl.
pub struct RepeatedKey {
    pub line: u32,
    pub is_top_level: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct YamlError {
    pub line: Option<u32>,
    /// The cause. It never quotes the input, which may hold secrets.
    pub message: String,
}

/// Every document that is not empty. Scalars go through `Value::text`, so unknown parts stay
/// unknown.
pub fn documents(text: &str) -> Result<Vec<Document>, YamlError> {
    let mut builder = Builder::default();
    for token in tokens(text) {
        let token = token?;
        let line = token.line;
        builder.take(token).map_err(|message| YamlError {
            line: Some(line),
            message,
        })?;
    }
    Ok(builder.documents)
}

struct Token<'a> {
    event: Event<'a>,
    range: Range<usize>,
    line: u32,
}

fn tokens(text: &str) -> impl Iterator<Item = Result<Token<'_>, YamlError>> {
    let content = text.trim_start_matches('\u{feff}');
    let shift = text.len() - content.len();
    let mut options = Options::default();
    options.emit_comments = false;
    Parser::new_from_str_with_options(content, options).map(move |parsed| {
        let (event, span): (_, Span) = parsed.map_err(|error| YamlError {
            line: Some(error.marker().line() as u32),
            message: error.kind().to_string(),
        })?;
        let range = span.byte_range().unwrap_or_default();
        Ok(Token {
            event,
            range: shift + range.start..shift + range.end,
            line: span.start.line() as u32,
        })
    })
}

#[cfg(test)]
mod tests;
