//! A plain list of PCs, one a line, which a saved recording explains.

use wavesym::{ObjectId, Recording, ResolveError, RuntimeAddress, Sample, TranslateError};

use super::profile::{Profile, RawSite};
use crate::intern::{Id, Map, Set};
use crate::read::{Lines, Result, Text};
use crate::report::{Tally, Unresolved};

/// Whether a file that starts with `head` is such a list.
pub(super) fn is_list(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte)).filter_map(content);
    lines.next().is_some_and(|line| parse(line).is_some())
}

/// A line without its comment and white space, unless that is all there is.
fn content(line: &[u8]) -> Option<&[u8]> {
    let line = line.split(|&byte| byte == b'#').next()?.trim_ascii();
    (!line.is_empty()).then_some(line)
}

fn parse(line: &[u8]) -> Option<Sample> {
    str::from_utf8(line).ok()?.parse().ok()
}

/// A list, as far as it has been read.
pub(super) struct PcList<'a> {
    recording: &'a Recording,
    profile: Profile,
    /// The id, base and time of each load that has PCs. An id alone may have been used twice.
    loads: Set<(ObjectId, RuntimeAddress, u64)>,
    /// The samples at each object and ELF address.
    counts: Map<std::result::Result<(Id, u64), Unresolved>, Tally>,
    /// A message for each object that has PCs and cannot be read.
    pub(super) unreadable: Set<String>,
}

impl<'a> PcList<'a> {
    pub(super) fn new(recording: &'a Recording) -> Self {
        let (profile, loads, counts, unreadable) = Default::default();
        Self { recording, profile, loads, counts, unreadable }
    }

    pub(super) fn read(&mut self, text: Text<'_>) -> Result<()> {
        let mut lines = Lines::new(text);
        while let Some(line) = lines.next_line()? {
            let Some(line) = content(line) else { continue };
            let Some(sample) = parse(line) else {
                let found = String::from_utf8_lossy(line).into_owned();
                return Err(lines.error(format!(
                    "\"{found:.60}\" is not a PC; write ADDRESS or ID:OFFSET, one a line"
                )));
            };
            let place = self.locate(sample).map_err(|error| why(&error, &mut self.unreadable));
            self.counts.entry(place).or_default().add_samples(1, None, None);
        }
        Ok(())
    }

    /// The sample's object, which is added to the profile if it is new, and its ELF address.
    fn locate(&mut self, sample: Sample) -> std::result::Result<(Id, u64), ResolveError> {
        let (record, address) = self.recording.record_at(sample.pc, sample.time)?;
        let module = record.module()?;
        let load = record.load();
        let address = load.elf_address(address);
        module.lookup(address).map_err(|cause| ResolveError::NotCode { id: load.id(), cause })?;
        let (number, is_new) = self.loads.insert_full((load.id(), load.base(), record.loaded_at()));
        let (object, loaded) = self.profile.object(number as u64);
        if is_new {
            loaded.recorded = Some(module.clone());
            loaded.wanted.id = Some(load.id().0);
            loaded.wanted.uri = Some(record.uri().to_owned()).filter(|uri| !uri.is_empty());
        }
        Ok((object, address.0))
    }

    pub(super) fn into_profile(self) -> Profile {
        let raw_sites = self.counts.into_iter().map(|(place, tally)| match place {
            Ok((object, address)) => {
                RawSite { object: Some(object), address, tally, ..RawSite::default() }
            }
            Err(problem) => RawSite::unresolved(problem, tally),
        });
        Profile { raw_sites: raw_sites.collect(), ..self.profile }
    }
}

fn why(error: &ResolveError, unreadable: &mut Set<String>) -> Unresolved {
    match error {
        ResolveError::Translate(TranslateError::PastEnd { .. }) | ResolveError::NotCode { .. } => {
            Unresolved::OutsideCode
        }
        ResolveError::AddressReused { .. } | ResolveError::IdReused(_) => Unresolved::Reused,
        ResolveError::NotCopied { .. } | ResolveError::Unreadable { .. } => {
            unreadable.insert(error.to_string());
            Unresolved::ObjectMissing
        }
        _ => Unresolved::UnknownObject,
    }
}
