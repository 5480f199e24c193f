//! The report as the page's `model.js` reads it: rows as arrays, and each string and stack once.

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::Serialize;
use wavesym::kernels::short_symbols;
use wavesym::source::Sources;

use crate::intern::{Address, Map, Set, Strings};
use crate::report::{Activity, Frame, Function, Level, Origin, Place, Report, Site, Tally, Unit};

type Index = usize;
/// A frame's function, file and line, and its caller.
type Call = (Option<Index>, Option<Index>, u32, Option<Index>);
/// A node of the flame graph: its short and its full name, and its parent.
type Node = (Index, Index, Option<Index>);
/// A function's name, its object's, and its instructions by address.
type Listing = (Index, Option<Index>, Vec<Row>);

/// One instruction in one kernel.
#[derive(Serialize)]
struct Row(
    /// Its address, in hex.
    Option<String>,
    /// Its text.
    Option<Index>,
    /// Its innermost call.
    Option<Index>,
    /// Its node, if it has any weight.
    Option<Index>,
    /// Its weight.
    u64,
    /// Pairs of a part's index and that part of the weight.
    Vec<u64>,
    /// A value for each of the facts.
    Vec<Option<f64>>,
    /// What is inferred: 0 for nothing, 1 for its function, 2 for its kernel too.
    u8,
);

#[derive(Default, Serialize)]
pub(super) struct Tables {
    unit: &'static str,
    files: Vec<String>,
    objects: Vec<String>,
    notes: Vec<String>,
    /// The names of what a weight divides into, such as stall reasons.
    parts: Vec<&'static str>,
    /// The names of the other numbers that an instruction has.
    facts: &'static [&'static str],
    strings: Strings,
    calls: Set<Call>,
    nodes: Set<Node>,
    listings: Vec<Listing>,
    /// Each embedded file's path and text, and whether it has changed since it was compiled.
    sources: Vec<(Index, Index, bool)>,
}

impl Tables {
    /// The tables, and the paths of the source files in them.
    pub(super) fn of<'r>(report: &'r Report, sources: Option<&Sources>) -> (Self, Vec<&'r str>) {
        let (tables, unit, labels) = (Self::headings(report), report.unit(), labels(report));
        let (entered, stacks) = Default::default();
        let mut builder = Builder { tables, labels: &labels, entered, stacks, unit };
        let mut sites: Vec<_> = report.sites().collect();
        sites.sort_by_key(|(site, _)| (site.listing_key(), site.address()));
        let listings = sites.chunk_by(|(a, _), (b, _)| a.listing_key() == b.listing_key());
        for sites in listings.filter(|sites| sites.iter().any(|(_, tally)| tally.weight() > 0)) {
            builder.add_listing(sites);
        }

        // One file can have any number of spellings.
        let (mut embedded, mut texts) = (Vec::new(), Map::default());
        for (sampled, file) in sources.into_iter().flat_map(|all| report.exported_sources(all)) {
            let path = builder.string(sampled.path);
            let add = || builder.tables.strings.add(file.text().trim_end()).index();
            let text = *texts.entry(Arc::as_ptr(&file)).or_insert_with(add);
            builder.tables.sources.push((path, text, sampled.differs_from(&file)));
            embedded.push(sampled.path);
        }
        (builder.tables, embedded)
    }

    fn headings(report: &Report) -> Self {
        let (parts, facts): (_, &[_]) = match report.unit() {
            Unit::Cycles => (vec!["issued", "stalled"], &["hits", "idle cycles"]),
            _ if report.total().stochastic() == 0 => (Vec::new(), &["active lanes"]),
            _ => (Activity::all().map(Activity::name).collect(), &["active lanes"]),
        };
        let named = report.objects().filter(|object| matches!(object.origin, Origin::Named(_)));
        Self {
            unit: report.unit().name(),
            files: report.files().map(|file| file.display().to_string()).collect(),
            objects: named.map(ToString::to_string).collect(),
            notes: report.caveats().collect(),
            parts,
            facts,
            ..Self::default()
        }
    }
}

