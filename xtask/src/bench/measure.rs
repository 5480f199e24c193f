//! Times programs and closures, and watches a program's memory.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, ensure};

use crate::tool::{Run, anonymous_memory};

/// Work is repeated until it has taken this long, and its fastest run counts.
const BUDGET: Duration = Duration::from_secs(2);
const MOST_RUNS: usize = 100;

/// What a piece of work cost.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub(super) seconds: f64,
    /// The peak of resident bytes, without mapped files.
    pub(super) memory: Option<u64>,
}

impl Cost {
    /// The cost of one item, for work in this process that does `items` of them.
    pub(super) fn per_item<T>(items: usize, mut work: impl FnMut() -> T) -> Result<Self> {
        let time = fastest(|| {
            let start = Instant::now();
            std::hint::black_box(work());
            Ok(start.elapsed())
        })?;
        Ok(Self { seconds: time.as_secs_f64() / items as f64, memory: None })
    }
}

/// A command line to measure. Its output is thrown away.
#[derive(Clone)]
pub(super) struct Job {
    program: OsString,
    args: Vec<OsString>,
    stdin: Option<PathBuf>,
    piped: bool,
    status: i32,
}

impl Job {
    pub(super) fn new(program: impl AsRef<OsStr>) -> Self {
        let program = program.as_ref().to_owned();
        Self { program, args: Vec::new(), stdin: None, piped: false, status: 0 }
    }

    /// One of LLVM's programs, such as `llvm-objdump`.
    pub(super) fn llvm(program: &str) -> Self {
        Self::new(crate::tool::llvm(program).get_program())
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

    /// Runs it in `folder`, once for its memory and then for its time. If `cold`, the files that
    /// it names are dropped from the page cache before each run.
    pub(super) fn measure(&self, folder: &Path, cold: bool) -> Result<Cost> {
        let mut memory = None;
        self.run(folder, |child| {
            loop {
                memory = memory.max(anonymous_memory(child));
                match child.try_wait()? {
                    Some(status) => return Ok(status),
                    None => thread::sleep(Duration::from_micros(100)),
                }
            }
        })?;
        let time = fastest(|| {
            for file in self.args.iter().map(Path::new).filter(|path| cold && path.is_file()) {
                let mut dd = Command::new("dd");
                dd.args(["iflag=nocache", "count=0", "status=none"])
                    .arg(format!("if={}", file.display()))
                    .run()?;
            }
            self.run(folder, Child::wait)
        })?;
        Ok(Cost { seconds: time.as_secs_f64(), memory })
    }

    fn run(
        &self,
        folder: &Path,
        wait: impl FnOnce(&mut Child) -> io::Result<ExitStatus>,
    ) -> Result<Duration> {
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
        let status = wait(&mut child)?;
        reader.map(|mut reader| reader.wait()).transpose()?;
        ensure!(status.code() == Some(self.status), "{command:?} ended with {status}");
        Ok(start.elapsed())
    }
}

fn fastest(mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let mut times = Vec::new();
    while times.len() < MOST_RUNS && times.iter().sum::<Duration>() < BUDGET {
        times.push(run()?);
    }
    times.into_iter().min().context("nothing ran")
}
