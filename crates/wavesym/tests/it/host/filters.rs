use wavesym::Error;
use wavesym::host::{Filters, Scope};

use super::{TOTAL, open, symbol};

const SCALE: &str = "_ZN5stats5scaleEi";

fn include(scope: Scope, pattern: &str) -> Filters {
    Filters::default().include(scope, pattern).unwrap()
}

fn exclude(scope: Scope, pattern: &str) -> Filters {
    Filters::default().exclude(scope, pattern).unwrap()
}

#[track_caller]
fn assert_admits(filters: Filters, expected: &[&str]) {
    let binary = open("pie");
    let functions =
        binary.functions().filter(|function| function.size() > 0 && filters.admit_symbol(function));
    assert_eq!(functions.map(|function| function.symbol()).collect::<Vec<_>>(), expected);
}

#[test]
fn names_are_demangled_and_every_filter_must_hold() {
    assert_admits(include(Scope::Function, "stats::"), &[TOTAL, SCALE]);
    assert_admits(
        include(Scope::Function, "stats::").include(Scope::Function, "tot").unwrap(),
        &[TOTAL],
    );
    assert_admits(include(Scope::Function, "STATS|^_ZN"), &[]);
}

#[test]
fn an_empty_pattern_matches_everything() {
    assert_admits(include(Scope::Source, ""), &[TOTAL, "_start", SCALE]);
    assert_admits(exclude(Scope::Source, ""), &[]);
}

#[test]
fn a_source_is_excluded_by_its_file_alone_or_with_its_line() {
    assert_admits(exclude(Scope::Source, r"tally\.cpp$"), &[SCALE]);
    assert_admits(exclude(Scope::Source, r"tally\.cpp:10$"), &["_start", SCALE]);
    assert_admits(include(Scope::Source, r"tally\.cpp:10$"), &[TOTAL]);
}

#[test]
fn a_filter_of_any_scope_applies_to_each() {
    assert_admits(include(Scope::Any, r"_start|tally_scale\.cpp"), &["_start", SCALE]);
    assert_admits(exclude(Scope::Any, r"_start|tally_scale\.cpp"), &[TOTAL]);
    assert_admits(exclude(Scope::Any, "pie$"), &[]);
    assert!(!exclude(Scope::Any, "pie$").admit_binary("/bin/pie".as_ref()));
    assert!(include(Scope::Any, "_start").admit_binary("/bin/pie".as_ref()));
}

#[test]
fn inlined_calls_and_rows_are_judged_by_their_own_places() {
    let binary = open("pie");
    let (total, lines) = (symbol(&binary, TOTAL), binary.line_table().unwrap());
    let inlined = total.frames().unwrap().next().unwrap();
    assert!(include(Scope::Function, "spread").admit_frame(&total, &inlined));
    assert!(!include(Scope::Source, ":10$").admit_frame(&total, &inlined));

    let filters = include(Scope::Source, r"tally\.h:4$").include(Scope::Function, "total").unwrap();
    let rows = lines.rows_of(&total).filter(|row| filters.admit_row(&total, row));
    assert_eq!(rows.map(|row| row.line).collect::<Vec<_>>(), [4, 4]);
}

#[test]
fn a_pattern_is_compiled_when_it_is_added_and_not_when_it_is_used() {
    assert!(matches!(Filters::default().include(Scope::Function, "("), Err(Error::Pattern(_))));
}
