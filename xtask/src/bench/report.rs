//! `wavesym report` beside the time that Python takes only to read the same files.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;

use super::{Bench, Job};
use crate::corpus::Library;
use crate::profiles::{Layout, Program, Run};

const LOAD: &str = "import json, sys\nfor path in sys.argv[1:]: json.load(open(path))";
const ROWS: &str = "import csv, sys\nfor row in csv.reader(open(sys.argv[1])): pass";
const RANKS: usize = 16;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let python = |program| Job::new("python3").args(["-c", program]);
    let report = |path: &Path| bench.wavesym(&["report"]).arg(path);

    let tiny = crate::root().join("fixtures/profiles/image_results.json");
    bench.race("report, 120 samples", report(&tiny), "json.load", python(LOAD).arg(&tiny))?;

    let object = bench.object(Library::Rocrand, "gfx90a")?;
    let program = &Program::new(&object, 20_000)?;
    let uri = &format!("file://{}", object.display());
    let host_trap = Run { program, uri, samples: 400_000, stochastic: false };
    let stochastic = Run { samples: 130_000, stochastic: true, ..host_trap };
    let profile = bench.scratch("1_results.json");
    let race = |case: &str, run: Run, layout, ours: Job| -> Result<()> {
        if bench.wants(case) {
            run.write_json(layout, File::create(&profile)?)?;
            let case = format!("{case} ({} MB)", profile.metadata()?.len() / 1_000_000);
            bench.race(&case, ours, "json.load", python(LOAD).arg(&profile))?;
        }
        Ok(())
    };
    race("report, host trap", host_trap, Layout::AsWritten, report(&profile))?;
    race("report, stochastic", stochastic, Layout::AsWritten, report(&profile))?;
    race("report, indented, tables last", stochastic, Layout::Resaved, report(&profile))?;
    let rows = report(&profile).args(["--by", "instruction", "--json"]);
    race("report --by instruction --json", host_trap, Layout::AsWritten, rows)?;
    let in_memory = Run { uri: &program.memory_uri(), ..host_trap };
    let search = report(&profile).arg("--code-objects").arg(Library::Rocrand.path()?);
    race("report, a memory:// object", in_memory, Layout::AsWritten, search)?;
    if bench.huge() {
        let run = Run { samples: 3_500_000, ..host_trap };
        race("report, 3.5 million samples", run, Layout::AsWritten, report(&profile))?;
    }

    let case = format!("report, {RANKS} ranks of 100,000 samples");
    if bench.wants(&case) {
        let folder = bench.scratch("ranks");
        fs::create_dir(&folder)?;
        let ranks: Vec<_> =
            (0..RANKS).map(|rank| folder.join(format!("{rank}_results.json"))).collect();
        let run = Run { samples: 100_000, ..host_trap };
        ranks.iter().try_for_each(|rank| run.write_json(Layout::AsWritten, File::create(rank)?))?;
        bench.race(&case, report(&folder), "json.load", python(LOAD).args(&ranks))?;
    }

    let case = "report, CSV of 130,000 samples";
    if bench.wants(case) {
        let table = bench.scratch("2_pc_sampling_stochastic.csv");
        stochastic.write_csv(File::create(&table)?)?;
        stochastic.write_kernel_trace(File::create(bench.scratch("2_kernel_trace.csv"))?)?;
        bench.race(case, report(&table), "csv.reader", python(ROWS).arg(&table))?;
    }
    Ok(())
}
