//! Source files, on disk and embedded.

use std::fs;
use std::sync::Arc;

use wavesym::source::Sources;
use wavesym::{Limits, Module};

use crate::support::{fixtures, object_bytes};

fn sources() -> Sources {
    Sources::new(Vec::new(), &Limits::default())
}

#[test]
fn a_file_is_read_once_however_its_path_is_spelled() {
    let sources = sources();
    let [plain, roundabout] = ["src/tally.h", "host/../src/./tally.h"]
        .map(|path| sources.file(fixtures().join(path).to_str().unwrap()).unwrap());
    assert!(Arc::ptr_eq(&plain, &roundabout));
}

#[test]
fn a_checkout_with_other_line_ends_is_the_same_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "a\r\nb\n").unwrap();
    let source = sources().file(file.path().to_str().unwrap()).unwrap();
    let fits = ["a\r\nb\n", "a\nb\n", "a\r\nb\r\n", "a\nc\n"]
        .map(|text| source.has_md5(md5::compute(text).0));
    assert_eq!(fits, [true, true, true, false]);
}

#[test]
fn objects_that_embed_different_texts_under_one_path_each_have_their_own() {
    let sources = sources();
    let shown = |bytes: Vec<u8>| {
        let module = Module::from_bytes(bytes).unwrap();
        let start = module.object().functions().next().unwrap().address();
        let frame = module.lookup(start).unwrap().frames().unwrap().next().unwrap();
        let file = sources.of_frame(&frame).unwrap().unwrap();
        (file.text().to_owned(), frame.source_md5().unwrap())
    };
    let mut bytes = object_bytes("threshold-gfx942-embedded.co");
    let (text, digest) = shown(bytes.clone());
    for (old, new) in [(text.as_bytes(), b'@'), (&digest, !digest[0])] {
        let at = memchr::memmem::find(&bytes, old).unwrap();
        bytes[at] = new;
    }
    assert_eq!(shown(bytes).0, format!("@{}", &text[1..]));
}
