//! `cargo xtask corpus`: real libraries, fetched from Debian 12 and PyPI on first use.
//!
//! They are kept outside the workspace, in `$WAVESYM_CORPUS` or the user's cache folder.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::tool::{Run, llvm};

/// Fetch real libraries, and print their paths (needs apt-get, pip and unzip).
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which ones.
    #[arg(default_values = ["rocrand", "bnb-rocm64", "bnb-rocm715", "cub"])]
    libraries: Vec<Library>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    for library in &args.libraries {
        println!("{}", library.path()?.display());
    }
    Ok(())
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Library {
    /// gfx803 to gfx1030, with DWARF and deep inlining.
    Rocrand,
    /// Compressed bundles of version 2.
    BnbRocm64,
    /// Compressed bundles of version 3, for 25 targets.
    BnbRocm715,
    /// Nine objects of 11 to 20 MB, with very long C++ names.
    Cub,
    /// 777 objects in 1.3 GB.
    Rocsparse,
    /// No GPU code: the debug file of a C++ library, with 30 MB of entries by GCC.
    Cephfs,
    /// No GPU code: a Rust library, with 26 MB of entries.
    Symbolic,
}

enum Package {
    Debian(&'static str),
    Wheel(&'static str),
}

impl Library {
    /// The package, at a fixed version, and the library's path in it.
    fn origin(self) -> (Package, &'static str) {
        use Package::{Debian, Wheel};
        const BITSANDBYTES: Package = Wheel("bitsandbytes==0.51.0");
        match self {
            Self::Rocrand => {
                (Debian("librocrand1:amd64=5.3.3-4"), "usr/lib/x86_64-linux-gnu/librocrand.so.1.1")
            }
            Self::BnbRocm64 => (BITSANDBYTES, "bitsandbytes/libbitsandbytes_rocm64.so"),
            Self::BnbRocm715 => (BITSANDBYTES, "bitsandbytes/libbitsandbytes_rocm715.so"),
            Self::Cub => {
                (Wheel("cupy-rocm-7-0==14.2.0"), "cupy/cuda/cub.cpython-312-x86_64-linux-gnu.so")
            }
            Self::Rocsparse => (
                Debian("librocsparse0:amd64=5.3.0+dfsg-2"),
                "usr/lib/x86_64-linux-gnu/librocsparse.so.0.1",
            ),
            Self::Cephfs => (
                Debian("libcephfs2-dbg:amd64=16.2.15+ds-0+deb12u2"),
                "usr/lib/debug/.build-id/ea/39c6b10761daf9ebc677c887882dfde5dda942.debug",
            ),
            Self::Symbolic => (Wheel("symbolic==13.9.0"), "symbolic/_lowlevel__lib.so"),
        }
    }

    /// The host library.
    pub(crate) fn path(self) -> Result<PathBuf> {
        self.cached(".so", |scratch| {
            let (package, member) = self.origin();
            package.unpack(member, scratch)?;
            if let Self::Cephfs = self {
                // Or inflating it would be all that a benchmark measures.
                llvm("llvm-objcopy")
                    .arg("--decompress-debug-sections")
                    .arg(scratch.join(member))
                    .run()?;
            }
            Ok(scratch.join(member))
        })
    }

    /// Its code objects, each in a file of its own, as the binary `wavesym` extracts them.
    pub(crate) fn objects(self, wavesym: &Path) -> Result<Vec<PathBuf>> {
        let folder = self.cached("", |scratch| {
            let objects = scratch.join("objects");
            Command::new(wavesym).arg("extract").arg(self.path()?).arg("-o").arg(&objects).run()?;
            Ok(objects)
        })?;
        files_in(&folder)
    }

    /// Its largest code object for a processor such as `gfx90a`.
    pub(crate) fn object(self, wavesym: &Path, processor: &str) -> Result<PathBuf> {
        let mut largest = None;
        for path in self.objects(wavesym)? {
            if path.file_name().is_some_and(|name| name.to_string_lossy().contains(processor)) {
                largest = largest.max(Some((path.metadata()?.len(), path)));
            }
        }
        Ok(largest.with_context(|| format!("the library has no code for {processor}"))?.1)
    }

    /// Its file or folder with this suffix. What `make` leaves half done is never taken for whole.
    fn cached(self, suffix: &str, make: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
        let name = self.to_possible_value().context("every library has a name")?;
        let folder = folder()?;
        let path = folder.join(format!("{}{suffix}", name.get_name()));
        if !path.exists() {
            eprintln!("making {}", path.display());
            fs::create_dir_all(&folder)?;
            let scratch = tempfile::tempdir_in(&folder)?;
            fs::rename(make(scratch.path())?, &path)?;
        }
        Ok(path)
    }
}

impl Package {
    /// Downloads the package into the empty `folder`, and unpacks at least `member` there.
    fn unpack(&self, member: &str, folder: &Path) -> Result<()> {
        let tool = |program: &str, args: &[&str]| {
            let mut command = Command::new(program);
            command.args(args).current_dir(folder);
            command
        };
        let downloaded = || files_in(folder)?.pop().context("nothing was downloaded");
        match self {
            Self::Debian(package) => {
                let download = tool("apt-get", &["download", "-qq", package]).run();
                download.context("this needs Debian 12's package lists: run `apt-get update`")?;
                tool("dpkg-deb", &["--extract"]).arg(downloaded()?).arg(".").run()
            }
            Self::Wheel(package) => {
                tool("python3", &["-m", "pip", "download", "--quiet", "--no-deps", package])
                    .args(["--only-binary=:all:", "--python-version=3.12"])
                    .args(
                        ["2014", "_2_24", "_2_28"]
                            .map(|c| format!("--platform=manylinux{c}_x86_64")),
                    )
                    .run()?;
                tool("unzip", &["-q"]).arg(downloaded()?).arg(member).run()
            }
        }
    }
}

fn folder() -> Result<PathBuf> {
    let path_in =
        |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = path_in("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = path_in("WAVESYM_CORPUS").or_else(|| Some(cache?.join("wavesym-corpus")));
    Ok(std::path::absolute(folder.context("set WAVESYM_CORPUS to a folder for the corpus")?)?)
}

/// The paths in a folder, sorted.
pub(crate) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
