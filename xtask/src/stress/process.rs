//! Runs one command under caps, and measures it in ways that a busy machine does not change.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::iter::{repeat, repeat_n};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{io, mem, ptr};

use anyhow::{Context, Result};

use super::Folder;
use crate::tool::anonymous_memory;

/// The file that standard output goes to, if it is kept.
pub(super) const STDOUT: &str = "stdout";
const STDERR: &str = "stderr";
/// A command that has used no CPU for this long is taken to wait for ever.
const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_OUTPUT: u64 = 2 << 30;

/// How a command is run.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub(super) cpu_seconds: u64,
    /// How often its memory is sampled.
    pub(super) interval: Duration,
    /// How many samples come first, without that wait.
    pub(super) quick_looks: usize,
    pub(super) keep_output: bool,
}

/// What became of a command.
pub(super) struct Outcome {
    pub(super) status: ExitStatus,
    pub(super) cpu: Duration,
    /// The peak of resident bytes, without mapped files.
    pub(super) memory: u64,
    pub(super) stderr: Vec<u8>,
}

impl Outcome {
    /// How it ended, with the start of what it said.
    pub(super) fn ending(&self) -> String {
        let said = String::from_utf8_lossy(&self.stderr);
        format!(
            "{} after {:.1?} of CPU: {:.300}",
            self.status,
            self.cpu,
            said.escape_debug().to_string()
        )
    }
}

/// Caps the address space of this process and all that it starts, from their first instruction.
pub(super) fn cap_memory(bytes: u64) -> Result<()> {
    Ok(set_limit(0, libc::RLIMIT_AS as _, bytes)?)
}

impl Folder {
    /// Runs `wavesym` with the words of `line`, which may end in `< FILE`.
    pub(super) fn run(&self, line: &str, watch: Watch) -> Result<Outcome> {
        let (args, stdin) = match line.split_once(" < ") {
            Some((args, file)) => (args, File::open(self.path(file))?.into()),
            None => (line, Stdio::null()),
        };
        let stdout = if watch.keep_output { self.create(STDOUT)?.into() } else { Stdio::null() };
        let mut command = Command::new(&self.wavesym);
        command.args(args.split(' ')).current_dir(self.path("")).env("NO_COLOR", "1");
        command.stdin(stdin).stdout(stdout).stderr(self.create(STDERR)?);
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        set_limit(child.id(), libc::RLIMIT_CPU as _, watch.cpu_seconds)?;
        set_limit(child.id(), libc::RLIMIT_FSIZE as _, LARGEST_OUTPUT)?;

        let (exit, mut memory) = (exit_signal(&child)?, 0);
        let (mut used, mut idle) = (Duration::ZERO, Duration::ZERO);
        // The first looks do not wait, or they would miss the peak of a run of milliseconds.
        for wait in repeat_n(Duration::ZERO, watch.quick_looks).chain(repeat(watch.interval)) {
            if is_ready(&exit, wait) {
                break;
            }
            memory = memory.max(anonymous_memory(&child).unwrap_or(0));
            // Adding intervals, and not reading a clock, leaves out the time that we were suspended.
            let before = mem::replace(&mut used, cpu_so_far(&child));
            idle = if used == before { idle + wait } else { Duration::ZERO };
            if idle > PATIENCE {
                child.kill()?;
            }
        }
        let (status, cpu) = reap(child)?;
        Ok(Outcome { status, cpu, memory, stderr: fs::read(self.path(STDERR))? })
    }
}

fn set_limit(process: u32, resource: libc::c_int, most: u64) -> io::Result<()> {
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: The new limit is a live value, and the old one is not asked for.
    check(unsafe { libc::prlimit(process as _, resource as _, &limit, ptr::null_mut()) }).map(drop)
}

/// A descriptor that is ready once the child has ended.
fn exit_signal(child: &Child) -> io::Result<OwnedFd> {
    // SAFETY: The call takes two numbers, and gives a new descriptor that nothing else owns.
    unsafe {
        Ok(OwnedFd::from_raw_fd(check(libc::syscall(libc::SYS_pidfd_open, child.id(), 0) as _)?))
    }
}

fn is_ready(descriptor: &OwnedFd, wait: Duration) -> bool {
    let mut wanted = libc::pollfd { fd: descriptor.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: The pointer is to one live value, as the count says.
    unsafe { libc::poll(&mut wanted, 1, wait.as_millis() as _) > 0 }
}

fn cpu_so_far(child: &Child) -> Duration {
    // SAFETY: All zeros are a valid time, and the pointers are to live values.
    unsafe {
        let (mut clock, mut time) = (0, mem::zeroed::<libc::timespec>());
        if libc::clock_getcpuclockid(child.id() as _, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

/// The child's status and CPU time, which the standard library does not give.
fn reap(child: Child) -> io::Result<(ExitStatus, Duration)> {
    // SAFETY: All zeros are a valid `rusage`.
    let (mut status, mut usage) = (0, unsafe { mem::zeroed::<libc::rusage>() });
    // SAFETY: Both pointers are to live values.
    check(unsafe { libc::wait4(child.id() as _, &mut status, 0, &mut usage) })?;
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((ExitStatus::from_raw(status), time(usage.ru_utime) + time(usage.ru_stime)))
}

fn check(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
