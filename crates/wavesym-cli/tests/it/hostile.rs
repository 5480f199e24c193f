//! Names that a terminal would obey, paths that would never end, and outputs that fail.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Run, command, in_shell, root};

/// A command for each way of showing what the files of [`inputs`] hold.
const COMMANDS: &[&str] = &[
    "ls . archive",
    "extract archive -o extracted",
    "kernels object --args",
    "diff . object --all",
    "disasm object --source",
    "disasm object --line-column",
    "explain object",
    "explain object --all",
    "lookup object 0x1c00 --context=2",
    "lookup recording 9:0 1:0x1b60",
    "disasm recording",
    "lookup --host program 0x1400",
    "host program --lines",
    "host program --summary",
    "funcmap traced",
    "markers trace --code-objects=traced",
    "markers trace --code-objects=traced --format=folded",
    "markers trace --code-objects=traced --format=chrome",
    "report results.json",
    "report results.json --annotate --source",
    "report results.json --by=instruction --format=csv",
    "report results.json --format=folded",
    "report results.json --format=html",
    "report results.json --format=code-json",
    "fault crash.log --code-objects=object --source",
];
const TRACE: &str = "traces/run/ui_output_agent_9_dispatch_1";
const IMAGE: &str = "objects/008fdca127707e635ada00d15a055ab6.co";

/// A folder with a file of each kind, in which each of these words is replaced.
fn inputs(replacements: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, fixture) in [
        ("object", "objects/image-gfx942.co"),
        ("archive", "containers/libgnu.a"),
        ("program", "host/pie"),
        ("traced", "traces/run/77_gfx942_code_object_id_2.out"),
        ("trace/shaderdata_0_0.json", &format!("{TRACE}/shaderdata_0_0.json")),
        ("trace/occupancy.json", &format!("{TRACE}/occupancy.json")),
        ("recording/wavesym-recording.json", "recording/wavesym-recording.json"),
        (&format!("recording/{IMAGE}"), &format!("recording/{IMAGE}")),
        ("results.json", "profiles/image_results.json"),
        ("crash.log", "fault/crash.log"),
    ] {
        let mut bytes = fs::read(root().join("fixtures").join(fixture)).unwrap();
        for &(old, new) in replacements.iter().filter(|_| !name.ends_with(IMAGE)) {
            let quoted = serde_json::to_string(new).unwrap();
            let new = if name.ends_with(".json") { quoted.trim_matches('"') } else { new };
            bytes = replaced(&bytes, old.as_bytes(), new.as_bytes());
        }
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn replaced(mut rest: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(at) = rest.windows(old.len()).position(|window| window == old) {
        bytes.extend(rest[..at].iter().chain(new));
        rest = &rest[at + old.len()..];
    }
    [&bytes, rest].concat()
}

fn run_in(folder: &TempDir, line: &str) -> Run {
    Run::of(command(line.split(' ')).current_dir(folder), b"")
}

fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn no_command_passes_on_a_terminal_escape() {
    // Each keeps its length, and so its place in a binary file.
    const ESCAPE: &str = "\x1b]\u{9b}";
    let words = ["brig", "fade", "blen", "smoo", "load\n", "tall", "memo", "a_lo"];
    let escapes = words.map(|word| [ESCAPE, &word[4..]].concat());
    let folder = inputs(&Vec::from_iter(words.into_iter().zip(escapes.iter().map(|new| &**new))));
    fs::write(folder.path().join(ESCAPE), b"CCOB").unwrap();

    let errors =
        [format!("ls {ESCAPE}"), format!("report {ESCAPE}/"), format!("ls file://{ESCAPE}")];
    for line in COMMANDS.iter().copied().chain(errors.iter().map(String::as_str)) {
        let run = run_in(&folder, &format!("{line} --color=always"));
        let said = run.stdout + &run.stderr;
        assert!(!said.contains("\x1b]") && !said.contains('\u{9b}'), "{line}: {said:?}");
        let may_lack_names = ["extract", "--summary", "lookup recording", "--host"];
        let shows_it = said.contains("u{9b}") || said.contains("u009b");
        assert!(
            shows_it || may_lack_names.iter().any(|word| line.contains(word)),
            "{line}: {said}"
        );
    }
}

#[test]
fn a_name_cannot_start_a_message_of_its_own() {
    let folder = inputs(&[("blend.h", "\nnote:x")]);
    let run = run_in(&folder, "disasm object --source").fails(0, "note:x");
    assert!(!run.stderr.contains("\nnote:"), "{}", run.stderr);
}

#[test]
fn no_output_replaces_a_file_that_an_input_stands_for() {
    let folder = inputs(&[]);
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("pcs"), "1:0x1b60").unwrap();
    for file in ["recording/wavesym-recording.json", &format!("recording/{IMAGE}")] {
        let before = read(file);
        run_in(&folder, &format!("report recording pcs --format=csv -o {file}")).fails(2, "input");
        assert_eq!(read(file), before);
    }

    let line = "report - --format=csv -o results.json".split(' ');
    Run::of(in_shell("exec < results.json", line).current_dir(&folder), b"").fails(2, "input");

    fs::write(folder.path().join("trace/object-0-gfx942.co"), read("traced")).unwrap();
    run_in(&folder, "extract object trace -o trace").exits(0);
    assert_eq!(read("trace/object-0-gfx942.co"), read("traced"));
}

