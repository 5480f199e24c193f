//! `cargo xtask check-registers`: holds live registers and spills against clang's own account of
//! them, and against the metadata of real libraries.

mod compiled;
mod generate;
pub(crate) mod reference;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fastrand::Rng;
use wavesym::catalog::{Catalog, Choice};
use wavesym::flow::SpillKind;

use self::compiled::Tally;
use crate::corpus::Library;

/// Hold live registers and spills against clang's, and against the corpus's metadata.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders whose metadata to go by, instead of the corpus.
    inputs: Vec<PathBuf>,
    /// How many kernels to generate for each target.
    #[arg(long, default_value_t = 30)]
    kernels: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The targets to compile for.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1201,gfx1250"
    )]
    targets: Vec<String>,
    /// Also compile these files of OpenCL or LLVM IR, such as Triton's.
    #[arg(long, num_args = 1..)]
    sources: Vec<PathBuf>,
    /// Print each difference from clang.
    #[arg(long)]
    verbose: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let generated = folder.path().join("generated.cl");
    std::fs::write(&generated, generate::kernels(args.kernels, &mut Rng::with_seed(args.seed)))?;
    let mut total = Tally::default();
    for target in &args.targets {
        let mut tally = Tally::default();
        for source in args.sources.iter().chain([&generated]) {
            tally.add_source(source, target, args.verbose)?;
        }
        println!("{target}\n  {tally}");
        total.add(&tally);
    }
    println!("all\n  {total}");

    let mut inputs = args.inputs.clone();
    if inputs.is_empty() {
        let libraries = [Library::Rocrand, Library::BnbRocm64, Library::BnbRocm715, Library::Cub];
        inputs = libraries.into_iter().map(Library::path).collect::<Result<_>>()?;
    }
    let contradictions = inputs.iter().map(|input| check_metadata(input)).sum::<Result<usize>>()?;
    ensure!(contradictions == 0, "{contradictions} kernels contradict their metadata");
    total.check()
}

/// Gives how many kernels of `input` peak above their count of registers, or have another number of
/// scalar spills than their metadata.
fn check_metadata(input: &Path) -> Result<usize> {
    let mut kernels = 0;
    let mut near_count = 0;
    let mut approximate = 0;
    let mut spilling_sgprs = 0;
    let mut spilling_vgprs = 0;
    let mut guessed = 0;
    let mut contradictions = 0;
    for entry in Catalog::open(input)?.objects(Choice::default())? {
        for kernel in entry.open()?.object().kernels().all {
            let resources = kernel.resources();
            let span = kernel.function().span();
            let graph = span.graph()?;
            let liveness = span.liveness(&graph)?;
            let peak = liveness.peak().map_or(0, |peak| u64::from(peak.vgprs));
            let vgprs = resources.vgprs.unwrap_or(u64::MAX);
            let spills = span.spills(&graph, Some(&resources))?;
            let (scalar, vector): (Vec<_>, Vec<_>) =
                spills.into_iter().partition(|spill| spill.kind == SpillKind::SgprToLane);
            let sites = scalar.iter().filter(|spill| !spill.is_reload).count() as u64;
            let sgpr_spills = resources.sgpr_spills.unwrap_or(0);

            kernels += 1;
            near_count += usize::from(5 * peak / 4 >= vgprs);
            approximate += usize::from(liveness.is_approximate());
            spilling_sgprs += usize::from(sgpr_spills > 0);
            if resources.vgpr_spills > Some(0) {
                spilling_vgprs += 1;
                guessed += usize::from(vector.is_empty() || vector.iter().any(|it| it.is_guess));
            }
            if peak > vgprs || sites != sgpr_spills {
                contradictions += 1;
                println!(
                    "{entry}: {} peaks at {peak} of {vgprs} VGPRs, and has {sites} of {sgpr_spills} SGPR spills",
                    kernel.symbol()
                );
            }
        }
    }
    println!(
        "{}: {kernels} kernels, {near_count} peak within 20% of their count, {approximate} approximate; \
        {spilling_sgprs} spill SGPRs; {spilling_vgprs} spill VGPRs, {guessed} of them unconfirmed; \
        {contradictions} contradictions",
        input.display()
    );
    Ok(contradictions)
}
