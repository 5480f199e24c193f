//! Finds the kernels that use dynamic LDS, whose size is only given at their launch.
//!
//! A code object does not record how much that is, and often not even that there is any.

use wavesym_elf::ElfAddress;
use wavesym_isa::{AddressSpace, Instruction, VgprMsb};

use super::Kernel;
use crate::Function;

/// On every processor, an LDS instruction starts with a word that has these top six bits.
const LDS_ENCODING: u32 = 0b11_0110;

/// Sets `needs_dynamic_lds` in kernels that are in the order of their addresses. It is set where an
/// argument says so, or where a kernel without LDS of its own accesses some.
pub(super) fn mark_users_of_dynamic_lds(kernels: &mut [Kernel<'_>]) {
    // Kernels can share their code, so each byte is only searched for the last one that has it.
    let mut searched_from = ElfAddress(u64::MAX);
    for aliases in kernels.chunk_by_mut(|a, b| a.function == b.function).rev() {
        let Some(first) = aliases.first().copied() else { continue };
        let lacks_lds =
            first.static_lds_bytes() == 0 && accesses_lds(first.function, searched_from);
        for kernel in aliases {
            let has_argument = kernel.stated.is_some_and(|it| it.has_dynamic_lds_argument());
            kernel.needs_dynamic_lds = lacks_lds || has_argument;
        }
        searched_from = first.function.code_range().start;
    }
}

fn accesses_lds(function: Function<'_>, end: ElfAddress) -> bool {
    let Ok(instructions) = function.instructions() else { return false };
    let instructions = instructions.before(end);
    // Testing each word as if an instruction started there is many times faster than finding where
    // they do start, and it rules out nearly every kernel.
    instructions.at_words(|word| word >> 26 == LDS_ENCODING).any(is_lds_access)
        && instructions.flat_map(|decoded| decoded.instruction).any(is_lds_access)
}

fn is_lds_access(instruction: Instruction) -> bool {
    let access = instruction.effects().memory(VgprMsb::default());
    access.is_some_and(|access| access.space == AddressSpace::Lds)
}
