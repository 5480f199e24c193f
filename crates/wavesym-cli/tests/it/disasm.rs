//! `wavesym disasm` on a code object.

use std::fs;

use serde_json::Value;

use crate::expected::{self, object, shaped};
use crate::support::{Run, command, root, wavesym};

const IMAGE: &str = "fixtures/objects/image-gfx942.co";

/// A listing's lines, each with single spaces, and without the object's heading.
fn listing(args: &[&str]) -> Vec<String> {
    let run = wavesym(["disasm"].iter().chain(args)).exits(0);
    let lines = run.stdout.lines().skip(1).filter(|line| !line.is_empty());
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_has(listing: &[String], lines: &[&str]) {
    assert!(listing.windows(lines.len()).any(|window| window == lines), "{}", listing.join("\n"));
}

#[test]
fn rows_are_llvms_and_leave_no_gap() {
    for (path, llvm) in expected::all() {
        let rows = wavesym(["disasm", "--json", "--lines", &path]).exits(0).rows();
        let number = |row: &Value, key| row[key].as_u64().unwrap();
        assert!(
            rows.is_sorted_by(
                |a, b| number(a, "address") + number(a, "size") == number(b, "address")
            )
        );
        for mut llvm in llvm {
            let row = rows.iter().find(|row| row["address"] == llvm["address"]).unwrap();
            let text = llvm["text"].as_str().unwrap().to_owned();
            if llvm.as_object_mut().unwrap().remove("symbol_offset").unwrap() != 0 {
                llvm["symbol"] = Value::Null;
            }
            llvm["valid"] = (!text.starts_with(".long")).into();
            let offset = text.split_once(' ').filter(|(name, _)| name.contains("branch"));
            let words = offset.map(|(_, offset)| offset.parse::<u16>().unwrap() as i16);
            let target =
                words.map(|words| number(row, "address") as i64 + 4 + 4 * i64::from(words));
            llvm["branch_target"] = target.into();
            assert_eq!(shaped(row, &llvm), llvm, "{path}");
        }
    }
}

#[test]
fn branches_name_their_destinations_and_only_dead_filler_is_folded() {
    let listing = listing(&[&object("jumps-gfx900.co")]);
    let texts = listing.iter().map(|line| {
        line.split_once(' ').filter(|_| line.starts_with('1')).map_or(&**line, |l| l.1)
    });
    let start = expected::of("jumps-gfx900.co")[0]["address"].as_u64().unwrap();
    let expected = [
        "jumps:",
        "; function, 72 bytes, wave64",
        "s_cbranch_scc0 .L0",
        "s_cbranch_scc1 leaf",
        &format!("s_cbranch_vccz {:#x}", start + 16),
        "s_mov_b32 s0, 0xbf810000",
        "s_nop 0",
        "ds_swizzle_b32 v0, v0 offset:swizzle(BITMASK_PERM,\"01pi0\")",
        "s_getpc_b64 s[0:1]",
        "s_add_u32 s0, s0, lit(0x20) ; address of .L1",
        "s_addc_u32 s1, s1, 0",
        "s_setpc_b64 s[0:1]",
        "; 8 bytes of padding",
        ".L0: ; loop",
        "s_nop 0",
        "s_cbranch_execz .L0",
        ".L1:",
        "s_endpgm",
        "leaf:",
        "; function, 4 bytes, wave64",
        "s_setpc_b64 s[30:31]",
    ];
    assert_eq!(texts.collect::<Vec<_>>(), expected);
}

#[test]
fn assembly_keeps_its_own_labels() {
    let listing = listing(&[&object("countdown-gfx90a.co")]);
    assert_has(
        &listing,
        &["label_again: ; loop", "1410 s_cmp_eq_u32 s2, 0", "1414 s_cbranch_scc1 label_done"],
    );
    assert_has(&listing, &["1428 s_endpgm", "142c ; 212 bytes of padding", "skip_data:"]);
    assert_has(&listing, &["1504 .long 0xffffffff", "label_after:"]);
}

#[test]
fn a_call_names_its_function_on_every_generation() {
    for target in ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let listing = listing(&[&object(&format!("image-{target}.co"))]);
        let notes: Vec<_> =
            listing.iter().filter_map(|line| Some(line.split_once("; address of ")?.1)).collect();
        assert_eq!(notes, ["tone_curve(float)"], "{target}");
    }
}

#[test]
fn code_without_a_symbol_is_listed() {
    let listing = listing(&[&object("image-gfx942-stripped.co")]);
    assert_has(
        &listing,
        &["; code without a symbol", "1b70 s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"],
    );
    assert_has(
        &listing,
        &["1b84 s_setpc_b64 s[30:31]", "1b88 ; 120 bytes of padding", "brightness:"],
    );
}

#[test]
fn a_listing_shows_the_real_register_as_llvm_objdump_does() {
    let listing = listing(&[&object("banks-gfx1250.co")]);
    let moves: Vec<_> =
        listing.iter().filter_map(|line| Some(line.split_once("v_mov_b32_e32 ")?.1)).collect();
    assert_eq!(moves, ["v1 /*v257*/, v2 /*v258*/", "v1, v2"]);
}

