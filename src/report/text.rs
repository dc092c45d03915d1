//! The report for a terminal or a log.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::repair::Repair;
use super::wire::{self, Applicability, End, GapKind, Group, Verdict};
use super::words::{self, located};
use super::{Contents, escape};
use crate::Severity;
use crate::model::NodeId;

/// Prose is wrapped to a fixed width, so that output does not depend on the terminal.
const WIDTH: usize = 100;
/// How many dependents, fixes and undetermined pairs are shown before the rest are counted.
const FEW: usize = 3;
/// The same, for lists of one line each.
const SEVERAL: usize = 10;

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::BrightRed.on_default();
const GREEN: Style = AnsiColor::BrightGreen.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::BrightCyan.on_default();

pub fn write(contents: &Contents, colour: bool) -> String {
    let mut page = Page { contents, colour, out: String::new(), shown_fixes: FxHashSet::default() };
    for (group, evidence) in contents.shown().iter().zip(&contents.evidence) {
        page.finding(group, evidence);
    }
    page.undetermined();
    page.modules_not_downloaded();
    page.problems("notice", CYAN, &contents.document.notices);
    page.problems("unread", RED, &contents.document.unread);
    page.summary();
    page.out
}

struct Page<'a> {
    contents: &'a Contents,
    colour: bool,
    out: String,
    shown_fixes: FxHashSet<*const Repair>,
}

