//! Writes thread traces with the markers of a fixture's kernel.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

/// The object that was traced.
pub(crate) const OBJECT: &str = "fixtures/traces/run/77_gfx942_code_object_id_2.out";
/// One round of the fixture's kernel: load, compute, blur with a point and its payload, clamp.
const ROUND: [u32; 10] = [0x0a, 0x0f, 0x06, 0x10, 0x1234_5678, 1, 0x16, 1, 0, 1];
const ENGINES: usize = 4;
/// Each has 16 compute units of 4 SIMDs with 8 slots.
const SLOTS: usize = 512;
const RECORDS_A_WAVE: usize = 50 * ROUND.len();

/// A trace in which every slot of every engine is busy, each wave a record behind the next.
pub(crate) fn write(folder: &Path, records: usize) -> Result<()> {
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
