//! Replays the targets' inputs on a build that counts lines.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use wavesym::internal::Walk;

use super::target::{Target, host};
use crate::root;
use crate::tool::{Run, llvm};

/// The code that reads input, under `crates/`.
const PARTS: [&str; 13] = [
    "wavesym-elf/src",
    "wavesym-grammar/src",
    "wavesym-isa/src",
    "wavesym-ranges/src",
    "wavesym-bundle/src",
    "wavesym-names/src",
    "wavesym-dwarf/src",
    "wavesym-object/src",
    "wavesym/src/catalog",
    "wavesym/src/host",
    "wavesym/src/record",
    "wavesym/src/space",
    "wavesym-profile/src",
];
/// Keeps a command line within any system's limit.
const INPUTS_PER_RUN: usize = 1000;

pub(super) fn report(targets: &[Target]) -> Result<()> {
    let (built, results) = (root().join("fuzz/target/coverage"), root().join("fuzz/coverage"));
    build(targets, &built)?;
    let counts = tempfile::tempdir()?;
    fs::create_dir_all(&results)?;
    for target in targets {
        replay(target, &built, counts.path(), &results.join(format!("{target}.log")))?;
    }

    let (merged, lcov_path) = (results.join("merged.profdata"), results.join("lcov.info"));
    llvm("llvm-profdata")
        .args(["merge", "--sparse", "-o"])
        .arg(&merged)
        .arg(counts.path())
        .run()?;
    let mut export = llvm("llvm-cov");
    export.args(["export", "--format=lcov", "--skip-functions", "--instr-profile"]).arg(&merged);
    for target in targets {
        export.arg("--object").arg(target.program(&built)?);
    }
    let lcov = export.arg("--sources").arg(root().join("crates")).text()?;
    fs::write(&lcov_path, &lcov)?;

    println!("| code | lines | reached |\n|---|--:|--:|");
    for part in PARTS {
        let (lines, reached) = count(&lcov, &root().join("crates").join(part));
        // The chosen targets may link none of it.
        let Some(thousandths) = (1000 * reached).checked_div(lines) else { continue };
        let share = thousandths as f64 / 10.0;
        println!("| `{}` | {lines} | {share:.1}% |", part.replace("/src", ""));
    }
    eprintln!("{} has the count of each line", lcov_path.display());
    Ok(())
}

fn build(targets: &[Target], folder: &Path) -> Result<()> {
    Command::new("cargo")
        .args(["build", "--release", "--manifest-path=fuzz/Cargo.toml", "--target", &host()?])
        .args(targets.iter().map(|target| format!("--bin={target}")))
        .arg("--target-dir")
        .arg(folder)
        // With several units a crate, the linker would drop one that nothing calls, and its lines.
        .env(
            "RUSTFLAGS",
            "-Cinstrument-coverage -Ccodegen-units=1 -Cdebug-assertions --cfg fuzzing",
        )
        .current_dir(root())
        .run()
}

fn replay(target: &Target, built: &Path, counts: &Path, log: &Path) -> Result<()> {
    let files = |folder: PathBuf| Walk::new(&folder, |_, _| true).files;
    let inputs = Vec::from_iter(target.inputs()?.into_iter().flat_map(files));
    for some in inputs.chunks(INPUTS_PER_RUN) {
        let status = target
            .command(built)?
            .args(some)
            .env("LLVM_PROFILE_FILE", counts.join("%m.profraw"))
            .stderr(File::create(log)?)
            .status()
            .with_context(|| format!("cannot run {target}"))?;
        ensure!(status.success(), "{target} fails on one of its inputs; see {}", log.display());
    }
    Ok(())
}

/// How many lines with code the files under `folder` have, and how many of them ran.
fn count(lcov: &str, folder: &Path) -> (usize, usize) {
    let is_inside =
        |file: &&str| file.lines().next().is_some_and(|path| Path::new(path).starts_with(folder));
    let files = lcov.split("SF:").filter(is_inside);
    let lines = Vec::from_iter(files.flat_map(str::lines).filter(|line| line.starts_with("DA:")));
    (lines.len(), lines.iter().filter(|line| !line.ends_with(",0")).count())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_lines_under_a_folder_count() {
        let lcov = "SF:/a/src/x.rs\nDA:1,10\nDA:2,0\nLF:9\nend_of_record\n\
                    SF:/a/src2/x.rs\nDA:1,1\nend_of_record\n\
                    SF:/a/src/y/z.rs\nDA:7,1\nend_of_record\n";
        assert_eq!(super::count(lcov, "/a/src".as_ref()), (3, 2));
    }
}
