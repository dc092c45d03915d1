//! Turns the advice on a Pulumi finding into a patch, where the program is at hand.
//!
//! Only a new preview could audit the result. So in place of a trial, an edit is made only if its
//! variable is certain to hold the prerequisite, its edge closes no cycle, and the file still parses.

use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::diff::{by_file, edited};
use super::repository::Surroundings;
use crate::Severity;
use crate::base::source::{FileId, Place, Sources};
use crate::engines::pulumi::program::{Program, Reference, Refusal};
use crate::engines::pulumi::{self, PULUMI};
use crate::finding::{Applicability, Audited, Edit, FindingKey, Fix, Hazard, Outcome, Verdict};
use crate::graph::Reach;
use crate::model::{NodeId, Stack};

pub const NOT_AUDITED: &str = "A patch to a program is not audited again: that takes a new \
    preview. Run `pulumi preview --json --show-sames`, and audit what it prints.";

const ONE_OF_MANY: &str = "The prerequisite's call runs several times, and the variable holds what \
    it made last. Check that this is the one that is needed.";

/// Each new dependency is held against so many others of its resource.
const MAX_COMPARED: usize = 8;

fn explain(advice: &mut Arc<Fix>, refusal: Refusal) {
    let caveats = &mut Arc::make_mut(advice).caveats;
    caveats.extend(reason(refusal).map(String::from));
}

fn reason(refusal: Refusal) -> Option<&'static str> {
    Some(match refusal {
        Refusal::Language => return None,
        Refusal::DeclaredLater => {
            "The program makes the prerequisite after this call, so move it up first."
        }
        Refusal::OutOfScope => {
            "No variable is certain to hold the prerequisite where this call stands, so pass it there first."
        }
        Refusal::UnclearOptions => {
            "It is not certain how this call takes its options, so it is not edited."
        }
        Refusal::AlreadyThere => {
            "The call already names a dependency that the preview lacks. If the preview is older than that, make a new one."
        }
    })
}

/// A declaration in one of the `Programs`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Call {
    file: FileId,
    index: usize,
}

/// A finding, and the dependency that repairs it.
struct Request {
    audited: usize,
    key: FindingKey,
    call: Call,
    /// The resources at both ends, as the program names them.
    waiter: NodeId,
    awaited: NodeId,
    /// The same for pictures: what comes to wait, and the finding's own prerequisite.
    edge: (NodeId, NodeId),
    reference: Reference,
    is_safe: bool,
    /// Another dependency of the same resource leads to the prerequisite.
    is_implied: bool,
}

pub fn plan(sources: &Sources, options: Options, outcome: &mut Outcome) {
    let mut programs = Programs {
        sources,
        parsed: FxHashMap::default(),
        surroundings: Surroundings::default(),
    };
    let mut requests = Vec::new();
    for (index, audited) in outcome.audited.iter_mut().enumerate() {
        if audited.stack.engine == PULUMI && !audited.judgement.hazards.is_empty() {
            requests.extend(programs.requests(index, audited, options));
        }
    }
    // What would not parse is dropped by the file, so that the rest needs no second look.
    let broken = programs.broken_files(&programs.edits(requests.iter()));
    requests.retain(|request| !broken.contains(&request.call.file));

    let all = programs.edits(requests.iter());
    let safe = programs.edits(requests.iter().filter(|request| request.is_safe));
    let mut shared: FxHashMap<_, Arc<Fix>> = FxHashMap::default();
    for request in &requests {
        let audited = &mut outcome.audited[request.audited];
        let change = &(if request.is_safe { &safe } else { &all })[&request.call];
        let Some(advice) = audited.fixes.get(&request.key) else {
            continue;
        };
        let fix = shared
            .entry((request.audited, request.call, request.is_safe))
            .or_insert_with(|| Arc::new(describe(&audited.stack, request, change, advice)));
        audited.fixes.insert(request.key.clone(), fix.clone());
    }
    let chosen = if options.include_unsafe { all } else { safe };
    if !chosen.is_empty() {
        outcome
            .patch
            .extend(chosen.into_values().flat_map(|change| change.edits));
        let sorted = by_file(sources, &outcome.patch).into_iter();
        outcome.patch = sorted.flat_map(|(_, edits)| edits).cloned().collect();
    }
}

