//! Inputs that are no plain container in a regular file: pipes, and objects among other data.

use std::fs;

use serde_json::json;

use crate::support::{root, wavesym, wavesym_with_stdin};

const OBJECT: &str = "fixtures/objects/image-gfx942.co";

fn bytes(fixture: &str) -> Vec<u8> {
    fs::read(root().join(fixture)).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn standard_input_and_pipes_answer_as_the_file_does() {
    for (command, file) in [
        ("disasm INPUT --json --lines", OBJECT),
        ("lookup INPUT 0x1b60", OBJECT),
        ("kernels INPUT", OBJECT),
        ("funcmap INPUT", "fixtures/traces/two-modules.co"),
        ("disasm INPUT --json --arch gfx942", "fixtures/containers/zstd-v3.hipfb"),
        (
            "diff fixtures/kernels/new/tuning-gfx942.co INPUT",
            "fixtures/kernels/old/tuning-gfx942.co",
        ),
    ] {
        let with = |input: &str| command.replace("INPUT", input);
        let expected = wavesym(with(file).split(' ')).exits(0).stdout;
        for pipe in ["-", "/dev/stdin"] {
            let run = wavesym_with_stdin(with(pipe).split(' '), bytes(file)).exits(0);
            assert_eq!(run.stdout, expected, "{command}");
        }
    }
    let symbols = |run: crate::support::Run| {
        Vec::from_iter(run.exits(0).stdout.lines().skip(1).map(String::from))
    };
    let piped = wavesym_with_stdin(["host", "-"], bytes("fixtures/host/pie"));
    assert_eq!(symbols(piped), symbols(wavesym(["host", "fixtures/host/pie"])));

    wavesym_with_stdin(["lookup", "-"], bytes(OBJECT)).fails(2, "give the PCs as arguments");
    wavesym_with_stdin(["ls", "-", "--limit", "read_size=99"], bytes(OBJECT)).fails(2, "read_size");
}

#[test]
fn standard_input_stands_beside_other_inputs() {
    let rows = wavesym_with_stdin(["ls", "--json", "-", OBJECT], bytes(OBJECT)).exits(0).rows();
    assert_eq!(rows.len(), 2);

    let uri = rows[1]["uri"].as_str().unwrap();
    for stdin in [bytes(OBJECT), uri.into()] {
        let folder = tempfile::tempdir().unwrap();
        let args = ["extract", "-", OBJECT, "-o", folder.path().to_str().unwrap()];
        let written = wavesym_with_stdin(args, stdin).exits(0).stdout;
        let contents = Vec::from_iter(written.lines().map(|path| fs::read(path).unwrap()));
        assert_eq!(contents, [bytes(OBJECT), bytes(OBJECT)]);
    }
}

#[test]
fn a_named_file_is_searched_for_whole_objects_among_its_bytes() {
    let (object, other) = (bytes(OBJECT), bytes("fixtures/objects/threshold-gfx942.o"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("module");
    for start in [&b"no known format"[..], &bytes("fixtures/host/pie")] {
        fs::write(
            &path,
            [start, &object, b"\x7fELF", &other, &object[..object.len() - 1]].concat(),
        )
        .unwrap();
        let rows = wavesym(["ls", "--json", path.to_str().unwrap()]).exits(0).rows();
        let ranges = rows.iter().map(|row| row["uri"].as_str().unwrap().split_once('#').unwrap().1);
        let second = start.len() + object.len() + 4;
        let expected = [(start.len(), object.len()), (second, other.len())];
        let expected = expected.map(|(offset, size)| format!("offset={offset}&size={size}"));
        assert_eq!(json!(Vec::from_iter(ranges)), json!(expected));
        wavesym(["ls", folder.path().to_str().unwrap()]).fails(2, "no GPU code found");
    }

    let tar_header = [&[0; 257][..], b"ustar", &[0; 250]].concat();
    fs::write(&path, [tar_header, object].concat()).unwrap();
    wavesym(["ls", path.to_str().unwrap()]).fails(2, "unpack a tar file");
}
