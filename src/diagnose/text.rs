//! Writes a diagnosis for a terminal.

use indexmap::IndexSet;

use super::blocks::HIDDEN_KEY;
use super::cases::{Case, Certainty, Diagnosis, MAX_FAILURES, Order, Pair, Situation, Unmatched};
use super::log::{Log, Tool};
use super::way_out;
use crate::base::escape;
use crate::base::source::Sources;
use crate::finding::{Applicability, Audited, Fix, Hazard, Outcome, Verdict};
use crate::model::NodeId;
use crate::report::{counted, listed, name, shown_diff, wrap};

const WIDTH: usize = 96;
/// How many pairs, edits or failures are listed in one place.
const MOST_LISTED: usize = 8;

const ORDERED_BY_NOW: &str = "The code orders the two already. A destroy follows what state has \
    recorded too, so apply a new edge once before you rely on it.";

/// `fix_command` gives the command that writes the patch of a rule.
pub fn write(
    diagnosis: &Diagnosis,
    log: &Log,
    outcome: &Outcome,
    sources: &Sources,
    fix_command: impl Fn(&str) -> String,
) -> String {
    let mut page = Page::default();
    for case in &diagnosis.cases {
        let audited = &outcome.audited[case.audited];
        page.cause(case, audited);
        page.way_out(case, audited, log.tool);
        page.prevention(case, audited, sources, &fix_command);
        page.line("");
    }
    if diagnosis.cases.is_empty() && log.failures.is_empty() {
        page.line("Nothing matches: the log shows no step that failed, and no error.");
    } else if !diagnosis.unmatched.is_empty() {
        page.line(if diagnosis.cases.is_empty() {
            "Nothing matches: no finding of the audit explains what failed."
        } else {
            "No finding explains these failures:"
        });
        page.unmatched(&diagnosis.unmatched, outcome);
    }
    if diagnosis.skipped > 0 {
        page.line(&format!(
            "The first {MAX_FAILURES} failures were looked into, and {} more were not.",
            diagnosis.skipped
        ));
    }
    page.0.trim_end().to_owned() + "\n"
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, text: &str) {
        self.0.extend([&escape::line(text), "\n"]);
    }

    fn paragraph(&mut self, text: &str) {
        for line in wrap(text, WIDTH) {
            self.0.extend(["  ", &line, "\n"]);
        }
    }

    fn more(&mut self, total: usize, noun: &str) {
        if total > MOST_LISTED {
            self.paragraph(&format!("And {}.", counted(total - MOST_LISTED, noun)));
        }
    }

    fn cause(&mut self, case: &Case, audited: &Audited) {
        let label = match case.certainty {
            Certainty::Shown => "cause",
            Certainty::Possible => "possible cause",
        };
        for (position, pair) in case.pairs.iter().enumerate().take(MOST_LISTED) {
            let dependent = name_of(audited, pair.dependent.node);
            let title = match (&pair.prerequisite, hazard(audited, pair)) {
                (_, Some(hazard)) if hazard.verdict == Verdict::Other => {
                    format!("{dependent} {}", hazard.explanation.subject)
                }
                (Some(end), _) => format!("{dependent} needs {}", name_of(audited, end.node)),
                (None, _) => dependent,
            };
            if position == 0 {
                self.line(&format!("{label}[{}]: {title}", case.rule.id));
            } else {
                self.line(&format!("and: {title}"));
            }
            self.paragraph(&evidence(case, audited, pair));
        }
        self.more(case.pairs.len(), "more pair");
        let hazards = case.pairs.iter().filter_map(|pair| hazard(audited, pair));
        if let Some(hazard) = hazards.into_iter().find(|it| it.rule.id == case.rule.id) {
            self.paragraph(&hazard.explanation.why);
        }
    }

    fn way_out(&mut self, case: &Case, audited: &Audited, tool: Tool) {
        let steps = way_out::steps(case, tool);
        if steps.is_empty() {
            return;
        }
        self.line("");
        self.line(&match audited.stack.root.as_str() {
            "." => "Getting out, safest first. graph-audit runs none of this.".to_owned(),
            root => format!("Getting out in {root}, safest first. graph-audit runs none of this."),
        });
        for line in &steps {
            self.line(&format!("  {line}"));
        }
        let prerequisites = case.pairs.iter().flat_map(|pair| &pair.prerequisite);
        let nodes: IndexSet<_> = prerequisites.map(|end| end.node).collect();
        for node in nodes.into_iter().map(|node| &audited.stack.graph[node]) {
            if let Some(root) = node.other_root() {
                let (address, root) = (&node.address, &root.name);
                self.paragraph(&format!("Run the commands that name {address} in {root}."));
            }
        }
        if steps.iter().any(|line| line.contains(HIDDEN_KEY)) {
            self.paragraph("Take each KEY from the log, with its quotes.");
        }
    }

    fn prevention(
        &mut self,
        case: &Case,
        audited: &Audited,
        sources: &Sources,
        fix_command: impl Fn(&str) -> String,
    ) {
        self.line("");
        self.line("To prevent it:");
        let keys = case.pairs.iter().flat_map(|pair| &pair.finding);
        let fixes: Vec<&Fix> = keys
            .clone()
            .filter_map(|key| Some(&**audited.fixes.get(key)?))
            .collect();
        let summaries: IndexSet<_> = fixes.iter().map(|fix| &fix.summary).collect();
        for summary in summaries.iter().take(MOST_LISTED) {
            self.paragraph(summary);
        }
        self.more(summaries.len(), "more edit");
        let mut edits: Vec<_> = fixes.iter().flat_map(|fix| fix.edits.clone()).collect();
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        edits.dedup();
        let snippet = fixes.first().and_then(|fix| fix.snippet.as_ref());
        let code = match snippet {
            Some(snippet) if edits.is_empty() => snippet.code.clone(),
            _ => shown_diff(sources, &edits, MOST_LISTED),
        };
        for line in code.lines() {
            self.line(&format!("    {line}"));
        }
        if let Some(key) = keys.clone().next().filter(|_| !edits.is_empty()) {
            let is_unsafe = fixes
                .iter()
                .any(|it| it.applicability == Applicability::Unsafe);
            let flags = if is_unsafe { " --unsafe" } else { "" };
            let command = fix_command(&format!("{}{flags}", key.rule));
            self.paragraph(&format!(
                "`{command}` writes it, unless the finding is ignored."
            ));
        }
        if case.pairs.iter().any(|pair| pair.finding.is_none()) {
            self.paragraph(ORDERED_BY_NOW);
        } else if fixes.is_empty() {
            self.paragraph(
                "The input hides whether the two are ordered. The audit says what is missing.",
            );
        }
    }

    fn unmatched(&mut self, failures: &[Unmatched], outcome: &Outcome) {
        for failure in failures.iter().take(MOST_LISTED) {
            let line = failure.line;
            let block = failure
                .block
                .map(|(index, node)| (&outcome.audited[index], node));
            let mut text = match block.map(|(audited, node)| name_of(audited, node)) {
                Some(name) if failure.has_error => format!("{name} failed (line {line})."),
                Some(name) => format!("{name} began (line {line}) and did not finish."),
                None => format!("What failed at line {line} is not found in the audited input."),
            };
            let rules: Vec<_> = failure
                .rules
                .iter()
                .map(|it| format!("`{}`", it.id))
                .collect();
            if let Some(rule) = failure.rules.first() {
                text += &format!(
                    " Its error is a symptom of {}, so see `graph-audit explain {}`.",
                    listed(&rules, 3),
                    rule.id
                );
            }
            if let Some((audited, _)) = block.filter(|_| !failure.gone.is_empty()) {
                let gone: Vec<_> = failure
                    .gone
                    .iter()
                    .map(|&it| name_of(audited, it))
                    .collect();
                text += &format!(" Already gone by then: {}.", listed(&gone, 5));
            }
            self.paragraph(&text);
        }
        self.more(failures.len(), "more failure");
    }
}

