//! `cargo xtask check-waits`: holds `wavesym check` against the compiler. What that made must be
//! clean, and must not stay so when one of its waits or wait states is taken away.

mod matrix;
mod mutation;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use fastrand::Rng;
use wavesym::Module;
use wavesym::catalog::{Catalog, Choice};
use wavesym::check::{Finding, Options, Report};
use wavesym::file::Bytes;
use wavesym::text::Text;

use self::mutation::{Damage, Tally};
use crate::corpus::Library;

const LEAST_OF_WAITS: f64 = 0.90;
const LEAST_OF_NOPS: f64 = 0.85;
/// The damage, the processor, and the [least share](Tally::strict_share) that must be caught.
const EXPERIMENTS: [(Damage, &str, f64); 6] = [
    (Damage::RemoveWait, "gfx90a", LEAST_OF_WAITS),
    (Damage::RemoveWait, "gfx942", LEAST_OF_WAITS),
    (Damage::RemoveWait, "gfx1100", LEAST_OF_WAITS),
    (Damage::RemoveWait, "gfx1201", LEAST_OF_WAITS),
    (Damage::ShortenNop, "gfx942", LEAST_OF_NOPS),
    (Damage::ShortenNop, "gfx950", LEAST_OF_NOPS),
];

/// Check that compiled code has no findings, and has some once a wait or a wait state is removed.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders of compiled code, instead of the corpus.
    inputs: Vec<PathBuf>,
    /// How many waits or wait states to remove for each processor, one at a time.
    #[arg(long, default_value_t = 2000)]
    cases: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut inputs = args.inputs.clone();
    if inputs.is_empty() {
        let libraries = [Library::Rocrand, Library::BnbRocm64, Library::BnbRocm715, Library::Cub];
        inputs = libraries.into_iter().map(Library::path).collect::<Result<_>>()?;
    }
    let mut failures = 0;
    let mut modules = BTreeMap::<String, Vec<Module>>::new();
    for input in &inputs {
        let catalog = Catalog::open(input)?;
        print!("{}: ", input.display());
        failures += unexplained_findings(&catalog)?;
        for entry in catalog.objects(Choice::default())? {
            let processor = entry.target().map(|it| it.processor.to_string()).unwrap_or_default();
            if EXPERIMENTS.iter().any(|experiment| experiment.1 == processor) {
                modules.entry(processor).or_default().push(entry.open()?);
            }
        }
    }
    for (damage, processor, least) in EXPERIMENTS {
        let Some(modules) = modules.get(processor) else { continue };
        let objects = Vec::from_iter(modules.iter().map(Module::object));
        let tally = Tally::of(damage, &objects, args.cases, &mut Rng::with_seed(args.seed))?;
        println!("{processor}, {damage}: {tally}");
        failures += usize::from(tally.strict_share() < least);
    }
    for processor in ["gfx90a", "gfx942", "gfx950"] {
        let mut rng = Rng::with_seed(args.seed);
        let bytes = Bytes::from_owner(matrix::kernels(processor, &mut rng)?);
        let catalog = Catalog::from_bytes("generated", bytes, &Default::default())?;
        print!("{processor}, generated matrix kernels: ");
        failures += unexplained_findings(&catalog)?;
        let module = catalog.one(Choice::default())?.open()?;
        let tally = Tally::of(Damage::ShortenNop, &[module.object()], args.cases, &mut rng)?;
        println!("  {}: {tally}", Damage::ShortenNop);
        failures += usize::from(tally.strict_share() < LEAST_OF_NOPS);
    }
    ensure!(failures == 0, "{failures} findings in compiled code, or experiments that fell short");
    Ok(())
}

fn unexplained_findings(catalog: &Catalog) -> Result<usize> {
    let mut options = Options::default();
    options.strict = true;
    options.threads = std::thread::available_parallelism()?;
    let mut report = Report::default();
    report.add(catalog, &options)?;
    let in_code = report.findings.iter().filter(|finding| finding.too_early.is_some());
    let (explained, others): (Vec<_>, Vec<_>) = in_code.partition(|it| is_from_old_compiler(it));
    println!(
        "{} functions, {} checked in part, {} known findings, {} others",
        report.functions,
        report.partly_checked.len(),
        explained.len(),
        others.len()
    );
    let mut text = Text::new(false);
    others.iter().for_each(|finding| _ = text.finding(finding));
    print!("{text}");
    Ok(others.len() + report.problems.len())
}

/// clang 19 lets a load overwrite the result of a load in flight on gfx12, as was safe before.
fn is_from_old_compiler(finding: &Finding) -> bool {
    let is_load = |text: &str| text.starts_with("global_load");
    finding.file.contains("rocm64")
        && finding.target.is_some_and(|target| target.processor.version() == Some((12, 0)))
        && finding.message.contains("overwritten")
        && finding.too_early.as_ref().is_some_and(|it| is_load(&it.instruction.text))
}
