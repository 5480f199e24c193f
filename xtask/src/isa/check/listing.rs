//! Listings on gfx125x, where `s_set_vgpr_msb` changes what later registers mean. LLVM's C API
//! knows nothing of that, so the reference here is llvm-objdump.

use anyhow::{Context, Result};
use fastrand::Rng;
use wavesym_isa::{Decoder, Processor, TEXT_CAPACITY, VgprMsb};

use super::{Target, hex, instances};
use crate::isa::llvm::{Answer, Disassembler};
use crate::tool::{Run, llvm};

/// The processor for which llvm-objdump is asked, since it is older than some of our targets.
const LISTED_AS: &str = "gfx1250";

/// Instructions in a row, each with llvm-objdump's text.
pub(super) type Listing = Vec<(Vec<u8>, String)>;

/// Lists an instance of every `step`th form, with a choice of high bits before every other one.
/// Gives nothing on a processor without `s_set_vgpr_msb`.
pub(super) fn reference(target: &Target<'_>, step: usize, rng: &mut Rng) -> Result<Listing> {
    let Some(setter) = target.forms.iter().find(|(_, opcode)| opcode.mnemonic == "s_set_vgpr_msb")
    else {
        return Ok(Vec::new());
    };
    let mut encodings = Vec::new();
    for (layout, opcode) in target.forms.iter().step_by(step) {
        if rng.bool() {
            encodings.push((setter.1.value as u32 | rng.u32(..256)).to_le_bytes().into());
        }
        encodings.push(instances::instance(layout, opcode, rng.usize(..2), target.longest, rng));
    }
    // Only what llvm-objdump's release prints correctly, and as the newer one does, can be listed.
    let newer = Disassembler::new(target.processor, target.wave)?.decode_all(&encodings)?;
    let listed_as = Processor::from_name(LISTED_AS).context("unknown processor")?;
    let older = Disassembler::of_tools(listed_as, target.wave)?.decode_all(&encodings)?;
    let mut valid = Vec::new();
    for ((code, newer), older) in encodings.iter().zip(&newer).zip(&older) {
        if let Answer::Instruction { printed, is_corrected: false } = newer
            && newer == older
        {
            valid.push(code[..printed.size].to_vec());
        }
    }

    let object = tempfile::NamedTempFile::new()?;
    let source: String = valid.iter().flatten().map(|byte| format!(".byte {byte}\n")).collect();
    let processor = format!("--mcpu={LISTED_AS}");
    let assemble = ["--triple=amdgcn-amd-amdhsa", "--filetype=obj", &processor, "-o"];
    llvm("llvm-mc").args(assemble).arg(object.path()).pipe(source.as_bytes())?;
    let listing =
        llvm("llvm-objdump").args(["-dz", "--mattr=+real-true16"]).arg(object.path()).text()?;
    let texts = listing
        .lines()
        .filter_map(|line| Some(line.strip_prefix('\t')?.rsplit_once("//")?.0.trim().to_owned()));
    Ok(valid.into_iter().zip(texts).collect())
}

/// The lines on which our listing differs, each after the mnemonic.
pub(super) fn differences(decoder: &Decoder, listing: &Listing) -> Vec<(String, String)> {
    let (mut msb, mut text) = (VgprMsb::default(), [0; TEXT_CAPACITY]);
    let difference = |(code, llvm): &(Vec<u8>, String)| {
        let length =
            decoder.decode(code).map_or(0, |one| one.write_in_listing(&mut msb, &mut text));
        let ours = String::from_utf8_lossy(&text[..length]);
        let mnemonic = llvm.split(' ').next().unwrap_or_default().to_owned();
        (ours != *llvm)
            .then(|| (mnemonic, format!("listing {}\n  ours: {ours}\n  LLVM: {llvm}", hex(code))))
    };
    listing.iter().filter_map(difference).collect()
}
