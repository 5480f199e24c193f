//! Any bytes, on any processor, decode, print and give their effects without looking past the instruction's end.

#![no_main]

use std::hint::black_box;

use wavesym_fuzz::{or_explained, says_something};
use wavesym_isa::{
    Access, Decoder, Instruction, MAX_SIZE, Processor, RegisterId, Summary, TEXT_CAPACITY,
    TextBuffer, Value, VgprMsb, WaveSize,
};

/// One instruction can change how the next is printed.
const INSTRUCTIONS: usize = 2;

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &[u8])| {
    let (machine, lanes, mut bytes) = input;
    let processor = Processor::from_machine(machine);
    let wave = WaveSize::from_lanes(lanes.into()).unwrap_or(processor.default_wave_size());
    if bytes.is_empty() {
        describe(processor);
    }
    let Some(decoder) = or_explained(Decoder::new(processor, wave)) else { return };
    assert!(processor.wave_sizes().contains(&decoder.wave_size()));

    if let Ok(text) = str::from_utf8(bytes) {
        black_box(Summary::from_text(processor, text));
    }

    let mut msb = VgprMsb::default();
    for _ in 0..INSTRUCTIONS {
        let Some(instruction) = or_explained(decoder.decode(bytes)) else { return };
        check_effects(&instruction, processor, msb);
        let text = check(&instruction, &mut msb);
        let size = instruction.size();
        assert!(size % 4 == 0 && (4..=MAX_SIZE.min(bytes.len())).contains(&size));
        assert_eq!(decoder.decode(&bytes[..size]).unwrap().to_string(), text);
        // A few instructions start with a shorter one.
        assert!(decoder.decode(&bytes[..size - 1]).map_or(true, |shorter| shorter.size() < size));
        bytes = &bytes[size..];
    }
});

fn describe(processor: Processor) {
    says_something(format_args!("{processor:?}"));
    let Some(name) = processor.name() else { return };
    assert_eq!(Processor::from_name(name), Some(processor));
    assert!(processor.runs_on(processor) && Processor::all().any(|known| known == processor));
    let others =
        Processor::all().filter(|&device| device != processor && processor.runs_on(device));
    assert!(processor.is_generic() || others.count() == 0);
}

/// Holds an instruction's text against its parts, and gives the text.
fn check(instruction: &Instruction, msb: &mut VgprMsb) -> String {
    let (mut buffer, mut listed) = (TextBuffer::new(), [0; TEXT_CAPACITY]);
    let text = instruction.format(&mut buffer);
    assert!(text.starts_with(instruction.mnemonic()), "{text}");
    assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{text:?}");
    let length = instruction.write_in_listing(msb, &mut listed);
    assert!(length >= text.len() && listed.starts_with(instruction.mnemonic().as_bytes()));

    says_something(instruction.class().name());
    assert!(instruction.branch_target(0x100).is_none_or(|target| target % 4 == 0));
    for operand in instruction.operands() {
        match operand.value {
            Value::Register(registers) => assert!(registers.count > 0 && registers.first < 256),
            Value::Symbol { text: own, .. } | Value::Mnemonic(own) => assert!(text.contains(own)),
            _ => assert_eq!(operand.access, Access::Read),
        }
    }
    text.into()
}

/// Holds an instruction's effects against each other, and against its text.
fn check_effects(instruction: &Instruction, processor: Processor, msb: VgprMsb) {
    let (summary, text) = (instruction.summary(), instruction.to_string());
    // The name of this hint hides the bit that asks for a result.
    if !text.contains("TH_ATOMIC_CASCADE") {
        assert_eq!(Summary::from_text(processor, &text), Some(summary), "{text}");
    }
    assert_eq!(summary.event.is_none(), summary.raises.is_empty(), "{text}");
    for wait in summary.waits.iter() {
        assert!(wait.count < wait.counter.capacity(processor), "{text}");
    }

    // Only gfx125x and later have the bits, so elsewhere they just choose the general way to read.
    if processor.version() < Some((12, 5)) {
        assert!(
            instruction.registers(msb).eq(instruction.registers(VgprMsb::from_bits(1))),
            "{text}"
        );
    }
    let (reads, writes) = (instruction.reads(msb), instruction.writes(msb));
    for used in instruction.registers(msb) {
        for register in used.range.iter() {
            assert_eq!(RegisterId::new(register.file(), register.number()), Some(register));
            assert!(reads.contains(register) || writes.contains(register), "{text}");
        }
    }
    if let Some(access) = instruction.memory(msb) {
        let parts =
            [access.descriptor, access.base, access.index, access.address, access.scalar_offset];
        let mut registers = parts.into_iter().flatten().flat_map(|part| part.iter());
        assert!(registers.all(|register| reads.contains(register)), "{text}");
    }
    assert!(instruction.hazards().wait_states > 0);
}
