//! Opening modules from paths, URIs and bytes.

use std::fs;

use wavesym::file::Access;
use wavesym::{ElfAddress, Error, Limits, Module, UriError};

use crate::support::{IMAGE, expected, file_uri, memory_uri, object_bytes, object_path};

fn first_symbol(module: &Module) -> &str {
    module.lookup(ElfAddress(expected(IMAGE)[0].address)).unwrap().function().unwrap().symbol()
}

#[test]
fn a_uri_names_a_range_at_any_offset_of_a_file_with_any_name() {
    let (folder, image) = (tempfile::tempdir().unwrap(), object_bytes(IMAGE));
    let path = folder.path().join("lib c++#1%41.so");
    fs::write(&path, [b"pad", &image[..], b"more"].concat()).unwrap();
    let uri = format!("{}#offset=3&size={}", file_uri(&path), image.len());
    for access in [Access::Read, Access::Map] {
        let module = Module::from_uri_with(&uri, access, &Limits::default()).unwrap();
        assert_eq!(
            (module.bytes(), first_symbol(&module)),
            (&image[..], &*expected(IMAGE)[0].symbol)
        );
    }
}

#[test]
fn a_path_that_was_never_encoded_is_found_as_written() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("100%41.co"), object_bytes(IMAGE)).unwrap();
    assert!(Module::from_uri(format!("{}/100%41.co", file_uri(folder.path()))).is_ok());
}

#[test]
fn a_uri_that_does_not_fit_says_why() {
    let uri = file_uri(&object_path(IMAGE));
    let cause = |range| match Module::from_uri(format!("{uri}#{range}")) {
        Err(Error::Uri { cause, .. }) => cause,
        other => panic!("{other:?}"),
    };
    assert_eq!(cause("size=0"), UriError::Empty);
    assert_eq!(cause("offset=0x10zz"), UriError::Junk("offset"));
    assert!(matches!(cause("size=0x7fffffffffffffff"), UriError::PastEnd { .. }));

    let bytes = object_bytes(IMAGE);
    assert!(matches!(Module::from_uri(memory_uri(&bytes)), Err(Error::InMemory(_))));
}

#[test]
fn an_error_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut.co");
    let message = || Module::open(&path).unwrap_err().to_string();
    assert!(message().starts_with(&format!("cannot read {}: ", path.display())));
    for (size, cause) in [(0, "not an ELF file"), (20, "truncated"), (5000, "truncated")] {
        fs::write(&path, &object_bytes(IMAGE)[..size]).unwrap();
        assert!(
            message().starts_with(&format!("{}: ", path.display())) && message().contains(cause)
        );
    }
    assert!(Module::open(folder.path()).unwrap_err().to_string().contains("is a folder"));
}

#[test]
fn a_module_outlives_its_file_and_answers_on_many_threads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, object_bytes(IMAGE)).unwrap();
    let module = Module::open(&file).unwrap();
    file.as_file().set_len(0).unwrap();
    let threads =
        [module.clone(), module].map(|m| std::thread::spawn(move || first_symbol(&m).to_owned()));
    for thread in threads {
        assert_eq!(thread.join().unwrap(), expected(IMAGE)[0].symbol);
    }
}

#[test]
fn the_read_size_limit_spares_mapping_and_is_named() {
    let mut limits = Limits::default();
    limits.set("read_size", 4096).unwrap();
    let open = |access| Module::open_with(object_path(IMAGE), access, &limits);
    assert!(open(Access::Read).unwrap_err().to_string().contains("read_size limit of 4096"));
    assert!(open(Access::Map).is_ok());
    assert!(limits.set("no_such_limit", 1).is_err());
}
