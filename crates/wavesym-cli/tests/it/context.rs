//! `lookup --context`.

use serde_json::Value;

use crate::support::wavesym;

const IMAGE: &str = "fixtures/objects/image-gfx942.co";

fn context(args: &[&str]) -> Vec<Value> {
    let rows = wavesym([&["lookup", "--json", "--context", "2"], args].concat()).exits(0).rows();
    rows[0]["context"].as_array().unwrap().clone()
}

#[test]
fn context_is_a_window_on_the_listing() {
    let listing = wavesym(["disasm", "--json", "--source", IMAGE]).exits(0).rows();
    let at = listing.iter().position(|row| row["address"] == 0x1b10).unwrap();
    for (args, base) in [([IMAGE, "1b10"], 0), (["fixtures/recording", "2:1b10"], 0x7f00_0001_0000)]
    {
        let context = context(&args);
        assert_eq!(context.len(), 5);
        for (row, listed) in context.iter().zip(&listing[at - 2..]) {
            for key in ["address", "size", "valid", "text", "frames", "source"] {
                assert_eq!(row[key], listed[key], "{key}");
            }
            assert_eq!(row["pc"], base + listed["address"].as_u64().unwrap());
            assert_eq!(row["marked"], listed["address"] == 0x1b10);
            assert!(row["source"].is_string());
        }
    }
}

#[test]
fn context_needs_no_debug_info_and_stays_in_its_function() {
    let run = wavesym(["lookup", "-C", "2", "fixtures/objects/image-gfx942-stripped.co", "1c00"])
        .exits(0);
    let listed: Vec<_> =
        run.stdout.lines().skip_while(|line| !line.is_empty()).filter(|l| !l.is_empty()).collect();
    assert!(listed.len() == 3 && listed[0].starts_with("  => 1c00  s_"), "{listed:?}");
}

#[test]
fn missing_source_files_are_named_once_and_can_be_remapped() {
    let args = ["lookup", "-C", "9", "fixtures/objects/image-gfx90a-dwarf4.co", "brightness+0"];
    wavesym(args).fails(0, "--remap");
    assert_eq!(wavesym([&args[..], &["--remap", "/build=."]].concat()).exits(0).stderr, "");
}

#[test]
fn the_real_register_is_shown_though_its_bank_was_set_before_the_window() {
    let around = |pc| wavesym(["lookup", "-C0", "fixtures/objects/banks-gfx1250.co", pc]).stdout;
    assert!(around("1214").contains("=> 1214  v_mov_b32_e32 v1 /*v257*/, v2 /*v258*/\n"));
    assert!(around("121c").contains("=> 121c  v_mov_b32_e32 v1, v2\n"));
}
