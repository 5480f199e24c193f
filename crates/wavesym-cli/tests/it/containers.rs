//! `ls` and `extract`, and containers as the input of other commands.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, command, root, wavesym, wavesym_with_stdin};

const LIBRARY: &str = "fixtures/containers/libimage.so";
const IMAGE: &str = "fixtures/objects/image-gfx942.co";

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

fn read(path: &str) -> Vec<u8> {
    fs::read(root().join(path)).unwrap()
}

#[test]
fn ls_gives_a_row_an_object() {
    let rows = wavesym(["ls", "--json", LIBRARY]).exits(0).rows();
    assert_eq!(column(&rows, "index"), json!([0, 1, 2, 3, 4, 5, 6]));
    let targets =
        ["gfx1100", "gfx11-generic", "gfx90a:xnack-", "gfx942", "gfx1100", "gfx90a", "gfx900"];
    assert_eq!(column(&rows, "target"), json!(targets));
    assert_eq!(column(&rows, "kernels"), json!([3, 3, 3, 3, 2, 2, 1]));
    assert_eq!((&rows[0]["debug_info"], &rows[1]["debug_info"]), (&json!(true), &json!(false)));
    assert_eq!((&rows[2]["version"], &rows[3]["version"]), (&json!(4), &json!(6)));
    assert_eq!(rows[3]["size"], read(IMAGE).len());
    assert!(rows[3]["uri"].is_string() && rows[4]["uri"].is_null());

    let totals = wavesym(["ls", "--json", "--targets", "--arch", "gfx1100", LIBRARY]).rows();
    assert_eq!(
        (totals.len(), &totals[0]["objects"], &totals[0]["kernels"]),
        (1, &json!(2), &json!(5))
    );

    let bitcode = wavesym(["ls", "--json", "fixtures/containers/launch-rdc.o"]).exits(0).rows();
    assert_eq!((&bitcode[0]["kind"], &bitcode[0]["kernels"]), (&json!("bitcode"), &Value::Null));
}

#[test]
fn one_bad_input_does_not_cost_the_others() {
    let run =
        wavesym(["ls", "--json", "Cargo.toml", IMAGE]).fails(2, "Cargo.toml: it is not an ELF");
    assert_eq!(column(&run.rows(), "input"), json!([IMAGE]));
}

#[test]
fn a_missing_kpack_is_named_and_can_be_pointed_to() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libsplit.so");
    fs::write(&library, read("fixtures/containers/split/lib/libsplit.so")).unwrap();
    let ls = || command(["ls", "--json", library.to_str().unwrap()]);
    let run = Run::of(&mut ls(), b"").fails(2, "kpack/image_@GFXARCH@.kpack");
    assert!(!run.stderr.contains("no GPU code"));

    for variable in ["ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX"] {
        let archive = "fixtures/containers/split/kpack/image_gfx942.kpack";
        let rows = Run::of(ls().env(variable, archive), b"").exits(0).rows();
        assert_eq!(column(&rows, "target"), json!(["gfx942"]));
    }
}

#[test]
fn extract_writes_what_was_bundled() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let rows =
        wavesym(["extract", "--json", "--arch", "gfx90a", "-o", out, LIBRARY]).exits(0).rows();
    let files = ["libimage.so-2-gfx90a_xnack-.co", "libimage.so-5-gfx90a.co"];
    assert_eq!(column(&rows, "path"), json!(files.map(|name| folder.path().join(name))));
    assert_eq!(fs::read_dir(out).unwrap().count(), 2);
    let written = fs::read(folder.path().join(files[1])).unwrap();
    assert!(written == read("fixtures/objects/countdown-gfx90a.co"));
}

#[test]
fn extract_takes_listings_on_standard_input() {
    let (bundle, image) = (read("fixtures/containers/plain.hipfb"), read(IMAGE));
    let (offset, size) = (bundle.len() - image.len(), image.len());
    let file = "file://./fixtures/containers/plain.hipfb";
    let roc_obj_ls = format!(
        "Bundle# Entry ID:   URI:\r\n1  host-x86_64-unknown-linux  {file}#offset=4096&size=0\r\n\
         1  hipv4-amdgcn-amd-amdhsa--gfx942  {file}#offset={offset}&size={size}\r\n"
    );
    let ours =
        |json: &[&str]| wavesym([&["ls", "fixtures/containers/plain.hipfb"], json].concat()).stdout;
    for listing in [roc_obj_ls, ours(&[]).repeat(2), ours(&["--json"])] {
        let folder = tempfile::tempdir().unwrap();
        let args = ["extract", "--arch", "gfx942", "-o", folder.path().to_str().unwrap()];
        let path = folder.path().join(format!("plain.hipfb-offset{offset}-size{size}.co"));
        assert_eq!(
            wavesym_with_stdin(args, listing).exits(0).stdout,
            format!("{}\n", path.display())
        );
        assert!(fs::read(path).unwrap() == image);
    }

    let folder = tempfile::tempdir().unwrap();
    let args = ["extract", "-o", folder.path().to_str().unwrap()];
    wavesym_with_stdin(args, wavesym(["ls", LIBRARY]).stdout).fails(1, "3 of the listed objects");
    wavesym_with_stdin(args, "").fails(2, "no URI");
}

#[test]
fn lookup_needs_one_object_for_an_address_but_not_for_a_name() {
    let alone = wavesym(["lookup", "--json", IMAGE, "0x1b60"]).exits(0).rows();
    for input in
        [LIBRARY, "fixtures/containers/image-1.0-py3-none-any.whl", "fixtures/containers/image.dll"]
    {
        let rows = wavesym(["lookup", "--json", input, "--arch", "gfx942", "0x1b60"]).rows();
        assert_eq!(rows, alone);
    }
    wavesym(["lookup", LIBRARY, "0x1b60"]).fails(2, "7 code objects that fit");
    wavesym_with_stdin(["lookup", LIBRARY], "0x1b60\n").fails(2, "--arch TARGET or --object N");

    let place = format!("{}+{}", alone[0]["symbol"].as_str().unwrap(), alone[0]["symbol_offset"]);
    let mut named = wavesym(["lookup", "--json", LIBRARY, "--object", "3", &place]).exits(0).rows();
    assert_eq!(named[0].as_object_mut().unwrap().remove("object"), Some(json!(3)));
    assert_eq!(named, alone);

    let rows = wavesym(["lookup", "--json", LIBRARY, &place, "countdown+4"]).exits(1).rows();
    assert!(rows[0]["error"].as_str().unwrap().contains("4 functions have this name"));
    assert_eq!((&rows[1]["object"], &rows[1]["symbol_offset"]), (&json!(5), &json!(4)));
}

#[test]
fn disasm_searches_every_object() {
    let rows =
        wavesym(["disasm", "--json", LIBRARY, "--kernel", "brightness|countdown"]).exits(0).rows();
    let firsts = Vec::from_iter(rows.into_iter().filter(|row| row["symbol"].is_string()));
    assert_eq!(column(&firsts, "object"), json!([0, 1, 2, 3, 5]));
}
