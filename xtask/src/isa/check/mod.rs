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
use wavesym_isa::{Decoder, Processor, WaveSize};

use super::llvm::{Answer, Disassembler, Printed};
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
    corrected: usize,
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

    let Tally { compared, valid, corrected, unsure, different, examples, opcodes, unreached } =
        tally.into_inner()?;
    examples.values().take(args.show).for_each(|example| println!("{example}"));
    unreached.iter().take(args.show).for_each(|opcode| println!("never decoded: {opcode}"));
    println!(
        "{different} of {compared} encodings differ from LLVM on {} targets ({valid} are valid, \
         {corrected} of them with a misprint corrected; LLVM crashed on or flagged {unsure} more); \
         {} of {opcodes} opcodes reached",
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
        let mut encodings = swept.chain(made).peekable();

        let mut unreached: BTreeSet<_> =
            self.forms.iter().map(|(_, opcode)| &opcode.mnemonic[..]).collect();
        let opcodes = unreached.len();
        while encodings.peek().is_some() {
            let batch: &Vec<_> = &encodings.by_ref().take(BATCH).collect();
            let answers = llvm.decode_all(batch)?;
            let our_answers = Vec::from_iter(batch.iter().map(|code| print(&ours, code)));
            let mut tally = tally.lock().expect("no worker panics");
            for ((code, ours), answer) in batch.iter().zip(our_answers).zip(answers) {
                if answer == Answer::Unsure {
                    tally.unsure += 1;
                    continue;
                }
                tally.compared += 1;
                if let Answer::Instruction { printed, is_corrected } = &answer {
                    tally.valid += 1;
                    tally.corrected += usize::from(*is_corrected);
                    unreached.remove(printed.mnemonic());
                }
                let llvm = answer.printed();
                if ours.as_ref() != llvm {
                    tally.different += 1;
                    let mnemonic = llvm.or(ours.as_ref()).map_or("", Printed::mnemonic);
                    tally.examples.entry(mnemonic.into()).or_insert_with(|| {
                        format!("{} {}\n  ours: {ours:?}\n  LLVM: {llvm:?}", self.name(), hex(code))
                    });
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

fn print(decoder: &Decoder, code: &[u8]) -> Option<Printed> {
    let instruction = decoder.decode(code).ok()?;
    Some(Printed { size: instruction.size(), text: instruction.to_string() })
}

fn hex(code: &[u8]) -> String {
    code.iter().map(|byte| format!("{byte:02x}")).collect()
}
