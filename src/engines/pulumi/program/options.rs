//! Adds dependencies to the options of a call in TypeScript, JavaScript or Python.
//!
//! Options that are written out get the new entries. Any others are wrapped in the SDK's own merge,
//! which keeps what they hold.

use super::layout::{append, line_break};
use super::script::{Script, class_of, keyword};
use super::tree::Node;
use super::{Awaited, Language, Reference};
use crate::finding::Edit;

const SDK: &str = "@pulumi/pulumi";
const SPREADS: [&str; 3] = ["spread_element", "list_splat", "dictionary_splat"];

/// The options of a call.
enum Given<'a> {
    None,
    Some(Node<'a>),
    /// They may be in an argument that is not written out.
    Unclear,
}

pub fn are_given(arguments: Node<'_>, language: Language) -> bool {
    matches!(given(arguments, language), Given::Some(_))
}

fn given(arguments: Node<'_>, language: Language) -> Given<'_> {
    if let Some(options) = keyword(arguments, "opts") {
        return Given::Some(options);
    }
    if arguments.children().any(|it| SPREADS.contains(&it.kind())) {
        return Given::Unclear;
    }
    if language != Language::Python {
        return arguments.children().nth(2).map_or(Given::None, Given::Some);
    }
    // Python takes the options or the inputs in second place.
    let positional = arguments
        .children()
        .filter(|it| it.kind() != "keyword_argument")
        .skip(1);
    if let Some(options) = positional
        .clone()
        .find(|it| class_of(*it) == Some("ResourceOptions"))
    {
        return Given::Some(options);
    }
    let is_input = |it: Node<'_>| {
        let class = class_of(it).unwrap_or_default();
        matches!(it.kind(), "string" | "dictionary")
            || class.ends_with("Args")
            || class.ends_with("ChartOpts")
    };
    match positional.collect::<Vec<_>>()[..] {
        [inputs, options] if class_of(inputs).is_some() && is_input(inputs) => Given::Some(options),
        ref all if all.iter().copied().all(is_input) => Given::None,
        _ => Given::Unclear,
    }
}

/// Whether the call's own text names a dependency already.
pub fn names(script: &Script, waiter: usize, reference: &Reference) -> bool {
    let arguments = script.call(waiter).field("arguments");
    let Some(Given::Some(options)) = arguments.map(|it| given(it, script.language)) else {
        return false;
    };
    let wanted = match reference.awaited {
        Awaited::Itself => reference.variable.clone(),
        late => script.language.dependency(&reference.variable, late),
    };
    let entries = options.descendants().filter(|it| is_depends_on(*it));
    let mut values = entries
        .filter_map(|it| it.field("value"))
        .flat_map(Node::descendants);
    values.any(|it| it.text() == wanted && it.role() != "object")
}

fn is_depends_on(entry: Node<'_>) -> bool {
    let key = match entry.kind() {
        "pair" => entry.field("key"),
        "keyword_argument" => entry.field("name"),
        _ => None,
    };
    key.is_some_and(|key| {
        matches!(
            key.text().trim_matches(['"', '\'']),
            "dependsOn" | "depends_on"
        )
    })
}

/// `None` if the options cannot be told from the other arguments.
pub fn edits(script: &Script, waiter: usize, references: &[&Reference]) -> Option<Vec<Edit>> {
    if script.is_of_own_class(waiter) {
        return None;
    }
    let call = script.call(waiter);
    let arguments = call.field("arguments")?;
    let (plain, late): (Vec<&Reference>, Vec<&Reference>) = references
        .iter()
        .partition(|it| it.awaited == Awaited::Itself);
    let plain: Vec<_> = plain.iter().map(|it| it.variable.as_str()).collect();
    let plain = plain.join(", ");
    // Each is a whole value of the option: one list, and one output for each older component.
    let list = (!plain.is_empty()).then(|| format!("[{plain}]"));
    let outputs = late
        .iter()
        .map(|it| script.language.dependency(&it.variable, it.awaited));
    let values: Vec<_> = list.into_iter().chain(outputs).collect();
    let (first, others) = values.split_first()?;

    let mut writer = Writer {
        script,
        call,
        edits: Vec::new(),
        import: None,
    };
    match given(arguments, script.language) {
        Given::Unclear => return None,
        Given::None => writer.add_options(arguments, first, others)?,
        Given::Some(options) => {
            let is_placed = writer.place(options, first, &plain).is_some();
            let rest = if is_placed { others } else { &values };
            if !rest.is_empty() {
                let (before, after) = writer.merges(rest)?;
                writer
                    .edits
                    .push(script.insertion(options.range().start, before));
                writer
                    .edits
                    .push(script.insertion(options.range().end, after));
            }
        }
    }
    writer.edits.extend(writer.import);
    Some(writer.edits)
}

struct Writer<'a> {
    script: &'a Script,
    call: Node<'a>,
    edits: Vec<Edit>,
    import: Option<Edit>,
}

