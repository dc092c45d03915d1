//! The report for a terminal or a log.

mod finding;

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};

use super::digest::Digest;
use super::{Contents, rerun, tally, wire, words};
use crate::base::escape;

/// Prose is wrapped to a fixed width, so that output does not depend on the terminal.
const WIDTH: usize = 100;
/// The later lines of a paragraph start no further in, however long its label.
const DEEPEST_INDENT: usize = 14;
/// How many undetermined pairs are shown before the rest are counted.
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
    };
    let digest = Digest::of(contents);
    for bundle in &digest.bundles {
        page.bundle(bundle);
    }
    page.undetermined();
    page.gaps();
    page.problems("notice", CYAN, &contents.document.notices);
    page.problems("unread", RED, &contents.document.unread);
    if !digest.closing.is_empty() {
        page.facts(&digest.closing);
        page.out.push('\n');
    }
    page.summary();
    page.commands();
    page.table();
    page.out
}

struct Page<'a> {
    contents: &'a Contents,
    colour: bool,
    out: String,
}

impl Page<'_> {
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
            self.paragraph("help", CYAN, &missing.help);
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
    }

    fn commands(&mut self) {
        let commands = rerun::commands(self.contents);
        for command in &commands.list {
            let text = escape::line(&command.text);
            let _ = writeln!(self.out, "`{text}` {}.", command.purpose);
        }
        for condition in commands.conditions {
            let _ = writeln!(self.out, "{condition}");
        }
        if let Some(group) = self.contents.shown().first() {
            let _ = writeln!(
                self.out,
                "`graph-audit explain {}` says more about a rule.",
                group.rule
            );
        }
    }

    /// The root comes last, so that a long one pushes no column aside.
    fn table(&mut self) {
        let rows = tally::rows(self.contents);
        let Some(width) = rows.iter().map(|row| row.rule.len()).max() else {
            return;
        };
        let width = width.max("rule".len());
        let head = format!("{:width$}  findings  pairs  root", "rule");
        let _ = writeln!(self.out, "\n{}", self.paint(&head, BOLD));
        for row in rows {
            let root = escape::line(&row.root);
            let _ = writeln!(
                self.out,
                "{:width$}  {:>8}  {:>5}  {root}",
                row.rule, row.findings, row.pairs
            );
        }
    }

    /// `label: text`, with later lines under the first.
    fn paragraph(&mut self, label: &str, style: Style, text: &str) {
        let indent = format!("\n{}", " ".repeat((label.len() + 2).min(DEEPEST_INDENT)));
        let text = wrap(text, WIDTH - label.len() - 3).join(&indent);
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
