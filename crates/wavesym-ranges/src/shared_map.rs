//! The persistent B-tree that makes snapshots free.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::{fmt, iter};

/// The most keys in a node. A change copies one node a level, and a search looks into one.
const WIDTH: usize = 32;

/// A sorted map from `u64` whose clones share their nodes: a clone takes constant time, and a
/// change copies only the path to its key.
///
/// It is a B-tree whose nodes are dropped when empty and never merged, so its height follows the
/// number of insertions.
#[derive(Clone)]
pub(crate) struct SharedMap<T> {
    root: Option<Arc<Node<T>>>,
}

/// Never empty.
#[derive(Clone)]
struct Node<T> {
    /// The least key under each slot, then `u64::MAX`: at a fixed length, the search unrolls and
    /// has no branch.
    keys: [u64; WIDTH],
    slots: Slots<T>,
}

#[derive(Clone)]
enum Slots<T> {
    Values(Vec<T>),
    Children(Vec<Arc<Node<T>>>),
}

impl<T> SharedMap<T> {
    /// A map with no entries.
    pub(crate) fn new() -> Self {
        Self { root: None }
    }

    /// The value of `key`.
    #[inline]
    pub(crate) fn get(&self, key: u64) -> Option<&T> {
        self.floor(key).filter(|&(found, _)| found == key).map(|(_, value)| value)
    }

    /// The entry with the greatest key that is at most `key`.
    #[inline]
    pub(crate) fn floor(&self, key: u64) -> Option<(u64, &T)> {
        let mut node = self.root.as_deref().filter(|root| root.least() <= key)?;
        loop {
            let slot = node.slot(key);
            match &node.slots {
                Slots::Children(children) => node = children.get(slot)?,
                Slots::Values(values) => return Some((*node.keys.get(slot)?, values.get(slot)?)),
            }
        }
    }

    /// The entries whose key is at least `key`, in order.
    pub(crate) fn iter_from(&self, key: u64) -> impl Iterator<Item = (u64, &T)> {
        let ceiling = |key| self.root.as_ref()?.ceiling(key);
        iter::successors(ceiling(key), move |&(key, _)| ceiling(key.checked_add(1)?))
    }
}

impl<T: Clone> SharedMap<T> {
    /// Adds `key`, which the map must not have.
    pub(crate) fn insert(&mut self, key: u64, value: T) {
        let Some(root) = &mut self.root else {
            self.root = Some(Node::new(&[key], Slots::Values([value].into())));
            return;
        };
        let node = Arc::make_mut(root);
        node.insert(key, value);
        if let Some(upper) = node.split_if_full() {
            let keys = [root.least(), upper.least()];
            *root = Node::new(&keys, Slots::Children([root.clone(), upper].into()));
        }
    }

    /// Removes `key`, and returns its value.
    pub(crate) fn remove(&mut self, key: u64) -> Option<T> {
        self.get(key)?;
        let root = Arc::make_mut(self.root.as_mut()?);
        let value = root.remove(key);
        if root.len() == 0 {
            self.root = None;
        }
        value
    }
}

impl<T> Node<T> {
    fn new(least_keys: &[u64], slots: Slots<T>) -> Arc<Self> {
        let keys = core::array::from_fn(|slot| least_keys.get(slot).copied().unwrap_or(u64::MAX));
        Arc::new(Self { keys, slots })
    }

    fn len(&self) -> usize {
        match &self.slots {
            Slots::Values(values) => values.len(),
            Slots::Children(children) => children.len(),
        }
    }

    fn least(&self) -> u64 {
        self.keys[0]
    }

    /// The last slot whose least key is at most `key`, or else the first.
    #[inline]
    fn slot(&self, key: u64) -> usize {
        // Three comparisons a round do not wait for each other, as those of a bisection would.
        let mut slot = 0;
        for step in [16, 4, 1] {
            let reached = |at: usize| self.keys.get(at % WIDTH).is_some_and(|&least| least <= key);
            slot += step * (1..4.min(WIDTH / step)).filter(|n| reached(slot + n * step)).count();
        }
        slot.min(self.len().saturating_sub(1))
    }

    fn ceiling(&self, key: u64) -> Option<(u64, &T)> {
        let slot = self.slot(key);
        match &self.slots {
            Slots::Values(values) => {
                iter::zip(self.keys, values).skip(slot).find(|&(found, _)| found >= key)
            }
            Slots::Children(children) => {
                children.iter().skip(slot).find_map(|child| child.ceiling(key))
            }
        }
    }

    fn split_if_full(&mut self) -> Option<Arc<Self>> {
        if self.len() < WIDTH {
            return None;
        }
        let slots = match &mut self.slots {
            Slots::Values(values) => Slots::Values(values.split_off(WIDTH / 2)),
            Slots::Children(children) => Slots::Children(children.split_off(WIDTH / 2)),
        };
        let (_, upper_keys) = self.keys.split_at_mut(WIDTH / 2);
        let upper = Self::new(upper_keys, slots);
        upper_keys.fill(u64::MAX);
        Some(upper)
    }
}

impl<T: Clone> Node<T> {
    /// The node must have room for one more slot.
    fn insert(&mut self, key: u64, value: T) {
        let slot = self.slot(key);
        let Some(least) = self.keys.get_mut(slot) else { return };
        match &mut self.slots {
            Slots::Values(values) => {
                let slot = slot + usize::from(*least < key);
                values.insert(slot, value);
                insert_key(&mut self.keys, slot, key);
            }
            Slots::Children(children) => {
                let Some(child) = children.get_mut(slot).map(Arc::make_mut) else { return };
                child.insert(key, value);
                *least = child.least();
                if let Some(upper) = child.split_if_full() {
                    insert_key(&mut self.keys, slot + 1, upper.least());
                    children.insert(slot + 1, upper);
                }
            }
        }
    }

    /// The node must hold `key`.
    fn remove(&mut self, key: u64) -> Option<T> {
        let slot = self.slot(key);
        match &mut self.slots {
            Slots::Values(values) => {
                remove_key(&mut self.keys, slot);
                Some(values.remove(slot))
            }
            Slots::Children(children) => {
                let child = Arc::make_mut(children.get_mut(slot)?);
                let value = child.remove(key);
                *self.keys.get_mut(slot)? = child.least();
                if child.len() == 0 {
                    remove_key(&mut self.keys, slot);
                    children.remove(slot);
                }
                value
            }
        }
    }
}

fn insert_key(keys: &mut [u64; WIDTH], slot: usize, key: u64) {
    keys[WIDTH - 1] = key;
    keys.split_at_mut(slot).1.rotate_right(1);
}

fn remove_key(keys: &mut [u64; WIDTH], slot: usize) {
    keys.split_at_mut(slot).1.rotate_left(1);
    keys[WIDTH - 1] = u64::MAX;
}

impl<T: fmt::Debug> fmt::Debug for SharedMap<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter_from(0)).finish()
    }
}
