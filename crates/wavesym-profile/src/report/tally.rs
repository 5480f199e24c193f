//! What is counted at one place.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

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

/// What a thread trace counts besides an instruction's latency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traced {
    /// How often the traced waves ran it.
    pub hits: u64,
    /// The cycles of its latency in which it could not issue.
    pub stall: u64,
    /// The cycles between the end of the instruction before it and its own start.
    pub idle: u64,
}

/// The counts that host-trap profiles lack, and so do not pay for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Detail {
    activities: [u64; 1 + Stall::ALL.len()],
    traced: Traced,
}

/// The samples, or a thread trace's cycles, at one place or summed over many.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    weight: u64,
    /// How many of the samples had an execution mask.
    masks: u64,
    /// How many bits those masks had set.
    lanes: u64,
    detail: Option<Box<Detail>>,
}

impl Tally {
    /// The number of samples, or of cycles: see [`Report::unit`](super::Report::unit).
    pub fn weight(&self) -> u64 {
        self.weight
    }

    /// The mean number of active lanes, if the samples have execution masks.
    pub fn mean_lanes(&self) -> Option<f64> {
        (self.masks > 0).then(|| self.lanes as f64 / self.masks as f64)
    }

    /// How many samples found the wave doing this. Only stochastic samples tell.
    pub fn count(&self, activity: Activity) -> u64 {
        self.detail.as_ref().map_or(0, |detail| detail.activities[activity.index()])
    }

    /// How many samples tell whether their wave issued.
    pub fn stochastic(&self) -> u64 {
        Activity::all().fold(0, |sum, activity| sum.saturating_add(self.count(activity)))
    }

    /// The stall reasons that occur and their counts, most frequent first.
    pub fn stalls(&self) -> Vec<(Stall, u64)> {
        let counts = Stall::ALL.map(|stall| (stall, self.count(Activity::Stalled(stall))));
        let mut stalls: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
        stalls.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        stalls
    }

    /// A thread trace's other counts; all zero for samples.
    pub fn traced(&self) -> Traced {
        self.detail.as_ref().map(|detail| detail.traced).unwrap_or_default()
    }

    /// Counts one sample.
    #[inline]
    pub(crate) fn add_sample(&mut self, lanes: Option<u32>, activity: Option<Activity>) {
        self.masks += u64::from(lanes.is_some());
        self.lanes += u64::from(lanes.unwrap_or(0));
        self.add_samples(1, activity);
    }

    /// Counts samples that have no execution mask.
    #[inline]
    pub(crate) fn add_samples(&mut self, count: u64, activity: Option<Activity>) {
        add(&mut self.weight, count);
        if let Some(activity) = activity.filter(|_| count > 0) {
            add(&mut self.detail.get_or_insert_default().activities[activity.index()], count);
        }
    }

    pub(crate) fn forget_lanes(&mut self) {
        (self.masks, self.lanes) = (0, 0);
    }

    /// The tally of one instruction in a thread trace.
    pub(crate) fn of_trace(latency: u64, traced: Traced) -> Self {
        let detail = (traced != Traced::default()).then(|| Detail { traced, ..Detail::default() });
        Self { weight: latency, detail: detail.map(Box::new), ..Self::default() }
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        add(&mut self.weight, other.weight);
        add(&mut self.masks, other.masks);
        add(&mut self.lanes, other.lanes);
        if let Some(theirs) = &other.detail {
            let ours = self.detail.get_or_insert_default();
            ours.activities.iter_mut().zip(theirs.activities).for_each(|(sum, n)| add(sum, n));
            add(&mut ours.traced.hits, theirs.traced.hits);
            add(&mut ours.traced.stall, theirs.traced.stall);
            add(&mut ours.traced.idle, theirs.traced.idle);
        }
    }
}

/// Counts come from files, so a sum may not fit.
pub(super) fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