struct Builder<'r> {
    tables: Tables,
    /// Each function's short name, by its symbol.
    labels: &'r Map<Address, String>,
    /// Where each string went. Names are long, and every frame of every stack has one.
    entered: Map<Address, Index>,
    /// The call and the node of each stack of this listing, with and without weight.
    stacks: Map<(Place, bool), [Option<Index>; 2]>,
    unit: Unit,
}

impl<'r> Builder<'r> {
    fn string(&mut self, text: &'r str) -> Index {
        let add = || self.tables.strings.add(text).index();
        *self.entered.entry(Address::of(text)).or_insert_with(add)
    }

    fn label(&mut self, function: Function<'r>) -> Index {
        let label = self.labels.get(&Address::of(function.symbol));
        self.string(label.map_or(function.name, String::as_str))
    }

    fn add_listing(&mut self, sites: &[(Site<'r>, &Tally)]) {
        self.stacks.clear();
        let first = sites[0].0;
        let label = match first.function() {
            Some(function) => self.label(function),
            None => self.string("[unknown function]"),
        };
        let object = first.object().map(|object| self.string(&object.name));
        let rows = sites.iter().map(|&(site, tally)| self.row(site, tally)).collect();
        self.tables.listings.push((label, object, rows));
    }

    fn row(&mut self, site: Site<'r>, tally: &Tally) -> Row {
        let (weight, traced) = (tally.weight(), tally.traced());
        let (parts, facts): (Vec<_>, _) = match self.unit {
            Unit::Cycles => (
                vec![weight.saturating_sub(traced.stall), traced.stall.min(weight)],
                vec![Some(traced.hits as f64), Some(traced.idle as f64)],
            ),
            Unit::Samples => (
                Activity::all().map(|activity| tally.count(activity)).collect(),
                tally
                    .mean_lanes()
                    .map(|lanes| Some((lanes * 10.0).round() / 10.0))
                    .into_iter()
                    .collect(),
            ),
        };
        let key = (site.stack_key(), weight > 0);
        let [call, node] = self.stacks.get(&key).copied().unwrap_or_else(|| {
            let new = [self.call(site), (weight > 0).then(|| self.node(site)).flatten()];
            self.stacks.insert(key, new);
            new
        });
        Row(
            site.address().map(|address| format!("{:#x}", address.0)),
            site.text().map(|text| self.string(text)),
            call,
            node,
            weight,
            (0..).zip(parts).filter(|&(_, count)| count > 0).flat_map(<[_; 2]>::from).collect(),
            facts,
            u8::from(site.is_function_inferred()) + u8::from(site.is_inferred()),
        )
    }

    fn call(&mut self, site: Site<'r>) -> Option<Index> {
        let frames: Vec<_> = site.frames().collect();
        frames.into_iter().rev().fold(None, |caller, Frame { function, file, line, .. }| {
            let call =
                (function.map(|f| self.label(f)), file.map(|f| self.string(f)), line, caller);
            Some(self.tables.calls.insert_full(call).0)
        })
    }

    /// The roots are the kernels, so that they have the totals that the other outputs give them.
    fn node(&mut self, site: Site<'r>) -> Option<Index> {
        let root = site.level(site.kernel());
        let below = site.stack().into_iter().skip_while(|level| level.function == root.function);
        std::iter::once(root).chain(below).fold(None, |parent, level: Level<'r>| {
            let (label, name) = match level.function {
                Ok(function) => (self.label(function), self.string(function.name)),
                Err(_) => [self.tables.strings.add(&level.to_string()).index(); 2].into(),
            };
            Some(self.tables.nodes.insert_full((label, name, parent)).0)
        })
    }
}

fn labels(report: &Report) -> Map<Address, String> {
    // Neighbours mostly share their stack.
    let mut last = None;
    let sites = report.sites().map(|(site, _)| site);
    let stacks = sites.filter(|site| last.replace(site.stack_key()) != Some(site.stack_key()));
    let named = stacks.flat_map(|site| {
        site.stack().into_iter().filter_map(|level| level.function.ok()).chain(site.function())
    });
    let symbols: Map<_, _> = named.map(|f| (Address::of(f.symbol), f.symbol)).collect();
    let labels = short_symbols(&Vec::from_iter(symbols.values().copied()), NonZeroUsize::MIN);
    symbols.into_keys().zip(labels).collect()
}
