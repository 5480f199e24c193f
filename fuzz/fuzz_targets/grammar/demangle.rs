//! Any name demangles quickly, to text of a bounded length, or stays as it is.

use wavesym_dwarf::{Limits, Name};

const LONGEST: u32 = 4096;

pub(crate) fn check(bytes: &[u8]) {
    let mut limits = Limits::default();
    limits.demangled_length = LONGEST;
    for prefix in [&b""[..], b"_Z", b"_R"] {
        let name = Name::new(&[prefix, bytes].concat(), &limits);
        let is_mangled = name.mangled().starts_with("_Z") || name.mangled().starts_with("_R");
        for shown in [name.demangled(), &name.without_signature()] {
            let is_in_bounds = (1..=LONGEST as usize).contains(&shown.len());
            assert!(shown == name.mangled() || is_mangled && is_in_bounds, "{shown}");
        }
    }
}
