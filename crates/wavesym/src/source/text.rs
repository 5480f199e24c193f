//! A source file's lines.

use std::sync::OnceLock;

use crate::Frame;

/// The text of a source file.
#[derive(Debug)]
pub struct SourceFile {
    text: String,
    line_ends: Vec<u32>,
    digest: [u8; 16],
    /// The digests that it would have with LF and with CRLF, since checkouts change those.
    other_digests: OnceLock<[[u8; 16]; 2]>,
}

impl SourceFile {
    pub(super) fn new(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        // Compilers skip a byte order mark, and count each of the three line ends as one.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
        let ends = text.match_indices('\n').map(|(at, _)| at).chain(unended);
        let line_ends = ends.map_while(|end| end.try_into().ok()).collect();
        Self { text, line_ends, digest: md5::compute(bytes).0, other_digests: OnceLock::new() }
    }

    /// Whether it is known to differ from the file that `frame` was compiled from, so that the
    /// frame's line may be another by now.
    pub fn has_changed_since(&self, frame: &Frame<'_>) -> bool {
        frame.source_md5().is_some_and(|compiled| !self.has_md5(compiled))
    }

    /// Whether it has this MD5 digest, as it is or with other line ends.
    pub fn has_md5(&self, digest: [u8; 16]) -> bool {
        let others = || ["\n", "\r\n"].map(|end| md5::compute(self.text.replace('\n', end)).0);
        digest == self.digest || self.other_digests.get_or_init(others).contains(&digest)
    }

    /// The MD5 digest of its bytes.
    pub fn md5(&self) -> [u8; 16] {
        self.digest
    }

    /// All of it, with LF for line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line with this number, from 1, without its end.
    pub fn line(&self, number: u32) -> Option<&str> {
        let (&end, before) = self.line_ends.get(..number as usize)?.split_last()?;
        self.text.get(before.last().map_or(0, |&at| at as usize + 1)..end as usize)
    }
}
