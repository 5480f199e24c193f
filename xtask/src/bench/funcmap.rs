//! `wavesym funcmap` beside LLVM's tools printing the section's text with its names demangled.

use anyhow::Result;

use super::{Bench, Job, fixture};
use crate::marker_trace;
use crate::tool::{LLVM_RELEASE, Run, llvm};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let script = format!(
        r#"llvm-readelf-{LLVM_RELEASE} -p .sqtt_funcmap "$0" | llvm-cxxfilt-{LLVM_RELEASE}"#
    );
    let race = |case: &str, object: &_| {
        let (ours, theirs) = (bench.wavesym(&["funcmap"]), Job::shell(&script));
        bench.race(case, ours.arg(object), "llvm-readelf and cxxfilt", theirs.arg(object));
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
