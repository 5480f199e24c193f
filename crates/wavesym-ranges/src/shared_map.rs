//! The persistent B-tree that makes snapshots free.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::{fmt, iter};

/// A node is split when it has this many keys. A change copies one node on each level.
const WIDTH: usize = 32;

/// A sorted map from `u64` whose clones share their nodes: a clone takes constant time, and a
/// change copies only the path to its key.
///
/// It is a B-tree whose nodes are dropped when empty and never merged, so its height follows the
/// number of insertions.
#[derive(Clone)]
pub(crate) struct SharedMap<T>(Arc<Node<T>>);

/// Only the root can be empty.
#[derive(Clone)]
struct Node<T> {
    /// The least key in each slot, in order.
    keys: Vec<u64>,
    slots: Vec<Slot<T>>,
}

#[derive(Clone)]
enum Slot<T> {
    Value(T),
    Subtree(SharedMap<T>),
}

impl<T> SharedMap<T> {
    /// A map with no entries.
    pub(crate) fn new() -> Self {
        Self(Arc::new(Node { keys: Vec::new(), slots: Vec::new() }))
    }

    /// The value of `key`.
    #[inline]
    pub(crate) fn get(&self, key: u64) -> Option<&T> {
        self.floor(key).filter(|&(found, _)| found == key).map(|(_, value)| value)
    }

    /// The entry with the greatest key that is at most `key`.
    #[inline]
    pub(crate) fn floor(&self, key: u64) -> Option<(u64, &T)> {
        let at = self.count_up_to(key).checked_sub(1)?;
        match self.0.slots.get(at)? {
            Slot::Value(value) => Some((*self.0.keys.get(at)?, value)),
            Slot::Subtree(subtree) => subtree.floor(key),
        }
    }

    /// The entries whose key is at least `key`, in order.
    pub(crate) fn iter_from(&self, key: u64) -> impl Iterator<Item = (u64, &T)> {
        iter::successors(self.ceiling(key), |&(key, _)| self.ceiling(key.checked_add(1)?))
    }

    /// The entry with the least key that is at least `key`.
    fn ceiling(&self, key: u64) -> Option<(u64, &T)> {
        let slots = iter::zip(&self.0.keys, &self.0.slots);
        slots.skip(self.count_up_to(key).saturating_sub(1)).find_map(|(&least, slot)| match slot {
            Slot::Value(value) => (least >= key).then_some((least, value)),
            Slot::Subtree(subtree) => subtree.ceiling(key),
        })
    }

    /// How many of the top node's slots start at or before `key`.
    #[inline]
    fn count_up_to(&self, key: u64) -> usize {
        self.0.keys.partition_point(|&least| least <= key)
    }
}

impl<T: Clone> SharedMap<T> {
    /// Adds `key`, which the map must not have.
    pub(crate) fn insert(&mut self, key: u64, value: T) {
        if let Some(upper) = self.insert_and_split(key, value) {
            let keys = [&*self, &upper].into_iter().flat_map(|half| half.0.keys.first());
            let keys = keys.copied().collect();
            let slots = vec![Slot::Subtree(self.clone()), Slot::Subtree(upper)];
            self.0 = Arc::new(Node { keys, slots });
        }
    }

    /// Adds `key`. If that fills the top node, its upper half is split off and returned.
    fn insert_and_split(&mut self, key: u64, value: T) -> Option<Self> {
        let count = self.count_up_to(key);
        let at = count.saturating_sub(1);
        let Node { keys, slots } = Arc::make_mut(&mut self.0);
        if let (Some(least), Some(Slot::Subtree(subtree))) = (keys.get_mut(at), slots.get_mut(at)) {
            *least = key.min(*least);
            let upper = subtree.insert_and_split(key, value)?;
            keys.insert(at + 1, *upper.0.keys.first()?);
            slots.insert(at + 1, Slot::Subtree(upper));
        } else {
            keys.insert(count, key);
            slots.insert(count, Slot::Value(value));
        }
        if keys.len() < WIDTH {
            return None;
        }
        Some(Self(Arc::new(Node {
            keys: keys.split_off(WIDTH / 2),
            slots: slots.split_off(WIDTH / 2),
        })))
    }

    /// Removes `key`, and returns its value.
    pub(crate) fn remove(&mut self, key: u64) -> Option<T> {
        let value = self.get(key)?.clone();
        let at = self.count_up_to(key).checked_sub(1)?;
        let Node { keys, slots } = Arc::make_mut(&mut self.0);
        if let Slot::Subtree(subtree) = slots.get_mut(at)?
            && subtree.remove(key).is_some()
            && let Some(&least) = subtree.0.keys.first()
        {
            *keys.get_mut(at)? = least;
        } else {
            keys.remove(at);
            slots.remove(at);
        }
        Some(value)
    }
}

impl<T: fmt::Debug> fmt::Debug for SharedMap<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter_from(0)).finish()
    }
}
