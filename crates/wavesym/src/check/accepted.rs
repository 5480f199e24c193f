//! The ids of findings, and lists of those that are known and accepted.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use twox_hash::XxHash3_128;

use super::Finding;
use crate::file::{self, Access, InputFile};
use crate::listing::base_name;
use crate::{Error, Limits};

const ID_DIGITS: usize = 12;

/// The [ids](Finding::id) of the findings that are not to be reported again.
#[derive(Clone, Debug, Default)]
pub struct Accepted(HashSet<String>);

impl Accepted {
    /// Reads a file or a pipe. Each line is a row of `wavesym check --json`, or starts with an id,
    /// or is empty, or is a comment that starts with `#`.
    pub fn read(path: &Path, limits: &Limits) -> Result<Self, Error> {
        let bytes = match file::is_pipe(path) {
            true => file::read_pipe(path, limits)?.1,
            false => InputFile::open(path)?.all(Access::Read, limits)?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let entries = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        entries
            .map(|(text, line)| id_in(text).ok_or(line))
            .collect::<Result<_, _>>()
            .map_err(|line| Error::NotAFinding { path: path.into(), line })
    }

    pub(super) fn contains(&self, id: &str) -> bool {
        self.0.contains(id)
    }
}

impl FromIterator<String> for Accepted {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        Self(ids.into_iter().collect())
    }
}

fn id_in(line: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Row {
        id: String,
    }
    let id = match line.starts_with('{') {
        true => serde_json::from_str::<Row>(line).ok()?.id,
        false => line.split([' ', '\t', '#']).next()?.to_ascii_lowercase(),
    };
    (id.len() == ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
}

/// Counts the findings that are alike, so that one more of them is not taken for an accepted one.
#[derive(Debug, Default)]
pub(super) struct Ids(HashMap<u128, u64>);

impl Ids {
    /// An id leaves out addresses, lines and folders, which change from one build to the next.
    pub(super) fn next(&mut self, finding: &Finding) -> String {
        let subject = finding.symbol.as_deref().unwrap_or_else(|| base_name(&finding.file));
        let target = finding.target.map(|target| target.to_string()).unwrap_or_default();
        let mut parts = vec![finding.kind.name(), subject, &target];
        if let Some(too_early) = &finding.too_early {
            parts.extend([too_early.cause.text.as_str(), &too_early.instruction.text]);
        }
        let digest = XxHash3_128::oneshot(parts.join("\n").as_bytes());
        let earlier = self.0.entry(digest).or_default();
        let id = XxHash3_128::oneshot_with_seed(*earlier, &digest.to_le_bytes());
        *earlier += 1;
        format!("{:0ID_DIGITS$x}", id >> (128 - 4 * ID_DIGITS))
    }
}
