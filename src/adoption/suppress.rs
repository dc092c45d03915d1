//! Comments of the form `# graph-audit: ignore[rule] reason`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::{Comment, comments};
use super::{enclosing, marker, notice, set_aside};
use crate::base::problem::Problem;
use crate::base::source::{FileId, Place, SourceFile, Span};
use crate::config::Config;
use crate::engines::Workspace;
use crate::engines::pulumi::program::Program;
use crate::engines::pulumi::{PULUMI, components_around};
use crate::engines::terraform::syntax::{Block, Dialect, ParsedFile};
use crate::finding::{Audited, Hazard, Outcome};
use crate::model::{NodeId, NodeKind, Stack, Target};
use crate::rules;

const FORM: &str = "write `# graph-audit: ignore[RULE] REASON`";
const SUPPRESSIBLE: [&str; 5] = ["resource", "data", "ephemeral", "provider", "module"];

struct Suppression {
    rule: &'static str,
    file: Arc<SourceFile>,
    line: u32,
    /// It matched a finding, or its silence proves nothing.
    is_excused: bool,
}

#[derive(Default)]
struct Suppressions {
    /// By the start of the block's header.
    by_block: FxHashMap<(FileId, u32), Vec<Suppression>>,
    faults: Vec<Problem>,
}

pub fn apply(workspace: &Workspace, config: &Config, outcome: &mut Outcome) {
    let mut all = Suppressions::default();
    for (id, owner) in files_read(&outcome.audited) {
        let file = workspace.sources.file(id);
        if marker::may_be_in(&file.text)
            && let Ok(parsed) = workspace.parser.configuration(&file)
        {
            if parsed.dialect != Dialect::Json {
                all.read(&parsed, owner);
            } else if owner == Owner::User {
                all.faults.extend(outside_hcl(&file.name, &file.text, 1));
            }
        }
    }
    for (id, headers) in programs_read(&outcome.audited) {
        let file = workspace.sources.file(id);
        if marker::may_be_in(&file.text)
            && let Some(program) = Program::parse(file)
        {
            all.read_program(&program, &headers);
        }
    }
    for audited in &outcome.audited {
        if let Target::Written { document, .. } = &audited.target {
            all.faults.extend(outside_hcl(
                &document.name,
                &document.text,
                document.first_line,
            ));
        }
    }
    if !all.by_block.is_empty() {
        for audited in &mut outcome.audited {
            outcome.suppressed += all.suppress(audited);
        }
    }
    // A file that could not be read may hold the other end of a finding.
    if outcome.all_unread().is_empty() {
        let idle = all
            .by_block
            .values()
            .flatten()
            .filter(|it| !it.is_excused && !config.is_off(it.rule));
        all.faults.extend(idle.map(|it| {
            let message = format!("this suppression of `{}` matches no finding", it.rule);
            notice(
                &it.file.name,
                Some(it.line),
                message,
                "delete it, unless it serves a root that this run left out",
            )
        }));
    }
    outcome.notices.extend(all.faults);
}

/// Notices for suppressions in JSON or YAML, where none is read.
fn outside_hcl(name: &str, text: &str, first_line: u32) -> impl Iterator<Item = Problem> {
    let attempts = text
        .lines()
        .zip(first_line..)
        .filter(|(line, _)| marker::is_attempted(line));
    attempts.map(move |(_, line)| {
        let message = "this comment suppresses nothing, since only HCL files take suppressions";
        notice(
            name,
            Some(line),
            message,
            "add an [[ignore]] to graph-audit.toml",
        )
    })
}

/// Nobody can mend a comment in a downloaded module, so its faults are not reported.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    User,
    Upstream,
}

fn files_read(audited: &[Audited]) -> FxHashMap<FileId, Owner> {
    let mut files = FxHashMap::default();
    for stack in audited
        .iter()
        .map(|audited| &audited.stack)
        .filter(|stack| stack.engine.behaviour().has_hcl_source)
    {
        for node in stack.graph.node_weights() {
            if let Some(Place::Span(span)) = node.place {
                let module = stack.module(node.module);
                let owner = files.entry(span.file).or_insert(Owner::Upstream);
                if module.editable || module.parent.is_none() {
                    *owner = Owner::User;
                }
            }
        }
    }
    files
}

/// The files of Pulumi programs, each with the headers of the resources that are in a stack.
fn programs_read(audited: &[Audited]) -> FxHashMap<FileId, FxHashSet<Span>> {
    let mut files: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
    for audited in audited.iter().filter(|it| it.stack.engine == PULUMI) {
        for node in audited.stack.graph.node_weights() {
            if let Some(Place::Span(header)) = node.place {
                files.entry(header.file).or_default().insert(header);
            }
        }
    }
    files
}

impl Suppressions {
    fn read_program(&mut self, program: &Program, in_stacks: &FxHashSet<Span>) {
        let file = &program.file;
        let is_wanted =
            |text: &str| marker::directive(text).is_some() || marker::is_attempted(text);
        for comment in program.comments(is_wanted) {
            let line = comment.line;
            let mut fault = |message: &str, help: &str| {
                self.faults
                    .push(notice(&file.name, Some(line), message, help));
            };
            let Some(directive) = marker::directive(comment.text) else {
                fault("this comment suppresses nothing", FORM);
                continue;
            };
            let rules = rules_named(directive, &mut fault);
            if comment.headers.is_empty() {
                let help = "put it directly above the call that makes the resource, or inside it";
                fault("this suppression belongs to no resource", help);
            }
            // A resource that these stacks lack may be in another, so that is no fault.
            if let Some(header) = comment.headers.iter().rfind(|it| in_stacks.contains(it)) {
                let of_call = self.by_block.entry((file.id, header.start)).or_default();
                of_call.extend(rules.into_iter().map(|rule| Suppression {
                    rule,
                    file: file.clone(),
                    line,
                    is_excused: false,
                }));
            }
        }
    }

