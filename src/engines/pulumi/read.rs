//! Reads `pulumi preview --json`, `pulumi stack export` and checkpoints into a stack.

use rustc_hash::FxHashMap;

use super::graph::{self, MAX_PARENTS, Output, ResourceGraph, TooDeep};
use super::position::{self, Positions};
use super::properties::Properties;
use super::resources::{self, Resource};
use super::wire::{self, Config, File};
use super::{PULUMI, components, objects, program, providers};
use crate::base::problem::Problem;
use crate::engines::{Reading, Workspace};
use crate::lift::Lifter;
use crate::model::{Diagnostic, Document, Gap, GapKind, Instance, NodeKind, Object, Stack};

/// The versions of the state format that record every kind of edge.
const STATE_VERSIONS: std::ops::RangeInclusive<u64> = 3..=4;

pub fn read(workspace: &Workspace, document: &Document) -> Result<Reading, Problem> {
    let mut file: File<'_> =
        serde_json::from_str(&document.text).map_err(|error| document.json_problem(&error))?;
    let output = if file.deployment.is_none() && file.checkpoint.is_none() {
        Output::Preview
    } else {
        Output::Snapshot
    };
    let omitted = omissions(document, &file).or_else(|| interruption(document, &file));
    let resources = match output {
        Output::Preview => resources::of_preview(file.steps.take().unwrap_or_default()),
        Output::Snapshot => take_snapshot(document, &mut file)?,
    };
    let failure = failure(document, &file);
    if resources.is_empty() {
        let help = "run `pulumi preview --json --show-sames`, or `pulumi stack export` on a \
            deployed stack";
        return Err(
            failure.unwrap_or_else(|| document.problem(None, "it lists no resources", help))
        );
    }

    let mut stack = Stack::new(PULUMI, workspace.sources.display(&document.directory));
    let project = position::project(&workspace.sources, &document.directory);
    let mut positions = Positions::new(&workspace.sources, project);
    let mut graph =
        ResourceGraph::build(&mut stack, &resources, &mut positions).map_err(|TooDeep| {
            let message = format!(
                "resources are nested under more than {MAX_PARENTS} parents, or under themselves"
            );
            document.problem(
                None,
                message,
                "write the file again with `pulumi stack export`",
            )
        })?;
    for error in errors(&file) {
        let node = error
            .urn
            .as_deref()
            .filter(|urn| !urn.is_empty())
            .map(|urn| graph.node(&mut stack, urn));
        stack.diagnostics.push(Diagnostic {
            node,
            message: error.message.clone(),
        });
    }
    graph.add_gaps(&mut stack, output, &document.name);
    if let Some(gap) = omitted {
        stack.add_gap(gap);
    }
    let symbols = std::mem::take(&mut stack.symbols);
    let types_in_use = objects::types_in_use(&graph);
    let lifter = Lifter {
        directory: project,
        types_in_use: &types_in_use,
        ..document.lifter(workspace, &symbols)
    };
    add_instances(
        &mut stack,
        &lifter,
        &graph,
        file.config.as_ref(),
        &document.name,
    );
    for (node, state) in graph.former_states() {
        let objects =
            objects::of_resource(&lifter, &Properties::new(node, state, &graph, &symbols));
        stack.plan.former.push(Instance::new(node, None, objects));
    }
    stack.symbols = symbols;
    let located = program::locate(&workspace.sources, project, &mut stack);
    stack.engine_data = Some(Box::new(located));
    Ok(Reading {
        stack: Some(stack),
        unread: Vec::from_iter(failure),
        notices: Vec::new(),
        files: 1,
    })
}

