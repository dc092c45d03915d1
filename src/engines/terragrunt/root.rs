//! Puts a unit's Terraform root together, as Terragrunt does in its cache: the module, the unit's
//! own files over it, and the generated ones over those.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::config::{self, Config};
use super::generate::{self, Action, Generated};
use super::outputs::Outputs;
use super::reader::Reader;
use super::site::Site;
use super::source::{self, Source};
use super::{UNIT_FILE, arguments, cache, merge, order};
use crate::base::problem::Problem;
use crate::base::source::{Place, Span};
use crate::engines::Workspace;
use crate::engines::terraform::config::{ModuleConfig, files};
use crate::engines::terraform::launch::Launch;
use crate::engines::terraform::syntax::{self, ParsedFile};
use crate::engines::terraform::{META_ARGUMENTS, Root, variables};
use crate::model::{Map, Module, Name, Unit, Value};

/// The files of the working directory, by name.
#[derive(Default)]
struct Code {
    configuration: BTreeMap<String, Result<Arc<ParsedFile>, Problem>>,
    generated: BTreeMap<String, Name>,
    generated_variables: BTreeMap<String, ParsedFile>,
}

pub fn assemble(
    workspace: &Workspace,
    site: &Site,
    outputs: &Outputs,
    cycle: Option<Problem>,
) -> Root {
    let reader = Reader::new(workspace, site, outputs);
    let config = config::of_unit(&reader);
    let edges = order::edges(&reader, &config);
    let skipped = skipping(&config);
    let source = match skipped {
        Some(_) => Source::Unknown,
        None => source::of(&reader, &config),
    };
    let own_files = site.own_files();
    let module = module_facts(&source, &own_files);
    let directory = module.directory.clone().unwrap_or_default();
    let laid_over = Some(own_files.clone()).filter(|own| *own != directory);
    let working_copy = match (&source, &config.source) {
        (Source::Downloaded { .. }, _) => directory.clone(),
        (_, written) => {
            let address = written.as_ref().and_then(|it| it.value.as_str());
            cache::working_copy(&reader, address.unwrap_or_default())
        }
    };
    let passed = arguments::passed(&reader, &config, &directory);
    let inputs = inputs(&reader, &config, passed.inputs);

    let mut code = Code::default();
    if skipped.is_none() {
        for layer in [&directory].into_iter().chain(&laid_over) {
            code.lay(workspace, layer);
        }
        for generated in generate::all(&reader, &config) {
            code.generate(&reader, generated);
        }
    }
    match (&source, &config.source) {
        (
            Source::Remote {
                address,
                version,
                at,
            },
            _,
        ) => {
            code.call(&reader, address, version.as_deref(), &inputs, *at);
        }
        (Source::Local(_), Some(written)) if code.configuration.is_empty() => {
            let message = format!(
                "the source {} holds no Terraform files",
                reader.show(&directory)
            );
            reader.refuse(
                written.at,
                &message,
                "correct `source`, or check out the missing files",
            );
        }
        _ => {}
    }

    let mut notes = reader.notes.take();
    notes.unread.extend(cycle);
    if reader.calculator.is_exhausted() {
        let message = "evaluating this unit takes too many steps, so its values are not known";
        let help = "look for nested loops or values that keep growing";
        let name = reader.show(&site.directory);
        notes.unread.push(Problem::about(&name, message, help));
    }
    let notice = |at: Span| {
        let message = format!(
            "{} is left out of every run, so it is not audited",
            reader.show(&site.directory)
        );
        let help = "delete the unit once it is no longer wanted";
        files::problem_at(&workspace.sources.file(at.file), at, &message, help)
    };
    let notices = Vec::from_iter(skipped.map(notice));
    let (symbols, losses) = reader.calculator.finish();
    let launch = Launch {
        home: site.directory.clone(),
        working_copy,
        download_remedy: "Run `terragrunt init -backend=false` in the unit to download the module.",
        module,
        directory,
        laid_over,
        generated: code.generated,
        generated_variables: code.generated_variables,
        inputs,
        arguments: passed.arguments,
        defaults_of_environment: notes.defaults,
        symbols: Mutex::new(symbols),
        losses,
        unit: Unit {
            place: place_of(workspace, site),
            is_generated: site.block.is_some(),
            after: edges.after,
            has_unknown_edge: edges.has_unknown,
            iam_role: config.get("iam_role").to_name().filter(|it| !it.is("")),
            remote_state: config.get("remote_state").clone(),
        },
        gives_outputs: workspace.modules.units.is_followed(&site.directory),
        is_stand_in: config.is_partial
            || matches!(
                source,
                Source::Remote { .. } | Source::Unknown | Source::Missing
            ),
        unread: notes.unread,
        notices,
        gaps: notes.gaps,
    };
    Root::launched(Arc::new(decode(code.configuration)), launch)
}

