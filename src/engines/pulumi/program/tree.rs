//! The one place that talks to tree-sitter. Its tree is lowered to one in which a parent is at hand.

use std::ops::{ControlFlow, Range};

use smol_str::SmolStr;
use tree_sitter::{ParseOptions, Parser};

/// Each question about a call walks up to the top.
const MAX_DEPTH: usize = 500;
/// The parser reports once in a hundred steps. Sound code takes a few steps for a byte, and only
/// broken code takes more than this.
const REPORTS_PER_KILOBYTE: usize = 200;

#[derive(Clone, Copy)]
pub enum Grammar {
    Python,
    TypeScript,
    Tsx,
}

/// The named nodes, in the order in which they start. The first is the whole file.
pub struct Tree {
    text: String,
    nodes: Vec<Entry>,
}

struct Entry {
    kind: SmolStr,
    /// What it is to its parent, such as `left`. It may be empty.
    field: SmolStr,
    range: Range<usize>,
    parent: Option<usize>,
    children: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree,
    pub id: usize,
}

impl Tree {
    /// `None` if the text has a syntax error.
    pub fn parse(text: &str, grammar: Grammar) -> Option<Self> {
        let parsed = run_parser(text, grammar)?;
        if parsed.root_node().has_error() {
            return None;
        }
        let mut nodes: Vec<Entry> = Vec::new();
        let mut cursor = parsed.walk();
        // For each level that the cursor is in, the nearest named node.
        let mut parents: Vec<Option<usize>> = Vec::new();
        loop {
            let (node, parent) = (cursor.node(), parents.last().copied().flatten());
            let id = node.is_named().then_some(nodes.len());
            if let Some(id) = id {
                text.get(node.byte_range())?;
                nodes.push(Entry {
                    kind: node.kind().into(),
                    field: cursor.field_name().unwrap_or_default().into(),
                    range: node.byte_range(),
                    parent,
                    children: Vec::new(),
                });
                if let Some(parent) = parent.filter(|_| !node.is_extra()) {
                    nodes[parent].children.push(id);
                }
            }
            if parents.len() >= MAX_DEPTH {
                return None;
            }
            if cursor.goto_first_child() {
                parents.push(id.or(parent));
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    let text = text.to_owned();
                    return Some(Self { text, nodes });
                }
                parents.pop();
            }
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn node(&self, id: usize) -> Node<'_> {
        Node { tree: self, id }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.nodes.len()).map(|id| self.node(id))
    }
}

fn run_parser(text: &str, grammar: Grammar) -> Option<tree_sitter::Tree> {
    let language = match grammar {
        Grammar::Python => tree_sitter_python::LANGUAGE,
        Grammar::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Grammar::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
    };
    let mut parser = Parser::new();
    parser.set_language(&language.into()).ok()?;
    let mut budget = 0..(text.len() / 1024 + 1) * REPORTS_PER_KILOBYTE;
    let mut on_progress = |_: &_| match budget.next() {
        Some(_) => ControlFlow::Continue(()),
        None => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options))
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.nodes[self.id]
    }

    pub fn kind(self) -> &'a str {
        &self.entry().kind
    }

    pub fn role(self) -> &'a str {
        &self.entry().field
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn text(self) -> &'a str {
        &self.tree.text[self.range()]
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|id| self.tree.node(id))
    }

    /// From its parent up to the file.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Without comments.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.entry()
            .children
            .iter()
            .map(move |&id| self.tree.node(id))
    }

    /// Itself too.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let following = (self.id..self.tree.nodes.len()).map(move |id| self.tree.node(id));
        following.take_while(move |node| node.range().start < self.range().end)
    }

    pub fn field(self, role: &str) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }
}
