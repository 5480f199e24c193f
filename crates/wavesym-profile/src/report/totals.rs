//! A report's sites, summed in each of the ways that it can be asked for.

use std::cmp::Ordering;

use super::site::compare;
use super::tally::add;
use super::{Activity, Function, Listing, Report, Site, Tally, Unresolved};
use crate::intern::{Id, Map};

/// What to total by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// The kernel that was running.
    Kernel,
    /// The innermost function, inlined or not.
    Function,
    /// The innermost source line.
    Line,
    /// The instruction.
    Instruction,
    /// The instruction's class.
    Class,
    /// Whether the wave issued, and if not, why.
    Stall,
}

impl By {
    /// Every way to total.
    pub const ALL: [Self; 6] =
        [Self::Kernel, Self::Function, Self::Line, Self::Instruction, Self::Class, Self::Stall];

    /// The name in lower case, such as `line`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Function => "function",
            Self::Line => "line",
            Self::Instruction => "instruction",
            Self::Class => "class",
            Self::Stall => "stall",
        }
    }
}

/// Which weight totals are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rank {
    /// A total's own weight.
    #[default]
    Own,
    /// Its weight with all that was inlined into it. Lines that only hold calls are listed too.
    Inclusive,
}

/// What a row of totals is about.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'r> {
    /// A kernel or another function.
    Function(Function<'r>),
    /// A file and a line in it, which is 0 where the compiler gave none.
    Line(&'r str, u32),
    /// An instruction.
    Instruction(Site<'r>),
    /// The name of a class of instructions.
    Class(&'r str),
    /// That waves issued their instruction, or one reason why they stalled.
    Activity(Activity),
    /// The samples whose kernel, function, line or class is unknown, and the reason.
    Unresolved(Unresolved),
}

impl Subject<'_> {
    /// Orders equal weights by content, so that the order of the inputs does not show.
    fn order(&self, other: &Self) -> Ordering {
        let unresolved = |subject: &Self| match subject {
            Self::Unresolved(reason) => Some(*reason),
            _ => None,
        };
        match (self, other) {
            (Self::Function(a), Self::Function(b)) => a.cmp(b),
            (Self::Line(a, m), Self::Line(b, n)) => compare(a, b).then(m.cmp(n)),
            (Self::Instruction(a), Self::Instruction(b)) => (a.address().cmp(&b.address()))
                .then_with(|| (a.function(), a.text()).cmp(&(b.function(), b.text())))
                .then_with(|| a.frames().cmp(b.frames())),
            (Self::Class(a), Self::Class(b)) => a.cmp(b),
            (Self::Activity(a), Self::Activity(b)) => a.cmp(b),
            _ => unresolved(self).cmp(&unresolved(other)),
        }
    }
}

/// One row of totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Total<'r> {
    /// The kernel, function, line or instruction that the row is about.
    pub subject: Subject<'r>,
    /// Its own samples. These add up to [`Report::total`] over all rows.
    pub own: Tally,
    /// Its own weight, and that of the code inlined into a function or at a line.
    pub inclusive: u64,
    /// Whether any of it [is inferred](Site::is_inferred), or for a function or an instruction,
    /// [its function](Site::is_function_inferred).
    pub inferred: bool,
}

/// The largest totals of one kind, and the sum of the others.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Top<'r> {
    /// The largest, and after them any that are [unresolved](Subject::Unresolved).
    pub rows: Vec<Total<'r>>,
    /// How many others there are.
    pub more: usize,
    /// Their own samples.
    pub rest: Tally,
}

impl Top<'_> {
    fn keep_largest(&mut self, rank: Rank, count: usize) {
        let weights = |total: &Total<'_>| match rank {
            Rank::Own => (total.own.weight(), total.inclusive),
            Rank::Inclusive => (total.inclusive, total.own.weight()),
        };
        self.rows.sort_unstable_by(|a, b| {
            weights(b).cmp(&weights(a)).then_with(|| a.subject.order(&b.subject))
        });
        let is_resolved = |row: &mut Total<'_>| !matches!(row.subject, Subject::Unresolved(_));
        for row in self.rows.extract_if(count.min(self.rows.len()).., is_resolved) {
            self.more += 1;
            self.rest += &row.own;
        }
    }
}

/// A [`Subject`] that is cheap to hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Function(Id),
    Line(Id, u32),
    Class(Id),
    Activity(Activity),
    Unresolved(Unresolved),
}

/// The totals of one kind, while sites are being added.
struct Sums<'r> {
    report: &'r Report,
    by: By,
    /// Each total has the number of the last site that added to it, so that a recursive stack
    /// counts once.
    totals: Map<Key, (Total<'r>, usize)>,
    site_number: usize,
}

