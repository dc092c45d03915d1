//! What can be told of a name that is not known, from the way in which it was come by.

use super::Links;
use crate::model::operation::{CONDITIONAL, COUNT_INDEX, EACH_KEY, EACH_VALUE};
use crate::model::{Name, NodeKind, Origin, Value};

/// The last words of a variable or output that say in which way it identifies something.
const IDENTIFYING: [&str; 12] = [
    "arn",
    "client",
    "email",
    "id",
    "invoke",
    "link",
    "member",
    "name",
    "principal",
    "resource",
    "self",
    "url",
];
/// What people call the things that play a role.
const IDENTITY_WORDS: [&str; 5] = ["account", "iam", "identity", "role", "service"];
/// How many choices within choices are followed.
const MAX_ALTERNATIVES: usize = 8;

impl Links<'_> {
    /// What an unknown identifies. It is the same for `var.queue_arn` and `var.queue_url`, and for
    /// `module.api.arn` and `module.api.function_name` if one of `kinds` is a function.
    pub fn bearer(&self, name: &Name, kinds: &[&str]) -> Option<Name> {
        let symbols = &self.stack.symbols;
        let origin = symbols.origin(name.as_symbol()?)?;
        let (whole, field) = match &*origin {
            Origin::Input(path) => {
                let (whole, field) = path.rsplit_once('.')?;
                (Value::text(whole), field)
            }
            Origin::Output { root, path } => (symbols.output(root, ""), path.as_str()),
            Origin::Attribute { node, key, path }
                if self.stack.graph[*node].kind != NodeKind::Resource =>
            {
                (symbols.attribute(*node, key.clone(), ""), path.as_str())
            }
            Origin::Derived {
                operation,
                operands,
            } => (operands.first()?.clone(), operation.strip_prefix('.')?),
            _ => return None,
        };
        let mut words: Vec<_> = field.split(['_', '.']).collect();
        words.pop_if(|word| IDENTIFYING.contains(word))?;
        // A module's variables have nothing in common but their names.
        let is_variable = whole.as_str() == Some("var");
        let says_kind = |word: &str| {
            let mut kinds = kinds.iter();
            kinds.any(|kind| match *kind {
                "@identity" => IDENTITY_WORDS.contains(&word),
                _ => kind.split('_').any(|it| it == word),
            })
        };
        while words
            .pop_if(|word| IDENTIFYING.contains(word) || !is_variable && says_kind(word))
            .is_some()
        {}
        if is_variable && words.is_empty() {
            return None;
        }
        let stem = Value::text(words.join("_"));
        symbols.derive("bearer", vec![whole, stem]).to_name()
    }

    /// Whether a value is all the caller's to choose.
    pub fn is_callers(&self, name: &Name) -> bool {
        let symbols = &self.stack.symbols;
        let is_input = |part: &Value| match part {
            Value::Unknown(symbol) => {
                matches!(symbols.origin(*symbol).as_deref(), Some(Origin::Input(_)))
            }
            _ => false,
        };
        name.as_symbol().is_some()
            && symbols
                .ingredients(&Value::text(name.clone()))
                .iter()
                .any(is_input)
    }

    /// Whether a value comes from each entry of a collection that a library's caller gives.
    pub fn is_from_callers_list(&self, name: &Name) -> bool {
        let mut is_entry = false;
        let symbols = &self.stack.symbols;
        symbols.walk(&Value::text(name.clone()), |_, origin| {
            is_entry |= match origin {
                Some(Origin::Derived { operation, .. }) => {
                    matches!(operation.as_str(), EACH_KEY | EACH_VALUE)
                }
                Some(Origin::Input(name)) => name == COUNT_INDEX,
                _ => false,
            };
            !is_entry
        });
        self.stack.library && is_entry && self.is_callers(name)
    }

    /// The value, and those among which it is an undecided choice.
    pub fn alternatives(&self, value: &Value) -> Vec<Value> {
        let mut found = vec![value.clone()];
        let mut next = 0;
        while next < found.len().min(MAX_ALTERNATIVES) {
            if let Value::Unknown(symbol) = found[next]
                && let Some(origin) = self.stack.symbols.origin(symbol)
                && let Origin::Derived {
                    operation,
                    operands,
                } = &*origin
            {
                match operation.as_str() {
                    CONDITIONAL => found.extend(operands.iter().skip(1).cloned()),
                    "coalesce" | "try" => found.extend(operands.iter().cloned()),
                    _ => {}
                }
            }
            next += 1;
        }
        found
    }
}
