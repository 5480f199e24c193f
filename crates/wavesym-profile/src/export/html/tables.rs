//! The report as the page's `model.js` reads it: rows as arrays, and each string and stack once.

use std::num::NonZeroUsize;

use serde::Serialize;
use wavesym::kernels::short_symbols;
use wavesym::listing::Printer;
use wavesym::source::Sources;
use wavesym::text::Text;

use crate::intern::{Id, Map, Set, Strings};
use crate::report::{Activity, CodePlace, Listing, Origin, Report, Site, Tally, Unit, Unresolved};

type Index = usize;
/// A frame's function, file and line, and its caller.
type Call = (Option<Index>, Option<Index>, u32, Option<Index>);
/// A node of the flame graph: its short and its full name, and its parent.
type Node = (Index, Index, Option<Index>);
/// A function's name, its object's, and its instructions by address.
type PageListing = (Index, Option<Index>, Vec<PageRow>);

/// One instruction in one kernel.
#[derive(Serialize)]
struct PageRow(
    /// Its address, in hex.
    Option<String>,
    /// Its text.
    Option<Index>,
    /// The label that stands before it.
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
    listings: Vec<PageListing>,
    /// Each embedded file's path and text, and whether it has changed since it was compiled.
    sources: Vec<(Index, Index, bool)>,
}

impl Tables {
    /// The tables, and the paths of the source files in them.
    pub(super) fn of<'r>(report: &'r Report, sources: Option<&Sources>) -> (Self, Vec<&'r str>) {
        let symbols = Vec::from_iter(report.tables.functions().map(|function| function.symbol));
        let mut builder = Builder {
            report,
            tables: Self::headings(report),
            short_names: short_symbols(&symbols, NonZeroUsize::MIN),
            indexes: Map::default(),
            stacks: Map::default(),
        };
        for listing in report.listings_of(report.sites()) {
            builder.add_listing(&listing);
        }

        // Many paths can lead to one file, whose text is embedded once.
        let mut embedded = Vec::new();
        let mut texts = Map::default();
        for (sampled, file) in sources.into_iter().flat_map(|all| report.exported_sources(all)) {
            let path = builder.tables.strings.add(sampled.path).index();
            let add = || builder.tables.strings.add(file.text().trim_end()).index();
            let text = *texts.entry(file.md5()).or_insert_with(add);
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

/// One of the report's strings, by its id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StringId {
    Plain(Id),
    ShortName(Id),
    FullName(Id),
    Object(Id),
    Unresolved(Unresolved),
}

struct Builder<'r> {
    report: &'r Report,
    tables: Tables,
    /// The short name of each of the report's functions.
    short_names: Vec<String>,
    /// The page's index of each string. Names are long, so each is only hashed once.
    indexes: Map<StringId, Index>,
    /// The call and the node of each stack of this listing, with and without weight.
    stacks: Map<(CodePlace, bool), [Option<Index>; 2]>,
}

impl<'r> Builder<'r> {
    fn string(&mut self, id: StringId) -> Index {
        let tables = &self.report.tables;
        *self.indexes.entry(id).or_insert_with(|| {
            let text: &str = match id {
                StringId::Plain(id) => &tables.strings[id],
                StringId::ShortName(id) => &self.short_names[id.index()],
                StringId::FullName(id) => tables.function(id).name,
                StringId::Object(id) => &tables.objects[id.index()].name,
                StringId::Unresolved(why) => &format!("[{why}]"),
            };
            self.tables.strings.add(text).index()
        })
    }

    fn add_listing(&mut self, listing: &Listing<'r>) {
        self.stacks.clear();
        let CodePlace { object, function, .. } = *listing.sites[0].0.place;
        let name = match function {
            Some(id) => self.string(StringId::ShortName(id)),
            None => self.tables.strings.add("[unknown function]").index(),
        };
        let object = object.map(|id| self.string(StringId::Object(id)));
        let printer = listing.printer();
        let rows =
            listing.sites.iter().map(|&(site, tally)| self.row(site, tally, &printer)).collect();
        self.tables.listings.push((name, object, rows));
    }

    fn row(&mut self, site: Site<'r>, tally: &Tally, printer: &Printer<'_>) -> PageRow {
        let weight = tally.weight();
        let traced = tally.traced();
        let (parts, facts): (Vec<_>, _) = match self.report.unit {
            Unit::Cycles => (
                vec![weight.saturating_sub(traced.stall), traced.stall.min(weight)],
                vec![Some(traced.hits as f64), Some(traced.idle as f64)],
            ),
            Unit::Samples => (
                Activity::all().map(|activity| tally.count(activity)).collect(),
                Vec::from_iter(tally.mean_lanes().map(|lanes| Some((lanes * 10.0).round() / 10.0))),
            ),
        };
        let key = (site.stack_key(), weight > 0);
        let [call, node] = self.stacks.get(&key).copied().unwrap_or_else(|| {
            let new = [self.call(site), (weight > 0).then(|| self.node(site)).flatten()];
            self.stacks.insert(key, new);
            new
        });
        let line = site.line();
        let text =
            match line.filter(|line| line.branch.or(line.computes).is_some()) {
                Some(line) => Some(self.printed(printer.address_column_width(), |text| {
                    printer.instruction(&line, text)
                })),
                None => site.place.text.map(|id| self.string(StringId::Plain(id))),
            };
        let label = line.and_then(|line| line.label);
        PageRow(
            site.address().map(|address| format!("{:#x}", address.0)),
            text,
            label.map(|label| self.printed(0, |text| _ = text.label(Some(label)))),
            call,
            node,
            weight,
            (0..).zip(parts).filter(|&(_, count)| count > 0).flat_map(<[_; 2]>::from).collect(),
            facts,
            u8::from(site.is_function_inferred()) + u8::from(site.is_inferred()),
        )
    }

    /// Adds what `print` writes, but for its first `skipped` bytes and the space around it.
    fn printed(&mut self, skipped: usize, print: impl FnOnce(&mut Text)) -> Index {
        let mut text = Text::new(false);
        print(&mut text);
        self.tables.strings.add(text.to_string()[skipped..].trim()).index()
    }

    fn call(&mut self, site: Site<'r>) -> Option<Index> {
        Vec::from_iter(site.calls()).into_iter().rev().fold(None, |caller, call| {
            let function = call.function.map(|id| self.string(StringId::ShortName(id)));
            let file = call.file.map(|id| self.string(StringId::Plain(id)));
            Some(self.tables.calls.insert_full((function, file, call.line, caller)).0)
        })
    }

    /// The roots are the kernels, so that they have the totals that the other outputs give them.
    fn node(&mut self, site: Site<'r>) -> Option<Index> {
        let root = site.level(site.place.kernel);
        let below = site.stack().into_iter().skip_while(|level| level.function == root.function);
        std::iter::once(root).chain(below).fold(None, |parent, level| {
            let [short, full] = [StringId::ShortName, StringId::FullName]
                .map(|name| self.string(level.function.map_or_else(StringId::Unresolved, name)));
            Some(self.tables.nodes.insert_full((short, full, parent)).0)
        })
    }
}
