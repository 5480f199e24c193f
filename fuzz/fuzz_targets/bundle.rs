//! Every container format, and the inflater behind it.

#![no_main]

use wavesym_bundle::inflate::{inflate, stream_length};
use wavesym_bundle::{CodeKind, Content, Format, Limits, scan};

/// Keeps a run quick, however much the streams claim.
const ROOM: u64 = 4 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| walk(bytes, &mut { ROOM }, 0));

fn walk(bytes: &[u8], room: &mut u64, depth: usize) {
    let format = Format::detect(bytes);
    assert_eq!(format, Format::detect(&bytes[..bytes.len().min(Format::PREFIX)]));
    let contents = scan(bytes, &Limits::default());
    assert!(format.is_some() || contents == Default::default());
    for error in &contents.errors {
        assert!(error.offset <= bytes.len() && !error.to_string().is_empty());
    }
    // No byte is handed out again and again, so work on the items is linear in the input.
    assert!(contents.items.iter().map(|item| item.bytes.len()).sum::<usize>() <= bytes.len());

    for item in contents.items {
        assert!(std::ptr::eq(item.bytes, &bytes[item.offset..][..item.bytes.len()]));
        match item.content {
            Content::Code(kind) => {
                let is_object = Format::detect(item.bytes) == Some(Format::CodeObject);
                assert_eq!(kind == CodeKind::Object, is_object);
            }
            Content::KpackRef(marker) => assert!(marker.search_paths.len() < item.bytes.len()),
            Content::Compressed { method, size } => {
                let limit = *room;
                *room = room.saturating_sub(size);
                if let Ok(inflated) = inflate(method, item.bytes, size, limit) {
                    assert_eq!(inflated.len() as u64, size);
                    assert!(stream_length(method, item.bytes).unwrap() <= item.bytes.len());
                    if depth < 4 {
                        walk(&inflated, room, depth + 1);
                    }
                }
            }
        }
    }
}
