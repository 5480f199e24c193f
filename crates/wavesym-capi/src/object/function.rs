//! Functions, their names and their code.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use wavesym::{ElfAddress, Function, Symbol, demangle};

use crate::boundary::{
    Array, Buffer, Failure, Growable, List, c_bytes, c_text, growable, guard, required,
};
use crate::{wavesym_error, wavesym_instruction, wavesym_module, wavesym_status, wavesym_str};

/// A kernel, a device function or a host function.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wavesym_function {
    /// Set by WAVESYM_INIT.
    pub struct_size: usize,
    /// Its mangled name.
    pub symbol: wavesym_str,
    /// Its demangled name.
    pub name: wavesym_str,
    /// Where it starts: an ELF address from a module, and a run-time address from a view.
    pub address: u64,
    /// Its size in bytes. If its symbol has none, it runs to the next function.
    pub size: u64,
}

growable!(wavesym_function);

impl wavesym_function {
    fn new(symbol: &str, name: &str, address: u64, size: u64) -> Self {
        Self { symbol: symbol.into(), name: name.into(), address, size, ..Self::init() }
    }
}

impl From<Function<'_>> for wavesym_function {
    fn from(function: Function<'_>) -> Self {
        Self::new(function.symbol(), function.name(), function.address().0, function.size())
    }
}

impl From<Symbol<'_>> for wavesym_function {
    fn from(symbol: Symbol<'_>) -> Self {
        Self::new(symbol.symbol(), symbol.name(), symbol.address().0, symbol.size())
    }
}

/// Lists a module's kernels and device functions, by address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_functions(
    module: Option<&wavesym_module>,
    functions: *mut wavesym_function,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        let out = unsafe { List::new(functions, capacity, count) }?;
        out.fill(required!(module).0.object().functions())
    })
}

/// Finds the function with this mangled name, given with or without ".kd".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_find_function(
    module: Option<&wavesym_module>,
    symbol: *const c_char,
    function: *mut wavesym_function,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rules for strings and structs.
        let (symbol, mut out) = unsafe { (c_text(symbol)?, Array::new(function, 1)?) };
        let symbol = required!(symbol);
        let missing = || Failure::not_found(format!("no function has the mangled name {symbol}"));
        out.push(required!(module).0.object().function_named(symbol).ok_or_else(missing)?.into());
        Ok(())
    })
}

/// Lists the instructions of the function that holds an ELF address. There is at most one for
/// every 4 of its bytes, rounded up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_module_disassemble(
    module: Option<&wavesym_module>,
    address: u64,
    instructions: *mut wavesym_instruction,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut wavesym_error>,
) -> wavesym_status {
    guard(error, || {
        // SAFETY: the rule for lists.
        let out = unsafe { List::new(instructions, capacity, count) }?;
        let object = required!(module).0.object();
        let missing = || Failure::not_found(format!("no function holds {address:#x}"));
        let function = object.function_at(ElfAddress(address)).ok_or_else(missing)?;
        let processor = object.target().processor;
        let wave_size = function.wave_size();
        let decoded = function.instructions()?;
        out.fill(decoded.map(|each| wavesym_instruction::new(&each, processor, wave_size)))
    })
}

/// A C++ or Rust symbol's name for people. Any other name stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesym_demangle(
    symbol: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the rules for strings and text.
    let (symbol, buffer) = unsafe { (c_bytes(symbol), Buffer::new(buffer, capacity)) };
    buffer.fill(|| Some(demangle(&String::from_utf8_lossy(symbol?)).into_owned()))
}
