//! A written need. Its doc comments are the descriptions in the JSON Schema.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::condition::Condition;
use super::path::{Kinds, Path, Paths, Template};
use crate::Severity;
use crate::base::address::pattern;
use crate::model::Phases;

/// One kind of resource must come after another. docs/writing-needs.md describes the keys.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NeedSpec {
    /// Names the entry in findings. It replaces a built-in entry with the same id.
    pub id: String,
    /// The rule that reports it.
    pub rule: NeedRule,
    /// The types or roles that have the need.
    pub by: Kinds,
    /// Conditions that the dependent must meet.
    #[serde(default)]
    pub by_when: Vec<Condition>,
    /// The types or roles that supply it.
    pub on: Kinds,
    /// Conditions that the supplier must meet.
    #[serde(default)]
    pub on_when: Vec<Condition>,
    /// Both lead to one target: an argument that both have, or a list of joins.
    #[serde(default, deserialize_with = "joins")]
    #[schemars(schema_with = "joins_schema")]
    pub same: Vec<SameTarget>,
    /// The supplier has this name, in which `{path}` is an argument of the dependent.
    pub named: Option<Template>,
    /// Both are in one account, project or subscription.
    #[serde(default)]
    pub same_scope: bool,
    /// Whether one supplier will do, or each is needed.
    #[serde(default)]
    pub of: Quantifier,
    /// When the order matters. Without it, on create.
    #[serde(default)]
    phases: Vec<Phase>,
    /// The level of its findings. Without it, a warning.
    level: Option<NeedLevel>,
    /// Both orders work, and only running at once fails.
    #[serde(default)]
    pub either_order: bool,
    /// The prerequisite as a noun phrase, to follow "does not wait for".
    pub subject: Option<String>,
    /// Why it is needed, in whole sentences.
    pub why: String,
    /// What happens in the bad order, in whole sentences.
    pub consequence: Option<String>,
    /// The error that the bad order gives. `…` stands for a part that varies.
    pub error: Option<String>,
    /// Where the fact was read.
    pub source: Option<String>,
    #[serde(skip)]
    named_kinds: OnceLock<NamedKinds>,
}

#[derive(Clone, Debug)]
struct NamedKinds {
    all: FxHashSet<String>,
    patterns: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NeedRule {
    Activation,
    AutoCreated,
    CloudApi,
    EarlyRead,
    IamGrant,
    NamedObject,
    NetworkPath,
}

impl NeedRule {
    pub fn id(self) -> &'static str {
        match self {
            Self::Activation => "activation",
            Self::AutoCreated => "auto-created",
            Self::CloudApi => "cloud-api",
            Self::EarlyRead => "early-read",
            Self::IamGrant => "iam-grant",
            Self::NamedObject => "named-object",
            Self::NetworkPath => "network-path",
        }
    }
}

/// Paths of the dependent and of the supplier that lead to one target.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SameTarget {
    /// Paths in the dependent. `.` is the resource itself.
    pub by: Paths,
    /// Paths in the supplier.
    pub on: Paths,
    /// The types or roles that the paths lead to.
    pub target: Option<Kinds>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Quantifier {
    #[default]
    Any,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Phase {
    Create,
    Destroy,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum NeedLevel {
    Note,
    Warning,
    Error,
}

impl NeedSpec {
    pub fn phases(&self) -> Phases {
        let has = |phase| self.phases.contains(&phase);
        Phases::of(has(Phase::Create), has(Phase::Destroy)).unwrap_or(Phases::Create)
    }

    pub fn level(&self) -> Severity {
        match self.level {
            Some(NeedLevel::Note) => Severity::Note,
            Some(NeedLevel::Warning) | None => Severity::Warning,
            Some(NeedLevel::Error) => Severity::Error,
        }
    }

    /// Every path that starts in the dependent.
    pub fn by_paths(&self) -> impl Iterator<Item = &Path> {
        let joined = self.same.iter().flat_map(|join| &join.by.0);
        joined.chain(tested_paths(&self.by_when))
    }

    /// Every path that starts in the supplier.
    pub fn on_paths(&self) -> impl Iterator<Item = &Path> {
        let joined = self.same.iter().flat_map(|join| &join.on.0);
        joined.chain(tested_paths(&self.on_when))
    }

    /// Whether it names a type or role, or a pattern that matches it. Each type of a run asks each
    /// need.
    pub fn names(&self, kind: &str) -> bool {
        let named = self.named_kinds.get_or_init(|| {
            let patterns = self.kinds().filter(|it| it.contains('*'));
            NamedKinds {
                all: self.kinds().cloned().collect(),
                patterns: patterns.cloned().collect(),
            }
        });
        let matches = |it: &String| !kind.starts_with('@') && pattern::matches(it, kind);
        named.all.contains(kind) || named.patterns.iter().any(matches)
    }

    /// Every type and role that it names.
    pub fn kinds(&self) -> impl Iterator<Item = &String> {
        let conditions = self.by_when.iter().chain(&self.on_when);
        let sources = conditions
            .flat_map(Condition::flattened)
            .filter_map(|condition| condition.from.as_ref());
        let targets = self.same.iter().filter_map(|join| join.target.as_ref());
        let hops = self
            .by_paths()
            .chain(self.on_paths())
            .flat_map(|path| &path.hops);
        [&self.by, &self.on]
            .into_iter()
            .chain(sources)
            .chain(targets)
            .flat_map(|kinds| &kinds.0)
            .chain(hops.map(|hop| &hop.kind))
    }

    /// What the shape of the entry cannot say.
    pub fn check(&self) -> Result<(), String> {
        if self.id.trim().is_empty() || self.why.trim().is_empty() {
            return Err("a need takes an `id` and a `why` that are not empty".to_owned());
        }
        let joins = [!self.same.is_empty(), self.named.is_some(), self.same_scope];
        if joins.into_iter().filter(|&is_given| is_given).count() != 1 {
            return Err("a need takes exactly one of `same`, `named` and `same-scope`".to_owned());
        }
        let mut conditions = self.by_when.iter().chain(&self.on_when);
        conditions.try_for_each(Condition::check)
    }
}

pub(super) fn tested_paths(conditions: &[Condition]) -> impl Iterator<Item = &Path> {
    conditions
        .iter()
        .flat_map(Condition::flattened)
        .flat_map(|condition| &condition.at.0)
}

/// An untagged enum would hide what is wrong inside a join.
fn joins<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SameTarget>, D::Error> {
    struct Joins;

    impl<'de> Visitor<'de> for Joins {
        type Value = Vec<SameTarget>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("an argument, or a list of joins")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
            let paths = Paths(vec![Path::parse(text).map_err(E::custom)?]);
            Ok(vec![SameTarget {
                by: paths.clone(),
                on: paths,
                target: None,
            }])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(Joins)
}

fn joins_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let list = generator.subschema_for::<Vec<SameTarget>>();
    schemars::json_schema!({ "anyOf": [{ "type": "string" }, list] })
}
