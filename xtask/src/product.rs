//! The `wavesym` binary, for the tasks that run it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::tool::{Run, json_lines};

/// Which binary a task runs.
#[derive(clap::Args)]
pub(crate) struct Choice {
    /// Run this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    wavesym: Option<PathBuf>,
}

impl Choice {
    /// The binary that was named, or else a fresh build in this cargo profile.
    pub(crate) fn or_build(&self, profile: &str) -> Result<PathBuf> {
        match &self.wavesym {
            Some(path) => {
                path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
            }
            None => build(profile),
        }
    }
}

/// A fresh build in this cargo profile.
pub(crate) fn build(profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--package=wavesym-cli", "--profile", profile]);
    cargo.arg("--message-format=json-render-diagnostics").current_dir(crate::root());
    let messages: Vec<serde_json::Value> = json_lines(&cargo.pipe(&[])?)?;
    let built = messages.iter().find_map(|message| message["executable"].as_str());
    Ok(built.context("cargo built no binary")?.into())
}

/// The rows of `wavesym SUBCOMMAND --json INPUT`, given this standard input.
pub(crate) fn rows<Row: DeserializeOwned>(
    wavesym: &Path,
    subcommand: &str,
    input: &Path,
    stdin: &str,
) -> Result<Vec<Row>> {
    json_lines(
        &Command::new(wavesym)
            .args(subcommand.split(' '))
            .arg("--json")
            .arg(input)
            .pipe(stdin.as_bytes())?,
    )
}
