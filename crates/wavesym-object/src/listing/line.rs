//! One instruction of a listing, with what the listing knows about it.

use wavesym_elf::ElfAddress;
use wavesym_isa::{TEXT_CAPACITY, VgprMsb};

use crate::Decoded;

/// An instruction in a listing, or a run of padding.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// Where it lies.
    pub address: ElfAddress,
    /// The label that stands before it.
    pub label: Option<Label<'a>>,
    /// What lies there.
    pub content: Content<'a>,
    /// Where it branches. In a listing's text, this takes the place of the last operand.
    pub branch: Option<Destination<'a>>,
    /// The address that it works out from the program counter: for a call, a long jump or data.
    pub computes: Option<Destination<'a>>,
    /// How many loops it is in.
    pub loop_depth: u32,
    /// What it waits for, if [that was asked](super::Details::waits).
    pub awaits: Option<Awaited>,
    /// The registers that are in use, if [that was asked](super::Details::live).
    pub live: Option<LiveRegisters>,
}

/// The memory instructions that a wait may be the one to finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Awaited {
    /// The address of the one that was issued last.
    pub nearest: u64,
    /// How many others there are.
    pub others: u32,
}

/// How many registers are in use at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LiveRegisters {
    /// Vector registers, with the accumulation registers.
    pub vector: u16,
    /// Scalar registers.
    pub scalar: u16,
}

/// What a [`Line`] lists.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// An instruction or a word that is none, and what `s_set_vgpr_msb` has chosen before it.
    Decoded(Decoded<'a>, VgprMsb),
    /// An instruction of which a profile has only the text.
    Text(&'a str),
    /// This many bytes of filler that is never run.
    Padding(u64),
}

/// The name of a place inside a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label<'a> {
    /// The name that the assembly source gave it, or else `.L` and a number from 0.
    pub name: &'a str,
    /// The loop that is entered here, if any.
    pub heads: Option<LoopHeader>,
}

/// What a label says of the loop whose header it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LoopHeader {
    /// How deeply the loop is nested: 1 if it is in no other.
    pub depth: u32,
    /// Whether the loop can be entered elsewhere too.
    pub is_irreducible: bool,
}

/// A place that an instruction refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Destination<'a> {
    /// Its address, which may be in another function or in the middle of an instruction.
    pub address: ElfAddress,
    /// Its label, if it is an instruction of the same function.
    pub label: Option<&'a str>,
}

impl From<ElfAddress> for Destination<'_> {
    fn from(address: ElfAddress) -> Self {
        Self { address, label: None }
    }
}

impl Line<'_> {
    /// Prints the instruction at the start of `out`, up to the operand that [`branch`](Self::branch)
    /// stands for, and gives the length. A profile's text is as the profile has it, cut to fit.
    #[inline(always)]
    pub fn write(&self, out: &mut [u8; TEXT_CAPACITY]) -> usize {
        let length = match &self.content {
            Content::Decoded(Decoded { instruction: Ok(instruction), .. }, msb) => {
                instruction.write_in_listing(&mut { *msb }, out)
            }
            Content::Decoded(decoded, _) => decoded.write(out),
            Content::Text(text) => {
                let fitting = text.bytes().take(text.floor_char_boundary(TEXT_CAPACITY));
                out.iter_mut().zip(fitting).map(|(to, from)| *to = from).count()
            }
            Content::Padding(_) => 0,
        };
        if self.branch.is_none() {
            return length;
        }
        out.iter().take(length).rposition(|&byte| byte == b' ').map_or(length, |space| space + 1)
    }
}
