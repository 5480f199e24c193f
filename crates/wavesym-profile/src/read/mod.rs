//! Streaming readers of lines, CSV and JSON. They know nothing of GPUs.

pub(crate) mod compression;
pub mod csv;
pub(crate) mod input;
pub mod json;
mod lines;
mod text;

pub use lines::Lines;
pub use text::Text;

/// What every reader gives.
pub type Result<T> = std::result::Result<T, crate::ReadError>;

/// The value of a run of decimal digits, unless it is something else or too large.
#[inline]
fn decimal(digits: &[u8]) -> Option<u64> {
    // Nineteen digits cannot overflow, so only those after them need checked arithmetic.
    let (head, tail) = digits.split_at(digits.len().min(19));
    let digit = |byte: &u8| byte.is_ascii_digit().then(|| u64::from(byte - b'0'));
    let value = head.iter().try_fold(0, |value, byte| Some(value * 10 + digit(byte)?))?;
    tail.iter()
        .try_fold(value, |value: u64, byte| value.checked_mul(10)?.checked_add(digit(byte)?))
        .filter(|_| !digits.is_empty())
}
