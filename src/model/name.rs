//! Text that may be only partly known.
//!
//! An unknown part is written into the text as two private-use characters. So joining, formatting
//! and even parsing YAML carry it along untouched, and two names built from the same unknowns are
//! equal.
//!
//! A secret part is written as one private-use character for each of its bytes. It counts as
//! unknown, so nothing shows it, but names are compared by what it stands for.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use smol_str::SmolStr;

use super::SymbolId;

const HIGH: u32 = 0xF_0000;
const LOW: u32 = 0x10_0000;
const SECRET: u32 = 0x10_8000;
const HALF_BITS: u32 = 15;
const HALF_MASK: u32 = (1 << HALF_BITS) - 1;

#[derive(Clone, Default)]
pub struct Name(SmolStr);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Same,
    Different,
    Maybe,
}

fn is_marker(character: char) -> bool {
    character as u32 >= HIGH
}

fn secret_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(SECRET)?).ok()
}

/// The markers in a text, with their offsets. In UTF-8 each starts with one of two bytes, so the
/// text between them need not be decoded.
fn markers(text: &str) -> impl Iterator<Item = (usize, char)> {
    let marked = if text.is_ascii() { "" } else { text };
    memchr::memchr2_iter(0xF3, 0xF4, marked.as_bytes())
        .filter_map(|at| Some((at, marked.get(at..)?.chars().next()?)))
        .filter(|&(_, character)| is_marker(character))
}

fn has_secret(text: &str) -> bool {
    // Every name is asked this when it is hashed. In UTF-8, each secret character holds this byte.
    !text.is_ascii()
        && memchr::memchr(0x88, text.as_bytes()).is_some()
        && markers(text).any(|(_, marker)| secret_byte(marker).is_some())
}

