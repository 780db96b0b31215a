//! What this crate's property tests share.

use proptest::test_runner::{Config, RngSeed};

/// The seed is fixed, so that a failure shows on every run and every machine.
pub fn seeded() -> Config {
    Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
