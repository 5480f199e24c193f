//! Tells a file's format from its first bytes.

use std::io::Read;
use std::path::Path;

use wavesym::internal::InputFile;

use super::{listing, names, pcs, table, unsupported};
use crate::read::csv::has_columns;
use crate::read::{Result, Text};
use crate::{Limits, ReadError};

/// How much of a file is read to tell what it is, before it is read in full.
const HEAD: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// `results.json` or `code.json`; the keys tell which.
    Json,
    Samples,
    Stats,
    KernelTrace,
    Pcs,
}

pub(super) const UNKNOWN: &str = "this is none of rocprofv3's results.json or PC-sampling CSV \
    (which has the columns Dispatch_Id and Instruction), a thread trace's code.json or stats CSV \
    (CodeObj, Vaddr, Instruction and Latency), or a list of PCs";

impl Format {
    /// Leaves `text` unread, and set to end at any padding.
    pub(super) fn of(text: &mut Text<'_>, path: &Path) -> Result<Self> {
        if let Some(advice) = unsupported::advice(text.head()?, path) {
            return Err(ReadError::Content(advice.into()));
        }
        // rocprofv3 makes its files before it fills them.
        let may_be_cut = text.is_cut_off() || names::is_profile(path);
        text.end_at_padding();
        let head = text.head()?;
        Ok(match head.trim_ascii_start() {
            [] if may_be_cut => return Err(ReadError::CutOff),
            [] => return Err(ReadError::Content("the file is empty, or holds no text".into())),
            [b'{', ..] => Self::Json,
            _ if has_columns(head, table::SAMPLE_COLUMNS) => Self::Samples,
            _ if has_columns(head, listing::COLUMNS) => Self::Stats,
            _ if has_columns(head, table::KERNEL_COLUMNS) => Self::KernelTrace,
            _ if pcs::is_list(head) => Self::Pcs,
            _ => return Err(ReadError::Content(UNKNOWN.into())),
        })
    }
}

/// The start of a file's text, and the format that it shows.
pub(super) struct Head {
    pub(super) format: Option<Format>,
    pub(super) text: Vec<u8>,
    pub(super) is_unreadable: bool,
}

impl Head {
    const UNREADABLE: Self = Self { format: None, text: Vec::new(), is_unreadable: true };

    pub(super) fn read(source: impl Read, path: &Path, limits: &Limits) -> Self {
        let mut text = Text::new(source, limits).with_window(HEAD);
        let Ok(is_empty) = text.head().map(<[u8]>::is_empty) else { return Self::UNREADABLE };
        if is_empty && text.is_cut_off() {
            return Self::UNREADABLE;
        }
        let format = Format::of(&mut text, path).ok();
        Self { format, text: text.head().unwrap_or_default().into(), is_unreadable: false }
    }

    pub(super) fn of_file(path: &Path, limits: &Limits) -> Self {
        let file = InputFile::open(path);
        file.map_or(Self::UNREADABLE, |file| Self::read(file.into_file(), path, limits))
    }

    /// A hash that is equal for copies of a file.
    pub(super) fn hash(&self) -> Option<u64> {
        (!self.text.is_empty()).then(|| twox_hash::XxHash3_64::oneshot(&self.text))
    }
}
