//! The commands for host code, beside LLVM's.

use anyhow::Result;

use super::lookup::race_on;
use super::{Bench, Job};
use crate::host_programs::addresses_in;
use crate::tool::LLVM_RELEASE;

const NM_FLAGS: [&str; 3] = ["--demangle", "--print-size", "--line-numbers"];

pub(super) fn run(bench: &Bench) -> Result<()> {
    let nm = format!("llvm-nm-{LLVM_RELEASE} {}", NM_FLAGS.join(" "));
    let symbols_and_lines =
        format!(r#"{nm} "$0" && llvm-dwarfdump-{LLVM_RELEASE} --debug-line "$0""#);
    for (name, path) in bench.host_programs()? {
        let addresses = addresses_in(&path, 200_000)?;
        for (count, pcs) in [("one PC", &addresses[..1]), ("200,000 PCs", &addresses)] {
            race_on(bench, &["lookup", "--host"], &format!("{count}, {name}"), &path, pcs)?;
        }
        let host = bench.wavesym(&["host"]).arg(&path);
        let nm = Job::llvm("llvm-nm").args(NM_FLAGS).arg(&path);
        bench.race(&format!("host, {name}"), host.clone(), "llvm-nm", nm);
        let both = Job::shell(&symbols_and_lines).arg(&path);
        bench.race(
            &format!("host --lines, {name}"),
            host.arg("--lines"),
            "llvm-nm and dwarfdump",
            both,
        );
    }
    Ok(())
}
