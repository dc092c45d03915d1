//! Finds the rules and needs behind the text of an error.

use std::cmp::Reverse;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::catalogue::clouds::CLOUDS;
use crate::catalogue::need::NeedSpec;
use crate::finding::Rule;
use crate::model::Phases;
use crate::rules;

/// How much text the part of a symptom that varies can stand for.
const MAX_GAP_BYTES: usize = 400;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    symptom: Vec<Symptom>,
}

/// symptoms.toml describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symptom {
    rules: Vec<String>,
    #[serde(default)]
    general: bool,
    during: Option<During>,
    texts: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum During {
    Create,
    Destroy,
}

static SYMPTOMS: LazyLock<Vec<Symptom>> = LazyLock::new(|| {
    let table = toml::from_str::<Table>(include_str!("symptoms.toml"));
    table.map(|table| table.symptom).unwrap_or_default()
});

static NEEDS: LazyLock<Vec<(String, &'static NeedSpec)>> = LazyLock::new(|| {
    let needs = CLOUDS.iter().flat_map(|cloud| cloud.needs.iter());
    needs
        .filter_map(|need| Some((normalized(need.error.as_ref()?), need)))
        .collect()
});

/// How much a text says. The greater is the more specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight {
    /// Little but a hazard gives this text, unlike `AccessDenied` or a timeout.
    pub is_telling: bool,
    letters: usize,
}

/// What can cause an error, likeliest first.
#[derive(Default)]
pub struct Causes {
    pub rules: Vec<(&'static Rule, Weight)>,
    pub needs: Vec<(&'static NeedSpec, Weight)>,
}

impl Causes {
    /// `phase` is that of the step that failed, or both where that is not known.
    pub fn of(error: &str, phase: Phases) -> Self {
        let text = normalized(error);
        let mut causes = Self::default();
        for symptom in SYMPTOMS.iter().filter(|it| it.phases().overlaps(phase)) {
            let shown = symptom.texts.iter().filter(|it| shows(&text, it));
            if let Some(weight) = shown.map(|it| weigh(it, !symptom.general)).max() {
                let rules = symptom.rules.iter().filter_map(|id| rules::find(id));
                causes.rules.extend(rules.map(|rule| (rule, weight)));
            }
        }
        for (error, need) in NEEDS.iter().filter(|(error, _)| shows(&text, error)) {
            let weight = weigh(error, !is_general(error));
            causes.needs.push((need, weight));
            causes
                .rules
                .extend(rules::find(need.rule.id()).map(|rule| (rule, weight)));
        }
        causes.needs.sort_by_key(|&(_, weight)| Reverse(weight));
        causes.rules.sort_by_key(|&(_, weight)| Reverse(weight));
        let mut seen = rustc_hash::FxHashSet::default();
        causes.rules.retain(|(rule, _)| seen.insert(rule.id));
        causes
    }

    pub fn weight_of(&self, rule: &Rule) -> Option<Weight> {
        let found = self.rules.iter().find(|(it, _)| it.id == rule.id);
        found.map(|&(_, weight)| weight)
    }

    /// The rules that the text is evidence for.
    pub fn telling(&self) -> impl Iterator<Item = &'static Rule> {
        let telling = self.rules.iter().filter(|(_, weight)| weight.is_telling);
        telling.map(|&(rule, _)| rule)
    }
}

impl Symptom {
    fn phases(&self) -> Phases {
        match self.during {
            Some(During::Create) => Phases::Create,
            Some(During::Destroy) => Phases::Destroy,
            None => Phases::Both,
        }
    }
}

fn is_general(error: &str) -> bool {
    let general = SYMPTOMS.iter().filter(|symptom| symptom.general);
    general
        .flat_map(|symptom| &symptom.texts)
        .any(|text| text == error)
}

fn weigh(pattern: &str, is_telling: bool) -> Weight {
    Weight {
        is_telling,
        letters: pattern.chars().filter(|it| it.is_alphanumeric()).count(),
    }
}

/// Terraform wraps long errors inside a box, and logs escape their quotes.
pub fn normalized(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it == '│');
    let words: Vec<_> = words.filter(|it| !matches!(*it, "" | "|")).collect();
    words.join(" ").replace("\\\"", "\"").to_lowercase()
}

/// Whether the parts of a pattern stand in the text, in order and near each other.
fn shows(text: &str, pattern: &str) -> bool {
    let mut parts = pattern
        .split('…')
        .map(str::trim)
        .filter(|it| !it.is_empty());
    let first = parts.next().unwrap_or(pattern);
    text.match_indices(first).any(|(at, _)| {
        let rest = parts
            .clone()
            .try_fold(&text[at + first.len()..], |rest, part| {
                let near = &rest[..rest.floor_char_boundary(MAX_GAP_BYTES + part.len())];
                Some(&rest[near.find(part)? + part.len()..])
            });
        rest.is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_symptom_names_rules_and_can_match() {
        let table: Table = toml::from_str(include_str!("symptoms.toml")).unwrap();
        for symptom in table.symptom {
            assert!(symptom.rules.iter().all(|id| rules::find(id).is_some()));
            assert!(!symptom.general || symptom.rules.len() > 1);
            for text in symptom.texts {
                assert_eq!(normalized(&text), text);
            }
        }
    }

    #[test]
    fn parts_of_two_errors_make_no_symptom() {
        let apart = format!(
            "namespaces \"a\" is fine. {} \"b\" not found",
            "x".repeat(500)
        );
        assert!(!shows(&apart, "namespaces \"…\" not found"));
        let later = apart + "; namespaces \"c\" not found";
        assert!(shows(&later, "namespaces \"…\" not found"));
    }
}
