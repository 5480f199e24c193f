//! Values that are built on first use, without a lock, and the bound on building them.

use alloc::boxed::Box;
use core::cell::Cell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBox;
use spin::once::Once;

use crate::Error;

/// Errors are rare, and larger than most values.
type Outcome<T> = Result<T, Box<Error>>;

#[inline]
fn lend<T>(outcome: &Outcome<T>) -> Result<&T, Error> {
    outcome.as_ref().map_err(|error| **error)
}

/// A value, or the reason why there is none. Threads that race to build it keep the first result.
pub(crate) struct Lazy<T>(OnceBox<Outcome<T>>);

impl<T> Lazy<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// The value, which is built now if this is its first use.
    #[inline]
    pub(crate) fn get(
        &self,
        budget: &Budget,
        build: impl FnOnce(&Meter) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        lend(self.0.get().unwrap_or_else(|| self.fill(budget, build)))
    }

    /// The value, if it has been built.
    #[inline]
    pub(crate) fn built(&self) -> Option<&T> {
        self.0.get()?.as_ref().ok()
    }

    #[cold]
    fn fill(&self, budget: &Budget, build: impl FnOnce(&Meter) -> Result<T, Error>) -> &Outcome<T> {
        budget.fill(&self.0, |meter| build(meter).map_err(Box::new))
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Lazy values by offset into a section. It only grows, so it can lend them out.
///
/// Each stretch of the section has a hash trie of its own, which is then shallow.
pub(crate) struct Memo<T> {
    stretch_bits: u32,
    stretches: Box<[Trie<T>]>,
    /// For offsets outside the section.
    strays: Trie<T>,
}

type Trie<T> = [OnceBox<Branch<T>>; 4];

struct Branch<T> {
    key: (usize, u32),
    others: Trie<T>,
    value: Outcome<T>,
}

impl<T> Memo<T> {
    /// For about a value every `spacing` bytes of `section`.
    pub(crate) fn new(section: &[u8], spacing: usize) -> Self {
        let stretch_bits = (4 * spacing).ilog2();
        let stretches = section.chunks(1 << stretch_bits).map(|_| Trie::default()).collect();
        Self { stretch_bits, stretches, strays: Trie::default() }
    }

    /// The value for `offset`, which is built now if this is its first use.
    #[inline]
    pub(crate) fn get(
        &self,
        offset: usize,
        budget: &Budget,
        build: impl Fn(&Meter) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        self.get_variant(offset, 0, budget, build)
    }

    /// Likewise, where one offset can have a few values.
    #[inline]
    pub(crate) fn get_variant(
        &self,
        offset: usize,
        variant: u32,
        budget: &Budget,
        build: impl Fn(&Meter) -> Result<T, Error>,
    ) -> Result<&T, Error> {
        let key = (offset, variant);
        // Multiplying by an odd number is one-to-one, so offsets part within 32 branches.
        let mut hash = (offset as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut trie = self.stretches.get(offset >> self.stretch_bits).unwrap_or(&self.strays);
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

/// Values by number. It only grows, so it can lend them out.
pub(crate) struct Pool<T> {
    count: AtomicUsize,
    /// Each is twice as long as the one before. A cell has one writer, so none ever spins.
    rows: [OnceBox<Box<[Once<T>]>>; 31],
}

impl<T> Pool<T> {
    pub(crate) const fn new() -> Self {
        Self { count: AtomicUsize::new(0), rows: [const { OnceBox::new() }; _] }
    }

    /// Keeps `value` and gives its number, unless there are billions.
    pub(crate) fn add(&self, value: T) -> Option<u32> {
        let number = u32::try_from(self.count.fetch_add(1, Relaxed)).ok()?;
        let (row, column) = Self::position(number);
        let empty = || Box::new((0..1 << row).map(|_| Once::new()).collect());
        self.rows.get(row)?.get_or_init(empty).get(column)?.call_once(|| value);
        Some(number)
    }

    #[inline]
    pub(crate) fn get(&self, number: u32) -> Option<&T> {
        let (row, column) = Self::position(number);
        self.rows.get(row)?.get()?.get(column)?.get()
    }

    #[inline]
    fn position(number: u32) -> (usize, usize) {
        let from_one = u64::from(number) + 1;
        (from_one.ilog2() as usize, (from_one - (1 << from_one.ilog2())) as usize)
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

    /// Does work whose result the caller keeps.
    pub(crate) fn spend<T>(&self, work: impl FnOnce(&Meter) -> T) -> T {
        let meter = self.meter();
        let result = work(&meter);
        meter.settle();
        result
    }

    #[inline(never)]
    fn fill<'c, T>(&self, cell: &'c OnceBox<T>, build: impl FnOnce(&Meter) -> T) -> &'c T {
        let meter = self.meter();
        let built = Box::new(build(&meter));
        let ours = &raw const *built;
        let kept = cell.get_or_init(|| built);
        // Only the winner of a race pays, so that many threads get no less done than one.
        if core::ptr::eq(kept, ours) {
            meter.settle();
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
    fn settle(self) {
        self.budget.left.update(Relaxed, Relaxed, |left| left.saturating_sub(self.spent.get()));
    }

    #[inline]
    pub(crate) fn charge(&self, bytes: usize) -> Result<(), Error> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        self.check(0)
    }

    /// Whether this much more could be charged, for memory that is only held for a moment.
    #[inline]
    pub(crate) fn check(&self, bytes: usize) -> Result<(), Error> {
        if self.spent.get().saturating_add(bytes) > self.budget.left.load(Relaxed) {
            return Err(Error::Expansion(self.budget.expansion));
        }
        Ok(())
    }
}
