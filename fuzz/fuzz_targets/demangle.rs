//! Any name demangles quickly, to text of a bounded length that has the bare name in it, or stays
//! as it is.

#![no_main]

use wavesym_dwarf::{Limits, Name};

const LONGEST: u32 = 4096;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut limits = Limits::default();
    limits.demangled_length = LONGEST;
    for line in bytes.split(|&byte| byte == b'\n').take(32) {
        for prefix in [&b""[..], b"_Z", b"_R"] {
            check(&Name::new(&[prefix, line].concat(), &limits));
        }
    }
});

fn check(name: &Name) {
    let (mangled, whole, bare) = (name.mangled(), name.demangled(), &*name.without_signature());
    let is_mangled = mangled.starts_with("_Z") || mangled.starts_with("_R");
    for shown in [whole, bare] {
        let is_in_bounds = (1..=LONGEST as usize).contains(&shown.len());
        assert!(shown == mangled || is_mangled && is_in_bounds, "{shown}");
    }
    // A suffix follows the parameters.
    if whole != mangled && !mangled.contains(['.', '@', '$']) {
        assert!(whole.contains(bare), "{whole} lacks {bare}");
    }
}