/// All that is added to one call, for every stack that runs it.
struct Change {
    variables: Vec<String>,
    edits: Vec<Edit>,
    /// By the index of the stack.
    edges: FxHashMap<usize, Vec<(NodeId, NodeId)>>,
}

fn describe(stack: &Stack, request: &Request, change: &Change, advice: &Fix) -> Fix {
    let variables: Vec<_> = change
        .variables
        .iter()
        .map(|it| format!("`{it}`"))
        .collect();
    let mut caveats = advice.caveats.clone();
    caveats.push(NOT_AUDITED.to_owned());
    let mut applicability = Applicability::Safe;
    if !request.is_safe {
        applicability = Applicability::Unsafe;
        caveats.insert(0, ONE_OF_MANY.to_owned());
    }
    Fix {
        applicability,
        summary: pulumi::addition(stack, request.waiter, &variables.join(", ")),
        edits: change.edits.clone(),
        snippet: None,
        alternative: advice.alternative.clone().filter(|_| {
            // The advice may be about a provider that could not be edited.
            advice
                .edges
                .first()
                .is_some_and(|edge| edge.0 == request.edge.0)
        }),
        caveats,
        edges: change
            .edges
            .get(&request.audited)
            .cloned()
            .unwrap_or_default(),
    }
}

struct Programs<'a> {
    sources: &'a Sources,
    surroundings: Surroundings,
    /// `None` for a file that is not to be edited.
    parsed: FxHashMap<FileId, Option<Program>>,
}

