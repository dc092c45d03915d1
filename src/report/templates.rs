//! Markdown and HTML, from Tera templates. Everything that a template prints is escaped for its
//! format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::json;
use tera::{Context, ErrorKind, Kwargs, State, Tera, TeraResult, Value};

use super::digest::Digest;
use super::nearby::Nearby;
use super::{Contents, evidence, rerun, tally, words};
use crate::base::escape;
use crate::base::problem::Problem;

/// The most characters in a GitHub comment.
const COMMENT_LIMIT: usize = 65_536;
const MOST_EDITS_OF_THE_PATCH: usize = 500;

macro_rules! embedded {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../reports-templates/", $name)))),*]
    };
}

struct Family {
    /// The first is the one that is rendered.
    embedded: &'static [(&'static str, &'static str)],
    extensions: &'static [&'static str],
    escape: tera::EscapeFn,
    text: fn(&str) -> String,
    code: fn(&str) -> String,
}

const MARKDOWN: Family = Family {
    embedded: embedded!("report.md", "finding.md", "components.md", "facts.md"),
    extensions: &[".md"],
    escape: |text, out| out.write_all(escape::markdown(text).as_bytes()),
    text: escape::markdown,
    code: escape::markdown_code,
};

const HTML: Family = Family {
    embedded: embedded!(
        "report.html",
        "finding.html",
        "components.html",
        "report.css",
        "report.js"
    ),
    extensions: &[".html", ".css", ".js"],
    escape: |text, out| out.write_all(escape::html(text).as_bytes()),
    text: escape::html,
    code: |text| format!("<code>{}</code>", escape::html(text)),
};

pub fn html(contents: &Arc<Contents>, directory: Option<&Path>) -> Result<String, Problem> {
    Renderer::new(&HTML, contents, directory)?.render(contents.shown().len())
}

/// As many whole findings as fit in a comment.
pub fn markdown(contents: &Arc<Contents>, directory: Option<&Path>) -> Result<String, Problem> {
    let mut renderer = Renderer::new(&MARKDOWN, contents, directory)?;
    let total = contents.shown().len();
    // The count doubles until it is too many, and is then bisected.
    let mut fitting = 0;
    let mut too_many = total + 1;
    let mut next = total.min(16);
    let mut best = None;
    while next < too_many && (next > fitting || best.is_none()) {
        let text = renderer.render(next)?;
        if text.encode_utf16().count() <= COMMENT_LIMIT {
            fitting = next;
            best = Some(text);
        } else {
            too_many = next;
        }
        next = if too_many > total {
            total.min(fitting * 2)
        } else {
            fitting.midpoint(too_many)
        };
    }
    // Only a template of the user's is too long with no findings at all.
    best.map_or_else(|| renderer.render(total), Ok)
}

struct Renderer<'a> {
    tera: Tera,
    context: Context,
    main: &'static str,
    total: usize,
    directory: Option<&'a Path>,
}

impl<'a> Renderer<'a> {
    fn new(
        family: &'static Family,
        contents: &Arc<Contents>,
        directory: Option<&'a Path>,
    ) -> Result<Self, Problem> {
        let mut templates: BTreeMap<String, String> = family
            .embedded
            .iter()
            .map(|&(name, text)| (name.to_owned(), text.to_owned()))
            .collect();
        if let Some(directory) = directory {
            templates.extend(overrides(family, contents.sources.base(), directory)?);
        }
        let mut tera = Tera::new();
        tera.autoescape_on(family.extensions.iter().copied());
        tera.set_escape_fn(family.escape);
        register_filters(&mut tera, family);
        register_functions(&mut tera, contents);
        let failed = |error| problem(directory, &error);
        tera.add_raw_templates(templates).map_err(failed)?;
        let mut context = Context::from_serialize(&contents.document).map_err(failed)?;
        context.insert("coverage", &contents.document.coverage);
        context.insert("commands", &rerun::commands(contents));
        context.insert("tally", &tally::rows(contents));
        context.insert("show_notes", &contents.show_notes);
        Ok(Self {
            tera,
            context,
            main: family.embedded[0].0,
            total: contents.shown().len(),
            directory,
        })
    }

