//! What Triton knows of a kernel's launch, and its code object does not.
//!
//! Triton keeps each config that it compiles in a folder of its own, as `NAME.hsaco` and
//! `NAME.json`. It adds all of a kernel's LDS at the launch, and only the JSON has that size.

use std::num::NonZeroU64;
use std::path::Path;

use serde_json::Value;

use super::{Kernels, Launch};
use crate::file::{Access, InputFile};
use crate::{Error, Limits, Module};

/// Triton's file has a few kilobytes.
const LARGEST_FILE: u64 = 1 << 20;

/// The options that people tune: each one's key, its label, and the value that goes without saying.
const TUNED_OPTIONS: &[(&str, &str, Option<u64>)] = &[
    ("num_warps", "warps", None),
    ("num_stages", "stages", None),
    ("waves_per_eu", "waves_per_eu", Some(0)),
    ("matrix_instr_nonkdim", "nonkdim", Some(0)),
    ("kpack", "kpack", Some(1)),
    ("num_ctas", "ctas", Some(1)),
];

/// The kernels of a [`Module`], with what is known of their launch.
#[derive(Debug)]
#[non_exhaustive]
pub struct ModuleKernels<'a> {
    /// The kernels, and what is wrong with their metadata.
    pub kernels: Kernels<'a>,
    /// For a kernel of Triton's, the options that it was compiled with, such as `warps=4 stages=2`.
    /// It is an error if Triton's file is there and cannot be read.
    pub config: Result<Option<String>, Error>,
}

impl Module {
    /// The object's kernels. If Triton's JSON lies beside its file, their resources count the LDS
    /// and the workgroup size that Triton launches them with. What `launch` says takes precedence.
    pub fn kernels(&self, launch: Launch) -> ModuleKernels<'_> {
        let mut kernels = self.object().kernels();
        let config = self.triton_options().map(|options| {
            let options = options?;
            let kernel =
                kernels.all.iter_mut().find(|kernel| options["name"] == kernel.symbol())?;
            let lanes = u64::from(kernel.resources().wave_size.lanes());
            let mut launch = Launch::default();
            launch.dynamic_lds_bytes = Some(options["shared"].as_u64()?);
            launch.workgroup_size =
                NonZeroU64::new(options["num_warps"].as_u64()?.saturating_mul(lanes));
            kernel.set_launch(launch);
            Some(describe(&options))
        });
        kernels.all.iter_mut().for_each(|kernel| kernel.set_launch(launch));
        ModuleKernels { kernels, config }
    }

    /// The JSON beside a `.hsaco` file, unless it is for another processor.
    fn triton_options(&self) -> Result<Option<Value>, Error> {
        let is_hsaco = |file: &&Path| file.extension().is_some_and(|it| it == "hsaco");
        let mut paths = self.paths().filter(is_hsaco).map(|file| file.with_extension("json"));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        let mut file = InputFile::open(&path)?;
        if file.size() > LARGEST_FILE {
            return Ok(None);
        }
        let bytes = file.all(Access::Read, &Limits::default())?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let options: Value = serde_json::from_str(&text)
            .map_err(|cause| Error::TritonConfig { path, cause: cause.to_string() })?;
        let processor = options["arch"].as_str().and_then(|arch| arch.split(':').next());
        let fits = processor.is_none() || processor == self.object().target().processor.name();
        Ok(fits.then_some(options))
    }
}

fn describe(options: &Value) -> String {
    let chosen = TUNED_OPTIONS.iter().filter_map(|&(key, label, default)| {
        let value = options[key].as_u64().filter(|&value| Some(value) != default)?;
        Some(format!("{label}={value}"))
    });
    Vec::from_iter(chosen).join(" ")
}
