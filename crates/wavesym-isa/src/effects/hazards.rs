//! The properties of an instruction that the rules for wait states ask about.

use super::Effects;
use crate::tables::effects::{FieldName, Shift};

/// What the rules for wait states ask about an instruction, beside its registers and its
/// [`Operation`](crate::Operation).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hazards {
    /// How many wait states it counts as: one, or more for `s_nop`.
    pub wait_states: u8,
    /// Whether it runs on the transcendental unit, as `v_exp_f32` and `v_rcp_f32` do.
    pub is_transcendental: bool,
    /// Whether it is a dot product.
    pub is_dot: bool,
    /// Whether it reads its first source from other lanes, through DPP.
    pub is_dpp: bool,
    /// Whether `dst_sel`, `op_sel` or a choice of byte places its result within the register.
    pub shifts_result: bool,
    /// How it runs, if it is a matrix multiplication.
    pub matrix: Option<Matrix>,
}

/// How a matrix multiplication runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matrix {
    /// The unit that does it.
    pub unit: MatrixUnit,
    /// How many passes of four cycles it takes. That is known for every MFMA and SMFMAC.
    pub passes: Option<u8>,
}

/// The units that multiply matrices. Their results are ready at different times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatrixUnit {
    /// CDNA's unit for narrow inputs. Before gfx940, it also takes `f32`.
    Xdl,
    /// CDNA's unit for `f32` inputs, from gfx940 on.
    F32,
    /// CDNA's unit for `f64` inputs.
    F64,
    /// That of WMMA and SWMMAC, from gfx11 on.
    Wmma,
}

impl Effects<'_> {
    /// What the rules for wait states ask about it.
    #[inline(always)]
    pub fn hazards(&self) -> Hazards {
        let Self { facts, shape, .. } = self;
        Hazards {
            wait_states: 1 + (self.bits().low as u8 & facts.nop_mask),
            is_transcendental: facts.is_transcendental,
            is_dot: facts.is_dot,
            is_dpp: shape.is_dpp,
            shifts_result: self.shifts_result(),
            matrix: facts.matrix.map(|matrix| self.with_formats(matrix)),
        }
    }

    #[inline(always)]
    fn shifts_result(&self) -> bool {
        const DWORD: i32 = 6;
        let by_opcode = match self.facts.shift {
            Shift::Never => false,
            Shift::ByByte => self.is_set(FieldName::DstByte),
            Shift::Always => true,
        };
        by_opcode
            || self.is_set(FieldName::DstHigh)
            || self.field(FieldName::DstSel).is_some_and(|selection| selection != DWORD)
    }

    /// Where the inputs' formats are a choice, those of eight bits take twice as long.
    #[inline]
    fn with_formats(&self, matrix: Matrix) -> Matrix {
        let has_eight_bits = |format| self.field(format).unwrap_or(0) < 2;
        if self.facts.has_formats
            && (has_eight_bits(FieldName::Cbsz) || has_eight_bits(FieldName::Blgp))
        {
            return Matrix { passes: matrix.passes.map(|passes| 2 * passes), ..matrix };
        }
        matrix
    }
}
