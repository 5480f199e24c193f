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
        ["lds_54000", "lds_64k"]
    );
    assert_eq!(
        symbols(&[OCCUPANCY, "--min", "lds=20000", "--max", "waves=3", "--sort", "name"]),
        ["lds_20k", "lds_21800", "lds_32k", "lds_54000", "lds_64k", "lds_ties_with_vgprs"]
    );
    assert_eq!(symbols(&[OCCUPANCY, "-k", "^vgprs_6"]), ["vgprs_64", "vgprs_65"]);
    assert_eq!(symbols(&["fixtures/kernels/new", "--arch", "gfx942", "--spills"]), ["stencil"]);
    assert_eq!(symbols(&["fixtures/kernels/new", "-k", "32, 64>, 2048>(double*)"]).len(), 2);
    wavesym(["kernels", OCCUPANCY, "--sort", "speed"]).fails(2, "there are waves, ");
    wavesym(["kernels", OCCUPANCY, "-k", "nothing"]).fails(2, "no kernel's name matches");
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
    assert_eq!(run.rows().len(), 22);

    let mut bytes = fs::read(root().join(OCCUPANCY)).unwrap();
    let at = bytes.windows(14).position(|window| window == b"amdhsa.kernels").unwrap();
    bytes[at + 14] = 0xc1;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let run = wavesym(["kernels", "--json", file.path().to_str().unwrap()])
        .fails(1, "metadata is corrupt");
    assert_eq!(run.rows().len(), 22);
}

const DYNAMIC: &str = "fixtures/kernels/dynamic-gfx942.co";

#[test]
fn a_launch_is_taken_from_tritons_json_or_from_the_options() {
    let cache = tempfile::tempdir().unwrap();
    let folder = cache.path().join("I3USLNUUMP4GPS274WNF24YVRXB3LCP65XC5HYDZ5SYDJENATGAQ");
    fs::create_dir(&folder).unwrap();
    fs::copy(root().join(DYNAMIC), folder.join("k.hsaco")).unwrap();
    let cache = cache.path().to_str().unwrap();
    let figures = |args: &[&str]| {
        let row = &rows(&[&[cache, "-k", "only_added"], args].concat())[0];
        let keys = ["dynamic_lds_bytes", "waves_per_simd", "waves_is_upper_bound", "config"];
        json!(keys.map(|key| &row[key]))
    };
    assert_eq!(figures(&[]), json!([null, 8, true, null]));
    assert!(wavesym(["kernels", cache]).exits(0).stdout.contains("≤8/8"));

    // Two workgroups fit in 64 KiB, and each has a wave on each of the four SIMDs.
    let config = r#"{"name": "only_added", "shared": 32768, "num_warps": 4, "num_stages": 2,
        "waves_per_eu": 0, "kpack": 2, "arch": "gfx942"}"#;
    fs::write(folder.join("k.json"), config).unwrap();
    let described = "warps=4 stages=2 kpack=2";
    assert_eq!(figures(&[]), json!([32768, 2, false, described]));
    assert_eq!(figures(&["--dynamic-lds", "16384"]), json!([16384, 4, false, described]));
    assert_eq!(figures(&["--workgroup", "32x16"]), json!([32768, 4, false, described]));
    assert_eq!(figures(&["--dynamic-lds", "65537"]), json!([65537, 0, false, described]));
    let table = wavesym(["kernels", cache, DYNAMIC]).exits(0).stdout;
    assert!(table.contains("I3USLNUU…") && !table.contains("I3USLNUUM"), "{table}");

    fs::write(folder.join("k.json"), config.replace("gfx942", "gfx950")).unwrap();
    assert_eq!(figures(&[]), json!([null, 8, true, null]));
    fs::write(folder.join("k.json"), &config[..30]).unwrap();
    wavesym(["kernels", cache]).fails(1, "k.json: it is not JSON");
}

#[test]
fn names_are_found_as_cxxfilt_and_llvm_spell_them() {
    for (pasted, symbol) in [
        ("local(int*) [clone .intern] [clone .b04fd23c98500190] [clone .kd]", "_ZL5local"),
        ("local(int*) (.intern.b04fd23c98500190)", "_ZL5local"),
        ("void each<filler(int*)::'lambda'(int)>(filler(int*)::'lambda'(int))", "_Z4each"),
    ] {
        let found = symbols(&[DYNAMIC, "-k", pasted]);
        assert!(found.len() == 1 && found[0].starts_with(symbol), "{pasted}: {found:?}");
        let answer = wavesym(["lookup", "--json", DYNAMIC, pasted]).exits(0).rows();
        assert_eq!(answer[0]["symbol"], found[0]);
    }
}

#[test]
fn every_command_fails_alike_on_a_name_without_a_match_and_says_what_there_is() {
    let folder = "fixtures/kernels";
    for command in [
        &["kernels", folder][..],
        &["diff", folder, folder],
        &["disasm", folder],
        &["disasm", folder, "--format", "code-json", "--id", "1", "--object", "0"],
    ] {
        wavesym([command, &["-k", "stensil"]].concat()).fails(2, "did you mean 'stencil'");
    }
    for command in [&["kernels", folder][..], &["diff", folder, folder], &["disasm", folder]] {
        wavesym([command, &["-k", "saxpy", "--arch", "gfx942"]].concat())
            .fails(2, "it is built for gfx1100 only");
    }
    wavesym(["disasm", "fixtures/recording", "-k", "brihgtness"]).fails(2, "'brightness'?");
    wavesym(["report", "fixtures/profiles", "-k", "brihgtness"]).fails(2, "'brightness'?");
    let answer = wavesym(["lookup", folder, "stensil+4"]).exits(1).stdout;
    assert!(answer.contains("did you mean 'stencil'?"), "{answer}");
}
