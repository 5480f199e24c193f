//! `wavesym diff`: what changed in the kernels between two builds.

mod loops;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use wavesym::catalog::{Alternatives, Choice};
use wavesym::explain::Explanation;
use wavesym::kernels::{CodeDiff, Diff, Options, Pair, Side, Verdict};
use wavesym::{NamePattern, Target};

use super::kernels;
use crate::arguments::LaunchOptions;
use crate::console::{Console, Status};
use crate::input;
use crate::output::{JsonLines, Names, Progress, Row, Shown, Style, Text};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The earlier build: a file or folder that holds GPU code, or a code object URI
    old: PathBuf,
    /// The later build
    new: PathBuf,
    /// Only the code that this GPU would run, such as gfx942 or gfx90a:xnack-
    #[arg(long, value_name = "TARGET")]
    arch: Option<Target>,
    /// Only the code object with this index in `wavesym ls`, or one index for each build
    #[arg(long, value_name = "N[,M]", value_parser = indices)]
    object: Option<[usize; 2]>,
    /// Only the kernels whose mangled or demangled name matches
    #[arg(long, short, value_name = "REGEX")]
    kernel: Option<NamePattern>,
    /// Choose the new build's kernels by this instead, to compare two of different names
    #[arg(long, value_name = "REGEX", requires = "kernel")]
    new_kernel: Option<NamePattern>,
    #[command(flatten)]
    launch: LaunchOptions,
    /// List every change on every target, and not just a screenful
    #[arg(long, short)]
    all: bool,
    /// Compare the instructions too, whatever their addresses and padding
    #[arg(long, short)]
    instructions: bool,
    /// How to show names
    #[arg(long, value_enum, default_value_t)]
    names: Names,
}

fn indices(text: &str) -> Result<[usize; 2]> {
    let (old, new) = text.split_once(',').unwrap_or((text, text));
    Ok([old.trim().parse()?, new.trim().parse()?])
}

pub(super) fn run(args: &Args, console: &mut Console) -> Result<()> {
    let catalogs =
        [input::read(&args.old, console, |_| ())?, input::read(&args.new, console, |_| ())?];
    let choice =
        |side: usize| Choice { arch: args.arch, index: args.object.map(|both| both[side]) };
    let entries = [catalogs[0].objects(choice(0))?, catalogs[1].objects(choice(1))?];
    let patterns = [args.kernel.as_ref(), args.new_kernel.as_ref().or(args.kernel.as_ref())];
    let [old, new] = [0, 1].map(|side| {
        let mut options = Options::default();
        options.pattern = patterns[side];
        options.launch = args.launch.launch();
        kernels::read(&entries[side], options, console)
    });
    // Status 1 is for a regression. GPU code that cannot be read may hide one, or may not.
    for (catalog, other) in catalogs.iter().zip(catalogs.iter().rev()) {
        let problems = catalog.problems().iter().zip(catalog.problems_that_hide_code(other));
        let (hiding, unrelated): (Vec<_>, Vec<_>) = problems.partition(|&(_, hides)| hides);
        input::report(hiding.iter().map(|(problem, _)| *problem), Status::Unusable, console);
        input::report(catalog.files_that_lost_code(other).iter(), Status::Unusable, console);
        if let [(first, _), rest @ ..] = &unrelated[..] {
            let more =
                if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
            console.warn(format_args!(
                "passed over, as neither build has GPU code there: {first}{more}"
            ));
        }
    }
    for problem in old.problems.iter().chain(&new.problems) {
        console.error(Status::Unusable, problem);
    }
    if let (Some(pattern), [], []) = (patterns[0], &old.kernels[..], &new.kernels[..]) {
        let instead =
            Alternatives::to_pattern(&catalogs, pattern, |f| f.is_kernel(), console.threads());
        bail!("no kernel's name in either build matches '{pattern}'{instead}");
    }

    // With one kernel on each side, there is no doubt of what is to be compared.
    let (mut diff, single) = match (&old.kernels[..], &new.kernels[..]) {
        ([old], [new]) => (Diff::between(old, new), Some([old, new])),
        (old, new) => (Diff::new(old, new), None),
    };
    let modules = single.map(|both| both.map(|kernel| kernel.entry.open()));
    let explained = single.zip(modules.as_ref()).and_then(|([old, new], modules)| {
        let [Ok(old_module), Ok(new_module)] = modules else { return None };
        Some([old.explain(old_module).ok()?, new.explain(new_module).ok()?])
    });
    if diff.has_regression() {
        console.raise(Status::Failed);
    }
    if args.instructions {
        print_code(&mut diff, explained.as_ref(), console)?;
    }
    if console.json() {
        // Those whose code was compared have been printed with it.
        let rest =
            diff.pairs().filter(|p| p.verdict() != Verdict::Same && p.code_differs().is_none());
        console
            .rows(&Vec::from_iter(rest), |row, pair| _ = pair_row(row, pair, explained.as_ref()))?;
    } else {
        if let Some(explained) = &explained {
            loops::print(explained, args.all, console)?;
        }
        summary::print(&diff, args, console)?;
    }
    ensure!(
        diff.has_common_kernel(),
        "nothing was compared: no kernel has the same name and target in {} and {}; \
         `wavesym kernels` lists those of each",
        args.old.display(),
        args.new.display()
    );
    Ok(())
}

