//! Values that are built on first use, without a lock.

use alloc::boxed::Box;

use once_cell::race::OnceBox;

use crate::Error;
use crate::budget::{Budget, Meter};

/// The error is boxed because it is rare, and larger than most values.
type Outcome<T> = Result<T, Box<Error>>;

#[inline]
fn lend<T>(outcome: &Outcome<T>) -> Result<&T, Error> {
    outcome.as_ref().map_err(|error| **error)
}

/// A value, or the reason why there is none. Threads that race to build it keep the first result.
pub(crate) struct Lazy<T>(OnceBox<Outcome<T>>);

impl<T> Lazy<T> {
    /// The value, which is built now if this is its first use.
    #[inline]
    pub(crate) fn get(
        &self,
        budget: &Budget,
        build: impl FnOnce(&Meter) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        let fill = || budget.fill(&self.0, |meter| build(meter).map_err(Box::new));
        lend(self.0.get().unwrap_or_else(fill))
    }

    /// The value, if it has been built.
    #[inline]
    pub(crate) fn built(&self) -> Option<&T> {
        self.0.get()?.as_ref().ok()
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceBox::new())
    }
}

/// Lazy values by a number, such as their offset into a section, in a hash trie. It only grows, so
/// it can lend them out.
pub(crate) struct LazyMap<T>(Trie<T>);

type Trie<T> = [OnceBox<Branch<T>>; 4];

struct Branch<T> {
    key: u64,
    others: Trie<T>,
    value: Outcome<T>,
}

impl<T> Default for LazyMap<T> {
    fn default() -> Self {
        Self(Trie::default())
    }
}

impl<T> LazyMap<T> {
    /// The value for `key`, which is built now if this is its first use.
    #[inline]
    pub(crate) fn get(
        &self,
        key: u64,
        budget: &Budget,
        build: impl Fn(&Meter) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        // Multiplying by an odd number is one-to-one, so two keys' paths differ within 32 levels.
        let mut hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut trie = &self.0;
        loop {
            hash = hash.rotate_left(2);
            #[expect(clippy::indexing_slicing, reason = "two bits choose among four")]
            let cell = &trie[hash as usize & 3];
            let branch = cell.get().unwrap_or_else(|| {
                budget.fill(cell, |meter| Branch {
                    key,
                    others: Trie::default(),
                    value: build(meter).map_err(Box::new),
                })
            });
            if branch.key == key {
                return lend(&branch.value);
            }
            trie = &branch.others;
        }
    }
}
