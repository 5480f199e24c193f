//! A command line to measure.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::measure::{COLD, Cost, WARM, fastest};
use crate::corpus::files_in;
use crate::tool::{Run, anonymous_memory};

/// A peer that takes longer is not also run cold, which could only make it slower.
const SLOW_SECONDS: f64 = 1.0;

/// Its output is thrown away.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Job {
    program: OsString,
    args: Vec<OsString>,
    stdin: Option<PathBuf>,
    piped: bool,
    status: i32,
    is_one_process: bool,
}

impl Job {
    pub(super) fn new(program: impl AsRef<OsStr>) -> Self {
        let program = program.as_ref().to_owned();
        Self {
            program,
            args: Vec::new(),
            stdin: None,
            piped: false,
            status: 0,
            is_one_process: true,
        }
    }

    /// One of LLVM's programs, such as `llvm-objdump`.
    pub(super) fn llvm(program: &str) -> Self {
        Self::new(crate::tool::llvm(program).get_program())
    }

    pub(super) fn python(script: &str) -> Self {
        // `python3` may be a version manager's script, which takes longer than a small job.
        static INTERPRETER: LazyLock<String> = LazyLock::new(|| {
            let path =
                Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).text();
            path.unwrap_or_else(|_| "python3".into())
        });
        Self::new(INTERPRETER.trim_end()).args(["-c", script])
    }

    /// Several programs, whose memory is not measured.
    pub(super) fn shell(script: &str) -> Self {
        Self { is_one_process: false, ..Self::new("bash").args(["-o", "pipefail", "-c", script]) }
    }

    pub(super) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(super) fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub(super) fn stdin(self, file: &Path) -> Self {
        Self { stdin: Some(file.to_owned()), ..self }
    }

    /// Sends the output through a pipe first.
    pub(super) fn piped(self) -> Self {
        Self { piped: true, ..self }
    }

    /// Expects this exit status instead of 0.
    pub(super) fn exits(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Runs it in `folder`: cold, which leaves its input in the cache, and then warm.
    pub(super) fn measure(&self, folder: &Path) -> Result<Cost> {
        let cold_seconds = Some(self.cold(folder)?);
        Ok(Cost { cold_seconds, ..self.warm(folder)? })
    }

    /// Likewise for a peer, whose input the command before it has just read.
    pub(super) fn measure_as_peer(&self, folder: &Path) -> Result<Cost> {
        // That command may have needed only a part of it.
        for file in self.inputs()? {
            std::io::copy(&mut File::open(file)?, &mut std::io::sink())?;
        }
        let warm = self.warm(folder)?;
        let cold_seconds = (warm.seconds < SLOW_SECONDS).then(|| self.cold(folder)).transpose()?;
        Ok(Cost { cold_seconds, ..warm })
    }

    /// The first run is watched for its memory.
    fn warm(&self, folder: &Path) -> Result<Cost> {
        let (mut memory, mut is_watched) = (None, self.is_one_process);
        let seconds = fastest(WARM, || {
            self.run(folder, std::mem::take(&mut is_watched).then_some(&mut memory))
        })?;
        Ok(Cost { seconds, cold_seconds: None, memory })
    }

    fn cold(&self, folder: &Path) -> Result<f64> {
        let inputs = self.inputs()?;
        // Only what has been written out can be dropped.
        inputs.iter().try_for_each(|file| File::open(file)?.sync_data())?;
        fastest(COLD, || {
            inputs.iter().try_for_each(|file| drop_from_cache(file))?;
            self.run(folder, None)
        })
    }

    /// Its standard input, the files that it names by absolute paths, and those in such folders.
    fn inputs(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::from_iter(self.stdin.clone());
        for path in self.args.iter().map(PathBuf::from).filter(|path| path.is_absolute()) {
            files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
        }
        files.retain(|path| path.is_file());
        Ok(files)
    }

    fn run(&self, folder: &Path, memory: Option<&mut Option<u64>>) -> Result<Duration> {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(folder).stderr(Stdio::null());
        command.stdin(
            self.stdin.as_ref().map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from),
        );
        command.stdout(if self.piped { Stdio::piped() } else { Stdio::null() });

        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let drain = |output| Command::new("cat").stdin(output).stdout(Stdio::null()).spawn();
        let reader = child.stdout.take().map(drain).transpose()?;
        if let Some(peak) = memory {
            while child.try_wait()?.is_none() {
                *peak = anonymous_memory(&child).max(*peak);
                // Ever more seldom, so that a run long enough to be the only one is not disturbed.
                thread::sleep(Duration::from_micros(100) + start.elapsed() / 500);
            }
        }
        let status = child.wait()?;
        reader.map(|mut reader| reader.wait()).transpose()?;
        ensure!(status.code() == Some(self.status), "{command:?} ended with {status}");
        Ok(start.elapsed())
    }
}

#[expect(unsafe_code, reason = "std cannot ask for this")]
fn drop_from_cache(path: &Path) -> Result<()> {
    let file = File::open(path)?;
    // SAFETY: the file is open, and the call takes no pointer.
    let failure = unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
    ensure!(failure == 0, "cannot drop {} from the page cache", path.display());
    Ok(())
}
