//! The subcommands. Each has its `Args`, whose doc comment is its help, and a `run`.

mod decode;
mod diff;
mod disasm;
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

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Lookup(lookup::Args),
    Disasm(disasm::Args),
    Decode(decode::Args),
    Ls(ls::Args),
    Extract(extract::Args),
    Kernels(kernels::Args),
    Diff(diff::Args),
    Funcmap(funcmap::Args),
    Markers(markers::Args),
    Host(host::Args),
    Report(report::Args),
    Fault(fault::Args),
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
            Self::Diff(args) => diff::run(args, console),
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
