//! What the names of rocprofv3's files say about them.
//!
//! rocprofv3 writes the same samples in each format that it is asked for, and only the names of
//! its files say so. Reading them all would count every sample twice.

use std::path::{Path, PathBuf};

use crate::read::input::plain_name;

pub(super) const RESULTS: &str = "results.json";
const DATABASE: &str = "results.db";
pub(super) const SAMPLES: &str = "pc_sampling_";
const KERNEL_TRACE: &str = "kernel_trace.csv";
const STATS: &str = "stats_";
pub(super) const LISTING: &str = "code.json";
/// What editors, `cp --backup` and people add to the name of a file's earlier version.
const BACKUP_ENDINGS: [&str; 7] = ["~", ".bak", ".backup", ".orig", ".old", ".save", ".tmp"];

/// Whether it is named as a file with samples or cycles.
pub(super) fn is_profile(path: &Path) -> bool {
    let name = plain_name(path);
    let ends = [RESULTS, "pc_sampling_host_trap.csv", "pc_sampling_stochastic.csv"];
    name == LISTING
        || ends.iter().any(|end| name.ends_with(end))
        || name.starts_with("stats_ui_output") && name.ends_with(".csv")
}

/// The JSON file that has the same samples as this CSV file, and says more about them.
pub(super) fn json_of(csv: &Path) -> Option<PathBuf> {
    let csv = &backed_up(csv).unwrap_or_else(|| csv.into());
    let stem = plain_name(csv).strip_suffix(".csv")?;
    match stem.rsplit_once(SAMPLES) {
        Some((prefix, _)) => Some(csv.with_file_name(format!("{prefix}{RESULTS}"))),
        None => Some(csv.with_file_name(stem.strip_prefix(STATS)?).join(LISTING)),
    }
}

/// The JSON file of the process or the trace that a profile is of, whether it was written or not.
pub(super) fn main_file(profile: &Path) -> PathBuf {
    let profile = backed_up(profile).unwrap_or_else(|| profile.into());
    json_of(&profile).unwrap_or_else(|| profile.with_file_name(plain_name(&profile)))
}

/// The JSON file of the process that wrote this rocpd database.
pub(super) fn json_of_database(path: &Path) -> Option<PathBuf> {
    let prefix = plain_name(path).strip_suffix(DATABASE)?;
    Some(path.with_file_name(format!("{prefix}{RESULTS}")))
}

/// The kernel trace of the process that wrote this CSV file.
pub(super) fn kernel_trace_of(csv: &Path) -> Option<PathBuf> {
    let (prefix, _) = plain_name(csv).rsplit_once(SAMPLES)?;
    Some(csv.with_file_name(format!("{prefix}{KERNEL_TRACE}")))
}

/// The file that this is an earlier version of, by its name.
pub(super) fn backed_up(path: &Path) -> Option<PathBuf> {
    let folder = path.parent()?;
    let name = plain_name(path);
    if folder.ends_with(".ipynb_checkpoints") {
        return Some(folder.with_file_name(name.replace("-checkpoint", "")));
    }
    let numbered = name.strip_suffix('~').and_then(|name| Some(name.rsplit_once(".~")?.0));
    let lower = name.to_ascii_lowercase();
    let ending = BACKUP_ENDINGS.iter().find(|ending| lower.ends_with(**ending))?;
    Some(folder.join(numbered.unwrap_or(&name[..name.len() - ending.len()])))
}
