//! Files that are no regular ones, and outputs that fail half way.

use std::fs;
use std::io::Write;
use std::path::Path;

use wavesym::file::Access;
use wavesym::internal::{InputFile, OutputFile};
use wavesym::{Error, Limits};

const NO_INPUTS: [&Path; 0] = [];

#[test]
fn an_unfinished_output_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    let mut file = OutputFile::create(&path, NO_INPUTS).unwrap();
    file.write_all(&[0; 1 << 20]).unwrap();
    drop(file);
    assert_eq!(fs::read(&path).unwrap(), b"old");

    OutputFile::write_whole(&path, NO_INPUTS, b"new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

/// So a killed process leaves nothing. Not every file system can do this, but tmpfs can.
#[test]
#[cfg(target_os = "linux")]
fn an_unfinished_output_has_no_name() {
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut file = OutputFile::create(folder.path().join("out"), NO_INPUTS).unwrap();
    file.write_all(&[0; 1 << 20]).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_input_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in");
    fs::write(&input, "precious").unwrap();
    let refused = OutputFile::create(folder.path().join("./in"), [&input]);
    assert!(matches!(refused, Err(Error::OverwritesInput(_))));
}

#[test]
fn an_output_in_a_missing_folder_is_named_as_it_was_given() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing/out");
    let message = OutputFile::create(&path, NO_INPUTS).unwrap_err().to_string();
    assert!(message.starts_with(&format!("cannot write {}: ", path.display())), "{message}");
    assert!(!message.contains(".wavesym-"), "{message}");
}

#[test]
fn a_file_that_shrinks_after_opening_is_an_error_and_not_zeros() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [7; 100]).unwrap();
    let mut input = InputFile::open(&file).unwrap();
    assert!(input.range(90..101, Access::Map, &Limits::default()).is_err());
    file.as_file().set_len(50).unwrap();
    assert!(
        input.all(Access::Read, &Limits::default()).unwrap_err().to_string().contains("shrank")
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;

    #[test]
    fn a_pipe_is_refused_as_an_input_and_written_through_as_an_output() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        assert!(matches!(InputFile::open(&pipe), Err(Error::NotAFile { .. })));

        std::thread::scope(|scope| {
            let reader = scope.spawn(|| fs::read(&pipe).unwrap());
            OutputFile::write_whole(&pipe, NO_INPUTS, b"through").unwrap();
            assert_eq!(reader.join().unwrap(), b"through");
        });
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_its_links() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, fresh] = ["file", "link", "fresh"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&file, "old").unwrap();
        OutputFile::write_whole(&fresh, NO_INPUTS, b"").unwrap();
        assert_eq!(mode(&fresh), mode(&file));

        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        assert!(matches!(OutputFile::create(&link, [&file]), Err(Error::OverwritesInput(_))));
        OutputFile::write_whole(&link, NO_INPUTS, b"new").unwrap();
        assert_eq!((fs::read(&file).unwrap(), mode(&file)), (b"new".into(), 0o640));
        assert!(link.is_symlink());
    }
}
