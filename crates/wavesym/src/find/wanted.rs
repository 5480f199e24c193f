//! What a profile or a log says of a code object, and whether some bytes can be that object.

use std::path::PathBuf;

use super::Checksum;
use crate::{ElfAddress, Module, Processor, Uri};

/// Everything that is known of a code object that is to be found. Any of it may be left out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wanted {
    /// The file that mentions it. Dumps are looked for beside that file.
    pub mentioned_in: Option<PathBuf>,
    /// Its id in the process, which rocprofv3 puts in the name of a dump.
    pub id: Option<u64>,
    /// The name of its dump, if the profile gives it.
    pub dump: Option<String>,
    /// Its URI.
    pub uri: Option<String>,
    /// The size of its ELF image, if the URI has none.
    pub size: Option<u64>,
    /// The GPU that it was loaded on.
    pub processor: Option<Processor>,
    /// Functions that it has.
    pub known_functions: Vec<KnownFunction>,
    /// Where some more of its functions start. These only narrow down a search by content.
    pub function_starts: Vec<ElfAddress>,
}

/// A function that an object is known to have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KnownFunction {
    /// Where it starts, if that is known.
    pub address: Option<ElfAddress>,
    /// Its mangled name.
    pub symbol: String,
}

impl Wanted {
    /// What to call the object in a message.
    pub fn name(&self) -> String {
        match (&self.uri, self.id) {
            (Some(uri), _) => uri.clone(),
            (None, Some(id)) => format!("code object {id}"),
            (None, None) => "a code object".into(),
        }
    }

    pub(super) fn parsed_uri(&self) -> Option<Uri<'_>> {
        Uri::parse(self.uri.as_ref()?.as_bytes()).ok()
    }

    /// The size of the ELF image, from wherever it is known.
    pub fn image_size(&self) -> Option<u64> {
        let in_uri = self.parsed_uri().and_then(|uri| match uri {
            Uri::File(file) => file.size,
            Uri::Memory(memory) => Some(memory.size),
        });
        in_uri.or(self.size)
    }

    /// A hash of what is known of the object's content. It is the same in every process that
    /// loaded the object, though ids and `memory://` URIs differ.
    pub fn fingerprint(&self) -> Checksum {
        let mut known_functions: Vec<_> = self.known_functions.iter().collect();
        known_functions.sort_unstable();
        known_functions.dedup();
        let size = self.image_size();
        let name = (size.is_none() && known_functions.is_empty()).then(|| self.name());
        let mut text = format!("{:?}", (size, self.processor, name, &self.function_starts));
        text.extend(known_functions.iter().map(|it| format!("\0{:?} {}", it.address, it.symbol)));
        Checksum::of(text.as_bytes())
    }

    /// Whether enough is known of the object to pick it out by its content.
    pub(super) fn is_recognisable(&self) -> bool {
        self.image_size().is_some()
            || !self.known_functions.is_empty()
            || !self.function_starts.is_empty()
    }

    /// Whether `module` has the size and all the functions that are known.
    pub(super) fn fits(&self, module: &Module) -> bool {
        let start_at = |address| module.object().function_at(address).map(|it| it.address());
        self.function_starts.iter().all(|&address| start_at(address) == Some(address))
            && self.difference(module).is_none()
    }

    /// Whether code for this processor may have been loaded. Users make a GPU run the code of
    /// its near relatives, with `HSA_OVERRIDE_GFX_VERSION`; that is only believed if `loosely`.
    pub(super) fn accepts(&self, processor: Processor, loosely: bool) -> bool {
        let related = |device: Processor| device.version() == processor.version();
        let radeon = processor.version().is_some_and(|(major, _)| major >= 10);
        self.processor.is_none_or(|gpu| processor.runs_on(gpu) || loosely && radeon && related(gpu))
    }

    /// How `module` differs from what is wanted, if it does.
    pub(super) fn difference(&self, module: &Module) -> Option<String> {
        let size = module.bytes().len() as u64;
        if let Some(wanted) = self.image_size().filter(|&wanted| wanted != size) {
            return Some(format!("it has {size} bytes, not {wanted}"));
        }
        self.known_functions.iter().find_map(|KnownFunction { symbol, address }| {
            let Some(function) = module.object().function_named(symbol) else {
                return Some(format!("it has no function {symbol}"));
            };
            let entry = function.code_range().start;
            let wanted =
                address.filter(|&wanted| wanted != function.address() && wanted != entry)?;
            Some(format!("{symbol} is at {entry}, not {wanted}"))
        })
    }
}