    fn read(&mut self, parsed: &ParsedFile, owner: Owner) {
        let is_own = owner == Owner::User;
        let file = &parsed.source;
        let comments = comments(&file.text);
        for (index, comment) in comments.iter().enumerate() {
            let directive = marker::directive(comment.text);
            if directive.is_none() && !marker::is_attempted(comment.text) {
                continue;
            }
            let line = file.position(comment.range.start as u32).0;
            let mut fault = |message: &str, help: &str| {
                if is_own {
                    self.faults
                        .push(notice(&file.name, Some(line), message, help));
                }
            };
            let Some(directive) = directive else {
                fault("this comment suppresses nothing", FORM);
                continue;
            };
            let rules = rules_named(directive, &mut fault);
            match block_of(parsed, &comments[index..])
                .filter(|block| SUPPRESSIBLE.contains(&&*block.kind))
            {
                Some(block) => {
                    let suppression = |rule| Suppression {
                        rule,
                        file: file.clone(),
                        line,
                        is_excused: !is_own,
                    };
                    let of_block = self
                        .by_block
                        .entry((file.id, block.header.start))
                        .or_default();
                    of_block.extend(rules.into_iter().map(suppression));
                }
                None => fault(
                    "this suppression belongs to no resource, provider or module call",
                    "put it directly above the block, or inside it",
                ),
            }
        }
    }

    fn suppress(&mut self, audited: &mut Audited) -> usize {
        let stack = &audited.stack;
        let providers: FxHashMap<NodeId, NodeId> = stack
            .instances
            .iter()
            .filter_map(|it| Some((it.node, stack.provider(it.provider?).node)))
            .collect();
        set_aside(audited, |stack, hazard| {
            let mut is_suppressed = false;
            for node in involved(stack, hazard).chain(providers.get(&hazard.dependent).copied()) {
                let Some(Place::Span(header)) = stack.graph[node].place else {
                    continue;
                };
                let of_block = self
                    .by_block
                    .get_mut(&(header.file, header.start))
                    .into_iter()
                    .flatten();
                for suppression in of_block.filter(|suppression| suppression.rule == hazard.rule.id)
                {
                    suppression.is_excused = true;
                    is_suppressed = true;
                }
            }
            is_suppressed
        })
    }
}

/// Both ends of a finding, what lies on its trail, and the module calls or components around them.
fn involved<'a>(stack: &'a Stack, hazard: &'a Hazard) -> impl Iterator<Item = NodeId> + 'a {
    let nodes = [hazard.dependent]
        .into_iter()
        .chain(hazard.prerequisite)
        .chain(hazard.trail.iter().copied());
    nodes.flat_map(|node| {
        let block = if let NodeKind::ModulePart { module, .. } = stack.graph[node].kind {
            module
        } else {
            node
        };
        enclosing(stack, stack.graph[node].module)
            .filter_map(|module| module.call)
            .chain(components_around(stack, node))
            .chain([block])
    })
}

/// The known rules in what follows the marker.
fn rules_named(directive: &str, fault: &mut impl FnMut(&str, &str)) -> Vec<&'static str> {
    let list = directive
        .trim_start()
        .strip_prefix("ignore")
        .and_then(|rest| rest.trim_start().strip_prefix('['));
    let Some((ids, reason)) = list
        .and_then(|list| list.split_once(']'))
        .filter(|(ids, _)| !ids.trim().is_empty())
    else {
        fault("this comment suppresses nothing", FORM);
        return Vec::new();
    };
    if !reason.contains(char::is_alphanumeric) {
        fault("this suppression gives no reason", FORM);
    }
    let mut known = Vec::new();
    for id in ids.split([',', ' ']).filter(|id| !id.is_empty()) {
        match rules::find(id) {
            Some(rule) => known.push(rule.id),
            None => fault(
                &format!("this suppression names the unknown rule `{id}`"),
                &rules::unknown_rule_help(id),
            ),
        }
    }
    known
}

/// The top-level block that the first of `comments` is in, ends the last line of, or stands
/// directly above.
fn block_of<'a>(parsed: &'a ParsedFile, comments: &[Comment<'_>]) -> Option<&'a Block> {
    let file = &parsed.source;
    let blocks = &parsed.body.blocks;
    let line = |offset: usize| file.position(offset as u32).0;
    let start = comments.first()?.range.start;
    let next = blocks.partition_point(|block| block.header.range().start < start);
    let previous = next.checked_sub(1).map(|index| &blocks[index]);
    if let Some(block) = previous.filter(|block| line(start) <= line(block.braces.range().end)) {
        return Some(block);
    }
    let block = blocks.get(next)?;
    let header = block.header.range().start;
    let above = comments
        .iter()
        .map(|comment| comment.range.clone())
        .take_while(|range| range.start < header);
    let followers = above
        .clone()
        .skip(1)
        .map(|range| range.start)
        .chain([header]);
    above
        .zip(followers)
        .all(|(range, follower)| line(follower) <= line(range.end) + 1)
        .then_some(block)
}