fn add_instances(
    stack: &mut Stack,
    lifter: &Lifter<'_>,
    graph: &ResourceGraph<'_>,
    config: Option<&Config<'_>>,
    document: &str,
) {
    let mut provider_ids = FxHashMap::default();
    let mut renders_only = FxHashMap::default();
    // A component records no provider, so that of a child stands in.
    let of_child: FxHashMap<_, _> = graph
        .states()
        .filter_map(|(_, it)| it.parent_urn().zip(it.provider_urn()))
        .collect();
    for (node, state) in graph.states() {
        let properties = Properties::new(node, state, graph, lifter.symbols);
        let provider = state
            .provider_urn()
            .or_else(|| of_child.get(&*state.urn).copied());
        if let Some(urn) = provider
            && objects::is_manifest(state)
            && *renders_only
                .entry(urn)
                .or_insert_with(|| providers::renders_only(lifter, graph, urn, config))
        {
            continue;
        }
        let mut objects = objects::of_resource(lifter, &properties);
        if objects.is_empty() && stack.graph[node].kind != NodeKind::Provider {
            continue;
        }
        if let Some(gap) = objects::unread(&properties) {
            stack.add_gap(Gap {
                source: document.to_owned(),
                place: stack.graph[node].place.clone(),
                ..gap
            });
        }
        objects.extend(components::maker(stack, graph, node).map(Object::MadeBy));
        if objects.is_empty() {
            continue;
        }
        let mut provider_id = None;
        if let Some(urn) = provider
            && let Some(node) = graph.find(urn)
        {
            let add = || stack.add_provider(providers::read(lifter, graph, node, urn, config));
            provider_id = Some(*provider_ids.entry(node).or_insert_with(add));
        }
        stack
            .instances
            .push(Instance::new(node, provider_id, objects));
    }
}

fn take_snapshot<'a>(
    document: &Document,
    file: &mut File<'a>,
) -> Result<Vec<Resource<'a>>, Problem> {
    if let Some(version) = file
        .version
        .filter(|version| !STATE_VERSIONS.contains(version))
    {
        let message = format!(
            "this is version {version} of Pulumi's state, and only versions 3 and 4 are read"
        );
        return Err(document.problem(
            None,
            message,
            "run `pulumi preview --json --show-sames` instead",
        ));
    }
    let snapshot = file
        .deployment
        .take()
        .or_else(|| file.checkpoint.take()?.latest);
    Ok(resources::of_snapshot(
        snapshot
            .and_then(|snapshot| snapshot.resources)
            .unwrap_or_default(),
    ))
}

fn omissions(document: &Document, file: &File<'_>) -> Option<Gap> {
    let unchanged = file.change_summary.as_ref()?.get("same")?;
    let listed = file
        .steps
        .iter()
        .flatten()
        .filter(|step| &*step.op == "same")
        .count();
    let omitted = match unchanged.checked_sub(listed)? {
        0 => return None,
        1 => "1 unchanged resource".to_owned(),
        count => format!("{count} unchanged resources"),
    };
    Some(Gap {
        source: document.name.clone(),
        ..Gap::new(GapKind::OmittedFromPreview, omitted, graph::SHOW_SAMES)
    })
}

fn interruption(document: &Document, file: &File<'_>) -> Option<Gap> {
    let snapshot = file
        .deployment
        .as_ref()
        .or_else(|| file.checkpoint.as_ref()?.latest.as_ref())?;
    if snapshot.pending_operations.as_ref()?.is_empty() {
        return None;
    }
    let subject = format!("the outcome of the pending operations in {}", document.name);
    let remedy = "Run `pulumi refresh`, and export the stack again.";
    Some(Gap {
        source: document.name.clone(),
        ..Gap::new(GapKind::HiddenByState, subject, remedy)
    })
}

fn errors<'a>(file: &'a File<'a>) -> impl Iterator<Item = &'a wire::Diagnostic<'a>> {
    file.diagnostics
        .iter()
        .flatten()
        .filter(|diagnostic| &*diagnostic.severity == "error")
}

/// A failed preview looks finished. Its errors are not repeated, because they may quote secrets.
fn failure(document: &Document, file: &File<'_>) -> Option<Problem> {
    errors(file).next()?;
    let urn = errors(file).find_map(|error| error.urn.as_deref().filter(|urn| !urn.is_empty()));
    let message = format!(
        "the preview failed{}, so resources may be missing",
        urn.map_or(String::new(), |urn| format!(" at {urn}"))
    );
    Some(document.problem(
        None,
        message,
        "run `pulumi preview` to see the error, mend it, and write the JSON again",
    ))
}
