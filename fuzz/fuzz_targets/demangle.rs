//! Any name demangles quickly, to text of a bounded length that has the bare name in it, or stays
//! as it is. Any text can be respelled, cut into its parts and used as a pattern, and different
//! names get different short names.

#![no_main]

use std::collections::BTreeSet;

use wavesym_names::{Name, NamePattern, identifier, respelled, short_names, spellings};

const LONGEST: u32 = 4096;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.split('\n').take(32);
    let symbols = lines.flat_map(|line| ["", "_Z", "_R"].map(|prefix| format!("{prefix}{line}")));
    let symbols = BTreeSet::from_iter(symbols);
    let names = Vec::from_iter(symbols.iter().map(|symbol| Name::new(symbol.as_bytes(), LONGEST)));
    for name in &names {
        check_demangling(name);
        check_spelling(name.demangled());
    }
    let short = short_names(&Vec::from_iter(&names));
    assert_eq!(short.len(), names.len());
    // A name falls back to its symbol, which can be the very text that another is shortened to.
    let shortened = Vec::from_iter(short.iter().filter(|name| !symbols.contains(*name)));
    assert_eq!(BTreeSet::from_iter(&shortened).len(), shortened.len(), "{short:?}");

    // Compiling an expression is slow, so only a short input is taken as a pattern.
    if text.len() < 100
        && let Ok(pattern) = text.parse::<NamePattern>()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"<(,:*)".contains(&byte))
    {
        assert!(pattern.matches("", || &text), "{text} does not match itself");
    }
});

fn check_spelling(name: &str) {
    let spellings = spellings(name);
    assert!(spellings.contains(&name));
    assert!(spellings.iter().any(|spelling| spelling.starts_with(identifier(name))));
    let respelled = respelled(name);
    assert!(!respelled.split(" [clone ").next().is_some_and(|name| name.contains(">>")));
}

fn check_demangling(name: &Name) {
    let (mangled, whole, bare) = (name.mangled(), name.demangled(), name.without_signature());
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
