//! A catalog of any bytes, wheels included: every entry that is listed can be had.

#![no_main]

use std::num::NonZeroUsize;

use wavesym::catalog::{Catalog, Choice, CodeKind, FunctionOffset, Functions, Options};
use wavesym::file::Bytes;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A reference would send the search out into the file system.
    if bytes.windows(18).any(|key| key == b"kpack_search_paths") {
        return;
    }
    let mut options = Options::default();
    options.limits.containers.inflated_size = 1 << 20;
    options.summaries = bytes.len().is_multiple_of(2);
    let catalog = match Catalog::from_bytes("input", Bytes::new(bytes.to_vec()), &options) {
        Ok(catalog) => catalog,
        Err(error) => return assert!(error.to_string().starts_with("input")),
    };
    assert!(!catalog.entries().is_empty());
    assert!(catalog.problems().iter().all(|problem| problem.to_string().starts_with("input")));

    for (index, entry) in catalog.entries().iter().enumerate().take(32) {
        assert_eq!((entry.index(), entry.bytes().unwrap().len() as u64), (index, entry.size()));
        let choice = Choice { arch: entry.target(), index: Some(index) };
        assert_eq!(catalog.select(choice).unwrap()[0].index(), index);
        let fitting = catalog.select(Choice { index: None, ..choice }).unwrap();
        assert!(fitting.iter().any(|other| other.index() == index));

        let Ok(module) = entry.open() else { continue };
        assert_eq!(
            (entry.kind(), entry.target()),
            (CodeKind::Object, Some(module.object().target()))
        );
        assert_eq!(entry.summary().unwrap().kernels, module.object().kernel_count());
        if let Some(function) = module.object().functions().next() {
            let functions = Functions::new(vec![entry], NonZeroUsize::MIN);
            if let Ok((.., address)) =
                functions.locate(FunctionOffset { name: function.name(), offset: 0 })
            {
                assert!(module.object().function_at(address).is_some());
            }
        }
    }
});