    fn render(&mut self, shown: usize) -> Result<String, Problem> {
        self.context.insert("shown", &shown);
        self.context.insert("omitted", &(self.total - shown));
        self.tera
            .render(self.main, &self.context)
            .map_err(|error| problem(self.directory, &error))
    }
}

/// Whether a file of the user's template directory would be read as a template.
pub fn is_template(file: &Path) -> bool {
    let name = file.to_string_lossy();
    MARKDOWN
        .extensions
        .iter()
        .chain(HTML.extensions)
        .any(|ending| name.trim_end_matches(".tera").ends_with(ending))
}

/// The user's templates for one format. A `.tera` ending is dropped, since Tera escapes by the one
/// before it.
fn overrides(
    family: &Family,
    base: &Path,
    directory: &Path,
) -> Result<Vec<(String, String)>, Problem> {
    let known: Vec<_> = MARKDOWN
        .embedded
        .iter()
        .chain(HTML.embedded)
        .map(|(name, _)| *name)
        .collect();
    let refuse = |path: &Path, message: String| Problem {
        path: path.display().to_string(),
        line: None,
        message,
        help: Some(format!(
            "--templates takes a directory that holds any of {}",
            words::list(&known, known.len())
        )),
    };
    let unreadable = |path: &Path, error: std::io::Error| {
        refuse(path, format!("cannot be read: {}", error.kind()))
    };
    let (mut found, mut overrides_any) = (Vec::new(), false);
    for entry in fs::read_dir(base.join(directory))
        .map_err(|error| unreadable(directory, error))?
        .flatten()
    {
        let file_name = entry.file_name().to_string_lossy().into_owned();
        let name = file_name.trim_end_matches(".tera");
        overrides_any |= known.contains(&name);
        if family
            .extensions
            .iter()
            .any(|extension| name.ends_with(extension))
            && entry.path().is_file()
        {
            let text = fs::read_to_string(entry.path())
                .map_err(|error| unreadable(&directory.join(&file_name), error))?;
            found.push((name.to_owned(), text));
        }
    }
    found.sort();
    if overrides_any {
        Ok(found)
    } else {
        Err(refuse(
            directory,
            "holds no template of a report".to_owned(),
        ))
    }
}

fn problem(directory: Option<&Path>, error: &tera::Error) -> Problem {
    let (name, line, message) = match error.kind() {
        ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => (
            report.filename(),
            Some(report.span().start_line as u32),
            report.message().to_owned(),
        ),
        other => (
            "",
            None,
            other
                .to_string()
                .lines()
                .take(2)
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" "),
        ),
    };
    let path = directory
        .unwrap_or(Path::new("reports-templates"))
        .join(name)
        .display()
        .to_string();
    Problem {
        path,
        line,
        message: format!("the template is broken: {message}"),
        help: None,
    }
}

fn register_filters(tera: &mut Tera, family: &'static Family) {
    tera.register_filter("code", |text: &str, _: Kwargs, _: &State<'_>| {
        Value::safe_string(&(family.code)(text))
    });
    tera.register_filter("prose", |text: &str, _: Kwargs, _: &State<'_>| {
        Value::safe_string(&prose(family, text))
    });
    tera.register_filter(
        "fence",
        |code: &str, arguments: Kwargs, _: &State<'_>| -> TeraResult<Value> {
            let language = arguments.get("language")?.unwrap_or("text");
            Ok(Value::safe_string(&escape::markdown_fence(code, language)))
        },
    );
}

/// Text in which backticks mark code.
fn prose(family: &Family, text: &str) -> String {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return (family.text)(text);
    }
    let writers = [family.text, family.code].into_iter().cycle();
    text.split('`')
        .zip(writers)
        .map(|(part, write)| write(part))
        .collect()
}

