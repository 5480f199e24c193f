//! The fixtures, and what LLVM says about them.

use std::fs;
use std::path::{Path, PathBuf};

use wavesym::{FileUri, Load, ObjectId, Pc, Resolved, RuntimeAddress, UriPath};

/// Code at 0x1b00 to 0x219c, with debug info.
pub(crate) const IMAGE: &str = "image-gfx942.co";
/// Kernels without a size at 0x1400 and 0x1500, and no debug info.
pub(crate) const COUNTDOWN: &str = "countdown-gfx90a.co";
/// Holds any of the fixtures.
pub(crate) const LOAD_SIZE: u64 = 0x5000;

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

pub(crate) fn object_path(name: &str) -> PathBuf {
    fixtures().join("objects").join(name)
}

pub(crate) fn object_bytes(name: &str) -> Vec<u8> {
    fs::read(object_path(name)).unwrap()
}

pub(crate) fn file_uri(path: &Path) -> String {
    let path = UriPath::new(path.as_os_str().as_encoded_bytes());
    FileUri { path, offset: 0, size: None }.to_string()
}

/// The URI of bytes in this process.
pub(crate) fn memory_uri(bytes: &[u8]) -> String {
    format!("memory://{}#offset={:p}&size={}", std::process::id(), bytes.as_ptr(), bytes.len())
}

pub(crate) fn load(id: u64, base: u64) -> Load {
    Load::new(ObjectId(id), RuntimeAddress(base), LOAD_SIZE).unwrap()
}

pub(crate) fn sample(id: u64, offset: u64) -> Pc {
    Pc::InObject { id: ObjectId(id), offset }
}

/// What LLVM says about one instruction.
pub(crate) struct Expected {
    pub(crate) address: u64,
    pub(crate) symbol: String,
    pub(crate) offset: u64,
    pub(crate) text: String,
    pub(crate) frames: Vec<String>,
}

pub(crate) fn expected(name: &str) -> Vec<Expected> {
    let table = fs::read_to_string(fixtures().join(format!("expected/{name}.tsv"))).unwrap();
    let row = |line: &str| {
        let cells: Vec<String> = line.split('\t').map(Into::into).collect();
        Expected {
            address: u64::from_str_radix(&cells[0][2..], 16).unwrap(),
            symbol: cells[2].clone(),
            offset: cells[3].parse().unwrap(),
            text: cells[4].clone(),
            frames: cells[5..].into(),
        }
    };
    table.lines().map(row).collect()
}

impl Expected {
    #[track_caller]
    pub(crate) fn assert_is(&self, site: Resolved<'_>) {
        assert_eq!(site.elf_address().0, self.address);
        assert_eq!(site.function().unwrap().symbol(), self.symbol);
        assert_eq!(site.function_offset(), Some(self.offset));
        assert_eq!(site.gpu().unwrap().instruction().unwrap().to_string(), self.text);
        let frames = site.frames().unwrap().map(|frame| {
            let (name, file) = (frame.linkage_name().unwrap(), frame.file().unwrap());
            format!("{name} {file}:{}:{}", frame.line(), frame.column())
        });
        assert_eq!(frames.collect::<Vec<_>>(), self.frames);
    }
}
