//! `check`: will it load?

use serde_json::{Value, json};

use crate::support::{root, wavesym};

const PARTIAL: &str = "fixtures/load/libpartial.so";
const MISMATCHED: &str = "fixtures/load/libmismatched.so";

/// The kind, symbol and message of each finding.
fn findings(input: &str, arch: Option<&str>) -> Vec<(Value, Value, String)> {
    let mut args = vec!["check", "--json", input];
    args.extend(arch.into_iter().flat_map(|arch| ["--arch", arch]));
    let output = wavesym(args);
    let rows = output.rows();
    output.exits(if rows.is_empty() { 0 } else { 1 });
    let message = |row: &Value| row["message"].as_str().unwrap().to_owned();
    rows.iter().map(|row| (row["kind"].clone(), row["symbol"].clone(), message(row))).collect()
}

fn only_finding(input: &str, arch: Option<&str>) -> (Value, Value, String) {
    let [only] = findings(input, arch).try_into().unwrap();
    only
}

#[test]
fn one_library_of_a_folder_lacks_the_gpu() {
    let (kind, symbol, message) = only_finding("fixtures/load/mixed", Some("MI300X"));
    assert_eq!((kind, symbol), (json!("no_code"), Value::Null));
    assert!(
        message.ends_with("libold.so has no code for gfx942; it has code for gfx90a"),
        "{message}"
    );
    assert_eq!(findings("fixtures/load/mixed", Some("gfx90a")), []);
    assert_eq!(findings("fixtures/load/mixed", None), []);
    assert_eq!(findings("fixtures/load/mixed", Some("gfx1100")).len(), 2);
}

#[test]
fn one_bundle_of_a_library_lacks_the_gpu() {
    let (kind, symbol, message) = only_finding(PARTIAL, Some("gfx942"));
    assert_eq!((kind, symbol), (json!("no_code"), json!("_Z3twoPi")));
    assert!(
        message.contains("two(int*) has no code for gfx942; it has code for gfx90a"),
        "{message}"
    );
}

#[test]
fn a_feature_that_does_not_fit_is_named() {
    let (_, symbol, message) = only_finding(PARTIAL, Some("MI250X:xnack+"));
    assert_eq!(symbol, "_Z3onePi");
    assert!(message.ends_with("its code for gfx90a:xnack- needs xnack off"), "{message}");
}

#[test]
fn a_library_in_a_wheel_or_in_kpack_archives_is_checked_too() {
    // The wheel's loose code object is for gfx90a, and no other loose file makes up for that.
    let wheel = findings("fixtures/containers/image-1.0-py3-none-any.whl", Some("gfx1100"));
    assert_eq!(wheel.len(), 2, "{wheel:?}");
    assert!(wheel[0].2.contains("(image/libimage.so)") && wheel[0].2.ends_with("code for gfx900"));
    assert!(wheel[1].2.starts_with("outside any library, "));

    let split = "fixtures/containers/split/lib/libsplit.so";
    assert_eq!(findings(split, Some("gfx1100")), []);
    let (_, _, message) = only_finding(split, Some("gfx942"));
    assert!(message.contains("lib/libsplit.so") && message.ends_with("code for gfx1100"));
}

#[test]
fn loose_files_need_only_one_for_the_gpu() {
    let is_no_code = |finding: &(Value, Value, String)| finding.0 == "no_code";
    assert!(!findings("fixtures/registers", Some("gfx908")).iter().any(is_no_code));
    let (kind, _, message) = only_finding("fixtures/registers", Some("gfx942"));
    assert_eq!(kind, "no_code");
    assert!(message.ends_with("it has code for gfx1201, gfx908"), "{message}");
}

#[test]
fn code_that_names_no_target_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    std::fs::write(folder.path().join("other.bc"), b"BC\xc0\xde and so on").unwrap();
    wavesym(["check", path, "--arch", "gfx942"]).fails(2, "no code that runs on gfx942");
    let library = root().join("fixtures/load/mixed/libwhole.so");
    std::fs::copy(library, folder.path().join("libwhole.so")).unwrap();
    assert_eq!(findings(path, Some("gfx942")), []);
}

#[test]
fn a_kernel_that_only_the_host_has_gets_the_nearest_name() {
    assert_eq!(only_finding("fixtures/load/libmismatched-O0.so", None).1, "_Z5scalePd");
    let (kind, symbol, message) = only_finding(MISMATCHED, None);
    assert_eq!((kind, symbol), (json!("missing_kernel"), json!("_Z5scalePd")));
    assert!(message.contains("scale(double*)") && message.contains("scale(float*)"), "{message}");
}

#[test]
fn a_kernel_that_is_built_for_other_gpus_only_is_no_finding() {
    assert_eq!(only_finding(MISMATCHED, Some("gfx942")).1, "_Z5scalePd");
}

#[test]
fn an_undefined_symbol_is_a_finding_unless_it_is_weak() {
    let (kind, symbol, _) = only_finding("fixtures/load/undefined-gfx942.co", None);
    assert_eq!((kind, symbol), (json!("undefined_symbol"), json!("_Z6helperi")));
}
