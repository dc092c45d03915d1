//! The report for a terminal or a log.

mod finding;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Level, Renderer};
use rustc_hash::FxHashSet;

use self::finding::{Ends, explanation};
use super::evidence::Evidence;
use super::repair::Repair;
use super::wire::{self, Applicability, Group};
use super::{Contents, words};
use crate::Severity;
use crate::base::escape;

/// Prose is wrapped to a fixed width, so that output does not depend on the terminal.
const WIDTH: usize = 100;
/// How many dependents, fixes and undetermined pairs are shown before the rest are counted.
const FEW: usize = 3;
/// The same, for lists of one line each.
const SEVERAL: usize = 10;

const BOLD: Style = Style::new().bold();
const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
const RED: Style = AnsiColor::BrightRed.on_default();
const GREEN: Style = AnsiColor::BrightGreen.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::BrightCyan.on_default();

pub fn write(contents: &Contents, colour: bool) -> String {
    let mut page = Page {
        contents,
        colour,
        out: String::new(),
        shown_fixes: FxHashSet::default(),
    };
    for (group, evidence) in contents.shown().iter().zip(&contents.evidence) {
        page.finding(group, evidence);
    }
    page.undetermined();
    page.gaps();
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

impl Page<'_> {
    fn finding(&mut self, group: &Group, evidence: &Evidence) {
        let level = match group.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let Ends {
            quoted,
            last_line,
            named,
        } = Ends::of(&self.contents.sources, group, evidence);
        let title = level
            .primary_title(escape::line(&group.title))
            .id(group.rule);
        let renderer = if self.colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let is_unquoted = quoted.is_empty();
        self.out
            .extend([&renderer.render(&[title.elements(quoted)]), "\n"]);
        // The renderer could write what follows too, but it pays for every character, and these are
        // most of them.
        let gutter = " ".repeat(last_line.to_string().len());
        if is_unquoted {
            let at = group.dependents[0]
                .location
                .as_ref()
                .map_or_else(|| evidence.input.clone(), ToString::to_string);
            let _ = writeln!(
                self.out,
                "{gutter}{} {}",
                self.paint("-->", GUTTER),
                escape::line(&at)
            );
        }
        let _ = writeln!(self.out, "{gutter} {}", self.paint("|", GUTTER));
        let bullet = format!("{gutter} {} ", self.paint("=", GUTTER));
        for note in named
            .into_iter()
            .chain(explanation(group, self.contents.document.summary.roots > 1))
        {
            let indent = format!("\n{}", " ".repeat(gutter.len() + note.label.len() + 5));
            let _ = writeln!(
                self.out,
                "{bullet}{}: {}",
                self.paint(note.label, BOLD),
                note.lines.join(&indent)
            );
        }
        self.fixes(group, &evidence.repairs);
        self.out.push('\n');
    }

    fn fixes(&mut self, group: &Group, repairs: &[Arc<Repair>]) {
        let known = self.shown_fixes.len();
        for repair in repairs.iter().take(FEW) {
            self.fix(repair);
            self.shown_fixes.insert(Arc::as_ptr(repair));
        }
        if let more @ 1.. = repairs.len().saturating_sub(FEW) {
            self.paragraph(
                "fix",
                CYAN,
                &format!("{more} more like these; --format json has them all."),
            );
        }
        if self.shown_fixes.len() > known {
            for caveat in group.caveats.iter().take(2 * FEW) {
                self.paragraph("note", CYAN, caveat);
            }
        }
    }

    fn fix(&mut self, repair: &Arc<Repair>) {
        let fix = &repair.wire;
        let label = match fix.applicability {
            Applicability::Safe => "fix",
            Applicability::Unsafe => "unsafe fix",
            Applicability::Advice => "advice",
        };
        if self.shown_fixes.contains(&Arc::as_ptr(repair))
            && (!fix.edits.is_empty() || fix.snippet.is_some())
        {
            return self.paragraph(label, CYAN, &format!("{} (Shown above.)", fix.summary));
        }
        self.paragraph(label, CYAN, &fix.summary);
        for line in repair
            .diff(&self.contents.sources)
            .lines()
            .filter(|line| !line.starts_with("--- a/"))
        {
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
                by_gap
                    .entry((&gap.message, &gap.remedy))
                    .or_default()
                    .push(pair);
            }
        }
        for ((hidden, remedy), pairs) in by_gap.iter().take(SEVERAL) {
            let count = words::count(pairs.len(), "pair");
            self.paragraph(
                "undetermined",
                YELLOW,
                &format!("{count} could not be decided, because {hidden}."),
            );
            self.lines(pairs.iter().map(|pair| {
                let at = pair
                    .location
                    .as_ref()
                    .map(|at| format!("{at}: "))
                    .unwrap_or_default();
                let under = words::under(&pair.environments);
                format!("{at}{}{under} [{}]", pair.message, pair.rule)
            }));
            // The list of gaps that follows gives each of its remedies.
            if !self
                .contents
                .document
                .coverage
                .missing
                .iter()
                .any(|missing| missing.remedy == **remedy)
            {
                self.paragraph("help", CYAN, remedy);
            }
            self.out.push('\n');
        }
        if let more @ 1.. = by_gap.values().skip(SEVERAL).map(Vec::len).sum() {
            self.paragraph(
                "undetermined",
                YELLOW,
                &format!(
                    "{}; --format json has them all.",
                    words::count(more, "more pair")
                ),
            );
            self.out.push('\n');
        }
    }

    fn gaps(&mut self) {
        for missing in &self.contents.document.coverage.missing {
            for source in missing.sources.iter().take(SEVERAL) {
                self.paragraph("gap", YELLOW, &source.message);
            }
            if let more @ 1.. = missing.sources.len().saturating_sub(SEVERAL) {
                self.paragraph(
                    "gap",
                    YELLOW,
                    &format!("{more} more like these; --format json has them all"),
                );
            }
            self.paragraph("help", CYAN, &missing.remedy);
            self.out.push('\n');
        }
    }

    fn problems(&mut self, label: &str, style: Style, problems: &[wire::Problem]) {
        for problem in problems {
            let label = self.paint(label, style.bold());
            let _ = writeln!(self.out, "{label}: {}", escape::line(&problem.to_string()));
            if let Some(help) = &problem.help {
                let _ = writeln!(
                    self.out,
                    "  {}: {}",
                    self.paint("help", BOLD),
                    escape::line(help)
                );
            }
        }
        if !problems.is_empty() {
            self.out.push('\n');
        }
    }

    fn summary(&mut self) {
        let summary = &self.contents.document.summary;
        let style = if summary.groups.error > 0 || summary.unread > 0 {
            RED
        } else if summary.groups.warning > 0 || !summary.complete {
            YELLOW
        } else {
            GREEN
        };
        let headline = self.paint(&format!("{}.", summary.headline), style.bold());
        let details: Vec<_> = summary
            .details
            .iter()
            .flat_map(|sentence| wrap(sentence, WIDTH))
            .collect();
        let _ = writeln!(self.out, "{headline}\n{}", details.join("\n"));
        if !self.contents.patch.is_empty() {
            let rerun = &self.contents.rerun;
            let command = escape::line(&rerun.command("fix")).into_owned();
            let _ = writeln!(
                self.out,
                "`{command}` prints the patch; add --write to apply it."
            );
            for condition in rerun.conditions() {
                let _ = writeln!(self.out, "{condition}");
            }
        }
        if let Some(group) = self.contents.shown().first() {
            let _ = writeln!(
                self.out,
                "`graph-audit explain {}` says more about a rule.",
                group.rule
            );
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
        for line in lines.take(FEW) {
            self.indented(&line, Style::new());
        }
        if more > 0 {
            self.indented(&format!("and {more} more"), Style::new());
        }
    }

    fn indented(&mut self, line: &str, style: Style) {
        let indent = if line.trim().is_empty() { "" } else { "    " };
        let _ = writeln!(
            self.out,
            "{indent}{}",
            self.paint(escape::line(line).trim_end(), style)
        );
    }

    fn paint(&self, text: &str, style: Style) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }
}

/// Lines that are safe to print. Code in backticks is not broken, so that it can be copied.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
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
