//! What all commands share.

use std::collections::BTreeSet;

use crate::support::{Run, command, wavesym};

#[test]
fn the_arguments_are_consistent() {
    wavesym_cli::command().debug_assert();
}

#[test]
fn wrong_usage_exits_2_and_help_0() {
    wavesym(["no-such-command"]).fails(2, "no-such-command");
    assert!(wavesym(["--help"]).exits(0).stdout.contains("Exit status"));
}

#[test]
fn a_wrong_argument_cannot_reach_the_terminal() {
    let mut disasm = command(["disasm", "k.co", "\x1b]0;title\x07\u{9b}"]);
    let run = Run::of(disasm.env("CLICOLOR_FORCE", "1"), b"").fails(2, "unexpected argument");
    assert!(!run.stderr.contains(['\x1b', '\x07', '\u{9b}']), "{:?}", run.stderr);
}

#[test]
fn the_manual_and_completions_know_every_command() {
    let manual = wavesym(["man"]).exits(0).stdout;
    let script = wavesym(["completions", "bash"]).exits(0).stdout;
    for name in wavesym_cli::command().get_subcommands().map(|command| command.get_name()) {
        assert!(manual.contains(&format!(".SH \"WAVESYM {}\"", name.to_uppercase())), "{name}");
        assert!(script.contains(&format!("wavesym,{name})")), "{name}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Run::of(command(["man"]).stdout(writer), b"").exits(0).stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Run::of(command(["man"]).stdout(full), b"").fails(2, "cannot write the output");
}

#[test]
fn the_table_of_limits_has_just_those_that_can_be_changed() {
    let page = std::fs::read_to_string(crate::support::root().join("docs/limits.md")).unwrap();
    let rows = page
        .lines()
        .take_while(|line| !line.starts_with("## "))
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let names = wavesym_profile::Limits::names();
    assert_eq!(BTreeSet::from_iter(rows), BTreeSet::from_iter(names));
}
