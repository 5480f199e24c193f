//! Totals as named cells: the one description of a row for JSON, CSV and the bindings.

use std::borrow::Cow;

use super::{Activity, By, Report, Site, Stall, Subject, Total, Unit, Unresolved};

/// One value in a row.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'r> {
    /// Unknown, or not meaningful for this row.
    Null,
    /// A truth value.
    Bool(bool),
    /// A count, line or address.
    Integer(u64),
    /// A mean.
    Float(f64),
    /// A name or other text from the inputs.
    Text(Cow<'r, str>),
}

type Read = for<'r> fn(&Total<'r>) -> Option<Cell<'r>>;

/// The columns of one kind of totals, which depend on what the report's profiles recorded.
pub struct Columns {
    columns: Vec<(&'static str, Read)>,
    stalls: &'static [Stall],
}

impl Report {
    /// The columns that describe the rows of [`totals`](Self::totals).
    pub fn columns(&self, by: By) -> Columns {
        let total = self.total();
        let stochastic = total.stochastic() > 0 && by != By::Stall;
        let mut columns = vec![SAMPLES];
        columns.extend(match by {
            By::Kernel => KERNEL,
            By::Function => FUNCTION,
            By::Line => LINE,
            By::Instruction => INSTRUCTION,
            By::Class => CLASS,
            By::Stall => STALL,
        });
        columns.extend(CAVEATS);
        columns.extend((total.mean_lanes().is_some() && by != By::Stall).then_some(LANES));
        columns.extend(TRACED.iter().filter(|_| self.unit == Unit::Cycles));
        columns.extend(stochastic.then_some(ISSUED));
        Columns { columns, stalls: if stochastic { &Stall::ALL } else { &[] } }
    }
}

impl Columns {
    /// The columns' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let stalls = self.stalls.iter().map(|stall| stall.column());
        self.columns.iter().map(|&(name, _)| name).chain(stalls)
    }

    /// One row's cells, in the same order.
    pub fn cells<'r>(&self, total: &Total<'r>) -> impl Iterator<Item = Cell<'r>> {
        let stalls = self.stalls.iter().map(|&stall| total.own.count(Activity::Stalled(stall)));
        let cells = self.columns.iter().map(|(_, read)| read(total).unwrap_or(Cell::Null));
        cells.chain(stalls.map(Cell::Integer))
    }
}

type Column = (&'static str, Read);

const SAMPLES: Column = ("samples", |total| integer(total.own.weight()));
const INCLUSIVE: Column = ("inclusive", |total| integer(total.inclusive));
const SYMBOL: Column = ("symbol", |total| text(function(total)?.symbol));
const LANES: Column = ("lanes", |total| total.own.mean_lanes().map(Cell::Float));
const ISSUED: Column = ("issued", |total| integer(total.own.count(Activity::Issued)));

const KERNEL: &[Column] = &[SYMBOL, ("name", |total| text(function(total)?.name))];
const FUNCTION: &[Column] =
    &[INCLUSIVE, ("function", |total| text(function(total)?.name)), ("linkage_name", SYMBOL.1)];
const LINE: &[Column] = &[
    INCLUSIVE,
    ("file", |total| text(line(total)?.0)),
    ("line", |total| integer(line(total)?.1.into())),
];
const INSTRUCTION: &[Column] = &[
    ("address", |total| integer(site(total)?.address()?.0)),
    ("text", |total| text(site(total)?.text()?)),
    ("class", |total| text(site(total)?.class()?)),
    SYMBOL,
    ("source", |total| text(site(total)?.source()?)),
    ("object", |total| text(site(total)?.object()?.name.as_str())),
];
const CLASS: &[Column] = &[("class", |total| match total.subject {
    Subject::Class(name) => text(name),
    _ => None,
})];
const STALL: &[Column] = &[("stall", |total| match total.subject {
    Subject::Activity(activity) => text(activity.name()),
    _ => None,
})];
const CAVEATS: &[Column] = &[
    ("unresolved", |total| match total.subject {
        Subject::Unresolved(why) => text(why.reason()),
        Subject::Instruction(site) if site.text().is_none() => {
            text(site.unresolved(Unresolved::Undecoded).reason())
        }
        _ => None,
    }),
    ("inferred", |total| Some(Cell::Bool(total.inferred))),
];
const TRACED: &[Column] = &[
    ("hits", |total| integer(total.own.traced().hits)),
    ("stall_cycles", |total| integer(total.own.traced().stall)),
    ("idle_cycles", |total| integer(total.own.traced().idle)),
];

fn integer<'r>(value: u64) -> Option<Cell<'r>> {
    Some(Cell::Integer(value))
}

fn text<'r>(text: impl Into<Cow<'r, str>>) -> Option<Cell<'r>> {
    Some(Cell::Text(text.into()))
}

fn function<'r>(total: &Total<'r>) -> Option<super::Function<'r>> {
    match total.subject {
        Subject::Function(function) => Some(function),
        _ => site(total)?.function(),
    }
}

fn line<'r>(total: &Total<'r>) -> Option<(&'r str, u32)> {
    match total.subject {
        Subject::Line(file, line) => Some((file, line)),
        _ => None,
    }
}

fn site<'r>(total: &Total<'r>) -> Option<Site<'r>> {
    match total.subject {
        Subject::Instruction(site) => Some(site),
        _ => None,
    }
}
