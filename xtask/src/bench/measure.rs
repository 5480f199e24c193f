//! What work costs, and how often it is repeated to find that out.

use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// What a piece of work cost.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) seconds: f64,
    /// Those of a command whose input is not in the page cache.
    pub(super) cold_seconds: Option<f64>,
    /// The peak of resident bytes, without mapped files.
    pub(super) memory: Option<u64>,
}

impl Cost {
    /// The cost of one item, for work in this process that does `items` of them.
    pub(super) fn per_item<T>(items: usize, mut work: impl FnMut() -> T) -> Result<Self> {
        let seconds = fastest(WARM, || Ok(time(&mut work)))? / items as f64;
        Ok(Self { seconds, ..Self::default() })
    }

    /// Likewise for work that builds something, with the memory that it adds. Each run gets its
    /// memory from the system, as a program's first does.
    pub(super) fn from_scratch<T>(items: usize, mut work: impl FnMut() -> T) -> Result<Self> {
        let mut memory = None;
        let seconds = fastest(WARM, || {
            release_free_memory();
            // This resets the peak to what is resident now.
            fs::write("/proc/self/clear_refs", "5")?;
            let (before, time) = (peak_memory()?, time(&mut work));
            memory = Some(peak_memory()?.saturating_sub(before));
            Ok(time)
        })?;
        Ok(Self { seconds: seconds / items as f64, cold_seconds: None, memory })
    }
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

/// For how long work is repeated.
pub(super) const WARM: Duration = Duration::from_millis(400);
pub(super) const COLD: Duration = Duration::from_millis(100);

/// The seconds of the fastest run. Runs go on for `budget`, and for five times as long until there
/// are three.
pub(super) fn fastest(budget: Duration, mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let (start, mut best) = (Instant::now(), run()?);
    for runs in 1..200 {
        if start.elapsed() > budget * if runs < 3 { 5 } else { 1 } {
            break;
        }
        best = best.min(run()?);
    }
    Ok(best.as_secs_f64())
}

fn peak_memory() -> Result<u64> {
    crate::tool::memory_figure("self", "VmHWM").context("Linux gives no peak of memory")
}

fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code, reason = "std cannot ask for this")]
    // SAFETY: it touches no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