impl Writer<'_> {
    fn is_python(&self) -> bool {
        self.script.language == Language::Python
    }

    fn entry(&self, value: &str) -> String {
        if self.is_python() {
            format!("depends_on={value}")
        } else {
            format!("dependsOn: {value}")
        }
    }

    /// Options that hold nothing but one value of `dependsOn`.
    fn options(&mut self, value: &str) -> Option<String> {
        let entry = self.entry(value);
        Some(if self.is_python() {
            format!("{}({entry})", self.python_options_class()?)
        } else {
            format!("{{ {entry} }}")
        })
    }

    fn add_options(&mut self, arguments: Node<'_>, first: &str, others: &[String]) -> Option<()> {
        let (before, after) = self.merges(others)?;
        let start = match arguments.children().count() {
            _ if self.is_python() => "opts=",
            1 => "{}, ",
            _ => "",
        };
        let item = format!("{start}{before}{}{after}", self.options(first)?);
        self.edits.extend(append(self.script, arguments, &item));
        Some(())
    }

    /// Puts a value into options that are written out. `plain` are its items, if it is a list.
    fn place(&mut self, options: Node<'_>, value: &str, plain: &str) -> Option<()> {
        let entries = match options.kind() {
            "object" => options,
            _ if class_of(options) == Some("ResourceOptions") => options.field("arguments")?,
            _ => return None,
        };
        // Of the entries that may give the option, the last one wins.
        let may_give_it = |entry: &Node<'_>| match entry.kind() {
            "shorthand_property_identifier" => entry.text() == "dependsOn",
            "pair"
                if entry
                    .field("key")
                    .is_some_and(|it| it.kind() == "computed_property_name") =>
            {
                true
            }
            "pair" | "keyword_argument" => is_depends_on(*entry),
            _ => true,
        };
        let script = self.script;
        let Some(entry) = entries.children().rfind(may_give_it) else {
            self.edits
                .extend(append(script, entries, &self.entry(value)));
            return Some(());
        };
        let old = entry
            .field("value")
            .filter(|_| is_depends_on(entry) && !plain.is_empty())?;
        let is_one_resource = script.resource_variables.contains(old.text())
            && script.count_bindings(old.text(), 0..usize::MAX) == 1;
        if matches!(old.kind(), "array" | "list") {
            self.edits.extend(append(script, old, plain));
        } else if is_one_resource {
            self.edits.push(script.insertion(old.range().start, "["));
            self.edits
                .push(script.insertion(old.range().end, format!(", {plain}]")));
        } else {
            return None;
        }
        Some(())
    }

    /// What goes before and after some options, to merge each of `values` into them.
    fn merges(&mut self, values: &[String]) -> Option<(String, String)> {
        let (mut before, mut after) = (String::new(), String::new());
        for value in values {
            before += &if self.is_python() {
                format!("{}.merge(", self.python_options_class()?)
            } else {
                format!("{}.mergeOptions(", self.node_sdk()?)
            };
            after += &format!(", {})", self.options(value)?);
        }
        Some((before, after))
    }

    /// Those at the top of the file that come before the call.
    fn imports(&self) -> impl Iterator<Item = Node<'_>> {
        let imports = self.script.imports.iter();
        imports
            .map(|&id| self.script.tree.node(id))
            .take_while(|it| it.range().end <= self.call.range().start)
    }

    fn python_options_class(&mut self) -> Option<String> {
        let mut found = None;
        for import in self.imports() {
            let module = import.field("module_name").map(Node::text);
            for item in import.children().filter(|it| it.role() == "name") {
                let name = item.field("name").unwrap_or(item).text();
                let local = item.field("alias").unwrap_or(item).text();
                match (module, name) {
                    (Some("pulumi"), "ResourceOptions") => return Some(local.to_owned()),
                    (None, "pulumi") => found = Some(format!("{local}.ResourceOptions")),
                    _ => {}
                }
            }
        }
        if found.is_some() {
            return found;
        }
        // `from pulumi import Config` is no binding of `pulumi`, though the name stands in it.
        let modules = self.imports().filter_map(|it| it.field("module_name"));
        let mentions = modules
            .filter(|it| it.text().split('.').next() == Some("pulumi"))
            .count();
        let before = self
            .imports()
            .find(|it| it.text().contains("pulumi"))?
            .range()
            .start;
        self.add_import(before, "import pulumi", mentions)?;
        Some("pulumi.ResourceOptions".to_owned())
    }

    fn node_sdk(&mut self) -> Option<String> {
        let module_of = |import: Node<'_>| {
            let name = import
                .descendants()
                .find(|it| it.kind() == "string_fragment");
            name.map(|it| it.text().to_owned()).unwrap_or_default()
        };
        for import in self
            .imports()
            .filter(|it| module_of(*it) == SDK && !it.text().starts_with("import type"))
        {
            let is_whole_module = |it: &Node<'_>| match it.parent().map_or("", Node::kind) {
                "namespace_import" | "import_require_clause" => true,
                "variable_declarator" => {
                    it.role() == "name" && import.text().trim_end_matches(';').ends_with(')')
                }
                _ => false,
            };
            let mut names = import.descendants().filter(|it| it.kind() == "identifier");
            if let Some(name) = names.find(is_whole_module) {
                return Some(name.text().to_owned());
            }
        }
        let model = self
            .imports()
            .find(|it| module_of(*it).starts_with("@pulumi/"))?;
        let quote = if model.text().contains('\'') {
            '\''
        } else {
            '"'
        };
        let end = if model.text().ends_with(';') { ";" } else { "" };
        let line = if model.kind() == "import_statement" {
            format!("import * as pulumi from {quote}{SDK}{quote}{end}")
        } else {
            format!("const pulumi = require({quote}{SDK}{quote}){end}")
        };
        self.add_import(model.range().start, &line, 0)?;
        Some("pulumi".to_owned())
    }

    /// Only if the name `pulumi` is free: it has no more bindings than `harmless`.
    fn add_import(&mut self, at: usize, line: &str, harmless: usize) -> Option<()> {
        let script = self.script;
        let text = format!("{line}{}", line_break(script.tree.text()));
        self.import = Some(script.insertion(at, text));
        (script.count_bindings("pulumi", 0..usize::MAX) <= harmless).then_some(())
    }
}
