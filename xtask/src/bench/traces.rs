//! Parsing a funcmap, and `wavesym markers` beside Python merely loading the same files.

use std::fmt::Write as _;
use std::fs;

use anyhow::Result;
use wavesym::funcmap::Funcmap;

use super::{Bench, Cost, Job};
use crate::marker_trace;

const LOAD_ALL: &str = "import glob, json, sys
for name in glob.glob(sys.argv[1] + '/*.json'): json.load(open(name))";

pub(super) fn run(bench: &Bench) -> Result<()> {
    funcmap(bench, "funcmap, a byte of a million short rows", |id| format!("U:{id}:scope{id}"))?;
    funcmap(bench, "funcmap, a byte of a million usual rows", |id| match id % 4 {
        0 => format!("P:{id}:addr_trace_load@k.hip:{id}\nR:{id}:extra_payload_count=130"),
        _ => format!("F:{id}:_ZN6detail6stage{id}IfEEvPT_@/src/stages.h:{id}"),
    })?;

    let object = crate::root().join(marker_trace::OBJECT);
    for (size, records) in [("a million", 1_000_000), ("ten million", 10_000_000)] {
        let case = format!("markers, {size} records");
        if !bench.wants(&case) {
            continue;
        }
        let folder = bench.scratch("trace");
        marker_trace::write(&folder, records)?;
        let markers = |args| bench.wavesym(args).arg(&folder).arg("--code-objects").arg(&object);
        let python = Job::new("python3").args(["-c", LOAD_ALL]).arg(&folder);
        bench.race(&case, markers(&["markers"]), "json.load", python)?;
        bench.alone(&format!("{case}, one thread"), markers(&["markers", "--threads=1"]))?;
        bench.alone(&format!("{case}, timeline"), markers(&["markers", "--format=chrome"]))?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

fn funcmap(bench: &Bench, case: &str, row: impl Fn(u32) -> String) -> Result<()> {
    if bench.wants(case) {
        let mut section = String::new();
        (1..=1_000_000).try_for_each(|id| writeln!(section, "{}", row(id)))?;
        let cost = Cost::per_item(section.len(), || Funcmap::parse(section.as_bytes()))?;
        bench.record(case, cost, None);
    }
    Ok(())
}
