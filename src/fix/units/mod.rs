//! Orders Terragrunt units by adding to their `dependencies`, which changes no value.

mod order;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use self::order::{Order, Wish};
use super::Options;
use super::repository::Surroundings;
use super::splice::dependencies::{add_paths, has_paths, quoted};
use super::write::is_download;
use crate::Severity;
use crate::base::source::{Place, SourceFile};
use crate::engines::{Workspace, terragrunt};
use crate::finding::{Applicability, Audited, Edit, Fix, Hazard, Outcome, Remedy, Snippet};
use crate::link::Estate;
use crate::model::NodeId;
use crate::rules::Settings;

const CYCLE: &str = "The two units need each other, so an edge would close a cycle. Move what one \
    needs of the other into a unit of its own, which both follow.";

/// A finding between two units.
struct Request<'a> {
    reading: usize,
    hazard: &'a Hazard,
    wish: Wish,
}

/// What is added to one unit.
struct Addition {
    paths: Vec<String>,
    edits: Vec<Edit>,
}

/// Gives the findings between units their fixes, and adds those to the patch.
pub fn plan(workspace: &Workspace, settings: &Settings, options: Options, outcome: &mut Outcome) {
    if !outcome
        .hazards()
        .any(|hazard| hazard.remedy == Remedy::UnitEdge)
    {
        return;
    }
    let readings: Vec<_> = outcome.audited.iter().collect();
    let estate = Estate::of(workspace, &readings, &settings.pipelines);
    let requests = requests(&readings, &estate, options);
    let editor = Editor::new(workspace, &readings, &estate);
    let files: FxHashMap<_, _> = requests
        .iter()
        .filter_map(|it| Some((it.wish.later, editor.file(readings[it.reading])?)))
        .collect();

    let editable = requests
        .iter()
        .filter(|it| files.contains_key(&it.wish.later));
    let (races, firm): (Vec<_>, Vec<_>) = editable.partition(|it| it.is_race());
    let mut order = Order::new(&estate.graph);
    let firm: IndexSet<_> = firm.iter().map(|it| it.wish).collect();
    order.add_firm(&Vec::from_iter(firm), &firm_needs(&readings, &estate));
    for race in races {
        order.end_race(race.wish);
    }
    let mut paths: BTreeMap<NodeId, BTreeSet<String>> = BTreeMap::new();
    for wish in order.needed() {
        paths
            .entry(wish.later)
            .or_default()
            .insert(editor.path(wish));
    }
    let additions: BTreeMap<_, _> = paths
        .into_iter()
        .filter_map(|(unit, paths)| Some((unit, editor.add(files.get(&unit)?, paths)?)))
        .collect();

    let mut alike: IndexMap<_, Vec<_>> = IndexMap::new();
    for request in &requests {
        let key = (request.reading, request.wish, request.is_race());
        alike.entry(key).or_default().push(request.hazard);
    }
    let mut fixes = Vec::new();
    for ((reading, wish, is_race), hazards) in alike {
        let fix = Arc::new(match order.support(wish, is_race) {
            Some(edges) if edges.iter().all(|it| additions.contains_key(&it.later)) => {
                let ends = |hazard: &&Hazard| Some((hazard.dependent, hazard.prerequisite?));
                Fix {
                    edges: hazards.iter().filter_map(ends).collect(),
                    ..editor.fix(wish, &edges, &additions)
                }
            }
            None if files.contains_key(&wish.later) => advice(CYCLE.to_owned(), None),
            _ => editor.by_hand(wish),
        });
        let keys = hazards.iter().map(|hazard| readings[reading].key(hazard));
        fixes.extend(keys.map(|key| (reading, key, fix.clone())));
    }
    for (reading, key, fix) in fixes {
        outcome.audited[reading].fixes.insert(key, fix);
    }
    outcome
        .patch
        .extend(additions.into_values().flat_map(|it| it.edits));
    let file_name = |edit: &Edit| workspace.sources.file(edit.span.file).name.clone();
    outcome.patch.sort_by_cached_key(file_name);
}

impl Request<'_> {
    fn is_race(&self) -> bool {
        self.hazard.explanation.only_a_race_fails
    }
}

fn requests<'a>(readings: &[&'a Audited], estate: &Estate, options: Options) -> Vec<Request<'a>> {
    let mut requests = Vec::new();
    for (reading, audited) in readings.iter().enumerate() {
        for hazard in &audited.judgement.hazards {
            if hazard.remedy == Remedy::UnitEdge
                && (hazard.severity > Severity::Note || options.include_notes)
                && let Some(later) = estate.root_of[reading]
                && let Some(earlier) = hazard
                    .other_root(&audited.stack)
                    .and_then(|it| estate.at(&it.path))
            {
                let wish = Wish { later, earlier };
                requests.push(Request {
                    reading,
                    hazard,
                    wish,
                });
            }
        }
    }
    requests
}

