//! How the text report prints a bundle of findings, and their fix.

use std::fmt::Write;

use annotate_snippets::renderer::Style;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{BOLD, CYAN, GREEN, GUTTER, Page, RED, WIDTH, wrap};
use crate::Severity;
use crate::base::escape;
use crate::base::excerpt::Quote;
use crate::report::digest::{Bundle, Fact, Member, ShownFix};
use crate::report::wire::{self, Group};

impl Page<'_> {
    /// Only the first finding has a snippet. The others give their place and name in one line.
    pub(super) fn bundle(&mut self, bundle: &Bundle) {
        let contents = self.contents;
        let mut quote = contents.evidence[bundle.members[0].index].focus(&contents.sources);
        let digits = quote.as_ref().map_or(1, |it| it.line.to_string().len());
        let gutter = " ".repeat(digits);
        for member in &bundle.members {
            self.finding(member, quote.take(), &gutter);
        }
        for fix in &bundle.fixes {
            self.fix(fix);
        }
        self.facts(&bundle.facts);
        self.out.push('\n');
    }

    fn finding(&mut self, member: &Member, quote: Option<Quote>, gutter: &str) {
        let group = &self.contents.shown()[member.index];
        let location = group.dependents[0].location.as_ref();
        let snippet = quote.zip(location).map(|(quote, at)| {
            Snippet::source(quote.text)
                .line_start(quote.line as usize)
                .path(escape::line(&at.path))
                .annotation(AnnotationKind::Primary.span(quote.marked))
        });
        let is_quoted = snippet.is_some();
        let title = level(group).primary_title(escape::line(&group.title));
        let renderer = if self.colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let head = renderer.render(&[title.id(group.rule).elements(snippet)]);
        self.out.extend([&head, "\n"]);
        // The renderer could write what follows too, but it pays for every character, and these are
        // most of them.
        if !is_quoted {
            let evidence = &self.contents.evidence[member.index];
            let at = match (location, evidence.naming_argument(&self.contents.sources)) {
                (Some(at), Some(name)) => {
                    format!("{}:{}: {}", at.path, name.line, name.text.trim())
                }
                (Some(at), None) => at.to_string(),
                (None, _) => evidence.input.clone(),
            };
            let arrow = self.paint("-->", GUTTER);
            let _ = writeln!(self.out, "{gutter}{arrow} {}", escape::line(&at));
        }
        let bullet = format!("{gutter} {} ", self.paint("=", GUTTER));
        for fact in &member.facts {
            let indent = gutter.len() + fact.label.len() + 5;
            let text = lines(fact, WIDTH - indent).join(&format!("\n{}", " ".repeat(indent)));
            let label = self.paint(&fact.label, BOLD);
            let _ = writeln!(self.out, "{bullet}{label}: {text}");
        }
    }

    fn fix(&mut self, ShownFix { label, fix, diff }: &ShownFix) {
        self.paragraph(label, CYAN, &fix.summary);
        for hunk in &diff.hunks {
            self.indented(&format!("{}:{}", hunk.path, hunk.line), BOLD);
            // A blank line is not worth one of the report's.
            for line in hunk.lines.iter().filter(|line| line.trim_end().len() > 1) {
                let style = match line.as_bytes()[0] {
                    b'+' => GREEN,
                    b'-' => RED,
                    _ => Style::new(),
                };
                self.indented(line, style);
            }
        }
        if let Some(rest) = &diff.rest {
            self.indented(rest, Style::new());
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

    /// At the margin, as paragraphs.
    pub(super) fn facts(&mut self, facts: &[Fact]) {
        for fact in facts {
            self.paragraph(&fact.label, CYAN, &fact.lines.join(" "));
        }
    }
}

fn level(group: &Group) -> Level<'static> {
    match group.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    }
}

/// Lines that are safe to print.
fn lines(fact: &Fact, width: usize) -> Vec<String> {
    let lines = fact.lines.iter();
    if fact.is_prose {
        lines.flat_map(|text| wrap(text, width)).collect()
    } else {
        lines.map(|line| escape::line(line).into_owned()).collect()
    }
}
