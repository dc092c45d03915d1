//! The entries under one key of an index. Nearly every key has one, which then takes no allocation.

use std::ops::Deref;

/// `SmallVec` would make the inventory invariant in its lifetime.
pub enum Few<T> {
    One(T),
    Other(Vec<T>),
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Self::Other(Vec::new())
    }
}

impl<T: Copy> Few<T> {
    pub fn push(&mut self, entry: T) {
        match self {
            Self::One(first) => *self = Self::Other(vec![*first, entry]),
            Self::Other(entries) if entries.is_empty() => *self = Self::One(entry),
            Self::Other(entries) => entries.push(entry),
        }
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Other(entries) => entries,
        }
    }
}
