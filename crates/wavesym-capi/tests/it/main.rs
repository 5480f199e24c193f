//! The C API beside the Rust one, with nothing but Rust. `tests/c/run` tests it from C and C++.

mod mirror;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wavesym_capi::{WAVESYM_VERSION_MAJOR, WAVESYM_VERSION_MINOR};

const INPUTS: &[&str] = &[
    "objects/image-gfx942.co",
    "objects/image-gfx1250.co",
    "objects/mixed-waves-gfx1100.co",
    "objects/countdown-gfx90a.co",
    "host/threshold.o",
    "traces/two-modules.co",
    "containers/libimage.so",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn c_says_what_rust_says(
        input in select(INPUTS),
        damage in vec(any::<(Index, u8)>(), 0..6),
        choices in vec(any::<u8>(), 1024),
    ) {
        let mut bytes = std::fs::read(format!("../../fixtures/{input}")).unwrap();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        mirror::check(&bytes, &choices);
    }
}

#[test]
fn the_header_has_the_crates_version() {
    let version = format!("{WAVESYM_VERSION_MAJOR}.{WAVESYM_VERSION_MINOR}.");
    assert!(env!("CARGO_PKG_VERSION").starts_with(&version));
    assert!(
        include_str!("../../include/wavesym.h")
            .contains(&format!("#define WAVESYM_VERSION_MINOR {WAVESYM_VERSION_MINOR}\n"))
    );
}