fn print_code(
    diff: &mut Diff,
    explained: Option<&[Explanation; 2]>,
    console: &mut Console,
) -> Result<()> {
    let progress = Progress::beside_output("comparing");
    let (mut done, total) = (0, diff.pairs().count() as u64);
    Ok(diff.compare_code(console.threads(), |pair, code| {
        done += 1;
        progress.set(done, total);
        match code {
            Err(error) => console.error(Status::Unusable, error),
            Ok(_) if pair.verdict() == Verdict::Same => {}
            Ok(code) if console.json() => {
                _ = console.row(|row| hunks_row(pair_row(row, pair, explained), &code))
            }
            Ok(code) => print_hunks(console, pair, &code),
        }
        console.spill()
    })?)
}

fn print_hunks(text: &mut Text, pair: &Pair, code: &CodeDiff) {
    let (kernel, mut heading) = (pair.either(), true);
    for hunk in &code.hunks {
        if std::mem::take(&mut heading) {
            text.styled(Style::Function, kernel.name()).line(format_args!(" on {}", kernel.target));
        } else {
            text.styled(Style::Faint, "   ...").push("\n");
        }
        for line in hunk {
            let (sign, style) = match line.side {
                Side::Both => (" ", Style::Plain),
                Side::Old => ("-", Style::Error),
                Side::New => ("+", Style::Good),
            };
            text.style(style).push(sign).push(" ").hex_digits(line.offset, 5);
            text.push(if line.text.ends_with(':') { "  " } else { "    " }).name(&line.text);
            text.style(Style::Plain).push("\n");
        }
    }
    text.push(if heading { "" } else { "\n" });
}

fn pair_row<'r, 't>(
    row: &'r mut Row<'t>,
    pair: &Pair,
    explained: Option<&[Explanation; 2]>,
) -> &'r mut Row<'t> {
    let kernel = pair.either();
    row.field("symbol", kernel.symbol()).field("name", kernel.name());
    row.field("target", Shown(kernel.target)).field("verdict", pair.verdict().name());
    for (side, (key, kernel)) in
        [("old", pair.before()), ("new", pair.after())].into_iter().enumerate()
    {
        let Some(kernel) = kernel else {
            row.null(key);
            continue;
        };
        row.object(key, |row| {
            row.kernel(kernel);
            if let Some(explained) = explained {
                row.field("symbol", kernel.symbol()).loops(&explained[side].loops);
            }
        });
    }
    row
}

fn hunks_row(row: &mut Row, code: &CodeDiff) {
    row.objects("hunks", &code.hunks, |row, hunk| {
        row.objects("lines", hunk, |row, line| {
            let side = match line.side {
                Side::Both => "both",
                Side::Old => "old",
                Side::New => "new",
            };
            row.field("side", side).field("offset", line.offset).field("text", &line.text);
        });
    });
}
