//! A trap monitor that uses only `core` and `alloc`. CI builds it into a library that cannot link std.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::error::Error;
use core::fmt::Write;

use wavesym_object::CodeObject;
use wavesym_ranges::{Load, ObjectId, RuntimeAddress, Translator};

/// Knows the loaded code objects, whose bytes it borrows.
#[derive(Default)]
pub(crate) struct Monitor<'a>(Translator<Rc<CodeObject<'a>>>);

impl<'a> Monitor<'a> {
    pub(crate) fn load(
        &mut self,
        id: u64,
        base: u64,
        size: u64,
        image: &'a [u8],
    ) -> Result<(), Box<dyn Error>> {
        let load = Load::new(ObjectId(id), RuntimeAddress(base), size)?;
        self.0.load(load, Rc::new(CodeObject::parse(image)?));
        Ok(())
    }

    /// Prints the instruction and the inline stack at `pc`.
    pub(crate) fn describe(&self, pc: u64, console: &mut impl Write) -> Result<(), Box<dyn Error>> {
        let place = self.0.translate(RuntimeAddress(pc))?;
        let site = place.object.payload.lookup(place.elf_address())?;
        writeln!(console, "{}: {}", place.address, site.instruction()?)?;
        for frame in site.frames()? {
            let (function, file) = (frame.function().unwrap_or("?"), frame.file().unwrap_or("?"));
            writeln!(console, "    {function} at {file}:{}", frame.line())?;
        }
        Ok(())
    }
}
