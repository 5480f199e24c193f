//! Runs other programs, and turns their failures into errors that name them.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

/// The release of LLVM's tools, such as llvm-objdump and lld. Their names end in this number, as
/// Debian has them. The instruction tables follow a newer release: see [`clang_23`].
pub(crate) const LLVM_RELEASE: u32 = 22;

/// One of LLVM's programs, such as `clang` or `llvm-objdump`, run in the workspace's folder.
pub(crate) fn llvm(program: &str) -> Command {
    let mut command = Command::new(format!("{program}-{LLVM_RELEASE}"));
    command.current_dir(crate::root());
    command
}

/// clang of the release that the instruction tables come from, run in the workspace's folder.
pub(crate) fn clang_23() -> Result<Command> {
    let mut command = Command::new(find_clang_23()?);
    command.current_dir(crate::root());
    Ok(command)
}

/// The LLVM library that is installed with [`clang_23`]. Its decoder is the reference for our text.
pub(crate) fn library_23() -> Result<PathBuf> {
    Ok(find_clang_23()?.canonicalize()?.with_file_name("../lib/libLLVM-23.so"))
}

/// Looks on the `PATH`, and then where `.ci/run setup` installs it.
fn find_clang_23() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain([crate::root().join("target/tools/bin")]);
    let clang = folders.map(|folder| folder.join("clang-23")).find(|clang| clang.is_file());
    clang.context("clang-23 is not on the PATH; `.ci/run setup` installs it")
}

/// Ways to run a command that must succeed.
pub(crate) trait Run {
    /// Runs it with this standard input, and gives its standard output.
    fn pipe(&mut self, input: &[u8]) -> Result<Vec<u8>>;

    /// Runs it, and gives its standard output as text.
    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.pipe(&[])?)?)
    }

    /// Runs it for its effect.
    fn run(&mut self) -> Result<()> {
        self.pipe(&[]).map(drop)
    }
}

impl Run for Command {
    fn pipe(&mut self, input: &[u8]) -> Result<Vec<u8>> {
        let spawned = self.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned
            .with_context(|| format!("cannot start {:?}: is it installed?", self.get_program()))?;
        let mut stdin = child.stdin.take().context("the child has no standard input")?;
        let output = std::thread::scope(|scope| {
            // A child that stops reading says why through its exit status.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })?;
        ensure!(output.status.success(), "{self:?} failed: {}", output.status);
        Ok(output.stdout)
    }
}

/// What a program printed as JSON Lines.
pub(crate) fn json_lines<Row: DeserializeOwned>(text: &[u8]) -> Result<Vec<Row>> {
    Ok(serde_json::Deserializer::from_slice(text).into_iter().collect::<Result<_, _>>()?)
}

/// A running program's resident bytes, without mapped files. Linux keeps no peak, so sample it.
pub(crate) fn anonymous_memory(child: &Child) -> Option<u64> {
    memory_figure(child.id(), "RssAnon")
}

/// A field of `/proc/PROCESS/status`, in bytes.
pub(crate) fn memory_figure(process: impl Display, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once(&format!("{field}:"))?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
