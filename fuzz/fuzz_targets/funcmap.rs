//! Any section's rows print and parse back, and its index agrees with a search through them.

#![no_main]

use wavesym::funcmap::Funcmap;
use wavesym_grammar::funcmap::{Row, lines};

libfuzzer_sys::fuzz_target!(|section: &[u8]| {
    let funcmap = Funcmap::parse(section);
    let (mut entries, mut bad_rows) = (funcmap.entries().iter(), 0);
    for line in lines(section) {
        let Ok(row) = line.row else {
            bad_rows += 1;
            continue;
        };
        let printed = row.to_string();
        assert!(Row::parse(printed.as_bytes()) == Ok(row) || printed.contains('\u{fffd}'));
        if let Row::Entry(row) = row {
            let entry = entries.next().unwrap();
            assert_eq!((entry.row, entry.module, entry.name), (line.number, line.module, row.name));
        }
    }
    assert!(entries.next().is_none() && funcmap.warnings().len() >= bad_rows);
    assert!(funcmap.warnings().is_sorted_by_key(|warning| warning.row));
    funcmap.warnings().iter().for_each(|warning| _ = warning.to_string());

    for id in funcmap.ids().take(64) {
        let mut with_id = funcmap.entries().iter().filter(|entry| entry.id == Some(id));
        let last = with_id.next_back().unwrap();
        assert_eq!(funcmap.get(id), Some(last));
        assert_eq!(last.ambiguous, with_id.any(|entry| entry.module != last.module));
        assert!(funcmap.all(id).all(|entry| entry.ambiguous == last.ambiguous));
    }
});
