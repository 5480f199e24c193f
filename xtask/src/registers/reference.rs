//! What clang itself says about the live registers and spills of the code that it compiles.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};

use crate::tool::{Run, llvm};

/// A linked code object, and facts about its addresses.
pub(crate) struct Reference {
    pub(crate) object: Vec<u8>,
    /// The `liveins:` of each block, as single registers: `s4`, `vcc_lo`, `a0`, `v1`.
    pub(crate) live_in: BTreeMap<u64, BTreeSet<String>>,
    /// Each instruction that a comment calls a spill to memory or to an accumulator, or its reload.
    pub(crate) spills: BTreeSet<u64>,
}

impl Reference {
    /// Runs `compiler`, a clang that has its input and flags, for the processor `target`.
    pub(crate) fn of(compiler: &mut Command, target: &str) -> Result<Self> {
        compiler.args([
            "-w",
            "-Qunused-arguments",
            "-S",
            "-o",
            "-",
            "-mllvm",
            "-print-after=branch-relaxation",
        ]);
        let output = compiler.output().context("cannot start clang")?;
        let dump = String::from_utf8(output.stderr)?;
        ensure!(output.status.success(), "{compiler:?} failed: {dump}");
        let object = assemble(&with_labels(str::from_utf8(&output.stdout)?)?, target)?;

        let mut blocks = live_in_by_block(&dump)?;
        let mut labels = Vec::new();
        let mut spills = BTreeSet::new();
        for symbol in object::File::parse(&*object)?.symbols() {
            match *symbol.name()?.splitn(3, '$').collect::<Vec<_>>() {
                ["block", line, key] => labels.push((line.parse::<u32>()?, symbol.address(), key)),
                ["spill", _] => _ = spills.insert(symbol.address()),
                _ => {}
            }
        }
        // An empty block has the address of the next, which replaces it here.
        labels.sort_unstable();
        let live_in = labels.iter().filter_map(|&(_, at, key)| Some((at, blocks.remove(key)?)));
        Ok(Self { live_in: live_in.collect(), spills, object })
    }
}

/// Adds a label `block$LINE$FUNCTION$NUMBER` to each block, and `spill$LINE` to each spill.
fn with_labels(assembly: &str) -> Result<String> {
    let mut labelled = String::new();
    let mut function = "";
    let mut spills_to_come = 0;
    for (number, line) in assembly.lines().enumerate() {
        if let Some((_, name)) = line.split_once("; -- Begin function ") {
            function = name;
        }
        let is_marked =
            ["Folded Spill", "Folded Reload", "Reload Reuse"].map(|it| line.contains(it));
        let mut words = line.split_whitespace();
        let first = words.next().unwrap_or(";");
        if first == "s_clause" && is_marked.contains(&true) {
            // The comment is about the instructions of the clause.
            let length = words.next().context("a clause has a length")?.trim_start_matches("0x");
            spills_to_come = u32::from_str_radix(length, 16)? + 1;
        } else if is_marked.contains(&true) || (spills_to_come > 0 && first.starts_with(['b', 's']))
        {
            spills_to_come = spills_to_come.saturating_sub(1);
            writeln!(labelled, "spill${number}:")?;
        }
        writeln!(labelled, "{line}")?;
        let block = line
            .strip_prefix("; %bb.")
            .or_else(|| Some(line.strip_prefix(".LBB")?.split_once('_')?.1));
        if let Some((block, _)) = block.and_then(|rest| rest.split_once(':')) {
            writeln!(labelled, "\"block${number}${function}${block}\":")?;
        }
    }
    Ok(labelled)
}

fn assemble(assembly: &str, target: &str) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let unlinked = folder.path().join("labelled.o");
    let mut assembler = llvm("llvm-mc");
    assembler.args(["--triple=amdgcn-amd-amdhsa", &format!("--mcpu={target}"), "--filetype=obj"]);
    assembler.arg("-o").arg(&unlinked).pipe(assembly.as_bytes())?;
    llvm("ld.lld").args(["-shared", "-o", "-"]).arg(&unlinked).pipe(&[])
}

/// The live registers of each block in a dump of machine code, by `FUNCTION$NUMBER`.
fn live_in_by_block(dump: &str) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let mut blocks = BTreeMap::new();
    let mut function = "";
    let mut key = String::new();
    for line in dump.lines() {
        if let Some(rest) = line.strip_prefix("# Machine code for function ") {
            function = rest.split(':').next().unwrap_or(rest);
        } else if let Some(rest) = line.strip_prefix("bb.") {
            let number = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or(rest);
            key = format!("{function}${number}");
            blocks.insert(key.clone(), BTreeSet::new());
        } else if let Some(list) = line.strip_prefix("  liveins: ") {
            let registers = list.split(", ").map(single_registers).collect::<Result<Vec<_>>>()?;
            blocks.insert(key.clone(), registers.into_iter().flatten().collect());
        }
    }
    Ok(blocks)
}

/// The registers of an item such as `$vgpr4_vgpr5:0x000000000000000C`, whose mask has a bit for
/// each 16-bit half. Special registers other than `vcc` are left out.
fn single_registers(item: &str) -> Result<Vec<String>> {
    let (tuple, mask) = item.split_once(":0x").unwrap_or((item, "FFFFFFFFFFFFFFFF"));
    let mask = u64::from_str_radix(mask, 16)?;
    let names = match tuple.trim_start_matches('$') {
        "vcc" => vec!["vcc_lo".to_owned(), "vcc_hi".to_owned()],
        half @ ("vcc_lo" | "vcc_hi") => vec![half.to_owned()],
        tuple => {
            let parts = tuple.split('_').filter(|part| part.contains("gpr"));
            parts.map(|part| part.replace("gpr", "")).collect()
        }
    };
    let live = (0..).zip(names).filter(|(index, _)| mask >> (2 * index) & 3 != 0);
    Ok(live.map(|(_, name)| name).collect())
}
