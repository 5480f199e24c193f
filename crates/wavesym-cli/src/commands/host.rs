//! `wavesym host`: the symbols, sections and line rows of programs and libraries for the CPU.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use wavesym::host::{Binary, Filters, LineTable, Loaded, Process, Row as LineRow, Scope, Symbol};
use wavesym::{DwarfError, ElfAddress, Frame};

use crate::arguments::HostOptions;
use crate::console::{Console, Status};
use crate::output::{Row, Shown, Style, Text};

/// A thread lists this many at a time.
const SYMBOLS_PER_PIECE: usize = 256;

/// List the symbols of host programs and libraries, or of a running process
#[derive(clap::Args)]
pub(crate) struct Args {
    /// ELF programs, shared libraries or object files
    #[arg(value_name = "FILE", required_unless_present = "pid", conflicts_with = "pid")]
    files: Vec<PathBuf>,
    /// List what this process has loaded, with its load addresses
    #[arg(long)]
    pid: Option<u32>,
    /// Also list the symbols that have no size
    #[arg(long)]
    all: bool,
    /// Also list each function's entry breakpoints and line rows
    #[arg(long, conflicts_with = "no_debug_info")]
    lines: bool,
    /// Describe each binary instead: its debug file, sections, code ranges and mappings
    #[arg(long, conflicts_with_all = ["all", "lines"])]
    summary: bool,
    #[command(flatten)]
    options: HostOptions,
    #[command(flatten)]
    filters: FilterArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters (each may be repeated, and all must hold)")]
struct FilterArgs {
    /// Keep only binaries whose real path matches
    #[arg(long, value_name = "REGEX")]
    binary: Vec<String>,
    /// Keep only symbols whose demangled name matches
    #[arg(long, value_name = "REGEX")]
    function: Vec<String>,
    /// Keep only what lies at a FILE or FILE:LINE that matches
    #[arg(long, value_name = "REGEX")]
    source: Vec<String>,
    /// Keep only what matches in its binary, name or source
    #[arg(long, value_name = "REGEX")]
    include: Vec<String>,
    /// Leave out binaries whose real path matches
    #[arg(long, value_name = "REGEX")]
    exclude_binary: Vec<String>,
    /// Leave out symbols whose demangled name matches
    #[arg(long, value_name = "REGEX")]
    exclude_function: Vec<String>,
    /// Leave out what lies at a FILE or FILE:LINE that matches
    #[arg(long, value_name = "REGEX")]
    exclude_source: Vec<String>,
    /// Leave out what matches in its binary, name or source
    #[arg(long, value_name = "REGEX")]
    exclude: Vec<String>,
}

impl FilterArgs {
    fn compile(&self) -> Result<Filters> {
        let mut filters = Filters::default();
        for (scope, included, excluded) in [
            (Scope::Binary, &self.binary, &self.exclude_binary),
            (Scope::Function, &self.function, &self.exclude_function),
            (Scope::Source, &self.source, &self.exclude_source),
            (Scope::Any, &self.include, &self.exclude),
        ] {
            filters = included.iter().try_fold(filters, |all, regex| all.include(scope, regex))?;
            filters = excluded.iter().try_fold(filters, |all, regex| all.exclude(scope, regex))?;
        }
        Ok(filters)
    }
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let (filters, options) = (args.filters.compile()?, args.options.with(console));
    let show = |binary: &Binary, loaded: Option<&Loaded>, console: &mut Console| {
        let listing = Listing { args, filters: &filters, binary, loaded };
        if args.summary { listing.summary(console) } else { listing.symbols(console) }
    };
    if let Some(pid) = args.pid {
        let mut process = Process::read(pid)?;
        process.retain(&filters);
        for loaded in process.binaries(&options) {
            match loaded {
                Ok(loaded) => show(&loaded.binary, Some(&loaded), console)?,
                Err(cause) => console.error(Status::Failed, cause),
            }
        }
    }
    for binary in Binary::open_all(&args.files, &filters, &options) {
        match binary {
            Ok(binary) => show(&binary, None, console)?,
            Err(cause) => console.error(Status::Unusable, cause),
        }
    }
    Ok(())
}

struct Listing<'a> {
    args: &'a Args,
    filters: &'a Filters,
    binary: &'a Binary,
    loaded: Option<&'a Loaded>,
}

