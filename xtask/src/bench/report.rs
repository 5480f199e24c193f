//! `wavesym report` beside the time that Python takes only to read the same files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::corpus::Library;
use crate::profiles::{Layout, Program, Run};

const LOAD: &str = "import json, sys\nfor path in sys.argv[1:]: json.load(open(path))";
const ROWS: &str = "import csv, sys\nfor row in csv.reader(open(sys.argv[1])): pass";
const RANKS: usize = 16;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let report = |path: &Path| bench.wavesym(&["report"]).arg(path);

    let tiny = fixture("profiles/image_results.json");
    bench.race("report, 120 samples", report(&tiny), "json.load", Job::python(LOAD).arg(&tiny));

    let object = bench.object(Library::Rocrand, "gfx90a")?;
    let program = &Program::new(&object, 20_000)?;
    let uri = &format!("file://{}", object.display());
    let host_trap = Run { program, uri, samples: 400_000, stochastic: false };
    let stochastic = Run { samples: 130_000, stochastic: true, ..host_trap };
    // One profile, and the flags of each case on it.
    let race =
        |name: &str, run: Run, layout, variants: &[&[&str]], search: &[PathBuf]| -> Result<()> {
            if bench.wants(&format!("report, {name}")) {
                let profile = bench.scratch(&format!("{name}_results.json").replace('/', ""));
                run.write_json(layout, File::create(&profile)?)?;
                let megabytes = profile.metadata()?.len() / 1_000_000;
                for &flags in variants {
                    let case = format!("report, {name} ({megabytes} MB) {}", flags.join(" "));
                    let ours = report(&profile).args(flags).args(search);
                    bench.race(case.trim_end(), ours, "json.load", Job::python(LOAD).arg(&profile));
                }
                fs::remove_file(profile)?;
            }
            Ok(())
        };
    let variants: &[&[_]] =
        &[&[], &["--by", "instruction", "--json"], &["-o", "report.html"], &["-o", "report.pprof"]];
    race("host trap", host_trap, Layout::AsWritten, variants, &[])?;
    race("stochastic", stochastic, Layout::AsWritten, &[&[]], &[])?;
    race("indented, tables last", stochastic, Layout::Resaved, &[&[]], &[])?;
    let in_memory = Run { uri: &program.memory_uri(), ..host_trap };
    let search = ["--code-objects".into(), Library::Rocrand.path()?];
    race("a memory:// object", in_memory, Layout::AsWritten, &[&[]], &search)?;
    if bench.huge() {
        let run = Run { samples: 3_500_000, ..host_trap };
        race("3.5 million samples", run, Layout::AsWritten, &[&[]], &[])?;
    }

    let case = format!("report, {RANKS} ranks of 100,000 samples");
    if bench.wants(&case) {
        let folder = bench.scratch("ranks");
        fs::create_dir(&folder)?;
        let ranks: Vec<_> =
            (0..RANKS).map(|rank| folder.join(format!("{rank}_results.json"))).collect();
        let run = Run { samples: 100_000, ..host_trap };
        ranks.iter().try_for_each(|rank| run.write_json(Layout::AsWritten, File::create(rank)?))?;
        bench.race(&case, report(&folder), "json.load", Job::python(LOAD).args(&ranks));
    }

    let case = "report, CSV of 130,000 samples";
    if bench.wants(case) {
        let table = bench.scratch("2_pc_sampling_stochastic.csv");
        stochastic.write_csv(File::create(&table)?)?;
        stochastic.write_kernel_trace(File::create(bench.scratch("2_kernel_trace.csv"))?)?;
        bench.race(case, report(&table), "csv.reader", Job::python(ROWS).arg(&table));
    }
    Ok(())
}
