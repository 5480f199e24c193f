//! Counts samples as they stream past, by PC and by the kernel of their dispatch.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use foldhash::HashMap;
use tempfile::SpooledTempFile;

use crate::intern::{Id, Map, Set};
use crate::read::Result;
use crate::read::json::{Reader, Record};
use crate::report::{Activity, Stall, Tally};

/// How many bytes of waiting samples are kept in memory before they move to a temporary file.
const WAITING_IN_MEMORY: usize = 16 << 20;

const FIELDS: [&str; 7] = [
    "record.pc.code_object_id",
    "record.pc.code_object_offset",
    "record.dispatch_id",
    "inst_index",
    "record.exec_mask",
    "record.wave_issued",
    "record.snapshot.stall_reason",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SampleKey {
    pub(super) object: u64,
    /// The offset from the object's load base.
    pub(super) offset: u64,
    /// An index into the ids of the kernels that were dispatched.
    pub(super) kernel: Option<Id>,
}

#[derive(Default)]
pub(super) struct Count {
    /// The index of the profiler's own text and source for the instruction.
    pub(super) decoded: Option<u32>,
    pub(super) tally: Tally,
}

#[derive(Default)]
pub(super) struct Counter {
    /// The kernel of each dispatch, once that table has been reached.
    kernels: Option<HashMap<u64, Id>>,
    dispatched: Set<u64>,
    /// Samples that came before that table. To count them by dispatch instead would take memory
    /// in proportion to the file.
    waiting: Option<(BufWriter<SpooledTempFile>, u64)>,
    /// Whether some execution mask is no 64-bit number.
    pub(super) rounded: bool,
    counts: Map<SampleKey, Count>,
}

impl Counter {
    pub(super) fn read_dispatches(&mut self, json: &mut Reader<'_>) -> Result<()> {
        let kernels = self.kernels.get_or_insert_default();
        json.records(&["dispatch_info.dispatch_id", "dispatch_info.kernel_id"], |dispatch| {
            let kernel = dispatch.u64(1).map(|id| Id::new(self.dispatched.insert_full(id).0));
            kernels.extend(dispatch.u64(0).zip(kernel));
            Ok(())
        })
    }

    pub(super) fn read_samples(&mut self, json: &mut Reader<'_>) -> Result<()> {
        json.records(&FIELDS, |record| {
            let sample = Sample::parse(record).ok_or_else(|| {
                record.expected("a sample with whole numbers for its pc's id and offset")
            })?;
            self.rounded |= sample.lanes.is_none() && record.get(4).is_some();
            if self.kernels.is_some() {
                self.count(sample);
                return Ok(());
            }
            let spool = || (BufWriter::new(SpooledTempFile::new(WAITING_IN_MEMORY)), 0);
            let (file, length) = self.waiting.get_or_insert_with(spool);
            *length += 1;
            Ok(file.write_all(sample.to_bytes().as_flattened()).map_err(spool_error)?)
        })
    }

    #[inline]
    fn count(&mut self, sample: Sample) {
        let key = match sample.object {
            // The offset is then an address that nothing can explain, so one count will do.
            0 => SampleKey { object: 0, offset: 0, kernel: None },
            object => {
                let kernel = self.kernels.as_ref().and_then(|all| all.get(&sample.dispatch));
                SampleKey { object, offset: sample.offset, kernel: kernel.copied() }
            }
        };
        let count = self.counts.entry(key).or_default();
        count.decoded = count.decoded.or(sample.decoded);
        count.tally.add_samples(1, sample.lanes, sample.activity);
    }

    /// The counts, and the ids of the kernels that were dispatched.
    pub(super) fn finish(mut self) -> Result<(Map<SampleKey, Count>, Set<u64>)> {
        self.count_waiting().map_err(spool_error)?;
        Ok((self.counts, self.dispatched))
    }

    fn count_waiting(&mut self) -> io::Result<()> {
        let Some((file, length)) = self.waiting.take() else { return Ok(()) };
        let mut file = BufReader::new(file.into_inner()?);
        file.rewind()?;
        let mut bytes = [[0; 8]; 4];
        for _ in 0..length {
            file.read_exact(bytes.as_flattened_mut())?;
            self.count(Sample::from_bytes(bytes));
        }
        Ok(())
    }
}

fn spool_error(error: io::Error) -> io::Error {
    let advice = "cannot keep its samples in a temporary file; set TMPDIR to a folder with room";
    io::Error::new(error.kind(), format!("{advice}: {error}"))
}

#[derive(Clone, Copy)]
struct Sample {
    object: u64,
    offset: u64,
    dispatch: u64,
    decoded: Option<u32>,
    lanes: Option<u32>,
    activity: Option<Activity>,
}

impl Sample {
    #[inline]
    fn parse(record: &Record<'_>) -> Option<Self> {
        // A wave that issued has a stall reason too, which means nothing.
        let activity = record.get(5).and_then(|issued| match issued.raw() {
            b"1" | b"true" => Some(Activity::Issued),
            b"0" | b"false" => {
                let reason = record.get(6).map(|reason| match reason.raw() {
                    [b'"', name @ .., b'"'] | name => Stall::parse(name),
                });
                Some(Activity::Stalled(reason.unwrap_or(Stall::Unknown)))
            }
            _ => None,
        });
        Some(Self {
            object: record.u64(0)?,
            offset: record.u64(1)?,
            dispatch: record.u64(2).unwrap_or(u64::MAX),
            decoded: record.u64(3).and_then(|index| index.try_into().ok()),
            lanes: record.u64(4).map(u64::count_ones),
            activity,
        })
    }

    /// The small fields share a word, each as one more than its value, or 0 if it has none.
    fn to_bytes(self) -> [[u8; 8]; 4] {
        let activity = self.activity.map(|activity| activity.index() as u32);
        let [decoded, lanes, activity] =
            [self.decoded, self.lanes, activity].map(|n| n.map_or(0, |n| u64::from(n) + 1));
        let small = decoded << 16 | lanes << 8 | activity;
        [self.object, self.offset, self.dispatch, small].map(u64::to_le_bytes)
    }

    fn from_bytes(bytes: [[u8; 8]; 4]) -> Self {
        let [object, offset, dispatch, small] = bytes.map(u64::from_le_bytes);
        let [decoded, lanes, activity] =
            [small >> 16, small >> 8 & 0xff, small & 0xff].map(|n| Some(n.checked_sub(1)? as u32));
        let activity = activity.and_then(|index| Activity::all().nth(index as usize));
        Self { object, offset, dispatch, decoded, lanes, activity }
    }
}
