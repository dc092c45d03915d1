//! The arguments of an instance, in the forms in which `lift` and the plan reader ask for them.

use std::cell::RefCell;

use super::Evaluator;
use super::scope::{Member, Scope};
use crate::catalogue::providers;
use crate::engines::terraform::config::field_of;
use crate::engines::terraform::recorded::{Completion, MIN_SECRET_BYTES, RecordedInstance};
use crate::engines::terraform::syntax::Body;
use crate::lift::Fields;
use crate::model::{Name, Presence, Value};

/// The arguments of a block, each evaluated when it is asked for.
pub(super) struct Written<'w, 'a> {
    pub evaluator: &'w Evaluator<'a>,
    pub body: &'w Body,
    pub scope: Scope<'w>,
}

impl Fields for Written<'_, '_> {
    fn field(&self, name: &str) -> Value {
        self.evaluator
            .settle(|| self.evaluator.field(self.body, name, self.scope))
    }
}

/// The arguments of an instance that only the configuration shows. What a rule reads of them must
/// not be lost.
pub(super) struct Audited<'w, 'a> {
    pub written: Written<'w, 'a>,
    pub member: &'w Member,
}

impl Fields for Audited<'_, '_> {
    fn field(&self, name: &str) -> Value {
        if !self.may_have(name) {
            return Value::Null;
        }
        let Written {
            evaluator,
            body,
            scope,
        } = self.written;
        let (value, marks) =
            evaluator.settle(|| evaluator.observe(|| evaluator.field(body, name, scope)));
        if marks.refused && !marks.defaulted && self.member.presence == Presence::Certain {
            evaluator.report_refusal(self.member.frame, self.member.item, &format!("`{name}`"));
        }
        evaluator.report_losses(&value);
        if providers::is_document(name) {
            evaluator.readable(&value)
        } else {
            value
        }
    }

    fn may_have(&self, name: &str) -> bool {
        let body = self.written.body;
        body.attribute(name).is_some() || body.blocks.iter().any(|it| field_of(it) == name)
    }

    fn switched_on(&self, name: &str) -> Value {
        if self.written.body.attribute(name).is_none() {
            return Value::Null;
        }
        let mut written = Written { ..self.written };
        written.scope.optimistic = true;
        written.field(name)
    }
}

/// Fills in from the configuration what a plan does not know yet.
pub(super) struct Completer<'w, 'a, 'b> {
    evaluator: &'w Evaluator<'a>,
    written: Option<&'w Written<'w, 'b>>,
    recorded: &'w RecordedInstance<'w>,
    /// The field that is being completed, as the configuration gives it. It shows which parts are
    /// secret.
    last_written: RefCell<Value>,
}

impl<'w, 'a, 'b> Completer<'w, 'a, 'b> {
    pub fn new(
        evaluator: &'w Evaluator<'a>,
        written: Option<&'w Written<'w, 'b>>,
        recorded: &'w RecordedInstance<'w>,
    ) -> Self {
        Self {
            evaluator,
            written,
            recorded,
            last_written: RefCell::default(),
        }
    }
}

impl Completion for Completer<'_, '_, '_> {
    fn written(&self, field: &str) -> Value {
        let value = self
            .written
            .map_or(Value::Null, |written| written.field(field));
        self.last_written.replace(value.clone());
        value
    }

    fn body(&self) -> Option<&Body> {
        self.written.map(|written| written.body)
    }

    fn unknown(&self, path: &str, within: &Value) -> Value {
        let symbols = self.evaluator.symbols;
        if within.is_null() {
            return symbols.attribute(self.recorded.node, Some(self.recorded.key.clone()), path);
        }
        symbols.derive(path, vec![within.clone()])
    }

    fn conceal(&self, value: &Value) -> Value {
        self.evaluator.conceal(value)
    }

    fn without_secrets(&self, text: &str) -> Name {
        let written = self.last_written.borrow();
        let layers = std::iter::once(&*written).chain(written.items());
        let written: Vec<_> = layers
            .filter_map(Value::to_name)
            .filter(Name::has_secret)
            .collect();
        let concealed = written
            .iter()
            .find(|written| written.is(text))
            .cloned()
            .unwrap_or_else(|| {
                let own = written
                    .iter()
                    .flat_map(Name::secrets)
                    .filter(|secret| secret.len() >= MIN_SECRET_BYTES);
                let secrets = self
                    .evaluator
                    .inputs
                    .record
                    .secrets
                    .iter()
                    .cloned()
                    .chain(own);
                let conceal = |text: String, secret: String| {
                    text.replace(&secret, Name::from(secret.as_str()).concealed().raw())
                };
                secrets.fold(text.to_owned(), conceal).into()
            });
        self.evaluator
            .name(self.evaluator.readable(&Value::text(concealed)))
    }
}
