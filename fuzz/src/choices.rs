//! Settings for a binary input.

use wavesym::Limits;

/// Reads settings from the end of an input, last byte first.
///
/// Bytes after a binary file do it no harm, so a fixture is a seed as it is. An ELF file ends in
/// zeros, which choose the defaults.
pub struct Choices<'a>(&'a [u8]);

impl<'a> Choices<'a> {
    /// The choices that `input` ends in.
    pub fn of(input: &'a [u8]) -> Self {
        Self(input)
    }

    /// Any byte.
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_last().copied().unwrap_or(0)
    }

    /// Eight settings that are on or off.
    pub fn flags(&mut self) -> [bool; 8] {
        let byte = self.byte();
        std::array::from_fn(|bit| byte >> bit & 1 != 0)
    }

    /// One of `options`.
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.byte()) % options.len()]
    }

    /// Limits, of which one may be tight enough for a small input to pass it.
    pub fn limits(&mut self) -> Limits {
        let mut limits = crate::quick_limits();
        let (which, value) = (usize::from(self.byte() % 64), u64::from(self.byte()));
        if let Some(name) = which.checked_sub(1).and_then(|which| Limits::NAMES.get(which)) {
            limits.set(name, value * value / 8).unwrap();
        }
        limits
    }
}
