//! Decodes, classifies and prints AMD GPU instructions, from gfx8 to gfx13, without LLVM, `std`
//! or a heap. The text is LLVM 23's, byte for byte, except where LLVM prints a wrong value.
//!
//! ```
//! use wavesym_isa::{Access, Class, Decoder, Processor, TextBuffer, Value, WaveSize};
//!
//! let gfx942 = Processor::from_name("gfx942").unwrap();
//! let decoder = Decoder::new(gfx942, WaveSize::Wave64)?;
//! let instruction = decoder.decode(&[0x10, 0x80, 0x54, 0xdc, 0x02, 0x00, 0x7f, 0x04])?;
//!
//! let mut buffer = TextBuffer::new();
//! assert_eq!(instruction.format(&mut buffer), "global_load_dwordx2 v[4:5], v[2:3], off offset:16");
//! assert_eq!((instruction.size(), instruction.class()), (8, Class::VectorMemory));
//!
//! let loaded = instruction.operands().find(|operand| operand.access == Access::Write).unwrap();
//! assert!(matches!(loaded.value, Value::Register(v) if (v.first, v.count) == (4, 2)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Effects
//!
//! An instruction also says what it does: see [`Effects`].
//!
//! ```
//! use wavesym_isa::{Counter, Decoder, Processor, Summary, VgprMsb, WaveSize};
//!
//! let gfx942 = Processor::from_name("gfx942").unwrap();
//! // global_load_dwordx2 v[4:5], v[2:3], off offset:16
//! let load = Decoder::new(gfx942, WaveSize::Wave64)?.decode(b"\x10\x80\x54\xdc\x02\0\x7f\x04")?;
//! let msb = VgprMsb::default();
//!
//! assert_eq!(format!("{:?}", load.reads(msb)), "{exec_lo, exec_hi, v2, v3}");
//! assert_eq!(load.memory(msb).map(|access| (access.bytes, access.offset)), Some((Some(8), 16)));
//! assert!(load.summary().raises.contains(Counter::Vm));
//!
//! let wait = Summary::from_text(gfx942, "s_waitcnt vmcnt(2)").unwrap().waits.iter().next();
//! assert_eq!(wait.map(|wait| (wait.counter, wait.count)), Some((Counter::Vm, Some(2))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! Each family of GPUs has a feature, and `all-families`, the default, turns on all of them:
//! `gcn` (gfx8, and gfx9 without matrix cores), `cdna` (gfx908 to gfx950), `gfx10`, `gfx11`,
//! `gfx12`, `gfx125` and `gfx13`. A [`Processor`] whose family is off still has its name.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod bits;
mod check;
mod class;
mod decoder;
mod effects;
mod find;
mod instruction;
mod operand;
mod print;
mod processor;
mod read;
mod tables;

pub use class::{Class, Encoding};
pub use decoder::{DecodeError, Decoder, Unsupported};
pub use effects::{
    AddressSpace, Counter, Counters, Effects, Event, Flow, Hazards, Matrix, MatrixUnit,
    MemoryAccess, MemoryKind, Operation, Part, RegisterId, RegisterRange, RegisterSet, RegisterUse,
    RegisterUses, Role, Summary, Wait, Waits,
};
pub use instruction::{Instruction, MAX_SIZE};
pub use operand::{Access, Half, Modifiers, Operand, Register, RegisterFile, Value};
pub use print::{TEXT_CAPACITY, TextBuffer, VgprMsb};
pub use processor::{Processor, WaveSize};
