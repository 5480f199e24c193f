//! Any name demangles quickly, to text of a bounded length, or stays as it is.

#![no_main]

use wavesym_dwarf::{Limits, Name};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut limits = Limits::default();
    limits.demangled_length = 4096;
    for prefix in [&b""[..], b"_Z", b"_R"] {
        let name = Name::new(&[prefix, bytes].concat(), &limits);
        let (mangled, demangled) = (name.mangled(), name.demangled());
        let is_mangled = mangled.starts_with("_Z") || mangled.starts_with("_R");
        assert!(demangled == mangled || is_mangled && demangled.len() <= 4096);
    }
});
