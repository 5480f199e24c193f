//! What a profile or a log says of a code object, and whether some bytes can be that object.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use twox_hash::XxHash64;
use wavesym::{ElfAddress, Module, Processor, Uri};

use super::Clue;

/// Everything that is known of a code object that is to be found. Any of it may be left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted {
    /// The file that mentions it. Saved objects are looked for beside that.
    pub(crate) mentioned_in: Option<PathBuf>,
    /// Its id in the process, which rocprofv3 puts in the name of a dump.
    pub(crate) id: Option<u64>,
    /// The name of its dump, if the profile gives it.
    pub(crate) dump: Option<String>,
    /// Its URI.
    pub(crate) uri: Option<String>,
    /// The size of its ELF image, if the URI has none.
    pub(crate) size: Option<u64>,
    /// The GPU that it was loaded on.
    pub(crate) processor: Option<Processor>,
    /// Functions that it has.
    pub(crate) landmarks: Vec<Landmark>,
    /// Instructions that it has.
    pub(crate) clues: Vec<Arc<Clue>>,
}

/// A function that an object is known to have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Landmark {
    /// Where it starts, if that is known.
    pub(crate) address: Option<ElfAddress>,
    /// Its mangled name.
    pub(crate) symbol: String,
}

impl Wanted {
    /// What to call the object in a message.
    pub(crate) fn name(&self) -> String {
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
    pub(crate) fn image_size(&self) -> Option<u64> {
        let in_uri = self.parsed_uri().and_then(|uri| match uri {
            Uri::File(file) => file.size,
            Uri::Memory(memory) => Some(memory.size),
        });
        in_uri.or(self.size)
    }

    /// A hash of what is known of the object's content. It is the same in every process that
    /// loaded the object, though ids and `memory://` URIs differ.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut landmarks: Vec<_> = self.landmarks.iter().collect();
        landmarks.sort_unstable();
        landmarks.dedup();
        let size = self.image_size();
        let name = (size.is_none() && landmarks.is_empty()).then(|| self.name());
        let mut hasher = XxHash64::default();
        (size, self.processor, landmarks, &self.clues, name).hash(&mut hasher);
        hasher.finish()
    }

    /// Whether code for this processor may have been loaded. Users make a GPU run the code of
    /// its near relatives, with `HSA_OVERRIDE_GFX_VERSION`; that is only believed if `loosely`.
    pub(super) fn accepts(&self, processor: Processor, loosely: bool) -> bool {
        let related = |device: Processor| device.version() == processor.version();
        let radeon = processor.version().is_some_and(|(major, _)| major >= 10);
        self.processor.is_none_or(|gpu| processor.runs_on(gpu) || loosely && radeon && related(gpu))
    }

    /// How `module` differs from what is wanted, if it does.
    pub(super) fn difference(&self, module: &Module, inferred: bool) -> Option<String> {
        let size = module.bytes().len() as u64;
        if let Some(wanted) = self.image_size().filter(|&wanted| wanted != size) {
            return Some(format!("it has {size} bytes, not {wanted}"));
        }
        // A copy that is named after a process's memory cannot have been rebuilt.
        let is_saved = !inferred && matches!(self.parsed_uri(), Some(Uri::Memory(_)));
        let mut clues = self.clues.iter().filter(|_| !is_saved);
        if let Some(difference) = clues.find_map(|clue| clue.difference(module)) {
            return Some(difference);
        }
        self.landmarks.iter().find_map(|Landmark { symbol, address }| {
            let Some(function) = module.object().function_named(symbol) else {
                return Some(format!("it has no function {symbol}"));
            };
            let (start, entry) = (function.address(), function.code_range().start);
            let wanted = address.filter(|&wanted| wanted != start && wanted != entry)?;
            Some(format!("{symbol} is at {entry}, not {wanted}"))
        })
    }
}