/// A symbol, with those of its parts that pass the filters.
struct Entry<'a> {
    symbol: Symbol<'a>,
    place: Option<Frame<'a>>,
    inlined: Vec<Frame<'a>>,
    breakpoints: Vec<ElfAddress>,
    rows: Vec<LineRow<'a>>,
}

impl Listing<'_> {
    fn symbols(&self, console: &mut Console) -> Result<()> {
        let table = self.args.lines.then(|| self.binary.line_table()).transpose();
        let (table, mut damage) = table.map_or_else(|cause| (None, Some(cause)), |ok| (ok, None));
        let symbols = self.binary.symbols().filter(|symbol| self.args.all || symbol.size() > 0);
        let symbols: Vec<_> = symbols.collect();
        let json = console.json();
        let render = |symbols: &&[Symbol], text: &mut Text| {
            let mut damage = None;
            for &symbol in *symbols {
                match self.entry(symbol, table.as_ref(), &mut damage) {
                    Some(entry) if json => _ = text.row(|row| self.entry_row(&entry, row)),
                    Some(entry) => entry_lines(&entry, text),
                    None => {}
                }
            }
            damage
        };
        if !json {
            self.heading(console);
            if symbols.is_empty() {
                console.push("  no symbols\n");
            }
        }
        let pieces: Vec<_> = symbols.chunks(SYMBOLS_PER_PIECE).collect();
        console.in_order(&pieces, render, |_, found| damage = damage.or(found))?;
        self.report(damage, console);
        Ok(())
    }

    fn entry<'a>(
        &self,
        symbol: Symbol<'a>,
        table: Option<&LineTable<'a>>,
        damage: &mut Option<DwarfError>,
    ) -> Option<Entry<'a>> {
        let rows = table.iter().flat_map(|table| table.rows_of(&symbol));
        let rows: Vec<_> = rows.filter(|row| self.filters.admit_row(&symbol, row)).collect();
        if rows.is_empty() && !self.filters.admit_symbol(&symbol) {
            return None;
        }
        let frames = symbol.frames().map_err(|cause| *damage = Some(cause)).unwrap_or_default();
        let mut inlined: Vec<_> = frames.collect();
        let place = inlined.pop();
        inlined.retain(|frame| self.filters.admit_frame(&symbol, frame));
        let breakpoints = table.map(|table| table.entry_breakpoints(&symbol)).unwrap_or_default();
        Some(Entry { symbol, place, inlined, breakpoints, rows })
    }

    fn entry_row(
        &self,
        Entry { symbol, place, inlined, breakpoints, rows }: &Entry,
        row: &mut Row,
    ) {
        row.field("binary", Shown(self.binary.path().display()));
        row.field("symbol", symbol.symbol()).field("name", symbol.name());
        row.field("address", symbol.address().0).field("size", symbol.size());
        row.field("section", symbol.section().and_then(|section| section.name()).as_deref());
        row.field("file", place.and_then(|frame| frame.file()));
        row.field("line", place.map(|frame| frame.line()));
        row.field("load_address", self.loaded.map(|loaded| loaded.load_address));
        row.field("kind", if symbol.is_function() { "function" } else { "variable" });
        row.field("binding", Shown(symbol.binding()))
            .field("visibility", Shown(symbol.visibility()));
        row.objects("inlined", inlined, |row, frame| _ = row.frame(frame));
        if self.args.lines {
            row.values("breakpoints", breakpoints.iter().map(|address| address.0));
            row.objects("lines", rows, |row, line| {
                row.field("address", line.address.0).field("size", line.end.0 - line.address.0);
                row.field("file", line.file).field("line", line.line).field("column", line.column);
                row.field("discriminator", line.discriminator)
                    .field("statement", line.is_statement);
            });
        }
    }

    fn summary(&self, console: &mut Console) -> Result<()> {
        let Self { binary, loaded, .. } = self;
        let ranges = binary.ranges().map_err(|cause| self.report(Some(cause), console));
        let ranges = ranges.unwrap_or_default();
        let build_id = binary.build_id().map(|id| id.iter().map(|byte| format!("{byte:02x}")));
        let build_id: Option<String> = build_id.map(Iterator::collect);
        let mappings = loaded.iter().flat_map(|loaded| &loaded.mappings);
        if console.json() {
            let extent = |row: &mut Row, range: Range<u64>| {
                row.field("address", range.start).field("size", range.end - range.start);
            };
            console.row(|row| {
                row.field("binary", Shown(binary.path().display()));
                row.field("build_id", build_id.as_deref())
                    .field("debug_info", binary.has_debug_info());
                row.field("debug_file", binary.debug_file().map(|path| Shown(path.display())));
                row.field("load_address", loaded.map(|loaded| loaded.load_address));
                row.objects("sections", binary.sections(), |row, section| {
                    row.field("name", section.name().as_deref()).field("code", section.is_code());
                    extent(row, section.range().start.0..section.range().end.0);
                });
                row.objects("ranges", ranges, |row, range| extent(row, range.start.0..range.end.0));
                row.objects("mappings", mappings, |row, mapping| {
                    extent(row, mapping.range.start.0..mapping.range.end.0);
                    row.field("file_offset", mapping.file_offset.0)
                        .field("code", mapping.is_executable);
                });
            });
            return Ok(console.spill()?);
        }

        self.heading(console);
        console.line(format_args!("  build id    {}", build_id.as_deref().unwrap_or("none")));
        match (binary.debug_file(), binary.has_debug_info()) {
            (Some(path), true) => console.line(format_args!("  debug info  in {}", path.display())),
            (Some(path), false) => {
                console.line(format_args!("  symbols     in {}", path.display()))
            }
            (None, true) => console.push("  debug info  in the file itself\n"),
            (None, false) if self.args.options.no_debug_info => {
                console.push("  debug info  not read\n")
            }
            (None, false) => console.push("  debug info  none found\n"),
        };
        for section in binary.sections() {
            let (Range { start, end }, name) =
                (section.range(), section.name().unwrap_or_default());
            console.line(format_args!("  section     {start}..{end} {name}"));
        }
        let size: u64 = ranges.iter().map(|range| range.end.0 - range.start.0).sum();
        console.line(format_args!("  described   {size} bytes of code; ranges: {}", ranges.len()));
        for mapping in mappings {
            let (Range { start, end }, offset) = (&mapping.range, mapping.file_offset);
            console.line(format_args!("  mapping     {start}..{end} from offset {offset}"));
        }
        Ok(console.spill()?)
    }

    fn heading(&self, text: &mut Text) {
        text.styled(Style::Heading, self.binary.path().display());
        if let Some(loaded) = self.loaded {
            text.push(", load address ").hex(loaded.load_address);
        }
        text.push("\n");
    }

    fn report(&self, damage: Option<DwarfError>, console: &mut Console) {
        if let Some(cause) = damage {
            let path = self.binary.debug_file().unwrap_or(self.binary.path()).display();
            console
                .error(Status::Failed, format_args!("{path}: source lines are left out: {cause}"));
        }
    }
}

/// Rows are printed as they come, so the columns have fixed widths.
fn entry_lines(Entry { symbol, place, breakpoints, rows, .. }: &Entry, text: &mut Text) {
    let section = symbol.section().and_then(|section| section.name()).unwrap_or_default();
    text.styled(Style::Address, format_args!("  {:#010x}", symbol.address()));
    text.show(format_args!(" {:>7}  {section:<12} ", symbol.size()));
    text.style(Style::Function).name(symbol.name()).style(Style::Plain);
    if let Some(frame) = place {
        text.push("  ").location(frame);
    }
    text.push("\n");
    for address in breakpoints {
        text.line(format_args!("    {address:#010x}  entry breakpoint"));
    }
    for LineRow { address, end, file, line, .. } in rows {
        let (size, file) = (end.0 - address.0, file.unwrap_or_default());
        text.line(format_args!("    {address:#010x} {size:>5}  {file}:{line}"));
    }
}
