//! `wavesym funcmap` beside `llvm-readelf`, which only prints the section's text.

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::marker_trace;
use crate::tool::{Run, llvm};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let race = |case: &str, object: &_| {
        let readelf = Job::llvm("llvm-readelf").arg("--string-dump=.sqtt_funcmap").arg(object);
        bench.race(case, bench.wavesym(&["funcmap"]).arg(object), "llvm-readelf -p", readelf);
    };
    race("funcmap, one kernel's", &crate::root().join(marker_trace::OBJECT));
    for (case, rows) in [("funcmap, 10,000 rows", 10_000), ("funcmap, a million rows", 1_000_000)] {
        if bench.wants(case) {
            let (section, object) = (bench.scratch("section"), bench.scratch(case));
            std::fs::write(&section, String::from_iter((1..=rows).map(row)))?;
            let mut objcopy = llvm("llvm-objcopy");
            objcopy.arg(format!("--add-section=.sqtt_funcmap={}", section.display()));
            objcopy.args([&fixture("objects/image-gfx942.co"), &object]).run()?;
            race(case, &object);
        }
    }
    Ok(())
}

fn row(id: u32) -> String {
    match id % 4 {
        0 => format!("P:{id}:addr_trace_load@k.hip:{id}\nR:{id}:extra_payload_count=130\n"),
        _ => format!("F:{id}:_ZN6detail12stage{id:07}IfEEvPT_@/src/stages.h:{id}\n"),
    }
}