fn name_of(audited: &Audited, node: NodeId) -> String {
    name(&audited.stack.graph[node])
}

fn hazard<'a>(audited: &'a Audited, pair: &Pair) -> Option<&'a Hazard> {
    let key = pair.finding.as_ref()?;
    let mut hazards = audited.judgement.hazards.iter();
    hazards.find(|it| it.dependent == pair.dependent.node && audited.key(it) == *key)
}

/// What the log shows of a pair, in sentences.
fn evidence(case: &Case, audited: &Audited, pair: &Pair) -> String {
    let dependent = name_of(audited, pair.dependent.node);
    let failed = name_of(
        audited,
        pair.blocked.as_ref().unwrap_or(&pair.dependent).node,
    );
    let rule = case.rule.id;
    let mut sentences = Vec::new();
    let is_silent = case.situation == Situation::SilentDestroy;
    if !is_silent || pair.blocked.is_some() {
        sentences.push(match pair.error_line {
            Some(line) if pair.has_symptom => {
                format!("{failed} failed with a symptom of `{rule}` (line {line}).")
            }
            Some(line) => {
                format!("{failed} failed (line {line}), though with no known symptom of `{rule}`.")
            }
            None => format!("{failed} did not finish, and the log has no error for it."),
        });
    }
    if is_silent {
        sentences.push(format!(
            "The deletion of {dependent} reported success, but may have left it behind."
        ));
    }
    if let Some(end) = &pair.prerequisite {
        let prerequisite = name_of(audited, end.node);
        sentences.push(match pair.order {
            Order::Gone(line) => format!("{prerequisite} had already gone (line {line})."),
            Order::BeingDeleted(line) => format!("{prerequisite} was being deleted (line {line})."),
            Order::NotReady(line) => format!("{prerequisite} was not there yet (line {line})."),
            Order::NotShown => format!("The log does not show whether {prerequisite} was there."),
        });
    }
    if let Some(key) = pair.finding.as_ref().filter(|key| key.rule != rule) {
        sentences.push(format!(
            "The audit reports this pair under `{}`, and the same edge orders a destroy.",
            key.rule
        ));
    }
    sentences.join(" ")
}
