//! LLVM's own decoder, through its C API: the reference for our text and for our speed.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use libc::{CLONE_VFORK, CLONE_VM, SIGABRT, SIGBUS, SIGCHLD, SIGILL, SIGSEGV, SIGTRAP};
use libloading::Library;
use wavesym_isa::{Processor, WaveSize};

use super::misprints;
use crate::tool::{LLVM_RELEASE, library_23};

/// A child's stack, in units of 16 bytes.
const STACK: usize = 1 << 16;

type Create = unsafe extern "C" fn(
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    data: *const c_void,
    tag: i32,
    on_operand: *const c_void,
    on_symbol: *const c_void,
) -> *mut c_void;
type Decode = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut u8, usize) -> usize;

/// An instruction's size and text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Printed {
    pub(crate) size: usize,
    pub(crate) text: String,
}

impl Printed {
    pub(crate) fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

/// What LLVM makes of some bytes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    /// The instruction with LLVM's misprints corrected, and whether there were any.
    Instruction {
        printed: Printed,
        is_corrected: bool,
    },
    Invalid,
    /// It crashed, or flagged its own text with a comment. Any answer of ours is as good.
    Unsure,
}

impl Answer {
    pub(crate) fn printed(&self) -> Option<&Printed> {
        if let Self::Instruction { printed, .. } = self { Some(printed) } else { None }
    }
}

/// LLVM's decoder for one processor and wave size. It lives until the process ends.
pub(crate) struct Disassembler {
    context: *mut c_void,
    decode: Decode,
}

impl Disassembler {
    /// The decoder of the release that the instruction tables come from.
    pub(crate) fn new(processor: Processor, wave: WaveSize) -> Result<Self> {
        Self::load(&library_23()?, processor, wave)
    }

    /// The decoder of the older release that llvm-objdump and the other tools come from.
    pub(crate) fn of_tools(processor: Processor, wave: WaveSize) -> Result<Self> {
        Self::load(format!("libLLVM-{LLVM_RELEASE}.so").as_ref(), processor, wave)
    }

