//! The `wavesym` command as a function, for programs that ship it under their own entry point.
//!
//! ```
//! assert_eq!(wavesym_cli::run(["wavesym", "--version"]), 0);
//! ```

mod advice;
mod arguments;
mod commands;
mod console;
mod input;
mod output;
mod search;
mod stdin;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;

use clap::{ColorChoice, CommandFactory, Parser};

use crate::commands::Command;
use crate::console::{Console, Status};

/// From an AMD GPU program counter to its instruction, function, source line and inline stack,
/// without ROCm, LLVM or a GPU.
#[derive(Parser)]
#[command(name = "wavesym", bin_name = "wavesym", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 fine; 1 a check failed or an address had no answer; \
                        2 wrong usage or unreadable input.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

// What every command takes. A doc comment here would replace the command's own.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
struct Options {
    /// Print JSON Lines: an object a row
    #[arg(long, global = true)]
    json: bool,
    /// When to use colour; auto respects NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Use at most this many threads [default: one a core]
    #[arg(long, short = 'j', global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Change a limit on input, such as inflated_size=8000000000; may be repeated
    #[arg(long = "limit", global = true, value_name = "NAME=NUMBER", value_parser = arguments::limit)]
    limits: Vec<(String, u64)>,
}

/// Runs the command with these arguments, of which the first is the program's name, and gives its
/// exit status. It reads and writes the process's standard streams, and never exits the process.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let args = Vec::from_iter(args.into_iter().map(Into::<OsString>::into));
    match Cli::try_parse_from(&args) {
        Ok(Cli { command, options }) => {
            let mut console = Console::new(options);
            let outcome = command.run(&mut console);
            console.finish(outcome) as u8
        }
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = print_usage(&usage, &args);
            if usage.use_stderr() { Status::Unusable as u8 } else { Status::Fine as u8 }
        }
    }
}

/// clap quotes a wrong argument as it is, and a glob can make any file's name an argument.
fn print_usage(usage: &clap::Error, args: &[OsString]) -> io::Result<()> {
    let is_harmless =
        |arg: &OsString| !arg.to_string_lossy().contains(wavesym::text::is_unprintable);
    if !usage.use_stderr() || args.iter().all(is_harmless) {
        return usage.print();
    }
    writeln!(io::stderr(), "{}", wavesym::Printable(usage))
}

/// The description of every subcommand and option, from which help and completions are made.
pub fn command() -> clap::Command {
    Cli::command()
}
