//! A listing accounts for every byte of code once, and prints every label that it refers to.

#![no_main]

use wavesym_object::CodeObject;
use wavesym_object::listing::{Destination, Line, Listing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    let listing = Listing::new(&object).with_source(true);
    for span in object.spans() {
        let (mut next, mut labels, mut wanted) = (span.range().start.0, Vec::new(), Vec::new());
        let walked = listing.walk(&span, |line| match line {
            Line::Label(label) => labels.push((label.name, next)),
            Line::Source(frames) => drop(frames.to_string()),
            Line::Padding { address, size } => {
                assert_eq!(address.0, next);
                next += size;
            }
            Line::Code(code) => {
                let decoded = &code.decoded;
                assert_eq!(decoded.address.0, next);
                next += decoded.bytes.len() as u64;
                if let Some(Destination::Label(name)) = code.branch {
                    wanted.push((name, decoded.branch_target().unwrap().0));
                }
            }
        });
        assert!(walked.is_err() || next >= span.range().end.0);
        assert!(wanted.iter().all(|label| labels.contains(label)));
    }
});