impl Programs<'_> {
    fn program(&self, file: FileId) -> Option<&Program> {
        self.parsed.get(&file)?.as_ref()
    }

    fn call_of(&mut self, stack: &Stack, node: NodeId) -> Option<Call> {
        let Some(Place::Span(header)) = stack.graph[node].place else {
            return None;
        };
        let parse = || {
            let file = self.sources.file(header.file);
            let is_compiled = file.text.contains("\n//# sourceMappingURL=");
            Program::parse(file)
                .filter(|it| !is_compiled && !self.surroundings.is_generated(&it.file))
        };
        let program = self
            .parsed
            .entry(header.file)
            .or_insert_with(parse)
            .as_ref()?;
        Some(Call {
            file: header.file,
            index: program.declaration_at(header)?,
        })
    }

    /// The findings of a stack that can be patched. The advice on the others says why not.
    fn requests(&mut self, index: usize, audited: &mut Audited, options: Options) -> Vec<Request> {
        let stack = &audited.stack;
        let mut runs: FxHashMap<&Place, usize> = FxHashMap::default();
        for place in stack.graph.node_weights().flat_map(|node| &node.place) {
            *runs.entry(place).or_default() += 1;
        }
        let mut requests = Vec::new();
        let mut wanted = Vec::new();
        let mut outdated = FxHashSet::default();
        for hazard in &audited.judgement.hazards {
            let key = FindingKey::of(stack, hazard);
            let Some(advice) = audited.fixes.get_mut(&key) else {
                continue;
            };
            let (&[edge], Verdict::Unordered) = (&advice.edges[..], hazard.verdict) else {
                continue;
            };
            wanted.push(edge);
            if hazard.severity == Severity::Note && !options.include_notes {
                continue;
            }
            match self.request(stack, hazard, edge, (index, key)) {
                Ok(mut request) => {
                    let place = stack.graph[request.awaited].place.as_ref();
                    let runs_once = place.is_some_and(|place| runs[place] == 1);
                    request.is_safe = runs_once || self.is_same_turn(stack, &request);
                    requests.push(request);
                }
                Err(refusal) => {
                    if refusal == Refusal::AlreadyThere {
                        outdated.extend([edge.0, hazard.dependent]);
                    }
                    explain(advice, refusal);
                }
            }
        }
        // The preview lacks an edge that the call has, which may well repair its other findings too.
        for request in requests.extract_if(.., |it| outdated.contains(&it.edge.0)) {
            if let Some(advice) = audited.fixes.get_mut(&request.key) {
                explain(advice, Refusal::AlreadyThere);
            }
        }
        wanted.extend(requests.iter().map(|it| (it.waiter, it.awaited)));
        let mut requests = without_cycles(stack, &wanted, requests);
        mark_implied(stack, &mut requests);
        requests
    }

    /// The advice's own edge if it can be written, or else one from the dependent.
    fn request(
        &mut self,
        stack: &Stack,
        hazard: &Hazard,
        advised: (NodeId, NodeId),
        (audited, key): (usize, FindingKey),
    ) -> Result<Request, Refusal> {
        let mut edges = vec![advised];
        if Some(advised.1) == hazard.prerequisite {
            edges.push((hazard.dependent, advised.1));
        }
        let mut refusal = Refusal::Language;
        for edge in edges {
            let waiter = pulumi::in_program(stack, edge.0);
            let Some(call) = self.call_of(stack, waiter) else {
                continue;
            };
            match self.reference(stack, (waiter, call), pulumi::in_program(stack, edge.1)) {
                Ok((awaited, reference)) => {
                    return Ok(Request {
                        audited,
                        key,
                        call,
                        waiter,
                        awaited,
                        edge,
                        reference,
                        is_safe: false,
                        is_implied: false,
                    });
                }
                Err(Refusal::AlreadyThere) => return Err(Refusal::AlreadyThere),
                Err(other) => refusal = other,
            }
        }
        Err(refusal)
    }

    /// A variable for the prerequisite, or for a component whose constructor makes it.
    fn reference(
        &mut self,
        stack: &Stack,
        (waiter, call): (NodeId, Call),
        prerequisite: NodeId,
    ) -> Result<(NodeId, Reference), Refusal> {
        let around_waiter: FxHashSet<_> = pulumi::components_around(stack, waiter).collect();
        let components = pulumi::components_around(stack, prerequisite)
            .take_while(|it| !around_waiter.contains(it));
        for awaited in std::iter::once(prerequisite).chain(components) {
            let Some(other) = self.call_of(stack, awaited) else {
                break;
            };
            let program = self.program(call.file).ok_or(Refusal::Language)?;
            let found = if other.file == call.file {
                program.reference(call.index, other.index, pulumi::awaited(stack, awaited))
            } else {
                Err(Refusal::OutOfScope)
            };
            match found {
                Ok(_) if !pulumi::takes_options(stack, waiter) => {
                    return Err(Refusal::UnclearOptions);
                }
                Ok(reference) => {
                    program.edits(call.index, &[&reference])?;
                    return Ok((awaited, reference));
                }
                Err(Refusal::OutOfScope)
                    if self
                        .program(other.file)
                        .is_some_and(|it| it.is_in_constructor(other.index)) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Err(Refusal::OutOfScope)
    }

    /// Whether two resources come from one turn of a loop, or from one instance of a component:
    /// they have that as their parent, or their names were computed from the same.
    fn is_same_turn(&mut self, stack: &Stack, request: &Request) -> bool {
        let ends = [request.waiter, request.awaited];
        let calls = ends.map(|node| self.call_of(stack, node));
        let parts = |at: usize| {
            let declaration = &self.program(calls[at]?.file)?.declarations[calls[at]?.index];
            let (_, name) = pulumi::urn_parts(&stack.graph[ends[at]].address)?;
            declaration.name.parts_of(name)
        };
        let (Some(of_waiter), Some(of_awaited)) = (parts(0), parts(1)) else {
            return false;
        };
        if of_awaited.is_empty() {
            let [a, b] = ends.map(|node| pulumi::components_around(stack, node).next());
            return a.is_some() && a == b;
        }
        of_awaited.iter().all(|part| of_waiter.contains(part))
    }

    fn edits<'r>(&self, requests: impl Iterator<Item = &'r Request>) -> IndexMap<Call, Change> {
        let mut by_call: IndexMap<Call, Vec<&Request>> = IndexMap::new();
        for request in requests {
            by_call.entry(request.call).or_default().push(request);
        }
        let change = |(call, requests): (Call, Vec<&Request>)| {
            let mut references: Vec<_> = requests
                .iter()
                .filter(|it| !it.is_implied)
                .map(|it| &it.reference)
                .collect();
            references.sort_by_key(|it| &it.variable);
            references.dedup_by_key(|it| it.variable.clone());
            let mut edges: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for request in &requests {
                edges.entry(request.audited).or_default().push(request.edge);
            }
            let program = self.program(call.file);
            let edits = program.and_then(|it| it.edits(call.index, &references).ok());
            let change = Change {
                variables: references.iter().map(|it| it.variable.clone()).collect(),
                edits: edits.unwrap_or_default(),
                edges,
            };
            (call, change)
        };
        by_call.into_iter().map(change).collect()
    }

    /// The files with a call that has no edit after all, or that would no longer parse.
    fn broken_files(&self, changes: &IndexMap<Call, Change>) -> FxHashSet<FileId> {
        let unedited = changes.iter().filter(|(_, change)| change.edits.is_empty());
        let mut broken: FxHashSet<_> = unedited.map(|(call, _)| call.file).collect();
        let edits: Vec<_> = changes.values().flat_map(|it| it.edits.clone()).collect();
        for (file, edits) in by_file(self.sources, &edits) {
            let text = String::from_utf8_lossy(&edited(&file, &edits)).into_owned();
            if !self.program(file.id).is_some_and(|it| it.accepts(&text)) {
                broken.insert(file.id);
            }
        }
        broken
    }
}

