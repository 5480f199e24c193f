//! A command's link to the outside: its options, standard output, diagnostics and exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anstream::AutoStream;
use anstream::stream::RawStream;
use anyhow::Result;
use clap::ColorChoice;
use wavesym::Printable;
use wavesym::internal::parallel;
use wavesym::source::Sources;
use wavesym_profile::Limits;

use crate::Options;
use crate::advice;
use crate::output::{JsonLines, PIPE_SIZE, Row, Stream, Style, Text};

/// A single row that is longer than this is printed as it is written.
const LONGEST_HELD_ROW: usize = 256 << 10;
/// A piece with more text than this waits for its turn, and is then printed as it is written.
const LONGEST_HELD_PIECE: usize = 4 << 20;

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
    stream: Arc<Stream>,
    pending: Text,
    /// Buffers to use again, because allocating one takes longer than filling it.
    spares: Vec<Text>,
    status: Status,
    cores: OnceLock<NonZeroUsize>,
}

impl Console {
    pub(crate) fn new(options: Options) -> Self {
        let colour = !options.json && wants_colour(options.color, &io::stdout());
        let stream = Arc::<Stream>::default();
        let outlet = stream.clone();
        let mut pending = Text::new(colour);
        // A failure is reported by the next flush.
        pending.set_outlet(LONGEST_HELD_ROW, move |bytes| _ = outlet.write(bytes));
        Self {
            options,
            stream,
            pending,
            spares: Vec::new(),
            status: Status::Fine,
            cores: OnceLock::new(),
        }
    }

    /// Whether the user asked for JSON Lines.
    pub(crate) fn json(&self) -> bool {
        self.options.json
    }

    /// The limits on code objects and source files, with the user's changes.
    pub(crate) fn limits(&self) -> wavesym::Limits {
        self.all_limits().files
    }

    /// Those, and the limits on profiles, logs and standard input.
    pub(crate) fn all_limits(&self) -> Limits {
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
        if self.as_bytes().len() < PIPE_SIZE { Ok(()) } else { self.flush() }
    }

    /// Renders each piece on some thread, and prints the results in order. What `render` returns
    /// goes to `then`, just before the piece is printed. A very large piece is partly printed by
    /// then.
    pub(crate) fn in_order<T: Sync, R: Send>(
        &mut self,
        pieces: &[T],
        render: impl Fn(&T, &mut Text) -> R + Sync,
        mut then: impl FnMut(&mut Self, R),
    ) -> io::Result<()> {
        self.flush()?;
        let threads = if pieces.len() > 1 { self.threads() } else { NonZeroUsize::MIN };
        let colour = self.has_colour();
        let stream = self.stream.clone();
        let spares = Mutex::new(std::mem::take(&mut self.spares));
        let lock_spares = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        let hold = |&(number, piece): &(usize, &T)| {
            let mut text = lock_spares().pop().unwrap_or_else(|| Text::new(colour));
            let stream = stream.clone();
            text.set_outlet(LONGEST_HELD_PIECE, move |bytes| stream.write_in_turn(number, bytes));
            (render(piece, &mut text), text)
        };
        let print = |&(number, _): &(usize, &T), (outcome, mut text): (R, Text)| {
            then(self, outcome);
            let written = self.flush().and_then(|()| stream.write(text.as_bytes()));
            // After a failure, every piece that waits must be let go.
            stream.pass_turn_to(if written.is_ok() { number + 1 } else { usize::MAX });
            text.truncate(0);
            lock_spares().push(text);
            written
        };
        stream.pass_turn_to(0);
        let printed =
            parallel::in_order(&Vec::from_iter(pieces.iter().enumerate()), threads, hold, print);
        self.spares = std::mem::take(&mut lock_spares());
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
        self.in_order(&parallel::batches(items, parallel::SMALL_ITEMS, |_| 1), render, |_, ()| ())
    }

    /// Says, once for all, that some source files could not be read.
    pub(crate) fn warn_of_missing(&mut self, sources: &Sources) {
        if let [first, others @ ..] = &sources.failures()[..] {
            let count = others.len() + 1;
            let files = if count == 1 { "file is" } else { "files are" };
            self.warn(format_args!(
                "{count} source {files} not shown; --remap OLD=NEW says where to look\n{first}"
            ));
        }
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
        // Keeps both streams in order. A failure here is reported by the next flush.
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
        if self.as_bytes().len() + bytes.len() < PIPE_SIZE {
            self.pending.raw(bytes);
        } else {
            self.flush()?;
            self.stream.write(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.stream.write(self.pending.as_bytes());
        self.pending.truncate(0);
        written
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
