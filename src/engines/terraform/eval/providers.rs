//! The settings of providers. In OpenTofu a provider block with `for_each` is one configuration for
//! each key.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::Evaluator;
use super::scope::{Element, FrameId, Member, Scope};
use crate::engines::terraform::config::ProviderChoice;
use crate::engines::terraform::graph::{Builder, passed};
use crate::engines::terraform::syntax::{Expr, ExprKind, Step};
use crate::model::operation::EACH_KEY;
use crate::model::{ProviderId, Value};

/// The instances of repeated provider blocks that are in use.
pub struct ProviderInstances {
    repeated: FxHashSet<ProviderId>,
    /// By block and then by key. The first of each block keeps the block's id.
    pub ids: IndexMap<(ProviderId, Value), ProviderId>,
    used: FxHashSet<ProviderId>,
    next_id: u32,
}

impl ProviderInstances {
    pub fn new(builder: &Builder<'_>) -> Self {
        let declarations = builder.providers.declarations.iter();
        let repeated = declarations
            .filter(|(_, (module, index))| builder.tree.item(*module, *index).is_repeated);
        Self {
            repeated: repeated.map(|(id, _)| *id).collect(),
            ids: IndexMap::new(),
            used: FxHashSet::default(),
            next_id: builder.stack.providers.len() as u32,
        }
    }

    /// The instance of a provider block that `key` picks.
    pub fn pick(&mut self, block: ProviderId, key: impl FnOnce() -> Value) -> ProviderId {
        if !self.repeated.contains(&block) {
            return block;
        }
        *self.ids.entry((block, key())).or_insert_with(|| {
            if self.used.insert(block) {
                return block;
            }
            self.next_id += 1;
            ProviderId(self.next_id - 1)
        })
    }
}

impl Evaluator<'_> {
    /// The key by which a resource, or else a call above it, picks its provider.
    pub(super) fn provider_key(&self, resource: &Member) -> Value {
        let item = self.item(resource.frame, resource.item);
        let own = item
            .provider_argument()
            .and_then(|named| self.key_in(named, resource));
        let passed = || {
            self.passed_key(
                self.frame(resource.frame).call.as_deref()?,
                item.provider.as_ref()?,
            )
        };
        own.or_else(passed)
            .unwrap_or_else(|| self.symbols.input(EACH_KEY))
    }

    /// The key of the instance that a call passes, or inherits, for what its module knows as
    /// `choice`.
    pub(super) fn passed_key(&self, call: &Member, choice: &ProviderChoice) -> Option<Value> {
        let tree = self.inputs.tree;
        let above = tree.config(self.module(call.frame));
        let child = tree.module(tree.child(self.module(call.frame), call.item)?);
        let below = if child.absence.is_some() {
            above
        } else {
            &child.config
        };
        let entry = passed(self.item(call.frame, call.item))
            .find(|(ours, _)| below.choice_in(ours).as_ref() == Some(choice));
        if let Some(key) = entry.and_then(|(_, theirs)| self.key_in(theirs, call)) {
            return Some(key);
        }
        let theirs = entry.and_then(|(_, theirs)| above.choice_in(theirs));
        self.passed_key(
            self.frame(call.frame).call.as_deref()?,
            theirs.as_ref().unwrap_or(choice),
        )
    }

    fn key_in(&self, provider: &Expr, member: &Member) -> Option<Value> {
        let ExprKind::Path(_, steps) = &provider.kind else {
            return None;
        };
        let Step::Index(key) = steps.last()? else {
            return None;
        };
        Some(self.settle(|| Value::text(self.name(self.eval(key, Scope::inside(member))))))
    }

    /// What `each` is in the instance of a provider block that has this key.
    pub(super) fn provider_member(&self, frame: FrameId, index: usize, key: &Value) -> Member {
        let value = self.settle(|| {
            match self
                .item(frame, index)
                .argument("for_each")
                .map(|expr| self.eval(expr, Scope::of(frame)))
            {
                Some(Value::Unknown(set)) if self.sets.borrow().contains(&set) => key.clone(),
                Some(collection @ (Value::Map(_) | Value::Unknown(_))) => {
                    self.index(&collection, key)
                }
                _ => key.clone(),
            }
        });
        Member {
            each: Some(Element {
                key: key.clone(),
                value,
            }),
            ..self.sole_member(frame, index)
        }
    }
}
