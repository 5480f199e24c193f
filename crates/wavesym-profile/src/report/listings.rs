//! A report's instructions, each once, in the order of their addresses.

use std::cmp::Reverse;

use super::{CodePlace, Function, Report, Site, Tally};
use crate::intern::{Id, Map};

/// The instructions of one function, in the order of their addresses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing<'r> {
    /// The function, if it is known.
    pub function: Option<Function<'r>>,
    /// The sum of its instructions.
    pub total: Tally,
    /// Whether the function of any of them [is inferred](Site::is_function_inferred).
    pub inferred: bool,
    /// Each instruction once, with its samples from every kernel that ran it.
    pub instructions: Vec<(Site<'r>, Tally)>,
}

impl Report {
    /// The instructions of each function that has samples, hottest function first.
    ///
    /// Those without samples are there if [`Options::unsampled`](crate::Options::unsampled) was
    /// set, or if the profile lists them.
    pub fn listings(&self) -> Vec<Listing<'_>> {
        let mut listings = Map::default();
        self.for_each_instruction(
            |_| true,
            |site, tally, inferred| {
                let listing = listings
                    .entry((site.place.object, site.place.function))
                    .or_insert_with(|| Listing {
                        function: site.function(),
                        total: Tally::default(),
                        inferred: false,
                        instructions: Vec::new(),
                    });
                listing.total += &tally;
                listing.inferred |= inferred;
                listing.instructions.push((site, tally));
            },
        );
        let mut listings: Vec<_> =
            listings.into_values().filter(|listing| listing.total.weight() > 0).collect();
        listings.sort_by_key(|listing| (Reverse(listing.total.weight()), listing.function));
        listings
    }

    /// Sums the sites that are one instruction, in the order of object, function and address.
    /// Of those that `keep` accepts, it hands on the first, their sum and whether any is inferred.
    pub(super) fn for_each_instruction<'r>(
        &'r self,
        keep: impl Fn(&Tally) -> bool,
        mut each: impl FnMut(Site<'r>, Tally, bool),
    ) {
        let tables = &self.tables;
        let site = |id: &Id| Site { tables, place: tables.place(*id) };
        let tally = |id: &Id| &tables.sites[id.index()];
        let ids = (0..tables.sites.len()).map(Id::new);
        let mut ids = Vec::from_iter(ids.filter(|id| is_listed(site(id)) && keep(tally(id))));
        // They were added in a few sorted runs, which a stable sort merges.
        ids.sort_by_key(|id| site(id).place);

        let instruction = |id: &Id| CodePlace {
            kernel: None,
            inferred: false,
            function_inferred: false,
            ..*site(id).place
        };
        for same in ids.chunk_by(|a, b| instruction(a) == instruction(b)) {
            let mut sum = Tally::default();
            same.iter().for_each(|id| sum += tally(id));
            each(site(&same[0]), sum, same.iter().any(|id| site(id).is_function_inferred()));
        }
    }
}

pub(super) fn is_listed(site: Site<'_>) -> bool {
    site.place.address.is_some() || site.place.text.is_some()
}
