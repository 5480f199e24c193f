//! The subcommands. Each has its `Args`, whose doc comment is its help, and a `run`.

mod manual;

use anyhow::Result;

use crate::console::Console;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Completions(manual::Completions),
    /// Print the manual page, as roff
    Man,
}

impl Command {
    pub(crate) fn run(&self, console: &mut Console) -> Result<()> {
        match self {
            Self::Completions(args) => manual::completions(args, console),
            Self::Man => manual::man(console),
        }
    }
}
