use std::fs;
use std::path::Path;

use wavesym::host::{Binary, Options};

use super::{TOTAL, assert_frames, open, path, symbol};

/// A folder with copies of fixtures under new names.
fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (fixture, name) in files {
        let copy = folder.path().join(name);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path(fixture), copy).unwrap();
    }
    folder
}

/// Opens `FOLDER/program`, with `FOLDER/root` in the place of `/usr/lib/debug`.
fn program_in(folder: impl AsRef<Path>) -> Binary {
    let mut options = Options::default();
    options.debug_folders = vec![folder.as_ref().join("root")];
    Binary::open_with(folder.as_ref().join("program"), &options).unwrap()
}

#[test]
fn a_debug_link_is_followed_beside_the_binary_and_into_dot_debug() {
    for name in ["pie", "fixed"] {
        let (stripped, debug) = (format!("{name}.stripped"), format!("{name}.debug"));
        assert_eq!(open(&stripped).debug_file(), Some(&*path(&debug)));
        let folder = folder_of(&[(&stripped, "program"), (&debug, &format!(".debug/{debug}"))]);
        let binary = program_in(&folder);
        assert_frames(&binary, name);
        assert_eq!(symbol(&binary, TOTAL).section().unwrap().name().unwrap(), ".text");
    }
}

#[test]
#[cfg(unix)]
fn a_debug_link_is_followed_under_a_debug_folder() {
    let folder = folder_of(&[("fixed.stripped", "program")]);
    let real = folder.path().canonicalize().unwrap();
    let mirror = real.join("root").join(real.strip_prefix("/").unwrap());
    fs::create_dir_all(&mirror).unwrap();
    fs::copy(path("fixed.debug"), mirror.join("fixed.debug")).unwrap();
    assert_frames(&program_in(&folder), "fixed");
}

#[test]
fn a_debug_file_is_found_by_build_id() {
    let id: String =
        open("pie").build_id().unwrap().iter().map(|byte| format!("{byte:02x}")).collect();
    let installed = format!("root/.build-id/{}/{}.debug", &id[..2], &id[2..]);
    let folder = folder_of(&[("pie.stripped", "program"), ("pie.debug", &installed)]);
    assert_frames(&program_in(&folder), "pie");
}

#[test]
fn a_debug_file_of_another_build_is_ignored() {
    // The first is told apart by its build id, and the second by its checksum.
    for name in ["pie", "fixed"] {
        let folder = folder_of(&[
            (&format!("{name}.stripped"), "program"),
            ("merged", &format!("{name}.debug")),
        ]);
        let binary = program_in(&folder);
        assert_eq!(
            (binary.debug_file(), binary.has_debug_info(), binary.symbols().count()),
            (None, false, 0)
        );
    }
}

#[test]
#[cfg(unix)]
fn a_pipe_in_the_place_of_a_debug_file_is_passed_over() {
    let folder = folder_of(&[("pie.stripped", "program"), ("pie.debug", ".debug/pie.debug")]);
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path().join("pie.debug"))
            .status()
            .unwrap()
            .success()
    );
    assert_frames(&program_in(&folder), "pie");
}

/// So it is with `/proc/PID/root` of a process in a container.
#[test]
#[cfg(target_os = "linux")]
fn a_debug_file_is_read_through_a_link_that_has_no_real_path() {
    use std::os::fd::AsRawFd;

    let folder = folder_of(&[("pie.stripped", "program"), ("pie.debug", "pie.debug")]);
    let debug = folder.path().join("pie.debug");
    let held = fs::File::open(&debug).unwrap();
    fs::remove_file(&debug).unwrap();
    std::os::unix::fs::symlink(format!("/proc/self/fd/{}", held.as_raw_fd()), debug).unwrap();
    assert_frames(&program_in(&folder), "pie");
}

#[test]
fn split_units_are_read_from_their_own_files_or_from_a_package() {
    for name in ["split", "split4"] {
        assert_frames(&open(name), "pie");
        let folder = folder_of(&[(name, "program"), (&format!("{name}.package"), "program.dwp")]);
        assert_frames(&program_in(&folder), "pie");
    }
}

#[test]
fn without_its_split_unit_a_function_still_has_its_symbol_and_line() {
    let folder = folder_of(&[("split", "program"), ("split-tally_scale.dwo", "split-tally.dwo")]);
    let binary = program_in(&folder);
    let frames: Vec<_> =
        symbol(&binary, TOTAL).frames().unwrap().map(|f| (f.linkage_name(), f.line())).collect();
    assert_eq!(frames, [(Some(TOTAL), 9)]);
    let is_incomplete = |binary: &Binary| symbol(binary, TOTAL).frames().unwrap().is_incomplete();
    assert_eq!([&binary, &open("split"), &open("pie")].map(is_incomplete), [true, false, false]);
}
