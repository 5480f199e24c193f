//! `wavesym markers` beside Python merely loading the same files.

use anyhow::Result;

use super::{Bench, Job};
use crate::marker_trace;

const LOAD_ALL: &str = "import glob, json, sys
for name in glob.glob(sys.argv[1] + '/*.json'): json.load(open(name))";

pub(super) fn run(bench: &Bench) -> Result<()> {
    let object = crate::root().join(marker_trace::OBJECT);
    let sizes = [("20,000", 20_000), ("a million", 1_000_000), ("ten million", 10_000_000)];
    for (size, records) in sizes {
        let (case, folder) = (format!("markers, {size} records"), bench.scratch(size));
        if bench.wants(&case) {
            marker_trace::write(&folder, records)?;
            let ours = bench.wavesym(&["markers"]).arg(&folder).arg("--code-objects").arg(&object);
            let race = |case: &str, ours| {
                bench.race(case, ours, "json.load", Job::python(LOAD_ALL).arg(&folder));
            };
            race(&case, ours.clone());
            if records == 1_000_000 {
                race(&format!("{case}, one thread"), ours.clone().arg("--threads=1"));
                race(&format!("{case}, timeline"), ours.arg("--format=chrome"));
            }
        }
    }
    Ok(())
}
