//! rocprofv3's PC-sampling CSV, and the kernel trace that names its kernels.
//!
//! A row has no PC, only the profiler's text and source for it, so that is what is counted.

use foldhash::HashMap;

use super::profile::{Profile, RawSite};
use crate::intern::{Id, Map};
use crate::read::csv::Reader;
use crate::read::{Result, Text};
use crate::report::{Activity, Stall, Tally, Unresolved};
use crate::spelling::kernel_name;

pub(super) const SAMPLE_COLUMNS: &[&str] = &["Dispatch_Id", "Instruction"];
pub(super) const KERNEL_COLUMNS: &[&str] = &["Dispatch_Id", "Kernel_Name"];
/// How the comment of a sample in no code object starts.
const NO_OBJECT: &str = "Unrecognized code object id";

/// One process's CSV files, as far as they have been read.
#[derive(Default)]
pub(super) struct SampleTable {
    profile: Profile,
    kernels: HashMap<u64, Id>,
    /// By kernel, text and source; or under `None` for samples in no code object.
    counts: Map<Option<[Option<Id>; 3]>, Tally>,
    masks: Masks,
}

impl SampleTable {
    pub(super) fn read_kernels(&mut self, text: Text<'_>) -> Result<()> {
        let mut csv = Reader::new(text, KERNEL_COLUMNS)?;
        let (dispatch, name) = (csv.required("Dispatch_Id")?, csv.required("Kernel_Name")?);
        while csv.next_row()? {
            let name = self.profile.strings.add_known(kernel_name(&csv.text(name)));
            self.kernels.extend(Some(csv.number(dispatch)?).zip(name));
        }
        Ok(())
    }

    pub(super) fn read_samples(&mut self, text: Text<'_>) -> Result<()> {
        let mut csv = Reader::new(text, SAMPLE_COLUMNS)?;
        let (dispatch, instruction) = (csv.required("Dispatch_Id")?, csv.required("Instruction")?);
        let [comment, mask, issued, reason] =
            ["Instruction_Comment", "Exec_Mask", "Wave_Issued_Instruction", "Stall_Reason"]
                .map(|name| csv.column(name));

        while csv.next_row()? {
            let kernel = self.kernels.get(&csv.number(dispatch)?).copied();
            let activity = issued.map(|issued| activity(&csv, issued, reason)).transpose()?;
            let lanes = mask.and_then(|mask| self.masks.lanes(&csv, mask));
            let comment = comment.map(|column| csv.text(column)).unwrap_or_default();
            let mut add = |text: &str| self.profile.strings.add_known(text);
            let in_object = !comment.starts_with(NO_OBJECT);
            let key = in_object.then(|| [kernel, add(&csv.text(instruction)), add(&comment)]);
            self.counts.entry(key).or_default().add_samples(1, lanes, activity.flatten());
        }
        Ok(())
    }

    pub(super) fn into_profile(mut self) -> Profile {
        let raw = |(key, tally): (Option<[Option<Id>; 3]>, Tally)| {
            let [kernel, text, source] = key.unwrap_or_default();
            let problem = match key {
                None => Some(Unresolved::UnknownObject),
                Some(_) => kernel.is_none().then_some(Unresolved::UnknownDispatch),
            };
            RawSite { kernel, text, source, problem, tally, ..RawSite::default() }
        };
        self.profile.rounded = self.masks.are_rounded();
        self.profile.raw_sites = self.counts.into_iter().map(raw).collect();
        self.profile
    }
}

/// What a file's execution masks show of whether it has been through a spreadsheet. That keeps 15
/// digits of every mask, and writes `1.84467E+19` or pads with zeros.
#[derive(Default)]
struct Masks {
    /// Some mask is no 64-bit number, or is all lanes after rounding.
    has_lost_digits: bool,
    /// Some mask has only zeros, four or more, after its 15th digit. An exact one may too.
    has_padded: bool,
    /// Some mask has more than 15 significant digits, which no spreadsheet leaves.
    has_exact: bool,
}

impl Masks {
    fn lanes(&mut self, csv: &Reader<'_>, column: usize) -> Option<u32> {
        const ALL_LANES_ROUNDED: u64 = u64::MAX / 100_000 * 100_000;
        let mask = csv.try_number(column);
        match mask {
            None => self.has_lost_digits |= !csv.text(column).is_empty(),
            Some(ALL_LANES_ROUNDED) => self.has_lost_digits = true,
            Some(mask) if !self.has_exact && mask >= 10u64.pow(15) => {
                self.has_exact = !mask.is_multiple_of(10u64.pow(mask.ilog10() - 14));
                self.has_padded |= !self.has_exact && mask >= 10u64.pow(18);
            }
            Some(_) => {}
        }
        mask.map(u64::count_ones)
    }

    fn are_rounded(&self) -> bool {
        self.has_lost_digits || self.has_padded && !self.has_exact
    }
}

/// A wave that issued has a stall reason too, which means nothing.
fn activity(csv: &Reader<'_>, issued: usize, reason: Option<usize>) -> Result<Option<Activity>> {
    let is = |word: &str| csv.text(issued).eq_ignore_ascii_case(word);
    let word = || ["false", "true"].into_iter().position(is).map(|value| value as u64);
    match csv.try_number(issued).or_else(word) {
        Some(1) => Ok(Some(Activity::Issued)),
        Some(0) => {
            let stall =
                reason.map_or(Stall::Unknown, |reason| Stall::parse(csv.text(reason).as_bytes()));
            Ok(Some(Activity::Stalled(stall)))
        }
        _ if is("") => Ok(None),
        _ => Err(csv.bad_cell(issued, "0 or 1")),
    }
}
