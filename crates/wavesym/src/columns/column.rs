//! One column, laid out as NumPy and pandas lay theirs out.

/// Whole numbers, of which any may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Numbers {
    /// Each row's number, or 0.
    pub values: Vec<u64>,
    /// Whether each row's number is unknown.
    pub missing: Vec<bool>,
}

impl Numbers {
    /// One row's number.
    pub fn get(&self, row: usize) -> Option<u64> {
        if *self.missing.get(row)? { None } else { self.values.get(row).copied() }
    }

    pub(super) fn push(&mut self, value: Option<u64>) {
        self.values.push(value.unwrap_or(0));
        self.missing.push(value.is_none());
    }
}

/// Strings, of which any may be unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texts {
    /// Each row's index in `strings`, or -1.
    pub codes: Vec<isize>,
    /// The distinct strings.
    pub strings: Vec<Box<str>>,
}

impl Texts {
    /// One row's string.
    pub fn get(&self, row: usize) -> Option<&str> {
        Some(self.strings.get(usize::try_from(*self.codes.get(row)?).ok()?)?)
    }
}
