//! Values that are built on first use, without a lock, and the bound on building them.

use alloc::boxed::Box;
use core::cell::Cell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBox;

use crate::Error;

/// A value, or the reason why there is none. Threads that race to build it keep the first result.
pub(crate) type Lazy<T> = OnceBox<Result<T, Error>>;

/// Lazy values by offset into a section. It only grows, so it can lend them out.
///
/// Each stretch of the section has a hash trie of its own, which is then shallow.
pub(crate) struct Memo<T> {
    stretches: Box<[Trie<T>]>,
    /// For offsets outside the section.
    strays: Trie<T>,
}

type Trie<T> = [OnceBox<Branch<T>>; 4];

struct Branch<T> {
    offset: usize,
    value: Lazy<T>,
    others: Trie<T>,
}

impl<T> Memo<T> {
    const STRETCH: usize = 2048;

    pub(crate) fn new(section: &[u8]) -> Self {
        let stretches = section.chunks(Self::STRETCH).map(|_| Trie::default()).collect();
        Self { stretches, strays: Trie::default() }
    }

    pub(crate) fn at(&self, offset: usize) -> &Lazy<T> {
        // Multiplying by an odd number is one-to-one, so no path is longer than 32 branches.
        let mut hash = (offset as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut trie = self.stretches.get(offset / Self::STRETCH).unwrap_or(&self.strays);
        loop {
            hash = hash.rotate_left(2);
            #[expect(clippy::indexing_slicing, reason = "two bits choose among four")]
            let branch = trie[hash as usize & 3].get_or_init(|| {
                Box::new(Branch { offset, value: Lazy::new(), others: Trie::default() })
            });
            if branch.offset == offset {
                return &branch.value;
            }
            trie = &branch.others;
        }
    }
}

/// How many bytes indexing may still read and copy.
pub(crate) struct Budget {
    left: AtomicUsize,
    expansion: u32,
}

impl Budget {
    /// What even the smallest file is allowed, before it is multiplied.
    const LEAST_SIZE: usize = 1 << 14;

    pub(crate) fn new(expansion: u32) -> Self {
        let budget = Self { left: AtomicUsize::new(0), expansion };
        budget.allow_for(Self::LEAST_SIZE);
        budget
    }

    /// Adds the allowance for `size` bytes of debug info.
    pub(crate) fn allow_for(&self, size: usize) {
        let more = size.saturating_mul(self.expansion as usize);
        self.left.update(Relaxed, Relaxed, |left| left.saturating_add(more));
    }

    /// A meter for work that is not kept.
    pub(crate) fn meter(&self) -> Meter<'_> {
        Meter { budget: self, spent: Cell::new(0) }
    }

    /// The value in `cell`, which is built now if this is its first use.
    #[inline]
    pub(crate) fn once<'c, T>(
        &self,
        cell: &'c Lazy<T>,
        build: impl FnOnce(&Meter) -> Result<T, Error>,
    ) -> Result<&'c T, Error> {
        cell.get().unwrap_or_else(|| self.fill(cell, build)).as_ref().map_err(|error| *error)
    }

    #[cold]
    fn fill<'c, T>(
        &self,
        cell: &'c Lazy<T>,
        build: impl FnOnce(&Meter) -> Result<T, Error>,
    ) -> &'c Result<T, Error> {
        let meter = self.meter();
        let built = Box::new(build(&meter));
        let ours = &raw const *built;
        let kept = cell.get_or_init(|| built);
        // Only the winner of a race pays, so that many threads get no less done than one.
        if core::ptr::eq(kept, ours) {
            self.left.update(Relaxed, Relaxed, |left| left.saturating_sub(meter.spent.get()));
        }
        kept
    }
}

/// Counts the work of building one value.
pub(crate) struct Meter<'b> {
    budget: &'b Budget,
    spent: Cell<usize>,
}

impl Meter<'_> {
    #[inline]
    pub(crate) fn charge(&self, bytes: usize) -> Result<(), Error> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > self.budget.left.load(Relaxed) {
            return Err(Error::Expansion(self.budget.expansion));
        }
        Ok(())
    }
}
