//! `cargo xtask check-isa`: holds our decoder against LLVM's.

mod instances;
mod listing;
mod sample;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use instances::TAME;
use wavesym_isa::{Decoder, Processor, Value, WaveSize};

use super::llvm::{Answer, Disassembler};
use super::table::{Layout, Opcode, Table};

/// How many encodings LLVM gets at a time.
const BATCH: usize = 8192;

/// Compare our decoder with LLVM's, on every opcode of every target.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many instances to make from our tables, besides the sweep of the opcode fields.
    #[arg(long, default_value_t = 20_000_000)]
    instances: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Check only these processors.
    #[arg(long)]
    arch: Vec<String>,
    /// How many mnemonics' differences to show.
    #[arg(long, default_value_t = 20)]
    show: usize,
    /// Instead, rewrite the sample of LLVM's answers that wavesym-isa's tests use.
    #[arg(long)]
    save_sample: bool,
}

/// A processor at one wave size, with the forms that our tables give it.
struct Target<'t> {
    processor: Processor,
    wave: WaveSize,
    longest: u8,
    forms: Vec<(&'t Layout, &'t Opcode)>,
}

#[derive(Default)]
struct Tally {
    compared: usize,
    valid: usize,
    unsure: usize,
    different: usize,
    /// One difference for each mnemonic.
    examples: BTreeMap<String, String>,
    opcodes: usize,
    unreached: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let table = Table::read()?;
    let mut targets = targets(&table)?;
    targets
        .retain(|target| args.arch.is_empty() || args.arch.contains(&target.processor.to_string()));
    ensure!(!targets.is_empty(), "the tables have no such processor");
    if args.save_sample {
        return sample::save(&targets);
    }
    let forms: usize = targets.iter().map(|target| target.forms.len()).sum();
    let each = args.instances.div_ceil(forms).max(TAME);

    let (queue, tally) = (Mutex::new(targets.iter().zip(0..)), Mutex::new(Tally::default()));
    let next = || queue.lock().expect("no worker panics").next();
    let work = || {
        while let Some((target, n)) = next() {
            target.check(each, args.seed << 16 | n, &tally)?;
        }
        anyhow::Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..std::thread::available_parallelism()?.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;

    let Tally { compared, valid, unsure, different, examples, opcodes, unreached } =
        tally.into_inner()?;
    examples.values().take(args.show).for_each(|example| println!("{example}"));
    unreached.iter().take(args.show).for_each(|opcode| println!("never decoded: {opcode}"));
    println!(
        "{different} of {compared} encodings differ from LLVM on {} targets ({valid} are valid; \
         LLVM crashed on or flagged {unsure} more); {} of {opcodes} opcodes reached",
        targets.len(),
        opcodes - unreached.len(),
    );
    ensure!(different == 0 && unreached.is_empty(), "the decoder and LLVM disagree");
    Ok(())
}

fn targets(table: &Table) -> Result<Vec<Target<'_>>> {
    let mut targets = Vec::new();
    for (row, processor) in table.processors.0.iter().enumerate() {
        for &lanes in &processor.waves {
            targets.push(Target {
                processor: Processor::from_name(&processor.name).context("unknown processor")?,
                wave: WaveSize::from_lanes(lanes.into()).context("unknown wave size")?,
                longest: processor.longest,
                forms: table.forms().filter(|(_, opcode)| opcode.exists_on(row, lanes)).collect(),
            });
        }
    }
    Ok(targets)
}

impl Target<'_> {
    fn name(&self) -> String {
        format!("{} {}", self.processor, self.wave.lanes())
    }

    fn check(&self, each: usize, seed: u64, tally: &Mutex<Tally>) -> Result<()> {
        let (ours, llvm) = (
            Decoder::new(self.processor, self.wave)?,
            Disassembler::new(self.processor, self.wave)?,
        );
        let (rng, mut sweep_rng) = (&mut Rng::with_seed(seed), Rng::with_seed(!seed));
        let swept =
            sweep::opcodes(self.processor.version().map_or(0, |(major, _)| major), &mut sweep_rng);
        let numbered =
            self.forms.iter().flat_map(|form| (0..each).map(move |number| (form, number)));
        let made = numbered.map(|((layout, opcode), number)| {
            let mut code = instances::instance(layout, opcode, number, self.longest, rng);
            if number >= TAME && rng.u8(..64) == 0 {
                code.truncate(4 * rng.usize(1..5));
            }
            code
        });
        let mut encodings =
            swept.chain(made).map(|code| cut_where_llvm_overreads(&ours, code)).peekable();

        let mut unreached: BTreeSet<_> =
            self.forms.iter().map(|(_, opcode)| &opcode.mnemonic[..]).collect();
        let opcodes = unreached.len();
        while encodings.peek().is_some() {
            let batch: &Vec<_> = &encodings.by_ref().take(BATCH).collect();
            let answers = llvm.decode_all(batch)?;
            let pairs: Vec<_> = batch
                .iter()
                .zip(answers)
                .map(|(code, llvm)| (code, answer(&ours, code), llvm))
                .collect();
            let mut tally = tally.lock().expect("no worker panics");
            for (code, ours, llvm) in pairs {
                if llvm != Answer::Unsure && ours != llvm {
                    tally.different += 1;
                    let example = || {
                        format!("{} {}\n  ours: {ours:?}\n  LLVM: {llvm:?}", self.name(), hex(code))
                    };
                    tally
                        .examples
                        .entry(mnemonic(&llvm).or(mnemonic(&ours)).unwrap_or_default().into())
                        .or_insert_with(example);
                }
                *if llvm == Answer::Unsure { &mut tally.unsure } else { &mut tally.compared } += 1;
                if let Some(mnemonic) = mnemonic(&llvm) {
                    tally.valid += 1;
                    unreached.remove(mnemonic);
                }
            }
        }
        let listing = listing::reference(self, 1, &mut Rng::with_seed(seed))?;
        let differences = listing::differences(&ours, &listing);

        let mut tally = tally.lock().expect("no worker panics");
        tally.compared += listing.len();
        tally.different += differences.len();
        tally.examples.extend(differences);
        tally.opcodes += opcodes;
        tally
            .unreached
            .extend(unreached.iter().map(|mnemonic| format!("{} {mnemonic}", self.name())));
        Ok(())
    }
}

/// On a few opcodes, LLVM takes a DPP control of 255 for a source that asks for a literal, and
/// swallows the next instruction's first word (see docs/isa.md). It gets the instruction alone.
fn cut_where_llvm_overreads(decoder: &Decoder, mut code: Vec<u8>) -> Vec<u8> {
    let Ok(instruction) = decoder.decode(&code) else { return code };
    let is_255 = |value| matches!(value, Value::Integer(255) | Value::Symbol { code: 255, .. });
    if instruction
        .operands()
        .any(|operand| operand.name.starts_with("dpp") && is_255(operand.value))
    {
        code.truncate(instruction.size());
    }
    code
}

fn answer(decoder: &Decoder, code: &[u8]) -> Answer {
    decoder
        .decode(code)
        .map_or(Answer::Invalid, |one| Answer::Instruction(one.size(), one.to_string()))
}

fn mnemonic(answer: &Answer) -> Option<&str> {
    if let Answer::Instruction(_, text) = answer { text.split(' ').next() } else { None }
}

fn hex(code: &[u8]) -> String {
    code.iter().map(|byte| format!("{byte:02x}")).collect()
}
