//! `cargo xtask check-effects`: holds effects against the compiler's own account of its code.
//!
//! The tables come from the records of single encodings. Machine IR comes from other records, from
//! the register allocator, and from the passes that add operands by hand.

mod compare;
mod mir;
mod program;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use compare::{Difference, Pair};
use fastrand::Rng;
use object::{Object, ObjectSection, ObjectSymbol};
use wavesym_isa::{Decoder, Instruction, Processor, VgprMsb, WaveSize};

use crate::tool::clang_23;

/// Compare effects with the operands in clang's machine IR, on random kernels.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many instructions to compare on each processor, at least.
    #[arg(long, default_value_t = 100_000)]
    instructions: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The processors. `:64` after a name asks for waves of 64 lanes.
    #[arg(long, default_values = ["gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250"])]
    arch: Vec<String>,
    /// Compile these OpenCL or LLVM IR files instead. Those that clang refuses are counted.
    sources: Vec<PathBuf>,
}

#[derive(Default)]
struct Tally {
    compared: usize,
    equal: usize,
    mnemonics: BTreeSet<&'static str>,
    explained: BTreeMap<&'static str, usize>,
    /// For each opcode with a difference that nothing explains: how many, and the first.
    unexplained: BTreeMap<String, (usize, String)>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut is_clean = true;
    for arch in &args.arch {
        let (decoder, mut tally) = (decoder(arch)?, Tally::default());
        if args.sources.is_empty() {
            let (mut rng, source) = (Rng::with_seed(args.seed), folder.path().join("kernels.cl"));
            while tally.compared < args.instructions {
                fs::write(&source, program::generate(&mut rng))?;
                tally.add(&compile(&source, decoder, folder.path())?, decoder)?;
            }
        }
        let mut refused = 0;
        for source in &args.sources {
            match compile(source, decoder, folder.path()) {
                Ok(compiled) => {
                    tally.add(&compiled, decoder).context(source.display().to_string())?
                }
                Err(_) => refused += 1,
            }
        }
        tally.print(arch);
        if refused > 0 {
            println!("  clang refused {refused} of {} files", args.sources.len());
        }
        is_clean &= tally.compared > 0 && tally.unexplained.is_empty();
    }
    ensure!(is_clean, "effects differ from the compiler's, or nothing was compared");
    Ok(())
}

fn decoder(arch: &str) -> Result<Decoder> {
    let name = arch.trim_end_matches(":64");
    let processor = Processor::from_name(name).with_context(|| format!("no processor {name}"))?;
    let wave = if name == arch { processor.default_wave_size() } else { WaveSize::Wave64 };
    Ok(Decoder::new(processor, wave)?)
}

struct Compiled {
    object: Vec<u8>,
    machine_ir: String,
}

fn compile(source: &Path, decoder: Decoder, folder: &Path) -> Result<Compiled> {
    let object = folder.join("kernels.o");
    let mut clang = clang_23()?;
    clang.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-cl-std=CL2.0", "-O2", "-w", "-c"]);
    clang.args(["-fno-crash-diagnostics", "-mllvm", "-print-after=stack-frame-layout"]);
    clang.args((decoder.wave_size() == WaveSize::Wave64).then_some("-mwavefrontsize64"));
    clang.arg(format!("-mcpu={}", decoder.processor()));
    let output = clang.arg(std::path::absolute(source)?).arg("-o").arg(&object).output()?;
    let machine_ir = String::from_utf8_lossy(&output.stderr).into_owned();
    if !output.status.success() {
        let errors = machine_ir.lines().filter(|line| line.contains("error"));
        bail!("{clang:?} failed:\n{}", Vec::from_iter(errors).join("\n"));
    }
    Ok(Compiled { object: fs::read(object)?, machine_ir })
}

/// The function's instructions with their addresses, one for each of the machine IR's.
fn decode(
    function: &mir::Function<'_>,
    code: &[u8],
    decoder: Decoder,
) -> Result<Vec<(u64, Instruction)>> {
    let (mut at, mut decoded) = (0, Vec::new());
    for theirs in &function.instructions {
        loop {
            let ours = decoder.decode(&code[at..]).with_context(|| theirs.line.to_owned())?;
            let address = at as u64;
            at += ours.size();
            // The assembler aligns loops with `s_nop`, which the machine IR does not show.
            if ours.mnemonic() != "s_nop" || theirs.opcode == "S_NOP" {
                decoded.push((address, ours));
                break;
            }
        }
    }
    ensure!(at == code.len(), "the code is longer than its machine IR");
    Ok(decoded)
}

impl Tally {
    fn add(&mut self, compiled: &Compiled, decoder: Decoder) -> Result<()> {
        let file = object::File::parse(&compiled.object[..])?;
        let symbols = file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol)));
        let symbols: HashMap<_, _> = symbols.collect();
        for function in mir::functions(&compiled.machine_ir) {
            // Inline assembly has no machine IR, and a function without a name no symbol.
            let is_assembly = |one: &mir::Instruction<'_>| one.opcode.starts_with("INLINEASM");
            let symbol = symbols.get(function.name);
            let Some(symbol) = symbol.filter(|_| !function.instructions.iter().any(is_assembly))
            else {
                continue;
            };
            let section = file.section_by_index(symbol.section_index().context("no section")?)?;
            let code = section.data_range(symbol.address(), symbol.size())?.context("no code")?;
            let compared = decode(&function, code, decoder)
                .and_then(|decoded| self.add_function(&function, &decoded, decoder.wave_size()));
            if let Err(cause) = compared {
                self.add_unexplained("(function)", format!("{}: {cause:#}", function.name));
            }
        }
        Ok(())
    }

    fn add_function(
        &mut self,
        function: &mir::Function<'_>,
        decoded: &[(u64, Instruction)],
        wave: WaveSize,
    ) -> Result<()> {
        let blocks: HashMap<_, _> = function.blocks.iter().copied().collect();
        let mut msb = VgprMsb::default();
        for (theirs, (address, ours)) in function.instructions.iter().zip(decoded) {
            let pair = Pair::new(ours, theirs, msb, wave)?;
            let mut differences = pair.differences();
            if let Some(block) = theirs.target() {
                // Only padding lies between a target and the next instruction that was decoded.
                let target = ours.summary().target(*address);
                let index = target.map(|target| decoded.partition_point(|one| one.0 < target));
                if index != blocks.get(&block).copied() {
                    differences.push(Difference::Target);
                }
            }
            msb = msb.after(ours);

            self.compared += 1;
            self.equal += usize::from(differences.is_empty());
            self.mnemonics.insert(ours.mnemonic());
            let reasons = BTreeSet::from_iter(differences.iter().map(|&one| pair.explain(one)));
            for reason in reasons {
                match reason {
                    Some(reason) => *self.explained.entry(reason).or_default() += 1,
                    None => {
                        let example =
                            format!("{differences:?}\n    {ours}\n    {:.400}", theirs.line);
                        self.add_unexplained(theirs.opcode, example);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_unexplained(&mut self, opcode: &str, example: String) {
        self.unexplained.entry(opcode.into()).or_insert((0, example)).0 += 1;
    }

    fn print(&self, arch: &str) {
        let Self { compared, equal, .. } = self;
        let mnemonics = self.mnemonics.len();
        println!("{arch}: {compared} instructions of {mnemonics} mnemonics, {equal} equal");
        for (reason, count) in &self.explained {
            println!("  {count:6} {reason}");
        }
        for (count, example) in self.unexplained.values() {
            println!("  {count:6} UNEXPLAINED {example}");
        }
    }
}
