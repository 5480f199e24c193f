//! Two ways to sort instructions: by the work they do, and by the layout of their bits.

/// What kind of work an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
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

impl Class {
    /// Every class, in the order of their declaration.
    pub const ALL: [Self; 14] = {
        use Class::*;
        [
            Valu,
            Salu,
            Matrix,
            VectorMemory,
            ScalarMemory,
            Lds,
            Export,
            Branch,
            Wait,
            Barrier,
            Message,
            Nop,
            End,
            Control,
        ]
    };

    /// The class's name in lower case, such as `vector_memory`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Valu => "valu",
            Self::Salu => "salu",
            Self::Matrix => "matrix",
            Self::VectorMemory => "vector_memory",
            Self::ScalarMemory => "scalar_memory",
            Self::Lds => "lds",
            Self::Export => "export",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Barrier => "barrier",
            Self::Message => "message",
            Self::Nop => "nop",
            Self::End => "end",
            Self::Control => "control",
        }
    }
}

/// An instruction's format, as AMD's ISA manuals name it.
///
/// DPP and SDWA extend a format with one more word; their controls show among the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with two sources.
    Sop2,
    /// A scalar comparison.
    Sopc,
    /// Scalar, with a 16-bit constant.
    Sopk,
    /// Program control.
    Sopp,
    /// Scalar memory.
    Smem,
    /// Vector, with one source.
    Vop1,
    /// Vector, with two sources.
    Vop2,
    /// A vector comparison.
    Vopc,
    /// Vector, with up to three sources and their modifiers.
    Vop3,
    /// Packed and matrix arithmetic.
    Vop3p,
    /// Two vector operations issued together.
    Vopd,
    /// Two vector operations issued together, with up to three sources each.
    Vopd3,
    /// Interpolation from LDS, up to gfx10.
    Vintrp,
    /// Interpolation from registers, from gfx11 on.
    Vinterp,
    /// A parameter or direct load from LDS.
    Ldsdir,
    /// The data share.
    Ds,
    /// An untyped buffer (VBUFFER from gfx12 on).
    Mubuf,
    /// A typed buffer (VBUFFER from gfx12 on).
    Mtbuf,
    /// An image, up to gfx11.
    Mimg,
    /// An image without a sampler, or a tensor, from gfx12 on.
    Vimage,
    /// An image with a sampler, from gfx12 on.
    Vsample,
    /// A flat address.
    Flat,
    /// A global address.
    Global,
    /// A scratch address.
    Scratch,
    /// An export.
    Exp,
}
