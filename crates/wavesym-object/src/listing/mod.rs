//! Code as people read it: branches go to labels, loops are marked, and padding is folded.
//!
//! Every listing is made of [`Line`]s. An [`Outline`] has what they need to know of a function as a
//! whole, and gives the lines of its bytes, or of the text that a profile has of it.
//!
//! ```
//! # let bytes = std::fs::read("../../fixtures/objects/image-gfx942.co")?;
//! let object = wavesym_object::CodeObject::parse(&bytes)?;
//! let blur = object.function_named("_Z4blurILi2EEvPfPKfi").unwrap().span();
//! let outline = blur.outline()?;
//! let labels = Vec::from_iter(outline.lines(&blur)?.filter_map(|line| line.label));
//! assert_eq!((labels[0].name, labels[0].heads.unwrap().depth), (".L0", 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod line;
mod outline;
mod written;

pub use line::{Awaited, Content, Destination, Label, Line, LiveRegisters, LoopHeader};
pub use outline::{Details, Outline};
pub(crate) use written::WrittenLabels;
