//! A decoded instruction, and its text.

use std::ffi::c_char;

use wavesym::isa::{Class, Decoder, Encoding, Instruction, MAX_SIZE, TEXT_CAPACITY};
use wavesym::{Decoded, ElfAddress, Processor, WaveSize};

use crate::boundary::{Buffer, Failure, growable, mirror, sized};
use crate::wavesym_str;

/// Room for the text of any instruction, with its NUL.
pub const WAVESYM_TEXT_CAPACITY: usize = 1024;

const _: () = assert!(TEXT_CAPACITY <= WAVESYM_TEXT_CAPACITY);

/// What kind of work an instruction does.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum wavesym_class {
    /// The bytes are no instruction.
    Invalid,
    /// Vector arithmetic, with interpolation and moves to and from accumulators.
    Valu,
    /// Scalar arithmetic, with reads and writes of hardware registers.
    Salu,
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    /// Buffer, image, tensor, flat, global and scratch access.
    VectorMemory,
    /// Scalar loads, stores, atomics and cache control.
    ScalarMemory,
    /// Access to the local (or global) data share.
    Lds,
    /// A graphics shader's output.
    Export,
    /// A jump, call or return.
    Branch,
    /// A wait for a counter or an event.
    Wait,
    /// A workgroup's barrier, or work on a named barrier.
    Barrier,
    /// A message to the hardware outside the shader core.
    Message,
    /// An instruction that only passes time or fills space: `s_nop`, `s_delay_alu`, `s_sleep`.
    Nop,
    /// The program's end.
    End,
    /// A setting of the wave, or a trap: `s_setprio`, `s_clause`, `s_trap` and their kin.
    Control,
}

mirror!(Class => wavesym_class:
    Valu Salu Matrix VectorMemory ScalarMemory Lds Export Branch Wait Barrier Message Nop End
    Control);

/// An instruction's format, as AMD's ISA manuals name it. VBUFFER counts as MUBUF or MTBUF.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the manuals'")]
pub enum wavesym_encoding {
    Unknown,
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Vopd3,
    Vintrp,
    Vinterp,
    Ldsdir,
    Ds,
    Mubuf,
    Mtbuf,
    Mimg,
    Vimage,
    Vsample,
    Flat,
    Global,
    Scratch,
    Exp,
}

mirror!(Encoding => wavesym_encoding:
    Sop1 Sop2 Sopc Sopk Sopp Smem Vop1 Vop2 Vopc Vop3 Vop3p Vopd Vopd3 Vintrp Vinterp Ldsdir Ds
    Mubuf Mtbuf Mimg Vimage Vsample Flat Global Scratch Exp, else Unknown);

/// An instruction, or an invalid word. It is a plain value, and outlives every handle.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_instruction {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Where it lies. In an object, this is an ELF address.
    pub address: u64,
    /// Where it goes, if `has_branch_target`.
    pub branch_target: u64,
    /// The first word of its text; empty if it is invalid.
    pub mnemonic: wavesym_str,
    /// Its encoding, in the first `size` of these.
    pub bytes: [u8; 20],
    /// Its size in bytes. What is invalid has 4, or all that were left.
    pub size: u32,
    /// Its processor's number, as in the low byte of an ELF header's e_flags.
    pub processor: u8,
    /// The wave size that it was decoded with: 32 or 64.
    pub wave_size: u8,
    /// What kind of work it does, or that it is invalid.
    pub instruction_class: wavesym_class,
    /// The format of its bits.
    pub encoding: wavesym_encoding,
    /// Whether it is a direct branch or call.
    pub has_branch_target: bool,
}

growable!(wavesym_instruction);

impl wavesym_instruction {
    #[inline]
    pub(crate) fn new(decoded: &Decoded<'_>, processor: Processor, wave_size: WaveSize) -> Self {
        let (valid, branch_target) = (decoded.instruction.as_ref().ok(), decoded.branch_target());
        let mut bytes = [0; MAX_SIZE];
        bytes[..decoded.bytes.len()].copy_from_slice(decoded.bytes);
        Self {
            struct_size: size_of::<Self>(),
            address: decoded.address.0,
            branch_target: branch_target.map_or(0, |target| target.0),
            mnemonic: valid.map(|valid| valid.mnemonic()).into(),
            bytes,
            size: decoded.bytes.len() as u32,
            processor: processor.machine(),
            wave_size: wave_size.lanes() as u8,
            instruction_class: valid.map_or(wavesym_class::Invalid, |valid| valid.class().into()),
            encoding: valid.map_or(wavesym_encoding::Unknown, |valid| valid.encoding().into()),
            has_branch_target: branch_target.is_some(),
        }
    }

    /// Decodes its bytes again. That takes nanoseconds, and needs no pointer that C could damage.
    #[inline]
    pub(super) fn decoded(&self) -> Option<Decoded<'_>> {
        let wave_size = WaveSize::from_lanes(self.wave_size.into())?;
        let decoder = Decoder::new(Processor::from_machine(self.processor), wave_size).ok()?;
        let bytes = self.bytes.get(..self.size as usize).filter(|bytes| !bytes.is_empty())?;
        let instruction = decoder.decode(bytes);
        Some(Decoded { address: ElfAddress(self.address), bytes, instruction })
    }

    /// The instruction, unless it is invalid.
    pub(super) fn valid(&self) -> Result<Option<Instruction>, Failure> {
        let foreign = || Failure::argument("the instruction is not one that wavesym decoded");
        Ok(self.decoded().ok_or_else(foreign)?.instruction.ok())
    }
}

/// An instruction's text, in LLVM 23's syntax. What is invalid reads ".long 0x…" or ".byte 0x…".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_instruction_text(
    instruction: *const wavesym_instruction,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rules for structs and text.
    let (instruction, buffer) = unsafe { (sized(instruction), Buffer::new(buffer, capacity)) };
    let text = &mut [0; TEXT_CAPACITY];
    buffer.fill(move || {
        let length = instruction.ok()??.decoded()?.write(text);
        text.get(..length)
    })
}
