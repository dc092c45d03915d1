//! The sentences that every format shares.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::wire::{Applicability, End, GapKind, Group, Levels, Race, Summary, Verdict};
use crate::model::{EngineInfo, Node, NodeKind, Phases};

/// `1 root`, `2 roots`, `10,000 roots`.
pub fn count(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        digits(number),
        if number == 1 { "" } else { "s" }
    )
}

pub fn digits(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", digits(number / 1000), number % 1000)
    }
}

/// `a, b and c`, or `a, b and 7 more` past `most` items.
pub fn list<S: Borrow<str>>(items: &[S], most: usize) -> String {
    match items {
        [] => String::new(),
        [only] => only.borrow().to_owned(),
        _ if items.len() > most => format!(
            "{} and {} more",
            items[..most].join(", "),
            digits(items.len() - most)
        ),
        [rest @ .., last] => format!("{} and {}", rest.join(", "), last.borrow()),
    }
}

/// How many of the first items fit in so many lines of a terminal. At least one does.
pub fn fitting<S: Borrow<str>>(items: &[S], lines: usize) -> usize {
    let mut room = lines * 80;
    let fits = |item: &&S| {
        room = room.saturating_sub((**item).borrow().len() + 2);
        room > 0
    };
    items.iter().take_while(fits).count().max(1)
}

/// `3 findings, 7 pairs`. People read findings; JSON, baselines and patches deal in pairs.
pub fn sizes(findings: usize, pairs: usize) -> String {
    format!("{}, {}", count(findings, "finding"), count(pairs, "pair"))
}

pub fn fix_label(applicability: Applicability) -> &'static str {
    match applicability {
        Applicability::Safe => "fix",
        Applicability::Unsafe => "unsafe fix",
        Applicability::Advice => "advice",
    }
}

/// The kind and the name in a subject such as "the namespace `shop`".
pub fn named_in(subject: &str) -> Option<(&str, &str)> {
    let (before, rest) = subject.split_once(" `")?;
    Some((before.rsplit(' ').next()?, rest.split_once('`')?.0))
}

/// The type and name in a Pulumi URN.
pub fn urn_parts(address: &str) -> Option<(&str, &str)> {
    let mut parts = address.strip_prefix("urn:pulumi:")?.splitn(4, "::").skip(2);
    Some((parts.next()?.rsplit('$').next()?, parts.next()?))
}

/// A node as people name it.
pub fn name(node: &Node) -> String {
    match (&node.kind, urn_parts(&node.address)) {
        (NodeKind::ModulePart { part, .. }, _) => format!("{} ({})", node.address, part.label),
        (NodeKind::InOtherRoot(root), _) => format!("{} in {}", node.address, root.name),
        (NodeKind::Provider, Some((kind, name))) => {
            format!("{} provider \"{name}\"", last_segment(kind))
        }
        (_, Some((kind, name))) => format!("{} \"{name}\"", last_segment(kind)),
        (_, None) => node.address.to_string(),
    }
}

pub fn located(end: &End) -> String {
    end.location
        .as_ref()
        .map_or_else(|| end.name.clone(), |at| format!("{} at {at}", end.name))
}

fn last_segment(kind: &str) -> &str {
    kind.rsplit(':').next().unwrap_or(kind)
}

pub fn engine(engine: EngineInfo) -> &'static str {
    engine.name
}

/// The shortest line that names both ends of a finding.
pub fn title(
    first: &str,
    dependents: usize,
    verdict: Verdict,
    subject: &str,
    prerequisite: Option<&str>,
) -> String {
    match prerequisite {
        Some(name) if verdict != Verdict::Other => headline(first, dependents, verdict, name),
        _ => and_name(headline(first, dependents, verdict, subject), prerequisite),
    }
}

/// The line that must stand alone for a pair, so it also says what the prerequisite is.
pub fn message(
    dependent: &str,
    verdict: Verdict,
    subject: &str,
    prerequisite: Option<&str>,
) -> String {
    and_name(headline(dependent, 1, verdict, subject), prerequisite)
}

fn and_name(line: String, prerequisite: Option<&str>) -> String {
    match prerequisite {
        Some(name) if !line.contains(&format!("`{name}`")) => format!("{line} ({name})"),
        _ => line,
    }
}

/// States a finding of `dependents` blocks, of which `first` is one.
fn headline(first: &str, dependents: usize, verdict: Verdict, subject: &str) -> String {
    let who = if dependents > 1 {
        format!("{first} (and {} more)", digits(dependents - 1))
    } else {
        first.to_owned()
    };
    match verdict {
        Verdict::Unordered => format!("{who} does not wait for {subject}"),
        Verdict::Inverted => format!("{who} comes before {subject}"),
        Verdict::Undetermined => format!("{who} may not wait for {subject}"),
        Verdict::Other => format!("{who} {subject}"),
    }
}

