//! The bound on how much indexing may read and copy.

use alloc::boxed::Box;
use core::cell::Cell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBox;

use crate::Error;

/// How many bytes indexing may still read and copy.
pub(crate) struct Budget {
    left: AtomicUsize,
    expansion: u32,
}

impl Budget {
    /// Even the smallest file counts as having this many bytes of debug info.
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

    /// A meter whose charges are checked against the budget, but are not taken from it.
    pub(crate) fn meter(&self) -> Meter<'_> {
        Meter { budget: self, spent: Cell::new(0) }
    }

    /// Builds the value of `cell`, and takes the cost of that from the budget.
    #[cold]
    pub(crate) fn fill<'c, T>(
        &self,
        cell: &'c OnceBox<T>,
        build: impl FnOnce(&Meter) -> T,
    ) -> &'c T {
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
        self.check(0)
    }

    /// Checks that this much more could be charged. It is for memory that is only held for a
    /// moment.
    #[inline]
    pub(crate) fn check(&self, bytes: usize) -> Result<(), Error> {
        if self.spent.get().saturating_add(bytes) > self.budget.left.load(Relaxed) {
            return Err(Error::Expansion(self.budget.expansion));
        }
        Ok(())
    }
}
