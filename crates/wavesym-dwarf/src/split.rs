//! The way from a skeleton unit to its entries, in a `.dwo` or `.dwp` file.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use gimli::{DwoId, Reader, Section, SectionId};
use once_cell::race::OnceBox;

use crate::cache::{Lazy, Memo, Meter};
use crate::companion::File;
use crate::info::{Cache, Info, Unit};
use crate::read::Slice;
use crate::sections::Set;
use crate::{Companion, CompanionBytes, Error, FindCompanion};

/// The files that skeleton units have named. Many may name one, so each is opened once.
pub(crate) struct SplitFiles {
    find: FindCompanion,
    package: OnceBox<Option<Arc<SplitFile>>>,
    /// By the address of their bytes, which are kept so that no others get it.
    opened: Memo<(CompanionBytes, Option<Arc<SplitFile>>)>,
}

impl SplitFiles {
    pub(crate) fn new(find: FindCompanion) -> Self {
        Self { find, package: OnceBox::new(), opened: Memo::new(&[], 1) }
    }

    /// Unit `id`, from the package or else from the file that `skeleton` names.
    pub(crate) fn unit(
        &self,
        skeleton: &Unit,
        id: DwoId,
        meter: &Meter,
    ) -> Result<Option<SplitUnit>, Error> {
        let info = skeleton.info;
        let open = |name| (self.find)(name).into_iter().filter_map(|bytes| self.open(&bytes, info));
        let package = self.package.get_or_init(|| Box::new(open(Companion::Package).next()));
        let named = core::iter::once_with(|| skeleton.split_file(meter)).flatten().flat_map(open);
        let mut files = package.iter().cloned().chain(named);
        files.find_map(|file| SplitUnit::find(file, id, info, meter).transpose()).transpose()
    }

    fn open(&self, bytes: &CompanionBytes, info: Info) -> Option<Arc<SplitFile>> {
        let open = |_: &Meter| {
            let file = File::open(bytes.clone(), Set::Split, info.limits);
            info.budget.allow_for(file.as_ref().map_or(0, File::size));
            Ok((bytes.clone(), file.map(SplitFile::new)))
        };
        self.opened.get(Arc::as_ptr(bytes).addr(), info.budget, open).ok()?.1.clone()
    }
}

struct SplitFile {
    file: File,
    /// A package's row for each unit.
    rows: Option<ById<u32>>,
    /// The units of a `.dwo` file. After link-time optimization there can be thousands.
    all: Lazy<Arc<Share>>,
}

impl SplitFile {
    fn new(file: File) -> Arc<Self> {
        let index = file.section(SectionId::DebugCuIndex);
        let rows = (!index.is_empty()).then(|| ById::new(package_rows(index).unwrap_or_default()));
        Arc::new(Self { rows, all: Lazy::new(), file })
    }

    /// The sections of a `.dwo` file, or the share of a package that unit `id` has.
    fn dwarf<'s>(
        &'s self,
        id: DwoId,
        parent: &gimli::Dwarf<Slice<'s>>,
    ) -> Option<gimli::Dwarf<Slice<'s>>> {
        let Some(rows) = &self.rows else {
            let mut dwarf = self.file.dwarf();
            dwarf.make_dwo(parent);
            return Some(dwarf);
        };
        let load = |id| Ok::<_, gimli::Error>(self.file.section(id));
        let package = gimli::DwarfPackage::load(load, Slice::default()).ok()?;
        package.cu_sections(rows.get(id)?, parent).ok()
    }
}

/// The used slots of a package's hash table, which a file could fill so that each search is long.
fn package_rows(mut index: Slice) -> gimli::Result<Vec<(u64, u32)>> {
    index.skip(12)?;
    let slots = index.read_u32()? as usize;
    let (mut ids, mut rows) = (index.split(slots.saturating_mul(8))?, Vec::new());
    while !ids.is_empty() {
        let (id, row) = (ids.read_u64()?, index.read_u32()?);
        rows.extend((row > 0).then_some((id, row)));
    }
    Ok(rows)
}

/// Something for each of some units' ids.
struct ById<T>(Vec<(u64, T)>);

impl<T: Copy + Ord> ById<T> {
    fn new(mut all: Vec<(u64, T)>) -> Self {
        all.sort_unstable();
        Self(all)
    }

    fn get(&self, id: DwoId) -> Option<T> {
        let &(found, value) = self.0.get(self.0.partition_point(|each| each.0 < id.0))?;
        (found == id.0).then_some(value)
    }
}

/// Units that have their sections in common.
struct Share {
    cache: Cache,
    offsets: ById<usize>,
}

impl Share {
    fn read<'s>(
        dwarf: &gimli::Dwarf<Slice<'s>>,
        parent: Info<'_, 's>,
        meter: &Meter,
    ) -> Result<Arc<Self>, Error> {
        // A package's shares may overlap.
        meter.charge(dwarf.debug_info.reader().len() + dwarf.debug_abbrev.reader().len() / 64)?;
        let cache = Cache::new(dwarf);
        let info = Info { dwarf, cache: &cache, ..parent };
        let offsets = dwarf.units().map_while(Result::ok).map(|unit| unit.offset().0);
        let with_id = |offset| Some((info.unit(offset).ok()?.root.split_id?.0, offset));
        let offsets = ById::new(offsets.filter_map(with_id).collect());
        Ok(Arc::new(Self { cache, offsets }))
    }
}

/// Where the entries of a split unit are.
pub(crate) struct SplitUnit {
    file: Arc<SplitFile>,
    share: Arc<Share>,
    id: DwoId,
    pub(crate) offset: usize,
}

impl SplitUnit {
    /// Unit `id`, if `file` has it.
    fn find(
        file: Arc<SplitFile>,
        id: DwoId,
        parent: Info,
        meter: &Meter,
    ) -> Result<Option<Self>, Error> {
        let Some(dwarf) = file.dwarf(id, parent.dwarf) else { return Ok(None) };
        let read = |meter: &Meter| Share::read(&dwarf, parent, meter);
        let share = if file.rows.is_some() {
            read(meter)?
        } else {
            file.all.get(parent.budget, read)?.clone()
        };
        Ok(share.offsets.get(id).map(|offset| Self { file: file.clone(), share, id, offset }))
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.share.cache
    }

    pub(crate) fn dwarf<'s>(
        &'s self,
        parent: &gimli::Dwarf<Slice<'s>>,
    ) -> Option<gimli::Dwarf<Slice<'s>>> {
        self.file.dwarf(self.id, parent)
    }
}
