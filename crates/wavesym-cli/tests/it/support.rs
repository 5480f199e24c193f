//! Runs the binary in the workspace's folder, so that `fixtures/objects/…` names a fixture.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The binary with these arguments, for a test that needs more than [`wavesym`] offers.
pub(crate) fn command(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavesym"));
    command.args(args).current_dir(root()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Like [`command`], started by a shell that runs `setup` first.
#[cfg(unix)]
pub(crate) fn in_shell(setup: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"{setup} && exec "$0" "$@""#), env!("CARGO_BIN_EXE_wavesym")]);
    shell.args(args).current_dir(root()).env_remove("CLICOLOR_FORCE");
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

pub(crate) fn wavesym(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
    wavesym_with_stdin(args, "")
}

pub(crate) fn wavesym_with_stdin(
    args: impl IntoIterator<Item: AsRef<OsStr>>,
    input: impl AsRef<[u8]>,
) -> Run {
    Run::of(&mut command(args), input.as_ref())
}

/// What a finished run left behind.
#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        Self {
            status: output.status.code().expect("ended by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the exit status, and that standard error mentions `cause`.
    #[track_caller]
    pub(crate) fn fails(self, status: i32, cause: &str) -> Self {
        assert!(self.stderr.contains(cause), "no {cause:?} in {:?}", self.stderr);
        self.exits(status)
    }

    /// Standard output, as JSON Lines.
    #[track_caller]
    pub(crate) fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}
