//! `wavesym decode`.

use serde_json::{Value, json};

use crate::expected;
use crate::support::{root, wavesym, wavesym_with_stdin};

fn texts(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["text"].as_str().unwrap()).collect()
}

#[test]
fn a_kernels_bytes_give_llvms_text_in_the_wave_size_asked_for() {
    const NAME: &str = "mixed-waves-gfx1100.co";
    /// The fixture's code lies this far before its address.
    const FILE_TO_ADDRESS: u64 = 0x1000;
    let image = std::fs::read(root().join(expected::object(NAME))).unwrap();
    for (kernel, wave) in [("narrow", &[][..]), ("wide", &["--wave", "64"])] {
        let llvm: Vec<_> =
            expected::of(NAME).into_iter().filter(|row| row["symbol"] == kernel).collect();
        let start = llvm[0]["address"].as_u64().unwrap() - FILE_TO_ADDRESS;
        let size: u64 = llvm.iter().map(|row| row["size"].as_u64().unwrap()).sum();
        let typed = format!("{:#04x?}", &image[start as usize..][..size as usize]);
        let rows = wavesym(
            ["decode", "--json", "--arch=gfx1100"]
                .iter()
                .chain(wave)
                .chain([&&*typed.replace('\n', "")]),
        );
        assert_eq!(texts(&rows.exits(0).rows()), texts(&llvm));
    }
}

#[test]
fn each_line_stands_alone() {
    // The first word needs a literal after it, which the next line must not supply.
    let typed = "BE8000FF\r\n\r\nBF810000 ffffffff 0x01,0x02\n";
    let rows = wavesym_with_stdin(["decode", "--json", "--arch", "GFX942"], typed).exits(0).rows();
    let row = |line, offset, size, valid, text| json!({ "line": line, "offset": offset, "size": size, "valid": valid, "text": text });
    let expected = [
        row(1, 0, 4, false, ".long 0xbe8000ff"),
        row(3, 0, 4, true, "s_endpgm"),
        row(3, 4, 4, false, ".long 0xffffffff"),
        row(3, 8, 2, false, ".byte 0x01, 0x02"),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn bits_that_the_hardware_ignores_are_ignored_in_json_too() {
    // As older compilers wrote it. llvm-objdump prints this text, and LLVM's C API gives none.
    let decode = ["decode", "--arch=gfx1030", "D4F10000", "0002230F"];
    let text = "v_cmpx_lt_u64_e64 v[15:16], v[17:18]";
    assert!(wavesym(decode).stdout.ends_with(&format!(" {text}\n")));
    assert_eq!(wavesym(decode.iter().chain(&["--json"])).rows()[0]["text"], text);
}

#[test]
fn a_bad_line_is_named_and_costs_no_other() {
    let run =
        wavesym_with_stdin(["decode", "--json", "--arch=gfx942"], "BF810000 BF8100\nBF810000\n");
    assert_eq!(texts(&run.fails(2, "line 1: 'BF8100'").rows()), ["s_endpgm"]);
}

#[test]
fn a_target_that_cannot_be_decoded_is_named() {
    wavesym(["decode", "--arch=gfx9000", "BF810000"]).fails(2, "gfx9000");
    wavesym(["decode", "--arch=sm_90", "BF810000"]).fails(2, "unknown processor sm_90");
    wavesym(["decode", "--arch=gfx700", "BF810000"]).fails(2, "gfx700");
    wavesym(["decode", "--arch=gfx942", "--wave=32", "BF810000"]).fails(2, "32");
}

#[test]
fn an_endless_line_is_refused() {
    let typed = "00 ".repeat(400);
    let decode = |limit| wavesym_with_stdin(["decode", "--arch=gfx942", "--limit", limit], &typed);
    decode("line_bytes=2000").exits(0);
    decode("line_bytes=1000").fails(2, "line_bytes limit");
}

#[test]
fn effects_follow_s_set_vgpr_msb_and_are_null_for_what_is_no_instruction() {
    let code = "bf860079 ee050002 00000000 fffff801 bfc80301 ffffffff";
    let rows = wavesym(["decode", "--json", "--effects", "--arch=gfx1250", code]).exits(0).rows();
    let expected = json!({
        "line": 1, "offset": 4, "size": 12, "valid": true,
        "text": "global_load_b32 v0, v1, s[2:3] offset:-8",
        "class": "vector_memory", "flow": "next",
        "reads": ["s2", "s3", "exec_lo", "v257"], "writes": ["v256"],
        "raises": ["loadcnt", "xcnt"], "waits": {}, "passes": null,
        "memory": { "kind": "load", "space": "global", "bytes": 4, "offset": -8 },
    });
    assert_eq!(rows[1], expected);
    assert_eq!(rows[2]["waits"], json!({ "loadcnt": 3, "dscnt": 1 }));
    assert_eq!([rows[3].get("class"), rows[3].get("reads")], [Some(&Value::Null); 2]);
}
