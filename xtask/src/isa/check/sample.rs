//! Writes the sample of LLVM's answers that the ordinary tests use. Our decoder has no part in it.

use std::collections::HashSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::{Target, hex, instances, listing};
use crate::isa::llvm::{Answer, Disassembler, Printed};

const HEADER: &str = "# Processor, lanes, bytes and LLVM's text with its misprints corrected, or `-` if it rejects them.
# Written by `cargo xtask check-isa --save-sample`.
";

const LISTING_HEADER: &str = "# Bytes, and llvm-objdump's text for them in a listing for gfx1250.
# Written by `cargo xtask check-isa --save-sample`.
";

/// How many vectors each kind of operand gets in each generation and wave size.
const PER_KIND: usize = 6;

/// Keeps the vectors that add something: a mnemonic, a target, a misprint, or one more of an
/// operand's kind.
pub(super) fn save(targets: &[Target<'_>]) -> Result<()> {
    let (mut covered, mut rng, mut text) = (HashSet::new(), Rng::with_seed(1), HEADER.to_owned());
    for target in targets {
        let forms: Vec<_> =
            target.forms.iter().flat_map(|form| (0..PER_KIND).map(move |n| (form, n))).collect();
        let instance = |&(&(layout, opcode), n): &(_, usize)| {
            instances::instance(layout, opcode, n, target.longest, &mut rng)
        };
        let encodings: Vec<_> = forms.iter().map(instance).collect();
        let answers = Disassembler::new(target.processor, target.wave)?.decode_all(&encodings)?;

        let group = format!(
            "{:?} {}",
            target.processor.version().map(|version| version.0),
            target.wave.lanes()
        );
        for ((((layout, _), n), code), answer) in forms.iter().zip(&encodings).zip(&answers) {
            let (code, shown, mut adds) = match answer {
                Answer::Unsure => continue,
                Answer::Invalid => {
                    (&code[..], "-", vec![format!("{group} invalid {} {n}", layout.encoding)])
                }
                Answer::Instruction { printed: Printed { size, text }, is_corrected } => {
                    let kinds = layout
                        .operands
                        .iter()
                        .map(|operand| format!("{group} {} {n}", operand.kind));
                    let misprint =
                        is_corrected.then(|| format!("{group} misprint {} {n}", layout.encoding));
                    (&code[..*size], &text[..], kinds.chain(misprint).collect())
                }
            };
            let suffixes = ["_dpp", "_sdwa", "_e32", "_e64"];
            let stem = |name| {
                suffixes.iter().fold(name, |name: &str, suffix| name.trim_end_matches(suffix))
            };
            adds.extend(
                [target.name()]
                    .into_iter()
                    .chain(answer.printed().map(|one| stem(one.mnemonic()).to_owned())),
            );
            if adds.into_iter().filter(|item| covered.insert(item.clone())).count() > 0 {
                writeln!(text, "{} {} {shown}", target.name(), hex(code))?;
            }
        }
    }
    let folder = crate::root().join("crates/wavesym-isa/tests/llvm");
    std::fs::write(folder.join("vectors.txt"), text)?;

    let gfx1250 =
        targets.iter().find(|target| target.name() == "gfx1250 32").context("no gfx1250")?;
    let row = |(code, text): &(Vec<u8>, String)| format!("{} {text}\n", hex(code));
    let rows: String = listing::reference(gfx1250, 17, &mut rng)?.iter().map(row).collect();
    Ok(std::fs::write(folder.join("listing.txt"), LISTING_HEADER.to_owned() + &rows)?)
}
