//! `wavesym ls` and `extract` beside `llvm-objdump --offloading`, which can only do both at once.

use std::fs::{self, File};
use std::io;

use anyhow::Result;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Bench, Job, fixture};
use crate::corpus::Library;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let tiny = fixture("containers/launch.o");
    let mut inputs = vec![("an 8 kB object file", tiny), ("cub", Library::Cub.path()?)];
    if bench.huge() {
        inputs.push(("rocSPARSE", Library::Rocsparse.path()?));
    }
    for (name, input) in inputs {
        // llvm-objdump writes beside its input.
        let link = bench.scratch(&format!("{name}.so"));
        fs::hard_link(&input, &link).or_else(|_| fs::copy(&input, &link).map(drop))?;
        let peer = Job::llvm("llvm-objdump").arg("--offloading").arg(&link);
        for command in [&["ls"][..], &["extract", "-o", "extracted"]] {
            let (case, ours) =
                (format!("{}, {name}", command[0]), bench.wavesym(command).arg(&link));
            bench.race(&case, ours, "llvm-objdump --offloading", peer.clone());
        }
    }

    // llvm-objdump crashes on this one.
    let compressed = bench.wavesym(&["ls"]).arg(Library::BnbRocm715.path()?);
    bench.alone("ls, bitsandbytes' 75 compressed objects", compressed);

    let case = "ls, a wheel with cub and rocRAND";
    if bench.wants(case) {
        let wheel = bench.scratch("libraries.whl");
        let mut zip = ZipWriter::new(File::create(&wheel)?);
        for (name, library) in [("cub.so", Library::Cub), ("rocrand.so", Library::Rocrand)] {
            zip.start_file(name, SimpleFileOptions::default())?;
            io::copy(&mut File::open(library.path()?)?, &mut zip)?;
        }
        zip.finish()?;
        let unzip = Job::new("unzip").arg("-p").arg(&wheel);
        bench.race(case, bench.wavesym(&["ls"]).arg(&wheel), "unzip -p alone", unzip);
    }
    Ok(())
}
