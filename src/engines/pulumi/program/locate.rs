//! Finds the declaration of each resource of a stack, where the program is at hand.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Declaration, Language, Program};
use crate::base::source::{Place, Sources};
use crate::engines::pulumi::wire::Urn;
use crate::model::{NodeId, Stack, yaml};

/// A resource is held against no more calls than this.
const MAX_CANDIDATES: usize = 64;

/// What a stack keeps of its program, for advice.
#[derive(Default)]
pub struct Located {
    /// That of the first resource that tells.
    pub language: Option<Language>,
    pub resources: FxHashMap<NodeId, LocatedResource>,
}

pub struct LocatedResource {
    pub language: Language,
    /// As `path:line`.
    pub position: String,
    pub variable: Option<String>,
    pub has_options: bool,
}

/// Gives each resource that is found the header of its declaration as its place.
pub fn locate(sources: &Sources, project: &Path, stack: &mut Stack) -> Located {
    let mut located = Located {
        language: Language::of(stack),
        ..Located::default()
    };
    let mut files: FxHashMap<Arc<str>, Option<Index>> = FxHashMap::default();
    let yaml = yaml_program(sources, project).map(Index::new);
    for id in stack.graph.node_indices() {
        let node = &mut stack.graph[id];
        let (index, line) = match (&yaml, &node.place) {
            (Some(yaml), _) => (Some(yaml), None),
            (None, Some(Place::Line { path, line, .. })) => {
                let read =
                    || Program::parse(sources.read(Path::new(&**path)).ok()?).map(Index::new);
                (
                    files.entry(path.clone()).or_insert_with(read).as_ref(),
                    Some(*line),
                )
            }
            (None, _) => continue,
        };
        let urn = Urn::parse(&node.address);
        let Some((index, declaration)) = index.and_then(|it| Some((it, it.find(&urn, line)?)))
        else {
            continue;
        };
        let Program { file, language, .. } = &index.program;
        node.place = Some(Place::Span(declaration.header));
        located.language.get_or_insert(*language);
        let resource = LocatedResource {
            language: *language,
            position: format!("{}:{}", file.name, declaration.call_lines.start()),
            variable: declaration.variable.clone(),
            has_options: declaration.has_options,
        };
        located.resources.insert(id, resource);
    }
    located
}

/// A preview has no positions in a YAML program, so its resources are found by name.
fn yaml_program(sources: &Sources, project: &Path) -> Option<Program> {
    let read = |directory: &Path, names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| sources.read(&directory.join(name)).ok())
    };
    let settings = read(project, ["Pulumi.yaml", "Pulumi.yml"])?;
    let documents = yaml::documents(&settings.text).ok()?;
    let value = &documents.first()?.value;
    let runtime = value.get("runtime");
    if runtime.as_str().or_else(|| runtime.get("name").as_str()) != Some("yaml") {
        return None;
    }
    let main = project.join(value.get("main").as_str().unwrap_or_default());
    Program::parse(read(&main, ["Main.yaml", "Main.yml"]).unwrap_or(settings))
}

struct Index {
    program: Program,
    by_line: FxHashMap<u32, Vec<usize>>,
    /// By class and literal name. `None` stands for the computed names.
    by_name: FxHashMap<(String, Option<String>), Vec<usize>>,
}

impl Index {
    fn new(program: Program) -> Self {
        let mut by_line: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, declaration) in program.declarations.iter().enumerate() {
            for line in declaration.call_lines.clone().take(MAX_CANDIDATES) {
                by_line.entry(line).or_default().push(index);
            }
            let name = declaration.name.literal().map(str::to_owned);
            by_name
                .entry((declaration.class.clone(), name))
                .or_default()
                .push(index);
        }
        Self {
            program,
            by_line,
            by_name,
        }
    }

    /// The call at the resource's line. If lines have moved since the preview, the only call that
    /// can have made it.
    fn find(&self, urn: &Urn<'_>, line: Option<u32>) -> Option<&Declaration> {
        let classes = classes(urn);
        let fits = |it: &&Declaration| {
            classes.contains(&&*it.class) && it.name.parts_of(urn.name).is_some()
        };
        let only = |lists: &[Option<&Vec<usize>>]| {
            let indices: Vec<_> = lists
                .iter()
                .flatten()
                .flat_map(|it| it.iter())
                .take(MAX_CANDIDATES + 1)
                .collect();
            let all = indices
                .iter()
                .map(|&&index| &self.program.declarations[index]);
            match all.filter(fits).collect::<Vec<_>>()[..] {
                [only] if indices.len() <= MAX_CANDIDATES => Some(only),
                _ => None,
            }
        };
        let named = |name: Option<&str>| {
            classes.map(|class| {
                self.by_name
                    .get(&(class.to_owned(), name.map(str::to_owned)))
            })
        };
        // A name that is all computed fits whatever a library has made too.
        let has_literal = |it: &&Declaration| it.name.0.iter().any(|piece| !piece.is_empty());
        only(&[line.and_then(|line| self.by_line.get(&line))])
            .or_else(|| only(&named(Some(urn.name))))
            .or_else(|| only(&named(None)).filter(has_literal))
    }
}

/// The classes that make a resource of this type. The second may be empty.
fn classes<'a>(urn: &Urn<'a>) -> [&'a str; 2] {
    let kind = urn.resource_type.rsplit(':').next().unwrap_or_default();
    match urn.provided_package() {
        Some(_) => ["Provider", ""],
        None if urn.resource_type.starts_with("kubernetes:") => [kind, "CustomResource"],
        None => [kind, ""],
    }
}
