//! Machine code in hex.

use proptest::prelude::*;
use wavesym_grammar::encoded_bytes;

fn parse(line: &str) -> Result<Vec<u8>, &str> {
    encoded_bytes(line).collect::<Result<_, _>>().map_err(|error| error.found)
}

#[test]
fn only_the_encoding_of_a_tools_line_is_read() {
    for line in [
        "\ts_branch 2 // 000000001614: BF820002 <ns::k(int)+0x20>",
        "\ts_branch 2 ; encoding: [0x02,0x00,0x82,0xbf]",
        "0x2 0x0 82 BF # s_load_dword s2, s[0:1]",
    ] {
        assert_eq!(parse(line), Ok(vec![0x02, 0x00, 0x82, 0xbf]), "{line}");
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for piece in ["1", "0xbf8", "bf81", "0x", "+1", "0x00000000bf810000", "01:02", "0xgg", "é"] {
        assert_eq!(parse(&format!("00 {piece} 00")), Err(piece));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn bytes_and_words_read_back(words: Vec<u32>) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        for line in [format!("{bytes:#x?}"), format!("{bytes:02x?}"), format!("{words:08X?}")] {
            prop_assert_eq!(parse(&line), Ok(bytes.clone()));
        }
    }
}
