//! Finds the calls that make resources in TypeScript, JavaScript and Python.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::{Declaration, NamePattern, header};
use super::tree::{Grammar, Node, Tree};
use super::{Language, options, scope};
use crate::base::source::{FileId, SourceFile, Span};
use crate::finding::Edit;

const BLOCKS: [&str; 4] = ["module", "block", "program", "statement_block"];
const FUNCTIONS: [&str; 8] = [
    "function_definition",
    "lambda",
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "generator_function",
    "arrow_function",
    "method_definition",
];

pub struct Script {
    pub tree: Tree,
    pub language: Language,
    /// One for each declaration.
    pub calls: Vec<Call>,
    /// For each name, the offsets at which it may get a value, in order.
    pub bindings: FxHashMap<String, Vec<usize>>,
    /// The variables that resources are assigned to.
    pub resource_variables: FxHashSet<String>,
    /// The top-level statements that import something.
    pub imports: Vec<usize>,
    /// The classes that this file defines, whose constructors may take anything.
    own_classes: FxHashSet<String>,
    file: FileId,
    grammar: Grammar,
}

/// Its numbers are nodes of the tree.
pub struct Call {
    pub node: usize,
    /// Set if the call is a statement of its own, or is assigned to a variable by one.
    pub holder: Option<Holder>,
}

pub struct Holder {
    pub statement: usize,
    pub variable: String,
    /// The call has no variable yet, and this is one that the file does not use.
    pub is_new: bool,
}

impl Script {
    pub fn parse(file: &SourceFile, language: Language) -> Option<(Self, Vec<Declaration>)> {
        let grammar = match language {
            Language::Python => Grammar::Python,
            _ if file.name.ends_with(".tsx") => Grammar::Tsx,
            _ => Grammar::TypeScript,
        };
        let tree = Tree::parse(&file.text, grammar)?;
        let words = tree
            .nodes()
            .filter(|node| node.kind().contains("identifier"));
        let mut taken: FxHashSet<_> = words.map(|node| node.text().to_owned()).collect();
        let (mut calls, mut declarations) = (Vec::new(), Vec::new());
        for call in tree.nodes() {
            let Some(mut declaration) = declaration(file, call, language) else {
                continue;
            };
            let holder = holder(call, || new_variable(&declaration, language, &mut taken));
            let named = holder.as_ref().filter(|holder| !holder.is_new);
            declaration.variable = named.map(|holder| holder.variable.clone());
            declarations.push(declaration);
            calls.push(Call {
                node: call.id,
                holder,
            });
        }
        let classes = tree
            .nodes()
            .filter(|it| matches!(it.kind(), "class_definition" | "class_declaration"));
        let is_import =
            |it: &Node<'_>| it.kind().starts_with("import_") || it.text().contains("require(");
        let script = Self {
            imports: tree
                .node(0)
                .children()
                .filter(is_import)
                .map(|it| it.id)
                .collect(),
            bindings: scope::bindings(&tree),
            resource_variables: declarations
                .iter()
                .filter_map(|it| it.variable.clone())
                .collect(),
            own_classes: classes
                .filter_map(|it| Some(it.field("name")?.text().to_owned()))
                .collect(),
            tree,
            language,
            calls,
            file: file.id,
            grammar,
        };
        Some((script, declarations))
    }

    pub fn call(&self, declaration: usize) -> Node<'_> {
        self.tree.node(self.calls[declaration].node)
    }

    pub fn is_of_own_class(&self, declaration: usize) -> bool {
        callee(self.call(declaration)).is_some_and(|it| self.own_classes.contains(it.text()))
    }

    pub fn is_in_constructor(&self, declaration: usize) -> bool {
        let function = self
            .call(declaration)
            .ancestors()
            .find(|it| is_function(*it));
        let name = function.and_then(|function| function.field("name"));
        name.is_some_and(|name| matches!(name.text(), "__init__" | "constructor"))
    }

    pub fn insertion(&self, at: usize, text: impl Into<String>) -> Edit {
        Edit {
            span: Span::new(self.file, at..at),
            text: text.into(),
        }
    }

    pub fn comments(&self) -> Vec<Range<usize>> {
        let comments = self.tree.nodes().filter(|node| node.kind() == "comment");
        comments.map(Node::range).collect()
    }

    pub fn accepts(&self, edited: &str) -> bool {
        Tree::parse(edited, self.grammar).is_some()
    }
}

pub fn is_function(node: Node<'_>) -> bool {
    FUNCTIONS.contains(&node.kind())
}