    fn load(library: &Path, processor: Processor, wave: WaveSize) -> Result<Self> {
        let name = processor.to_string().replace("gfx940", "gfx942").replace("gfx941", "gfx942");
        let features = CString::new(features(processor, wave))?;
        static FIRST_USE: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _one_at_a_time = FIRST_USE.lock();
        // SAFETY: the functions have these types in llvm-c/Target.h and llvm-c/Disassembler.h, and
        // the library is never unloaded.
        unsafe {
            let library = Library::new(library)
                .with_context(|| format!("cannot load {}: is it installed?", library.display()))?;
            let library = Box::leak(Box::new(library));
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                let name = format!("LLVMInitializeAMDGPU{part}");
                library.get::<unsafe extern "C" fn()>(name.as_bytes())?();
            }
            let create = library.get::<Create>(b"LLVMCreateDisasmCPUFeatures")?;
            let (triple, name) = (c"amdgcn-amd-amdhsa".as_ptr(), CString::new(name)?);
            let context =
                create(triple, name.as_ptr(), features.as_ptr(), null(), 0, null(), null());
            ensure!(!context.is_null(), "LLVM cannot decode for {processor}");
            Ok(Self { context, decode: *library.get(b"LLVMDisasmInstruction")? })
        }
    }

    /// Prints the instruction at the start of `code` into `text`, and gives its size, or 0.
    /// Only for real code: LLVM crashes on some bytes.
    pub(crate) fn decode(&self, code: &[u8], text: &mut [u8]) -> usize {
        // SAFETY: the context is alive, and each pointer comes with its slice's length.
        unsafe {
            (self.decode)(
                self.context,
                code.as_ptr(),
                code.len() as u64,
                0,
                text.as_mut_ptr(),
                text.len(),
            )
        }
    }

    /// The instruction at the start of `code`, just as LLVM prints it. LLVM crashes on some bytes.
    pub(super) fn print(&self, code: &[u8]) -> Option<Printed> {
        let mut buffer = [0; 1024];
        let size = self.decode(code, &mut buffer);
        let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy();
        (size > 0).then(|| Printed { size, text: text.trim().into() })
    }

    /// The instruction at the start of `code`, with LLVM's misprints corrected. Only for real code.
    pub(crate) fn print_corrected(&self, code: &[u8]) -> Option<Printed> {
        misprints::correct(self, code, self.print(code))
    }

    /// Decodes each encoding in a child process, and starts another after each crash.
    pub(crate) fn decode_all(&self, encodings: &[Vec<u8>]) -> Result<Vec<Answer>> {
        let (mut answers, mut stack) = (Vec::with_capacity(encodings.len()), vec![0; STACK]);
        while answers.len() < encodings.len() {
            let pending = &encodings[answers.len()..];
            in_child(&mut stack, &mut || {
                pending.iter().for_each(|code| answers.push(self.answer(code)))
            })?;
            if answers.len() < encodings.len() {
                answers.push(Answer::Unsure);
            }
        }
        Ok(answers)
    }

    fn answer(&self, code: &[u8]) -> Answer {
        if self.has_reserved_sdwa_select(code) {
            return Answer::Unsure;
        }
        let original = self.print(code);
        match misprints::correct(self, code, original.clone()) {
            None => Answer::Invalid,
            Some(Printed { text, .. }) if text.contains("/*") || text.contains("; ") => {
                Answer::Unsure
            }
            Some(printed) => {
                Answer::Instruction { is_corrected: original.as_ref() != Some(&printed), printed }
            }
        }
    }

    /// Whether `code` selects the reserved part 7 of a register. LLVM's printer then jumps past the
    /// end of a table, and may overwrite the memory that it shares with us before it crashes.
    fn has_reserved_sdwa_select(&self, code: &[u8]) -> bool {
        const SDWA: u8 = 0xf9;
        const SELECTS: [(usize, &str); 3] =
            [(5, " dst_sel:"), (6, " src0_sel:"), (7, " src1_sel:")];
        let is_32_bit_vector_encoding = code.get(3).is_some_and(|top| top & 0x80 == 0);
        if code.len() < 8 || code[0] != SDWA || !is_32_bit_vector_encoding {
            return false;
        }
        // The text for a harmless choice tells which of the fields this instruction has.
        let reserved = Vec::from_iter(SELECTS.iter().filter(|(byte, _)| code[*byte] & 7 == 7));
        let mut harmless = code.to_vec();
        for (byte, _) in &reserved {
            harmless[*byte] &= !1;
        }
        let shows_one = |Printed { text, .. }| reserved.iter().any(|(_, name)| text.contains(name));
        !reserved.is_empty() && self.print(&harmless).is_some_and(shows_one)
    }
}

/// The features that make LLVM decode for this processor as the hardware does.
fn features(processor: Processor, wave: WaveSize) -> String {
    let has_halves = processor.version().is_some_and(|(major, _)| major >= 11);
    let choices = [(has_halves, "+real-true16"), (wave == WaveSize::Wave64, "+wavefrontsize64")];
    let chosen: Vec<_> = choices.iter().filter(|(on, _)| *on).map(|(_, name)| *name).collect();
    chosen.join(",")
}

/// Runs `work` in a process that shares our memory, and waits until that ends, however it does.
///
/// One edge case in a hundred crashes LLVM, and a fork for each would take most of the run. The
/// crashes are reads through bad pointers, and the decoder keeps nothing from call to call.
fn in_child(stack: &mut [u128], mut work: &mut dyn FnMut()) -> Result<()> {
    extern "C" fn leave(_signal: i32) {
        // SAFETY: `_exit` may be called anywhere, and touches no shared memory.
        unsafe { libc::_exit(1) }
    }
    extern "C" fn start(work: *mut c_void) -> i32 {
        // SAFETY: the child has its own signal handlers, and `work` is the closure below, whose
        // thread sleeps until the child has ended.
        unsafe {
            for signal in [SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT] {
                libc::signal(signal, leave as *const () as libc::sighandler_t);
            }
            (*work.cast::<&mut dyn FnMut()>())();
        }
        0
    }
    // SAFETY: the stack is the child's alone, and outlives it.
    unsafe {
        let (top, flags) = (stack.as_mut_ptr_range().end.cast(), CLONE_VM | CLONE_VFORK | SIGCHLD);
        let child = libc::clone(start, top, flags, (&raw mut work).cast());
        ensure!(child >= 0, std::io::Error::last_os_error());
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    Ok(())
}
