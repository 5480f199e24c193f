//! `cargo xtask check-flow`: holds our loops against clang's, and follows every jump of real code.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fastrand::Rng;
use wavesym::CodeObject;
use wavesym::catalog::{Catalog, Choice};
use wavesym::flow::Loops;

use crate::corpus::Library;
use crate::tool::{Run, llvm};

const TARGETS: [&str; 3] = ["gfx90a", "gfx950", "gfx1201"];
/// With this, every branch over more than 16 words is a long one.
const LONG_BRANCHES: [&str; 2] = ["-mllvm", "-amdgpu-s-branch-bits=5"];
/// The start of the labels that we put where clang says that a loop's header is.
const MARK: &str = "header_at_depth_";

/// Hold loops against clang's own comments, and check that no jump in the corpus is unresolved.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders whose jumps to follow, instead of the corpus.
    inputs: Vec<PathBuf>,
    /// How many loops to generate for each target, with and without long branches.
    #[arg(long, default_value_t = 2000)]
    loops: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut rng = Rng::with_seed(args.seed);
    let mut failures = 0;
    for target in TARGETS {
        for flags in [&[][..], &LONG_BRANCHES] {
            let (mut loops, mut differences) = (0, 0);
            while loops < args.loops {
                let object = compile(&kernels(&mut rng), target, flags)?;
                compare(&CodeObject::parse(&object)?, &mut loops, &mut differences)?;
            }
            println!("{target} {flags:?}: {loops} loops, {differences} differences");
            failures += differences;
        }
    }

    let mut inputs = args.inputs.clone();
    if inputs.is_empty() {
        let libraries = [Library::Rocrand, Library::BnbRocm64, Library::BnbRocm715, Library::Cub];
        inputs = libraries.into_iter().map(Library::path).collect::<Result<_>>()?;
    }
    for input in inputs {
        failures += follow_jumps(&input)?;
    }
    ensure!(failures == 0, "{failures} loops differ from clang's, or jumps are unresolved");
    Ok(())
}

/// OpenCL kernels of nested loops and conditions, some uniform and some divergent.
fn kernels(rng: &mut Rng) -> String {
    let mut source = String::new();
    for number in 0..20 {
        let _ = write!(source, "kernel void k{number}(volatile global int *data, int n) {{");
        source += " int lane = __builtin_amdgcn_workitem_id_x();";
        statements(&mut source, 0, false, rng, &|rng| {
            format!("data[lane + {}] = n;", rng.u32(..64))
        });
        source += " }\n";
    }
    source
}

/// Adds loops and conditions on `data`, `lane` and `n`, with a statement from `work` in each.
pub(crate) fn statements(
    source: &mut String,
    depth: u32,
    is_in_loop: bool,
    rng: &mut Rng,
    work: &impl Fn(&mut Rng) -> String,
) {
    for _ in 0..rng.u32(1..=3) {
        let slot = rng.u32(..64);
        let value = match rng.u8(..3) {
            0 => format!("data[lane + {slot}]"),
            1 => format!("__builtin_amdgcn_readfirstlane(data[{slot}])"),
            _ => format!("(n & {slot})"),
        };
        let (open, close, is_loop) = match rng.u8(..if depth < 4 { 8 } else { 3 }) {
            0 if is_in_loop => (format!("if ({value} > 7) {{"), "break; }".into(), false),
            1 if is_in_loop => (format!("if ({value} < 3) {{"), "continue; }".into(), false),
            0..3 => (String::new(), String::new(), false),
            3 | 4 => (format!("if ({value} > 1) {{"), "}".into(), false),
            5 => (format!("for (int i = 0; i < {value}; i++) {{"), "}".into(), true),
            6 => (format!("while (data[{slot}] > {value}) {{"), "}".into(), true),
            _ => ("do {".into(), format!("}} while (data[lane] != {value});"), true),
        };
        let _ = write!(source, " {open} {}", work(rng));
        if is_loop || close == "}" {
            statements(source, depth + 1, is_in_loop || is_loop, rng, work);
        }
        *source += &close;
    }
}

/// An object with a label before the first instruction of each block that clang calls a header.
fn compile(source: &str, target: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let clang = |arguments: &[&str], input: &str| {
        let mut clang = llvm("clang");
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={target}"), "-w", "-nogpulib"]);
        clang.args(arguments).args(["-", "-o", "-"]).pipe(input.as_bytes())
    };
    let assembly = clang(&[flags, &["-O1", "-x", "cl", "-S"]].concat(), source)?;
    let mut labelled = String::new();
    for (number, line) in str::from_utf8(&assembly)?.lines().enumerate() {
        writeln!(labelled, "{line}")?;
        if let Some((_, depth)) = line.split_once("Loop Header: Depth=") {
            writeln!(labelled, "{MARK}{depth}_{number}:")?;
        }
    }
    clang(&["-x", "assembler", "-c"], &labelled)
}

fn compare(object: &CodeObject<'_>, loops: &mut usize, differences: &mut usize) -> Result<()> {
    for span in object.spans() {
        let graph = span.graph()?;
        let nest = Loops::of(&graph);
        for line in span.outline_of(&graph, &nest).lines(&span)? {
            let Some(label) = line.label else { continue };
            let marked = label.name.strip_prefix(MARK).and_then(|rest| rest.split('_').next());
            let theirs = marked.map(str::parse).transpose()?;
            // clang knows no irreducible loops, and so does not count them in a depth either.
            let around = graph.block_at(line.address.0).into_iter().flat_map(|at| nest.around(at));
            let unknown = around.filter(|&id| nest[id].is_irreducible).count() as u32;
            let header = label.heads.filter(|header| !header.is_irreducible);
            let ours = header.map(|header| header.depth - unknown);
            *loops += usize::from(theirs.is_some());
            if ours != theirs {
                *differences += 1;
                println!(
                    "{}: depth {ours:?} at {}, and clang says {theirs:?}",
                    object.target(),
                    label.name
                );
            }
        }
    }
    Ok(())
}

/// Gives how many reachable jumps in the functions of `input` are unresolved.
fn follow_jumps(input: &Path) -> Result<usize> {
    let (mut functions, mut irreducible, mut unresolved) = (0, 0, 0);
    for entry in Catalog::open(input)?.objects(Choice::default())? {
        for function in entry.open()?.object().functions() {
            let graph = function.span().graph()?;
            functions += 1;
            irreducible += usize::from(Loops::of(&graph).all().iter().any(|it| it.is_irreducible));
            for block in graph.unresolved_jumps() {
                unresolved += 1;
                println!("{entry}: the jump before {:#x} is unresolved", graph[block].end);
            }
        }
    }
    let input = input.display();
    println!(
        "{input}: {functions} functions, {irreducible} with an irreducible loop, {unresolved} unresolved jumps"
    );
    Ok(unresolved)
}
