//! The rules of each grammar, and that printing and parsing undo each other.

mod encoding;
mod funcmap;
mod marker;
mod target;
mod uri;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
