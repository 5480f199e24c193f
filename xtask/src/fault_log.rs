//! Writes logs in the shape of ROCr's debug agent, around instructions that LLVM disassembled.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result};

/// The object that the job ran, under `fixtures/objects/`.
pub(crate) const OBJECT: &str = "image-gfx942.co";
const KERNEL: &str = "fade(float*, float const*, float, int)";
const ENTRY: u64 = 0x1b00;
/// After the kernel's two loads, and after its store.
const PCS: [u64; 3] = [0x1b58, 0x1b58, 0x1b6c];

/// A job in which every rank loaded the object at an address of its own, and faulted.
pub(crate) struct Job {
    pub(crate) ranks: u64,
    pub(crate) waves_per_rank: usize,
    pub(crate) vector_registers: usize,
}

impl Job {
    /// The name under which the agent saves a rank's copy of the object.
    pub(crate) fn saved_name(rank: u64) -> Result<String> {
        Ok(format!("1_{}", uri(rank)?.replace([':', '/', '#', '&', '='], "_")))
    }

    /// Writes the ranks' dumps, interleaved line by line as a launcher does.
    pub(crate) fn write(&self, log: &mut impl Write) -> Result<()> {
        let listing =
            fs::read_to_string(crate::root().join(format!("fixtures/expected/{OBJECT}.tsv")))?;
        for rank in 0..self.ranks {
            writeln!(log, "[rank{rank}]: step 41, loss 0.731")?;
        }
        for wave in 0..self.waves_per_rank {
            let dumps = (0..self.ranks).map(|rank| self.dump(rank, wave, &listing));
            let dumps = dumps.collect::<Result<Vec<_>>>()?;
            for line in 0..dumps.first().map_or(0, Vec::len) {
                for (rank, dump) in dumps.iter().enumerate() {
                    writeln!(log, "{}", format!("[rank{rank}]: {}", dump[line]).trim_end())?;
                }
            }
        }
        Ok(writeln!(
            log,
            "[rank0]: Memory access fault by GPU node-4 (Agent handle: 0x55aa1230) on address \
             0x7f0000900000. Reason: Page not present or supervisor privilege."
        )?)
    }

    fn dump(&self, rank: u64, wave: usize, listing: &str) -> Result<Vec<String>> {
        let (base, address) = (0x7f00_0000_0000 + (rank << 32), PCS[wave % PCS.len()]);
        let (pc, entry) = (base + address, base + ENTRY);
        let mut lines = vec![
            "-".repeat(56),
            format!(
                "wave_{}: pc={pc:#x} (kernel_code_entry={entry:#x} <{KERNEL}>, kernargs={:#x}) \
                 (stopped, reason: MEMORY_VIOLATION)",
                wave + 1,
                base + 0x50_0000
            ),
            String::new(),
            "system registers:".into(),
            format!("{:>14}: {pc:016x}{:>14}: ffffffffffffffff", "pc", "exec"),
            String::new(),
            "vector registers:".into(),
        ];
        for register in 0..self.vector_registers {
            let lanes = (0..64).map(|lane| format!(" [{lane}] {:08x}", lane * 4 + wave * 256));
            lines.push(format!("{:>14}:{}", format!("v{register}"), String::from_iter(lanes)));
        }
        lines.extend([
            String::new(),
            format!("Disassembly for function {KERNEL}:"),
            format!("    code object: {}", uri(rank)?),
            format!("    loaded at: [{base:#x}-{:#x}]", base + 0x5000),
            String::new(),
        ]);
        let row = listing.lines().find(|row| row.starts_with(&format!("{address:#x}\t")));
        let text = row.and_then(|row| row.split('\t').nth(4)).context("the object has changed")?;
        lines.push(format!(" => {pc:#x} <+{}>:    {text}", address - ENTRY));
        lines.extend([String::new(), "End of disassembly.".into()]);
        Ok(lines)
    }
}

fn uri(rank: u64) -> Result<String> {
    let size = fs::metadata(crate::root().join("fixtures/objects").join(OBJECT))?.len();
    Ok(format!("memory://{}#offset=0x55aa0000&size={size}", 4711 + rank))
}
