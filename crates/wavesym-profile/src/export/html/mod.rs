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
    /// With `sources`, the source files that have samples are embedded, and their paths returned.
    pub fn write_html(
        &self,
        mut out: impl Write,
        sources: Option<&Sources>,
    ) -> io::Result<Vec<&str>> {
        let (tables, embedded) = Tables::of(self, sources);
        // In JSON `<` can only be inside a string, and without it no name can end the element.
        let data = serde_json::to_string(&tables)?.replace('<', r"\u003c");

        let page = PAGE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
        let (before, after) = page.split_once("/*DATA*/").expect("the page has a place for it");
        [before, &data, after].iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
        Ok(embedded)
    }
}
