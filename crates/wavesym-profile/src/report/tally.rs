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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally(Form);

/// Most places of a large profile have few samples, and need no wide numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Form {
    Narrow(Narrow),
    /// A trace's latency, hits, stall and idle.
    NarrowTrace([u32; 4]),
    Wide(Box<Counts>),
}

const ACTIVITIES: usize = 1 + Stall::ALL.len();

/// [`Counts`] that are small, and not of a trace.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Narrow {
    weight: u16,
    masks: u16,
    lanes: u32,
    activities: [u8; ACTIVITIES],
}

impl Narrow {
    /// Adds samples if they fit, and else changes nothing.
    #[inline]
    fn add(&mut self, count: u64, lanes: Option<u32>, activity: Option<Activity>) -> Option<()> {
        let count = u16::try_from(count).ok()?;
        let weight = self.weight.checked_add(count)?;
        let masks = self.masks.checked_add(lanes.map_or(0, |_| count))?;
        let lanes = self.lanes.checked_add(lanes.unwrap_or(0))?;
        if let Some(sum) = activity.map(|activity| &mut self.activities[activity.index()]) {
            *sum = sum.checked_add(count.try_into().ok()?)?;
        }
        (self.weight, self.masks, self.lanes) = (weight, masks, lanes);
        Some(())
    }

    fn of(counts: &Counts) -> Option<Self> {
        let fits = counts.traced == Traced::default() && counts.activities.iter().all(|&n| n < 256);
        fits.then_some(Self {
            weight: counts.weight.try_into().ok()?,
            masks: counts.masks.try_into().ok()?,
            lanes: counts.lanes.try_into().ok()?,
            activities: counts.activities.map(|count| count as u8),
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Counts {
    weight: u64,
    /// How many of the samples had an execution mask.
    masks: u64,
    /// How many bits those masks had set.
    lanes: u64,
    activities: [u64; ACTIVITIES],
    traced: Traced,
}

impl Counts {
    /// These counts, if they are a trace's alone, and small.
    fn narrow_trace(&self) -> Option<[u32; 4]> {
        let Self { weight, traced: traced @ Traced { hits, stall, idle }, .. } = *self;
        let is_trace =
            traced != Traced::default() && *self == Self { weight, traced, ..Self::default() };
        let counts = [weight, hits, stall, idle];
        let fits = counts.iter().all(|&count| u32::try_from(count).is_ok());
        (is_trace && fits).then(|| counts.map(|count| count as u32))
    }

    #[inline]
    fn add(&mut self, count: u64, lanes: Option<u32>, activity: Option<Activity>) {
        add(&mut self.weight, count);
        if let Some(lanes) = lanes {
            add(&mut self.masks, count);
            add(&mut self.lanes, lanes.into());
        }
        if let Some(activity) = activity {
            add(&mut self.activities[activity.index()], count);
        }
    }
}

impl Tally {
    /// The number of samples, or of cycles: see [`Report::unit`](super::Report::unit).
    pub fn weight(&self) -> u64 {
        match &self.0 {
            Form::Narrow(narrow) => narrow.weight.into(),
            Form::NarrowTrace([latency, ..]) => (*latency).into(),
            Form::Wide(counts) => counts.weight,
        }
    }

    /// The mean number of active lanes, if the samples have execution masks.
    pub fn mean_lanes(&self) -> Option<f64> {
        let Counts { masks, lanes, .. } = self.counts();
        (masks > 0).then(|| lanes as f64 / masks as f64)
    }

    /// How many samples found the wave doing this. Only stochastic samples tell.
    pub fn count(&self, activity: Activity) -> u64 {
        match &self.0 {
            Form::Narrow(narrow) => narrow.activities[activity.index()].into(),
            Form::NarrowTrace(_) => 0,
            Form::Wide(counts) => counts.activities[activity.index()],
        }
    }

    /// How many samples tell whether their wave issued.
    pub fn stochastic(&self) -> u64 {
        self.counts().activities.into_iter().fold(0, u64::saturating_add)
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
        self.counts().traced
    }

    /// The tally of one instruction in a thread trace.
    pub(crate) fn of_trace(latency: u64, traced: Traced) -> Self {
        Self::of(Counts { weight: latency, traced, ..Counts::default() })
    }

    /// Counts samples that are alike. `lanes` is the sum of their active lanes, if they have masks.
    #[inline]
    pub(crate) fn add_samples(
        &mut self,
        count: u64,
        lanes: Option<u32>,
        activity: Option<Activity>,
    ) {
        let is_added = match &mut self.0 {
            Form::Wide(counts) => return counts.add(count, lanes, activity),
            Form::Narrow(narrow) => narrow.add(count, lanes, activity).is_some(),
            Form::NarrowTrace(_) => false,
        };
        if !is_added {
            let mut counts = self.counts();
            counts.add(count, lanes, activity);
            *self = Self::of(counts);
        }
    }

    pub(crate) fn forget_lanes(&mut self) {
        *self = Self::of(Counts { masks: 0, lanes: 0, ..self.counts() });
    }

    fn of(counts: Counts) -> Self {
        let narrow = Narrow::of(&counts).map(Form::Narrow);
        let narrow = narrow.or_else(|| counts.narrow_trace().map(Form::NarrowTrace));
        Self(narrow.unwrap_or_else(|| Form::Wide(counts.into())))
    }

    #[inline]
    fn counts(&self) -> Counts {
        match self.0 {
            Form::Narrow(Narrow { weight, masks, lanes, activities }) => Counts {
                weight: weight.into(),
                masks: masks.into(),
                lanes: lanes.into(),
                activities: activities.map(u64::from),
                traced: Traced::default(),
            },
            Form::NarrowTrace(counts) => {
                let [weight, hits, stall, idle] = counts.map(u64::from);
                Counts { weight, traced: Traced { hits, stall, idle }, ..Counts::default() }
            }
            Form::Wide(ref counts) => **counts,
        }
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self(Form::Narrow(Narrow::default()))
    }
}

impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        self.counts() == other.counts()
    }
}

impl Eq for Tally {}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        if let Form::Wide(ours) = &mut self.0 {
            return **ours += other.counts();
        }
        let mut sum = self.counts();
        sum += other.counts();
        *self = Self::of(sum);
    }
}

