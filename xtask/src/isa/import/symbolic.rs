//! Operands whose 16 bits hold several fields, and whose syntax depends on their values. Each
//! syntax becomes a form of its own, so that the decoder needs no code for any of them.

use super::form::Form;
use super::syntax::Syntax;
use crate::isa::table::Bits;

/// The counters of `s_waitcnt_depctr`, with their positions and widths.
#[rustfmt::skip]
const DEPENDENCY_COUNTERS: [(&str, usize, usize); 7] = [
    ("depctr_hold_cnt", 7, 1), ("depctr_sa_sdst", 0, 1), ("depctr_va_vdst", 12, 4),
    ("depctr_va_sdst", 9, 3), ("depctr_va_ssrc", 8, 1), ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 3),
];

/// Finishes one case.
fn case(mut form: Form, write: impl FnOnce(&mut Form) -> &mut Form) -> Form {
    write(&mut form);
    form
}

impl Syntax<'_> {
    /// The cases of the operand, if it is one of these.
    pub(super) fn symbolic(&self, name: &str, printer: &str, form: &Form) -> Option<Vec<Form>> {
        let bits = &self.instruction.field(name);
        let raw = |kind| case(form.clone(), |f| f.operand(name, kind, bits.clone()));
        Some(match printer {
            "printSWaitCnt" => counters(form, &self.wait_counters(bits)).into(),
            "printDepCtr" => {
                let has_hold = self.gpu.has("GFX10_BEncoding");
                let all = DEPENDENCY_COUNTERS
                    .map(|(name, first, width)| (name, bits.slice(first, width)));
                let named = form.when(&bits.slice(5, if has_hold { 2 } else { 3 }), 0);
                counters(&named, &all[usize::from(!has_hold)..])
                    .into_iter()
                    .chain([raw("hex")])
                    .collect()
            }
            "printEndpgm" => {
                vec![
                    form.when(bits, 0),
                    case(form.clone(), |f| f.text(" ").operand(name, "decimal", bits.clone())),
                ]
            }
            "printSDelayALU" => delays(form, bits),
            "printHwreg" => {
                let named = case(form.clone(), |f| {
                    f.text("hwreg(").operand("hwreg", "hwreg", bits.slice(0, 6))
                });
                let whole = case(named.when(&bits.slice(6, 10), 31 << 5), |f| f.text(")"));
                let part = case(named, |f| {
                    f.text(", ").operand("first_bit", "decimal", bits.slice(6, 5));
                    f.text(", ").operand("bit_count", "count", bits.slice(11, 5)).text(")")
                });
                vec![whole, part]
            }
            "printSendMsg" => self.messages(form, name, bits),
            "printWaitEvent" => {
                let named = case(form.when(&bits.slice(2, 14), 0), |f| {
                    f.text("{ ").operand("event", "wait_event", bits.slice(0, 2)).text(" }")
                });
                vec![named, raw("hex").at_step(1)]
            }
            "printGPRIdxMode" => {
                let named = form.when(&bits.slice(4, 12), 0);
                vec![case(named, |f| f.operand("mode", "gpr_idx", bits.slice(0, 4))), raw("hex")]
            }
            "printSwizzle" => self.swizzles(form, bits),
            "printU16ImmOperand" if self.instruction.stem() == "s_version" => {
                let named = case(form.when(&bits.slice(8, 5), 0), |f| {
                    f.operand("-", "version_brackets", bits.slice(13, 3));
                    f.operand("version", "version", bits.slice(0, 8));
                    f.operand("flags", "version_flags", bits.slice(13, 3))
                });
                vec![named, raw("hex")]
            }
            _ => return None,
        })
    }

    fn wait_counters(&self, bits: &Bits) -> [(&'static str, Bits); 3] {
        let [vm, exp, lgkm] = match () {
            () if self.gpu.has("GFX11Insts") => {
                [bits.slice(10, 6), bits.slice(0, 3), bits.slice(4, 6)]
            }
            () => [
                bits.slice(0, 4)
                    .then(bits.slice(14, if self.gpu.has("GFX9Insts") { 2 } else { 0 }).0),
                bits.slice(4, 3),
                bits.slice(8, if self.gpu.has("GFX10Insts") { 6 } else { 4 }),
            ],
        };
        [("vmcnt", vm), ("expcnt", exp), ("lgkmcnt", lgkm)]
    }

    fn messages(&self, form: &Form, name: &str, bits: &Bits) -> Vec<Form> {
        let (id, operation, stream, unused) = match self.gpu.has("GFX11Insts") {
            true => (bits.slice(0, 8), Bits::default(), Bits::default(), bits.slice(8, 8)),
            false => (
                bits.slice(0, 4),
                bits.slice(4, 3),
                bits.slice(8, 2),
                bits.slice(10, 6).then([bits.bit(7)]),
            ),
        };
        let all = id.clone().then(operation.0.clone()).then(stream.0.clone());
        let named =
            case(form.clone(), |f| f.text("sendmsg(").operand("message", "message", all).text(")"));
        let numbered = case(form.when(&unused, 0).at_step(1), |f| {
            f.text("sendmsg(").operand("message", "decimal", id);
            f.text(", ").operand("operation", "decimal", operation);
            f.text(", ").operand("stream", "decimal", stream).text(")")
        });
        vec![named, numbered, case(form.at_step(2), |f| f.operand(name, "decimal", bits.clone()))]
    }

    fn swizzles(&self, form: &Form, bits: &Bits) -> Vec<Form> {
        let mode = |form: Form, name: &str, fields: &[(&str, &str, Bits)]| {
            case(form, |f| {
                f.operand("swizzle", &format!("symbol: offset:swizzle({name}"), Bits::default());
                for (name, kind, bits) in fields {
                    f.text(",").operand(name, kind, bits.clone());
                }
                f.text(")")
            })
        };
        let number = |name, first, width| (name, "decimal", bits.slice(first, width));
        let (and, or, xor) = (bits.slice(0, 5), bits.slice(5, 5), bits.slice(10, 5));
        let masked = form.when(&bits.slice(15, 1), 0);
        let exchange = masked.when(&and, 31).when(&or, 0);
        let broadcast = and.clone().then(or.0.clone());

        let mut cases = vec![
            form.when(bits, 0),
            mode(
                form.when(&bits.slice(8, 8), 0x80),
                "QUAD_PERM",
                &[0, 2, 4, 6].map(|first| number("lane", first, 2)),
            ),
            mode(exchange.at_step(1), "SWAP", &[("group", "swizzle_swap", xor.clone())]),
            mode(exchange.at_step(2), "REVERSE", &[("group", "swizzle_reverse", xor.clone())]),
            mode(
                masked.when(&xor, 0).at_step(3),
                "BROADCAST",
                &[("group", "swizzle_broadcast", broadcast)],
            ),
            case(masked.at_step(4), |f| {
                f.operand("swizzle", "symbol: offset:swizzle(BITMASK_PERM", Bits::default())
                    .text(",\"");
                for n in (0..5).rev() {
                    f.operand(
                        "lane_bit",
                        "swizzle_bit",
                        Bits(vec![and.bit(n), or.bit(n), xor.bit(n)]),
                    );
                }
                f.text("\")")
            }),
            case(form.at_step(4), |f| f.operand("offset", "decimal?", bits.clone())),
        ];
        if self.gpu.has("GFX9Insts") {
            let top = bits.slice(13, 3);
            cases.push(mode(form.when(&top, 7), "FFT", &[number("mask", 0, 5)]));
            cases.push(mode(
                form.when(&top, 6),
                "ROTATE",
                &[number("direction", 10, 1), number("count", 5, 5)],
            ));
        }
        cases
    }
}

