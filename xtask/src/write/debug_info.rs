//! DWARF 4 for code of a regular shape, with a line row for each word.

use super::elf::{Section, fields, section, set};
use super::object::{Object, TEXT};

#[rustfmt::skip]
const ABBREVIATIONS: &[u8] = &[
    // A unit: name, line program, low address and size.
    1, 0x11, 1, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0,
    // A function that is only inlined: name.
    2, 0x2e, 0, 0x03, 0x08, 0, 0,
    // A function: name, low address and size.
    3, 0x2e, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x06, 0, 0,
    // An inlined call: origin, low address, size, file and line.
    4, 0x1d, 1, 0x31, 0x13, 0x11, 0x01, 0x12, 0x06, 0x58, 0x0b, 0x59, 0x06, 0, 0,
    0,
];
/// A line program's header, from the length of an instruction to the list of folders.
const LINE_HEADER: &[u8] = &[4, 1, 1, 0, 2, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0];
/// With that header, the opcode for a row that is a word and a line further on.
const NEXT_ROW: u8 = 13 + 2 + 1;

/// Units of functions, each of which is a run of calls of four words.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) units: usize,
    pub(crate) functions_a_unit: usize,
    pub(crate) calls_a_function: usize,
    /// How many calls are inlined into one another at each.
    pub(crate) depth: usize,
}

impl Shape {
    /// One function with one call.
    pub(crate) const LEAST: Self =
        Self { units: 1, functions_a_unit: 1, calls_a_function: 1, depth: 1 };

    /// Code of this shape, with its symbols and debug info.
    pub(crate) fn object(self) -> Object {
        let (mut info, mut lines) = (Vec::new(), Vec::new());
        (0..self.units).for_each(|unit| self.write_unit(unit, &mut info, &mut lines));
        let contents =
            [(".debug_abbrev", ABBREVIATIONS), (".debug_info", &info), (".debug_line", &lines)];
        let sections: Vec<Section> = contents.map(|(name, bytes)| section(name, 1, bytes)).into();
        let (count, length) = (self.units * self.functions_a_unit, 4 * self.calls_a_function);
        Object { sections, ..Object::of(count, length, |n| format!("f{n}")) }
    }

    fn write_unit(self, unit: usize, info: &mut Vec<u8>, lines: &mut Vec<u8>) {
        let (size, first) = (16 * self.calls_a_function as u64, unit * self.functions_a_unit);
        let address = |function: usize| TEXT as u64 + function as u64 * size;
        let (info_start, lines_start, file) = (info.len(), lines.len(), format!("u{unit}.hip\0"));

        let header = [LINE_HEADER, file.as_bytes(), &[0; 4]].concat();
        lines.extend(fields(&[(0, 4), (4, 2), (header.len() as u64, 4)]).iter().chain(&header));
        info.extend(
            fields(&[(0, 4), (4, 2), (0, 4), (8, 1), (1, 1)]).iter().chain(file.as_bytes()),
        );
        let whole = size * self.functions_a_unit as u64;
        info.extend(fields(&[(lines_start as u64, 4), (address(first), 8), (whole, 4)]));
        let origin = (info.len() - info_start) as u64;
        info.extend(b"\x02inlined\0");

        for function in first..first + self.functions_a_unit {
            let start = address(function);
            lines.extend(fields(&[(0x02_0900, 3), (start, 8), (1, 1)]));
            lines.resize(lines.len() + 4 * self.calls_a_function - 1, NEXT_ROW);
            lines.extend([2, 1, 0, 1, 1]);

            info.extend(
                format!("\x03f{function}\0").bytes().chain(fields(&[(start, 8), (size, 4)])),
            );
            for call in 0..self.calls_a_function as u64 {
                let entry =
                    [(4, 1), (origin, 4), (start + 16 * call, 8), (16, 4), (1, 1), (1 + call, 4)];
                info.extend(fields(&entry).repeat(self.depth));
                info.resize(info.len() + self.depth, 0);
            }
            info.push(0);
        }
        info.push(0);
        for (bytes, start) in [(info, info_start), (lines, lines_start)] {
            let length = bytes.len() - start - 4;
            set(bytes, start, length as u64, 4);
        }
    }
}
