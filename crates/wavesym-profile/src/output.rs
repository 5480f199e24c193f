//! Starts a file for an export, unless that would replace what a profiler wrote.

use std::io::Read;
use std::path::Path;

use regex::Regex;
use wavesym::internal::{InputFile, OutputFile};

use crate::Error;
use crate::read::input::{plain_name, stored};

/// The names of the files of rocprofv3, of its thread traces, and of rocprof-compute.
const PROFILERS_NAMES: &str = r"(?x)
      (^|_) results \. (json|db|pftrace|otf2) $
    | (^|_) (agent_info|counter_collection|pc_sampling_\w+|\w+_trace|\w+_stats) \.csv $
    | (^|_) code_object_id_\d+ \.out $
    | \.att $
    | ^ (stats_ui_output.*|pmc_perf.*|sysinfo) \.csv $
    | ^ (filenames|occupancy|snapshots|realtime|wstates\d+|se\d+_\w+|shaderdata_\w+) \.json $
    | ^ source_\d+_";
/// How the CSV export starts. One of those may be written again, whatever its name.
const OUR_CSV: &[u8] = b"samples,";

/// Like [`OutputFile::create`], but it also refuses to replace a profiler's file that is no input,
/// such as a kernel trace beside a `results.json`. A run may not be easy to repeat.
pub fn create_output(
    path: &Path,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<OutputFile, Error> {
    let file = OutputFile::create(path, inputs)?;
    match path.canonicalize() {
        Ok(real)
            if (is_profilers_name(path) || is_profilers_name(&real)) && may_be_profilers(path) =>
        {
            Err(Error::ProfilersFile(path.into()))
        }
        _ => Ok(file),
    }
}

fn is_profilers_name(path: &Path) -> bool {
    let name = plain_name(path);
    // Our own listings have this name too, but not a trace's index beside them.
    name == "code.json" && stored(&path.with_file_name("filenames.json")).is_some()
        || Regex::new(PROFILERS_NAMES).expect("the pattern is valid").is_match(name)
}

/// Whether it is a regular file that holds something other than an export of ours.
fn may_be_profilers(path: &Path) -> bool {
    let mut start = Vec::new();
    let Ok(file) = InputFile::open(path) else { return path.is_file() };
    let read = file.into_file().take(OUR_CSV.len() as u64).read_to_end(&mut start);
    read.is_err() || !start.is_empty() && start != OUR_CSV
}
