//! Reads native, 0.11 and JSON configuration into one compact tree.
//!
//! Whatever the dialect, Terraform's own blocks (top-level ones, `lifecycle`, `provisioner`, `connection`,
//! `dynamic`, `content`, `validation`, conditions, `required_providers`, `backend`, `cloud`) are blocks, and quoted
//! addresses in `depends_on`, `provider`, `providers` and `replace_triggered_by` are paths. A provider's nested
//! block in JSON or 0.11 may be an attribute that holds an object.

mod tree;

use std::sync::Arc;

pub use tree::*;

use crate::source::SourceFile;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub offset: u32,
    pub message: String,
}

#[derive(Debug)]
pub struct ParsedFile {
    pub source: Arc<SourceFile>,
    pub body: Body,
    pub dialect: Dialect,
}

/// What a file shows about its own syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// It uses something that 0.11 lacks, such as a bare reference.
    Current,
    /// It has 0.11 idioms, such as `"${a.b}"` or a quoted `depends_on`, and nothing newer.
    Legacy,
    /// Only literals: valid in both.
    Neutral,
    Json,
}

/// Parses each file once, from any thread.
#[derive(Debug, Default)]
pub struct Parser {}

impl Parser {
    /// A `.tf`, `.tofu` or `.tf.json` file.
    pub fn configuration(&self, _source: &Arc<SourceFile>) -> Result<Arc<ParsedFile>, SyntaxError> {
        Err(SyntaxError { offset: 0, message: String::new() })
    }

    /// A `.tfvars` or `.tfvars.json` file: attributes only.
    pub fn variables(&self, _source: &Arc<SourceFile>) -> Result<Arc<ParsedFile>, SyntaxError> {
        Err(SyntaxError { offset: 0, message: String::new() })
    }

    /// A file for `templatefile` or `template_file`.
    pub fn template(&self, _source: &Arc<SourceFile>) -> Result<Arc<[TemplatePart]>, SyntaxError> {
        Err(SyntaxError { offset: 0, message: String::new() })
    }
}

/// Text that is no file of its own, such as a `--var` value or a plan's reference. Every span is `at`.
pub fn expression(_text: &str, _at: crate::source::Span) -> Result<Expr, SyntaxError> {
    Err(SyntaxError { offset: 0, message: String::new() })
}

/// As `expression`, for the text of a template.
pub fn template(_text: &str, _at: crate::source::Span) -> Result<Box<[TemplatePart]>, SyntaxError> {
    Err(SyntaxError { offset: 0, message: String::new() })
}
