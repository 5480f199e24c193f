//! The reader against files that the tests write, and against the `object` crate.

mod damage;
mod model;
mod oracle;
mod write;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
