//! The answer for one PC, and the one loop that writes a batch of them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use wavesym::{CodeObject, Decoded, DwarfError, ElfAddress, Frame, Frames, Resolved, Site};

use crate::boundary::{
    Array, BatchFailures, Cause, Count, Failure, List, growable, guard, required, sized,
};
use crate::{wavesym_error, wavesym_instruction, wavesym_status, wavesym_str};

/// A function and a source location in it. The innermost frame has the instruction's location, and
/// each other frame has that of the call which was inlined.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_frame {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// The function's demangled name.
    pub function: wavesym_str,
    /// Its mangled name, or its plain name if it has no other.
    pub linkage_name: wavesym_str,
    /// The source file's path on the machine that compiled it.
    pub file: wavesym_str,
    /// The line, from 1; 0 where the compiler gave none.
    pub line: u32,
    /// The column, from 1; 0 where the compiler gave none.
    pub column: u32,
}

/// What lies at a PC. It borrows from the module, view or recording that was asked.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct wavesym_site {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// OK, or why there is no answer. With BAD_INPUT (damaged debug info) and BUFFER_TOO_SMALL only
    /// the frames are missing; after any other failure all fields are zero or empty.
    pub status: wavesym_status,
    /// How many frames it has. There are none without debug info.
    pub frame_count: u32,
    /// Its frames, innermost first, in the array that the call was given.
    pub frames: *const wavesym_frame,
    /// The load that it is in; 0 if a module was asked.
    pub object_id: u64,
    /// Its run-time address; its ELF address if a module was asked.
    pub address: u64,
    /// The address that its object's symbols and debug info use.
    pub elf_address: u64,
    /// The mangled name of the function that holds it. Padding and stripped code have none.
    pub symbol: wavesym_str,
    /// That function's demangled name.
    pub function: wavesym_str,
    /// How far into that function it lies.
    pub symbol_offset: u64,
    /// For wavesym_site_instruction and wavesym_site_context. It is NULL unless this is GPU code.
    pub gpu_code: *const c_void,
    /// Whether inlined calls may be missing, because a .dwo or .dwp file was not found. There is
    /// then one frame, with the innermost call's line and the outermost function's name.
    pub frames_incomplete: bool,
}

growable!(wavesym_frame, wavesym_site);

impl From<Frame<'_>> for wavesym_frame {
    #[inline]
    fn from(frame: Frame<'_>) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            function: frame.function().into(),
            linkage_name: frame.linkage_name().into(),
            file: frame.file().into(),
            line: frame.line(),
            column: frame.column(),
        }
    }
}

impl wavesym_site {
    /// # Safety
    ///
    /// `site` is NULL, or was written by a call on a handle that has not been freed.
    #[inline]
    unsafe fn in_gpu_code<'a>(site: *const Self) -> Result<Site<'a>, Failure> {
        // SAFETY: the caller's promise.
        let site = unsafe { sized(site) }?;
        let site = required!(site);
        // SAFETY: this was taken from a reference into that handle's modules, which never move.
        let object = unsafe { site.gpu_code.cast::<CodeObject<'a>>().as_ref() };
        let elsewhere = || Failure::new(wavesym_status::Unsupported, "the site is not in GPU code");
        Ok(object.ok_or_else(elsewhere)?.lookup(ElfAddress(site.elf_address))?)
    }
}

/// Fills in every field except the frames.
impl From<Site<'_>> for wavesym_site {
    #[inline(always)]
    fn from(found: Site<'_>) -> Self {
        Self {
            address: found.address().0,
            elf_address: found.address().0,
            symbol: found.function().map(|function| function.symbol()).into(),
            function: found.function().map(|function| function.name()).into(),
            symbol_offset: found.function_offset().unwrap_or(0),
            gpu_code: ptr::from_ref(found.object()).cast(),
            ..Self::default()
        }
    }
}

