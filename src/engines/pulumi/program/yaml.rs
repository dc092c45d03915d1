//! Pulumi YAML: the entries under `resources`, and their `options`.

use std::ops::Range;

use super::declaration::{Declaration, NamePattern};
use super::layout::line_break;
use super::{Awaited, Reference, Refusal};
use crate::base::source::{SourceFile, Span};
use crate::finding::Edit;
use crate::model::yaml::{self, keys};

pub fn declarations(file: &SourceFile) -> Vec<Declaration> {
    let documents = yaml::documents(&file.text).unwrap_or_default();
    let [document] = &documents[..] else {
        return Vec::new();
    };
    let resources = document.value.get("resources");
    let declaration = |name: String, key: Range<usize>| {
        let resource = resources.get(&name);
        let type_token = resource.get("type").as_str()?;
        let class = match type_token.strip_prefix("pulumi:providers:") {
            Some(_) => "Provider",
            None => type_token.rsplit(':').next()?,
        };
        let line = file.line_of(key.start as u32);
        let logical_name = resource.get("name").as_str().unwrap_or(&name);
        Some(Declaration {
            lines: line..=last_line(file, line),
            header: Span::new(file.id, key),
            call_lines: line..=line,
            class: class.to_owned(),
            name: NamePattern(vec![logical_name.to_owned()]),
            has_options: !resource.get("options").is_null(),
            variable: Some(name),
        })
    };
    let entries = keys(&file.text, &["resources"]).into_iter();
    entries
        .filter_map(|it| declaration(it.name, it.key))
        .collect()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

fn text_of(file: &SourceFile, line: u32) -> &str {
    &file.text[file.line_range(line)]
}

/// The last of the lines that are indented below a key.
fn last_line(file: &SourceFile, key_line: u32) -> u32 {
    let depth = indent(text_of(file, key_line)).len();
    let mut last = key_line;
    for line in key_line + 1.. {
        let text = text_of(file, line);
        if indent(text).len() > depth && !text.trim().is_empty() {
            last = line;
        } else if text.is_empty() || !matches!(text.trim().chars().next(), None | Some('#')) {
            break;
        }
    }
    last
}

/// The order of the entries does not matter: Pulumi sorts them by their references.
pub fn reference(other: &Declaration, awaited: Awaited) -> Result<Reference, Refusal> {
    let is_plain = |key: &String| {
        key.chars()
            .all(|it| it.is_alphanumeric() || "-_".contains(it))
    };
    let variable = other.variable.clone().filter(is_plain);
    Ok(Reference {
        variable: variable.ok_or(Refusal::OutOfScope)?,
        awaited,
        naming: None,
    })
}

/// One entry, which is a YAML document by itself unless it uses an alias.
struct Entry<'a> {
    file: &'a SourceFile,
    range: Range<usize>,
    key: &'a str,
}

impl<'a> Entry<'a> {
    fn new(file: &'a SourceFile, declaration: &'a Declaration) -> Self {
        let [first, last] = [declaration.lines.start(), declaration.lines.end()];
        Self {
            file,
            range: file.line_range(*first).start..file.line_range(*last).end,
            key: declaration.variable.as_deref().unwrap_or_default(),
        }
    }

    fn text(&self) -> &'a str {
        &self.file.text[self.range.clone()]
    }

    /// The keys of the map at a path below the entry, each with its line. `None` unless it is a map
    /// in block style that no other entry shares.
    fn block(&self, path: &[&str]) -> Option<Vec<(String, u32)>> {
        let found = keys(self.text(), &[&[self.key], path].concat()).into_iter();
        let with_line = found.map(|it| {
            let start = self.range.start + it.key.start;
            let line = self.file.line_of(start as u32);
            let starts_line =
                self.file.line_range(line).start + indent(text_of(self.file, line)).len() == start;
            (starts_line && it.name != "<<").then_some((it.name, line))
        });
        with_line
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty())
    }

    /// What follows a key on its line, without a comment.
    fn after_key(&self, line: u32) -> &'a str {
        let (_, rest) = text_of(self.file, line).split_once(':').unwrap_or_default();
        rest.split(" #").next().unwrap_or_default().trim()
    }

    fn insert_lines(&self, after: u32, lines: impl Iterator<Item = String>) -> Edit {
        let (at, line_break) = (self.file.line_range(after).end, line_break(&self.file.text));
        let start = if self.file.text[..at].ends_with('\n') {
            ""
        } else {
            line_break
        };
        Edit {
            span: Span::new(self.file.id, at..at),
            text: lines.fold(start.to_owned(), |text, line| text + &line + line_break),
        }
    }
}