pub fn callee(call: Node<'_>) -> Option<Node<'_>> {
    match call.kind() {
        "call" => call.field("function"),
        "new_expression" => call.field("constructor"),
        _ => None,
    }
}

/// The last word of what is called, such as `Namespace`.
pub fn class_of(call: Node<'_>) -> Option<&str> {
    let callee = callee(call)?;
    let last = callee
        .field("attribute")
        .or_else(|| callee.field("property"));
    let word = last.unwrap_or(callee);
    word.kind().ends_with("identifier").then(|| word.text())
}

/// The value of a keyword argument.
pub fn keyword<'a>(arguments: Node<'a>, name: &str) -> Option<Node<'a>> {
    let keywords = arguments
        .children()
        .filter(|it| it.kind() == "keyword_argument");
    let mut named = keywords.filter(|it| it.field("name").is_some_and(|key| key.text() == name));
    named.next()?.field("value")
}

fn declaration(file: &SourceFile, call: Node<'_>, language: Language) -> Option<Declaration> {
    let class = class_of(call).filter(|class| class.starts_with(char::is_uppercase))?;
    let arguments = call
        .field("arguments")
        .filter(|it| it.kind() != "generator_expression")?;
    let name = arguments
        .children()
        .next()
        .filter(|it| it.kind() != "keyword_argument");
    let name = name.or_else(|| {
        ["resource_name", "release_name", "name"]
            .iter()
            .find_map(|it| keyword(arguments, it))
    })?;
    let pattern = name_pattern(name);
    let line = |offset: usize| file.line_of(offset as u32);
    let (start, opening) = (call.range().start, arguments.range().start + 1);
    // A literal name is in the URN too, so it is no secret.
    let end = if pattern.literal().is_some() && name.range().start == opening {
        name.range().end
    } else {
        opening
    };
    let mut statements = std::iter::once(call).chain(call.ancestors());
    let statement =
        statements.find(|it| it.parent().is_some_and(|it| BLOCKS.contains(&it.kind())))?;
    let is_whole_statement = holder(call, String::new).is_some();
    let first = if is_whole_statement {
        statement.range().start
    } else {
        start
    };
    Some(Declaration {
        header: header(file, start, end),
        lines: line(first)..=line(call.range().end - 1),
        call_lines: line(start)..=line(opening - 1),
        class: class.to_owned(),
        name: pattern,
        variable: None,
        has_options: options::are_given(arguments, language),
    })
}

fn name_pattern(name: Node<'_>) -> NamePattern {
    if !matches!(name.kind(), "string" | "template_string") {
        return NamePattern::computed();
    }
    let mut pieces = vec![String::new()];
    for part in name.children() {
        match (part.kind(), pieces.last_mut()) {
            ("string_start" | "string_end", _) => {}
            ("string_content" | "string_fragment", Some(last))
                if part.children().next().is_none() =>
            {
                *last += part.text();
            }
            _ => pieces.push(String::new()),
        }
    }
    NamePattern(pieces)
}

fn holder(call: Node<'_>, new_variable: impl FnOnce() -> String) -> Option<Holder> {
    let parent = call.parent()?;
    let target = match parent.kind() {
        "expression_statement" if parent.children().count() == 1 => None,
        "assignment" | "assignment_expression" if call.role() == "right" => parent.field("left"),
        "variable_declarator" if call.role() == "value" => parent.field("name"),
        _ => return None,
    };
    let mut statement = if target.is_some() {
        parent.parent()?
    } else {
        parent
    };
    if let Some(export) = statement
        .parent()
        .filter(|it| it.kind() == "export_statement")
    {
        statement = export;
    }
    if !BLOCKS.contains(&statement.parent()?.kind()) || !target.is_none_or(scope::is_variable) {
        return None;
    }
    Some(Holder {
        statement: statement.id,
        variable: target.map_or_else(new_variable, |target| target.text().to_owned()),
        is_new: target.is_none(),
    })
}

/// Such as `shop_namespace`. With two words it is no keyword and hides nothing built in.
fn new_variable(
    declaration: &Declaration,
    language: Language,
    taken: &mut FxHashSet<String>,
) -> String {
    let (name, class) = (declaration.name.0.join(" "), &declaration.class);
    let last_word = &class[class.rfind(char::is_uppercase).unwrap_or_default()..];
    let words = if name.contains(char::is_alphanumeric) {
        format!("{name} {last_word}")
    } else {
        format!("{last_word} resource")
    };
    let mut variable = language.variable(&words);
    // The count of names grows with each, so this ends at once.
    while !taken.insert(variable.clone()) {
        variable += &taken.len().to_string();
    }
    variable
}