impl<'a> Page<'a> {
    fn finding(&mut self, group: &'a Group, evidence: &Evidence) {
        let level = match group.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(escape::line(&group.title)).id(group.rule);
        let report = [title.elements(self.ends(group, evidence)).elements(self.explanation(group))];
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() };
        self.out.extend([&renderer.render(&report), "\n"]);
        for repair in evidence.repairs.iter().take(FEW) {
            self.fix(repair);
        }
        if let more @ 1.. = evidence.repairs.len().saturating_sub(FEW) {
            self.paragraph("fix", CYAN, &format!("{more} more like these; --format json has them all."));
        }
        let known = self.shown_fixes.len();
        self.shown_fixes.extend(evidence.repairs.iter().take(FEW).map(Arc::as_ptr));
        if self.shown_fixes.len() > known {
            group.caveats.iter().take(2 * FEW).for_each(|caveat| self.paragraph("note", CYAN, caveat));
        }
        self.out.push('\n');
    }

    /// Labelled source for the ends that can be quoted, then a line for each of the others.
    fn ends(&self, group: &'a Group, evidence: &Evidence) -> Vec<Element<'a>> {
        let (mut quoted, mut named) = (Vec::new(), Vec::new());
        let mut show = |end: &'a End, node: NodeId, kind: AnnotationKind, role, label: String| match (
            evidence.quote(&self.contents.sources, node),
            &end.location,
        ) {
            (Some(quote), Some(at)) => {
                let label = kind.span(quote.header).label(escape::line(&label).into_owned());
                let snippet = Snippet::source(quote.text).line_start(at.line as usize);
                quoted.push(snippet.path(escape::line(&at.path)).annotation(label).into());
            }
            _ => named.push(note(role, &located(end))),
        };
        for (end, (node, _)) in group.dependents.iter().zip(&evidence.dependents).take(FEW) {
            let (role, label) = match group.verdict {
                Verdict::Unordered => ("dependent", format!("{} does not wait", end.name)),
                Verdict::Inverted => ("dependent", format!("{} comes first", end.name)),
                Verdict::Undetermined | Verdict::Other => ("about", end.name.clone()),
            };
            show(end, *node, AnnotationKind::Primary, role, label);
        }
        if let Some((end, node)) = group.prerequisite.as_ref().zip(evidence.hazard.prerequisite) {
            let label = match group.verdict {
                Verdict::Unordered => format!("for {}", end.name),
                Verdict::Inverted => format!("but needs {}", end.name),
                Verdict::Undetermined | Verdict::Other => format!("needs {}", end.name),
            };
            show(end, node, AnnotationKind::Context, "prerequisite", label);
        }
        if quoted.is_empty() {
            quoted.push(origin(group.dependents[0].location.as_ref(), &evidence.input).into());
        }
        quoted.into_iter().chain(named).collect()
    }

    fn explanation(&self, group: &Group) -> Vec<Element<'static>> {
        let names = |ends: &[End]| words::list(&ends.iter().map(|end| end.name.as_str()).collect::<Vec<_>>(), FEW);
        let only_root = group.roots.first().filter(|_| self.contents.document.summary.roots > 1);
        let mut notes = vec![
            ("also", names(group.dependents.get(FEW..).unwrap_or_default())),
            ("or any of", names(&group.alternatives)),
            ("root", words::reach(group).or(only_root.map(ToString::to_string)).unwrap_or_default()),
            ("why", group.why.clone()),
            ("order", group.ordering.clone().unwrap_or_default()),
            ("effect", group.consequence.clone()),
        ];
        notes.retain(|(_, text)| !text.is_empty());
        let mut elements: Vec<_> = notes.iter().map(|(label, text)| note(label, text)).collect();
        elements.extend(group.error_text.iter().map(|text| verbatim("you would see", escape::lines(text))));
        elements.extend(trail(group));
        for cause in group.causes.iter().take(FEW) {
            let at = cause.location.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
            elements.push(note("cause", &format!("{}{at}", cause.message)));
        }
        elements.extend(group.remarks.iter().map(|remark| note("note", remark)));
        elements
    }

    fn fix(&mut self, repair: &Arc<Repair>) {
        let fix = &repair.wire;
        let label = match fix.applicability {
            Applicability::Safe => "fix",
            Applicability::Unsafe => "unsafe fix",
            Applicability::Advice => "advice",
        };
        if self.shown_fixes.contains(&Arc::as_ptr(repair)) && (!fix.edits.is_empty() || fix.snippet.is_some()) {
            return self.paragraph(label, CYAN, &format!("{} (Shown above.)", fix.summary));
        }
        self.paragraph(label, CYAN, &fix.summary);
        for line in repair.diff(&self.contents.sources).lines().filter(|line| !line.starts_with("--- a/")) {
            match (line.strip_prefix("+++ b/"), line.as_bytes().first()) {
                (Some(path), _) => self.indented(path, BOLD),
                (_, Some(b'+')) => self.indented(line, GREEN),
                (_, Some(b'-')) => self.indented(line, RED),
                _ => self.indented(line, Style::new()),
            }
        }
        self.code(fix.snippet.as_ref());
        if let Some(alternative) = &fix.alternative {
            self.paragraph("other fix", CYAN, &alternative.summary);
            self.code(Some(&alternative.snippet));
        }
    }

    fn code(&mut self, snippet: Option<&wire::Snippet>) {
        for line in snippet.iter().flat_map(|snippet| snippet.code.lines()) {
            self.indented(line, GREEN);
        }
    }

    fn undetermined(&mut self) {
        let mut by_gap: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pair in &self.contents.document.undetermined {
            if let Some(gap) = &pair.gap {
                by_gap.entry((&gap.message, &gap.remedy)).or_default().push(pair);
            }
        }
        for ((hidden, remedy), pairs) in by_gap.iter().take(SEVERAL) {
            let count = words::count(pairs.len(), "pair");
            self.paragraph("undetermined", YELLOW, &format!("{count} could not be decided, because {hidden}."));
            self.lines(pairs.iter().map(|pair| {
                let at = pair.location.as_ref().map(|at| format!("{at}: ")).unwrap_or_default();
                format!("{at}{} [{}]", pair.message, pair.rule)
            }));
            self.paragraph("help", CYAN, remedy);
            self.out.push('\n');
        }
        if let more @ 1.. = by_gap.values().skip(SEVERAL).map(Vec::len).sum() {
            self.paragraph(
                "undetermined",
                YELLOW,
                &format!("{}; --format json has them all.", words::count(more, "more pair")),
            );
            self.out.push('\n');
        }
    }

    fn modules_not_downloaded(&mut self) {
        let gaps = &self.contents.document.gaps;
        let absent: Vec<_> = gaps.iter().filter(|gap| gap.kind == GapKind::ModuleNotDownloaded).collect();
        let Some(first) = absent.first() else { return };
        let mut names: Vec<_> = absent.iter().map(|gap| gap.subject.as_str()).collect();
        names.dedup();
        self.paragraph("not downloaded", CYAN, &format!("{}. {}", words::list(&names, SEVERAL), first.remedy));
        self.out.push('\n');
    }

    fn problems(&mut self, label: &str, style: Style, problems: &[wire::Problem]) {
        for problem in problems {
            let label = self.paint(label, style.bold());
            let _ = writeln!(self.out, "{label}: {}", escape::line(&problem.to_string()));
            if let Some(help) = &problem.help {
                let _ = writeln!(self.out, "  {}: {}", self.paint("help", BOLD), escape::line(help));
            }
        }
        if !problems.is_empty() {
            self.out.push('\n');
        }
    }

    fn summary(&mut self) {
        let summary = &self.contents.document.summary;
        let style = match (summary.groups.error + summary.unread, summary.groups.warning + summary.undetermined) {
            (0, 0) => GREEN,
            (0, _) => YELLOW,
            _ => RED,
        };
        let headline = self.paint(&format!("{}.", summary.headline), style.bold());
        let _ = writeln!(self.out, "{headline}\n{}", wrap(&summary.details.join(" "), WIDTH).join("\n"));
        if !self.contents.patch.is_empty() {
            self.out.push_str("`graph-audit fix` prints the patch, and `graph-audit fix --write` applies it.\n");
        }
        if let Some(group) = self.contents.shown().first() {
            let _ = writeln!(self.out, "`graph-audit explain {}` says more about a rule.", group.rule);
        }
    }

    /// `label: text`, with later lines under the first.
    fn paragraph(&mut self, label: &str, style: Style, text: &str) {
        let indent = format!("\n{}", " ".repeat(label.len() + 2));
        let text = wrap(text, WIDTH - indent.len()).join(&indent);
        let _ = writeln!(self.out, "{}: {text}", self.paint(label, style.bold()));
    }

    fn lines(&mut self, lines: impl ExactSizeIterator<Item = String>) {
        let more = lines.len().saturating_sub(FEW);
        for line in lines.take(FEW).chain((more > 0).then(|| format!("and {more} more"))) {
            self.indented(&line, Style::new());
        }
    }

    fn indented(&mut self, line: &str, style: Style) {
        let indent = if line.trim().is_empty() { "" } else { "    " };
        let _ = writeln!(self.out, "{indent}{}", self.paint(escape::line(line).trim_end(), style));
    }

    fn paint(&self, text: &str, style: Style) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