/// Leaves out each edge that lies on a cycle once all that the findings want are there. It would
/// hang the program, or turn another pair the wrong way round.
fn without_cycles(
    stack: &Stack,
    wanted: &[(NodeId, NodeId)],
    mut requests: Vec<Request>,
) -> Vec<Request> {
    if requests.is_empty() {
        return requests;
    }
    let mut graph = stack
        .graph
        .filter_map(|_, _| Some(()), |_, edge| edge.gap.is_none().then_some(()));
    graph.extend_with_edges(wanted);
    let mut component = vec![0; graph.node_count()];
    for (number, nodes) in kosaraju_scc(&graph).into_iter().enumerate() {
        for node in nodes {
            component[node.index()] = number;
        }
    }
    let is_on_cycle =
        |(from, to): (NodeId, NodeId)| component[from.index()] == component[to.index()];
    requests.retain(|it| !is_on_cycle(it.edge) && !is_on_cycle((it.waiter, it.awaited)));
    requests
}

/// A binding refers to its account, so a person would not list both.
fn mark_implied(stack: &Stack, requests: &mut [Request]) {
    let mut by_waiter: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for request in requests.iter().filter(|it| it.is_safe) {
        by_waiter
            .entry(request.waiter)
            .or_default()
            .push(request.awaited);
    }
    let (mut owners, mut pairs) = (Vec::new(), Vec::new());
    for (index, request) in requests.iter().enumerate() {
        let beside = by_waiter.get(&request.waiter).into_iter().flatten();
        for &other in beside
            .take(MAX_COMPARED)
            .filter(|&&it| it != request.awaited)
        {
            owners.push(index);
            pairs.push((other, request.edge.1));
        }
    }
    if pairs.is_empty() {
        return;
    }
    let answers = Reach::new(&stack.graph, |edge| edge.gap.is_none()).answer(&pairs);
    for (index, is_reached) in owners.into_iter().zip(answers) {
        requests[index].is_implied |= is_reached;
    }
}

/// The findings that a patch repairs in programs. Their previews go on showing them.
#[derive(Default)]
pub struct Unaudited(FxHashSet<(usize, FindingKey)>);

impl Unaudited {
    pub fn of(outcome: &Outcome, options: Options) -> Self {
        let mut keys = FxHashSet::default();
        for (index, audited) in outcome.audited.iter().enumerate() {
            let is_written = |fix: &Fix| {
                let is_wanted = fix.applicability == Applicability::Safe || options.include_unsafe;
                audited.stack.engine == PULUMI && is_wanted && !fix.edits.is_empty()
            };
            let written = audited.fixes.iter().filter(|(_, fix)| is_written(fix));
            keys.extend(written.map(|(key, _)| (index, key.clone())));
        }
        Self(keys)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes them out of a second run over the same input.
    pub fn set_aside(&self, outcome: &mut Outcome) {
        for (index, audited) in outcome.audited.iter_mut().enumerate() {
            let stack = &audited.stack;
            let hazards = &mut audited.judgement.hazards;
            hazards.retain(|hazard| !self.0.contains(&(index, FindingKey::of(stack, hazard))));
        }
    }
}
