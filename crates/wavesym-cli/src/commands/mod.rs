//! The subcommands. Each has its `Args` and a `run`.

mod check;
mod decode;
mod diff;
mod disasm;
mod explain;
mod extract;
mod fault;
mod funcmap;
mod host;
mod kernels;
mod lookup;
mod ls;
mod manual;
mod markers;
mod report;

use anyhow::Result;

use crate::console::Console;

// Only the chosen command has its arguments built, since one lookup takes little longer than that.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Show the instruction, function, source line and inline stack at program counters
    Lookup(lookup::Args),
    /// List the instructions of code objects
    Disasm(disasm::Args),
    /// Decode machine code that is given in hex
    Decode(decode::Args),
    /// List the GPU code in libraries, bundles, archives, wheels and folders
    Ls(ls::Args),
    /// Save each code object as a file of its own
    Extract(extract::Args),
    /// Show each kernel's registers, spills, memory and occupancy
    Kernels(kernels::Args),
    /// Show a kernel's loops, its peak of live registers, its spills, and what its waits wait for
    Explain(explain::Args),
    /// Compare the kernels of two builds; exits 1 if any has more spills or scratch, or fewer waves
    Diff(diff::Args),
    /// Find missing waits and wait states, and code that will not load; exits 1 on a finding
    Check(check::Args),
    /// List the functions, kernels, scopes and points that thread trace markers stand for
    Funcmap(funcmap::Args),
    /// Turn a thread trace's markers into stacks of scopes with their cycles
    Markers(markers::Args),
    /// List the symbols of host programs and libraries, or of a running process
    Host(host::Args),
    /// Show where the time goes, from PC samples or a thread trace
    ///
    /// Reads rocprofv3's results.json and PC-sampling CSV, a thread trace's code.json and stats CSV,
    /// and a list of PCs with its recording. Many files, such as one a rank, are merged. The exit
    /// status is 1 if a file was cut off.
    Report(report::Args),
    /// Show the source lines at which a crashed job's waves had stopped
    Fault(fault::Args),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the manual page, as roff
    Man,
}

impl Command {
    pub(crate) fn run(&self, console: &mut Console) -> Result<()> {
        match self {
            Self::Lookup(args) => lookup::run(args, console),
            Self::Disasm(args) => disasm::run(args, console),
            Self::Decode(args) => decode::run(args, console),
            Self::Ls(args) => ls::run(args, console),
            Self::Extract(args) => extract::run(args, console),
            Self::Kernels(args) => kernels::run(args, console),
            Self::Explain(args) => explain::run(args, console),
            Self::Diff(args) => diff::run(args, console),
            Self::Check(args) => check::run(args, console),
            Self::Funcmap(args) => funcmap::run(args, console),
            Self::Markers(args) => markers::run(args, console),
            Self::Host(args) => host::run(args, console),
            Self::Report(args) => report::run(args, console),
            Self::Fault(args) => fault::run(args, console),
            Self::Completions(args) => manual::completions(args, console),
            Self::Man => manual::man(console),
        }
    }
}
