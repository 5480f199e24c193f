//! Parsing a funcmap, and `wavesym markers` beside Python merely loading the same files.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use wavesym::funcmap::Funcmap;

use super::{Bench, Cost, Job};

const LOAD_ALL: &str = "import glob, json, sys
for name in glob.glob(sys.argv[1] + '/*.json'): json.load(open(name))";

/// One round of the fixture's kernel: load, compute, blur with a point and its payload, clamp.
const ROUND: [u32; 10] = [0x0a, 0x0f, 0x06, 0x10, 0x1234_5678, 1, 0x16, 1, 0, 1];
const ENGINES: usize = 4;
/// Each has 16 compute units of 4 SIMDs with 8 slots.
const SLOTS: usize = 512;
const RECORDS_A_WAVE: usize = 50 * ROUND.len();

pub(super) fn run(bench: &Bench) -> Result<()> {
    funcmap(bench, "funcmap, a byte of a million short rows", |id| format!("U:{id}:scope{id}"))?;
    funcmap(bench, "funcmap, a byte of a million usual rows", |id| match id % 4 {
        0 => format!("P:{id}:addr_trace_load@k.hip:{id}\nR:{id}:extra_payload_count=130"),
        _ => format!("F:{id}:_ZN6detail6stage{id}IfEEvPT_@/src/stages.h:{id}"),
    })?;

    let object = crate::root().join("fixtures/traces/run/77_gfx942_code_object_id_2.out");
    for (size, records) in [("a million", 1_000_000), ("ten million", 10_000_000)] {
        let case = format!("markers, {size} records");
        if !bench.wants(&case) {
            continue;
        }
        let folder = bench.scratch("trace");
        write_trace(&folder, records)?;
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

/// A trace in which every slot of every engine is busy, each wave a record behind the next.
fn write_trace(folder: &Path, records: usize) -> Result<()> {
    fs::create_dir_all(folder)?;
    let steps = (records / ENGINES).div_ceil(SLOTS * ROUND.len()) * ROUND.len();
    let mut occupancy = serde_json::json!({"dispatches": {"1": "_Z6smoothPfi"}});
    for engine in 0..ENGINES {
        let mut file =
            BufWriter::new(File::create(folder.join(format!("shaderdata_{engine}_0.json")))?);
        let (mut launches, mut before) = (Vec::new(), r#"{"type":"shaderdata","records":["#);
        for at in 0..steps * SLOTS {
            // An odd stride visits the slots out of order, as the hardware does.
            let (step, slot, time) = (at / SLOTS, at * 197 % SLOTS, 100_000 + 4 * at);
            let (cu, simd, wave) = (slot / 32, slot / 8 % 4, slot % 8);
            if step % RECORDS_A_WAVE == 0 {
                launches.push([time, cu, simd, wave, 1, 1]);
            }
            write!(file, "{before}[{time},{},{cu},{simd},{wave},0]", ROUND[step % ROUND.len()])?;
            before = ",";
        }
        file.write_all(b"]}").and_then(|()| file.flush())?;
        occupancy[engine.to_string()] = serde_json::json!(launches);
    }
    Ok(fs::write(folder.join("occupancy.json"), occupancy.to_string())?)
}
