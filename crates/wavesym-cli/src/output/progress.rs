//! A progress bar on standard error, for work that turns out to be long.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends sooner than this never shows a bar.
const DELAY: Duration = Duration::from_millis(400);

/// Shows only on a terminal, may be shared between threads, and leaves no trace when dropped.
pub(crate) struct Progress {
    activity: &'static str,
    show_from: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    /// For work that comes before any output, such as `reading`. Drop it before printing.
    pub(crate) fn new(activity: &'static str) -> Self {
        let show_from = io::stderr().is_terminal().then(|| Instant::now() + DELAY);
        Self { activity, show_from, bar: OnceLock::new() }
    }

    /// For work that prints as it goes: output on the terminal is then progress enough.
    pub(crate) fn beside_output(activity: &'static str) -> Self {
        let progress = Self::new(activity);
        Self { show_from: progress.show_from.filter(|_| !io::stdout().is_terminal()), ..progress }
    }

    /// Says how much is done, in any unit.
    pub(crate) fn set(&self, done: u64, total: u64) {
        if self.show_from.is_some_and(|moment| moment <= Instant::now()) {
            let bar = self.bar.get_or_init(|| {
                let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%");
                ProgressBar::new(total)
                    .with_style(style.expect("the template is valid"))
                    .with_message(self.activity)
                    .with_finish(ProgressFinish::AndClear)
            });
            bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        }
    }
}
