//! The table by rule and root that ends a large run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Contents, words};

/// A run with no more than this is taken in at a glance.
const FEW_FINDINGS: usize = 5;
const FEW_PAIRS: usize = 20;
/// A rule's other roots share one row.
const MOST_ROWS_OF_A_RULE: usize = 6;

/// A finding that several roots share counts in the row of each.
#[derive(Serialize)]
pub struct Row {
    pub rule: &'static str,
    /// A root, or a count of roots.
    pub root: String,
    pub findings: usize,
    pub pairs: usize,
}

/// The group of each pair.
type Pairs<'a> = Vec<&'a str>;

/// Empty for a small run. The rules and roots with the most pairs come first.
pub fn rows(contents: &Contents) -> Vec<Row> {
    let groups = contents.shown();
    // The findings are in the order of their groups.
    let pairs: usize = groups.iter().map(|group| group.pairs).sum();
    if groups.len() <= FEW_FINDINGS && pairs <= FEW_PAIRS {
        return Vec::new();
    }
    let mut by_rule: BTreeMap<_, BTreeMap<&str, Pairs<'_>>> = BTreeMap::new();
    for finding in &contents.document.findings[..pairs] {
        let by_root = by_rule.entry(finding.rule).or_default();
        let pairs = by_root.entry(&finding.root).or_default();
        pairs.extend(finding.group.as_deref());
    }
    let mut rules: Vec<_> = by_rule
        .into_iter()
        .map(|(rule, by_root)| rows_of(rule, by_root))
        .collect();
    rules.sort_by_key(|rows| Reverse(rows.iter().map(|row| row.pairs).sum::<usize>()));
    rules.into_iter().flatten().collect()
}

fn rows_of(rule: &'static str, by_root: BTreeMap<&str, Pairs<'_>>) -> Vec<Row> {
    let by_root = by_root.into_iter();
    let mut roots: Vec<_> = by_root
        .map(|(root, pairs)| (root.to_owned(), pairs))
        .collect();
    roots.sort_by_key(|(_, pairs)| Reverse(pairs.len()));
    if roots.len() > MOST_ROWS_OF_A_RULE {
        let rest = roots.split_off(MOST_ROWS_OF_A_RULE - 1);
        let name = format!("({})", words::count(rest.len(), "more root"));
        roots.push((name, rest.into_iter().flat_map(|it| it.1).collect()));
    }
    let row = |(root, pairs): (String, Pairs<'_>)| Row {
        rule,
        root,
        findings: pairs.iter().collect::<FxHashSet<_>>().len(),
        pairs: pairs.len(),
    };
    roots.into_iter().map(row).collect()
}
