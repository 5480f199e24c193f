//! Maintenance commands, run as `cargo xtask COMMAND`.

mod bench;
mod compare;
mod corpus;
mod fault_log;
mod fixtures;
mod flow;
mod fuzz;
mod host_programs;
mod isa;
mod marker_trace;
mod occupancy;
mod product;
mod profiles;
mod reference;
mod registers;
#[cfg(target_os = "linux")]
mod stress;
mod tool;
mod waits;
mod write;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

/// The project's maintenance commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the fuzz targets.
    Fuzz(fuzz::Args),
    ImportIsa(isa::import::Args),
    Gen(isa::generate::Args),
    CheckIsa(isa::check::Args),
    CheckEffects(isa::check_effects::Args),
    Fixtures(fixtures::Args),
    Corpus(corpus::Args),
    Compare(compare::Args),
    CheckFlow(flow::Args),
    CheckOccupancy(occupancy::Args),
    CheckWaits(waits::Args),
    CheckRegisters(registers::Args),
    CheckReport(profiles::check::Args),
    Bench(bench::Args),
    #[cfg(target_os = "linux")]
    Mutate(stress::mutate::Args),
    #[cfg(target_os = "linux")]
    Growth(stress::growth::Args),
    #[cfg(target_os = "linux")]
    Limits(stress::limits::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Fuzz(args) => fuzz::run(&args),
        Task::ImportIsa(args) => isa::import::run(&args),
        Task::Gen(args) => isa::generate::run(&args),
        Task::CheckIsa(args) => isa::check::run(&args),
        Task::CheckEffects(args) => isa::check_effects::run(&args),
        Task::Fixtures(args) => fixtures::run(&args),
        Task::Corpus(args) => corpus::run(&args),
        Task::Compare(args) => compare::run(&args),
        Task::CheckFlow(args) => flow::run(&args),
        Task::CheckOccupancy(args) => occupancy::run(&args),
        Task::CheckWaits(args) => waits::run(&args),
        Task::CheckRegisters(args) => registers::run(&args),
        Task::CheckReport(args) => profiles::check::run(&args),
        Task::Bench(args) => bench::run(&args),
        #[cfg(target_os = "linux")]
        Task::Mutate(args) => stress::mutate::run(&args),
        #[cfg(target_os = "linux")]
        Task::Growth(args) => stress::growth::run(&args),
        #[cfg(target_os = "linux")]
        Task::Limits(args) => stress::limits::run(&args),
    }
}

/// The workspace's folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}
