//! Matrix instructions whose sources may hold 8-bit, 6-bit or 4-bit numbers. The narrower ones take
//! three quarters or half of the registers.

use super::form::Form;
use super::syntax::Syntax;
use crate::isa::table::Bits;

impl Syntax<'_> {
    /// The fields that choose the two sources' formats.
    fn matrix_formats(&self) -> Option<[Bits; 2]> {
        let instruction = self.instruction;
        let names = if instruction.is("IsWMMA") {
            ["matrix_a_fmt", "matrix_b_fmt"]
        } else {
            ["cbsz", "blgp"]
        };
        instruction.stem().ends_with("_f8f6f4").then(|| names.map(|name| instruction.field(name)))
    }

    /// A form for each pair of widths, and one for all other formats.
    pub(super) fn matrix_cases(&self, form: &Form) -> Option<Vec<Form>> {
        let [a, b] = self.matrix_formats()?;
        // An MFMA's unknown format counts as 8 bits; a WMMA's leaves both sources at full width.
        let eight_bits = if self.instruction.is("IsWMMA") { 2 } else { 0 };
        let widths = |form: &Form, format: &Bits| {
            [
                form.when(&format.slice(1, eight_bits), 0),
                form.when(&format.slice(1, 2), 1),
                form.when(format, 4),
            ]
        };
        let narrowed = widths(form, &a).into_iter().flat_map(|form| widths(&form, &b)).skip(1);
        Some(narrowed.chain([form.clone()]).collect())
    }

    /// Notes how much of the source that was added last is shown.
    pub(super) fn mark_matrix_source(&self, name: &str, form: &mut Form) {
        let format = match (name, self.matrix_formats()) {
            ("src0", Some([format, _])) | ("src1", Some([_, format])) => format,
            _ => return,
        };
        match form.fixed_value(&format) {
            2 => _ = form.with("quarters", 3),
            4 => _ = form.with("quarters", 2),
            _ => {}
        }
    }
}
