//! One quick pass that prepares native syntax for the parser crate.
//!
//! The crate rejects or misreads some valid input, and takes exponential time to fail on some invalid input. So this
//! pass stops at a broken expression with a plain message, and rewrites what the crate gets wrong in a copy of the
//! text. Every rewrite keeps its length, so spans fit the original, from which `lower` takes all text and numbers.
//!
//! | In the original | In the copy |
//! |---|---|
//! | Comments, a byte order mark, line breaks that mean nothing | Spaces |
//! | An object | A list of keys and values, since the crate refuses repeated keys and is quadratic in their number |
//! | A number | Zeros |
//! | An empty heredoc | A string |
//! | A heredoc line that only starts with the marker | The marker is masked |
//! | An expression beyond the crate's limits on depth | A placeholder; see [`Piece`] |

mod expression;
mod template;

use std::ops::Range;

pub use expression::{Piece, Sign};
use hcl::edit::Ident;

use super::{Failure, Parsed};

/// How deep blocks, brackets and chained operators may nest. Real files reach about 30.
const MAX_DEPTH: usize = 256;
/// The crate's tree takes 30 times its source, so a file is parsed in runs of blocks of about this many bytes.
const BATCH_BYTES: usize = 16 << 10;

/// Whether a line break ends an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    One,
    Many,
}

