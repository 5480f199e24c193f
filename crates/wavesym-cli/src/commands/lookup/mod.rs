//! `wavesym lookup`: what lies at each of some program counters.

mod answer;
mod host;
mod objects;
mod pasted;
mod recording;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wavesym::file::Access;
use wavesym::internal::parallel;
use wavesym::source::{Remap, Sources};
use wavesym::{Recording, WaveSize};

use self::answer::{Answers, Tally};
use self::pasted::add_queries;
use crate::console::{Console, Status};
use crate::input::Selection;
use crate::{arguments, stdin};

/// A thread answers this many at a time, which is about 350 kB of output with deep inlining.
const LINES_PER_PIECE: u64 = 512;

#[derive(clap::Args)]
#[command(mut_group("HostOptions", |group| group.requires("host")))]
pub(crate) struct Args {
    /// A file that holds code objects, a code object URI, or a saved recording; with --host, a program or library
    #[arg(required_unless_present = "pid")]
    input: Option<PathBuf>,
    /// Addresses in hex, with or without 0x, or KERNEL[+OFFSET]; in a recording, run-time addresses
    /// or ID:OFFSET. Without any, they are read from standard input, and answered as they arrive
    #[arg(value_name = "PC")]
    pcs: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// Where the object was loaded, which makes the PCs run-time addresses rather than ELF ones
    #[arg(long, value_name = "HEX", value_parser = arguments::address)]
    load_address: Option<u64>,
    /// In a recording, when the PCs were sampled, by the recorder's clock; PC@TIME says it of one
    #[arg(long, conflicts_with = "host")]
    time: Option<u64>,
    /// List N instructions on each side of the PC, with their source lines
    #[arg(long, short = 'C', value_name = "N", conflicts_with = "host")]
    context: Option<usize>,
    /// Look for the source files, and recorded objects, of folder OLD in folder NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW")]
    remap: Vec<Remap>,
    /// Decode with this wave size, whatever each kernel says
    #[arg(long, value_name = "32|64", value_parser = arguments::wave_size)]
    wave: Option<WaveSize>,
    /// Ask about code for the CPU, not the GPU code that the file may also hold
    #[arg(long, conflicts_with_all = ["arch", "object", "wave"])]
    host: bool,
    /// With --host: the PCs are run-time addresses in this process, and INPUT is not needed
    #[arg(long, requires = "host", conflicts_with = "load_address")]
    pid: Option<u32>,
    #[command(flatten)]
    host_options: arguments::HostOptions,
}

/// A program may keep a lookup running while its input is rebuilt, and a mapped file that shrinks
/// would kill it.
fn access(pcs: &[String]) -> Access {
    if pcs.is_empty() && !stdin::is_file() { Access::Read } else { Access::Map }
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    match (args.pid, &args.input) {
        (None, Some(input)) if input == Path::new("-") && args.pcs.is_empty() => {
            anyhow::bail!(
                "standard input cannot bring both INPUT and the PCs; give the PCs as arguments"
            )
        }
        (Some(pid), _) => host::in_process(pid, args, console),
        (None, Some(input)) if args.host => host::in_file(input, args, console),
        (None, Some(input)) if Recording::is_at(input) => recording::run(input, args, console),
        (None, Some(input)) if args.time.is_some() => {
            anyhow::bail!("--time is for a saved recording, and {} is none", input.display())
        }
        (None, Some(input)) => objects::run(input, args, console).map_err(host::suggest),
        (None, None) => anyhow::bail!("INPUT is missing"),
    }
}

/// Calls `answer` for each of `pcs`, or else for each PC of standard input, on all cores. `check`
/// sees each batch first, and its error ends the command.
fn answer_all(
    args: &Args,
    pcs: &[String],
    console: &mut Console,
    check: impl Fn(&[&str]) -> Result<()>,
    answer: impl Fn(&str, &mut Answers) + Sync,
) -> Result<()> {
    let (json, limits) = (console.json(), console.all_limits());
    let sources = Sources::new(args.remap.clone(), &limits.files);
    let context = args.context.map(|count| (count, &sources));
    // Output in memory stays about the same size, however long the listings are.
    let lines_per_answer = args.context.unwrap_or(0).max(1) as u64;
    let mut total = Tally::default();
    let mut answer_batch = |queries: &[&str]| {
        check(queries)?;
        let pieces = parallel::batches(queries, LINES_PER_PIECE, |_| lines_per_answer);
        let render = |piece: &&[&str], text: &mut _| {
            let mut answers = Answers::new(text, json, context);
            piece.iter().for_each(|query| answer(query, &mut answers));
            answers.finish()
        };
        console.in_order(&pieces, render, |console, tally| total.add(tally, console))?;
        Ok(console.flush()?)
    };
    if pcs.is_empty() {
        stdin::for_each_batch(limits, |batch| {
            let mut queries = Vec::new();
            stdin::lines(batch).for_each(|line| add_queries(line, &mut queries));
            queries.retain(|query| !query.is_empty());
            answer_batch(&queries)
        })?;
    } else {
        let mut queries = Vec::new();
        pcs.iter().for_each(|argument| add_queries(argument, &mut queries));
        answer_batch(&queries)?;
    }
    console.warn_of_missing(&sources);
    if total.unanswered > 0 && total.asked > 1 {
        let Tally { unanswered, asked, .. } = total;
        console
            .error(Status::Failed, format_args!("no answer for {unanswered} of {asked} addresses"));
    }
    Ok(())
}
