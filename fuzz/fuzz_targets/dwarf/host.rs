//! A host binary, with its debug files beside it, agrees with itself about every symbol.

use std::sync::LazyLock;

use wavesym::host::{Binary, Filters, LineRow, Options, Scope, Symbol};
use wavesym_fuzz::{Folder, or_explained, says_something};

use crate::{SOME, read, stack};

pub(crate) fn check(bytes: &[u8], mut options: Options) {
    let folder = Folder::empty();
    let path = folder.write("program", bytes).unwrap();
    for name in ["pie.debug", "fixed.debug", "split-tally.dwo"] {
        if memchr::memmem::find(bytes, name.as_bytes()).is_some() {
            folder.write(name, &read(name));
        }
    }
    options.debug_folders = vec![folder.path()];
    let opened = Vec::from_iter(Binary::open_all([&path, &path], &Filters::default(), &options));
    assert_eq!(opened.len(), 1);
    let Some(binary) = opened.into_iter().find_map(or_explained) else { return };
    assert!(binary.debug_file().is_none() || options.debug_info);
    assert!(binary.build_id().is_none_or(|id| id.len() < bytes.len()));

    let ranges = or_explained(binary.ranges()).unwrap_or_default();
    assert!(ranges.is_sorted_by(|a, b| a.end < b.start));
    for section in binary.sections().filter(|section| !section.range().is_empty()).take(SOME) {
        let start = section.range().start;
        let holder = binary.section_at(start).unwrap();
        assert!(holder.range().contains(&start));
        // A debug file may have a function where the binary's own headers have no code.
        let is_code = holder.is_code() || binary.function_at(start).is_some();
        assert_eq!(or_explained(binary.lookup(start)).is_some(), is_code);
        _ = (section.name(), section.file_offset());
    }

    let lines = or_explained(binary.line_table()).unwrap_or_default();
    assert!(lines.rows().is_empty() || binary.has_debug_info());
    assert!(binary.symbols().is_sorted_by_key(|symbol| symbol.address()));
    for symbol in binary.symbols().take(SOME) {
        let range = symbol.range();
        says_something(format_args!("{symbol:?} {} {}", symbol.binding(), symbol.visibility()));
        assert!(symbol.size() > 0 || range.is_empty() || symbol.is_function());
        let is_inside = |row: &LineRow| range.contains(&row.address) && row.end <= range.end;
        assert!(lines.rows_of(&symbol).all(|row| is_inside(&row)));
        let breakpoints = lines.entry_breakpoints(&symbol);
        assert!(breakpoints.iter().all(|at| *at == range.start || range.contains(at)));
        filters(&symbol, lines.rows_of(&symbol).next());
    }
    for function in binary.functions().take(SOME) {
        let site = binary.lookup(function.address()).unwrap();
        assert_eq!((site.address(), site.function_offset()), (function.address(), Some(0)));
        _ = (site.file_offset(), function.section());
        or_explained(site.frames())
            .into_iter()
            .for_each(|frames| stack(frames, &options.limits.debug_info));
    }
}

/// What a pattern includes, it does not exclude.
fn filters(symbol: &Symbol, row: Option<LineRow>) {
    const PATTERN: &str = "scale|\\.h:1";
    static OPPOSITES: LazyLock<[Filters; 2]> = LazyLock::new(|| {
        [Filters::include, Filters::exclude]
            .map(|add| add(Filters::default(), Scope::Any, PATTERN).unwrap())
    });
    let [including, excluding] = &*OPPOSITES;
    assert!(including.admit_binary(symbol.binary().path()));
    assert_ne!(including.admit_symbol(symbol), excluding.admit_symbol(symbol));
    if let Some(frame) = symbol.frames().ok().and_then(|mut frames| frames.next()) {
        assert_ne!(including.admit_frame(symbol, &frame), excluding.admit_frame(symbol, &frame));
    }
    if let Some(row) = row {
        assert_ne!(including.admit_row(symbol, &row), excluding.admit_row(symbol, &row));
    }
}
