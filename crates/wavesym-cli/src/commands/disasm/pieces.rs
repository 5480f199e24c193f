//! Shares a listing out among the cores.

use anyhow::Result;
use wavesym::isa::Unsupported;
use wavesym::{DwarfError, Span};

use crate::console::Console;
use crate::output::Text;

/// A thread takes whole functions, about this many bytes of code at a time.
const PIECE_SIZE: usize = 32 << 10;
/// A function with more code is printed as it is written.
const HELD_CODE: usize = 1 << 20;

/// Why some source lines were left out, if any were.
pub(super) type Damage = Option<DwarfError>;

/// Prints spans in order, on all cores.
pub(super) fn print<'a>(
    spans: &[Span<'a>],
    console: &mut Console,
    print_span: impl Fn(&Span<'a>, &mut Text) -> Result<Damage, Unsupported> + Sync,
) -> Result<Damage> {
    let mut size = 0;
    let fills_piece = |span: &Span| {
        size = size % PIECE_SIZE + span.bytes().len();
        size >= PIECE_SIZE
    };
    let pieces: Vec<_> = spans.split_inclusive(fills_piece).collect();
    let may_fit = |piece: &&[Span]| piece.iter().all(|span| span.bytes().len() <= HELD_CODE);
    let render = |piece: &&[Span<'a>], text: &mut Text| {
        piece.iter().try_fold(None, |first: Damage, span| Ok(first.or(print_span(span, text)?)))
    };
    let mut outcome: Result<Damage, Unsupported> = Ok(None);
    console.in_order_if(&pieces, may_fit, render, |_, next: Result<Damage, Unsupported>| {
        outcome = outcome.and_then(|first| Ok(first.or(next?)));
    })?;
    Ok(outcome?)
}
