//! The names of the kernels that an x86-64 program or library registers with the HIP runtime.
//!
//! No table lists them, and a stripped binary has no symbols for them. But clang writes a constructor
//! that calls `__hipRegisterFunction` once for each kernel, and loads the address of its name just
//! before. Finding those two instructions needs no decoder.

use std::collections::BTreeSet;

use memchr::{memchr_iter, memmem};
use wavesym_elf::{Elf, ElfAddress, Machine, SectionKind};

const REGISTER: &[u8] = b"__hipRegisterFunction";
/// The most bytes from the instruction that loads a name to the call.
const LONGEST_SETUP: usize = 96;

// Each of these is followed by a distance from the instruction's end, in 32 bits.
const CALL: u8 = 0xe8;
const JUMP_THROUGH_SLOT: &[u8] = &[0xff, 0x25];
/// `lea` into `rdx` and into `rcx`. The name is both the third argument and the fourth.
const LOADS_OF_NAME: [[u8; 3]; 2] = [[0x48, 0x8d, 0x15], [0x48, 0x8d, 0x0d]];
/// How far into a stub its jump may be: after `endbr64`, and then also after the prefix `bnd`.
const JUMP_OFFSETS: [u64; 3] = [0, 4, 5];

/// The kernels that `elf` registers. A call of any other form is passed over.
pub(super) fn kernels<'a>(elf: &Elf<'a>) -> BTreeSet<&'a str> {
    let names = name_addresses(elf).into_iter().filter_map(|address| name_at(elf, address));
    // Real names do not overlap, so together they are smaller than the file.
    let mut room = elf.bytes().len();
    let fits = |name: &&[u8]| room.checked_sub(name.len()).map(|left| room = left).is_some();
    let is_symbol = |name: &&[u8]| !name.is_empty() && !name.iter().any(u8::is_ascii_whitespace);
    names.take_while(fits).filter(is_symbol).filter_map(|name| str::from_utf8(name).ok()).collect()
}

fn name_addresses(elf: &Elf<'_>) -> BTreeSet<ElfAddress> {
    let symbols = elf.symbols(SectionKind::DYNSYM).unwrap_or_default();
    let is_register = |index| symbols.get(index).is_some_and(|it| it.name() == Ok(REGISTER));
    let slots = elf.dynamic_relocations().filter(|it| is_register(it.symbol)).map(|it| it.offset);
    let slots = BTreeSet::from_iter(slots);
    if elf.header().machine() != Machine::X86_64 || slots.is_empty() {
        return BTreeSet::new();
    }
    // Linkers put the stubs and the code that calls them into one segment.
    let Some(segment) = elf.segments().find(|segment| segment.is_executable()) else {
        return BTreeSet::new();
    };
    let code = Code { bytes: segment.data().unwrap_or_default(), address: segment.address().0 };
    let is_to_slot = |at: &usize| code.target(at + 2).is_some_and(|it| slots.contains(&it));
    let jumps = memmem::find_iter(code.bytes, JUMP_THROUGH_SLOT).filter(is_to_slot);
    let jumps = jumps.map(|at| code.address_of(at));
    let stubs = jumps.flat_map(|jump| JUMP_OFFSETS.map(|offset| jump.wrapping_sub(offset)));
    let stubs = BTreeSet::from_iter(stubs);
    let is_to_stub = |at: &usize| code.target(at + 1).is_some_and(|it| stubs.contains(&it));
    let calls = memchr_iter(CALL, code.bytes).filter(is_to_stub);
    calls.filter_map(|call| code.name_before(call)).collect()
}

/// The C string at `address`.
fn name_at<'a>(elf: &Elf<'a>, address: ElfAddress) -> Option<&'a [u8]> {
    let rest = elf.bytes().get(usize::try_from(elf.file_offset(address)?.0).ok()?..)?;
    rest.split(|&byte| byte == 0).next()
}

struct Code<'a> {
    bytes: &'a [u8],
    address: u64,
}

impl Code<'_> {
    fn address_of(&self, offset: usize) -> u64 {
        self.address.wrapping_add(offset as u64)
    }

    /// Where the distance at `offset` leads, if it ends an instruction.
    fn target(&self, offset: usize) -> Option<u64> {
        let distance = i32::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?);
        Some(self.address_of(offset + 4).wrapping_add_signed(distance.into()))
    }

    fn name_before(&self, call: usize) -> Option<ElfAddress> {
        let is_load = |&at: &usize| LOADS_OF_NAME.iter().any(|it| self.bytes[at..].starts_with(it));
        let load = (call.saturating_sub(LONGEST_SETUP)..call).rfind(is_load)?;
        self.target(load + 3).map(ElfAddress)
    }
}
