//! `disasm` on a saved recording: each load, at its run-time addresses.

use anyhow::{Result, ensure};
use wavesym::catalog::{Alternatives, Choice};
use wavesym::{Record, Recording};

use super::{Lister, Subject};
use crate::console::{Console, Status};
use crate::input;
use crate::output::Progress;

pub(super) fn list(lister: &mut Lister, console: &mut Console) -> Result<()> {
    let args = lister.args;
    let input = args.input.display();
    ensure!(
        args.load_address.is_none(),
        "{input} is a recording, which has load addresses: leave out --load-address"
    );
    let recording = Recording::open_with(&args.input, &args.remap, &console.limits())?;
    let Choice { arch, index } = args.selection.choice();
    let is_chosen = |record: &&Record| index.is_none_or(|id| record.load().id().0 == id as u64);
    let mut records: Vec<_> = recording.records().iter().filter(is_chosen).collect();
    records.sort_by_key(|record| record.load().base());

    let progress = Progress::beside_output("listing");
    let mut found_any = false;
    for (record, done) in records.iter().zip(0..) {
        progress.set(done, records.len() as u64);
        let module = match record.module() {
            Ok(module) if arch.is_some_and(|arch| module.object().target().fit(arch).is_none()) => {
                continue;
            }
            Ok(module) => input::with_wave_size(module, args.wave)?,
            Err(cause) => {
                console.error(Status::Failed, cause);
                found_any = true;
                continue;
            }
        };
        found_any = true;
        let (load, object) = (record.load(), module.object());
        let name = format!("object {} at {} ({})", load.id(), load.base(), record.uri());
        let index = usize::try_from(load.id().0).ok();
        let displacement = load.delta().cast_unsigned();
        lister.list(&Subject { object, name, index, displacement }, console)?;
    }
    ensure!(
        found_any || (arch, index) == (None, None),
        "{input} has no such object; in a recording, --object takes an id"
    );
    args.require_match(lister.matched, |pattern| {
        let modules = records.iter().flat_map(|record| record.module());
        let functions = modules.flat_map(|module| module.object().functions());
        Alternatives::among(functions.map(|function| function.symbol()), pattern)
    })
}
