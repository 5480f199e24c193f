//! `wavesym lookup` on a code object.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::expected::{self, altered, object, replace, shaped};
use crate::support::{command, root, wavesym, wavesym_with_stdin};

const IMAGE: &str = "fixtures/objects/image-gfx942.co";
/// Where `e_flags` has the processor.
const MACHINE: usize = 48;

fn pcs(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{:x}\n", row["address"].as_u64().unwrap())).collect()
}

#[track_caller]
fn assert_answers(path: &str, llvm: &[Value]) {
    let rows = wavesym_with_stdin(["lookup", "--json", path], pcs(llvm)).exits(0).rows();
    assert_eq!(rows.len(), llvm.len());
    for (row, llvm) in rows.iter().zip(llvm) {
        assert_eq!(&shaped(row, llvm), llvm, "{path}");
    }
}

#[test]
fn every_instruction_of_the_fixtures_gets_llvms_answer() {
    let fixtures = expected::all();
    assert!(fixtures.iter().any(|(path, _)| path.ends_with(".o")), "one is unlinked");
    for (path, llvm) in fixtures {
        assert_answers(&path, &llvm);
    }
    for compressed in ["image-gfx942-zlib.co", "image-gfx942-zstd.co"] {
        assert_answers(&object(compressed), &expected::of("image-gfx942.co"));
    }
}

