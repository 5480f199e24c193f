//! Any file opens as a host binary or is refused, and then agrees with itself about every symbol.

#![no_main]

use wavesym::host::{Binary, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut options = Options::default();
    options.debug_folders.clear();
    options.limits.debug_info.debug_section_size = 1 << 20;
    let Ok(binary) = Binary::open_with(&file, &options) else { return };

    assert!(binary.ranges().unwrap_or_default().is_sorted_by(|a, b| a.end < b.start));
    for section in binary.sections().filter(|section| !section.range().is_empty()) {
        let start = section.range().start;
        assert!(binary.section_at(start).unwrap().range().contains(&start));
    }
    let lines = binary.line_table().unwrap_or_default();
    assert!(binary.symbols().is_sorted_by_key(|symbol| symbol.address()));
    for symbol in binary.symbols().take(500) {
        let range = symbol.range();
        let _ = (
            symbol.name(),
            symbol.section(),
            symbol.binding(),
            symbol.frames().map(Iterator::count),
        );
        assert!(
            lines.rows_of(&symbol).all(|row| range.contains(&row.address) && row.end <= range.end)
        );
        assert!(
            lines
                .entry_breakpoints(&symbol)
                .iter()
                .all(|&at| at == range.start || range.contains(&at))
        );
    }
    for function in binary.functions() {
        let site = binary.lookup(function.address()).unwrap();
        assert_eq!(site.function_offset(), Some(0));
        let _ = site.file_offset();
    }
});
