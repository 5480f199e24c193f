//! Shares a listing out among the cores, in memory that no function's size can raise.

use std::io::Write;

use anyhow::Result;
use wavesym::Span;
use wavesym::isa::Unsupported;

use crate::console::Console;
use crate::output::Text;

/// A thread takes whole functions, about this many bytes of code at a time.
const PIECE_SIZE: usize = 32 << 10;
/// A piece with more code, or more text, is not held whole: it is printed as it is written.
const HELD_CODE: usize = 1 << 20;
const HELD_TEXT: usize = 16 << 20;
/// Such a piece is passed on this many bytes at a time.
const STREAMED_TEXT: usize = 256 << 10;

/// Keeps a text from growing without end.
pub(super) struct Spill<'a> {
    size: usize,
    take: &'a mut dyn FnMut(&[u8]),
}

impl Spill<'_> {
    /// Call it after each line.
    #[inline]
    pub(super) fn check(&mut self, text: &mut Text) {
        if text.len() >= self.size {
            (self.take)(text.as_bytes());
            text.clear();
        }
    }
}

/// Prints spans in order, on all cores.
pub(super) fn print<'s, 'a>(
    spans: &'s [Span<'a>],
    console: &mut Console,
    print_span: impl Fn(&Span<'a>, &mut Text, &mut Spill) -> Result<(), Unsupported> + Sync,
) -> Result<()> {
    let mut size = 0;
    let fills_piece = |span: &Span| {
        size = size % PIECE_SIZE + span.bytes().len();
        size >= PIECE_SIZE
    };
    let pieces: Vec<_> = spans.split_inclusive(fills_piece).collect();
    let render = |piece: &[Span<'a>], text: &mut Text, mut spill: Spill| {
        piece.iter().try_for_each(|span| print_span(span, text, &mut spill))
    };
    // Gives back a piece that is too large to hold.
    let hold = |&piece: &&'s [Span<'a>], text: &mut Text| {
        let mut fits = piece.iter().all(|span| span.bytes().len() <= HELD_CODE);
        if fits {
            render(piece, text, Spill { size: HELD_TEXT, take: &mut |_| fits = false })?;
        }
        if !fits {
            text.clear();
        }
        Ok((!fits).then_some(piece))
    };
    let stream = |piece, console: &mut Console| -> Result<()> {
        let (mut text, mut written) = (Text::new(console.has_colour()), Ok(()));
        let take = &mut |bytes: &[u8]| {
            if written.is_ok() {
                written = console.write_all(bytes);
            }
        };
        render(piece, &mut text, Spill { size: STREAMED_TEXT, take })?;
        Ok(written.and_then(|()| console.write_all(text.as_bytes()))?)
    };
    let mut outcome = Ok(());
    console.in_order(&pieces, hold, |console, held: Result<_, Unsupported>| match held {
        Ok(Some(piece)) if outcome.is_ok() => outcome = stream(piece, console),
        Ok(_) => {}
        Err(cause) => outcome = Err(cause.into()),
    })?;
    outcome
}