/// What is too costly to put in the report itself. A template pays only for what it calls.
fn register_functions(tera: &mut Tera, contents: &Arc<Contents>) {
    let groups = contents.document.groups.iter().enumerate();
    let index: Arc<FxHashMap<_, _>> = Arc::new(
        groups
            .map(|(index, group)| (group.id.clone(), index))
            .collect(),
    );
    type Body = dyn Fn(&Contents, usize, &Kwargs) -> TeraResult<Value> + Send + Sync;
    let mut register = |name: &'static str, body: Box<Body>| {
        let (contents, index) = (contents.clone(), index.clone());
        tera.register_function(name, move |arguments: Kwargs, _: &State<'_>| {
            let id: &str = arguments.must_get("group")?;
            let &at = index
                .get(id)
                .ok_or_else(|| tera::Error::message("`group` is not the id of a group"))?;
            body(&contents, at, &arguments)
        });
    };
    register("quote", Box::new(quote));
    register("diff", Box::new(diff));
    register("argument", Box::new(argument));
    register("addresses", Box::new(addresses));
    register("orders", Box::new(orders));
    register("mermaid", Box::new(mermaid));
    register("picture", Box::new(picture));
    let digest = Arc::new(OnceLock::new());
    let shared = digest.clone();
    register(
        "bundle",
        Box::new(move |contents, at, _| bundle(shared.get_or_init(|| Digest::of(contents)), at)),
    );
    let shared = contents.clone();
    tera.register_function("closing", move |_: Kwargs, _: &State<'_>| {
        Value::try_from_serializable(&digest.get_or_init(|| Digest::of(&shared)).closing)
    });
    let contents = contents.clone();
    tera.register_function("patch", move |_: Kwargs, _: &State<'_>| {
        evidence::diff(&contents.sources, &contents.patch, MOST_EDITS_OF_THE_PATCH)
    });
}

fn quote(contents: &Contents, at: usize, arguments: &Kwargs) -> TeraResult<Value> {
    let evidence = &contents.evidence[at];
    let node = match arguments.get::<usize>("dependent")? {
        Some(index) => evidence.dependents.get(index).map(|it| it.node),
        None => evidence.hazard.prerequisite,
    };
    let quote = node.and_then(|node| evidence.quote(&contents.sources, node));
    Value::try_from_serializable(&quote.map(|quote| quote.text))
}

fn argument(contents: &Contents, at: usize, _: &Kwargs) -> TeraResult<Value> {
    let quote = contents.evidence[at].naming_argument(&contents.sources);
    let quote = quote.map(|quote| json!({ "line": quote.line, "text": quote.text }));
    Value::try_from_serializable(&quote)
}

fn addresses(contents: &Contents, at: usize, _: &Kwargs) -> TeraResult<Value> {
    let pairs = &contents.document.findings[contents.evidence[at].pairs.clone()];
    let ends = pairs.iter().flat_map(|pair| {
        let ends = [&pair.dependent].into_iter().chain(&pair.prerequisite);
        ends.chain(&pair.alternatives)
    });
    Value::try_from_serializable(&ends.collect::<BTreeSet<_>>())
}

fn diff(contents: &Contents, at: usize, arguments: &Kwargs) -> TeraResult<Value> {
    let fix = arguments.get::<usize>("fix")?.unwrap_or(0);
    let repair = contents.evidence[at].repairs.get(fix);
    Ok(Value::normal_string(
        repair.map_or("", |repair| repair.diff(&contents.sources)),
    ))
}

fn bundle(digest: &Digest, at: usize) -> TeraResult<Value> {
    let bundles = &digest.bundles;
    let found = bundles.binary_search_by_key(&at, |bundle| bundle.members[0].index);
    Value::try_from_serializable(&found.ok().map(|index| &bundles[index]))
}

fn orders(contents: &Contents, at: usize, _: &Kwargs) -> TeraResult<Value> {
    Value::try_from_serializable(&Nearby::new(&contents.evidence[at]).orders())
}

fn mermaid(contents: &Contents, at: usize, _: &Kwargs) -> TeraResult<Value> {
    let picture = Nearby::new(&contents.evidence[at]).picture();
    Value::try_from_serializable(&picture.map(|picture| picture.mermaid()))
}

fn picture(contents: &Contents, at: usize, _: &Kwargs) -> TeraResult<Value> {
    let title = &contents.document.groups[at].title;
    let picture = Nearby::new(&contents.evidence[at]).picture();
    Ok(picture.map_or(Value::none(), |picture| {
        Value::safe_string(&picture.narrow_svg(title))
    }))
}
