//! Whatever parses as a URI or a target id prints as something that parses the same.

#![no_main]

use wavesym_grammar::{EntryId, TargetId, Uri};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The prefixes get the fuzzer past the fixed start of each grammar.
    for prefix in ["", "file://", "memory://1#offset="] {
        let text = [prefix.as_bytes(), bytes].concat();
        let Ok(uri) = Uri::parse(&text).map_err(|error| error.to_string()) else { continue };
        assert!(Uri::has_scheme(&text));
        let printed = uri.to_string();
        assert_eq!(Uri::parse(printed.as_bytes()), Ok(uri));
        if let Uri::File(file) = uri {
            assert!(file.path.bytes().count() <= file.path.as_written().len());
            let range = file.range(4096);
            assert!(range.ok().is_none_or(|range| range.start < range.end && range.end <= 4096));
        }
    }

    let Ok(text) = str::from_utf8(bytes) else { return };
    let entry = format!("hip-amdgcn-amd-amdhsa-{text}");
    let entries = [text, &entry].into_iter().filter_map(EntryId::parse).filter(|id| !id.is_host());
    for target in entries.map(|entry| entry.target_id()).chain([TargetId::parse(text)]).flatten() {
        // A name that looks like a triple would be taken for one.
        if !target.processor.starts_with("amdg") {
            assert_eq!(TargetId::parse(&target.to_string()), Ok(target));
        }
    }
});
