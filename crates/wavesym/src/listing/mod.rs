//! Code as people read it: branches go to labels, loops are marked, and padding is folded.
//!
//! An [`Outline`] gives a function's [`Line`]s, and a [`Printer`] turns those into text. Every
//! listing that wavesym shows or exports is a view of these lines.
//!
//! ```
//! use wavesym::listing::Printer;
//! use wavesym::text::Text;
//!
//! let module = wavesym::Module::open("../../fixtures/objects/image-gfx942.co")?;
//! let blur = module.object().function_named("_Z4blurILi2EEvPfPKfi").unwrap();
//! let mut text = Text::new(false);
//! Printer::of_object(module.object(), 0).span(&blur.span(), &mut text)?;
//! assert!(text.to_string().contains(".L0:  ; loop\n  212c    v_add_u32_e32 v1, s1, v2\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod effects;
mod filter;
mod printer;
mod site;
mod source;

pub use filter::{LineFilter, ParseLineFilterError, spans_matching};
pub use printer::Printer;
pub use source::{SourceLine, base_name};
pub use wavesym_object::listing::{
    Awaited, Content, Destination, Details, Label, Line, LiveRegisters, LoopHeader, Outline,
};
