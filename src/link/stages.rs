//! What the names of two roots say about their environments.

use std::collections::BTreeSet;

/// The usual names of environments. Each row holds the spellings of one.
const STAGES: [&[&str]; 8] = [
    &["prod", "prd", "production"],
    &["preprod", "preproduction"],
    &["staging", "stage", "stg"],
    &["dev", "development"],
    &["test", "testing", "tst"],
    &["qa"],
    &["uat"],
    &["sandbox", "sbx"],
];

/// Whether each path names an environment that the other does not.
pub fn differ(a: &str, b: &str) -> bool {
    let stages = |path| -> BTreeSet<_> {
        let stage = |word: String| STAGES.iter().position(|it| it.contains(&&*word));
        words(path).into_iter().filter_map(stage).collect()
    };
    let (own, other) = (stages(a), stages(b));
    !own.is_subset(&other) && !other.is_subset(&own)
}

/// `shop-blue` has more in common with `addons-blue` than with `addons-green`.
pub fn shared_words(a: &str, b: &str) -> usize {
    words(a).intersection(&words(b)).count()
}

fn words(path: &str) -> BTreeSet<String> {
    let words = path.split(|letter: char| !letter.is_alphanumeric());
    words.map(str::to_lowercase).collect()
}
