//! The options of commands that read a profiler's output, and must find its code objects.

use std::path::PathBuf;

use wavesym::file::Access;
use wavesym::source::Remap;
use wavesym_profile::objects::Search;

use crate::console::Console;

#[derive(clap::Args)]
pub(crate) struct SearchArgs {
    /// Look for code objects in this library, wheel, dump or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub(crate) code_objects: Vec<PathBuf>,
    /// Look for the objects and sources of folder OLD in folder NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW")]
    pub(crate) remap: Vec<Remap>,
}

impl SearchArgs {
    pub(crate) fn search(&self, console: &Console) -> Search {
        let mut search = Search::default();
        search.paths.clone_from(&self.code_objects);
        search.remap.clone_from(&self.remap);
        search.access = Access::Map;
        search.limits = console.all_limits();
        search.threads = console.threads();
        search
    }
}
