//! `wavesym kernels`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{root, wavesym};

const OCCUPANCY: &str = "fixtures/kernels/occupancy-gfx942.co";

fn rows(args: &[&str]) -> Vec<Value> {
    wavesym([&["kernels", "--json"], args].concat()).exits(0).rows()
}

fn symbols(args: &[&str]) -> Vec<String> {
    rows(args).iter().map(|row| row["symbol"].as_str().unwrap().into()).collect()
}

#[test]
fn rows_have_what_llvm_says() {
    let keys = "wave_size vgprs agprs sgprs vgpr_spills sgpr_spills lds_bytes scratch_bytes waves_per_simd";
    for name in ["kernels/occupancy-gfx942", "kernels/new/tuning-gfx1201"] {
        let expected =
            fs::read_to_string(root().join(format!("fixtures/expected/{name}.tsv"))).unwrap();
        let line = |row: &Value| {
            let figures = keys.split(' ').map(|key| format!("\t{}", row[key]));
            format!("{}{}", row["symbol"].as_str().unwrap(), String::from_iter(figures))
        };
        let lines = Vec::from_iter(rows(&[&format!("fixtures/{name}.co")]).iter().map(line));
        assert_eq!(lines, Vec::from_iter(expected.lines().skip(1)));
    }
}

#[test]
fn filters_and_sorting_combine() {
    assert_eq!(symbols(&[OCCUPANCY, "--sort", "vgprs", "--top", "2"]), ["agprs_200", "vgprs_256"]);
    assert_eq!(
        symbols(&[OCCUPANCY, "--sort", "Waves-Per-Simd", "--top", "2"]),
        ["lds_64k", "agprs_200"]
    );
    assert_eq!(
        symbols(&[OCCUPANCY, "--min", "lds=20000", "--max", "waves=3", "--sort", "name"]),
        ["lds_20k", "lds_64k"]
    );
    assert_eq!(symbols(&[OCCUPANCY, "-k", "^vgprs_6"]), ["vgprs_64", "vgprs_65"]);
    assert_eq!(symbols(&["fixtures/kernels/new", "--arch", "gfx942", "--spills"]), ["stencil"]);
    assert_eq!(symbols(&["fixtures/kernels/new", "-k", "32, 64>, 2048>(double*)"]).len(), 2);
    wavesym(["kernels", OCCUPANCY, "--sort", "speed"]).fails(2, "there are waves, ");
    wavesym(["kernels", OCCUPANCY, "-k", "nothing"]).fails(1, "no kernel's name matches");
}

#[test]
fn every_object_of_a_library_is_searched() {
    let listed = wavesym(["ls", "--json", "fixtures/containers/libimage.so"]).exits(0).rows();
    let kernels = rows(&["fixtures/containers/libimage.so"]);
    for object in listed {
        let own = kernels.iter().filter(|row| row["object"] == object["index"]);
        assert!(own.clone().all(|row| row["target"] == object["target"]));
        assert_eq!(json!(own.count()), object["kernels"]);
    }
}

#[test]
fn what_comes_from_the_descriptor_says_so() {
    let row = &rows(&["fixtures/objects/countdown-gfx90a.co", "--args"])[0];
    assert_eq!(
        json!([row["origin"], row["vgpr_spills"], row["arguments"]]),
        json!(["descriptor", null, null])
    );
    let table = wavesym(["kernels", "fixtures/objects/countdown-gfx90a.co"]).exits(0).stdout;
    assert!(table.contains("has no metadata"), "{table}");
}

#[test]
fn a_bad_input_or_note_does_not_cost_the_others() {
    let run = wavesym(["kernels", "--json", "Cargo.toml", OCCUPANCY]).fails(2, "Cargo.toml");
    assert_eq!(run.rows().len(), 16);

    let mut bytes = fs::read(root().join(OCCUPANCY)).unwrap();
    let at = bytes.windows(14).position(|window| window == b"amdhsa.kernels").unwrap();
    bytes[at + 14] = 0xc1;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let run = wavesym(["kernels", "--json", file.path().to_str().unwrap()])
        .fails(1, "metadata is corrupt");
    assert_eq!(run.rows().len(), 16);
}
