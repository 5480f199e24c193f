//! Names for the opcodes that analyses single out.

/// An operation that control flow, spills, wait states or traces have a rule for.
///
/// Its mnemonic differs between generations and encodings, and this does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Any that has no name here.
    Other,
    /// `s_getpc_b64`, which gives the address of the next instruction.
    GetPc,
    /// `s_mov_b32`, `s_mov_b64` and `s_movk_i32`.
    ScalarMove,
    /// A scalar addition of unsigned integers. One of 32 bits leaves its carry in `scc`.
    ScalarAdd,
    /// A scalar addition of signed integers, which leaves its overflow in `scc`.
    ScalarAddSigned,
    /// A scalar addition that also adds `scc`.
    ScalarAddWithCarry,
    /// A scalar subtraction of unsigned integers. One of 32 bits leaves its borrow in `scc`.
    ScalarSubtract,
    /// A scalar subtraction that also subtracts `scc`.
    ScalarSubtractWithBorrow,
    /// `s_abs_i32`
    ScalarAbsolute,
    /// `s_sext_i32_i16`, which follows `s_getpc_b64` on gfx12.
    ScalarSignExtend16,
    /// `s_xor_b32` and `s_xor_b64`.
    ScalarXor,
    /// `s_or_saveexec_*`, which turns lanes on and saves the old `exec`.
    OrSaveExec,
    /// `s_andn2_saveexec_*`, which turns on the lanes of its source that were off, and no others.
    AndNotSaveExec,
    /// `s_cbranch_execz`
    BranchIfNoLane,
    /// `s_cbranch_execnz`
    BranchIfAnyLane,
    /// `v_readlane_b32`
    ReadLane,
    /// `v_readfirstlane_b32`
    ReadFirstLane,
    /// `v_writelane_b32`
    WriteLane,
    /// `v_permlane*`
    PermuteLanes,
    /// `v_accvgpr_read_b32`, `v_accvgpr_write_b32` and `v_accvgpr_mov_b32`.
    AccumulatorMove,
    /// `v_div_fmas_*`
    DivideFmas,
    /// `v_fma_f64` and `v_fmac_f64`.
    FmaF64,
    /// `s_movrel*`, `v_movrel*` and `v_swaprel_b32`, which add `m0` to the number of a register.
    RelativeMove,
    /// `s_set_gpr_idx_on`. Until it is turned off, vector arithmetic adds `m0` to register numbers.
    IndexingOn,
    /// `s_set_gpr_idx_off`
    IndexingOff,
    /// `s_setvskip`, which turns vector instructions off or on.
    SetVectorSkip,
    /// `s_getreg_b32`
    GetHardwareRegister,
    /// `s_setreg_b32` and `s_setreg_imm32_b32`.
    SetHardwareRegister,
    /// `s_rfe_*`
    ReturnFromTrap,
    /// `s_ttracedata` and `s_ttracedata_imm`.
    TraceData,
}
