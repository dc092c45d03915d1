//! Advice for Pulumi: the `dependsOn` to add, in the language of the program.

use super::language::{Awaited, Language};
use super::program::Located;
use super::wire::Urn;
use crate::base::source::Place;
use crate::engines::advice::{MissingOrder, in_words};
use crate::finding::{Alternative, Fix, Snippet};
use crate::graph;
use crate::model::{Edge, Node, NodeId, NodeKind, Object, Stack};

const UP_FIRST: &str = "Run `pulumi up` with this before any change that removes these resources: \
    deletes follow the dependencies that the last update recorded.";

const REMOVED: &str = "It has left the program, so only state orders it. Restore it, add the \
    dependency, run `pulumi up`, and only then remove it.";
const OR_ON_PROVIDER: &str = "Or order all that the provider manages.";
const OR_ON_DEPENDENT: &str = "Or give each dependent its own edge, such as this one.";

pub fn advise(stack: &Stack, order: MissingOrder<'_>) -> Fix {
    let MissingOrder {
        hazard,
        prerequisite,
        ..
    } = order;
    if stack.graph[hazard.dependent].change.removed {
        return in_words(REMOVED);
    }
    let dependent = in_program(stack, hazard.dependent);
    let awaited = in_program(stack, prerequisite);
    let component = describe(&stack.graph[dependent]);
    if dependent == awaited {
        return in_words(format!(
            "Both are made inside {component}, which the program cannot order. If it fails, leave \
             one of them out of the component, and declare it yourself with `dependsOn`."
        ));
    }
    let is_certain = |edge: &Edge| edge.gap.is_none();
    if dependent != hazard.dependent
        && graph::path(&stack.graph, prerequisite, dependent, is_certain).is_some()
    {
        return in_words(format!(
            "It is made inside {component}, which the prerequisite waits for, so a `dependsOn` \
             would close a cycle. Leave it out of the component, and declare it yourself with \
             `dependsOn`."
        ));
    }
    let provider = order
        .provider
        .filter(|&provider| in_program(stack, provider) == provider);
    let (waiter, alternative) = match provider {
        Some(provider) if order.prefer_depends_on => (dependent, Some((OR_ON_PROVIDER, provider))),
        Some(provider) => (provider, Some((OR_ON_DEPENDENT, dependent))),
        None => (dependent, None),
    };
    let (summary, snippet) = option_on(stack, waiter, awaited);
    let mut fix = in_words(summary);
    fix.snippet = Some(snippet);
    if let Some((text, other_waiter)) = alternative {
        let (_, snippet) = option_on(stack, other_waiter, awaited);
        fix.alternative = Some(Alternative {
            summary: text.to_owned(),
            snippet,
        });
    }
    if hazard.phases.destroys() {
        fix.caveats.push(UP_FIRST.to_owned());
    }
    let from = if waiter == dependent {
        hazard.dependent
    } else {
        waiter
    };
    fix.edges.push((from, prerequisite));
    fix
}

/// The own type and the name of a node. What is no URN is named by its whole address.
fn type_and_name(node: &Node) -> (&str, &str) {
    let urn = Urn::parse(&node.address);
    if urn.name.is_empty() && !node.address.ends_with("::") {
        return (urn.resource_type, &node.address);
    }
    (urn.resource_type, urn.name)
}

/// The resource that the program itself creates: a packaged component, in place of what that makes.
pub fn in_program(stack: &Stack, node: NodeId) -> NodeId {
    // The reader lists instances in the order of their nodes.
    let Ok(at) = stack
        .instances
        .binary_search_by_key(&node, |instance| instance.node)
    else {
        return node;
    };
    let maker = stack.instances[at]
        .objects
        .iter()
        .find_map(|object| match object {
            Object::MadeBy(maker) => Some(maker.component),
            _ => None,
        });
    maker.unwrap_or(node)
}

/// Such as "the Cluster `main`".
fn describe(node: &Node) -> String {
    let (own_type, name) = type_and_name(node);
    format!(
        "the {} `{name}`",
        own_type.rsplit(':').next().unwrap_or_default()
    )
}

/// How a program waits for what a resource makes.
pub fn awaited(stack: &Stack, node: NodeId) -> Awaited {
    Awaited::of(type_and_name(&stack.graph[node]).0)
}

/// Such as "the Release `web` at index.ts:14".
fn owner(stack: &Stack, node: NodeId) -> String {
    let (own_type, name) = type_and_name(&stack.graph[node]);
    let located = stack
        .engine_data::<Located>()
        .and_then(|it| it.resources.get(&node));
    let position = match (located, &stack.graph[node].place) {
        (Some(located), _) => format!(" at {}", located.position),
        (None, Some(Place::Line { path, line, .. })) => format!(" at {path}:{line}"),
        _ => String::new(),
    };
    format!("the {} `{name}`{position}", kind(own_type))
}

fn kind(own_type: &str) -> &str {
    match own_type.strip_prefix("pulumi:providers:") {
        Some(_) => "provider",
        None => own_type.rsplit(':').next().unwrap_or_default(),
    }
}

/// The sentence that adds something to the dependencies of a resource.
pub fn addition(stack: &Stack, waiter: NodeId, what: &str) -> String {
    format!(
        "Add {what} to the `dependsOn` option of {}.",
        owner(stack, waiter)
    )
}

/// The summary and the snippet for a `dependsOn` from one resource to another.
fn option_on(stack: &Stack, waiter: NodeId, awaited: NodeId) -> (String, Snippet) {
    let program = stack.engine_data::<Located>();
    let [of_waiter, of_awaited] = [waiter, awaited].map(|node| program?.resources.get(&node));
    let language = of_waiter
        .map(|it| it.language)
        .or_else(|| Language::of_node(&stack.graph[waiter]))
        .or_else(|| program?.language)
        .unwrap_or(Language::TypeScript);
    let (awaited_type, awaited_name) = type_and_name(&stack.graph[awaited]);
    let (kind, owner) = (kind(awaited_type), owner(stack, waiter));
    let summary = addition(stack, waiter, &format!("the {kind} `{awaited_name}`"));

    let variable = of_awaited.and_then(|it| it.variable.clone());
    let context = match variable {
        Some(_) => format!("Add to the options of {owner}:"),
        // The variable's name is a guess, and two resources may share the name that it comes from.
        None => format!("Among the options of {owner}, with your variable for the {kind}:"),
    };
    let variable = variable.unwrap_or_else(|| language.variable(awaited_name));
    let mut option = if of_waiter.is_some_and(|it| it.has_options) {
        language.entry(&variable, Awaited::of(awaited_type))
    } else {
        language.option(&variable, Awaited::of(awaited_type))
    };
    if stack.graph[waiter].kind == NodeKind::Component {
        option = option.replace("CustomResourceOptions", "ComponentResourceOptions");
    }
    let context = context.replace('`', "\"").replace('\n', " ");
    let snippet = Snippet {
        language: language.fence(),
        code: format!("{} {context}\n{option}", language.comment_start()),
    };
    (summary, snippet)
}
