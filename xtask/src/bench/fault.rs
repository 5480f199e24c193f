//! `wavesym fault` beside the least that a script would do: count the PCs with a regex.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::fault_log;

const SCRIPT: &str = r"
import collections, re, sys
wave = re.compile(r'wave_\d+: pc=(0x[0-9a-f]+).*\((stopped.*|running)\)')
print(collections.Counter(m.groups() for m in map(wave.search, open(sys.argv[1])) if m))
";

pub(super) fn run(bench: &Bench) -> Result<()> {
    let objects = fixture("objects").join(fault_log::OBJECT);
    for (case, ranks, waves_per_rank, vector_registers) in [
        ("fault, a log of 3 waves", 1, 3, 8),
        ("fault, a log of 200 MB, 8 ranks", 8, 800, 34),
        ("fault, a log of 200 MB without registers", 8, 38_000, 0),
    ] {
        if bench.wants(case) {
            let path = bench.scratch(case);
            let mut log = BufWriter::new(File::create(&path)?);
            fault_log::Job { ranks, waves_per_rank, vector_registers }.write(&mut log)?;
            log.flush()?;
            let ours = bench.wavesym(&["fault"]).arg(&path).arg("--code-objects").arg(&objects);
            let theirs = Job::python(SCRIPT).arg(&path);
            bench.race(case, ours, "a Python script that counts PCs", theirs);
        }
    }
    Ok(())
}
