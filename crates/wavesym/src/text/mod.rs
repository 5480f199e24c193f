//! Text for people and terminals, in which names from an input stay mere text.

mod buffer;
mod escape;
mod printable;

pub(crate) use buffer::hex_width;
pub use buffer::{Style, Text};
pub use printable::{Printable, is_unprintable};
