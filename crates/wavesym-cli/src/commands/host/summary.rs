//! `host --summary`: a binary's debug file, sections, code ranges and mappings.

use std::ops::Range;

use anyhow::Result;

use super::Listing;
use crate::console::Console;
use crate::output::{JsonLines, Row, Shown};

impl Listing<'_> {
    pub(super) fn summary(&self, console: &mut Console) -> Result<()> {
        let Self { binary, loaded, .. } = self;
        let ranges = binary.ranges().map_err(|cause| self.report(Some(cause), console));
        let ranges = ranges.unwrap_or_default();
        let build_id = binary.build_id().map(|id| id.iter().map(|byte| format!("{byte:02x}")));
        let build_id: Option<String> = build_id.map(Iterator::collect);
        let mappings = loaded.iter().flat_map(|loaded| &loaded.mappings);
        if console.json() {
            let extent = |row: &mut Row, range: Range<u64>| {
                row.field("address", range.start).field("size", range.end - range.start);
            };
            console.row(|row| {
                row.field("binary", Shown(binary.path().display()));
                row.field("build_id", build_id.as_deref())
                    .field("debug_info", binary.has_debug_info());
                row.field("debug_file", binary.debug_file().map(|path| Shown(path.display())));
                row.field("load_address", loaded.map(|loaded| loaded.load_address));
                row.objects("sections", binary.sections(), |row, section| {
                    row.field("name", section.name().as_deref()).field("code", section.is_code());
                    extent(row, section.range().start.0..section.range().end.0);
                });
                row.objects("ranges", ranges, |row, range| extent(row, range.start.0..range.end.0));
                row.objects("mappings", mappings, |row, mapping| {
                    extent(row, mapping.range.start.0..mapping.range.end.0);
                    row.field("file_offset", mapping.file_offset.0)
                        .field("code", mapping.is_executable);
                });
            });
            return Ok(console.spill()?);
        }

        self.heading(console);
        console.line(format_args!("  build id    {}", build_id.as_deref().unwrap_or("none")));
        match (binary.debug_file(), binary.has_debug_info()) {
            (Some(path), true) => console.line(format_args!("  debug info  in {}", path.display())),
            (Some(path), false) => {
                console.line(format_args!("  symbols     in {}", path.display()))
            }
            (None, true) => console.push("  debug info  in the file itself\n"),
            (None, false) if self.args.options.no_debug_info => {
                console.push("  debug info  not read\n")
            }
            (None, false) => console.push("  debug info  none found\n"),
        };
        for section in binary.sections() {
            let Range { start, end } = section.range();
            let name = section.name().unwrap_or_default();
            console.line(format_args!("  section     {start}..{end} {name}"));
        }
        let size: u64 = ranges.iter().map(|range| range.end.0 - range.start.0).sum();
        console.line(format_args!("  described   {size} bytes of code; ranges: {}", ranges.len()));
        for mapping in mappings {
            let (Range { start, end }, offset) = (&mapping.range, mapping.file_offset);
            console.line(format_args!("  mapping     {start}..{end} from offset {offset}"));
        }
        Ok(console.spill()?)
    }
}
