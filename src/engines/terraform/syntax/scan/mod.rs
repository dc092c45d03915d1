//! One quick pass over native syntax, which guards the parser crate.
//!
//! The crate rejects or misreads some valid input, and takes exponential time to fail on some
//! invalid input. So this pass stops at a broken expression with a plain message, and repairs a
//! copy of the text where the crate would go wrong. Every repair keeps its length, so the crate's
//! spans fit the source.
//!
//! | In the source | In the copy | Because the crate |
//! |---|---|---|
//! | A comment, or a line break that means nothing | Spaces | Refuses them in several places |
//! | An object with many, repeated or computed keys | A list | Is quadratic, and refuses repeats |
//! | A long number, or one with an exponent | Zero | Overflows, and misreads `1.e3` |
//! | The zeros that pad an index, as in `.01` | Spaces | Refuses them |
//! | An empty heredoc | A string | Reads on to the next use of the marker |
//! | A marker that only starts a heredoc's line | `#` | Ends the heredoc there |
//! | Unicode space around a heredoc's marker | Spaces | Misses the marker |
//! | A [`DeepExpression`] | `_` | Stops at 64 levels |

mod body;
mod expression;
mod failure;
mod object;
mod template;

use std::ops::Range;

pub use expression::{DeepExpression, Infix, Operand};
pub use failure::too_deep;
use hcl::edit::Ident;

use super::Parsed;

/// How deep blocks, brackets and chained operators may nest. Real files reach about 30.
const MAX_DEPTH: usize = 256;

/// Whether a line break ends an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    One,
    Many,
}

pub struct Scanner<'a> {
    pub source: &'a str,
    pub at: usize,
    /// The text for the parser crate.
    pub repaired: Vec<u8>,
    /// Inner ones come first.
    pub deep_expressions: Vec<DeepExpression>,
    /// Follows the rules of Terraform 0.11's interpolations.
    pub legacy: bool,
    depth: usize,
    /// The first opening brace whose closing brace is indented less: the likely culprit if one is
    /// missing.
    misaligned: Option<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            repaired: source.into(),
            deep_expressions: Vec::new(),
            legacy: false,
            depth: 0,
            misaligned: None,
        }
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
    pub fn close(&mut self, open: usize, bracket: u8) -> Parsed<()> {
        if self.peek() != Some(bracket) {
            return Err(self.unclosed(open, char::from(bracket)));
        }
        if bracket == b'}' && self.misaligned.is_none() && self.is_outdented(open, self.at) {
            self.misaligned = Some(open);
        }
        self.at += 1;
        Ok(())
    }

    pub fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn rest_text(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    /// The source from `start` to the cursor.
    pub fn since(&self, start: usize) -> &'a str {
        self.source.get(start..self.at).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.at += token.len();
        }
        found
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        self.skip_space(Lines::Many)?;
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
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
        self.since(start)
    }

    /// Takes the rest of the identifier that begins at `start`.
    pub fn finish_word(&mut self, start: usize) {
        loop {
            self.eat_while(is_name_byte);
            let next = self.rest_text().chars().next();
            let Some(letter) = next.filter(|letter| !letter.is_ascii()) else {
                return;
            };
            // Some letters may continue a name but not start one.
            let before = if self.at == start { "" } else { "_" };
            if Ident::try_new(format!("{before}{letter}")).is_err() {
                return;
            }
            self.at += letter.len_utf8();
        }
    }

    fn keyword(&mut self, keyword: &str) -> Parsed<bool> {
        self.skip_space(Lines::Many)?;
        let start = self.at;
        let found = self.rest().starts_with(keyword.as_bytes()) && self.word() == keyword;
        if !found {
            self.at = start;
        }
        Ok(found)
    }

    pub fn skip_byte_order_mark(&mut self) {
        self.eat("\u{feff}");
    }

    /// Skips space and comments, blanks them in the copy, and returns the byte after them.
    #[inline]
    pub fn skip_space(&mut self, lines: Lines) -> Parsed<Option<u8>> {
        match self.peek() {
            Some(b' ' | b'\t' | b'\r' | b'\n' | b'#' | b'/') => self.skip_some_space(lines),
            next => Ok(next),
        }
    }

    fn skip_some_space(&mut self, lines: Lines) -> Parsed<Option<u8>> {
        loop {
            self.eat_while(|byte| byte == b' ' || byte == b'\t');
            let rest = self.rest();
            let length = match rest {
                [b'\r', b'\n', ..] => 1,
                [b'\n', ..] if lines == Lines::Many => 1,
                [b'#', ..] | [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => length + "/**/".len(),
                    None => return Err(self.unclosed_comment()),
                },
                _ => return Ok(self.peek()),
            };
            self.fill(self.at..self.at + length, b' ');
            self.at += length;
        }
    }

    /// Writes one byte over a range of the copy.
    fn fill(&mut self, range: Range<usize>, byte: u8) {
        if let Some(bytes) = self.repaired.get_mut(range) {
            bytes.fill(byte);
        }
    }

    /// Writes text over as many bytes of the copy.
    fn write(&mut self, at: usize, text: &str) {
        if let Some(bytes) = self.repaired.get_mut(at..at + text.len()) {
            bytes.copy_from_slice(text.as_bytes());
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}
