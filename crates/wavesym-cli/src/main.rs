//! The `wavesym` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    wavesym_cli::run(std::env::args_os()).into()
}
