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

/// The samples, or a thread trace's cycles, at one place or summed over many.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    weight: u64,
    /// How many of the samples had an execution mask.
    masks: u64,
    /// How many bits those masks had set.
    lanes: u64,
    /// Most instructions of a listing have no samples, so these are allocated on first use.
    details: Option<Box<Details>>,
}

/// The counts that only stochastic samples and thread traces have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    activities: [u64; 1 + Stall::ALL.len()],
    traced: Traced,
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

    /// How many samples found the wave doing this. Only stochastic samples record that.
    pub fn count(&self, activity: Activity) -> u64 {
        self.details.as_ref().map_or(0, |details| details.activities[activity.index()])
    }

    /// How many samples record whether their wave issued.
    pub fn stochastic(&self) -> u64 {
        self.details.iter().flat_map(|details| details.activities).fold(0, u64::saturating_add)
    }

    /// The stall reasons that occur and their counts, most frequent first.
    pub fn stalls(&self) -> Vec<(Stall, u64)> {
        let counts = Stall::ALL.map(|stall| (stall, self.count(Activity::Stalled(stall))));
        let mut stalls: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
        stalls.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        stalls
    }

    /// A thread trace's other counts. They are all zero for samples.
    pub fn traced(&self) -> Traced {
        self.details.as_ref().map(|details| details.traced).unwrap_or_default()
    }

    /// The tally of one instruction in a thread trace.
    pub(crate) fn of_trace(latency: u64, traced: Traced) -> Self {
        let details = || Box::new(Details { traced, ..Details::default() });
        Self {
            weight: latency,
            details: (traced != Traced::default()).then(details),
            ..Self::default()
        }
    }

    /// Counts samples that are alike. `lanes` is the sum of their active lanes, if they have masks.
    #[inline]
    pub(crate) fn add_samples(
        &mut self,
        count: u64,
        lanes: Option<u32>,
        activity: Option<Activity>,
    ) {
        add(&mut self.weight, count);
        if let Some(lanes) = lanes {
            add(&mut self.masks, count);
            add(&mut self.lanes, lanes.into());
        }
        if let Some(activity) = activity
            && count > 0
        {
            add(&mut self.details.get_or_insert_default().activities[activity.index()], count);
        }
    }

    pub(crate) fn forget_lanes(&mut self) {
        self.masks = 0;
        self.lanes = 0;
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        add(&mut self.weight, other.weight);
        add(&mut self.masks, other.masks);
        add(&mut self.lanes, other.lanes);
        let Some(theirs) = &other.details else { return };
        let ours = self.details.get_or_insert_default();
        ours.activities.iter_mut().zip(theirs.activities).for_each(|(sum, n)| add(sum, n));
        add(&mut ours.traced.hits, theirs.traced.hits);
        add(&mut ours.traced.stall, theirs.traced.stall);
        add(&mut ours.traced.idle, theirs.traced.idle);
    }
}

/// Counts come from files, so a sum may not fit.
#[inline]
pub(super) fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}
