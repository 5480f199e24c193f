//! Whatever is read as machine code in hex reads the same when it is printed as bytes.

#![no_main]

use wavesym_grammar::encoded_bytes;

libfuzzer_sys::fuzz_target!(|line: &str| {
    match encoded_bytes(line).collect::<Result<Vec<u8>, _>>() {
        Ok(bytes) => {
            assert!(bytes.len() <= line.len() / 2);
            assert!(encoded_bytes(&format!("{bytes:02x?}")).eq(bytes.into_iter().map(Ok)));
        }
        Err(error) => assert!(line.contains(error.found) && !error.to_string().is_empty()),
    }
});