#[test]
fn an_output_to_an_open_stream_goes_between_what_else_is_written_to_it() {
    let (folder, report) = (inputs(&[]), "report results.json --format=csv");
    let expected = format!("before\n{}after\n", run_in(&folder, report).stdout);
    for (stream, redirection) in [("stdout", "> log"), ("fd/1", ">> log"), ("fd/3", "3>> log >&3")]
    {
        let script = format!(
            r#"rm -f log; {{ echo before; "$0" {report} -o /dev/{stream}; echo after; }} {redirection}; exit"#
        );
        Run::of(in_shell(&script, [""; 0]).current_dir(&folder), b"").exits(0);
        assert_eq!(fs::read_to_string(folder.path().join("log")).unwrap(), expected, "{stream}");
    }
}

#[test]
fn a_source_file_is_carried_once_however_its_path_is_spelled() {
    let folder = inputs(&[]);
    fs::write(folder.path().join("k.hip"), "the only line").unwrap();
    let rows =
        "Dispatch_Id,Instruction,Instruction_Comment\n1,s_nop 0,k.hip:1\n1,s_nop 0,./k.hip:1\n";
    fs::write(folder.path().join("rows.csv"), rows).unwrap();
    let page = run_in(&folder, "report rows.csv --source --format=html").fails(0, "of ./k.hip");
    assert_eq!(page.stdout.matches("the only line").count(), 1);

    let folder = inputs(&[("blend.h", "./hip.h")]);
    fs::create_dir_all(folder.path().join("fixtures/src")).unwrap();
    fs::write(folder.path().join("fixtures/src/hip.h"), "text").unwrap();
    run_in(&folder, "disasm object --source --format=code-json -o out").exits(0);
    let index = fs::read_to_string(folder.path().join("out/snapshots.json")).unwrap();
    assert_eq!(index.matches("source_0_hip.h").count(), 2, "{index}");
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 3);
}

#[test]
fn a_giant_source_line_is_cut_and_marked() {
    let folder = inputs(&[]);
    fs::create_dir_all(folder.path().join("fixtures/src")).unwrap();
    let lines = ("x".repeat(5000) + "\n").repeat(99);
    fs::write(folder.path().join("fixtures/src/image.hip"), lines).unwrap();
    let rows = run_in(&folder, "disasm object --source --json").rows();
    let row = rows.iter().find(|row| row["source"].is_string()).unwrap();
    assert_eq!((&row["source"], &row["source_cut"]), (&"x".repeat(4096).into(), &true.into()));
}

#[test]
fn no_command_waits_for_a_pipe_device_or_folder_that_its_input_names() {
    let makers: [fn(&Path); 3] = [
        make_pipe,
        |path| symlink("/dev/zero", path).unwrap(),
        |path| fs::create_dir(path).unwrap(),
    ];
    for make in makers {
        let folder = inputs(&[]);
        for named in [
            "fixtures/src/image.hip",
            "fixtures/src/blend.h",
            "fixtures/objects/image-gfx942.co",
            "program.dwp",
            "trace/filenames.json",
            "trace/code.json",
            &format!("recording/{IMAGE}"),
        ] {
            let path = folder.path().join(named);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let _ = fs::remove_file(&path);
            make(&path);
        }
        COMMANDS.iter().for_each(|line| drop(run_in(&folder, line)));
        run_in(&folder, "ls file://program.dwp").fails(2, "not a regular file");
        run_in(&folder, "disasm object --source").fails(0, "not a regular file");
        run_in(&folder, "report results.json").fails(0, "not a regular file");
    }
}

#[test]
fn every_command_is_quiet_on_a_closed_pipe_and_fails_on_a_full_disk() {
    let folder = inputs(&[]);
    for line in COMMANDS {
        let run = |stdout: std::process::Stdio| {
            Run::of(command(line.split(' ')).current_dir(&folder).stdout(stdout), b"")
        };
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        assert!(!run(closed.into()).stderr.contains("write"), "{line}");
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        run(full.into()).fails(2, "cannot write");
    }
}

#[test]
fn a_full_disk_leaves_no_half_written_file_and_spares_the_old_one() {
    let folder = inputs(&[]);
    let out = folder.path().join("out");
    fs::create_dir(&out).unwrap();
    for (line, file) in [
        ("extract object -o out", "object-0-gfx942.co"),
        ("disasm object --format=code-json -o out", "code.json"),
        ("report results.json --format=code-json -o out", "code.json"),
        ("report results.json -o out/page.html", "page.html"),
        ("report results.json -o out/rows.csv --by=instruction", "rows.csv"),
        ("report results.json -o out/profile.pb.gz", "profile.pb.gz"),
        ("markers trace --code-objects=traced --format=chrome -o out/trace.json", "trace.json"),
    ] {
        fs::write(out.join(file), "old").unwrap();
        // No file may pass 512 bytes, and a write that would fails as on a full disk.
        let mut command = in_shell("trap '' XFSZ; ulimit -f 1", line.split(' '));
        Run::of(command.current_dir(&folder), b"").fails(2, "cannot write");
        assert_eq!(fs::read(out.join(file)).unwrap(), b"old", "{line}");
        fs::remove_file(out.join(file)).unwrap();
        assert_eq!(fs::read_dir(&out).unwrap().count(), 0, "{line}");
    }
}
