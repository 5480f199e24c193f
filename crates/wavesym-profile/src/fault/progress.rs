//! How far a dump has come, to tell one that was cut off.

use super::line::Line;

#[derive(Default)]
pub(super) struct DumpProgress {
    waves: u64,
    listings: u64,
    last: Last,
}

#[derive(Clone, Copy, Default)]
enum Last {
    #[default]
    BetweenWaves,
    Wave(u64),
    Listing,
}

impl DumpProgress {
    pub(super) fn note(&mut self, line: &Line<'_>) {
        match *line {
            Line::Wave { pc, .. } => (self.waves, self.last) = (self.waves + 1, Last::Wave(pc)),
            Line::Listing { .. } => self.last = Last::Listing,
            Line::End => (self.listings, self.last) = (self.listings + 1, Last::BetweenWaves),
            _ => {}
        }
    }

    /// Whether both a wave and a whole listing have been seen.
    pub(super) fn has_dumps(&self) -> bool {
        self.waves > 0 && self.listings > 0
    }

    /// A wave outside any object has no listing, and people shorten logs, so a wave without one
    /// proves a cut only if every other wave had its own.
    pub(super) fn is_cut_off(
        &self,
        ends_whole: bool,
        expects_listing: impl Fn(u64) -> bool,
    ) -> bool {
        match self.last {
            Last::BetweenWaves => false,
            Last::Listing => true,
            Last::Wave(pc) => {
                !ends_whole
                    || (self.waves > 2 && self.waves == self.listings + 1 && expects_listing(pc))
            }
        }
    }
}
