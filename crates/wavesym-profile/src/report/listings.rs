//! A report as listings: the lines of each sampled function, with their counts.

use std::cmp::Reverse;

use wavesym::isa::{Class, Summary};
use wavesym::listing::{Content, Line, Outline, Printer};
use wavesym::{ElfAddress, Processor};

use super::{CodePlace, Function, Report, Site, Tally};
use crate::spelling;

/// The instructions of one function, in the order of their addresses.
#[derive(Clone, Debug)]
pub struct Listing<'r> {
    /// The function, if it is known.
    pub function: Option<Function<'r>>,
    /// The sum of its instructions.
    pub total: Tally,
    /// Whether the function of any of them [is inferred](Site::is_function_inferred).
    pub inferred: bool,
    /// An instruction is here once for each kernel that ran it. There is at least one.
    pub(crate) sites: Vec<(Site<'r>, &'r Tally)>,
}

/// One instruction of a [`Listing`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CountedLine<'r> {
    /// The instruction with its label and branch. It is missing if the profile has no addresses.
    pub line: Option<Line<'r>>,
    /// Its text, inline stack and object.
    pub site: Site<'r>,
    /// Its samples from every kernel that ran it.
    pub tally: Tally,
}

impl<'r> Listing<'r> {
    /// Each instruction once.
    pub fn lines(&self) -> impl Iterator<Item = CountedLine<'r>> {
        self.instructions().map(|(site, tally, _)| CountedLine { line: site.line(), site, tally })
    }

    /// A printer for the [lines](Self::lines), which names the functions that they call.
    pub fn printer(&self) -> Printer<'r> {
        let (last, _) = self.sites[self.sites.len() - 1];
        Printer::new(last.address().unwrap_or(ElfAddress(0)), move |address| {
            let &id = last.tables.callees.get(&(last.place.object?, address.0))?;
            Some(last.tables.function(id).name)
        })
    }

    /// The first site of each instruction, the sum of its sites, and whether any is inferred.
    pub(super) fn instructions(&self) -> impl Iterator<Item = (Site<'r>, Tally, bool)> {
        let instruction = |site: Site<'_>| CodePlace {
            kernel: None,
            inferred: false,
            function_inferred: false,
            ..*site.place
        };
        self.sites.chunk_by(move |a, b| instruction(a.0) == instruction(b.0)).map(|same| {
            let (tally, inferred) = sum(same);
            (same[0].0, tally, inferred)
        })
    }
}

impl Report {
    /// The listing of each function that has samples, hottest function first.
    ///
    /// Instructions without samples are there if [`Options::unsampled`](crate::Options::unsampled)
    /// was set, or if the profile lists them. Only such whole functions have labels and loops.
    pub fn listings(&self) -> Vec<Listing<'_>> {
        self.listings_of(self.sites().filter(|(site, _)| site.is_instruction()))
    }

    /// The same for some of the report's sites.
    pub(crate) fn listings_of<'r>(
        &self,
        sites: impl Iterator<Item = (Site<'r>, &'r Tally)>,
    ) -> Vec<Listing<'r>> {
        let mut sites = Vec::from_iter(sites);
        // They were added in a few sorted runs, which a stable sort merges.
        sites.sort_by_key(|(site, _)| site.place);
        let functions = sites.chunk_by(|a, b| a.0.place.listing() == b.0.place.listing());
        let listings = functions.map(|sites| {
            let (total, inferred) = sum(sites);
            Listing { function: sites[0].0.function(), total, inferred, sites: sites.into() }
        });
        let mut listings = Vec::from_iter(listings.filter(|listing| listing.total.weight() > 0));
        listings.sort_by_key(|listing| (Reverse(listing.total.weight()), listing.function));
        listings
    }
}

impl<'r> Site<'r> {
    /// The site as a line of its function's listing, if it has an address.
    pub(crate) fn line(self) -> Option<Line<'r>> {
        static NO_OUTLINE: Outline = Outline::EMPTY;
        let address = self.address()?;
        let text = self.text().unwrap_or_default();
        if let Some(outline) = self.tables.outlines.get(&self.place.listing()) {
            return Some(outline.line(address, Content::Text(text)));
        }
        let mut line = NO_OUTLINE.line(address, Content::Text(text));
        // A listing that was made from a CSV file has zeros for addresses.
        if address.0 > 0
            && let Some(summary) = control_flow(text)
        {
            line.branch = summary.target(address.0).map(|target| ElfAddress(target).into());
        }
        Some(line)
    }

    /// Whether it is a known instruction, and not a sum of samples that have none.
    pub(super) fn is_instruction(self) -> bool {
        self.place.address.is_some() || self.place.text.is_some()
    }
}

/// Where an instruction sends its wave, or nothing if it only runs on. A listing does not name its
/// GPU, but a branch means the same on every processor that has it.
pub(crate) fn control_flow(text: &str) -> Option<Summary> {
    if !matches!(spelling::class(text), Some(Class::Branch | Class::End)) {
        return None;
    }
    Processor::all().find_map(|processor| Summary::from_text(processor, text))
}

/// The sum of some sites, and whether the function of any of them is inferred.
fn sum(sites: &[(Site<'_>, &Tally)]) -> (Tally, bool) {
    let mut total = Tally::default();
    sites.iter().for_each(|(_, tally)| total += tally);
    (total, sites.iter().any(|(site, _)| site.is_function_inferred()))
}
