//! Standard output, which pieces that are written on several threads reach in their order.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// What a pipe holds, unless it is made larger.
pub(crate) const PIPE_SIZE: usize = 64 << 10;

/// Standard output. After its first failure, all that is written is dropped.
#[derive(Default)]
pub(crate) struct Stream {
    state: Mutex<State>,
    turn_has_passed: Condvar,
}

#[derive(Default)]
struct State {
    /// The number of the piece whose text comes next.
    turn: usize,
    failure: Option<io::Error>,
}

impl Stream {
    /// Writes `bytes`, and fails if any write so far has.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let failure = &mut self.lock().failure;
        if failure.is_none() {
            *failure = write_out(bytes).err();
        }
        match failure {
            Some(error) => {
                Err(io::Error::new(error.kind(), format!("cannot write the output: {error}")))
            }
            None => Ok(()),
        }
    }

    /// Lets the piece with this number write.
    pub(crate) fn pass_turn_to(&self, piece: usize) {
        self.lock().turn = piece;
        self.turn_has_passed.notify_all();
    }

    /// Writes part of a piece that is too large to hold, once those before it are written.
    pub(crate) fn write_in_turn(&self, piece: usize, bytes: &[u8]) {
        drop(self.turn_has_passed.wait_while(self.lock(), |state| state.turn < piece));
        // A failure is reported by the next call of `write`.
        let _ = self.write(bytes);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn write_out(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    #[cfg(target_os = "linux")]
    if bytes.len() >= PIPE_SIZE {
        // A larger pipe lets us and the reader work at once. Anything else refuses, harmlessly.
        static WIDENED: std::sync::Once = std::sync::Once::new();
        WIDENED.call_once(|| _ = rustix::pipe::fcntl_setpipe_size(&stdout, 1 << 20));
    }
    stdout.write_all(bytes)?;
    stdout.flush()
}
