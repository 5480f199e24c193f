//! What a sampled wave was doing.

/// Why a sampled wave did not issue its instruction, as stochastic sampling tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stall {
    /// The hardware gave no reason.
    None,
    /// The instruction had not been fetched yet.
    NoInstructionAvailable,
    /// It needed the result of an earlier ALU instruction.
    AluDependency,
    /// It was waiting for memory operations to be counted off.
    Waitcnt,
    /// It is handled inside the sequencer, as `s_nop` is.
    InternalInstruction,
    /// It was waiting for the rest of its workgroup.
    BarrierWait,
    /// Another wave was chosen to issue.
    ArbiterNotWin,
    /// It was chosen, but the execution unit was busy.
    ArbiterWinExStall,
    /// It was waiting for something else.
    OtherWait,
    /// It was asleep.
    SleepWait,
    /// The profile gives no reason, or one that is newer than this crate.
    Unknown,
}

impl Stall {
    /// Every reason: rocprofiler-sdk's ten in its order, and then [`Unknown`](Self::Unknown).
    pub const ALL: [Self; 11] = [
        Self::None,
        Self::NoInstructionAvailable,
        Self::AluDependency,
        Self::Waitcnt,
        Self::InternalInstruction,
        Self::BarrierWait,
        Self::ArbiterNotWin,
        Self::ArbiterWinExStall,
        Self::OtherWait,
        Self::SleepWait,
        Self::Unknown,
    ];

    /// rocprofiler-sdk's name in lower case, without its prefix: `alu_dependency`.
    pub fn name(self) -> &'static str {
        &self.column()["stall_".len()..]
    }

    /// The key of this reason's count in a row.
    pub(super) fn column(self) -> &'static str {
        match self {
            Self::None => "stall_none",
            Self::NoInstructionAvailable => "stall_no_instruction_available",
            Self::AluDependency => "stall_alu_dependency",
            Self::Waitcnt => "stall_waitcnt",
            Self::InternalInstruction => "stall_internal_instruction",
            Self::BarrierWait => "stall_barrier_wait",
            Self::ArbiterNotWin => "stall_arbiter_not_win",
            Self::ArbiterWinExStall => "stall_arbiter_win_ex_stall",
            Self::OtherWait => "stall_other_wait",
            Self::SleepWait => "stall_sleep_wait",
            Self::Unknown => "stall_unknown",
        }
    }

    /// The reason that a profile gives by name, with or without the prefix, or by number.
    pub(crate) fn parse(text: &[u8]) -> Self {
        const PREFIX: &[u8] = b"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
        if let [digit @ b'0'..=b'9'] = text {
            return Self::ALL[usize::from(digit - b'0')];
        }
        let name = match text.split_at_checked(PREFIX.len()) {
            Some((prefix, name)) if prefix == PREFIX || prefix.eq_ignore_ascii_case(PREFIX) => name,
            _ => text,
        };
        let named = |stall: &Self| stall.name().as_bytes().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(named).unwrap_or(Self::Unknown)
    }
}

/// What a wave was doing when a stochastic sample was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Activity {
    /// It issued its instruction.
    Issued,
    /// It did not, for this reason.
    Stalled(Stall),
}

impl Activity {
    /// Every activity: issuing, and then each of [`Stall::ALL`].
    pub fn all() -> impl Iterator<Item = Self> {
        std::iter::once(Self::Issued).chain(Stall::ALL.map(Self::Stalled))
    }

    /// `issued`, or the stall reason's [name](Stall::name).
    pub fn name(self) -> &'static str {
        match self {
            Self::Issued => "issued",
            Self::Stalled(stall) => stall.name(),
        }
    }

    /// The activity's place in [`all`](Self::all).
    pub(crate) fn index(self) -> usize {
        match self {
            Self::Issued => 0,
            Self::Stalled(stall) => 1 + stall as usize,
        }
    }
}
