//! Answers from a saved recording, by run-time address or by `ID:OFFSET`.

use std::path::Path;

use anyhow::{Result, ensure};
use wavesym::catalog::Choice;
use wavesym::{Pc, Recording, Sample};

use super::{Args, answer_all};
use crate::console::Console;

pub(super) fn run(input: &Path, args: &Args, console: &mut Console) -> Result<()> {
    let Choice { arch, index } = args.selection.choice();
    ensure!(
        arch.is_none() && index.is_none() && args.load_address.is_none() && args.wave.is_none(),
        "{} is a recording, which knows its objects: leave out --arch, --object, --load-address and --wave",
        input.display()
    );
    let recording = Recording::open_with(input, &args.remap, &console.limits())?;
    answer_all(
        args,
        &args.pcs,
        console,
        |_| Ok(()),
        |query, answers| {
            let (pc, time) = match query.parse() {
                Ok(Sample { pc, time }) => (pc.normalized(), time.or(args.time)),
                Err(cause) => return answers.failure(query, None, cause),
            };
            match (recording.resolve(pc, time), pc) {
                (Ok(resolved), _) => {
                    if let Some(site) = resolved.gpu() {
                        answers.site(resolved.address().0, &site, Some(resolved.load()));
                    }
                }
                (Err(cause), Pc::Loaded(address)) => answers.failure(query, Some(address.0), cause),
                (Err(cause), Pc::InObject { .. }) => answers.failure(query, None, cause),
            }
        },
    )
}
