//! A family's layouts and slots, as Rust.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::pool::Pool;
use super::words::{Vocabulary, Word};
use super::{Shared, Voice, camel_case, probes};
use crate::isa::table::{Bits, Layout, Operand};

/// How many words are shared between vocabularies at a time, as in wavesym-isa.
const PAGE: usize = 128;
/// A head's steps are quicker to reach than a tail's, and take eight times the room.
const LONGEST_HEAD: usize = 4;

/// A vocabulary's words for each of the family's voices.
type Words = Rc<Vec<Vec<Word>>>;

pub(super) struct Layouts<'a> {
    pub(super) shared: &'a mut Shared,
    voices: &'a [Voice],
    known: HashMap<Vocabulary, (usize, Words)>,
    /// The vocabularies' pages: where each starts for each voice.
    pub(super) pages: Pool<Vec<usize>>,
    pub(super) layouts: Pool<String>,
    pub(super) layout_extras: Pool<String>,
    pub(super) steps: Pool<String>,
    pub(super) tails: Pool<usize>,
    pub(super) slots: Pool<String>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(shared: &'a mut Shared, voices: &'a [Voice]) -> Self {
        let (known, pages, layouts, layout_extras, steps, tails, slots) = Default::default();
        Self { shared, voices, known, pages, layouts, layout_extras, steps, tails, slots }
    }

    /// The number of the layout whose words after the first have the fixed bits `rest`. It is
    /// odd-sized if its root promises another size.
    pub(super) fn add(&mut self, layout: &Layout, rest: u128, is_odd_sized: bool) -> Result<usize> {
        let (mut steps, mut probes, mut tail_bits, mut head) = (Vec::new(), Vec::new(), 0, 0);

        for operand in &with_short_leads(&layout.operands) {
            let (vocabulary, words) = self.vocabulary(operand)?;
            steps.push(self.step(operand, vocabulary)?);
            probes.extend(probes::of(operand, self.voices, &words));
            let is_silent =
                |words: &Vec<Word>| words.first().is_some_and(|w| w.text.as_deref() == Some(""));
            match low_mask(operand.bits.positions()) {
                Some(bits) if operand.lead.is_empty() && words.iter().all(is_silent) => {
                    tail_bits |= bits
                }
                _ => (head, tail_bits) = (steps.len(), 0),
            }
        }
        let Layout { mask, attributes, .. } = layout;
        let is_out_of_reach = is_odd_sized || mask >> 64 != 0;
        let probes = probes::four(probes, is_out_of_reach, &mut self.shared.filters);

        // A 64-bit literal follows the whole instruction, and so also a literal field at its end.
        let size = size_without_literal(layout);
        let after_field = (size < layout.size).then_some(layout.size);
        let wide = attributes.get::<u8>("wide_literal_at")?.map(|word| 4 * word).or(after_field);
        let extras = self.layout_extras.one(format!(
            "LayoutExtras{{upper:[{:#x},{:#x}],wide_literal_at:{wide:?},image:{}}}",
            mask >> 64,
            rest >> 32,
            image(layout)?,
        ));
        let (mask, second) = (*mask as u64, (rest as u64) << 32);
        if head > LONGEST_HEAD {
            (head, tail_bits) = (LONGEST_HEAD, u64::MAX);
        }
        let (head, tail) = steps.split_at(head);
        let head = (self.steps.divisible_run(head), head.len());
        let tail: Vec<_> = tail.iter().map(|step| self.steps.one(step.clone())).collect();
        let tail = (self.tails.divisible_run(&tail), tail.len());
        let (encoding, class) = (camel_case(&layout.encoding), camel_case(&layout.class));
        let flow = camel_case(&attributes.get("flow")?.unwrap_or("continues".to_owned()));
        Ok(self.layouts.one(format!(
            "Layout{{mask:{mask:#x},second:{second:#x},probes:{probes},head:Run{head:?},\
             tail:Run{tail:?},tail_bits:{tail_bits:#x},size:{size},extras:{extras},\
             encoding:E::{encoding},class:C::{class},flow:{flow}}}"
        )))
    }

    /// The number of each operand's slot, in a layout that has been added.
    pub(super) fn slot_numbers(&mut self, layout: &Layout) -> Result<Vec<usize>> {
        let mut numbers = Vec::new();
        for operand in &layout.operands {
            let own = with_short_leads(std::slice::from_ref(operand)).pop().unwrap_or_default();
            let (vocabulary, _) = self.vocabulary(&own)?;
            numbers.push(self.slot(&own, vocabulary)?);
        }
        Ok(numbers)
    }

    fn vocabulary(&mut self, operand: &Operand) -> Result<(usize, Words)> {
        let vocabulary = Vocabulary::of(operand)?;
        ensure!(vocabulary.len() <= 1024, "{} has too many bits for a vocabulary", operand.name);
        if !self.known.contains_key(&vocabulary) {
            let speak =
                |voice: &Voice| vocabulary.words(&self.shared.names, &voice.registers, voice.row);
            let words = self.voices.iter().map(speak).collect::<Result<Vec<_>>>()?;
            let page = |start: usize| {
                let codes = start..vocabulary.len().min(start + PAGE);
                words.iter().map(|own| self.shared.words.run(&own[codes.clone()])).collect()
            };
            let pages: Vec<_> = (0..vocabulary.len()).step_by(PAGE).map(page).collect();
            self.known.insert(vocabulary.clone(), (self.pages.run(&pages), Rc::new(words)));
        }
        Ok(self.known[&vocabulary].clone())
    }

    fn step(&mut self, operand: &Operand, vocabulary: usize) -> Result<String> {
        let Operand { lead, bits, attributes, .. } = operand;
        let words = Vocabulary::of(operand)?.len();
        let (shift, width) = pieces(bits).first().copied().unwrap_or((0, 0));
        let width = words.checked_ilog2().unwrap_or(0).min(width.into());
        let other_bits = bits.positions().skip(width as usize);
        let has_text = words > 0 && !attributes.has("data") && !attributes.has("address");
        let unusual = low_mask(other_bits.chain(modifiers(operand)?.into_iter().flatten()))
            .filter(|_| has_text && shift < 64)
            .unwrap_or(u64::MAX);
        let (mask, lead) = ((1 << width) - 1, lead.len());
        let slot = self.slot(operand, vocabulary)?;
        Ok(format!("step({unusual:#x},{shift},{mask},{vocabulary},{lead},{slot})"))
    }

    fn slot(&mut self, operand: &Operand, vocabulary: usize) -> Result<usize> {
        let Operand { lead, name, kind, bits, attributes } = operand;
        let words = Vocabulary::of(operand)?;
        let style = match (words.notation(), attributes.get::<u8>("address")?) {
            (Some((notation, false)), _) => format!("S::Number({notation})"),
            (Some((notation, true)), _) => format!("S::Optional({notation})"),
            (_, Some(entry)) => format!("S::ImageAddress({entry})"),
            _ if attributes.has("data") => "S::ImageData".into(),
            _ if kind == "literal" || kind == "lanes" => format!("S::{}", camel_case(kind)),
            _ => {
                let number = kind.split_once('.').filter(|_| !kind.contains(':'));
                format!("S::Word({})", camel_case(number.map_or("b32", |(_, number)| number)))
            }
        };
        let pieces = pieces(bits);
        ensure!(pieces.len() <= 4, "{name} does not fit a slot");
        let modifiers = modifiers(operand)?.map(|bit| bit.map_or((0, 0), |position| (position, 1)));
        let access = access(operand);
        Ok(self.slots.one(format!(
            "Slot{{pieces:{},lead:{},label:{},vocabulary:{vocabulary},words:{},\
             style:{style},access:{access},modifiers:{},msb:{:?}}}",
            piece_array(pieces.into_iter().chain([(0, 0); 4]).take(4)),
            lead.len(),
            self.shared.label(&format!(" {name}:"))?,
            words.len(),
            piece_array(modifiers),
            attributes.get::<u8>("msb")?,
        )))
    }
}

