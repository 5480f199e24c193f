//! Totals of one kind, as a table for people.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io;

use wavesym_profile::report::{By, Function, Report, Site, Subject, Tally, Total, Unresolved};

use super::Args;
use crate::console::Console;
use crate::output::{Align, Style, Table};

/// The most characters of a name in the summary, and of an instruction.
const NAME_WIDTH: usize = 60;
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

/// A table's rows, and how to show them.
pub(super) struct Totals<'a> {
    pub(super) report: &'a Report,
    pub(super) by: By,
    pub(super) rows: &'a [Total<'a>],
    /// Whether to shorten names and paths to fit a screen.
    pub(super) brief: bool,
}

pub(super) fn print_all(report: &Report, by: By, args: &Args, console: &mut Console) -> io::Result<()> {
    let rows = &report.totals(by, args.rank());
    Totals { report, by, rows, brief: false }.print(args.top.unwrap_or(usize::MAX), console)
}

impl Totals<'_> {
    /// Prints the first `top` rows. The unresolved are never hidden, and the rest are summed.
    pub(super) fn print(&self, top: usize, console: &mut Console) -> io::Result<()> {
        let whole = self.report.total();
        let nested = self.rows.iter().any(|row| row.inclusive != row.own.weight());
        let lanes = whole.mean_lanes().is_some() && self.by != By::Stall && !self.brief;
        let stalls = whole.stochastic() > 0 && self.by != By::Stall;
        let is_instruction = self.by == By::Instruction;
        let addresses = is_instruction && self.report.objects().len() > 0;

        let headings = [
            (true, if nested { "own" } else { "share" }, Align::Right),
            (nested, "inclusive", Align::Right),
            (true, self.report.unit().name(), Align::Right),
            (lanes, "lanes", Align::Right),
            (stalls, "top stall", Align::Left),
            (addresses, "address", Align::Right),
            (true, self.by.name(), Align::Left),
            (is_instruction, "in", Align::Left),
        ];
        let headings: Vec<_> =
            headings.iter().filter(|(shown, ..)| *shown).map(|&(_, name, align)| (name, align)).collect();
        let mut table = Table::new(&headings);

        let mut add = |own: &Tally, row: Option<&Total<'_>>, name: (Style, Cow<'_, str>)| {
            let site = row.and_then(|row| match row.subject {
                Subject::Instruction(site) => Some(site),
                _ => None,
            });
            table.cell(Share(own.weight(), whole.weight()));
            if nested {
                table.maybe(row.map(|row| Share(row.inclusive, whole.weight())));
            }
            table.cell(own.weight());
            if lanes {
                table.maybe(own.mean_lanes().map(|lanes| format!("{lanes:.1}")));
            }
            if stalls {
                table.maybe(top_stall(own));
            }
            if addresses {
                table.maybe(site.and_then(Site::address));
            }
            let inferred = if row.is_some_and(|row| row.inferred) { " (inferred)" } else { "" };
            match site {
                Some(site) => table.styled(name.0, name.1).cell(format_args!("{}{inferred}", self.place(site))),
                None => table.styled(name.0, format_args!("{}{inferred}", name.1)),
            };
            if is_instruction && site.is_none() {
                table.cell("");
            }
        };

        let (mut rest, mut hidden) = (Tally::default(), 0);
        for (rank, row) in self.rows.iter().enumerate() {
            if rank < top || matches!(row.subject, Subject::Unresolved(_)) {
                add(&row.own, Some(row), self.name(row.subject));
            } else {
                rest += &row.own;
                hidden += 1;
            }
        }
        if hidden > 0 {
            add(&rest, None, (Style::Faint, format!("({hidden} more)").into()));
        }
        table.print(console)
    }

    fn name<'r>(&self, subject: Subject<'r>) -> (Style, Cow<'r, str>) {
        let unresolved = |why: Unresolved| (Style::Warning, format!("[{why}]").into());
        match subject {
            Subject::Function(function) => (Style::Function, self.function(function)),
            Subject::Line(file, line) => (Style::Location, self.line(file, line).into()),
            Subject::Instruction(site) => match site.text() {
                Some(text) => (Style::Plain, self.cut(text, TEXT_WIDTH)),
                None => unresolved(site.unresolved(Unresolved::Undecoded)),
            },
            Subject::Class(name) => (Style::Plain, name.into()),
            Subject::Activity(activity) => (Style::Plain, activity.name().into()),
            Subject::Unresolved(why) => unresolved(why),
        }
    }

    /// An instruction's line, or failing that its function.
    fn place<'r>(&self, site: Site<'r>) -> Cow<'r, str> {
        match site.frames().next().and_then(|frame| Some((frame.file?, frame.line))) {
            Some((file, line)) => self.line(file, line).into(),
            None => site.function().map(|function| self.function(function)).unwrap_or_default(),
        }
    }

    fn function<'r>(&self, function: Function<'r>) -> Cow<'r, str> {
        self.cut(function.name, NAME_WIDTH)
    }

    fn line(&self, file: &str, line: u32) -> String {
        let name = file.rsplit(['/', '\\']).next().filter(|_| self.brief);
        location(name.unwrap_or(file), line)
    }

    fn cut<'t>(&self, text: &'t str, width: usize) -> Cow<'t, str> {
        match text.char_indices().nth(width - 1).filter(|_| self.brief && text.len() > width) {
            Some((end, _)) => format!("{}…", &text[..end]).into(),
            None => text.into(),
        }
    }
}

pub(super) fn location(file: &str, line: u32) -> String {
    if line == 0 { format!("{file} (no line)") } else { format!("{file}:{line}") }
}

/// The commonest reason not to issue, and its share of the samples that tell.
pub(super) fn top_stall(tally: &Tally) -> Option<String> {
    let &(stall, count) = tally.stalls().first()?;
    Some(format!("{:4.0} {}", Share(count, tally.stochastic()), stall.name()))
}
