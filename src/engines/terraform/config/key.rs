//! The address of an item within its module.

use std::fmt;

use indexmap::Equivalent;
use smol_str::SmolStr;

use crate::engines::terraform::syntax::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    Resource,
    Data,
    Ephemeral,
    Variable,
    Local,
    Output,
    Call,
    Provider,
    Action,
}

impl ItemKind {
    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource | Self::Data | Self::Ephemeral)
    }

    /// Whether it takes `count` or `for_each`.
    pub(super) fn may_repeat(self) -> bool {
        self.is_resource() || matches!(self, Self::Call | Self::Provider | Self::Action)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemKey<Text = SmolStr> {
    pub kind: ItemKind,
    /// A resource's type or a provider's local name. Otherwise empty.
    pub family: Text,
    /// For a provider, its alias, which may be empty.
    pub name: Text,
}

impl ItemKey {
    pub fn new(kind: ItemKind, family: impl Into<SmolStr>, name: impl Into<SmolStr>) -> Self {
        Self {
            kind,
            family: family.into(),
            name: name.into(),
        }
    }

    pub fn named(kind: ItemKind, name: impl Into<SmolStr>) -> Self {
        Self::new(kind, SmolStr::default(), name)
    }

    pub fn borrowed(&self) -> ItemKey<&str> {
        ItemKey {
            kind: self.kind,
            family: &self.family,
            name: &self.name,
        }
    }

    /// The full address, in the module that has the address `module`.
    pub fn within(&self, module: &str) -> String {
        self.borrowed().parts(module).concat()
    }
}

impl Equivalent<ItemKey> for ItemKey<&str> {
    fn equivalent(&self, key: &ItemKey) -> bool {
        *self == key.borrowed()
    }
}

impl<'a> ItemKey<&'a str> {
    /// The item that a path refers to, and the steps that remain. `each.key` and its like refer to
    /// none.
    pub fn in_path(root: &'a str, steps: &'a [Step]) -> Option<(Self, &'a [Step])> {
        let first = step_name(steps, 0)?.as_str();
        let typed = |kind| {
            let key = Self {
                kind,
                family: first,
                name: step_name(steps, 1)?,
            };
            Some((key, steps.get(2..)?))
        };
        let (kind, family) = match root {
            "caller" | "count" | "each" | "path" | "self" | "symbols" | "terraform" | "tofu" => {
                return None;
            }
            "action" => return typed(ItemKind::Action),
            "data" => return typed(ItemKind::Data),
            "ephemeral" => return typed(ItemKind::Ephemeral),
            "resource" => return typed(ItemKind::Resource),
            "var" => (ItemKind::Variable, ""),
            "local" => (ItemKind::Local, ""),
            "module" => (ItemKind::Call, ""),
            _ => (ItemKind::Resource, root),
        };
        Some((
            Self {
                kind,
                family,
                name: first,
            },
            steps.get(1..)?,
        ))
    }

    pub fn owned(self) -> ItemKey {
        ItemKey::new(self.kind, self.family, self.name)
    }

    /// The pieces of the full address, in the module that has the address `module`.
    pub fn parts(self, module: &'a str) -> [&'a str; 6] {
        let prefix = match self.kind {
            ItemKind::Resource => "",
            ItemKind::Data => "data.",
            ItemKind::Ephemeral => "ephemeral.",
            ItemKind::Variable => "var.",
            ItemKind::Local => "local.",
            ItemKind::Output => "output.",
            ItemKind::Call => "module.",
            ItemKind::Provider => "provider.",
            ItemKind::Action => "action.",
        };
        let dot_unless = |is_missing: bool| if is_missing { "" } else { "." };
        let inner_dot = dot_unless(self.family.is_empty() || self.name.is_empty());
        [
            module,
            dot_unless(module.is_empty()),
            prefix,
            self.family,
            inner_dot,
            self.name,
        ]
    }
}

impl fmt::Display for ItemKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.within(""))
    }
}

pub fn step_name(steps: &[Step], index: usize) -> Option<&SmolStr> {
    if let Step::Attribute(name) = steps.get(index)? {
        Some(name)
    } else {
        None
    }
}
