//! Holds one instruction's effects against the compiler's operands for it.

use std::collections::BTreeSet;

use anyhow::Result;
use wavesym_isa::{
    Instruction, MemoryKind, Part, RegisterFile, RegisterId, RegisterUse, Role, VgprMsb, WaveSize,
};

use super::mir;

/// One way in which the two disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    OnlyWeRead(RegisterId),
    OnlyTheyRead(RegisterId),
    OnlyWeWrite(RegisterId),
    OnlyTheyWrite(RegisterId),
    Half(RegisterId),
    Memory,
    Target,
}

/// One instruction, as we and the compiler know it.
pub(super) struct Pair<'a> {
    ours: &'a Instruction,
    theirs: &'a mir::Instruction<'a>,
    msb: VgprMsb,
    uses: Vec<RegisterUse>,
    operands: Vec<mir::Operand>,
}

impl<'a> Pair<'a> {
    pub(super) fn new(
        ours: &'a Instruction,
        theirs: &'a mir::Instruction<'a>,
        msb: VgprMsb,
        wave: WaveSize,
    ) -> Result<Self> {
        let mut operands = theirs.operands(wave)?;
        // The compiler also lists general registers as implicit, to say that a wider value or a
        // call's arguments are live. No opcode uses one unseen.
        operands.retain(|operand| !operand.is_implicit || !is_general(operand.register));
        Ok(Self { ours, theirs, msb, uses: ours.registers(msb).collect(), operands })
    }

    pub(super) fn differences(&self) -> Vec<Difference> {
        let theirs = |wanted: fn(&mir::Operand) -> bool| {
            BTreeSet::from_iter(self.operands.iter().filter(|o| wanted(o)).map(|o| o.register))
        };
        // To write one half of a register is to keep the other.
        let their_reads = theirs(|operand| !operand.is_written || operand.part != Part::Whole);
        let their_writes = theirs(|operand| operand.is_written);
        let reads = BTreeSet::from_iter(self.ours.reads(self.msb).iter());
        let writes = BTreeSet::from_iter(self.ours.writes(self.msb).iter());

        let mut all = Vec::new();
        all.extend(reads.difference(&their_reads).copied().map(Difference::OnlyWeRead));
        all.extend(their_reads.difference(&reads).copied().map(Difference::OnlyTheyRead));
        all.extend(writes.difference(&their_writes).copied().map(Difference::OnlyWeWrite));
        all.extend(their_writes.difference(&writes).copied().map(Difference::OnlyTheyWrite));
        for half in self.operands.iter().filter(|operand| operand.part != Part::Whole) {
            let is_same =
                |one: &RegisterUse| one.part == half.part && (one.is_written() || !half.is_written);
            if !self.uses_of(half.register).any(is_same) {
                all.push(Difference::Half(half.register));
            }
        }
        if !self.memory_agrees() {
            all.push(Difference::Memory);
        }
        all
    }

    fn memory_agrees(&self) -> bool {
        let Some((loads, stores, bytes)) = self.theirs.access() else { return true };
        self.ours.memory(self.msb).is_some_and(|access| {
            let kind = match (loads, stores) {
                (true, true) => MemoryKind::Atomic,
                (true, false) => MemoryKind::Load,
                (false, _) => MemoryKind::Store,
            };
            let count = 1 + u32::from(access.second_offset.is_some());
            access.kind == kind && access.bytes.is_none_or(|own| count * u32::from(own) == bytes)
        })
    }

    fn uses_of(&self, register: RegisterId) -> impl Iterator<Item = &RegisterUse> {
        self.uses.iter().filter(move |one| one.range.iter().any(|own| own == register))
    }

    /// Why a difference is no mistake of ours, if it is of a kind that has been looked into.
    pub(super) fn explain(&self, difference: Difference) -> Option<&'static str> {
        use Difference::*;
        let (opcode, text) = (self.theirs.opcode, self.ours.to_string());
        let result = |register| self.uses_of(register).find(|one| one.role == Role::Result);
        let is_half = |one: &RegisterUse| matches!(one.part, Part::LowHalf | Part::HighHalf);
        let writes_all_lanes =
            text.contains("dpp8:") || text.contains("row_mask:0xf bank_mask:0xf bound_ctrl:1");
        let is_indexed = opcode.contains("MOVRELD") || opcode.contains("_indirect_");
        Some(match difference {
            OnlyWeRead(register)
                if opcode.contains("16") && result(register).is_some_and(is_half) =>
            {
                "a 16-bit result keeps the other half, in which the compiler holds nothing"
            }
            OnlyTheyRead(register) if writes_all_lanes && result(register).is_some() => {
                "the compiler ties an old value to DPP even where every active lane is written"
            }
            OnlyTheyRead(register) | OnlyWeWrite(register)
                if is_indexed && result(register).is_some() =>
            {
                "the compiler lists the result of an indexed move as an input, and the whole array as written"
            }
            OnlyTheyRead(RegisterId::M0) if is_indexed => {
                "a plain move reads m0 after s_set_gpr_idx_on, which its own bits do not tell"
            }
            OnlyTheyWrite(register)
                if register.file() == RegisterFile::Exec && opcode.starts_with("S_MOV") =>
            {
                "the compiler marks a copy of exec as a write, so that nothing is moved across it"
            }
            OnlyTheyRead(_) if opcode.starts_with("EXP") && text.contains("off") => {
                "the compiler gives an export's disabled sources a register"
            }
            OnlyTheyRead(RegisterId::M0) if opcode == "DS_BPERMUTE_FI_B32" => {
                "this record alone kept the m0 that LDS instructions needed on gfx8"
            }
            Memory if opcode.starts_with("DS_GWS") => {
                "the compiler orders the global wave semaphores as if they were memory"
            }
            _ => return None,
        })
    }
}

fn is_general(register: RegisterId) -> bool {
    matches!(
        register.file(),
        RegisterFile::Scalar | RegisterFile::Vector | RegisterFile::Accumulator
    )
}