/// The variant of wavesym-isa's `Access`.
pub(super) fn access(operand: &Operand) -> &'static str {
    match (operand.attributes.has("write"), operand.attributes.has("update")) {
        (true, _) => "Write",
        (_, true) => "ReadWrite",
        _ => "Read",
    }
}

/// The layout's image, if it has one.
fn image(layout: &Layout) -> Result<String> {
    let attributes = &layout.attributes;
    let Some(addresses) = attributes.get::<String>("addresses")? else {
        return Ok("None".into());
    };
    let piece = |name: &str| {
        let operand = layout.operands.iter().find(|operand| operand.name == name);
        operand.and_then(|operand| pieces(&operand.bits).first().copied()).unwrap_or((0, 0))
    };
    let data = attributes.get::<String>("data")?.context("an image needs data=")?;
    let data_counts = data.split(',').map(|n| Ok(1 << n.parse::<u8>()?)).sum::<Result<u8>>()?;
    Ok(format!(
        "Some(Image{{dmask:B{:?},d16:B{:?},tfe:B{:?},dim_and_a16:{},addresses:[{addresses}],\
             data_counts:{data_counts:#b},entries:{},gathers:{},aligned:{}}})",
        piece("dmask"),
        if attributes.has("packs_d16") { piece("d16") } else { (0, 0) },
        piece("tfe"),
        piece_array([piece("dim"), piece("a16")]),
        layout.operands.iter().filter(|operand| operand.attributes.has("address")).count(),
        attributes.has("gathers"),
        attributes.has("aligned"),
    ))
}

