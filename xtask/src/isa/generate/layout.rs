//! A family's layouts and slots, as Rust.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::pool::Pool;
use super::words::{Vocabulary, Word};
use super::{Shared, Voice, camel_case};
use crate::isa::table::{Bits, Layout, Operand};

/// A probe's verdicts, as in wavesym-isa.
const LITERAL: u8 = 1;
const ALL_DOUBTS: u8 = 2 | 4;

pub(super) fn doubt(lanes: u8) -> u8 {
    lanes / 16
}

/// A vocabulary's words for each of the family's voices.
type Words = Rc<Vec<Vec<Word>>>;

pub(super) struct Layouts<'a> {
    pub(super) shared: &'a mut Shared,
    voices: &'a [Voice],
    known: HashMap<Vocabulary, (usize, Words)>,
    /// For each vocabulary, the pages of each voice.
    pub(super) vocabularies: Pool<Vec<[usize; 4]>>,
    pub(super) layouts: Pool<String>,
    pub(super) uppers: Pool<String>,
    pub(super) lists: Pool<usize>,
    pub(super) slots: Pool<String>,
    pub(super) images: Pool<String>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(shared: &'a mut Shared, voices: &'a [Voice]) -> Self {
        let (known, vocabularies, layouts, lists, slots, images) = Default::default();
        let mut uppers = Pool::default();
        // The decoder takes the first to mean none.
        uppers.one("[0x0,0x0]".into());
        Self { shared, voices, known, vocabularies, layouts, uppers, lists, slots, images }
    }

    /// The number of the layout whose words after the first have the fixed bits `rest`.
    pub(super) fn add(&mut self, layout: &Layout, rest: u128) -> Result<usize> {
        let (mut list, mut probes, mut tail_bits, mut head) = (Vec::new(), Vec::new(), 0, 0);

        for operand in &with_short_leads(&layout.operands) {
            let (vocabulary, words) = self.vocabulary(operand)?;
            let slot = self.slot(operand, vocabulary)?;
            list.push(self.slots.one(slot));
            probes.extend(self.probe(operand, &words));
            let is_silent =
                |words: &Vec<Word>| words.first().is_some_and(|w| w.text.as_deref() == Some(""));
            match low_mask(operand.bits.positions()) {
                Some(bits) if operand.lead.is_empty() && words.iter().all(is_silent) => {
                    tail_bits |= bits
                }
                _ => (head, tail_bits) = (list.len(), 0),
            }
        }
        if probes.len() > 4 || probes.iter().any(|&(position, _)| position >= 64) {
            probes = vec![(0, [ALL_DOUBTS; 512])];
        }
        probes.resize(4, (0, [0; 512]));
        let probe = |(position, filter)| {
            format!("P({})", self.shared.filters.one(filter) << 9 | usize::from(position))
        };
        let probes = probes.into_iter().map(probe).collect::<Vec<_>>().join(",");

        let Layout { mask, attributes, .. } = layout;
        let upper = self.uppers.one(format!("[{:#x},{:#x}]", mask >> 64, rest >> 32));
        let (mask, second) = (*mask as u64, rest as u32);
        let (count, list, image) = (list.len(), self.lists.run(&list), self.image(layout)?);
        let size = size_without_literal(layout);
        let wide = attributes.get("wide_literal_at")?.unwrap_or(layout.size / 4);
        let (encoding, class) = (camel_case(&layout.encoding), camel_case(&layout.class));
        let flow = camel_case(&attributes.get("flow")?.unwrap_or("continues".to_owned()));
        Ok(self.layouts.one(format!(
            "Layout{{mask:{mask:#x},second:{second:#x},upper:{upper},probes:[{probes}],\
             tail_bits:{tail_bits:#x},list:{list},head:{head},count:{count},size:{size},\
             wide_literal_at:{wide},image:{image},encoding:E::{encoding},class:C::{class},flow:{flow}}}"
        )))
    }

    fn vocabulary(&mut self, operand: &Operand) -> Result<(usize, Words)> {
        let vocabulary = Vocabulary::of(operand)?;
        ensure!(vocabulary.len() <= 1024, "{} has too many bits for a vocabulary", operand.name);
        if !self.known.contains_key(&vocabulary) {
            let speak =
                |voice: &Voice| vocabulary.words(&self.shared.names, &voice.registers, voice.row);
            let words = self.voices.iter().map(speak).collect::<Result<Vec<_>>>()?;
            let pages = words.iter().map(|words| self.shared.pages(words)).collect();
            self.known.insert(vocabulary.clone(), (self.vocabularies.one(pages), Rc::new(words)));
        }
        Ok(self.known[&vocabulary].clone())
    }

    fn slot(&mut self, operand: &Operand, vocabulary: usize) -> Result<String> {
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
        let modifiers = ["neg", "abs", "sext"].map(|key| attributes.get::<u8>(key)).into_iter();
        let modifiers = modifiers.collect::<Result<Vec<_>>>()?;

        let later_bits = bits.positions().skip(pieces.first().map_or(0, |first| first.1.into()));
        let unusual = low_mask(later_bits.chain(modifiers.iter().flatten().copied()));
        // The printer looks for ready-made text only in the first four words.
        let is_ready = unusual.is_some() && bits.positions().all(|position| position < 128);
        let limit = if is_ready && !style.contains("Image") { words.len() } else { 0 };
        let modifiers = modifiers.iter().map(|bit| bit.map_or((0, 0), |position| (position, 1)));
        let mask = (1u64 << pieces.first().map_or(0, |first| first.1)) - 1;
        let access = match (attributes.has("write"), attributes.has("update")) {
            (true, _) => "Write",
            (_, true) => "ReadWrite",
            _ => "Read",
        };
        Ok(format!(
            "Slot{{unusual:{:#x},mask:{mask:#x},limit:{limit},pieces:{},lead:{},label:{},vocabulary:{vocabulary},\
             style:{style},access:{access},modifiers:{},closes:{},msb:{:?}}}",
            unusual.unwrap_or(0),
            piece_array(pieces.into_iter().chain([(0, 0); 4]).take(4)),
            lead.len(),
            self.shared.label(&format!(" {name}:"))?,
            piece_array(modifiers),
            !attributes.has("unclosed"),
            attributes.get::<u8>("msb")?,
        ))
    }

    /// The position and filter of the probe that an operand needs, unless all its words are plain.
    fn probe(&self, operand: &Operand, words: &Words) -> Option<(u8, [u8; 512])> {
        match (&operand.kind[..], operand.bits.0.len()) {
            ("literal", 32) => return Some((0, [LITERAL; 512])),
            ("literal", _) => return Some((0, [ALL_DOUBTS; 512])),
            _ => {}
        }
        // The probe sees up to nine bits of the first piece, so it must allow for any other bits.
        let (position, width) = pieces(&operand.bits).first().copied().unwrap_or((0, 0));
        let seen = 1 << width.min(9);
        let verdict = |code: usize| {
            let mut meanings = self.voices.iter().zip(words.iter()).flat_map(|(voice, words)| {
                words.iter().skip(code).step_by(seen).map(|word| (voice.lanes, word))
            });
            if meanings.clone().all(|(_, word)| word.meaning == "Literal") && code < words[0].len()
            {
                return LITERAL;
            }
            meanings
                .by_ref()
                .filter(|(_, word)| word.text.is_none())
                .fold(0, |all, (lanes, _)| all | doubt(lanes))
        };
        let verdicts: Vec<u8> = (0..seen).map(verdict).collect();
        verdicts
            .iter()
            .any(|&v| v != 0)
            .then(|| (position, std::array::from_fn(|n| verdicts[n % seen])))
    }

    /// The number of the layout's image, or one past all if it has none.
    fn image(&mut self, layout: &Layout) -> Result<usize> {
        let attributes = &layout.attributes;
        let Some(addresses) = attributes.get::<String>("addresses")? else {
            return Ok(u8::MAX.into());
        };
        let piece = |name: &str| {
            let operand = layout.operands.iter().find(|operand| operand.name == name);
            operand.and_then(|operand| pieces(&operand.bits).first().copied()).unwrap_or((0, 0))
        };
        let data = attributes.get::<String>("data")?.context("an image needs data=")?;
        let data_counts = data.split(',').map(|n| Ok(1 << n.parse::<u8>()?)).sum::<Result<u8>>()?;
        Ok(self.images.one(format!(
            "Image{{dmask:B{:?},d16:B{:?},tfe:B{:?},dim_and_a16:{},addresses:[{addresses}],\
             data_counts:{data_counts:#b},entries:{},gathers:{},aligned:{}}}",
            piece("dmask"),
            if attributes.has("packs_d16") { piece("d16") } else { (0, 0) },
            piece("tfe"),
            piece_array([piece("dim"), piece("a16")]),
            layout.operands.iter().filter(|operand| operand.attributes.has("address")).count(),
            attributes.has("gathers"),
            attributes.has("aligned"),
        )))
    }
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
fn pieces(bits: &Bits) -> Vec<(u8, u8)> {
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
fn low_mask(mut positions: impl Iterator<Item = u8>) -> Option<u64> {
    positions.try_fold(0, |mask, position| Some(mask | 1u64.checked_shl(position.into())?))
}