/// What the engine does with a pair. `races` has the fate of each dependent, where deletes run in
/// waves.
pub fn ordering(
    engine: EngineInfo,
    verdict: Verdict,
    phases: Phases,
    races: &[Race],
) -> Option<String> {
    let tool = engine.name;
    let when = when(phases);
    let mut text = match verdict {
        Verdict::Unordered if races.is_empty() => {
            format!(
                "No dependency links the two ends, so {tool} may take them in either order {when}."
            )
        }
        Verdict::Unordered => {
            format!("No dependency links the two ends, so their order is left to chance {when}.")
        }
        Verdict::Inverted => {
            format!("They are ordered the wrong way round, so {tool} takes the bad order {when}.")
        }
        Verdict::Undetermined | Verdict::Other => return None,
    };
    if !races.is_empty() {
        text += &format!(" {tool} deletes in waves, deepest first. {}", fates(races));
    }
    Some(text)
}

/// How the dependents fare where deletes run in waves, worst first.
pub fn fates(races: &[Race]) -> String {
    let mut tally = BTreeMap::new();
    for &race in races {
        *tally.entry(race).or_insert(0) += 1;
    }
    let sentence = |(&race, &number)| match tally.len() {
        1 => format!("Here {}", fate(race)),
        _ => format!("For {} of them {}", digits(number), fate(race)),
    };
    tally.iter().map(sentence).collect::<Vec<_>>().join(" ")
}

pub fn when(phases: Phases) -> &'static str {
    match phases {
        Phases::Create => "on create",
        Phases::Destroy => "on destroy",
        Phases::Both => "on create and on destroy",
    }
}

fn fate(race: Race) -> &'static str {
    match race {
        Race::AlwaysLoses => {
            "the prerequisite is in an earlier wave, so every destroy takes the bad order."
        }
        Race::Races => "both are in one wave, so every destroy is a race.",
        Race::SafeByLuck => {
            "the prerequisite happens to be in a later wave, which any new dependency can change."
        }
    }
}

/// How often a group's lines come up, if more than once.
pub fn reach(group: &Group) -> Option<String> {
    if group.roots.len() > 1 {
        Some(format!(
            "The same lines affect {}: {}.",
            count(group.roots.len(), "root"),
            list(&group.roots, fitting(&group.roots, 1))
        ))
    } else {
        (group.pairs > group.dependents.len()).then(|| {
            format!(
                "The same lines run more than once, so this stands for {}.",
                count(group.pairs, "pair")
            )
        })
    }
}

/// The variable files that a finding names, if it has any.
pub fn environments(files: &[Arc<str>]) -> Option<String> {
    (!files.is_empty()).then(|| list(files, fitting(files, 1)))
}

/// What follows the message of an undetermined pair.
pub fn under(files: &[Arc<str>]) -> String {
    environments(files).map_or_else(String::new, |list| format!(" (under {list})"))
}

/// What a gap hides, as a clause.
pub fn gap(kind: GapKind, subject: &str) -> String {
    match kind {
        GapKind::ModuleNotDownloaded => format!("{subject} is not downloaded"),
        GapKind::ChartNotRead => format!("the chart {subject} is not read"),
        GapKind::UnreadFile => format!("{subject} could not be read"),
        GapKind::DirectoryNotRead => format!("the directory {subject} is not read"),
        GapKind::VariableFileNotUsed => format!("the values in {subject} are not used"),
        GapKind::TerragruntUnit => format!("the Terragrunt unit {subject} is not read"),
        GapKind::PulumiProject => format!("the Pulumi project in {subject} is not read"),
        GapKind::CdktfProject => format!("the CDKTF project in {subject} is not read"),
        GapKind::OmittedFromPlan => format!("the plan leaves out {subject}"),
        GapKind::HiddenByState => format!("state does not show {subject}"),
        GapKind::HiddenByPlan => format!("the plan does not show what {subject} refers to"),
        GapKind::OmittedFromPreview => format!("the preview leaves out {subject}"),
        GapKind::ComponentStub => format!("the preview does not show what is inside {subject}"),
        GapKind::UnknownValue if subject.is_empty() => {
            "the input does not show whether the one needs the other".to_owned()
        }
        GapKind::UnknownValue => format!("{subject} could not be worked out"),
    }
}