/// The setting that keeps a unit from being applied.
pub fn skipping(config: &Config) -> Option<Span> {
    let skip = config.settings.get("skip");
    let skip = skip.filter(|it| it.value.as_bool() == Some(true));
    let exclude = config.settings.get("exclude").filter(|it| {
        let covers_apply =
            |action: &Value| matches!(action.as_str(), Some("all" | "all_except_output" | "apply"));
        it.value.get("if").as_bool() == Some(true)
            && it.value.get("actions").items().iter().any(covers_apply)
    });
    Some(skip.or(exclude)?.at)
}

fn place_of(workspace: &Workspace, site: &Site) -> Place {
    let path = site.directory.join(UNIT_FILE);
    let start = || Some(Span::new(workspace.sources.read(&path).ok()?.id, 0..0));
    site.block.or_else(start).map_or_else(
        || Place::Line {
            path: workspace.sources.display(&path).into(),
            line: 1,
            column: None,
        },
        Place::Span,
    )
}

/// Where the module is not at hand, the unit's own files are all there is.
fn module_facts(source: &Source, own_files: &Path) -> Module {
    let own = |directory: &Path| Module {
        directory: Some(directory.to_owned()),
        editable: true,
        ..Module::default()
    };
    match source {
        Source::Local(directory) => own(directory),
        Source::Checkout { directory, address } => Module {
            editable: false,
            from_checkout: true,
            source: address.clone(),
            ..own(directory)
        },
        Source::Downloaded { directory, address } => Module {
            editable: false,
            source: address.clone(),
            ..own(directory)
        },
        _ => own(own_files),
    }
}

fn inputs(reader: &Reader<'_>, config: &Config, from_arguments: Vec<(Name, Value)>) -> Value {
    // A file that was not read may set any other input.
    let inherited = Map::new(Vec::new(), config.is_partial).into();
    let written = merge::shallow(reader, &inherited, config.get("inputs"));
    merge::shallow(reader, &written, &Value::map(from_arguments))
}

impl Code {
    fn lay(&mut self, workspace: &Workspace, directory: &Path) {
        for path in files::list(directory).unwrap_or_default() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let parsed = files::parse(workspace, &path);
            self.configuration.insert(name.into_owned(), parsed);
        }
    }

    fn generate(&mut self, reader: &Reader<'_>, Generated { path, action, at }: Generated) {
        let Action::Write { text, overwrites } = action else {
            self.configuration.remove(&path);
            return;
        };
        if !overwrites && self.configuration.contains_key(&path) {
            return;
        }
        if files::stem(&path).is_some() && !path.contains('/') {
            let file = generate::configuration(reader, &path, &text, at);
            self.configuration
                .extend(file.map(|it| (path.clone(), Ok(it))));
        } else if variables::loads_itself(&path) {
            let file = generate::parse(reader, &path, &text, at);
            self.generated_variables
                .extend(file.map(|it| (path.clone(), it)));
        }
        self.generated.insert(path, text);
    }

    /// Stands in for a module that is not at hand by calling it with the inputs, so that the
    /// catalogue can say what it holds.
    fn call(
        &mut self,
        reader: &Reader<'_>,
        address: &str,
        version: Option<&str>,
        inputs: &Value,
        at: Span,
    ) {
        let is_declared = |name: &str| {
            let files = self.configuration.values().flatten();
            let mut variables = files.flat_map(|file| file.body.blocks_of("variable"));
            variables.any(|block| block.labels.first().is_some_and(|it| it == name))
        };
        let is_argument = |name: &&str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && name
                    .chars()
                    .all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
                && !META_ARGUMENTS.contains(name)
        };
        let quoted = |text: &str| format!("\"{}\"", text.replace(['"', '\\', '{', '\n'], ""));
        let mut call = format!("module \"source\" {{\nsource = {}\n", quoted(address));
        call.extend(version.map(|it| format!("version = {}\n", quoted(it))));
        let mut text = String::new();
        let given = inputs
            .entries()
            .iter()
            .filter(|(_, value)| !value.is_null());
        for name in given
            .filter_map(|(name, _)| name.known())
            .filter(is_argument)
        {
            let _ = writeln!(call, "{name} = var.{name}");
            if !is_declared(name) {
                let _ = writeln!(text, "variable \"{name}\" {{}}");
            }
        }
        let text = format!("{text}{call}}}\n");
        let source = reader.workspace.sources.file(at.file);
        let file = syntax::generated("", &text, &source, at);
        let file = file
            .map(Arc::new)
            .map_err(|error| files::broken(&source, &error));
        self.configuration.insert(String::new(), file);
    }
}

fn decode(named: BTreeMap<String, Result<Arc<ParsedFile>, Problem>>) -> ModuleConfig {
    let (mut primary, mut overrides, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    for (name, file) in named {
        match file {
            Ok(file) if files::is_override(Path::new(&name)) => overrides.push(file),
            Ok(file) => primary.push(file),
            Err(problem) => unread.push(problem),
        }
    }
    let mut config = ModuleConfig::decode(&primary, &overrides);
    config.unread = unread;
    config
}
