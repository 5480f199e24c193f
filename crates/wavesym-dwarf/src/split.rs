//! Finds the entries of a skeleton unit, in a `.dwo` or `.dwp` file.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;

use gimli::{DwoId, Reader, Section, SectionId};
use once_cell::race::OnceBox;

use crate::budget::Meter;
use crate::cache::{Lazy, LazyMap};
use crate::companion::File;
use crate::info::{InfoCache, InfoSection, Unit};
use crate::read::Slice;
use crate::sections::SectionSet;
use crate::{Companion, CompanionBytes, Error, FindCompanion};

/// The files that skeleton units have named. Many may name one, so each is opened once.
pub(crate) struct SplitFiles {
    find: FindCompanion,
    package: OnceBox<Option<Arc<SplitFile>>>,
    /// The key is the address of a file's bytes. They are kept, so that no other file gets it.
    opened: LazyMap<(CompanionBytes, Option<Arc<SplitFile>>)>,
}

impl SplitFiles {
    pub(crate) fn new(find: FindCompanion) -> Self {
        Self { find, package: OnceBox::new(), opened: LazyMap::default() }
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

    fn open(&self, bytes: &CompanionBytes, info: InfoSection) -> Option<Arc<SplitFile>> {
        let open = |_: &Meter| {
            let file = File::open(bytes.clone(), SectionSet::Split, info.limits);
            info.budget.allow_for(file.as_ref().map_or(0, File::size));
            Ok((bytes.clone(), file.map(SplitFile::new)))
        };
        self.opened.get(Arc::as_ptr(bytes).addr() as u64, info.budget, open).ok()?.1.clone()
    }
}

struct SplitFile {
    file: File,
    /// A package's row for each unit.
    rows: Option<BTreeMap<u64, u32>>,
    /// The units of a `.dwo` file. After link-time optimization there can be thousands.
    all: Lazy<Arc<UnitGroup>>,
}

impl SplitFile {
    fn new(file: File) -> Arc<Self> {
        let index = file.section(SectionId::DebugCuIndex);
        let rows = (!index.is_empty()).then(|| package_rows(index).unwrap_or_default());
        Arc::new(Self { rows, all: Lazy::default(), file })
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
        package.cu_sections(*rows.get(&id.0)?, parent).ok()
    }
}

/// The used slots of a package's hash table. The table itself is not searched, since a file could
/// fill it so that each search is long.
fn package_rows(mut index: Slice) -> gimli::Result<BTreeMap<u64, u32>> {
    index.skip(12)?;
    let slots = index.read_u32()? as usize;
    let mut ids = index.split(slots.saturating_mul(8))?;
    let mut rows = BTreeMap::new();
    while !ids.is_empty() {
        let id = ids.read_u64()?;
        let row = index.read_u32()?;
        rows.extend((row > 0).then_some((id, row)));
    }
    Ok(rows)
}

/// Units that have their sections in common.
pub(crate) struct UnitGroup {
    pub(crate) cache: InfoCache,
    offsets: BTreeMap<u64, usize>,
}

impl UnitGroup {
    fn read<'s>(
        dwarf: &gimli::Dwarf<Slice<'s>>,
        parent: InfoSection<'_, 's>,
        meter: &Meter,
    ) -> Result<Arc<Self>, Error> {
        // The parts that a package gives its units may overlap, so each is paid for.
        meter.charge(dwarf.debug_info.reader().len() + dwarf.debug_abbrev.reader().len() / 64)?;
        let cache = InfoCache::default();
        let info = InfoSection { dwarf, cache: &cache, ..parent };
        let offsets = dwarf.units().map_while(Result::ok).map(|unit| unit.offset().0);
        let with_id = |offset| Some((info.unit(offset).ok()?.root.split_id?.0, offset));
        let offsets = offsets.filter_map(with_id).collect();
        Ok(Arc::new(Self { cache, offsets }))
    }
}

/// Where the entries of a split unit are.
pub(crate) struct SplitUnit {
    file: Arc<SplitFile>,
    pub(crate) group: Arc<UnitGroup>,
    id: DwoId,
    pub(crate) offset: usize,
}

impl SplitUnit {
    /// Unit `id`, if `file` has it.
    fn find(
        file: Arc<SplitFile>,
        id: DwoId,
        parent: InfoSection,
        meter: &Meter,
    ) -> Result<Option<Self>, Error> {
        let Some(dwarf) = file.dwarf(id, parent.dwarf) else { return Ok(None) };
        let read = |meter: &Meter| UnitGroup::read(&dwarf, parent, meter);
        let group = if file.rows.is_some() {
            read(meter)?
        } else {
            file.all.get(parent.budget, read)?.clone()
        };
        Ok(group.offsets.get(&id.0).copied().map(|offset| Self {
            file: file.clone(),
            group,
            id,
            offset,
        }))
    }

    pub(crate) fn dwarf<'s>(
        &'s self,
        parent: &gimli::Dwarf<Slice<'s>>,
    ) -> Option<gimli::Dwarf<Slice<'s>>> {
        self.file.dwarf(self.id, parent)
    }
}
