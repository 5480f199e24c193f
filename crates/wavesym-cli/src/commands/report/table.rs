//! Totals of one kind, as a table for people.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::io;
use std::num::NonZeroUsize;

use wavesym::kernels::short_symbols;
use wavesym_profile::report::Unresolved::Undecoded;
use wavesym_profile::report::{By, Function, Report, Site, Subject, Tally, Top, Total, Unit};

use super::Args;
use crate::console::Console;
use crate::output::{Align, Names, Style, Table, base_name};

/// The most characters of a name in the summary, and of an instruction.
const NAME_WIDTH: usize = 72;
const TEXT_WIDTH: usize = 40;

/// A part of a whole, as a percentage.
pub(super) struct Share(pub(super) u64, pub(super) u64);

impl Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.0 as f64 / self.1.max(1) as f64;
        let digits = f.precision().unwrap_or(1);
        let width = f.width().unwrap_or(1) - 1;
        write!(f, "{percent:width$.digits$}%")
    }
}

pub(super) fn print(
    report: &Report,
    by: By,
    top: &Top<'_>,
    args: &Args,
    console: &mut Console,
) -> io::Result<()> {
    let Top { rows, more, rest, .. } = top;
    let whole = report.total();
    let brief = args.by.is_none();
    let layout = Layout {
        whole: whole.weight(),
        inclusive: rows.iter().any(|row| row.inclusive != row.own.weight()),
        lanes: whole.mean_lanes().is_some() && by != By::Stall && !brief,
        stalls: whole.stochastic() > 0 && by != By::Stall,
        addresses: by == By::Instruction && report.objects().len() > 0,
        places: by == By::Instruction,
        brief,
        names: names(rows, args.names),
    };
    let mut table = layout.table(by, report.unit());
    for row in rows {
        layout.counts(&row.own, Some(row.inclusive), &mut table);
        layout.subject(row, &mut table);
    }
    if *more > 0 {
        layout.counts(rest, None, &mut table);
        layout.remark(Style::Faint, format_args!("({more} more)"), &mut table);
    }
    table.print(console)
}

/// What to call each function in these rows.
fn names<'r>(rows: &[Total<'r>], form: Names) -> HashMap<&'r str, String> {
    let function = |row: &Total<'r>| match row.subject {
        Subject::Function(function) => Some(function),
        Subject::Instruction(site) if line(site).is_none() => site.function(),
        _ => None,
    };
    let functions: HashMap<_, _> =
        rows.iter().filter_map(function).map(|f| (f.symbol, f.name)).collect();
    let symbols = Vec::from_iter(functions.keys().copied());
    let names = match form {
        Names::Short => short_symbols(&symbols, NonZeroUsize::MIN),
        Names::Full => functions.values().map(ToString::to_string).collect(),
        Names::Mangled => symbols.iter().map(ToString::to_string).collect(),
    };
    symbols.into_iter().zip(names).collect()
}

fn line(site: Site<'_>) -> Option<(&str, u32)> {
    site.frames().next().and_then(|frame| Some((frame.file?, frame.line)))
}

/// Which columns a table has.
struct Layout<'r> {
    whole: u64,
    inclusive: bool,
    lanes: bool,
    stalls: bool,
    addresses: bool,
    /// Whether each row says which line or function it is in.
    places: bool,
    /// Whether to shorten text and paths to fit a screen.
    brief: bool,
    names: HashMap<&'r str, String>,
}

impl Layout<'_> {
    fn table(&self, by: By, unit: Unit) -> Table {
        let headings = [
            Some((if self.inclusive { "own" } else { "share" }, Align::Right)),
            self.inclusive.then_some(("inclusive", Align::Right)),
            Some((unit.name(), Align::Right)),
            self.lanes.then_some(("lanes", Align::Right)),
            self.stalls.then_some(("top stall", Align::Left)),
            self.addresses.then_some(("address", Align::Right)),
            Some((by.name(), Align::Left)),
            self.places.then_some(("in", Align::Left)),
        ];
        Table::new(&Vec::from_iter(headings.into_iter().flatten()))
    }

    fn counts(&self, own: &Tally, inclusive: Option<u64>, table: &mut Table) {
        table.cell(Share(own.weight(), self.whole));
        if self.inclusive {
            table.maybe(inclusive.map(|inclusive| Share(inclusive, self.whole)));
        }
        table.cell(own.weight());
        if self.lanes {
            table.maybe(own.mean_lanes().map(|lanes| format!("{lanes:.1}")));
        }
        if self.stalls {
            table.cell(top_stall(own).unwrap_or_default());
        }
    }

    fn subject(&self, row: &Total<'_>, table: &mut Table) {
        let inferred = match row.subject {
            // It is shown with its line, and not with its function.
            Subject::Instruction(site) if line(site).is_some() => site.is_inferred(),
            _ => row.inferred,
        };
        let inferred = if inferred { " (inferred)" } else { "" };
        let (style, name) = match row.subject {
            Subject::Unresolved(why) => {
                return self.remark(Style::Warning, format_args!("[{why}]"), table);
            }
            Subject::Function(function) => (Style::Function, self.function(function)),
            Subject::Line(file, line) => (Style::Location, self.line(file, line)),
            Subject::Class(name) => (Style::Plain, name.into()),
            Subject::Activity(activity) => (Style::Plain, activity.name().into()),
            Subject::Instruction(site) => {
                if self.addresses {
                    table.maybe(site.address());
                }
                match site.text() {
                    Some(text) => table.cell(self.cut(text, TEXT_WIDTH)),
                    None => table
                        .styled(Style::Warning, format_args!("[{}]", site.unresolved(Undecoded))),
                };
                match (line(site), site.function()) {
                    (Some((file, line)), _) => (Style::Location, self.line(file, line)),
                    (None, Some(function)) => (Style::Function, self.function(function)),
                    (None, None) => (Style::Plain, "".into()),
                }
            }
        };
        table.styled(style, format_args!("{name}{inferred}"));
    }

    /// Ends a row that has a remark in place of a subject.
    fn remark(&self, style: Style, text: impl Display, table: &mut Table) {
        if self.addresses {
            table.cell("");
        }
        table.styled(style, text);
        if self.places {
            table.cell("");
        }
    }

    fn function(&self, function: Function<'_>) -> Cow<'_, str> {
        self.cut(&self.names[function.symbol], NAME_WIDTH)
    }

    fn line(&self, file: &str, line: u32) -> Cow<'_, str> {
        let file = if self.brief { base_name(file) } else { file };
        if line == 0 { format!("{file} (no line)") } else { format!("{file}:{line}") }.into()
    }

    fn cut<'t>(&self, text: &'t str, width: usize) -> Cow<'t, str> {
        let mut ends = text.char_indices().map(|(end, _)| end).skip(width - 1);
        match (ends.next(), ends.next()) {
            (Some(end), Some(_)) if self.brief => format!("{}…", &text[..end]).into(),
            _ => text.into(),
        }
    }
}

/// The commonest stall reason, and its share of the stochastic samples.
pub(super) fn top_stall(tally: &Tally) -> Option<String> {
    let &(stall, count) = tally.stalls().first()?;
    Some(format!("{:4.0} {}", Share(count, tally.stochastic()), stall.name()))
}