/// Counters to wait for. One at its highest value is left out, unless all are.
fn counters(form: &Form, counters: &[(&str, Bits)]) -> [Form; 2] {
    let none = counters.iter().fold(form.clone(), |form, (_, bits)| form.when(bits, u32::MAX));
    [(none, "counter"), (form.clone(), "counter?")].map(|(mut form, kind)| {
        form.take_lead();
        counters.iter().for_each(|(name, bits)| _ = form.operand(name, kind, bits.clone()));
        form
    })
}

/// The parts of `s_delay_alu` that are not zero, between bars: a case for each that may be first.
fn delays(form: &Form, bits: &Bits) -> Vec<Form> {
    let parts =
        [("instid0", "instid", 0, 4), ("instskip", "instskip", 4, 3), ("instid1", "instid", 7, 4)];
    let starting_at = |first: usize| {
        case(form.when(&bits.slice(0, parts[first].2), 0), |f| {
            for (n, &(name, kind, position, width)) in parts.iter().enumerate().skip(first) {
                f.operand(name, kind, bits.slice(position, width));
                if n > first {
                    f.with("joined", "");
                }
            }
            f
        })
    };
    let none =
        case(form.when(&bits.slice(0, 11), 0), |f| f.operand("simm16", "decimal", Bits::default()));
    (0..3).map(starting_at).chain([none]).collect()
}