/// Where a finding is that has nothing to quote.
fn origin(location: Option<&wire::Location>, input: &str) -> Origin<'static> {
    let origin = Origin::path(escape::line(location.map_or(input, |at| &at.path)).into_owned());
    location.into_iter().fold(origin, |origin, at| origin.line(at.line as usize))
}

/// A cycle hop by hop, or the provider through which a pair is ordered.
fn trail(group: &Group) -> Option<Element<'static>> {
    let first = group.trail.first()?;
    if group.trail.len() == 1 && first.address != group.dependents[0].address {
        return Some(note("through", &located(first)));
    }
    let mut hops: Vec<_> = group.trail.iter().take(3 * SEVERAL).map(located).collect();
    if let more @ 1.. = group.trail.len() - hops.len() {
        hops.push(format!("{more} more, of which the last"));
    }
    hops.push(first.name.clone());
    let hops: Vec<_> = hops.iter().map(|hop| escape::line(hop)).collect();
    Some(verbatim("cycle", hops.join("\nwaits for ")))
}

fn note(label: &'static str, text: &str) -> Element<'static> {
    // The renderer puts a gutter and the label in front.
    verbatim(label, wrap(text, WIDTH - label.len() - 8).join("\n"))
}

fn verbatim(label: &'static str, text: String) -> Element<'static> {
    Level::NOTE.with_name(label).message(text).into()
}

/// Lines that are safe to print. Code in backticks is not broken, so that it can be copied.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut in_code = false;
    let text = escape::line(text);
    let words = text.split(|character| {
        in_code ^= character == '`';
        character == ' ' && !in_code
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => line.extend([" ", word]),
            _ => lines.push(escape::line(word).into_owned()),
        }
    }
    lines
}
