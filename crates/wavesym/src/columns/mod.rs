//! The answers for many PCs as columns, for data frames and plots.
//!
//! Samples repeat their PCs and sites share their names, so each is worked out and kept once.
//!
//! ```
//! use wavesym::{ElfAddress, Module};
//!
//! let module = Module::open("../../fixtures/objects/image-gfx942.co")?;
//! let columns = module.lookup_columns([0x1b60, 0x1b00, 0x1b60].map(ElfAddress));
//! assert_eq!(columns.rows, [0, 1, 0]);
//! assert_eq!(columns.line.get(0), Some(8));
//! assert_eq!(columns.text.get(0), Some("v_fmac_f32_e32 v4, s4, v0"));
//! # Ok::<(), wavesym::Error>(())
//! ```

mod build;
mod column;

pub use column::{Numbers, Texts};

use crate::{ElfAddress, Module, Pc, Recording, Sample, View};
use build::Builder;

/// A table with a row for each distinct site, and the row of each PC that was asked about.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Columns {
    /// For each PC in turn, its row in every other field.
    pub rows: Vec<usize>,
    /// The address that was asked about, or that an id and offset stand for.
    pub pc: Numbers,
    /// The id of the load.
    pub object: Numbers,
    /// The distance from that load's base.
    pub object_offset: Numbers,
    /// The ELF address.
    pub address: Numbers,
    /// The position in the ELF image.
    pub file_offset: Numbers,
    /// The size of the instruction that holds the address.
    pub size: Numbers,
    /// That instruction's text.
    pub text: Texts,
    /// Its ELF address, if the PC is not at its start.
    pub instruction_address: Numbers,
    /// The mangled name of the function that holds the code.
    pub symbol: Texts,
    /// The distance from that function's start.
    pub symbol_offset: Numbers,
    /// The demangled name of the innermost function, inlined or not.
    pub function: Texts,
    /// The innermost frame's source file.
    pub file: Texts,
    /// Its line; 0 where the compiler gave none.
    pub line: Numbers,
    /// Its column; 0 where the compiler gave none.
    pub column: Numbers,
    /// The whole inline stack, as [`Frames`](crate::Frames) prints it, up to 64 KiB.
    pub source: Texts,
    /// Whether [inlined calls may be missing](crate::Frames::is_incomplete) from `source`. If so,
    /// `function` is the outermost function.
    pub frames_incomplete: Vec<bool>,
    /// Why there is no answer, or why it has no frames.
    pub error: Texts,
}

impl Module {
    /// What lies at each of `addresses`. A failure affects only its own row.
    pub fn lookup_columns(&self, addresses: impl IntoIterator<Item = ElfAddress>) -> Columns {
        let keyed = addresses.into_iter().map(|address| (address, address));
        Builder::build(keyed, |builder, address| builder.site(address, self.lookup(address)))
    }
}

impl View {
    /// The code at each of `pcs`. A failure affects only its own row.
    pub fn resolve_columns(&self, pcs: impl IntoIterator<Item: Into<Pc>>) -> Columns {
        let keyed = pcs.into_iter().map(Into::into).map(|pc| (pc, pc));
        Builder::build(keyed, |builder, pc| builder.resolved(pc, self.resolve(pc)))
    }
}

impl Recording {
    /// The code of each sample. A failure affects only its own row.
    pub fn resolve_columns(&self, samples: impl IntoIterator<Item = Sample>) -> Columns {
        // Every sample has a time of its own, so only their answers repeat.
        let keyed = samples.into_iter().map(|sample| {
            let answer = self.resolve(sample.pc, sample.time);
            let key = answer.as_ref().map(|site| (std::ptr::from_ref(site.load()), site.address()));
            (key.map_err(|_| sample), (sample.pc, answer))
        });
        Builder::build(keyed, |builder, (pc, answer)| builder.resolved(pc, answer))
    }
}
