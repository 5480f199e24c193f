//! What an instruction does.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use wavesym::isa::{AddressSpace, Counter, Flow, Instruction, MemoryKind, RegisterSet, VgprMsb};

use super::{wavesym_instruction, wavesym_register_file};
use crate::boundary::{Array, List, growable, guard, mirror, required, sized};
use crate::{wavesym_error, wavesym_status};

/// Where a wave goes after an instruction.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum wavesym_flow {
    /// The bytes are no instruction.
    #[default]
    Unknown,
    /// To the next instruction.
    Next,
    /// To a target.
    Jump,
    /// To a target or to the next instruction, on a condition.
    Branch,
    /// To a function.
    Call,
    /// Back to the caller, through `s[30:31]`, or from a trap handler.
    Return,
    /// To the trap handler, which may let the wave go on.
    Trap,
    /// Nowhere: the wave ends.
    End,
}

mirror!(Flow => wavesym_flow: Next Jump Branch Call Return Trap End);

/// A counter of work in flight: VM is vmcnt, and so on.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the manuals'")]
pub enum wavesym_counter {
    Unknown,
    Vm,
    Vs,
    Exp,
    Lgkm,
    Load,
    Store,
    Sample,
    Bvh,
    Ds,
    Km,
    X,
    Async,
    Tensor,
}

mirror!(Counter => wavesym_counter:
    Vm Vs Exp Lgkm Load Store Sample Bvh Ds Km X Async Tensor, else Unknown);

/// What an instruction does to memory.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum wavesym_memory_kind {
    #[default]
    None,
    Unknown,
    Load,
    Store,
    Atomic,
    Prefetch,
}

mirror!(MemoryKind => wavesym_memory_kind: Load Store Atomic Prefetch, else Unknown);

/// How the address of an access to memory is to be understood.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the manuals'")]
pub enum wavesym_memory_space {
    #[default]
    Unknown,
    Global,
    Flat,
    Scratch,
    Buffer,
    Image,
    Tensor,
    Lds,
    Gds,
}

mirror!(AddressSpace => wavesym_memory_space:
    Global Flat Scratch Buffer Image Tensor Lds Gds, else Unknown);

/// The count of a wait that depends on a register.
pub const WAVESYM_UNKNOWN_COUNT: u8 = 255;

/// What an instruction does, apart from its registers. For what is invalid, it is all zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct wavesym_effects {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// The counters that it raises: bit n stands for the wavesym_counter n.
    pub raises: u32,
    /// Likewise, those that it waits for.
    pub waits: u32,
    /// For each counter that it waits for, the most that it may be, or WAVESYM_UNKNOWN_COUNT.
    pub wait_counts: [u8; 32],
    /// The constant part of its address, in bytes.
    pub memory_offset: i32,
    /// The bytes at each lane's address, or 0 if a format or a descriptor decides that.
    pub memory_bytes: u8,
    /// What it does to memory.
    pub memory_kind: wavesym_memory_kind,
    /// How its address is to be understood.
    pub memory_space: wavesym_memory_space,
    /// Where the wave goes after it.
    pub flow: wavesym_flow,
    /// The passes of an MFMA or SMFMAC, and 0 for all others.
    pub passes: u8,
    /// The `vgpr_msb` of the next instruction.
    pub next_vgpr_msb: u8,
}

/// One 32-bit register, or scc, that an instruction uses.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct wavesym_register {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its name, such as "v4" or "exec_lo", with a NUL.
    pub name: [c_char; 16],
    /// Its number in its file: 4 for `v4`, and 1 for `vcc_hi`.
    pub number: u16,
    /// The set that it belongs to.
    pub file: wavesym_register_file,
    /// Whether its value is an input, or is partly kept.
    pub is_read: bool,
    /// Whether it may change.
    pub is_written: bool,
}

growable!(wavesym_effects, wavesym_register);

impl wavesym_effects {
    fn new(instruction: &Instruction, msb: VgprMsb) -> Self {
        let summary = instruction.summary();
        let number = |counter| wavesym_counter::from(counter) as usize;
        let mut effects = Self {
            raises: summary.raises.iter().fold(0, |bits, counter| bits | 1 << number(counter)),
            flow: summary.flow.into(),
            passes: instruction.hazards().matrix.and_then(|matrix| matrix.passes).unwrap_or(0),
            next_vgpr_msb: msb.after(instruction).bits(),
            ..Self::default()
        };
        for wait in summary.waits.iter() {
            effects.waits |= 1 << number(wait.counter);
            effects.wait_counts[number(wait.counter)] = wait.count.unwrap_or(WAVESYM_UNKNOWN_COUNT);
        }
        if let Some(access) = instruction.memory(msb) {
            effects.memory_kind = access.kind.into();
            effects.memory_space = access.space.into();
            effects.memory_bytes = access.bytes.unwrap_or(0);
            effects.memory_offset = access.offset;
        }
        effects
    }
}

fn registers(
    instruction: &Instruction,
    msb: VgprMsb,
) -> impl Iterator<Item = wavesym_register> + use<> {
    let (reads, writes) = (instruction.reads(msb), instruction.writes(msb));
    RegisterSet::from_iter(reads.iter().chain(writes.iter())).iter().map(move |register| {
        let mut name = [0; 16];
        // The longest name leaves room for the NUL.
        _ = std::io::Write::write_fmt(&mut &mut name[..15], format_args!("{register}"));
        wavesym_register {
            struct_size: 0,
            name: name.map(|byte| byte as c_char),
            number: register.number(),
            file: register.file().into(),
            is_read: reads.contains(register),
            is_written: writes.contains(register),
        }
    })
}

/// Says what an instruction does. `vgpr_msb` is what s_set_vgpr_msb last chose on gfx125x: pass 0
/// at the start of a function, and then each instruction's `next_vgpr_msb`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_instruction_effects(
    instruction: *const wavesym_instruction,
    vgpr_msb: u8,
    effects: *mut wavesym_effects,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for structs.
        let (mut out, instruction) = unsafe { (Array::new(effects, 1)?, sized(instruction)?) };
        let unknown = wavesym_effects { next_vgpr_msb: vgpr_msb, ..Default::default() };
        let valid = required!(instruction).valid()?;
        out.push(
            valid.map_or(unknown, |valid| {
                wavesym_effects::new(&valid, VgprMsb::from_bits(vgpr_msb))
            }),
        );
        Ok(())
    })
}

/// Lists every register that an instruction reads or writes, each once, with exec, vcc, scc and m0
/// where the text does not show them. What is invalid has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_instruction_registers(
    instruction: *const wavesym_instruction,
    vgpr_msb: u8,
    registers: *mut wavesym_register,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for lists and structs.
        let (out, instruction) =
            unsafe { (List::new(registers, capacity, count)?, sized(instruction)?) };
        let valid = required!(instruction).valid()?;
        out.fill(
            valid.iter().flat_map(|valid| self::registers(valid, VgprMsb::from_bits(vgpr_msb))),
        )
    })
}
