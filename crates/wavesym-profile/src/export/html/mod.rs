//! One HTML file that needs nothing else: the page, its script and the report's tables.

mod tables;

use std::io::{self, Write};

use wavesym::source::Sources;

use crate::report::Report;
use tables::Tables;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str =
    concat!(include_str!("model.js"), include_str!("widgets.js"), include_str!("page.js"));

impl Report {
    /// Writes a page with the hot kernels, a flame graph, and source beside instructions. It shows
    /// the instructions between the sampled ones if [`unsampled`](crate::Options::unsampled) was set.
    ///
    /// With `sources`, the source files that have samples are embedded, but for the
    /// [withheld](Self::withheld_sources) ones, and their paths returned.
    pub fn write_html(&self, out: impl Write, sources: Option<&Sources>) -> io::Result<Vec<&str>> {
        let (tables, embedded) = Tables::of(self, sources);
        let page = PAGE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
        let (before, after) = page.split_once("/*DATA*/").expect("the page has a place for it");
        let mut out = io::BufWriter::new(out);
        out.write_all(before.as_bytes())?;
        super::json::write_in_page(&mut out, &tables)?;
        out.write_all(after.as_bytes())?;
        out.flush()?;
        Ok(embedded)
    }
}
