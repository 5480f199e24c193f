//! A command's link to the outside: its options, standard output, diagnostics and exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, OnceLock, PoisonError};

use anstream::AutoStream;
use anstream::stream::RawStream;
use anyhow::Result;
use clap::ColorChoice;
use wavesym::{Limits, Printable, parallel};

use crate::Options;
use crate::advice;
use crate::output::{Row, Style, Text};

/// Output is passed on in pieces of about this size, which is what a pipe holds.
const SPILL_AT: usize = 64 << 10;
/// A single row that is longer than this is printed as it is written.
const STREAMED: usize = 256 << 10;
/// A piece with more text is not held until its turn, but written again then.
const HELD: usize = 16 << 20;
/// A thread takes this many JSON rows at a time. Each may have a name to demangle.
const ROWS_PER_PIECE: usize = 32;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Fine = 0,
    /// A check failed, or an address had no answer.
    Failed = 1,
    /// Wrong usage, or unreadable input.
    Unusable = 2,
}

/// Buffered standard output, which is written to as a [`Text`], and all else that commands share.
pub(crate) struct Console {
    options: Options,
    pending: Text,
    /// Buffers to use again: fresh memory costs more than filling it does.
    spares: Vec<Text>,
    status: Status,
    cores: OnceLock<NonZeroUsize>,
}

impl Console {
    pub(crate) fn new(options: Options) -> Self {
        let colour = !options.json && wants_colour(options.color, &io::stdout());
        let pending = Text::with_outlet(colour, STREAMED, write_out);
        Self { options, pending, spares: Vec::new(), status: Status::Fine, cores: OnceLock::new() }
    }

    /// Whether the user asked for JSON Lines.
    pub(crate) fn json(&self) -> bool {
        self.options.json
    }

