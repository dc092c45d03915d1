//! Renders a Helm template far enough to see which objects it holds.
//!
//! It follows `if`, `with` and `range` over values, and fills in values and the release's name and namespace.
//! Any other action becomes an unknown.

use super::helm::Install;
use super::view::View;
use crate::model::{Symbols, Value};

/// A key that marks a document which is only there under a condition that could not be worked out.
pub const CONDITIONAL: &str = "conditional";

struct Branch {
    /// Whether the text now being read is rendered. `None` if that is not known.
    active: Option<bool>,
    /// An earlier branch was rendered.
    done: bool,
}

struct Renderer<'a> {
    install: &'a Install<'a>,
    symbols: &'a Symbols,
    branches: Vec<Branch>,
    output: String,
}

pub fn render<'a>(template: &str, install: &'a Install<'a>, symbols: &'a Symbols) -> String {
    let mut renderer = Renderer { install, symbols, branches: Vec::new(), output: String::from("\n") };
    let mut rest = template;
    while let Some((text, after)) = rest.split_once("{{") {
        let is_comment = after.trim_start_matches(['-', ' ']).starts_with("/*");
        let after = if is_comment { after.split_once("*/").map_or("", |(_, after)| after) } else { after };
        let (action, after) = after.split_once("}}").unwrap_or((after, ""));
        renderer.text(text);
        if !is_comment {
            renderer.action(action.trim_matches('-').trim());
        }
        rest = after;
    }
    renderer.text(rest);
    renderer.output
}

impl<'a> Renderer<'a> {
    fn is_skipping(&self) -> bool {
        self.branches.iter().any(|branch| branch.active == Some(false))
    }

    fn text(&mut self, text: &str) {
        if self.is_skipping() {
            return;
        }
        if self.branches.iter().any(|branch| branch.active.is_none()) {
            self.output.push_str(&text.replace("\nkind:", &format!("\n{CONDITIONAL}: true\nkind:")));
        } else {
            self.output.push_str(text);
        }
    }

    fn action(&mut self, action: &str) {
        let (word, rest) = action.split_once(char::is_whitespace).unwrap_or((action, ""));
        match word {
            "if" | "with" | "range" => {
                let active = self.condition(rest.rsplit(":=").next().unwrap_or(rest));
                self.branches.push(Branch { active, done: active != Some(false) });
            }
            "define" | "block" => self.branches.push(Branch { active: Some(false), done: true }),
            "else" => {
                let holds = rest.trim().strip_prefix("if").map_or(Some(true), |condition| self.condition(condition));
                if let Some(branch) = self.branches.last_mut() {
                    branch.active = if branch.done { Some(false) } else { holds };
                    branch.done |= holds != Some(false);
                }
            }
            "end" => drop(self.branches.pop()),
            _ if self.is_skipping() => {}
            _ => self.interpolate(action),
        }
    }

    /// An action that starts a line or indents its result yields whole lines, which are left out.
    fn interpolate(&mut self, action: &str) {
        let starts_line = self.output.trim_end_matches([' ', '\t']).ends_with('\n');
        if !(starts_line || action.contains("indent") || action.contains(":=")) {
            let unknown = || self.symbols.derive("template", vec![Value::text(action), self.install.name.clone()]);
            let text = self.pipeline(action).and_then(|view| view.name()).or_else(|| unknown().to_name());
            let text = text.unwrap_or_default();
            let quote = if action.ends_with("quote") { "'" } else { "" };
            self.output.extend([quote, text.raw().lines().next().unwrap_or_default(), quote]);
        }
    }

    fn pipeline(&self, pipeline: &str) -> Option<View<'a>> {
        let mut stages = pipeline.split('|').map(str::trim);
        let mut view = self.operand(stages.next()?)?;
        for stage in stages {
            match stage.split_once(' ') {
                Some(("default", fallback)) if !view.is_set() => view = self.operand(fallback)?,
                Some(("default", _)) => {}
                _ if ["quote", "squote", "toString"].contains(&stage) => {}
                _ => return None,
            }
        }
        Some(view)
    }

    fn operand(&self, operand: &str) -> Option<View<'a>> {
        let value = match operand.trim().trim_start_matches('$') {
            ".Release.Name" => self.install.name.clone(),
            ".Release.Namespace" => self.install.namespace.clone(),
            literal if literal.starts_with('"') => Value::text(literal.trim_matches('"')),
            path => {
                let view = self.install.values.at(path.strip_prefix(".Values.").filter(|path| !path.contains(' '))?);
                return Some(view).filter(|_| !self.install.values.partial);
            }
        };
        Some(View::new(value, self.symbols))
    }

    /// Decides one operand, or `not`, `and`, `or`, `eq` or `ne` over plain operands.
    fn condition(&self, condition: &str) -> Option<bool> {
        let plain = condition.split('(').next().unwrap_or_default();
        let is_whole = plain.len() == condition.len();
        let words: Vec<_> = plain.split_whitespace().collect();
        let truth = |word: &&str| self.operand(word)?.truth();
        match words.as_slice() {
            [function @ ("and" | "or"), operands @ ..] => {
                let decisive = *function == "or";
                let truths: Vec<_> = operands.iter().map(truth).collect();
                let is_known = is_whole && truths.iter().all(Option::is_some);
                if truths.contains(&Some(decisive)) { Some(decisive) } else { is_known.then_some(!decisive) }
            }
            _ if !is_whole => None,
            [operand] => truth(operand),
            ["not", operand] => truth(operand).map(|truth| !truth),
            [function @ ("eq" | "ne"), a, b] => {
                Some((self.operand(a)?.text()? == self.operand(b)?.text()?) == (*function == "eq"))
            }
            _ => None,
        }
    }
}
