//! Work on all cores, with results in a stable order and few of them waiting at once.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

/// How many items a thread may be ahead of the consumer, to even out items of unequal cost.
const LEAD: usize = 4;
/// How many small items a thread takes at a time.
pub const SMALL_ITEMS: u64 = 32;
/// The most bytes that the items being worked on may need together, however many cores there are.
const MEMORY: u64 = 512 << 20;

/// Runs `work` on each item, on up to `threads` threads, and hands the results to `consume` on the
/// calling thread, in the order of the items. The first error of `consume` stops the work.
///
/// ```
/// let mut squares = Vec::new();
/// let threads = std::thread::available_parallelism()?;
/// wavesym::internal::parallel::in_order(&[1, 2, 3], threads, |n| n * n, |_, square| {
///     squares.push(square);
///     std::io::Result::Ok(())
/// })?;
/// assert_eq!(squares, [1, 4, 9]);
/// # std::io::Result::Ok(())
/// ```
pub fn in_order<'i, I: Sync, T: Send, E>(
    items: &'i [I],
    threads: NonZeroUsize,
    work: impl Fn(&'i I) -> T + Sync,
    consume: impl FnMut(&'i I, T) -> Result<(), E>,
) -> Result<(), E> {
    in_order_by_size(items, threads, |_| 0, work, consume)
}

/// The results of `work` on each item, in order, for items as small as one name to demangle.
pub fn map<'i, I: Sync, T: Send>(
    items: &'i [I],
    threads: NonZeroUsize,
    work: impl Fn(&'i I) -> T + Sync,
) -> Vec<T> {
    let mut results = Vec::with_capacity(items.len());
    let work_on = |batch: &&'i [I]| Vec::from_iter(batch.iter().map(&work));
    let Ok(()) = in_order(&batches(items, SMALL_ITEMS, |_| 1), threads, work_on, |_, done| {
        results.extend(done);
        Ok::<_, Infallible>(())
    });
    results
}

/// Cuts `items` into the runs that a thread takes at a time, since handing over one small item takes
/// longer than the work on it. A run goes on while the `cost` of its later items is within `limit`.
pub fn batches<I>(items: &[I], limit: u64, mut cost: impl FnMut(&I) -> u64) -> Vec<&[I]> {
    let mut sum = 0u64;
    let runs = items.chunk_by(|_, next| {
        sum = sum.saturating_add(cost(next));
        let goes_on = sum < limit;
        sum = if goes_on { sum } else { 0 };
        goes_on
    });
    runs.collect()
}

/// Like [`in_order`], for items that need `size` bytes from their start until they are consumed.
pub(crate) fn in_order_by_size<'i, I: Sync, T: Send, E>(
    items: &'i [I],
    threads: NonZeroUsize,
    size: impl Fn(&I) -> u64,
    work: impl Fn(&'i I) -> T + Sync,
    mut consume: impl FnMut(&'i I, T) -> Result<(), E>,
) -> Result<(), E> {
    let wanted = threads.get().min(items.len());
    // Even an empty scope leaves a record of the calling thread, which leak checkers report.
    if wanted < 2 {
        return items.iter().try_for_each(|item| consume(item, work(item)));
    }
    let (order, orders) = mpsc::channel::<usize>();
    let orders = Mutex::new(orders);
    thread::scope(|scope| {
        // Both ends go when this closure returns or unwinds, which ends the workers.
        let (order, (deliver, deliveries)) = (order, mpsc::channel());
        let workers = (0..wanted).map_while(|_| {
            let (orders, work, deliver) = (&orders, &work, deliver.clone());
            let worker = move || {
                while let Some(index) = orders.lock().ok().and_then(|orders| orders.recv().ok()) {
                    let result = catch_unwind(AssertUnwindSafe(|| work(&items[index])));
                    if deliver.send((index, result)).is_err() {
                        break;
                    }
                }
            };
            thread::Builder::new().spawn_scoped(scope, worker).ok()
        });
        let window = workers.count() * LEAD;
        if window == 0 {
            return items.iter().try_for_each(|item| consume(item, work(item)));
        }

        // One item above the allowance must still run, alone.
        let size = |index: usize| size(&items[index]).min(MEMORY);
        let (mut started, mut in_use, mut ready) = (0, 0, BTreeMap::new());
        for (index, item) in items.iter().enumerate() {
            while started < items.len().min(index + window) && in_use + size(started) <= MEMORY {
                order.send(started).expect("the receiver outlives this scope");
                in_use += size(started);
                started += 1;
            }
            let result = loop {
                match ready.remove(&index) {
                    Some(result) => break result,
                    None => ready.extend(deliveries.recv()),
                }
            };
            consume(item, result.unwrap_or_else(|panic| resume_unwind(panic)))?;
            in_use -= size(index);
        }
        Ok(())
    })
}

/// Locks even after another thread's panic, which should not spread through a profiled process.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
