//! Which record a PC belongs to, when ranges and ids have been used again.

use std::sync::OnceLock;

use wavesym_ranges::{IntervalIndex, IntervalMap};

use super::Record;
use crate::{ObjectId, ResolveError, RuntimeAddress, TranslateError};

/// Records in the order of their load times, and indexes of their positions.
#[derive(Debug)]
pub(super) struct Timeline {
    pub(super) records: Vec<Record>,
    /// Sorted, so each id's loads are in the order of their times.
    by_id: Vec<(ObjectId, usize)>,
    /// The first and the last record to hold each address. If they are the same, no time is needed.
    first: IntervalIndex<usize>,
    last: IntervalIndex<usize>,
    epochs: OnceLock<Vec<Epoch>>,
}

/// A time in which no range changes hands. Successive maps share all but what changed.
#[derive(Debug, Default)]
struct Epoch {
    start: u64,
    holders: IntervalMap<usize>,
}

impl Timeline {
    pub(super) fn new(mut records: Vec<Record>) -> Self {
        records.sort_by_key(|record| record.loaded_at);
        let mut by_id: Vec<_> = records.iter().map(|record| record.load.id()).zip(0..).collect();
        by_id.sort_unstable();
        let ranges = records.iter().enumerate().map(|(n, record)| (record.load.range(), n));
        let (first, last) = (ranges.clone().rev().collect(), ranges.collect());
        Self { records, by_id, first, last, epochs: OnceLock::new() }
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
            let (first_id, last_id) = (first.load.id(), last.load.id());
            let error = ResolveError::AddressReused { address, first: first_id, last: last_id };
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

    fn latest_holder(&self, address: RuntimeAddress, time: u64) -> Option<&Record> {
        let epochs = self.epochs.get_or_init(|| self.build_epochs());
        let epoch = epochs[..epochs.partition_point(|epoch| epoch.start <= time)].last()?;
        epoch.holders.find(address.0).map(|holder| &self.records[holder.value])
    }

    fn build_epochs(&self) -> Vec<Epoch> {
        let (mut epochs, mut current) = (Vec::new(), Epoch::default());
        for (position, record) in self.records.iter().enumerate() {
            if !record.is_live_at(record.loaded_at) {
                continue;
            }
            if current.holders.overlapping(record.load.range()).next().is_some() {
                let next = Epoch { start: record.loaded_at, holders: current.holders.clone() };
                epochs.push(std::mem::replace(&mut current, next));
            }
            current.holders.insert(record.load.range(), position);
        }
        epochs.push(current);
        epochs
    }
}
