//! A report as ROCprof Compute Viewer opens it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wavesym::ElfAddress;
use wavesym::internal::{InputFile, OutputFile};

use crate::Error;
use crate::intern::Set;
use crate::report::{By, CountedLine, Rank, Report, Subject, Unit, Unresolved};
use crate::viewer::CodeJson;

/// What marks a folder as one that may be written again.
const GENERATOR: &str = "wavesym";

fn is_ours(index: &Path) -> bool {
    let file = InputFile::open(index).map(|file| io::BufReader::new(file.into_file()));
    let index = file.ok().and_then(|file| serde_json::from_reader(file).ok());
    index.is_some_and(|index: serde_json::Value| index["generator"] == GENERATOR)
}

impl Report {
    /// Writes the [listings](Self::listings) as the viewer's `code.json`.
    ///
    /// The viewer has no column for samples that do not tell whether their wave issued. They are
    /// among those that are not stalled, and a last cell says how many. Objects are numbered from 1.
    pub fn write_code_json(&self, out: impl Write) -> io::Result<()> {
        let mut code = CodeJson::new(io::BufWriter::new(out), self.unit())?;
        for listing in self.listings() {
            let mut heading = listing.function;
            // The viewer needs a branch's number, so it gets each site's own text.
            for CountedLine { site, tally, .. } in listing.lines() {
                let object = site.object_index().map_or(0, |index| index as u64 + 1);
                let address = site.address().unwrap_or(ElfAddress(0));
                if let Some(function) = heading.take() {
                    code.label(object, address, function.symbol, function.name)?;
                }
                let unknown = || format!("[{}]", site.unresolved(Unresolved::Undecoded));
                let text = site.text().map_or_else(unknown, String::from);
                code.instruction(
                    object,
                    address,
                    &text,
                    &site.source().unwrap_or_default(),
                    &tally,
                )?;
            }
        }
        for total in self.top(By::Instruction, Rank::Own, 0).rows {
            if let Subject::Unresolved(why) = total.subject {
                code.instruction(0, ElfAddress(0), &format!("[{why}]"), "", &total.own)?;
            }
        }
        code.finish()?.flush()
    }

    /// Writes a folder that the viewer opens: `code.json`, and the `filenames.json` that says what
    /// kind it is. Neither replaces one of `inputs`, nor a file that a profiler wrote.
    pub fn write_viewer_folder(&self, folder: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        let index_path = folder.join("filenames.json");
        if index_path.exists() && !is_ours(&index_path) {
            return Err(Error::ProfilersListing(folder.into()));
        }
        std::fs::create_dir_all(folder).map_err(wavesym::Error::writing(folder))?;
        let path = folder.join("code.json");
        let mut code = OutputFile::create(&path, inputs)?;
        self.write_code_json(&mut code).map_err(wavesym::Error::writing(&path))?;
        code.finish()?;

        let mut index = serde_json::json!({
            "counter_names": [],
            "generator": GENERATOR,
            "global_begin_time": 0,
            "is_pcs_stochastic": self.total().stochastic() > 0,
            "pc_sampling": self.unit() == Unit::Samples,
            "thread_trace": self.unit() == Unit::Cycles,
            "version": "3.0.0",
            "wave_filenames": null,
        });
        // The viewer does without these, so they are only written if they hold for all objects.
        let generations: Set<_> = self.objects().map(|object| object.generation).collect();
        if let (1, Some(&Some(generation))) = (generations.len(), generations.first()) {
            index["gfxip"] = generation.into();
            index["gfxv"] = if generation > 9 { "navi" } else { "vega" }.into();
        }
        Ok(OutputFile::write_whole(index_path, inputs, index.to_string().as_bytes())?)
    }
}
