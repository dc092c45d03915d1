//! Patterns in which `*` stands for any text and nothing else is special, and an index over many of
//! them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

/// Only `*` is special, since a URN may hold any other character.
pub fn matches(pattern: &str, text: &str) -> bool {
    // Most patterns differ from the text before any star.
    let mut pairs = pattern.bytes().zip(text.bytes());
    if pairs
        .find(|&(wanted, found)| wanted != found || wanted == b'*')
        .is_some_and(|(wanted, _)| wanted != b'*')
    {
        return false;
    }
    let Some((start, after_start)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(between) = text
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end))
    else {
        return false;
    };
    middle
        .split('*')
        .try_fold(between, |rest, part| {
            rest.split_once(part).map(|(_, after)| after)
        })
        .is_some()
}

/// Narrows a list of patterns to the few that may match a text, so that thousands of patterns are
/// not each tried on thousands of addresses. A pattern is filed under the piece of its text that
/// the fewest others share.
#[derive(Clone, Debug, Default)]
pub struct Index {
    by_piece: FxHashMap<Vec<u8>, Vec<usize>>,
    piece_lengths: BTreeSet<usize>,
    only_stars: Vec<usize>,
}

impl Index {
    pub fn new(patterns: &[impl AsRef<str>]) -> Self {
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        for piece in patterns.iter().flat_map(|pattern| pieces(pattern.as_ref())) {
            *uses.entry(piece).or_default() += 1;
        }
        let mut index = Self::default();
        for (position, pattern) in patterns.iter().enumerate() {
            match pieces(pattern.as_ref()).min_by_key(|piece| uses.get(piece)) {
                Some(piece) => {
                    index.piece_lengths.insert(piece.len());
                    index
                        .by_piece
                        .entry(piece.into())
                        .or_default()
                        .push(position);
                }
                None => index.only_stars.push(position),
            }
        }
        index
    }

    /// The position of every pattern that matches the text, and of some that do not.
    pub fn candidates(&self, text: &str) -> BTreeSet<usize> {
        let parts = self
            .piece_lengths
            .iter()
            .flat_map(|&length| text.as_bytes().windows(length));
        parts
            .filter_map(|part| self.by_piece.get(part))
            .flatten()
            .chain(&self.only_stars)
            .copied()
            .collect()
    }
}

fn pieces(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split('*').filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_the_star_is_special() {
        for (pattern, text) in [
            ("a", "a"),
            ("*", ""),
            ("a/*", "a/b/c"),
            ("*b*d", "abcd"),
            ("a?[*]", "a?[0]"),
        ] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [
            ("a", "ab"),
            ("a?", "ab"),
            ("a*a", "a"),
            ("*c*b*", "abc"),
            ("*b", "bc"),
        ] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn a_shared_piece_makes_no_candidate() {
        let patterns: Vec<_> = (10..99)
            .map(|number| format!("module.apps.*.web{number}"))
            .collect();
        assert_eq!(
            Index::new(&patterns).candidates("module.apps.helm_release.web12"),
            BTreeSet::from([2])
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_index_misses_no_match(patterns in prop::collection::vec("[aé*]{0,4}", 0..20), text in "[aé]{0,5}") {
            let candidates = Index::new(&patterns).candidates(&text);
            for (position, pattern) in patterns.iter().enumerate() {
                prop_assert!(candidates.contains(&position) || !matches(pattern, &text));
            }
        }
    }
}
