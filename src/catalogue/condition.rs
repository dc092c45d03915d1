//! A test of a resource's values, by which it plays a role or has a need.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::path::{Kinds, Path, Paths};
use crate::model::{Symbols, Value};

/// Reads the values at some paths, and makes one test.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "NeedCondition")]
pub struct Condition {
    /// One path, or a list of them.
    #[serde(default)]
    pub at: Paths,
    /// Whether some value is other than null and empty.
    set: Option<bool>,
    /// Some value equals one of these, in any case.
    is: Option<Vec<String>>,
    /// No value equals one of these.
    is_not: Option<Vec<String>>,
    /// Some value, or a policy that it refers to, holds one of these texts.
    mentions: Option<Vec<String>>,
    /// No value, and no policy that one refers to, holds one of these texts.
    lacks: Option<Vec<String>>,
    /// Some value is computed from a resource of one of these types or roles.
    pub from: Option<Kinds>,
    /// Whether an AWS policy allows something to every principal without a condition.
    public: Option<bool>,
    /// One of these conditions holds.
    any: Option<Vec<Condition>>,
    /// It also holds if a value cannot be worked out.
    #[serde(default)]
    or_unknown: bool,
}

/// What a condition may ask about one resource.
pub trait Subject {
    fn symbols(&self) -> &Symbols;
    fn values(&self, path: &Path) -> Vec<Value>;
    fn content(&self, value: &Value) -> Rc<Content>;
    fn is_from(&self, value: &Value, kinds: &Kinds) -> bool;
    fn is_public(&self, policy: &Value) -> bool;
}

/// What the texts and unknowns that a value is made of say.
pub struct Content {
    /// Each text, and each unknown as people know it, with a null character between them.
    text: String,
    /// Nothing of it is known.
    is_opaque: bool,
}

impl Content {
    pub fn of(symbols: &Symbols, ingredients: &[Value]) -> Self {
        let mut text = String::new();
        for name in ingredients.iter().filter_map(Value::to_name) {
            text.extend([name.raw(), "\0"]);
            if name.known().is_none() {
                text.extend([&symbols.show(&name), "\0"]);
            }
        }
        let is_opaque = ingredients.iter().all(|it| matches!(it, Value::Unknown(_)));
        Self { text, is_opaque }
    }
}

impl Condition {
    pub fn holds(&self, subject: &impl Subject) -> bool {
        if let Some(alternatives) = &self.any {
            return alternatives.iter().any(|it| it.holds(subject));
        }
        let values: Vec<_> = self.at.0.iter().flat_map(|it| subject.values(it)).collect();
        // In a library, a variable's default decides a switch.
        let decided = || values.iter().map(|value| subject.symbols().assumed(value));
        let equals = |texts: &[String]| {
            decided()
                .filter_map(|value| value.to_name())
                .any(|name| texts.iter().any(|it| it.eq_ignore_ascii_case(name.raw())))
        };
        let mentions = |texts: &[String]| {
            let mut contents = values.iter().map(|value| subject.content(value));
            contents.any(|content| texts.iter().any(|it| content.text.contains(it)))
        };
        let is_unknown = |value: Value| matches!(value, Value::Unknown(_));

        if let Some(set) = self.set {
            set != values.is_empty()
        } else if let Some(texts) = &self.is {
            equals(texts) || self.or_unknown && decided().any(is_unknown)
        } else if let Some(texts) = &self.is_not {
            !equals(texts)
        } else if let Some(texts) = &self.lacks {
            !mentions(texts)
        } else {
            let is_proven = if let Some(texts) = &self.mentions {
                mentions(texts)
            } else if let Some(kinds) = &self.from {
                values.iter().any(|value| subject.is_from(value, kinds))
            } else {
                self.public == Some(values.iter().any(|value| subject.is_public(value)))
            };
            // A policy with an unknown ARN in it still shows what it allows.
            let is_opaque = |value: &Value| subject.content(value).is_opaque;
            is_proven || self.or_unknown && values.iter().any(is_opaque)
        }
    }

    /// Itself and the conditions inside it.
    pub fn flattened(&self) -> Vec<&Self> {
        let inner = self.any.iter().flatten().flat_map(Self::flattened);
        std::iter::once(self).chain(inner).collect()
    }

    pub fn check(&self) -> Result<(), String> {
        let tests = [
            self.set.is_some(),
            self.is.is_some(),
            self.is_not.is_some(),
            self.mentions.is_some(),
            self.lacks.is_some(),
            self.from.is_some(),
            self.public.is_some(),
            self.any.is_some(),
        ];
        if tests.into_iter().filter(|&is_given| is_given).count() != 1 {
            return Err(
                "a condition takes exactly one of `set`, `is`, `is-not`, `mentions`, \
                `lacks`, `from`, `public` and `any`"
                    .to_owned(),
            );
        }
        if self.at.0.is_empty() != self.any.is_some() {
            return Err("a condition takes either `at` or `any`".to_owned());
        }
        self.any.iter().flatten().try_for_each(Self::check)
    }
}