pub struct Scanner<'a> {
    pub source: &'a str,
    pub at: usize,
    /// The rewritten text.
    pub copy: Vec<u8>,
    /// Inner pieces come first.
    pub pieces: Vec<Piece>,
    /// Follows the rules of Terraform 0.11's interpolations.
    pub legacy: bool,
    depth: usize,
    /// The first opening brace whose closing brace is indented less: the likely culprit if one is missing.
    misaligned: Option<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, at: 0, copy: source.into(), pieces: Vec::new(), legacy: false, depth: 0, misaligned: None }
    }

    /// Scans a whole file, and returns runs of its top-level items.
    pub fn file(&mut self) -> Parsed<Vec<Range<usize>>> {
        self.skip_byte_order_mark();
        let (mut batches, mut start) = (Vec::new(), 0);
        while self.skip_blank_lines()?.is_some() {
            self.item()?;
            if self.at - start >= BATCH_BYTES {
                batches.push(start..self.at);
                start = self.at;
            }
        }
        batches.push(start..self.at);
        Ok(batches)
    }

    /// An attribute or a block, up to the end of its line.
    fn item(&mut self) -> Parsed<()> {
        let start = self.at;
        if self.word().is_empty() {
            return Err(self.expected("the name of an argument or block"));
        }
        if self.skip_space(Lines::One)? == Some(b'=') {
            self.at += 1;
            self.expression(Lines::One)?;
        } else {
            self.labels()?;
            if self.peek() != Some(b'{') {
                let failure = self.expected("`=` or `{`");
                return Err(if self.is_line_end() { Failure { offset: start, ..failure } } else { failure });
            }
            self.nested(Self::block_body)?;
        }
        match self.skip_space(Lines::One)? {
            None | Some(b'\n') => Ok(()),
            Some(b'}') if self.depth > 0 => Ok(()),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    fn labels(&mut self) -> Parsed<()> {
        loop {
            if self.skip_space(Lines::One)? == Some(b'"') {
                self.quoted()?;
            } else if self.word().is_empty() {
                return Ok(());
            }
        }
    }

    fn block_body(&mut self) -> Parsed<()> {
        let open = self.at;
        self.at += 1;
        while !matches!(self.skip_blank_lines()?, None | Some(b'}')) {
            self.item()?;
        }
        self.close(open, "}")
    }

    pub fn nested<T>(&mut self, scan: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.at, MAX_DEPTH));
        }
        self.depth += 1;
        let result = scan(self);
        self.depth -= 1;
        result
    }

    /// Takes the bracket that closes the one at `open`.
    pub fn close(&mut self, open: usize, bracket: &str) -> Parsed<()> {
        let at = self.at;
        if self.eat(bracket) {
            if bracket == "}" && self.misaligned.is_none() && self.is_outdented(open, at) {
                self.misaligned = Some(open);
            }
            return Ok(());
        }
        let offset = match self.peek() {
            None => self.misaligned.filter(|&inner| inner > open && bracket == "}").unwrap_or(open),
            Some(b')' | b']' | b'}') => open,
            Some(_) => return Err(self.expected(&format!("`{bracket}`"))),
        };
        Err(Failure { offset, reached: at, message: format!("this bracket is never closed; a `{bracket}` is missing") })
    }

    fn is_outdented(&self, open: usize, close: usize) -> bool {
        let before = &self.source.as_bytes()[..close];
        let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        before[..close - indent].ends_with(b"\n") && {
            let line = memchr::memrchr(b'\n', &before[..open]).map_or(0, |at| at + 1);
            before[line..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count() > indent
        }
    }

    /// The failure for what stands at the cursor. It quotes punctuation only, since a value may be a secret.
    pub fn expected(&self, what: &str) -> Failure {
        let rest = self.source.get(self.at..).unwrap_or_default();
        if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| rest.starts_with(marker)) {
            return Failure::at(self.at, "a merge conflict marker is left in the file");
        }
        let found = match rest.chars().next() {
            None => "the end of the file".to_owned(),
            Some('\n') => "the end of the line".to_owned(),
            Some('"') => "a string".to_owned(),
            Some('\'') => "a single quote; strings take double quotes".to_owned(),
            Some('0'..='9') => "a number".to_owned(),
            Some(first) if first.is_alphabetic() || first == '_' => "a name".to_owned(),
            Some(first) if first.is_ascii_graphic() => format!("`{first}`"),
            Some(first) => format!("the character U+{:04X}", u32::from(first)),
        };
        Failure::at(self.at, format!("expected {what}, found {found}"))
    }

    pub fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    fn is_line_end(&self) -> bool {
        matches!(self.peek(), None | Some(b'\n'))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        self.skip_space(Lines::Many)?;
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn eat_while(&mut self, accept: impl Fn(u8) -> bool) -> usize {
        let length = self.rest().iter().take_while(|&&byte| accept(byte)).count();
        self.at += length;
        length
    }

    /// Takes an identifier. Empty if there is none.
    pub fn word(&mut self) -> &'a str {
        let start = self.at;
        if !matches!(self.peek(), Some(b'0'..=b'9' | b'-')) {
            self.finish_word(start);
        }
        self.source.get(start..self.at).unwrap_or_default()
    }

    pub fn finish_word(&mut self, start: usize) {
        loop {
            self.eat_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
            let next = self.source.get(self.at..).and_then(|rest| rest.chars().next());
            let Some(letter) = next.filter(|letter| !letter.is_ascii()) else { return };
            if Ident::try_new(format!("{}{letter}", if self.at == start { "" } else { "_" })).is_err() {
                return;
            }
            self.at += letter.len_utf8();
        }
    }

    fn keyword(&mut self, keyword: &str) -> Parsed<bool> {
        self.skip_space(Lines::Many)?;
        let start = self.at;
        let found = self.rest().starts_with(keyword.as_bytes()) && self.word() == keyword;
        self.at = if found { self.at } else { start };
        Ok(found)
    }

    fn overwrite(&mut self, range: Range<usize>, byte: u8) {
        if let Some(bytes) = self.copy.get_mut(range) {
            bytes.fill(byte);
        }
    }

    /// Takes one byte, and writes another in its place.
    fn replace(&mut self, byte: u8) {
        self.overwrite(self.at..self.at + 1, byte);
        self.at += 1;
    }

    pub fn skip_byte_order_mark(&mut self) {
        if self.eat("\u{feff}") {
            self.overwrite(0..self.at, b' ');
        }
    }

    /// Blanks space and comments, and returns the byte after them.
    pub fn skip_space(&mut self, lines: Lines) -> Parsed<Option<u8>> {
        loop {
            let rest = self.rest();
            let length = match rest {
                [b' ' | b'\t', ..] => {
                    self.at += 1;
                    continue;
                }
                [b'\r', b'\n', ..] => 1,
                [b'\n', ..] if lines == Lines::Many => 1,
                [b'#', ..] | [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => length + 4,
                    None => return Err(Failure::at(self.at, "this comment is never closed; a `*/` is missing")),
                },
                _ => return Ok(rest.first().copied()),
            };
            self.overwrite(self.at..self.at + length, b' ');
            self.at += length;
        }
    }

    /// As `skip_space`, but the line breaks stay.
    fn skip_blank_lines(&mut self) -> Parsed<Option<u8>> {
        while self.skip_space(Lines::One)? == Some(b'\n') {
            self.at += 1;
        }
        Ok(self.peek())
    }
}

pub fn too_deep(offset: usize, limit: usize) -> Failure {
    Failure::at(offset, format!("blocks, brackets and operators nest more than {limit} levels deep here"))
}
