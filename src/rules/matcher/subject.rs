//! Answers a need's conditions about one resource of a stack.

use std::rc::Rc;

use super::policy;
use super::walk::{Found, Walker};
use crate::catalogue::path::{Kinds, Path};
use crate::catalogue::{Condition, Content, Subject};
use crate::model::{Symbols, Value};
use crate::scope::Extent;

struct InStack<'s, 'a> {
    walker: &'s Walker<'a>,
    item: Found<'a>,
}

pub fn meets<'a>(walker: &Walker<'a>, item: Found<'a>, conditions: &[Condition]) -> bool {
    let subject = InStack { walker, item };
    conditions.iter().all(|condition| condition.holds(&subject))
}

impl Subject for InStack<'_, '_> {
    fn symbols(&self) -> &Symbols {
        &self.walker.links.stack.symbols
    }

    fn values(&self, path: &Path) -> Vec<Value> {
        self.walker.values(self.item, path)
    }

    fn content(&self, value: &Value) -> Rc<Content> {
        self.walker.content(value)
    }

    fn is_from(&self, value: &Value, kinds: &Kinds) -> bool {
        let found = self
            .walker
            .resolve(self.item, value, &kinds.0, Extent::First);
        !found.is_empty()
    }

    fn is_public(&self, policy: &Value) -> bool {
        policy::is_public(self.walker.links, policy)
    }
}
