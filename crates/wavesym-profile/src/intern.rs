//! Values that are stored once and known by a small number.

use std::hash::Hash;
use std::num::NonZeroU32;
use std::ops::Index;

use serde::{Deserialize, Serialize};

pub(crate) type Map<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
pub(crate) type Set<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// A value's index in a table. An `Option<Id>` is no larger than an `Id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Id(NonZeroU32);

impl Id {
    pub(crate) fn new(index: usize) -> Self {
        let index = u32::try_from(index).unwrap_or(u32::MAX);
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Distinct strings, in the order in which they were first added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Strings(Set<Box<str>>);

impl Strings {
    pub(crate) fn add(&mut self, text: &str) -> Id {
        Id::new(self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0))
    }

    /// Like [`add`](Self::add), for a field that is empty when it is unknown.
    pub(crate) fn add_known(&mut self, text: &str) -> Option<Id> {
        (!text.is_empty()).then(|| self.add(text))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|text| &**text)
    }
}

impl Index<Id> for Strings {
    type Output = str;

    fn index(&self, id: Id) -> &str {
        &self.0[id.index()]
    }
}
