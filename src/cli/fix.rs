//! The `fix` command.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::arguments::FixArguments;
use super::terminal::{self, say};
use super::{Status, leave_to_exit, progress};
use crate::base::source::Sources;
use crate::finding::{Advice, Applicability, Edit, Fix, Outcome, Remedy, is_undetermined};
use crate::fix::{self, HeldSignals};
use crate::pipeline::Session;
use crate::report::counted;
use crate::{Audit, Error, Severity};

/// How many distinct steps are listed. The audit shows them all.
const LISTED: usize = 10;

const APPLY_FIRST: &str = "Apply the fix before any change that removes these resources: \
    after that, only state orders them.";

const REACHES_ABOVE: &str = "The patch reaches above this directory, which `git apply` refuses: \
    make it from the top of the repository, or use `fix --write`.";

pub fn run(arguments: &FixArguments) -> Result<Status, Error> {
    let mut audit = arguments.scope.audit();
    audit.fix.include_unsafe = arguments.include_unsafe;
    let mut session = Session::open(&audit)?;
    let mut outcome = plan(&session, &audit, &fix::Unaudited::default())?;
    if outcome.read_nothing() {
        return Err(Error::several(outcome.all_unread()));
    }
    let unaudited = fix::Unaudited::of(&outcome, audit.fix);
    let adds_order = adds_order(&outcome);
    if outcome.patch.is_empty() {
        say("Nothing to change.");
    } else if arguments.write {
        write(&session.workspace.sources, &outcome.patch)?;
        let before = open_findings(&outcome, &session).len();
        session.reload(&outcome.patch)?;
        outcome = plan(&session, &audit, &unaudited)?;
        let repaired = before.saturating_sub(open_findings(&outcome, &session).len());
        say(&format!("Repaired {}.", counted(repaired, "pair")));
        if adds_order {
            say(APPLY_FIRST);
        }
        if !outcome.patch.is_empty() {
            say("Left: edits that became possible only now; run the same command again.");
        }
    } else {
        terminal::print(&fix::diff(&session.workspace.sources, &outcome.patch))?;
        say("No file was changed; `--write` writes this patch.");
        if adds_order {
            say(APPLY_FIRST);
        }
    }
    if !unaudited.is_empty() {
        say(fix::NOT_AUDITED);
    }
    tell_what_is_left(&session, &outcome, &audit);
    terminal::errors(&outcome.all_unread());
    let status = Status::of(&outcome, &session, &arguments.scope);
    leave_to_exit((session, outcome));
    Ok(status)
}

/// Whether the patch does more than take out redundant entries, which leaves the order as it is.
fn adds_order(outcome: &Outcome) -> bool {
    let mut removals = FxHashSet::default();
    for audited in &outcome.audited {
        let hazards = audited.judgement.hazards.iter();
        let redundant = hazards.filter(|it| it.remedy == Remedy::Advice(Advice::RemoveEntry));
        let edits = redundant
            .filter_map(|it| audited.fix(it))
            .flat_map(|it| &it.edits);
        removals.extend(edits.map(|it| it.span));
    }
    outcome.patch.iter().any(|it| !removals.contains(&it.span))
}

/// An interrupt takes effect only once the files are all changed or all as they were, and that has
/// been said.
fn write(sources: &Sources, patch: &[Edit]) -> Result<(), Error> {
    let failed = |error: std::io::Error| Error::new(format!("cannot handle interrupts: {error}"));
    let signals = HeldSignals::hold().map_err(failed)?;
    let written = fix::write(sources, patch, || signals.is_interrupted());
    match &written {
        Ok(names) => {
            for name in names {
                say(&format!("Changed {name}"));
            }
        }
        Err(problem) if signals.is_interrupted() => terminal::errors(std::slice::from_ref(problem)),
        Err(_) => {}
    }
    signals.release().map_err(failed)?;
    written?;
    Ok(())
}

fn plan(session: &Session<'_>, audit: &Audit, written: &fix::Unaudited) -> Result<Outcome, Error> {
    progress::showing(&audit.paths, |observer| {
        let mut outcome = session.run(observer)?;
        written.set_aside(&mut outcome);
        session.plan_fixes(&mut outcome);
        Ok(outcome)
    })
}

struct OpenFinding<'a> {
    rule: &'static str,
    fix: &'a Fix,
}

/// The findings that this run is meant to repair.
fn open_findings<'a>(outcome: &'a Outcome, session: &Session<'_>) -> Vec<OpenFinding<'a>> {
    let mut open = Vec::new();
    for audited in &outcome.audited {
        for hazard in &audited.judgement.hazards {
            let is_shown = session.shows_notes() || hazard.severity > Severity::Note;
            if is_shown
                && !is_undetermined(hazard)
                && let Some(fix) = audited.fix(hazard)
            {
                open.push(OpenFinding {
                    rule: hazard.rule.id,
                    fix,
                });
            }
        }
    }
    open
}

/// A patch has no place for what it leaves out.
pub fn tell_what_is_left(session: &Session<'_>, outcome: &Outcome, audit: &Audit) {
    let sources = &session.workspace.sources;
    if outcome
        .patch
        .iter()
        .any(|edit| sources.file(edit.span.file).name.starts_with("../"))
    {
        say(REACHES_ABOVE);
    }
    let open = open_findings(outcome, session);
    let left = |kind| open.iter().filter(move |it| it.fix.applicability == kind);
    if !audit.fix.include_unsafe {
        list(
            "whose only edit is unsafe; `--unsafe` includes it",
            left(Applicability::Unsafe),
        );
    }
    list(
        "to repair by hand; the audit shows how",
        left(Applicability::Advice),
    );
    let undetermined = outcome
        .hazards()
        .filter(|hazard| is_undetermined(hazard))
        .count();
    if undetermined > 0 {
        say(&format!(
            "Left: {} whose order the input hides.",
            counted(undetermined, "pair")
        ));
    }
    terminal::notices(&outcome.all_notices());
    terminal::gaps(outcome.open_gaps());
}

fn list<'a>(why: &str, findings: impl Iterator<Item = &'a OpenFinding<'a>>) {
    let mut steps: BTreeMap<_, usize> = BTreeMap::new();
    for &OpenFinding { rule, fix } in findings {
        *steps.entry((rule, fix.summary.as_str())).or_default() += 1;
    }
    if steps.is_empty() {
        return;
    }
    say(&format!(
        "Left: {} {why}:",
        counted(steps.values().sum(), "pair")
    ));
    for (rule, summary) in steps.keys().take(LISTED) {
        say(&format!("  {rule}: {summary}"));
    }
    if steps.len() > LISTED {
        say(&format!("  and {} more", steps.len() - LISTED));
    }
}
