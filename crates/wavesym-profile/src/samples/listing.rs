//! Listings with a row for each instruction: a thread trace's stats CSV, and the `code.json` of
//! ROCprof Compute Viewer, which has either a thread trace's cycles or PC samples.

use wavesym::ElfAddress;
use wavesym::find::KnownFunction;

use super::profile::{Profile, RawSite};
use crate::read::{Result, Text, csv, json};
use crate::report::{Activity, Stall, Tally, Traced, Unit};
use crate::spelling::kernel_name;
use crate::viewer::NOT_STOCHASTIC;

/// The key of `code.json`'s rows.
pub(super) const KEY: &str = "code";
pub(super) const COLUMNS: &[&str] = &["CodeObj", "Vaddr", "Instruction", "Latency"];

#[derive(Default)]
struct ListedInstruction {
    text: String,
    source: String,
    object: u64,
    address: u64,
    latency: u64,
    traced: Traced,
    issued: u64,
    stalled: u64,
    /// How many of `issued` do not record whether they issued, but have no column of their own.
    not_stochastic: u64,
    reasons: [u64; Stall::ALL.len() - 1],
}

/// The rows that have been read. Only all of them together tell what the listing counts.
#[derive(Default)]
pub(super) struct ListingReader {
    /// The rows, with their counts of samples.
    profile: Profile,
    /// The index and the counts of each row that has a trace's counts.
    traced: Vec<(usize, Tally)>,
}

impl ListingReader {
    pub(super) fn read_csv(&mut self, text: Text<'_>) -> Result<()> {
        let mut csv = csv::Reader::new(text, COLUMNS)?;
        let (object, address) = (csv.required("CodeObj")?, csv.required("Vaddr")?);
        let (text, latency) = (csv.required("Instruction")?, csv.required("Latency")?);
        let [hits, stall, idle, source] =
            ["Hitcount", "Stall", "Idle", "Source"].map(|name| csv.column(name));
        while csv.next_row()? {
            let count = |column: Option<usize>| column.map_or(Ok(0), |column| csv.number(column));
            self.add(&ListedInstruction {
                text: csv.text(text).into(),
                source: source.map(|column| csv.text(column).into()).unwrap_or_default(),
                object: csv.number(object)?,
                address: csv.number(address)?,
                latency: csv.number(latency)?,
                traced: Traced { hits: count(hits)?, stall: count(stall)?, idle: count(idle)? },
                ..ListedInstruction::default()
            });
        }
        Ok(())
    }

    pub(super) fn read_json(&mut self, json: &mut json::Reader<'_>) -> Result<()> {
        json.array(|json| {
            let mut row = ListedInstruction::default();
            let mut column = 0;
            json.array(|json| {
                match column {
                    0 => row.text = json.string()?,
                    3 => row.source = json.scalar()?.str().unwrap_or_default().into(),
                    4 => row.object = json.u64()?,
                    5 => row.address = json.u64()?,
                    6 => row.traced.hits = json.u64()?,
                    7 => row.latency = json.u64()?,
                    8 => row.traced.stall = json.u64()?,
                    9 => row.traced.idle = json.u64()?,
                    10 => row.issued = json.u64()?,
                    11 => row.stalled = json.u64()?,
                    12 if json.peek()? == b'[' => {
                        let mut reasons = row.reasons.iter_mut();
                        json.array(|json| {
                            *reasons.next().unwrap_or(&mut 0) = json.u64()?;
                            Ok(())
                        })?;
                    }
                    13 if json.peek()? == b'{' => json.object(|json, key| match key {
                        NOT_STOCHASTIC => {
                            json.u64().map(|not_stochastic| row.not_stochastic = not_stochastic)
                        }
                        _ => json.skip(),
                    })?,
                    _ => json.skip()?,
                }
                column += 1;
                Ok(())
            })?;
            if column < 8 {
                return Err(json.expected("a row of code.json, with a latency in its eighth place"));
            }
            self.add(&row);
            Ok(())
        })
    }

    fn add(&mut self, row: &ListedInstruction) {
        let (object, loaded) = self.profile.object(row.object);
        loaded.is_from_listing = true;
        if let Some(label) = row.text.strip_prefix(';') {
            let symbol = kernel_name(label.trim()).into();
            let address = ElfAddress(row.address);
            return loaded
                .wanted
                .known_functions
                .push(KnownFunction { symbol, address: Some(address) });
        }
        let Profile { strings, raw_sites, .. } = &mut self.profile;
        let traced = Tally::of_trace(row.latency, row.traced);
        self.traced.extend((traced != Tally::default()).then_some((raw_sites.len(), traced)));
        raw_sites.push(RawSite {
            object: Some(object),
            address: row.address,
            text: strings.add_known(row.text.trim()),
            source: strings.add_known(row.source.trim()),
            tally: row.samples(),
            ..RawSite::default()
        });
    }

    pub(super) fn into_profile(self) -> Profile {
        let Self { mut profile, traced } = self;
        if traced.iter().any(|(_, tally)| tally.weight() > 0) {
            profile.unit = Unit::Cycles;
            profile.raw_sites.iter_mut().for_each(|raw| raw.tally = Tally::default());
            traced.into_iter().for_each(|(index, tally)| profile.raw_sites[index].tally = tally);
        }
        profile
    }
}

impl ListedInstruction {
    /// Stalled samples that no reason accounts for may be those of host-trap sampling.
    fn samples(&self) -> Tally {
        let mut tally = Tally::default();
        let not_stochastic = self.not_stochastic.min(self.issued);
        tally.add_samples(not_stochastic, None, None);
        tally.add_samples(self.issued - not_stochastic, None, Some(Activity::Issued));
        let mut left = self.stalled;
        for (stall, count) in Stall::ALL.into_iter().zip(self.reasons) {
            tally.add_samples(count.min(left), None, Some(Activity::Stalled(stall)));
            left = left.saturating_sub(count);
        }
        tally.add_samples(left, None, None);
        tally
    }
}