#[test]
fn kernels_are_chosen_by_either_name() {
    let symbols = |pattern| {
        let rows = wavesym(["disasm", "--json", "--kernel", pattern, IMAGE]).exits(0).rows();
        rows.iter().filter_map(|row| row["symbol"].as_str().map(String::from)).collect::<Vec<_>>()
    };
    assert_eq!(symbols("^(fade|bright)"), ["_Z4fadePfPKffi", "brightness"]);
    for blur in ["blur<2>", "blur<2>(float*, float const*, int)", "_Z4blurILi2EEvPfPKfi.kd"] {
        assert_eq!(symbols(blur), ["_Z4blurILi2EEvPfPKfi"]);
    }
    assert_eq!(wavesym(["disasm", "--kernel=sharpen", IMAGE]).fails(2, "sharpen").stdout, "");
}

#[test]
fn an_older_compilers_encoding_is_listed_and_looked_up_as_llvm_objdump_has_it() {
    const TEXT: &str = "v_cmpx_lt_u64_e64 v[15:16], v[17:18]";
    let first = &expected::of("image-gfx1030.co")[0];
    let address = first["address"].as_u64().unwrap();
    // The code lies a page before its address.
    let path = expected::altered("image-gfx1030.co", |bytes| {
        let encoding = 0x0002_230f_d4f1_0000_u64.to_le_bytes();
        bytes[address as usize - 0x1000..][..8].copy_from_slice(&encoding);
    });
    let (path, pc) = (path.to_str().unwrap(), format!("{address:x}"));
    assert_has(&listing(&[path]), &[&format!("{pc} {TEXT}")]);
    assert_eq!(wavesym(["lookup", "--json", path, &pc]).rows()[0]["text"], TEXT);
    assert_eq!(wavesym(["disasm", "--json", path]).rows()[0]["text"], TEXT);
}

#[test]
fn the_wave_size_can_be_overridden() {
    let mixed = object("mixed-waves-gfx1100.co");
    let has_half_masks =
        |wave| wavesym(["disasm", "--wave", wave, &mixed]).exits(0).stdout.contains("vcc_lo");
    assert!(has_half_masks("32") && !has_half_masks("64"));
}

#[test]
fn a_line_is_shown_where_the_stack_changes() {
    let listing = listing(&["--lines", "--no-waits", "--load-address=0x10000", IMAGE]);
    let lerp = "; ./fixtures/src/blend.h:12 -> image.hip:7";
    let mad = "; ./fixtures/src/blend.h:8 -> blend.h:12 -> image.hip:7";
    assert_has(
        &listing,
        &[lerp, "11b58 s_waitcnt vmcnt(0)", "11b5c v_sub_f32_e32 v0, v5, v4", mad],
    );
    wavesym(["disasm", "--lines", &object("countdown-gfx90a.co")]).fails(0, "compile with -g");
}

#[test]
fn effects_stand_beside_each_instruction() {
    let listing = listing(&["--effects", "--no-waits", "--kernel=fade", IMAGE]);
    let expected =
        "1b18 s_and_saveexec_b64 s[2:3], vcc ; salu, reads vcc exec, writes s[2:3] scc exec";
    assert_has(&listing, &[expected]);
    let rows = wavesym(["disasm", "--json", "--effects", "--kernel=fade", IMAGE]).exits(0).rows();
    let load = rows.iter().find(|row| row["address"] == 0x1b48).unwrap();
    assert_eq!(load["reads"], serde_json::json!(["exec_lo", "exec_hi", "v2", "v3"]));
    assert_eq!(load["raises"], serde_json::json!(["vmcnt"]));
}

#[test]
fn source_is_found_through_remap_and_marked_once_edited() {
    let folder = tempfile::tempdir().unwrap();
    let remap = format!("--remap=./fixtures/src={}", folder.path().display());
    let run = || wavesym(["disasm", "--source", "--kernel=fade", &remap, IMAGE]).exits(0);
    run().fails(0, "3 source files are not shown; --remap");

    let blend = fs::read_to_string(root().join("fixtures/src/blend.h")).unwrap();
    fs::write(folder.path().join("blend.h"), format!("\u{feff}{}", blend.replace('\n', "\r\n")))
        .unwrap();
    assert!(
        run().stdout.contains("; return a * b + c;  // blend.h:8 -> blend.h:12 -> image.hip:7\n")
    );
    fs::write(folder.path().join("blend.h"), blend.replace("a * b", "b * a")).unwrap();
    assert!(run().stdout.contains("; (edited since the build) return b * a + c;"));
}

#[test]
fn embedded_source_needs_no_file() {
    let mut disasm = command(["disasm", "--source"]);
    disasm
        .arg(root().join(object("threshold-gfx942-embedded.co")))
        .current_dir(root().join("docs"));
    let run = Run::of(&mut disasm, b"").exits(0);
    assert!(run.stdout.contains("; if (i < count)  // threshold.cl:7") && run.stderr.is_empty());
}

#[test]
fn a_source_file_over_the_limit_is_left_out() {
    let run = wavesym(["disasm", "--source", "--limit=source_size=100", IMAGE])
        .fails(0, "source_size limit");
    assert_eq!(run.stdout, wavesym(["disasm", "--lines", IMAGE]).stdout);
}

#[test]
fn colour_changes_nothing_else() {
    let coloured = wavesym(["disasm", "-Sb", "--color=always", IMAGE]).exits(0).stdout;
    let plain = wavesym(["disasm", "-Sb", IMAGE]).stdout;
    assert!(coloured.contains('\x1b') && !plain.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
}
