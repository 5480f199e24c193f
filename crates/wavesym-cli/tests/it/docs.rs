//! Runs the commands that `README.md` and `docs/` show.
//!
//! In a `console` block, a line that starts with `$ ` is a command, and the lines below it are its
//! output, with `[exit N]` last unless N is 0. A line `...` stands for any lines, and `[..]` for any
//! part of one. Each page runs in a folder of its own that has `fixtures/` in it. `BLESS=1` rewrites
//! the outputs that differ. In an `sh` block, a `wavesym` command must only have valid arguments.

#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::root;

fn pages() -> Vec<PathBuf> {
    let docs = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|e| e == "md"))
        .chain([root().join("README.md")])
        .collect()
}

#[test]
fn shown_output_is_real() {
    let mut wrong = Vec::new();
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let (corrected, differences) = run_page(&page);
        if std::env::var_os("BLESS").is_none() {
            wrong.extend(differences.iter().map(|shown| format!("{}: {shown}", path.display())));
        } else if corrected != page {
            std::fs::write(path, corrected).unwrap();
        }
    }
    assert!(wrong.is_empty(), "BLESS=1 would write:\n{}", wrong.join("\n"));
}

#[test]
fn commands_that_cannot_run_here_have_valid_arguments() {
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap().replace("\\\n", " ");
        let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for line in blocks.flat_map(str::lines) {
            let words = shlex::split(line).unwrap_or_default();
            let ends_command = |word: &String| {
                word.starts_with(['|', '<', '>', '&', ';']) || word.starts_with("2>")
            };
            for words in words
                .split(ends_command)
                .filter(|words| words.first().is_some_and(|w| w == "wavesym"))
            {
                let error = wavesym_cli::command().try_get_matches_from(words).err();
                if let Some(error) = error.filter(clap::Error::use_stderr) {
                    panic!("{}: {line}\n{error}", path.display());
                }
            }
        }
    }
}

#[test]
fn wrong_output_is_noticed() {
    let page = |shown| format!("```console\n$ printf 'a\\nb c\\nd\\n'; exit 1\n{shown}\n```\n");
    for right in ["a\nb c\nd\n[exit 1]", "...\n[..] c\n...", "a\n...\nb[..]c\nd\n[exit 1]"] {
        assert_eq!(run_page(&page(right)), (page(right), vec![]));
    }
    for wrong in ["a\nb c\nd", "...\nb\n...", "a\nb[..]d\n...", "a\nd\n[exit 1]"] {
        let (corrected, differences) = run_page(&page(wrong));
        assert_eq!((corrected, differences.len()), (page("a\nb c\nd\n[exit 1]"), 1));
    }
}

/// Gives the page with the real outputs, and the commands whose outputs differed from those shown.
fn run_page(page: &str) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root().join("fixtures"), folder.path().join("fixtures")).unwrap();
    let (mut corrected, mut differences) = (String::new(), Vec::new());
    let mut lines = page.split_inclusive('\n').peekable();
    let mut in_console = false;
    while let Some(line) = lines.next() {
        corrected += line;
        if line.starts_with("```") {
            in_console = line == "```console\n";
        } else if in_console && let Some(command) = line.strip_prefix("$ ") {
            let mut command = command.to_owned();
            while let Some(more) = lines.next_if(|_| command.ends_with("\\\n")) {
                corrected += more;
                command += more;
            }
            let is_output = |line: &&str| !line.starts_with("$ ") && !line.starts_with("```");
            let mut shown: String = std::iter::from_fn(|| lines.next_if(is_output)).collect();
            let real = run(&command, folder.path());
            if !lines_match(&Vec::from_iter(shown.lines()), &Vec::from_iter(real.lines())) {
                differences.push(format!("$ {command}{real}"));
                shown = real;
            }
            corrected += &shown;
        }
    }
    (corrected, differences)
}

fn run(command: &str, folder: &Path) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_wavesym")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(folder);
    let output = shell.env("PATH", path).env("NO_COLOR", "1").output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    match output.status.code().unwrap() {
        0 => printed,
        status => format!("{printed}[exit {status}]\n"),
    }
}

fn lines_match(shown: &[&str], real: &[&str]) -> bool {
    match (shown, real) {
        (["...", rest @ ..], _) => (0..=real.len()).any(|skip| lines_match(rest, &real[skip..])),
        ([shown, rest @ ..], [real, more @ ..]) => {
            line_matches(shown, real) && lines_match(rest, more)
        }
        _ => shown.is_empty() && real.is_empty(),
    }
}

fn line_matches(shown: &str, real: &str) -> bool {
    let Some((start, rest)) = shown.split_once("[..]") else { return shown == real };
    real.strip_prefix(start).is_some_and(|real| {
        (0..=real.len()).filter_map(|skip| real.get(skip..)).any(|tail| line_matches(rest, tail))
    })
}
