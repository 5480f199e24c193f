//! A fuzz target: its program, and its folders of inputs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Result, ensure};

use crate::root;
use crate::tool::Run;

const MEMORY_CAP_MB: u32 = 2048;
const SECONDS_PER_INPUT: u32 = 10;

pub(super) struct Target(String);

impl Target {
    /// The targets with these names, or all if there are none.
    pub(super) fn named(names: &[String]) -> Result<Vec<Self>> {
        if !names.is_empty() {
            return Ok(names.iter().cloned().map(Self).collect());
        }
        let list = Command::new("cargo").args(["fuzz", "list"]).current_dir(root()).text()?;
        let all = Vec::from_iter(list.lines().map(|name| Self(name.into())));
        let files = fs::read_dir(root().join("fuzz/fuzz_targets"))?.count();
        ensure!(files == all.len(), "fuzz/Cargo.toml does not list every file in fuzz_targets");
        Ok(all)
    }

    /// Its own part of `fuzz/KIND`.
    pub(super) fn folder(&self, kind: &str) -> PathBuf {
        root().join("fuzz").join(kind).join(&self.0)
    }

    /// The folder of what earlier runs found, and then that of its seeds: its own, or the fixtures.
    pub(super) fn inputs(&self) -> Result<[PathBuf; 2]> {
        let (corpus, seeds) = (self.folder("corpus"), self.folder("seeds"));
        fs::create_dir_all(&corpus)?;
        Ok([corpus, if seeds.is_dir() { seeds } else { root().join("fixtures") }])
    }

    /// Its program, as Cargo built it into `build_folder`.
    pub(super) fn program(&self, build_folder: &Path) -> Result<PathBuf> {
        Ok(build_folder.join(host()?).join("release").join(&self.0))
    }

    /// Runs its [program](Self::program) under the caps.
    pub(super) fn command(&self, build_folder: &Path) -> Result<Command> {
        let artifacts = self.folder("artifacts");
        fs::create_dir_all(&artifacts)?;
        let mut command = Command::new(self.program(build_folder)?);
        command
            .arg(format!("-timeout={SECONDS_PER_INPUT}"))
            .arg(format!("-rss_limit_mb={MEMORY_CAP_MB}"))
            .arg(format!("-artifact_prefix={}/", artifacts.display()));
        Ok(command)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Building for a named target keeps the instrumentation out of build scripts and macros.
pub(super) fn host() -> Result<String> {
    Ok(Command::new("rustc").arg("--print=host-tuple").text()?.trim().into())
}
