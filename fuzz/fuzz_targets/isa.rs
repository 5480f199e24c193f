//! Any bytes, on any processor, decode and print without looking past the instruction's end.

#![no_main]

use wavesym_isa::{Access, Decoder, MAX_SIZE, Processor, TextBuffer, Value, WaveSize};

libfuzzer_sys::fuzz_target!(|input: (u8, bool, &[u8])| {
    let (machine, wave32, bytes) = input;
    let wave = WaveSize::from_lanes(if wave32 { 32 } else { 64 }).unwrap();
    let Ok(decoder) = Decoder::new(Processor::from_machine(machine), wave) else { return };
    let Ok(instruction) = decoder.decode(bytes) else { return };

    let size = instruction.size();
    assert!(size % 4 == 0 && (4..=MAX_SIZE.min(bytes.len())).contains(&size));
    let mut buffer = TextBuffer::new();
    let text = instruction.format(&mut buffer);
    assert!(text.starts_with(instruction.mnemonic()), "{text}");
    assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{text:?}");

    assert_eq!(decoder.decode(&bytes[..size]).unwrap().to_string(), text);
    // A few instructions start with a shorter one.
    assert!(decoder.decode(&bytes[..size - 1]).map_or(true, |shorter| shorter.size() < size));
    for operand in instruction.operands() {
        match operand.value {
            Value::Register(registers) => assert!(registers.count > 0 && registers.first < 256),
            Value::Symbol { text: own, .. } | Value::Mnemonic(own) => assert!(text.contains(own)),
            _ => assert_eq!(operand.access, Access::Read),
        }
    }
});
