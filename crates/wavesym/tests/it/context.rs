//! The instructions around an address.

use wavesym::{ElfAddress, Module};

use crate::support::*;

fn listed(module: &Module, address: u64, before: usize, after: usize) -> (u64, Vec<(u64, String)>) {
    let context = module.lookup(ElfAddress(address)).unwrap().context(before, after).unwrap();
    (context.at.address.0, context.instructions().map(|i| (i.address.0, i.to_string())).collect())
}

/// The stripped object has no debug info, and no symbol for `tone_curve`. The other has no sizes, and a bad word.
#[test]
fn context_is_llvms_listing_cut_at_the_functions_ends() {
    for (name, listing) in
        [(IMAGE, IMAGE), ("image-gfx942-stripped.co", IMAGE), (COUNTDOWN, COUNTDOWN)]
    {
        let module = Module::open(object_path(name)).unwrap();
        for function in expected(listing).chunk_by(|a, b| a.symbol == b.symbol) {
            let rows: Vec<_> = function.iter().map(|row| (row.address, row.text.clone())).collect();
            let has_end = module.object().function_at(ElfAddress(rows[0].0)).is_some();
            let after = if has_end { 2 } else { 0 };
            for (n, &(address, _)) in rows.iter().enumerate() {
                let window = rows[n.saturating_sub(3)..rows.len().min(n + 1 + after)].to_vec();
                assert_eq!(listed(&module, address, 3, after), (address, window), "{name}");
            }
            if has_end {
                assert_eq!(listed(&module, rows[1].0, usize::MAX, usize::MAX).1, rows);
            }
        }
    }
}

#[test]
fn an_address_inside_an_instruction_marks_that_instruction() {
    let (module, rows) = (Module::open(object_path(IMAGE)).unwrap(), expected(IMAGE));
    assert_eq!(rows[2].address - rows[1].address, 8);
    let (marked, listing) = listed(&module, rows[1].address + 4, 0, 0);
    assert_eq!((marked, listing), (rows[1].address, vec![(rows[1].address, rows[1].text.clone())]));
}

#[test]
fn an_address_inside_an_instruction_is_known_as_such_without_a_symbol() {
    let module = Module::open(object_path("image-gfx942-stripped.co")).unwrap();
    let rows = expected(IMAGE);
    let is_long_and_nameless = |pair: &&[Expected]| {
        pair[1].address - pair[0].address == 8
            && module.object().function_at(ElfAddress(pair[0].address)).is_none()
    };
    let row = &rows.windows(2).find(is_long_and_nameless).unwrap()[0];
    let site = module.lookup(ElfAddress(row.address + 4)).unwrap();
    let found = site.containing_instruction().unwrap();
    assert_eq!((found.address.0, found.to_string()), (row.address, row.text.clone()));
}
