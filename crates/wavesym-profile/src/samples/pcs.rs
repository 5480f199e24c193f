//! A plain list of PCs, one a line, which a saved recording explains.

use foldhash::HashMap;
use wavesym::{Load, Recording, ResolveError, Sample, TranslateError};

use super::profile::{Profile, Spot};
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

/// An object and an address in it.
type Place = std::result::Result<(Id, u64), Unresolved>;

/// A list, as far as it has been read.
pub(super) struct List<'a> {
    recording: &'a Recording,
    profile: Profile,
    counts: Map<Place, Tally>,
    /// Why each object that has PCs is not to be had.
    pub(super) unreadable: Set<String>,
}

impl<'a> List<'a> {
    pub(super) fn new(recording: &'a Recording) -> Self {
        let (profile, counts, unreadable) = Default::default();
        Self { recording, profile, counts, unreadable }
    }

    pub(super) fn read(&mut self, text: Text<'_>) -> Result<()> {
        let Self { recording, profile, counts, unreadable } = self;
        // An id may have been loaded twice, so loads are told apart by where they are stored.
        let records: HashMap<*const Load, _> = (0..)
            .zip(recording.records())
            .map(|(n, record)| (record.load() as _, (n, record)))
            .collect();

        let mut lines = Lines::new(text);
        while let Some(line) = lines.next_line()? {
            let Some(line) = content(line) else { continue };
            let Some(Sample { pc, time }) = parse(line) else {
                let found = String::from_utf8_lossy(line).into_owned();
                return Err(lines.error(format!(
                    "\"{found:.60}\" is not a PC; write ADDRESS or ID:OFFSET, one a line"
                )));
            };
            let place = recording.resolve(pc, time).map_err(|error| why(&error, unreadable));
            let place = place.and_then(|resolved| {
                let site = resolved.gpu().ok_or(Unresolved::UnknownObject)?;
                let (number, record) = records[&std::ptr::from_ref(resolved.load())];
                let (object, loaded) = profile.object(number);
                if loaded.recorded.is_none() {
                    loaded.recorded = record.module().ok().cloned();
                    loaded.wanted.id = Some(record.load().id().0);
                    loaded.wanted.uri = Some(record.uri().to_owned()).filter(|uri| !uri.is_empty());
                }
                Ok((object, site.address().0))
            });
            counts.entry(place).or_default().add_samples(1, None, None);
        }
        Ok(())
    }

    pub(super) fn into_profile(self) -> Profile {
        let spot = |(place, tally): (Place, Tally)| match place {
            Ok((object, address)) => {
                Spot { object: Some(object), address, tally, ..Spot::default() }
            }
            Err(problem) => Spot { problem: Some(problem), tally, ..Spot::default() },
        };
        Profile { spots: self.counts.into_iter().map(spot).collect(), ..self.profile }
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