#[test]
fn many_answers_keep_their_order_on_any_number_of_threads() {
    let llvm = expected::of("image-gfx942.co");
    let typed = pcs(&llvm).repeat(40);
    let once = wavesym_with_stdin(["lookup", IMAGE], pcs(&llvm)).exits(0).stdout;
    for threads in ["1", "5"] {
        assert!(
            wavesym_with_stdin(["lookup", "-j", threads, IMAGE], &typed).stdout == once.repeat(40)
        );
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let mut child = command(["lookup", "--json", &object("threshold-gfx942.o")]).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for pc in [0, 8] {
        writeln!(child.stdin.as_ref().unwrap(), "{pc}").unwrap();
        assert!(answers.next().unwrap().unwrap().starts_with(&format!("{{\"pc\":{pc},")));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_list_gives_the_same_however_it_was_saved() {
    let clean = wavesym(["lookup", IMAGE, "0x1b60", "0x1c00"]).exits(0);
    let utf16: Vec<u8> =
        "\u{feff}1b60\r\n1c00\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        &b"1b60\n1c00"[..],
        b"\xef\xbb\xbf0X1B60\r\n\r\n  0x0000000000001c00 \r\n",
        b"1b60\r1c00\r",
        b"\"0x1b60\",\n,\n\"0x1c00\";\n",
        &utf16,
    ] {
        assert_eq!(wavesym_with_stdin(["lookup", IMAGE], saved), clean, "{}", saved.escape_ascii());
    }
}

#[test]
fn a_bad_pc_says_why_and_costs_no_other_answer() {
    let run =
        wavesym(["lookup", "--json", IMAGE, "1b62", "a40", "ffffffffffffffff", "1b6g", "1b60"]);
    let rows = run.fails(1, "no answer for 4 of 5").rows();
    for (row, cause) in rows.iter().zip(["multiple of 4", "outside", "outside", "hex"]) {
        assert!(row["error"].as_str().unwrap().contains(cause), "{row}");
    }
    assert_eq!((&rows[0]["pc"], &rows[3]["pc"]), (&json!(0x1b62), &Value::Null));
    assert_eq!(rows[4]["frames"][0]["function"], "float blend::mad<float>(float, float, float)");
}

#[test]
fn a_pc_inside_an_instruction_gets_that_instruction() {
    let llvm = &expected::of("image-gfx942.co")[0];
    assert_eq!((&llvm["address"], &llvm["size"]), (&json!(0x1b00), &json!(8)));
    let row = &wavesym(["lookup", "--json", IMAGE, "1b04"]).exits(0).rows()[0];
    assert_eq!((&row["text"], &row["instruction_address"]), (&llvm["text"], &llvm["address"]));
    assert!(wavesym(["lookup", IMAGE, "1b04"]).stdout.contains("the PC is 4 bytes into it"));
}

#[test]
fn a_load_address_makes_pcs_run_time_addresses() {
    let run =
        wavesym(["lookup", "--json", "--load-address=7f0000000000", IMAGE, "7f0000001b60", "1b60"]);
    let rows = run.exits(1).rows();
    let answer = json!({ "pc": 0x7f00_0000_1b60_u64, "address": 0x1b60, "file_offset": 0xb60 });
    assert_eq!(shaped(&rows[0], &answer), answer);
    assert!(rows[1]["error"].as_str().unwrap().contains("below the load address"));
}

#[test]
fn an_unknown_processor_keeps_its_functions_and_lines() {
    let path = altered("image-gfx942.co", |bytes| bytes[MACHINE] = 0xf0);
    let rows =
        wavesym(["lookup", "--json", path.to_str().unwrap(), "1b60"]).fails(0, "0xf0").rows();
    assert_eq!((&rows[0]["text"], &rows[0]["size"]), (&Value::Null, &Value::Null));
    assert_eq!(
        (&rows[0]["symbol_offset"], &rows[0]["frames"][2]["line"]),
        (&json!(0x60), &json!(7))
    );
    wavesym(["disasm", path.to_str().unwrap()]).fails(2, "0xf0");
}

#[test]
fn damaged_debug_info_keeps_the_instruction_and_function() {
    // The frame of zstd data starts with this magic number.
    let path =
        altered("image-gfx942-zstd.co", |bytes| replace(bytes, b"\x28\xb5\x2f\xfd", b"junk"));
    let path = path.to_str().unwrap();
    let rows =
        wavesym(["lookup", "--json", path, "1b6c"]).fails(1, "source lines are left out").rows();
    let answer = json!({ "text": "s_endpgm", "symbol": "_Z4fadePfPKffi", "frames": [] });
    assert_eq!(shaped(&rows[0], &answer), answer);
    assert!(
        wavesym(["disasm", "--lines", path])
            .fails(1, "source lines are left out")
            .stdout
            .contains("s_endpgm")
    );
}

#[test]
fn unreadable_input_is_named_with_its_cause() {
    let cut = altered("image-gfx942.co", |bytes| bytes.truncate(3000));
    for path in ["missing.co", "Cargo.toml", cut.to_str().unwrap()] {
        assert_eq!(wavesym(["lookup", path, "0"]).fails(2, path).stdout, "");
        assert_eq!(wavesym(["disasm", path]).fails(2, path).stdout, "");
    }
}

#[test]
fn escapes_in_names_never_reach_the_terminal() {
    let path = altered("image-gfx942.co", |bytes| {
        replace(bytes, b"brightness", b"a\x1b[2J\n\"ess");
        replace(bytes, b"hip.h", b"\x1b[H.h");
    });
    let path = path.to_str().unwrap();
    for args in [&["lookup", path, "1c00", "\x1b[2J"][..], &["disasm", "--source", path]] {
        let run = wavesym(args);
        assert!(run.stdout.contains(r#"a\u{1b}[2J\n"ess"#), "{}", run.stdout);
        assert!(!run.stdout.contains('\x1b') && !run.stderr.contains('\x1b'));
    }
    assert_eq!(wavesym(["lookup", "--json", path, "1c00"]).rows()[0]["symbol"], "a\x1b[2J\n\"ess");
}

#[test]
fn a_name_alone_is_its_functions_start_even_if_it_is_hex() {
    let llvm = expected::of("image-gfx942.co");
    let start = |symbol: &str| &llvm.iter().find(|row| row["symbol"] == symbol).unwrap()["address"];
    let (brightness, fade) = (start("brightness"), start("_Z4fadePfPKffi"));
    for input in [&[IMAGE][..], &["fixtures/containers/libimage.so", "--arch=gfx942"]] {
        let names = ["brightness", "<brightness>", "brightness.kd", "fade", "_Z4fadePfPKffi"];
        let rows = wavesym([&["lookup", "--json"], input, &names].concat()).exits(0).rows();
        let addresses = Vec::from_iter(rows.iter().map(|row| &row["address"]));
        assert_eq!(addresses, [brightness, brightness, brightness, fade, fade]);
    }
    let rows = wavesym(["lookup", "--json", IMAGE, "sharpen", "0xfade"]).exits(1).rows();
    assert!(rows[0]["error"].as_str().unwrap().contains("or a function's name"));
    assert_eq!(rows[1]["pc"], 0xfade);
}

#[test]
fn a_debug_link_is_followed_to_a_file_of_the_same_build() {
    let folder = tempfile::tempdir().unwrap();
    let copy = |name: &str, to: &str| {
        std::fs::copy(root().join("fixtures/host").join(name), folder.path().join(to)).unwrap();
        folder.path().join(to)
    };
    let stripped = copy("image-gfx942.stripped", "image.co");
    let llvm = expected::of("image-gfx942.co");
    let pcs = pcs(&llvm);
    let args = ["lookup", "--json", "--wave=64", stripped.to_str().unwrap()];
    let rows = || wavesym_with_stdin(args, &pcs).exits(0).rows();

    let debug = copy("image-gfx942.debug", "image-gfx942.debug");
    assert_eq!(Vec::from_iter(rows().iter().zip(&llvm).map(|(row, like)| shaped(row, like))), llvm);
    assert!(wavesym::Module::open(&stripped).unwrap().object().has_debug_info());
    assert_eq!(wavesym(["ls", "--json", folder.path().to_str().unwrap()]).exits(0).rows().len(), 1);
    wavesym(["disasm", debug.to_str().unwrap()]).fails(2, "separate debug file");

    let mut other = std::fs::read(&debug).unwrap();
    replace(&mut other, b"image.hip", b"other.hip");
    std::fs::write(debug, other).unwrap();
    assert!(rows().iter().all(|row| row["frames"] == json!([])));
}

#[test]
fn a_conversation_outlives_a_rebuild_of_its_file() {
    let path = altered("image-gfx942.co", |_| ());
    let mut child = command(["lookup", "--json", path.to_str().unwrap()]).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        writeln!(child.stdin.as_ref().unwrap(), "1b6c").unwrap();
        assert!(answers.next().unwrap().unwrap().contains("s_endpgm"));
        std::fs::write(&path, "").unwrap();
    }
    assert!(child.wait().unwrap().success());
}
