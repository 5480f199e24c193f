//! What is counted at one place.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Activity, Stall};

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

/// The counts that host-trap profiles lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Detail {
    activities: [u64; 1 + Stall::ALL.len()],
    traced: Traced,
}

/// Most places of a large profile have a sample or two, and need no table of counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Breakdown {
    #[default]
    None,
    /// Some samples of one activity, which is given by its index.
    One(u8, u32),
    Full(Box<Detail>),
}

impl Breakdown {
    fn count(&self, index: usize) -> u64 {
        match self {
            Self::One(only, count) if usize::from(*only) == index => (*count).into(),
            Self::Full(detail) => detail.activities[index],
            _ => 0,
        }
    }

    #[inline]
    fn add(&mut self, index: usize, count: u64) {
        let sum = self.count(index).saturating_add(count);
        let is_alone = match self {
            Self::None => true,
            Self::One(only, _) => usize::from(*only) == index,
            Self::Full(_) => false,
        };
        match u32::try_from(sum) {
            _ if count == 0 => {}
            Ok(sum) if is_alone => *self = Self::One(index as u8, sum),
            _ => self.full().activities[index] = sum,
        }
    }

    fn full(&mut self) -> &mut Detail {
        if let Self::Full(detail) = self {
            return detail;
        }
        *self = Self::Full(Box::new(self.detail()));
        self.full()
    }

    fn detail(&self) -> Detail {
        match self {
            Self::Full(detail) => **detail,
            _ => Detail { activities: std::array::from_fn(|n| self.count(n)), ..Detail::default() },
        }
    }
}

impl AddAssign<&Self> for Breakdown {
    fn add_assign(&mut self, other: &Self) {
        match other {
            Self::None => {}
            // The index may have come from another process.
            &Self::One(index, count) => {
                self.add(usize::from(index).min(Stall::ALL.len()), count.into())
            }
            Self::Full(theirs) => {
                let ours = self.full();
                ours.activities.iter_mut().zip(theirs.activities).for_each(|(sum, n)| add(sum, n));
                add(&mut ours.traced.hits, theirs.traced.hits);
                add(&mut ours.traced.stall, theirs.traced.stall);
                add(&mut ours.traced.idle, theirs.traced.idle);
            }
        }
    }
}

impl PartialEq for Breakdown {
    fn eq(&self, other: &Self) -> bool {
        self.detail() == other.detail()
    }
}

impl Eq for Breakdown {}

/// The samples, or a thread trace's cycles, at one place or summed over many.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    weight: u64,
    /// How many of the samples had an execution mask.
    masks: u64,
    /// How many bits those masks had set.
    lanes: u64,
    breakdown: Breakdown,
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
        self.breakdown.count(activity.index())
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
        self.breakdown.detail().traced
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
        if let Some(activity) = activity {
            self.breakdown.add(activity.index(), count);
        }
    }

    pub(crate) fn forget_lanes(&mut self) {
        (self.masks, self.lanes) = (0, 0);
    }

    /// The tally of one instruction in a thread trace.
    pub(crate) fn of_trace(latency: u64, traced: Traced) -> Self {
        let mut tally = Self { weight: latency, ..Self::default() };
        if traced != Traced::default() {
            tally.breakdown.full().traced = traced;
        }
        tally
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        add(&mut self.weight, other.weight);
        add(&mut self.masks, other.masks);
        add(&mut self.lanes, other.lanes);
        self.breakdown += &other.breakdown;
    }
}

/// Counts come from files, so a sum may not fit.
pub(super) fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
