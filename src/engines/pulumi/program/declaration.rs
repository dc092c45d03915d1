//! What a program says of one resource, or of all that a loop makes with one call.

use std::ops::RangeInclusive;

use crate::base::source::{SourceFile, Span};

pub struct Declaration {
    /// What reports quote: its first line up to the resource's name, and none of its inputs.
    pub header: Span,
    /// From the start of its statement to the end of its arguments.
    pub lines: RangeInclusive<u32>,
    /// The lines that a position in a preview can give for it.
    pub call_lines: RangeInclusive<u32>,
    /// Such as `Namespace` or `Provider`.
    pub class: String,
    pub name: NamePattern,
    pub variable: Option<String>,
    pub has_options: bool,
}

/// The literal pieces of a resource's name. Between each two stands a part that is computed.
pub struct NamePattern(pub Vec<String>);

impl NamePattern {
    pub fn computed() -> Self {
        Self(vec![String::new(), String::new()])
    }

    pub fn literal(&self) -> Option<&str> {
        match &self.0[..] {
            [whole] => Some(whole),
            _ => None,
        }
    }

    /// The computed parts of a name, if it fits.
    pub fn parts_of<'a>(&self, name: &'a str) -> Option<Vec<&'a str>> {
        let [first, inner @ .., last] = &self.0[..] else {
            return (self.literal() == Some(name)).then(Vec::new);
        };
        let mut rest = name
            .strip_prefix(first.as_str())?
            .strip_suffix(last.as_str())?;
        let mut parts = Vec::new();
        for piece in inner {
            let (part, after) = rest.split_once(piece.as_str())?;
            parts.push(part);
            rest = after;
        }
        parts.push(rest);
        Some(parts)
    }
}

/// A header starts with its line, as in `const web = new Release(`, unless what stands before the
/// call could hold a value.
pub fn header(file: &SourceFile, call_start: usize, end: usize) -> Span {
    let line = file.line_range(file.line_of(call_start as u32));
    let before = file.text[line.start..call_start].trim_start();
    let is_plain = |it: char| it.is_alphabetic() || " _$.:,=([<>]".contains(it);
    let is_part_of_a_word = |word: &str| !word.starts_with(|it: char| it.is_ascii_digit());
    let is_quotable = before.chars().all(|it| is_plain(it) || it.is_ascii_digit())
        && before
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .all(is_part_of_a_word);
    let start = call_start - if is_quotable { before.len() } else { 0 };
    let line_end = line.start + file.text[line].trim_end().len();
    Span::new(file.id, start..end.min(line_end))
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    #[test]
    fn a_name_fits_where_its_literal_pieces_do() {
        let pattern = NamePattern(["web-", "-", ""].map(String::from).to_vec());
        assert_eq!(pattern.parts_of("web-eu-a-b"), Some(vec!["eu", "a-b"]));
        assert_eq!(pattern.parts_of("api-eu-a"), None);
        assert_eq!(NamePattern::computed().parts_of("x"), Some(vec!["x"]));
    }
}
