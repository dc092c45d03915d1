//! Parses each file once, with the reader that its dialect needs.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{
    Body, Dialect, Failure, Parsed, ParsedFile, Spans, SyntaxError, TemplatePart, any_template,
    dialect, fallback, json, legacy, lower, normalize,
};
use crate::base::source::{FileId, SourceFile};

/// Parses each file once, from any thread.
#[derive(Debug, Default)]
pub struct Parser {
    configurations: Cache<ParsedFile>,
    variables: Cache<ParsedFile>,
    templates: Cache<[TemplatePart]>,
    bodies: Cache<Body>,
}

impl Parser {
    /// A `.tf`, `.tofu` or `.tf.json` file.
    pub fn configuration(&self, source: &Arc<SourceFile>) -> Result<Arc<ParsedFile>, SyntaxError> {
        self.configurations
            .get(source, |spans| configuration(source, spans).map(Arc::new))
    }

    /// A `.tfvars` or `.tfvars.json` file: attributes only.
    pub fn variables(&self, source: &Arc<SourceFile>) -> Result<Arc<ParsedFile>, SyntaxError> {
        self.variables
            .get(source, |spans| variables(source, spans).map(Arc::new))
    }

    /// Another tool's file, in which no block has a meaning yet.
    pub fn body(&self, source: &Arc<SourceFile>) -> Result<Arc<Body>, SyntaxError> {
        self.bodies.get(source, |spans| {
            lower::file(&source.text, spans).map(Arc::new)
        })
    }

    /// A file for `templatefile` or `template_file`.
    pub fn template(&self, source: &Arc<SourceFile>) -> Result<Arc<[TemplatePart]>, SyntaxError> {
        self.templates.get(source, |spans| {
            any_template(&source.text, spans).map(Arc::from)
        })
    }
}

/// A thread waits only for the file that it asks for.
type Slot<T> = Arc<OnceLock<Result<Arc<T>, SyntaxError>>>;

#[derive(Debug)]
struct Cache<T: ?Sized>(Mutex<FxHashMap<FileId, Slot<T>>>);

impl<T: ?Sized> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: ?Sized> Cache<T> {
    fn get(
        &self,
        source: &SourceFile,
        parse: impl FnOnce(Spans) -> Parsed<Arc<T>>,
    ) -> Result<Arc<T>, SyntaxError> {
        let spans = Spans::From(source.id, 0);
        let read = || {
            let parsed = check_encoding(source).and_then(|()| parse(spans));
            parsed.map_err(|failure| failure.into_error(spans))
        };
        self.slot(source.id).get_or_init(read).clone()
    }

    fn slot(&self, file: FileId) -> Slot<T> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.entry(file).or_default().clone()
    }
}

fn configuration(source: &Arc<SourceFile>, spans: Spans) -> Parsed<ParsedFile> {
    let text = &source.text;
    let mut current_error = None;
    let (body, dialect) = if is_json(source) {
        (json::configuration(text, spans)?, Dialect::Json)
    } else {
        let native = lower::file(text, spans);
        current_error = error_of(&native, spans);
        match native.and_then(|body| native_configuration(body, text)) {
            Ok(read) => read,
            Err(failure) => {
                let legacy = legacy::configuration(text, spans);
                (fallback::choose(text, failure, legacy)?, Dialect::Legacy)
            }
        }
    };
    Ok(ParsedFile {
        source: source.clone(),
        body,
        dialect,
        current_error,
    })
}

fn native_configuration(body: Body, text: &str) -> Parsed<(Body, Dialect)> {
    if let Some(stray) = body.attributes.first() {
        return Err(Failure::at(
            stray.name_span.start as usize,
            "an argument cannot stand outside a block",
        ));
    }
    let dialect = dialect::of(&body, text)?;
    Ok((normalize::configuration(body, dialect)?, dialect))
}

fn variables(source: &Arc<SourceFile>, spans: Spans) -> Parsed<ParsedFile> {
    let text = &source.text;
    let mut current_error = None;
    let (body, dialect) = if is_json(source) {
        let body = json::variables(text, spans)?;
        normalize::refuse_repeats(&body.attributes)?;
        (body, Dialect::Json)
    } else {
        let native = lower::file(text, spans);
        current_error = error_of(&native, spans);
        match native {
            Ok(body) => (body, Dialect::Neutral),
            Err(failure) => {
                let legacy = legacy::body(text, spans);
                (fallback::choose(text, failure, legacy)?, Dialect::Legacy)
            }
        }
    };
    Ok(ParsedFile {
        source: source.clone(),
        body: normalize::without_blocks(body),
        dialect,
        current_error,
    })
}

fn error_of(parsed: &Parsed<Body>, spans: Spans) -> Option<SyntaxError> {
    let failure = parsed.as_ref().err()?;
    Some(failure.clone().into_error(spans))
}

/// Standard input and symbolic links have no telling name, and native syntax never starts with a
/// brace.
fn is_json(source: &SourceFile) -> bool {
    source.name.ends_with(".json")
        || source
            .text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with('{')
}

fn check_encoding(source: &SourceFile) -> Parsed<()> {
    match source.bytes() {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => Err(Failure::at(
            0,
            "the file is UTF-16, and Terraform reads only UTF-8",
        )),
        _ => Ok(()),
    }
}
