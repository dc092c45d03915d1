//! Finds the call to edit for a finding, and the variable that it is to wait for.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{mark_implied, without_cycles};
use crate::Severity;
use crate::base::source::{FileId, Place, Sources};
use crate::engines::pulumi;
use crate::engines::pulumi::program::{Program, Reference, Refusal};
use crate::finding::{Audited, Edit, FindingKey, Fix, Hazard, Verdict};
use crate::fix::Options;
use crate::fix::diff::{by_file, edited};
use crate::fix::repository::Surroundings;
use crate::model::{NodeId, Stack};

/// A declaration in one of the `Programs`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    pub file: FileId,
    pub index: usize,
}

/// A finding, and the dependency that repairs it.
pub struct Request {
    pub audited: usize,
    pub key: FindingKey,
    pub call: Call,
    /// The resources at both ends, as the program names them.
    pub waiter: NodeId,
    pub awaited: NodeId,
    /// The same for pictures: what comes to wait, and the finding's own prerequisite.
    pub edge: (NodeId, NodeId),
    pub reference: Reference,
    pub is_safe: bool,
    /// Another dependency of the same resource leads to the prerequisite.
    pub is_implied: bool,
}

/// All that is added to one call, for every stack that runs it.
pub struct Change {
    pub variables: Vec<String>,
    pub edits: Vec<Edit>,
    /// By the index of the stack.
    pub edges: FxHashMap<usize, Vec<(NodeId, NodeId)>>,
}

pub struct Programs<'a> {
    sources: &'a Sources,
    surroundings: Surroundings,
    /// `None` for a file that is not to be edited.
    parsed: FxHashMap<FileId, Option<Program>>,
}

impl<'a> Programs<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self {
            sources,
            surroundings: Surroundings::default(),
            parsed: FxHashMap::default(),
        }
    }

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
    pub fn requests(
        &mut self,
        index: usize,
        audited: &mut Audited,
        options: Options,
    ) -> Vec<Request> {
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

    pub fn edits<'r>(&self, requests: impl Iterator<Item = &'r Request>) -> IndexMap<Call, Change> {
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
    pub fn broken_files(&self, changes: &IndexMap<Call, Change>) -> FxHashSet<FileId> {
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
