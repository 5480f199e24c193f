//! LLVM's own decoder, through its C API: the reference for our text and for our speed.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_void};
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use memmap2::MmapMut;
use wavesym_isa::{Processor, WaveSize};

const LIBRARY: &str = "libLLVM-22.so";
/// The room for one answer: a size, then text with its NUL.
const ANSWER: usize = 640;
/// The size that stands for "no answer yet".
const PENDING: u8 = 0;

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
            let library = Library::new(LIBRARY).context("cannot load LLVM 22: is it installed?")?;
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
        let file = tempfile::tempfile_in("/dev/shm")?;
        file.set_len((ANSWER * encodings.len().max(1)) as u64)?;
        // SAFETY: the file has no name, and a child writes to it only while this thread waits.
        let mut shared = unsafe { MmapMut::map_mut(&file)? };
        let mut answers = Vec::with_capacity(encodings.len());
        while answers.len() < encodings.len() {
            let (pending, room) =
                (&encodings[answers.len()..], &mut shared[ANSWER * answers.len()..]);
            in_child(|| {
                for (code, room) in pending.iter().zip(room.chunks_mut(ANSWER)) {
                    room[0] = 1 + self.decode(code, &mut room[1..]) as u8;
                }
            })?;
            let given =
                room.chunks(ANSWER).take(pending.len()).take_while(|room| room[0] != PENDING);
            answers.extend(given.map(answer));
            if answers.len() < encodings.len() {
                answers.push(Answer::Unsure);
            }
        }
        Ok(answers)
    }
}

fn answer(room: &[u8]) -> Answer {
    let text =
        String::from_utf8_lossy(room[1..].split(|&byte| byte == 0).next().unwrap_or_default());
    match room[0] - 1 {
        0 => Answer::Invalid,
        _ if text.contains("/*") || text.contains("; ") => Answer::Unsure,
        size => Answer::Instruction(size.into(), text.trim().into()),
    }
}

/// Runs `work` in a copy of this process, and waits until that ends, however it does.
fn in_child(work: impl FnOnce()) -> Result<()> {
    // SAFETY: the child only calls LLVM's decoder, which takes no lock but the allocator's, and
    // the C library makes that one safe across a fork. It leaves without running any destructor.
    unsafe {
        let child = libc::fork();
        ensure!(child >= 0, std::io::Error::last_os_error());
        if child == 0 {
            libc::close(libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::alarm(60);
            work();
            libc::_exit(0);
        }
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    Ok(())
}
