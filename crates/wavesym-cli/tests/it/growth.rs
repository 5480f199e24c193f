//! Objects that are made to cost more than their size.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Run, wavesym};

/// `v_mov_b32_e32 v0, v0` and `s_endpgm`.
const MOVE: u32 = 0x7e00_0300;
const END: u32 = 0xbf81_0000;

/// Writes a gfx942 object with this code, and with kernels of a name, a first word and a length.
fn object(path: &Path, code: &[u32], kernels: &[(&str, usize, usize)]) -> String {
    let words = |words: &[usize]| words.iter().flat_map(|&w| (w as u64).to_le_bytes()).collect();
    let code = Vec::from_iter(code.iter().flat_map(|word| word.to_le_bytes()));
    let (text, data) = (0x1000, 0x1000 + code.len());
    let (mut descriptors, mut symbols, mut names) = (Vec::<u8>::new(), vec![0; 24], vec![0]);
    for &(name, first, length) in kernels {
        let (start, descriptor) = (text + 4 * first, data + descriptors.len());
        descriptors.append(&mut words(&[0, 0, start.wrapping_sub(descriptor), 0, 0, 0, 0, 0]));
        for (suffix, kind, address, size) in
            [("", 0x1_0012, start, 4 * length), (".kd", 0x2_0011, descriptor, 64)]
        {
            symbols.append(&mut words(&[names.len() | kind << 32, address, size]));
            names.extend(format!("{name}{suffix}\0").bytes());
        }
    }
    let (mut file, mut headers) = (vec![0; text], vec![0; 64]);
    for (kind, flags, link, entry_size, bytes) in
        [(1, 6, 0, 0, code), (1, 2, 0, 0, descriptors), (2, 0, 4, 24, symbols), (3, 0, 0, 0, names)]
    {
        let at = file.len();
        headers.append(&mut words(&[kind << 32, flags, at, at, bytes.len(), link, 4, entry_size]));
        file.extend(bytes);
    }
    let (kinds, sizes) = (0x1_00e0_0003, 0x0040_0000_054c);
    let mut header: Vec<u8> = b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0".into();
    header.append(&mut words(&[kinds, 0, 0, file.len(), sizes, 0x0004_0005_0040_0000]));
    file[..64].copy_from_slice(&header);
    fs::write(path, [file, headers].concat()).unwrap();
    path.to_str().unwrap().into()
}

/// A function of this name, and a kernel that branches to it `count` times.
fn caller(path: &Path, name: &str, count: usize) -> String {
    let branches = (2..).map(|back: i16| 0xbf84_0000 | u32::from((-back).cast_unsigned()));
    let code = Vec::from_iter([END].into_iter().chain(branches.take(count)));
    object(path, &code, &[(name, 0, 1), ("caller", 1, count)])
}

#[cfg(target_os = "linux")]
#[test]
fn a_giant_function_is_listed_in_order_with_less_memory_than_its_text() {
    const LENGTH: usize = 600_000;
    let folder = tempfile::tempdir().unwrap();
    let kernels = [("before", 0, 1), ("giant", 1, LENGTH), ("after", LENGTH + 1, 1)];
    let path = object(&folder.path().join("giant.co"), &vec![MOVE; LENGTH + 2], &kernels);
    let mut capped =
        crate::support::in_shell("ulimit -d 20000", ["disasm", "-j1", "--bytes", &path]);
    let output = capped.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.stdout.len() > 20_000 << 10);
    let moves = str::from_utf8(&output.stdout).unwrap().lines().filter(|l| l.ends_with("v0, v0"));
    let address = |line: &str| usize::from_str_radix(line.split_whitespace().next()?, 16).ok();
    assert!(moves.map(address).eq((0..LENGTH + 2).map(|n| Some(0x1000 + 4 * n))));
}

#[test]
fn a_small_function_with_much_text_is_listed_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = caller(&folder.path().join("a.co"), &"f".repeat(1000), 20_000);
    let listing = wavesym(["disasm", &path]).exits(0).stdout;
    assert_eq!(listing.lines().filter(|line| line.contains("s_cbranch")).count(), 20_000);
}

#[test]
fn a_long_name_is_not_repeated_whole_for_each_call() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["a", "b"].map(|middle| {
        caller(&folder.path().join(middle), &[&*"f".repeat(50_000); 2].join(middle), 100)
    });
    let listing = wavesym(["disasm", "--kernel=caller", &old]).exits(0).stdout;
    assert_eq!(listing.matches("… at 0x1000\n").count(), 100);
    assert!(listing.len() < 200_000);

    let diff = |new| wavesym(["diff", "--json", "-i", "--kernel=caller", &old, new]).exits(0);
    assert_eq!(diff(&old).stdout, "");
    assert_eq!(diff(&new).rows()[0]["verdict"], "changed");
    assert!(diff(&new).stdout.len() < 400_000);
}

#[test]
fn kernels_that_share_too_much_code_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let names = Vec::from_iter((0..200).map(|n| format!("k{n}")));
    let nested = |length| Vec::from_iter(names.iter().zip(0..).map(|(k, n)| (&**k, n, length - n)));
    let path = object(&folder.path().join("large.co"), &vec![MOVE; 20_000], &nested(20_000));
    wavesym(["diff", "-i", &path, &path]).fails(2, "`shared_code` limit of 64");
    let path = object(&folder.path().join("small.co"), &[MOVE; 300], &nested(300));
    wavesym(["diff", "-i", &path, &path]).exits(0);
    wavesym(["diff", "-i", "--limit=shared_code=1", &path, &path]).fails(2, "limit of 1 ");
}

#[test]
fn a_large_object_is_compared_with_all_its_parts_in_one_go() {
    let (whole, parts) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for [first, second] in [["a", "c"], ["b", "d"]] {
        object(&whole.path().join(first), &[MOVE; 2], &[(first, 0, 1), (second, 1, 1)]);
        for name in [first, second] {
            object(&parts.path().join(name), &[END], &[(name, 0, 1)]);
        }
    }
    let [whole, parts] = [&whole, &parts].map(|folder| folder.path().to_str().unwrap());
    let removed = |run: Run| {
        let rows = run.exits(0).rows();
        json!(Vec::from_iter(
            rows.iter().map(|row| [&row["symbol"], &row["hunks"][0]["lines"][0]["text"]])
        ))
    };
    for (old, new, text) in [(whole, parts, "v_mov_b32_e32 v0, v0"), (parts, whole, "s_endpgm")] {
        let run = wavesym(["diff", "--json", "-i", old, new]);
        assert_eq!(removed(run), json!(["a", "c", "b", "d"].map(|name| [name, text])));
    }
}

#[test]
fn a_function_with_others_inside_is_taken_a_part_at_a_time() {
    let (folder, outer) = (tempfile::tempdir().unwrap(), "f".repeat(50_000));
    let inner = (0..50).map(|n| ("inner", 4 * n + 3, 1));
    let kernels = Vec::from_iter(inner.chain([(&*outer, 0, 203)]));
    let path = object(&folder.path().join("a.co"), &[MOVE; 203], &kernels);
    let listing = wavesym(["disasm", &path]).exits(0).stdout;
    assert_eq!((listing.matches(&outer).count(), listing.matches("; continued").count()), (1, 50));

    let around = wavesym(["lookup", "--context=9", &path, "0x1014"]).exits(0).stdout;
    assert_eq!(around.split_once("\n\n").unwrap().1.matches("v_mov").count(), 3);
}
