//! Which record a PC belongs to, when ranges and ids have been used again.

use std::sync::OnceLock;

use wavesym_ranges::{IntervalIndex, IntervalMap};

use super::Record;
use crate::{ObjectId, ResolveError, RuntimeAddress, TranslateError};

/// A map for every load would take kilobytes each, so one is kept after this many records, and the
/// records since the last map are searched one by one.
const CHECKPOINT_INTERVAL: usize = 64;

/// Records in the order of their load times, and indexes of their positions.
#[derive(Debug)]
pub(super) struct Timeline {
    pub(super) records: Vec<Record>,
    /// Sorted, so each id's loads are in the order of their times.
    by_id: Vec<(ObjectId, usize)>,
    /// The first and the last record to hold each address. If they are the same, no time is needed.
    first: IntervalIndex<usize>,
    last: IntervalIndex<usize>,
    /// Which record held each address, after each [`CHECKPOINT_INTERVAL`] records. Successive maps
    /// share all but what changed.
    checkpoints: OnceLock<Vec<IntervalMap<usize>>>,
}

impl Timeline {
    pub(super) fn new(mut records: Vec<Record>) -> Self {
        records.sort_by_key(|record| record.loaded_at);
        let mut by_id: Vec<_> = records.iter().map(|record| record.load.id()).zip(0..).collect();
        by_id.sort_unstable();
        let ranges = records.iter().enumerate().map(|(n, record)| (record.load.range(), n));
        let first = ranges.clone().rev().collect();
        let last = ranges.collect();
        Self { records, by_id, first, last, checkpoints: OnceLock::new() }
    }

    /// The record that held `address` at `time` or, without one, the only record that ever did.
    #[inline]
    pub(super) fn holder(
        &self,
        address: RuntimeAddress,
        time: Option<u64>,
    ) -> Result<&Record, ResolveError> {
        let record = |index: &IntervalIndex<usize>| index.get(address.0).map(|&n| &self.records[n]);
        let (first, last) =
            record(&self.first).zip(record(&self.last)).ok_or(TranslateError::NoObject(address))?;
        let reused = !std::ptr::eq(first, last);
        let Some(time) = time else {
            let error = ResolveError::AddressReused {
                address,
                first: first.load.id(),
                last: last.load.id(),
            };
            return if reused { Err(error) } else { Ok(first) };
        };
        let holder = if reused { self.latest_holder(address, time) } else { Some(first) };
        holder
            .filter(|record| record.is_live_at(time))
            .ok_or(ResolveError::NotThen { address, time })
    }

    /// The record with this id. If there are several, it is the last one loaded by `time`.
    #[inline]
    pub(super) fn with_id(&self, id: ObjectId, time: Option<u64>) -> Result<&Record, ResolveError> {
        let loads = &self.by_id[self.by_id.partition_point(|load| load.0 < id)..];
        let loads = &loads[..loads.partition_point(|load| load.0 == id)];
        let position = match (loads, time) {
            ([], _) => return Err(TranslateError::UnknownId(id).into()),
            ([_], _) => 0,
            (_, None) => return Err(ResolveError::IdReused(id)),
            (_, Some(time)) => {
                let loaded = loads.partition_point(|load| self.records[load.1].loaded_at <= time);
                loaded.checked_sub(1).ok_or(TranslateError::UnknownId(id))?
            }
        };
        Ok(&self.records[loads[position].1])
    }

    /// The last record to take `address` by `time`.
    fn latest_holder(&self, address: RuntimeAddress, time: u64) -> Option<&Record> {
        let loaded = self.records.partition_point(|record| record.loaded_at <= time);
        let checkpoint = loaded / CHECKPOINT_INTERVAL;
        let since = checkpoint * CHECKPOINT_INTERVAL;
        let takes =
            |record: &&Record| record.load.range().contains(&address.0) && was_ever_live(record);
        self.records[since..loaded].iter().rfind(takes).or_else(|| {
            let holders = &self.checkpoints.get_or_init(|| self.build_checkpoints())[checkpoint];
            holders.find(address.0).map(|holder| &self.records[holder.value])
        })
    }

    fn build_checkpoints(&self) -> Vec<IntervalMap<usize>> {
        let mut holders = IntervalMap::default();
        let mut checkpoints = vec![holders.clone()];
        for (position, record) in self.records.iter().enumerate() {
            if was_ever_live(record) {
                holders.insert(record.load.range(), position);
            }
            if (position + 1) % CHECKPOINT_INTERVAL == 0 {
                checkpoints.push(holders.clone());
            }
        }
        checkpoints
    }
}

/// Whether it was loaded for any time at all.
fn was_ever_live(record: &Record) -> bool {
    record.is_live_at(record.loaded_at)
}