/// The verdict of a run. One with something unread, undecided or missing never reads as clean.
pub fn verdict(summary: &Summary, gaps: usize) -> String {
    let Levels { error, warning, .. } = summary.groups;
    let found = counts(&[(error, "error"), (warning, "warning")]);
    let new = if summary.since.is_some() || summary.baselined > 0 {
        "new "
    } else {
        ""
    };
    let unread = format!("{} could not be read", count(summary.unread, "file"));
    let pairs = summary.findings.error + summary.findings.warning;
    let sizes = sizes(error + warning, pairs);
    match (found.is_empty(), summary.unread, summary.undetermined) {
        (false, 0, _) => format!("Found {} ({sizes})", list(&found, 2)),
        (false, ..) => format!("Found {} ({sizes}), and {unread}", list(&found, 2)),
        (true, 0, 0) if summary.roots == 0 => "Nothing was audited".to_owned(),
        (true, 0, 0) if gaps > 0 => {
            format!(
                "No {new}hazards in what was read, but the audit has {}",
                count(gaps, "gap")
            )
        }
        (true, 0, 0) => format!("No {new}ordering hazards found"),
        (true, 0, pairs) => format!(
            "No certain {new}hazards, but {} could not be decided",
            count(pairs, "pair")
        ),
        (true, ..) => format!("The audit is incomplete: {unread}"),
    }
}

fn counts(pairs: &[(usize, &str)]) -> Vec<String> {
    pairs
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|&(number, noun)| count(number, noun))
        .collect()
}

/// How much was checked, and what the report leaves out.
pub fn details(summary: &Summary, gaps: usize, show_notes: bool) -> Vec<String> {
    let mut sentences = vec![format!(
        "Checked {} in {} ({}); the graph meets {}.",
        count(summary.resources, "resource"),
        count(summary.roots, "root"),
        count(summary.files, "file"),
        count(summary.needs_met, "ordering need"),
    )];
    let sizes = sizes(summary.groups.note, summary.findings.note);
    let notes = if show_notes {
        format!(" ({sizes}).")
    } else {
        format!(" not shown ({sizes}); --notes shows notes.")
    };
    let (reference, earlier) = summary
        .since
        .as_ref()
        .map_or(("", 0), |since| (&since.reference, since.findings));
    let counted = [
        (summary.groups.note, "note", &*notes),
        (summary.undetermined, "pair", " undetermined."),
        (gaps, "gap", " left open."),
        (summary.suppressed, "pair", " suppressed."),
        (summary.baselined, "pair", " in the baseline."),
        (earlier, "pair", &format!(" already in {reference}.")),
    ];
    let present = counted.iter().filter(|(number, ..)| *number > 0);
    sentences.extend(present.map(|(number, noun, rest)| count(*number, noun) + rest));
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::pulumi::PULUMI;

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(
            [count(1, "root"), count(1_002_003, "root")],
            ["1 root", "1,002,003 roots"]
        );
        assert_eq!(
            [list(&["a", "b", "c"], 3), list(&["a", "b", "c"], 1)],
            ["a, b and c", "a and 2 more"]
        );
    }

    #[test]
    fn a_urn_reads_as_its_type_and_name() {
        let urn = "urn:pulumi:dev::shop::my:index:App$kubernetes:helm.sh/v3:Release::web::eu";
        assert_eq!(
            name(&Node::new(urn, NodeKind::Resource, None)),
            "Release \"web::eu\""
        );
    }

    #[test]
    fn a_run_with_gaps_is_not_called_clean() {
        let clean = Summary {
            roots: 1,
            ..Summary::default()
        };
        assert_eq!(verdict(&clean, 0), "No ordering hazards found");
        assert_eq!(
            verdict(&clean, 2),
            "No hazards in what was read, but the audit has 2 gaps"
        );
        assert_eq!(verdict(&Summary::default(), 0), "Nothing was audited");
        let unread = Summary {
            unread: 1,
            ..Summary::default()
        };
        assert_eq!(
            verdict(&unread, 0),
            "The audit is incomplete: 1 file could not be read"
        );
        let undecided = Summary {
            undetermined: 2,
            ..Summary::default()
        };
        assert_eq!(
            verdict(&undecided, 0),
            "No certain hazards, but 2 pairs could not be decided"
        );
    }

    #[test]
    fn mixed_fates_are_counted_worst_first() {
        let races = [Race::Races, Race::AlwaysLoses, Race::Races];
        let text = ordering(PULUMI, Verdict::Unordered, Phases::Destroy, &races).unwrap();
        assert!(
            text.contains("first. For 1 of them the prerequisite is in an earlier wave"),
            "{text}"
        );
        assert!(
            text.ends_with("For 2 of them both are in one wave, so every destroy is a race."),
            "{text}"
        );
    }
}
