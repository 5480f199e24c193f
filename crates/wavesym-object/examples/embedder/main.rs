//! Runs `monitor`, which needs neither std nor an operating system, on a code object in its own image.
//!
//! `cargo run -p wavesym-object --example embedder`

extern crate alloc;

mod monitor;

static CODE_OBJECT: &[u8] = include_bytes!("../../../../fixtures/objects/image-gfx942.co");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut monitor = monitor::Monitor::default();
    monitor.load(1, 0x7f00_0000_0000, 0x4211, CODE_OBJECT)?;
    let mut console = String::new();
    monitor.describe(0x7f00_0000_1b60, &mut console)?;
    print!("{console}");
    Ok(())
}