/// Also those whose findings are set aside, which a patch must not turn the wrong way round.
fn firm_needs(readings: &[&Audited], estate: &Estate) -> Vec<Wish> {
    let mut needs = Vec::new();
    for (audited, &later) in readings.iter().zip(&estate.root_of) {
        let suppliers = audited.judgement.awaited_roots.iter();
        needs.extend(suppliers.filter_map(|path| {
            Some(Wish {
                later: later?,
                earlier: estate.at(path)?,
            })
        }));
    }
    needs
}

struct Editor<'a> {
    workspace: &'a Workspace,
    estate: &'a Estate,
    surroundings: Surroundings,
    /// The files that some unit includes.
    included: FxHashSet<PathBuf>,
}

impl<'a> Editor<'a> {
    fn new(workspace: &'a Workspace, readings: &[&Audited], estate: &'a Estate) -> Self {
        let outline = |it: &&Audited| terragrunt::outline(workspace, it.target.directory());
        let outlines = readings.iter().filter_map(outline);
        Self {
            workspace,
            estate,
            surroundings: Surroundings::default(),
            included: outlines.flat_map(|it| it.included.clone()).collect(),
        }
    }

    /// The unit's own file, if the user writes it and no other unit shares it.
    fn file(&self, audited: &Audited) -> Option<Arc<SourceFile>> {
        let unit = audited.stack.states.unit.as_ref()?;
        let Place::Span(span) = unit.place else {
            return None;
        };
        let file = self.workspace.sources.file(span.file);
        let is_own = !unit.is_generated
            && file.path.parent() == Some(audited.target.directory())
            && !self.included.contains(&file.path)
            && !is_download(&file.path)
            && !self.surroundings.is_generated(&file);
        let body = self.workspace.parser.body(&file).ok()?;
        (is_own && add_paths(&file, &body, &[]).is_some()).then_some(file)
    }

    fn directory(&self, unit: NodeId) -> &Path {
        &self.estate.roots[unit.index()].path
    }

    fn name(&self, unit: NodeId) -> &str {
        &self.estate.graph[unit].address
    }

    fn path(&self, wish: Wish) -> String {
        terragrunt::relative(self.directory(wish.later), self.directory(wish.earlier))
    }

    /// `None` unless the edited file parses, and lists the paths.
    fn add(&self, file: &Arc<SourceFile>, paths: BTreeSet<String>) -> Option<Addition> {
        let paths = Vec::from_iter(paths);
        let parser = &self.workspace.parser;
        let edits = add_paths(file, &*parser.body(file).ok()?, &paths)?;
        let mut text = file.text.to_string();
        for edit in edits.iter().rev() {
            text.replace_range(edit.span.range(), &edit.text);
        }
        let edited = self.workspace.sources.add(&file.name, text.into_bytes());
        has_paths(&*parser.body(&edited).ok()?, &paths).then_some(Addition { paths, edits })
    }

    fn fix(&self, wish: Wish, edges: &[Wish], additions: &BTreeMap<NodeId, Addition>) -> Fix {
        let units: BTreeSet<_> = edges.iter().map(|edge| edge.later).collect();
        let edited = || {
            units
                .iter()
                .filter_map(|unit| Some((*unit, additions.get(unit)?)))
        };
        let sentence = |(unit, addition): (NodeId, &Addition)| {
            let paths = addition.paths.join("`, `");
            format!(
                "Add `{paths}` to the `dependencies` of `{}`.",
                self.name(unit)
            )
        };
        let mut sentences: Vec<_> = edited().map(sentence).collect();
        if edges != [wish] {
            let (later, earlier) = (self.name(wish.later), self.name(wish.earlier));
            sentences.push(format!("That orders `{later}` and `{earlier}` too."));
        }
        Fix {
            applicability: Applicability::Safe,
            edits: edited().flat_map(|(_, it)| it.edits.clone()).collect(),
            ..advice(sentences.join(" "), None)
        }
    }

    fn by_hand(&self, wish: Wish) -> Fix {
        let summary = format!(
            "Add `{}` to the `dependencies` of `{}`. They are computed, generated or shared with \
             other units, so the patch leaves them.",
            self.name(wish.earlier),
            self.name(wish.later)
        );
        let code = format!(
            "dependencies {{\n  paths = [{}]\n}}",
            quoted(&self.path(wish))
        );
        let language = "hcl";
        advice(summary, Some(Snippet { language, code }))
    }
}

fn advice(summary: String, snippet: Option<Snippet>) -> Fix {
    Fix {
        applicability: Applicability::Advice,
        summary,
        edits: Vec::new(),
        snippet,
        alternative: None,
        caveats: Vec::new(),
        edges: Vec::new(),
    }
}
