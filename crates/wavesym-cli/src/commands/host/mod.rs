//! `wavesym host`: the symbols, sections and line rows of programs and libraries for the CPU.

mod summary;
mod symbols;

use std::path::PathBuf;

use anyhow::Result;
use wavesym::DwarfError;
use wavesym::file::Access;
use wavesym::host::{Binary, Filters, Loaded, Process, Scope};

use crate::arguments::HostOptions;
use crate::console::{Console, Status};
use crate::output::{Style, Text};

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
    let filters = args.filters.compile()?;
    let options = args.options.with(Access::Map, console);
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

impl Listing<'_> {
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