impl<'r> Sums<'r> {
    /// Adds a site to its own key, and to the keys of those that it was inlined into.
    fn add(
        &mut self,
        site: Site<'r>,
        tally: &Tally,
        own: Key,
        outer: impl IntoIterator<Item = Key>,
    ) {
        self.site_number += 1;
        for key in std::iter::once(own).chain(outer) {
            let tables = &self.report.tables;
            let (total, site_number) = self.totals.entry(key).or_insert_with(|| {
                let subject = match key {
                    Key::Function(id) => Subject::Function(tables.function(id)),
                    Key::Line(file, line) => Subject::Line(&tables.strings[file], line),
                    Key::Class(id) => Subject::Class(&tables.strings[id]),
                    Key::Activity(activity) => Subject::Activity(activity),
                    Key::Unresolved(reason) => Subject::Unresolved(reason),
                };
                (Total { subject, own: Tally::default(), inclusive: 0, inferred: false }, 0)
            });
            if std::mem::replace(site_number, self.site_number) != self.site_number {
                add(&mut total.inclusive, tally.weight());
                total.inferred |= match self.by {
                    By::Function => site.is_function_inferred(),
                    _ => site.is_inferred(),
                };
                if key == own {
                    total.own += tally;
                }
            }
        }
    }

    fn add_site(&mut self, site: Site<'r>, tally: &Tally) {
        let or = |key: Option<Key>, why| key.unwrap_or(Key::Unresolved(site.unresolved(why)));
        match self.by {
            By::Kernel => {
                self.add(
                    site,
                    tally,
                    or(site.place.kernel.map(Key::Function), Unresolved::NoSymbol),
                    [],
                );
            }
            By::Function => {
                let mut functions = site.function_ids().map(Key::Function);
                self.add(site, tally, or(functions.next(), Unresolved::NoSymbol), functions);
            }
            By::Line => {
                let mut lines = site.calls().map(|call| Some(Key::Line(call.file?, call.line)));
                let own = lines.next().flatten().unwrap_or(Key::Unresolved(no_line(site)));
                self.add(site, tally, own, lines.flatten());
            }
            // Known instructions have rows of their own, and never come here.
            By::Class | By::Instruction => {
                let class = or(site.place.class.map(Key::Class), Unresolved::Undecoded);
                self.add(site, tally, class, []);
            }
            By::Stall => {
                let known = Activity::all().map(|activity| (Some(activity), tally.count(activity)));
                let unknown = (None, tally.weight().saturating_sub(tally.stochastic()));
                for (activity, count) in known.chain([unknown]).filter(|&(_, count)| count > 0) {
                    let mut part = Tally::default();
                    part.add_samples(count, None, activity);
                    let unknown = Key::Unresolved(Unresolved::NotStochastic);
                    self.add(site, &part, activity.map_or(unknown, Key::Activity), []);
                }
            }
        }
    }
}

/// Why a site has no line. A missing kernel trace is not the reason, since it has no lines.
fn no_line(site: Site<'_>) -> Unresolved {
    match site.unresolved(Unresolved::NoLine) {
        Unresolved::UnknownDispatch => Unresolved::NoLine,
        reason => reason,
    }
}

impl Report {
    /// The totals of one kind, largest first. Samples that have nothing of the kind get a row for
    /// each reason, so the rows' own weights always add up to [`total`](Self::total).
    pub fn totals(&self, by: By, rank: Rank) -> Vec<Total<'_>> {
        self.top(by, rank, usize::MAX).rows
    }

    /// The first `count` of [`totals`](Self::totals), without the memory that all would take.
    pub fn top(&self, by: By, rank: Rank, count: usize) -> Top<'_> {
        let mut sums = Sums { report: self, by, totals: Map::default(), site_number: 0 };
        let mut top = Top::default();
        let has_own_row = |site: Site<'_>| by == By::Instruction && site.is_instruction();
        for (site, tally) in self.sampled_sites().filter(|(site, _)| !has_own_row(*site)) {
            sums.add_site(site, tally);
        }
        // Rows are dropped in batches, so that sorting them costs little and few are held.
        let room = count.saturating_mul(2).saturating_add(16);
        let listings =
            self.listings_of(self.sampled_sites().filter(|(site, _)| has_own_row(*site)));
        for (site, own, inferred) in listings.iter().flat_map(Listing::instructions) {
            let subject = Subject::Instruction(site);
            top.rows.push(Total { subject, inclusive: own.weight(), own, inferred });
            if top.rows.len() == room {
                top.keep_largest(rank, count);
            }
        }
        top.rows.extend(sums.totals.into_values().map(|(total, _)| total));

        if (by, rank) == (By::Line, Rank::Own) {
            top.rows.retain(|total| total.own.weight() > 0);
        }
        top.keep_largest(rank, count);
        top
    }
}
