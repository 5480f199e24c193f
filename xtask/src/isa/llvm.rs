//! LLVM's own decoder, through its C API: the reference for our text and for our speed.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use libc::{CLONE_VFORK, CLONE_VM, SIGABRT, SIGBUS, SIGCHLD, SIGILL, SIGSEGV, SIGTRAP};
use libloading::Library;
use wavesym_isa::{Processor, WaveSize};

use crate::tool::LLVM_RELEASE;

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

/// What LLVM makes of some bytes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    /// The size and the text.
    Instruction(usize, String),
    Invalid,
    /// It crashed, or flagged its own text with a comment. Any answer of ours is as good.
    Unsure,
}

/// LLVM's decoder for one processor and wave size. It lives until the process ends.
pub(crate) struct Disassembler {
    context: *mut c_void,
    decode: Decode,
}

impl Disassembler {
    pub(crate) fn new(processor: Processor, wave: WaveSize) -> Result<Self> {
        let name = processor.to_string().replace("gfx940", "gfx942").replace("gfx941", "gfx942");
        let features = CString::new(crate::reference::features(&name, wave == WaveSize::Wave64))?;
        static FIRST_USE: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _one_at_a_time = FIRST_USE.lock();
        // SAFETY: the functions have these types in llvm-c/Target.h and llvm-c/Disassembler.h, and
        // the library is never unloaded.
        unsafe {
            let library = Library::new(format!("libLLVM-{LLVM_RELEASE}.so"))
                .context("cannot load LLVM: is it installed?")?;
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
        let mut text = [0; 1024];
        let size = self.decode(code, &mut text);
        match CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy() {
            _ if size == 0 => Answer::Invalid,
            text if text.contains("/*") || text.contains("; ") => Answer::Unsure,
            text => Answer::Instruction(size, text.trim().into()),
        }
    }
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
