//! Reads native, 0.11 and JSON configuration into one compact tree.
//!
//! Whatever the dialect, Terraform's own blocks (top-level ones, `lifecycle`, `provisioner`,
//! `connection`, `dynamic`, `content`, `validation`, conditions, `required_providers`, `backend`,
//! `cloud`) are blocks, and quoted addresses in `depends_on`, `provider`, `providers` and
//! `replace_triggered_by` are paths. A provider's nested block in JSON or 0.11 may be an attribute
//! that holds an object.
//!
//! Native syntax goes through `scan`, the parser crate (hcl-rs) and `lower`. What that refuses may
//! still be Terraform 0.11, which `legacy` reads.

mod chain;
mod dialect;
mod error;
mod fallback;

mod json;
mod legacy;
mod lower;
mod normalize;
mod parser;
mod scan;
mod schema;
mod text;
mod tree;

use std::ops::Range;
use std::sync::Arc;

pub use error::SyntaxError;
pub use parser::Parser;
pub use schema::is_top_level;
pub use tree::*;

use crate::base::source::{FileId, SourceFile, Span};
use error::{Failure, Parsed};

#[derive(Debug)]
pub struct ParsedFile {
    pub source: Arc<SourceFile>,
    pub body: Body,
    pub dialect: Dialect,
    /// Set if only Terraform 0.11 reads the file.
    current_error: Option<SyntaxError>,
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

/// How offsets in the parsed text become spans.
#[derive(Clone, Copy)]
enum Spans {
    /// The text starts at this offset of a file.
    From(FileId, usize),
    /// The text is not in a file as it stands.
    All(Span),
}

impl Spans {
    fn of(self, range: Range<usize>) -> Span {
        match self {
            Self::From(file, start) => Span::new(file, start + range.start..start + range.end),
            Self::All(span) => span,
        }
    }
}

/// Text that is no file of its own, such as a `--var` value or a plan's reference. Every span is
/// `at`.
pub fn expression(text: &str, at: Span) -> Result<Expr, SyntaxError> {
    let spans = Spans::All(at);
    lower::expression(text, spans).map_err(|failure| failure.into_error(spans))
}

/// As `expression`, for the text of a template.
pub fn template(text: &str, at: Span) -> Result<Box<[TemplatePart]>, SyntaxError> {
    any_template(text, Spans::All(at)).map_err(|failure| failure.into_error(Spans::All(at)))
}

/// Configuration or variables that a tool writes, as `name`. Every span is `at`, in `source`.
pub fn generated(
    name: &str,
    text: &str,
    source: &Arc<SourceFile>,
    at: Span,
) -> Result<ParsedFile, SyntaxError> {
    let spans = Spans::All(at);
    let (body, dialect) = match (name.contains(".tfvars"), name.ends_with(".json")) {
        (true, true) => (json::variables(text, spans), Dialect::Json),
        (false, true) => (json::configuration(text, spans), Dialect::Json),
        (true, false) => (lower::file(text, spans), Dialect::Neutral),
        (false, false) => {
            let normalize = |body| normalize::configuration(body, Dialect::Current);
            (
                lower::file(text, spans).and_then(normalize),
                Dialect::Current,
            )
        }
    };
    Ok(ParsedFile {
        source: source.clone(),
        body: body.map_err(|failure| failure.into_error(spans))?,
        dialect,
        current_error: None,
    })
}

fn any_template(text: &str, spans: Spans) -> Parsed<Box<[TemplatePart]>> {
    let native = lower::template(text, spans);
    if native.is_err() && fallback::has_directive(text) {
        return native;
    }
    native.or_else(|failure| legacy::template(text, spans).map_err(|_| failure))
}

#[cfg(test)]
mod show;
#[cfg(test)]
mod tests;
