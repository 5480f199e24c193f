//! Results come in order, and workers neither run far ahead nor outlive a failure.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use wavesym::internal::parallel::in_order;

const THREADS: NonZeroUsize = NonZeroUsize::new(3).unwrap();

#[test]
fn results_are_in_order_and_few_wait() {
    let (items, started, mut next) = (Vec::from_iter(0..2000usize), AtomicUsize::new(0), 0);
    let work = |&item: &usize| {
        started.fetch_add(1, SeqCst);
        item * 2
    };
    let outcome = in_order(&items, THREADS, work, |&item, double| {
        assert_eq!((item, double), (next, next * 2));
        assert!(started.load(SeqCst) <= item + 4 * THREADS.get());
        next += 1;
        if item == 1000 { Err("enough") } else { Ok(()) }
    });
    assert_eq!((outcome, next), (Err("enough"), 1001));
    assert!(started.into_inner() <= 1000 + 4 * THREADS.get());
}

#[test]
#[should_panic = "in a worker"]
fn a_panic_reaches_the_caller() {
    let work = |&item: &u32| assert!(item != 5, "in a worker");
    let _ = in_order(&Vec::from_iter(0..50), THREADS, work, |_, ()| Ok::<(), ()>(()));
}
