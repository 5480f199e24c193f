//! Optimised host programs with debug info, for `compare` and `bench`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::corpus::Library;
use crate::tool::Run;
use crate::{product, reference};

#[derive(Clone, Copy)]
pub(crate) enum HostProgram {
    /// `fixtures/src/word_count.cpp`, by GCC.
    Cpp,
    LargeCpp,
    LargeRust,
    /// Our own binary, which takes minutes to build the first time.
    Own,
}

impl HostProgram {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cpp => "a small C++ program",
            Self::LargeCpp => "libcephfs (C++)",
            Self::LargeRust => "symbolic (Rust)",
            Self::Own => "wavesym itself",
        }
    }

    /// Its file, which is fetched or built on first use.
    pub(crate) fn path(self, scratch: &Path) -> Result<PathBuf> {
        match self {
            Self::Cpp => {
                let (mut compiler, program) = (Command::new("g++"), scratch.join("word_count"));
                compiler.current_dir(crate::root()).args(["-O2", "-g", "-std=c++17"]);
                compiler.args(["fixtures/src/word_count.cpp", "-o"]).arg(&program);
                if !program.exists() {
                    compiler.run()?;
                }
                Ok(program)
            }
            Self::LargeCpp => Library::Cephfs.path(),
            Self::LargeRust => Library::Symbolic.path(),
            Self::Own => product::build("debug-info"),
        }
    }
}

/// Addresses in a program's code, drawn evenly and always alike.
pub(crate) fn addresses_in(program: &Path, count: usize) -> Result<Vec<u64>> {
    let (code, mut dice) = (reference::host_code(program)?, fastrand::Rng::with_seed(1));
    Ok((0..count).map(|_| dice.u64(code.clone())).collect())
}