/// The positions of the bits that negate, take the absolute value and sign-extend.
fn modifiers(operand: &Operand) -> Result<[Option<u8>; 3]> {
    let position = |key| operand.attributes.get(key);
    Ok([position("neg")?, position("abs")?, position("sext")?])
}

/// A last word that is a literal counts as one that a source asks for, which is quicker to decode.
pub(super) fn size_without_literal(layout: &Layout) -> u8 {
    let ends_in_literal =
        layout.operands.iter().any(|o| o.kind == "literal" && o.bits.0.len() == 32);
    layout.size - 4 * u8::from(ends_in_literal)
}

/// A slot's lead is some end of `", "`. Other text before an operand gets a slot of its own.
fn with_short_leads(operands: &[Operand]) -> Vec<Operand> {
    let mut all = Vec::new();
    for operand in operands {
        let lead =
            [", ", " ", ""].into_iter().find(|lead| operand.lead.ends_with(lead)).unwrap_or("");
        if let Some(text) = operand.lead.strip_suffix(lead).filter(|text| !text.is_empty()) {
            all.push(Operand {
                name: "-".into(),
                kind: format!("text:{text}"),
                ..Operand::default()
            });
        }
        all.push(Operand { lead: lead.into(), ..operand.clone() });
    }
    all
}

/// The stored bits as runs within one word each: their positions and widths.
pub(super) fn pieces(bits: &Bits) -> Vec<(u8, u8)> {
    let positions: Vec<u8> = bits.positions().collect();
    positions
        .chunk_by(|a, b| a + 1 == *b && b % 32 != 0)
        .map(|run| (run[0], run.len() as u8))
        .collect()
}

fn piece_array(pieces: impl IntoIterator<Item = (u8, u8)>) -> String {
    let piece = |(position, width)| format!("B({position},{width})");
    format!("[{}]", pieces.into_iter().map(piece).collect::<Vec<_>>().join(","))
}

/// These bits as a mask, if all lie in the first two words.
pub(super) fn low_mask(mut positions: impl Iterator<Item = u8>) -> Option<u64> {
    positions.try_fold(0, |mask, position| Some(mask | 1u64.checked_shl(position.into())?))
}
