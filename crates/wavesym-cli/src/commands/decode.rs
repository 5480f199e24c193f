//! `wavesym decode`: instructions from bytes that are typed or piped in.

use std::io::Write;

use anyhow::Result;
use wavesym::internal::encoded_bytes;
use wavesym::isa::Decoder;
use wavesym::{ElfAddress, Instructions, Target, WaveSize};

use crate::console::{Console, Status};
use crate::output::{JsonLines, Style};
use crate::{arguments, stdin};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Bytes (0x00,0x00,0x81,0xbf) or words as llvm-objdump prints them (BF810000). Without any,
    /// each line of standard input is decoded on its own
    #[arg(value_name = "HEX")]
    hex: Vec<String>,
    /// The processor, such as gfx942
    #[arg(long, value_name = "TARGET")]
    arch: Target,
    /// The wave size [default: 32 from gfx10 on, and 64 before]
    #[arg(long, value_name = "32|64", value_parser = arguments::wave_size)]
    wave: Option<WaveSize>,
    /// Show what each instruction reads, writes and waits for
    #[arg(long)]
    effects: bool,
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let processor = args.arch.processor;
    let decoder = Decoder::new(processor, args.wave.unwrap_or(processor.default_wave_size()))?;
    let limits = console.all_limits();
    let (mut number, mut bytes) = (0, Vec::new());
    let mut decode_lines = |batch: &str| {
        for line in stdin::lines(batch) {
            number += 1;
            bytes.clear();
            match encoded_bytes(line).try_for_each(|byte| byte.map(|byte| bytes.push(byte))) {
                Ok(()) => {
                    print(console, args, number, Instructions::new(decoder, &bytes, ElfAddress(0)))?
                }
                Err(cause) => {
                    console.error(Status::Unusable, format_args!("line {number}: {cause}"))
                }
            }
        }
        Ok(console.flush()?)
    };
    if args.hex.is_empty() {
        stdin::for_each_batch(limits, decode_lines)
    } else {
        decode_lines(&args.hex.join(" "))
    }
}

fn print(console: &mut Console, args: &Args, line: u64, instructions: Instructions) -> Result<()> {
    for (decoded, msb) in instructions.with_vgpr_msb() {
        if console.json() {
            console.row(|row| {
                row.field("line", line).field("offset", decoded.address.0);
                row.field("size", decoded.bytes.len()).field("valid", decoded.instruction.is_ok());
                row.field("text", decoded);
                if args.effects {
                    row.effects(&decoded, msb);
                }
            });
        } else {
            console.encoding(decoded.bytes).style(Style::of(&decoded)).instruction(&decoded);
            if args.effects {
                console.effects(&decoded, msb);
            }
            if let Err(cause) = decoded.instruction {
                console.style(Style::Plain).styled(Style::Faint, format_args!("  ; {cause}"));
            }
            console.style(Style::Plain).push("\n");
        }
        console.spill()?;
    }
    Ok(())
}