/// Fills in every field except the frames.
impl From<Resolved<'_>> for wavesym_site {
    #[inline(always)]
    fn from(found: Resolved<'_>) -> Self {
        Self {
            object_id: found.load().id().0,
            address: found.address().0,
            elf_address: found.elf_address().0,
            symbol: found.function().map(|function| function.symbol()).into(),
            function: found.function().map(|function| function.name()).into(),
            symbol_offset: found.function_offset().unwrap_or(0),
            gpu_code: found.gpu().map_or(ptr::null(), |site| ptr::from_ref(site.object()).cast()),
            ..Self::default()
        }
    }
}

/// The caller's arrays for a batch.
pub(crate) struct Answers<'a> {
    sites: Array<wavesym_site>,
    frames: List<'a, wavesym_frame>,
}

impl<'a> Answers<'a> {
    /// # Safety
    ///
    /// As for [`Array::new`] and [`List::new`].
    pub(crate) unsafe fn new(
        sites: *mut wavesym_site,
        count: usize,
        frames: *mut wavesym_frame,
        frame_capacity: usize,
        frame_count: Count<'a>,
    ) -> Result<Self, Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            let frames = List::new(frames, frame_capacity, frame_count)?;
            Ok(Self { sites: Array::new(sites, count)?, frames })
        }
    }

    pub(crate) fn fill<'f, F: Copy + Into<wavesym_site>>(
        self,
        answers: impl Iterator<Item = Result<F, impl Cause>>,
        frames_of: impl Fn(&F) -> Result<Frames<'f>, DwarfError>,
    ) -> Result<(), Failure> {
        let Self { mut sites, mut frames } = self;
        let wants_frames = frames.is_wanted();
        let mut failures = BatchFailures::default();
        for answer in answers {
            let found = match answer {
                Ok(found) => found,
                Err(cause) => {
                    sites
                        .push(wavesym_site { status: failures.note(&cause), ..Default::default() });
                    continue;
                }
            };
            let mut site: wavesym_site = found.into();
            match wants_frames.then(|| frames_of(&found)) {
                Some(Ok(stack)) => {
                    site.frames_incomplete = stack.is_incomplete();
                    if !stack.is_empty() {
                        match frames.extend(stack.map(Into::into)) {
                            Some((first, count)) => {
                                site.frames = first;
                                site.frame_count = count as u32;
                            }
                            None => site.status = wavesym_status::BufferTooSmall,
                        }
                    }
                }
                Some(Err(cause)) => site.status = failures.note(&cause),
                None => {}
            }
            sites.push(site);
        }
        frames.finish().and(failures.finish())
    }
}

/// Converts what was decoded at or around `site`.
#[inline]
fn instruction_at(site: &Site<'_>, decoded: &Decoded<'_>) -> wavesym_instruction {
    wavesym_instruction::new(decoded, site.object().target().processor, site.wave_size())
}

/// Decodes the instruction that holds a site, with its function's wave size. If the PC is inside
/// it, its address is lower than the site's elf_address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_site_instruction(
    site: *const wavesym_site,
    instruction: *mut wavesym_instruction,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for structs and handles.
        let (site, mut out) =
            unsafe { (wavesym_site::in_gpu_code(site)?, Array::new(instruction, 1)?) };
        out.push(instruction_at(&site, &site.containing_instruction()?));
        Ok(())
    })
}

/// Lists the instruction that holds a site, with up to `before` and `after` others of its function
/// around it. With SIZE_MAX for both, that is the whole function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_site_context(
    site: *const wavesym_site,
    before: usize,
    after: usize,
    instructions: *mut wavesym_instruction,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for lists, structs and handles.
        let (out, site) = unsafe {
            (List::new(instructions, capacity, count)?, wavesym_site::in_gpu_code(site)?)
        };
        out.fill(
            site.context(before, after)?.instructions().map(|each| instruction_at(&site, each)),
        )
    })
}
