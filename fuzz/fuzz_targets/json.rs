//! The streaming JSON reader accepts what `serde_json` does, and finds the same fields in it,
//! wherever the edges of its window fall.

#![no_main]

use serde_json::Value;
use wavesym_profile::read::{Text, json::Reader};
use wavesym_profile::{Limits, ReadError};

const PATHS: [(&str, &str); 3] = [("", ""), ("a", "/a"), ("b.a", "/b/a")];

libfuzzer_sys::fuzz_target!(|document: &[u8]| {
    // Two things are accepted on purpose that JSON lacks: byte order marks, and these words.
    let has = |word: &[u8]| document.windows(word.len()).any(|window| window == word);
    if document.first().is_some_and(|byte| !byte.is_ascii()) || has(b"NaN") || has(b"Infinity") {
        return;
    }
    // A number that ends the file might have been cut.
    let document = [document, b"\n"].concat();
    let valid = serde_json::from_slice::<serde::de::IgnoredAny>(&document).is_ok();

    for window in [1, 61, 1 << 13] {
        let reader =
            || Reader::new(Text::new(&document[..], &Limits::default()).with_window(window));
        let mut json = reader();
        match json.skip().and_then(|()| json.finish()) {
            Err(ReadError::Limit { .. }) => return,
            outcome => assert_eq!(outcome.is_ok(), valid, "{outcome:?}"),
        }

        let Ok(Value::Array(elements)) = serde_json::from_slice(&document) else { continue };
        let mut elements = elements.iter();
        let each = reader().records(&PATHS.map(|(path, _)| path), |record| {
            let element = elements.next().unwrap();
            for (field, (_, pointer)) in PATHS.into_iter().enumerate() {
                let expected = element.pointer(pointer).filter(|v| !v.is_array() && !v.is_object());
                // Of a repeated key, serde_json keeps the last value, and this the last scalar.
                let Some(expected) = expected else { continue };
                let found = record.get(field).unwrap();
                assert_eq!(serde_json::from_slice::<Value>(found.raw()).unwrap(), *expected);
                assert_eq!(
                    (found.u64(), found.str().as_deref()),
                    (expected.as_u64(), expected.as_str())
                );
            }
            Ok(())
        });
        assert!(each.is_ok() && elements.next().is_none());
    }
});