    /// The limits on input, with the user's changes.
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for (name, number) in &self.options.limits {
            limits.set(name, *number).expect("the name was checked as an argument");
        }
        limits
    }

    /// How many threads may work at once.
    pub(crate) fn threads(&self) -> NonZeroUsize {
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        self.options.threads.unwrap_or_else(|| *self.cores.get_or_init(cores))
    }

    /// Passes the output on if enough has gathered. Call it after each row of a long output.
    pub(crate) fn spill(&mut self) -> io::Result<()> {
        if self.pending.len() < SPILL_AT { Ok(()) } else { self.flush() }
    }

    /// Renders each item on some thread, and prints the results in order. What `render` returns
    /// goes to `then`, just before the item's output, or after one that is too large to hold.
    pub(crate) fn in_order<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        render: impl Fn(&T, &mut Text) -> R + Sync,
        then: impl FnMut(&mut Self, R),
    ) -> io::Result<()> {
        self.in_order_if(items, |_| true, render, then)
    }

    /// Like [`in_order`](Self::in_order), where some items are known to be too large to hold.
    pub(crate) fn in_order_if<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        may_fit: impl Fn(&T) -> bool + Sync,
        render: impl Fn(&T, &mut Text) -> R + Sync,
        mut then: impl FnMut(&mut Self, R),
    ) -> io::Result<()> {
        let threads = if items.len() > 1 { self.threads() } else { NonZeroUsize::MIN };
        let (colour, spares) = (self.has_colour(), Mutex::new(std::mem::take(&mut self.spares)));
        let lock = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || Text::with_outlet(colour, HELD, |_| Err(io::ErrorKind::OutOfMemory.into()));
        let hold = |item| {
            let mut text = may_fit(item).then(|| lock().pop().unwrap_or_else(fresh))?;
            let outcome = render(item, &mut text);
            text.failure().is_none().then_some((text, outcome))
        };
        let printed = parallel::in_order(items, threads, hold, |item, held| {
            let Some((mut text, outcome)) = held else {
                let outcome = render(item, self);
                then(self, outcome);
                return self.flush();
            };
            then(self, outcome);
            self.write_all(text.as_bytes())?;
            text.clear();
            lock().push(text);
            Ok(())
        });
        self.spares = std::mem::take(&mut lock());
        printed
    }

    /// Prints a JSON row for each item, on all cores.
    pub(crate) fn rows<T: Sync>(
        &mut self,
        items: &[T],
        fill: impl Fn(&mut Row, &T) + Sync,
    ) -> io::Result<()> {
        let render = |piece: &&[T], text: &mut Text| {
            piece.iter().for_each(|item| _ = text.row(|row| fill(row, item)));
        };
        self.in_order(&Vec::from_iter(items.chunks(ROWS_PER_PIECE)), render, |_, ()| ())
    }

    /// Tells the user what was done, beside the output.
    pub(crate) fn note(&mut self, message: impl Display) {
        self.diagnose(Style::Heading, "note:", message);
    }

    /// Names the options that would mend what was just reported.
    pub(crate) fn help(&mut self, message: impl Display) {
        self.diagnose(Style::Heading, "help:", message);
    }

    /// Tells the user something that does not make the answer wrong.
    pub(crate) fn warn(&mut self, message: impl Display) {
        self.diagnose(Style::Warning, "warning:", message);
    }

    /// Reports an error after which the command goes on, and raises the exit status.
    pub(crate) fn error(&mut self, status: Status, message: impl Display) {
        self.raise(status);
        self.diagnose(Style::Error, "error:", message);
    }

    /// Reports why an input is of no use, and what would help.
    pub(crate) fn give_up_on(&mut self, error: &anyhow::Error) {
        self.error(Status::Unusable, describe(error));
        error.chain().find_map(advice::choice).into_iter().for_each(|help| self.help(help));
    }

    /// Makes the exit status at least this. Call it before printing, since the reader may leave.
    pub(crate) fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Writes out what is left, reports how the command ended, and gives the exit status.
    pub(crate) fn finish(mut self, outcome: Result<()>) -> Status {
        if let Err(error) = outcome.and_then(|()| Ok(self.flush()?))
            && !is_closed_pipe(&error)
        {
            self.give_up_on(&error);
        }
        self.status
    }

    fn diagnose(&mut self, style: Style, kind: &'static str, message: impl Display) {
        // Keeps both streams in order. What fails here stays pending, and fails again later.
        let _ = self.flush();
        let mut text = Text::new(wants_colour(self.options.color, &io::stderr()));
        let message = Printable(format_args!("{message:#}")).to_string();
        text.styled(style, kind).push(" ").raw(message.as_bytes()).push("\n");
        let _ = io::stderr().write_all(text.as_bytes());
    }
}

/// Writes bytes as they are, for formats that do their own escaping.
impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() + bytes.len() < SPILL_AT {
            self.pending.raw(bytes);
        } else {
            self.flush()?;
            write_out(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(error) = self.pending.failure() {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        write_out(self.pending.as_bytes())?;
        self.pending.clear();
        Ok(())
    }
}

impl Deref for Console {
    type Target = Text;

    fn deref(&self) -> &Text {
        &self.pending
    }
}

impl DerefMut for Console {
    fn deref_mut(&mut self) -> &mut Text {
        &mut self.pending
    }
}

fn write_out(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    #[cfg(target_os = "linux")]
    if bytes.len() >= SPILL_AT {
        // A larger pipe lets us and the reader work at once. Anything else refuses, harmlessly.
        static WIDENED: std::sync::Once = std::sync::Once::new();
        WIDENED.call_once(|| _ = rustix::pipe::fcntl_setpipe_size(&stdout, 1 << 20));
    }
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    written
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write the output: {error}")))
}

fn wants_colour(choice: ColorChoice, stream: &impl RawStream) -> bool {
    match choice {
        ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
        choice => choice == ColorChoice::Always,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// An error and its causes, without those that it has already quoted.
fn describe(error: &anyhow::Error) -> String {
    let mut texts = error.chain().map(advice::advised);
    let first = texts.next().unwrap_or_default();
    texts.fold(first, |message, cause| {
        if message.contains(&cause) { message } else { format!("{message}: {cause}") }
    })
}
