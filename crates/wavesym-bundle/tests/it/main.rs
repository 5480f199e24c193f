//! Holds the readers against files that LLVM wrote, and against simple writers of each format.

mod damage;
mod fixtures;
mod inflate;
mod model;
mod msgpack;
mod write;

use proptest::test_runner::{Config, RngSeed};
use wavesym_bundle::{CodeKind, Content, Error, Limits, scan};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A piece of code, with the target that it is labelled with.
type Code = (CodeKind, Option<String>, Vec<u8>);

/// All the code in `bytes`, through any compression, and the errors on the way.
fn unpack(bytes: &[u8]) -> (Vec<Code>, Vec<Error>) {
    let contents = scan(bytes, &Limits::default());
    let (mut code, mut errors) = (Vec::new(), contents.errors);
    for item in contents.items {
        assert_eq!(item.bytes, &bytes[item.offset..][..item.bytes.len()]);
        let target = item.origin.target.map(String::from);
        match item.content {
            Content::Code(kind) => code.push((kind, target, item.bytes.into())),
            Content::Compressed { method, size } => {
                let inflated = wavesym_bundle::inflate::inflate(method, item.bytes, size, 1 << 24);
                let (inner, inner_errors) = unpack(&inflated.unwrap_or_default());
                code.extend(inner.into_iter().map(|(k, own, b)| (k, own.or(target.clone()), b)));
                errors.extend(inner_errors);
            }
            Content::KpackRef(_) => {}
        }
    }
    (code, errors)
}
