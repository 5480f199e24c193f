//! `wavesym kernels`: what each kernel needs of the GPU.

mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use wavesym::NamePattern;
use wavesym::catalog::{Alternatives, Entry};
use wavesym::kernels::{
    Argument, Figure, InstructionPattern, Inventory, Listed, Options, Order, Query,
};

use crate::arguments::LaunchOptions;
use crate::console::{Console, Status};
use crate::input::{self, Selection};
use crate::output::{Names, Progress, Row};

#[derive(clap::Args)]
#[command(
    after_help = "A FIGURE is waves, vgprs, agprs, sgprs, vspills, sspills, scratch, lds, dynlds, lanes or size."
)]
pub(crate) struct Args {
    /// Files or folders that hold GPU code, or code object URIs
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Only the kernels whose mangled or demangled name matches
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    #[command(flatten)]
    launch: LaunchOptions,
    /// Only the kernels with instructions whose text matches, such as scratch_ or cmpswap; counts them
    #[arg(long, value_name = "REGEX")]
    uses: Option<InstructionPattern>,
    /// Only the kernels that spill registers or use scratch memory
    #[arg(long)]
    spills: bool,
    /// Only the kernels with at least this much, such as vgprs=128; may be repeated
    #[arg(long, value_name = "FIGURE=N", value_parser = bound)]
    min: Vec<(Figure, u64)>,
    /// Only the kernels with at most this much, such as waves=4; may be repeated
    #[arg(long, value_name = "FIGURE=N", value_parser = bound)]
    max: Vec<(Figure, u64)>,
    /// Sort by name, or by a figure with the worst first: the fewest waves, the most of any other
    #[arg(long, value_name = "name|FIGURE")]
    sort: Option<Order>,
    /// Only the first N
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show each kernel's arguments
    #[arg(long)]
    args: bool,
    /// How to show names
    #[arg(long, value_enum, default_value_t)]
    names: Names,
}

fn bound(text: &str) -> Result<(Figure, u64)> {
    let (figure, number) = text.split_once('=').context("write it like vgprs=128")?;
    Ok((figure.parse()?, number.trim().parse()?))
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let (catalogs, entries) = input::objects(&args.inputs, &args.selection, console)?;
    if entries.is_empty() {
        return Ok(());
    }
    let mut options = Options::default();
    options.pattern = args.kernel.as_ref();
    options.uses = args.uses.as_ref();
    options.launch = args.launch.launch();
    options.arguments = args.args;
    let inventory = read(&Vec::from_iter(&entries), options, console);
    let status = if inventory.kernels.is_empty() { Status::Unusable } else { Status::Failed };
    inventory.problems.iter().for_each(|problem| console.error(status, problem));
    if let (Some(pattern), []) = (&args.kernel, &inventory.kernels[..]) {
        let instead =
            Alternatives::to_pattern(&catalogs, pattern, |f| f.is_kernel(), console.threads());
        bail!("no kernel's name matches '{pattern}'{instead}");
    }

    let mut query = Query::default();
    query.spills = args.spills;
    query.min.clone_from(&args.min);
    query.max.clone_from(&args.max);
    query.order = args.sort;
    let mut kernels = query.select(&inventory.kernels, console.threads());
    kernels.truncate(args.top.unwrap_or(usize::MAX));
    if console.json() {
        print_rows(&kernels, args, console)
    } else if kernels.is_empty() {
        console.line(format_args!("no kernels to show, of {}", inventory.kernels.len()));
        Ok(())
    } else {
        table::print(&kernels, args.names, console)
    }
}

/// Reads the kernels of `entries` on all cores, with a progress bar.
pub(super) fn read<'c>(
    entries: &[&'c Entry],
    options: Options<'_>,
    console: &Console,
) -> Inventory<'c> {
    let progress = Progress::new("reading kernels");
    let progress = |done, total| progress.set(done, total);
    let mut options = options;
    options.threads = console.threads();
    options.progress = &progress;
    Inventory::read(entries, &options)
}

fn print_rows(kernels: &[&Listed], args: &Args, console: &mut Console) -> Result<()> {
    let fill = |row: &mut Row, kernel: &Listed| {
        row.field("symbol", kernel.symbol()).field("name", kernel.name()).kernel(kernel);
        if let Some(count) = kernel.uses {
            row.field("uses", count);
        }
        match &kernel.arguments {
            Some(arguments) => _ = row.objects("arguments", arguments, argument_row),
            None if args.args => _ = row.null("arguments"),
            None => {}
        }
    };
    Ok(console.rows(kernels, |row, kernel| fill(row, kernel))?)
}

fn argument_row(row: &mut Row, argument: &Argument) {
    row.field("offset", argument.offset)
        .field("size", argument.size)
        .field("kind", argument.kind.as_deref())
        .field("address_space", argument.address_space.as_deref())
        .field("name", argument.name.as_deref())
        .field("type", argument.type_name.as_deref());
}