impl AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        add(&mut self.weight, other.weight);
        add(&mut self.masks, other.masks);
        add(&mut self.lanes, other.lanes);
        self.activities.iter_mut().zip(other.activities).for_each(|(sum, n)| add(sum, n));
        add(&mut self.traced.hits, other.traced.hits);
        add(&mut self.traced.stall, other.traced.stall);
        add(&mut self.traced.idle, other.traced.idle);
    }
}

/// Counts come from files, so a sum may not fit.
#[inline]
pub(super) fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_sum_is_that_of_plain_numbers_in_either_form(
            parts in prop::collection::vec((
                prop_oneof![1..300_u64, Just(u16::MAX.into())],
                prop::option::weighted(0.8, prop_oneof![0..65_u32, Just(u32::MAX)]),
                prop::option::weighted(0.8, Just(Activity::Issued)),
            ), 0..4),
        ) {
            let (mut sum, mut weight, mut masks, mut all_lanes, mut issued) = (Tally::default(), 0, 0, 0, 0);
            let mut counted = Tally::default();
            for (count, lanes, activity) in parts {
                let mut part = Tally::default();
                part.add_samples(count, lanes, activity);
                sum += &part;
                counted.add_samples(count, lanes, activity);
                weight += count;
                masks += lanes.map_or(0, |_| count);
                all_lanes += lanes.map_or(0, u64::from);
                issued += activity.map_or(0, |_| count);
            }
            let mean = (masks > 0).then(|| all_lanes as f64 / masks as f64);
            prop_assert_eq!((sum.weight(), sum.mean_lanes(), sum.count(Activity::Issued)), (weight, mean, issued));
            prop_assert_eq!(counted, sum);
        }

        #[test]
        fn so_is_a_sum_of_traces(
            parts in prop::collection::vec(
                prop::array::uniform4(prop_oneof![0..3_u64, Just(u32::MAX.into())]),
                0..4,
            ),
        ) {
            let mut sum = Tally::default();
            for &[latency, hits, stall, idle] in &parts {
                sum += &Tally::of_trace(latency, Traced { hits, stall, idle });
            }
            let Traced { hits, stall, idle } = sum.traced();
            let expected = [0, 1, 2, 3].map(|n| parts.iter().map(|part| part[n]).sum::<u64>());
            prop_assert_eq!([sum.weight(), hits, stall, idle], expected);
        }
    }
}
