//! Whatever parses in one of the small languages prints as something that parses the same.

#![no_main]

use wavesym::catalog::FunctionOffset;
use wavesym::funcmap::Funcmap;
use wavesym::source::Remap;
use wavesym::{Pc, Sample, Target};
use wavesym_fuzz::{or_explained, says_something};
use wavesym_grammar::funcmap::{FuncmapRow, Kind, lines};
use wavesym_grammar::marker::{ClockPacking, Marker};
use wavesym_grammar::{EntryId, FileUri, TargetId, Uri, UriPath, encoded_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    uri(bytes);
    funcmap(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        target(text);
        encoding(text);
        place(text);
    }
});

fn uri(bytes: &[u8]) {
    // The prefixes get the fuzzer past the fixed start of each grammar.
    for prefix in ["", "file://", "memory://1#offset="] {
        let text = [prefix.as_bytes(), bytes].concat();
        let Some(uri) = or_explained(Uri::parse(&text)) else { continue };
        assert!(Uri::has_scheme(&text));
        assert_eq!(Uri::parse(uri.to_string().as_bytes()), Ok(uri));
        if let Uri::File(file) = uri {
            assert!(file.path.bytes().count() <= file.path.as_written().len());
            let range = or_explained(file.range(4096));
            assert!(range.is_none_or(|range| range.start < range.end && range.end <= 4096));
        }
    }
    if !bytes.is_empty() {
        let file = FileUri { path: UriPath::new(bytes), offset: 0, size: None };
        assert_eq!(Uri::parse(file.to_string().as_bytes()), Ok(Uri::File(file)));
    }
}

fn target(text: &str) {
    let entry = format!("hip-amdgcn-amd-amdhsa-{text}");
    let entries = [text, &entry].into_iter().filter_map(EntryId::parse).filter(|id| !id.is_host());
    let ids = entries.map(|entry| entry.target).chain([text]).map(TargetId::parse);
    // A name that looks like a triple would be taken for one.
    for id in ids.filter_map(or_explained).filter(|id| !id.processor.starts_with("amdg")) {
        assert_eq!(TargetId::parse(&id.to_string()), Ok(id));
    }
    if let Some(target) = or_explained(text.parse::<Target>()) {
        assert_eq!(target.to_string().parse().ok(), Some(target));
        assert!(target.fit(target) >= Target::from(target.processor).fit(target));
    }
}

fn encoding(line: &str) {
    match encoded_bytes(line).collect::<Result<Vec<u8>, _>>() {
        Ok(bytes) => {
            assert!(bytes.len() <= line.len() / 2);
            assert!(encoded_bytes(&format!("{bytes:02x?}")).eq(bytes.into_iter().map(Ok)));
        }
        Err(error) => assert!(line.contains(error.found) && !error.to_string().is_empty()),
    }
}

/// The ways in which a user names a place in code, or a folder of sources.
fn place(text: &str) {
    if let Some(Sample { pc, time }) = or_explained(text.parse()) {
        assert_eq!(pc.to_string().parse::<Pc>(), Ok(pc));
        assert_eq!(time.is_some(), text.contains('@'));
    }
    if let Some(place) = FunctionOffset::parse(text) {
        assert_eq!(FunctionOffset::parse(&format!("<{place}>")), Some(place));
        assert_eq!(FunctionOffset::parse_or_start(text), Some(place));
    }
    if let Some(rule) = or_explained(text.parse::<Remap>()) {
        assert_eq!(Remap::apply(std::slice::from_ref(&rule), &rule.old), rule.new);
    }
}

/// The index of a funcmap agrees with a search through its rows.
fn funcmap(section: &[u8]) {
    let funcmap = Funcmap::parse(section);
    let (mut entries, mut bad_rows) = (funcmap.entries().iter(), 0);
    for line in lines(section) {
        let Ok(row) = line.row else {
            bad_rows += 1;
            continue;
        };
        let printed = row.to_string();
        assert!(FuncmapRow::parse(printed.as_bytes()) == Ok(row) || printed.contains('\u{fffd}'));
        if let FuncmapRow::Entry(row) = row {
            let entry = entries.next().unwrap();
            assert_eq!((entry.row, entry.module, entry.name), (line.number, line.module, row.name));
            assert_eq!(Kind::from_letter(row.kind.letter()), Some(entry.kind));
            says_something(entry.kind.name());
            says_something(entry.demangled());
        }
    }
    assert!(entries.next().is_none() && funcmap.warnings().len() >= bad_rows);
    assert!(funcmap.warnings().is_sorted_by_key(|warning| warning.row));
    funcmap.warnings().iter().for_each(says_something);

    for id in funcmap.ids().take(64) {
        let mut with_id = funcmap.entries().iter().filter(|entry| entry.id == Some(id));
        let last = with_id.next_back().unwrap();
        assert_eq!(funcmap.get(id), Some(last));
        assert_eq!(last.ambiguous, with_id.any(|entry| entry.module != last.module));
        assert!(funcmap.all(id).all(|entry| entry.ambiguous == last.ambiguous));
    }
    if let Some(&word) = section.last_chunk() {
        marker(u32::from_le_bytes(word), funcmap.clock(), |id| funcmap.get(id).is_some());
    }
}

/// A word's marker and clock bits make up the word again.
fn marker(word: u32, packing: ClockPacking, has_row: impl Fn(u32) -> bool) {
    let (marker, clock) = packing.unpack(word, has_row);
    let top = clock.map_or(0, |clock| clock >> packing.shift() << (u32::BITS - packing.bits()));
    let word_of = |Marker { id, enter, exit }| 4 * id + 2 * u32::from(enter) + u32::from(exit);
    assert_eq!(word_of(marker), word - top);
    assert_eq!(word_of(Marker::from_immediate(word)), word % 256);
}
