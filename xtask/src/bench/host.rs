//! The commands for host code, beside LLVM's.

use anyhow::Result;

use super::lookup::race_on;
use super::{Bench, Job};
use crate::host_programs::addresses_in;

pub(super) fn run(bench: &Bench) -> Result<()> {
    for (name, path) in bench.host_programs()? {
        let addresses = addresses_in(&path, 200_000)?;
        for (count, pcs) in [("one PC", &addresses[..1]), ("200,000 PCs", &addresses)] {
            race_on(bench, &["lookup", "--host"], &format!("{count}, {name}"), &path, pcs)?;
        }
        let host = bench.wavesym(&["host"]).arg(&path);
        let nm = Job::llvm("llvm-nm").args(["--demangle", "--print-size", "--line-numbers"]);
        bench.race(&format!("host, {name}"), host.clone(), "llvm-nm", nm.arg(&path));
        let dump = Job::llvm("llvm-dwarfdump").arg("--debug-line").arg(&path);
        bench.race(&format!("host --lines, {name}"), host.arg("--lines"), "llvm-dwarfdump", dump);
    }
    Ok(())
}