fn reveal(text: &str) -> Cow<'_, str> {
    if !has_secret(text) {
        return text.into();
    }
    let mut bytes = Vec::new();
    for character in text.chars() {
        match secret_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

impl Name {
    /// The same name, with all of its known text secret.
    pub fn concealed(&self) -> Self {
        let mut text = String::new();
        for character in self.0.chars() {
            if is_marker(character) {
                text.push(character);
            } else {
                let mut buffer = [0; 4];
                let bytes = character.encode_utf8(&mut buffer).bytes();
                text.extend(bytes.filter_map(|byte| char::from_u32(SECRET + u32::from(byte))));
            }
        }
        text.into()
    }

    /// For computing. What is made of it must be concealed again.
    pub fn revealed(&self) -> Self {
        if self.has_secret() {
            Self::from(&*reveal(&self.0))
        } else {
            self.clone()
        }
    }

    pub fn has_secret(&self) -> bool {
        has_secret(&self.0)
    }

    /// The secret parts, revealed.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        let parts = self.0.split(|character| secret_byte(character).is_none());
        parts
            .filter(|part| !part.is_empty())
            .map(|part| reveal(part).into_owned())
    }

    /// The order of names, for one that is given as its raw text.
    pub fn cmp_raw(&self, raw: &str) -> Ordering {
        // Maps are searched by name, and nearly all names first differ where no secret could stand.
        let mut pairs = self.0.bytes().zip(raw.bytes());
        match pairs.find(|(own, other)| own != other) {
            Some((own, other)) if own.is_ascii() && other.is_ascii() => own.cmp(&other),
            Some(_) => reveal(&self.0).cmp(&reveal(raw)),
            None => self.0.len().cmp(&raw.len()),
        }
    }

    pub fn symbol(symbol: SymbolId) -> Self {
        let halves = [
            HIGH + (symbol.0 >> HALF_BITS & HALF_MASK),
            LOW + (symbol.0 & HALF_MASK),
        ];
        Self(halves.into_iter().filter_map(char::from_u32).collect())
    }

    /// The text with its markers, for building other names. Never show it.
    pub fn raw(&self) -> &str {
        &self.0
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        (self.0.is_ascii() || markers(&self.0).next().is_none()).then_some(&self.0)
    }

    pub fn is(&self, text: &str) -> bool {
        self.0 == text || self.cmp_raw(text).is_eq()
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> + '_ {
        markers(&self.0).filter_map(|(at, first)| {
            let high = u32::from(first) - HIGH;
            let second = self.0.get(at + first.len_utf8()..)?.chars().next()?;
            let low = u32::from(second).checked_sub(LOW)?;
            (high <= HALF_MASK && low <= HALF_MASK).then_some(SymbolId(high << HALF_BITS | low))
        })
    }

    /// The symbol, if the name is one symbol and nothing else.
    pub fn as_symbol(&self) -> Option<SymbolId> {
        if self.0.len() == 8 && !self.0.is_ascii() {
            self.symbols().next()
        } else {
            None
        }
    }

    /// The known text before the first unknown part.
    pub fn prefix(&self) -> &str {
        self.0.split(is_marker).next().unwrap_or_default()
    }

    /// The known text after the last unknown part.
    pub fn suffix(&self) -> &str {
        self.0.rsplit(is_marker).next().unwrap_or_default()
    }

    pub fn compare(&self, other: &Self) -> Match {
        let possible = match (self.known(), other.known()) {
            _ if self == other => return Match::Same,
            (Some(_), Some(_)) => false,
            _ if self.has_secret() || other.has_secret() => {
                return self.revealed().compare(&other.revealed());
            }
            (Some(text), None) => {
                text.starts_with(other.prefix()) && text.ends_with(other.suffix())
            }
            (None, Some(text)) => text.starts_with(self.prefix()) && text.ends_with(self.suffix()),
            (None, None) => {
                (self.prefix().starts_with(other.prefix())
                    || other.prefix().starts_with(self.prefix()))
                    && (self.suffix().ends_with(other.suffix())
                        || other.suffix().ends_with(self.suffix()))
            }
        };
        if possible {
            Match::Maybe
        } else {
            Match::Different
        }
    }

    /// The text with each unknown part replaced by what `describe` says, and each secret one by
    /// `${…}`.
    pub(super) fn fill(&self, mut describe: impl FnMut(SymbolId) -> String) -> String {
        let mut symbols = self.symbols();
        let mut text = String::with_capacity(self.0.len());
        let mut in_secret = false;
        let mut copied = 0;
        for (at, marker) in markers(&self.0) {
            let follows_secret = in_secret && at == copied;
            text.push_str(&self.0[copied..at]);
            copied = at + marker.len_utf8();
            in_secret = secret_byte(marker).is_some();
            if in_secret && !follows_secret {
                text.push_str("${…}");
            } else if (marker as u32) < LOW {
                text.extend(symbols.next().map(&mut describe));
            }
        }
        text.push_str(&self.0[copied..]);
        text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.is(other.raw())
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.cmp_raw(other.raw())
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        reveal(&self.0).hash(state);
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<SmolStr> for Name {
    fn from(text: SmolStr) -> Self {
        Self(text)
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fill(|symbol| format!("${{{}}}", symbol.0))
            .fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(prefix: &str, symbol: u32, suffix: &str) -> Name {
        format!("{prefix}{}{suffix}", Name::symbol(SymbolId(symbol)).raw()).into()
    }

    #[test]
    fn symbols_survive_inside_text() {
        let name = around("é-", 1_000_000, "-x");
        assert_eq!(name.symbols().collect::<Vec<_>>(), [SymbolId(1_000_000)]);
        assert_eq!((name.known(), name.as_symbol()), (None, None));
        assert_eq!(around("", 7, "").as_symbol(), Some(SymbolId(7)));
    }

    #[test]
    fn a_secret_is_compared_but_never_shown() {
        let plain = around("shöp-", 1, "");
        let secret = plain.concealed();
        assert_eq!(
            (format!("{secret:?}").as_str(), secret.prefix()),
            ("\"${…}${1}\"", "")
        );
        assert_eq!(
            (secret.compare(&plain), secret.revealed().raw()),
            (Match::Same, plain.raw())
        );
        assert_eq!(
            Name::from("a").concealed().compare(&"b".into()),
            Match::Different
        );
        assert_eq!(Name::from("a").concealed().known(), None);
    }

    #[test]
    fn exactly_the_secret_characters_make_a_secret() {
        for character in '\u{EFF00}'..=char::MAX {
            let is_secret = secret_byte(character).is_some();
            assert_eq!(has_secret(&format!("é{character}")), is_secret);
        }
    }

    #[test]
    fn names_are_ordered_by_what_they_stand_for() {
        let plain = ["", "a", "ab", "aé", "b"].map(|start| around(start, 1, "x"));
        for (a, b) in plain.iter().flat_map(|a| plain.iter().map(move |b| (a, b))) {
            let order = a.raw().cmp(b.raw());
            assert_eq!(a.cmp(b), order);
            assert_eq!(a.concealed().cmp(b), order);
            assert_eq!(a.concealed().cmp(&b.concealed()), order);
        }
    }

    #[test]
    fn known_ends_tell_names_apart() {
        assert_eq!(
            around("app-", 1, "").compare(&around("app-", 1, "")),
            Match::Same
        );
        assert_eq!(
            around("app-", 1, "").compare(&around("app-", 2, "")),
            Match::Maybe
        );
        assert_eq!(
            around("app-", 1, "").compare(&"app-web".into()),
            Match::Maybe
        );
        assert_eq!(
            around("app-", 1, "").compare(&"web".into()),
            Match::Different
        );
        assert_eq!(
            around("", 1, "-a").compare(&around("", 1, "-b")),
            Match::Different
        );
    }
}
