//! Lines from standard input, handed on as they arrive, so that another program can wait for each
//! answer.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use wavesym_profile::Limits;

/// Enough for every core to have work, and small enough to stay in a cache.
const READ_SIZE: usize = 256 << 10;

const FAILED: &str = "cannot read standard input";

/// Calls `handle` with all the whole lines that have arrived, until the input ends.
pub(crate) fn for_each_batch(
    limits: Limits,
    mut handle: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let mut stdin = io::stdin().lock();
    // The decoder waits for three bytes, which a first line such as `0` does not have.
    let mut input: Box<dyn Read> = match stdin.fill_buf().context(FAILED)? {
        [] => return Ok(()),
        [first, ..] if first.is_ascii() => Box::new(stdin),
        _ => Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(stdin)),
    };
    let (mut arrived, mut pending) = (vec![0; READ_SIZE], Vec::new());
    loop {
        let arrived = match input.read(&mut arrived) {
            Ok(0) => return handle(&String::from_utf8_lossy(&pending)),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            size => &arrived[..size.context(FAILED)?],
        };
        // A last CR may be half of a CRLF.
        let settled = arrived.strip_suffix(b"\r").unwrap_or(arrived);
        let whole =
            settled.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1);
        if whole > 0 {
            pending.extend(&arrived[..whole]);
            handle(&String::from_utf8_lossy(&pending))?;
            pending.clear();
        }
        pending.extend(&arrived[whole..]);
        ensure!(
            pending.len() <= limits.line_bytes,
            "a line of standard input is over the line_bytes limit of {}",
            limits.line_bytes
        );
    }
}

/// Whether all of the input is there already.
pub(crate) fn is_file() -> bool {
    std::path::Path::new("/dev/stdin").is_file()
}

/// The lines of a batch, whether LF, CRLF or CR ends them.
pub(crate) fn lines(batch: &str) -> impl Iterator<Item = &str> {
    let mut rest = batch;
    std::iter::from_fn(move || {
        let end = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
        let (line, ending) = rest.split_at(end.or((!rest.is_empty()).then_some(rest.len()))?);
        rest = ending.strip_prefix("\r\n").or_else(|| ending.get(1..)).unwrap_or_default();
        Some(line)
    })
}