pub fn names(file: &SourceFile, waiter: &Declaration, reference: &Reference) -> bool {
    let entry = Entry::new(file, waiter);
    let wanted = format!("${{{}}}", reference.variable);
    let documents = yaml::documents(entry.text()).unwrap_or_default();
    let lists = documents
        .iter()
        .map(|it| it.value.get(entry.key).get("options").get("dependsOn"));
    lists
        .flat_map(|list| list.items())
        .any(|it| it.as_str() == Some(&wanted))
}

pub fn edits(
    file: &SourceFile,
    waiter: &Declaration,
    references: &[&Reference],
) -> Option<Vec<Edit>> {
    let entry = Entry::new(file, waiter);
    yaml::documents(entry.text()).ok()?;
    let line_of =
        |keys: &[(String, u32)], name: &str| keys.iter().find(|it| it.0 == name).map(|it| it.1);
    let indent_of = |line: u32| indent(text_of(file, line));
    let items = |indent: String| {
        references
            .iter()
            .map(move |it| format!("{indent}- ${{{}}}", it.variable))
    };

    let key_line = *waiter.lines.start();
    let fields = entry
        .block(&[])
        .filter(|_| entry.after_key(key_line).is_empty())?;
    let margin = indent_of(fields[0].1);
    let step = margin.get(indent_of(key_line).len()..)?;
    let Some(options_line) = line_of(&fields, "options") else {
        let start = [
            format!("{margin}options:"),
            format!("{margin}{step}dependsOn:"),
        ];
        let lines = start
            .into_iter()
            .chain(items(format!("{margin}{step}{step}")));
        return Some(vec![entry.insert_lines(*waiter.lines.end(), lines)]);
    };
    let options = entry
        .block(&["options"])
        .filter(|_| entry.after_key(options_line).is_empty())?;
    let margin = indent_of(options[0].1);
    let Some(list_line) = line_of(&options, "dependsOn") else {
        let lines =
            std::iter::once(format!("{margin}dependsOn:")).chain(items(format!("{margin}{step}")));
        return Some(vec![
            entry.insert_lines(last_line(file, options_line), lines),
        ]);
    };
    let flow = entry.after_key(list_line);
    if flow.is_empty() {
        let is_item = |&line: &u32| text_of(file, line).trim_start().starts_with("- ");
        let is_comment = |&line: &u32| text_of(file, line).trim_start().starts_with('#');
        let last = (list_line + 1..)
            .take_while(|it| is_item(it) || is_comment(it))
            .filter(is_item)
            .last()?;
        return Some(vec![
            entry.insert_lines(last, items(indent_of(last).to_owned())),
        ]);
    }
    let inside = flow.strip_prefix('[')?.strip_suffix(']')?.trim_end();
    let at =
        file.line_range(list_line).start + text_of(file, list_line).find('[')? + 1 + inside.len();
    let quoted: Vec<_> = references
        .iter()
        .map(|it| format!("\"${{{}}}\"", it.variable))
        .collect();
    let comma = if inside.is_empty() || inside.ends_with(',') {
        ""
    } else {
        ", "
    };
    Some(vec![Edit {
        span: Span::new(file.id, at..at),
        text: format!("{comma}{}", quoted.join(", ")),
    }])
}

/// Whether the edited text parses, and leaves the inputs of every resource as they were.
pub fn accepts(old: &str, new: &str) -> bool {
    let inputs = |text| {
        let documents = yaml::documents(text).ok()?;
        let resources = documents.first()?.value.get("resources").entries().iter();
        let inputs = resources.map(|(name, it)| (name.clone(), it.get("properties").clone()));
        Some(inputs.collect::<Vec<_>>())
    };
    inputs(new).is_some_and(|new| inputs(old) == Some(new))
}
