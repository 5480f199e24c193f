//! An explanation as one screen of text.

use std::collections::HashSet;
use std::fmt;

use super::findings::{SourcePosition, SpillGroup, Stall};
use super::mix::Count;
use super::{Explanation, LoopSummary, SpillKind};
use crate::kernels::Resources;
use crate::text::{Style, Text};

/// How many loops, and how many lines of spills and of waits, fit a screen together.
const LOOPS: usize = 10;
const FINDINGS: usize = 4;
/// Loops are set in by their depth, up to this one.
const DEEPEST_INDENT: usize = 8;

impl Explanation<'_> {
    /// Writes all that follows the function's name. Unless `is_complete`, only the largest loops
    /// and the worst spills and waits are shown, so that it fits a screen.
    pub fn write(&self, is_complete: bool, text: &mut Text) {
        let most = |count| if is_complete { usize::MAX } else { count };
        if let Some(resources) = &self.resources {
            write_resources(resources, text);
        }
        heading("code", text).line(self.mix);
        self.write_loops(most(LOOPS), text);
        self.write_peak(text);
        write_list("spills", &self.spill_groups(), most(FINDINGS), text, write_spills);
        write_list("waits", &self.likely_stalls(), most(FINDINGS), text, |stall, text| {
            self.write_stall(stall, text);
        });
        if self.is_approximate {
            let note =
                "approximate: some jumps, registers or bytes of this code cannot be followed";
            heading("", text).styled(Style::Warning, note).push("\n");
        }
    }

    fn write_loops(&self, most: usize, text: &mut Text) {
        // A loop is at least as large as any inside it, so what is shown is still a tree.
        let largest = self.largest_loops();
        let shown = HashSet::<_>::from_iter(largest.iter().take(most).map(|found| found.header));
        for found in self.loops.iter().filter(|found| shown.contains(&found.header)) {
            text.spaces(2 * (found.depth as usize).min(DEEPEST_INDENT));
            text.styled(Style::Heading, "loop ").styled(Style::Label, &found.label).push("  ");
            if let Some(position) = SourcePosition::of(found.frames.clone()) {
                text.styled(Style::Location, position).push("  ");
            }
            text.push(if found.is_irreducible { "irreducible, " } else { "" }).line(found.mix);
        }
        if let more @ 1.. = self.loops.len() - shown.len() {
            let note = format_args!("and {}", Count(more as u64, "smaller loops"));
            heading("", text).styled(Style::Faint, note).push("\n");
        }
    }

    fn write_peak(&self, text: &mut Text) {
        let Some(peak) = self.peak else { return };
        heading("peak", text).show(Count(peak.vgprs.into(), "VGPRs")).push(" at ");
        self.write_place(peak.address, text);
        let resources = self.resources.as_ref();
        if let Some(enough) = self.vgprs_for_one_more_wave
            && let Some((used, occupancy)) = resources.and_then(|it| it.vgprs.zip(it.occupancy))
        {
            let waves = Count(u64::from(occupancy.waves) + 1, "waves");
            match u64::from(peak.vgprs).saturating_sub(enough) {
                0 => text
                    .show(format_args!("; {used} are allocated, and {enough} would fit {waves}")),
                fewer => text.show(format_args!("; {fewer} fewer would fit {waves}")),
            };
        }
        text.push("\n");
    }

    fn write_stall(&self, stall: &Stall<'_, '_>, text: &mut Text) {
        self.write_place(stall.address, text);
        write_loop(stall.within, text);
        let distance = Count(stall.cause.distance.into(), "instructions");
        text.show(format_args!(": {distance} after {} at ", stall.load.mnemonic()));
        self.write_place(stall.cause.address, text);
        if stall.count > 1 {
            text.styled(Style::Faint, format_args!(" (and {} more like it)", stall.count - 1));
        }
    }

    /// An instruction's source line if it has one, and otherwise its address.
    fn write_place(&self, address: u64, text: &mut Text) {
        match self.position(address) {
            Some(position) => text.styled(Style::Location, position),
            None => text.style(Style::Address).hex(address).style(Style::Plain),
        };
    }
}

/// The function's name and one screen, without colours.
impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text::new(false);
        self.write(false, text.line(self.subject.function.name()));
        text.fmt(f)
    }
}

fn heading<'t>(name: &'static str, text: &'t mut Text) -> &'t mut Text {
    text.styled(Style::Heading, format_args!("  {name:10}"))
}

fn write_resources(resources: &Resources, text: &mut Text) {
    let Resources { vgprs, agprs, sgprs, lds_bytes, dynamic_lds_bytes, scratch_bytes, .. } =
        *resources;
    let lds = lds_bytes.saturating_add(dynamic_lds_bytes.unwrap_or(0));
    let mut parts = Vec::from_iter(vgprs.map(|count| Count(count, "VGPRs").to_string()));
    parts.extend(agprs.filter(|&count| count > 0).map(|count| Count(count, "AGPRs").to_string()));
    parts.extend(sgprs.map(|count| Count(count, "SGPRs").to_string()));
    parts.extend((lds > 0).then(|| format!("{} of LDS", Count(lds, "bytes"))));
    parts.extend(dynamic_lds_bytes.is_none().then(|| "LDS that the launch adds".into()));
    parts.extend(
        (scratch_bytes > 0).then(|| format!("{} of scratch", Count(scratch_bytes, "bytes"))),
    );
    parts.extend(resources.dynamic_stack.then(|| "a dynamic stack".into()));
    heading("needs", text).line(parts.join(", "));

    let Some(occupancy) = resources.occupancy else { return };
    heading("waves", text).push(if occupancy.is_upper_bound { "at most " } else { "" });
    text.show(format_args!("{} of {} on a SIMD", occupancy.waves, occupancy.max_waves));
    if !occupancy.limiters.is_empty() {
        text.show(format_args!(", limited by {}", occupancy.limiters));
    }
    text.push("\n");
}

/// A line for each of the first `most` items, under one heading.
fn write_list<T>(
    name: &'static str,
    items: &[T],
    most: usize,
    text: &mut Text,
    write: impl Fn(&T, &mut Text),
) {
    for (index, item) in items.iter().take(most).enumerate() {
        write(item, heading(if index == 0 { name } else { "" }, text));
        text.push("\n");
    }
    if let more @ 1.. = items.len().saturating_sub(most) {
        heading("", text).styled(Style::Faint, format_args!("and {more} more")).push("\n");
    }
}

fn write_spills(group: &SpillGroup<'_, '_>, text: &mut Text) {
    match group.position {
        Some(position) => text.styled(Style::Location, position),
        None => text.push("no source line"),
    };
    write_loop(group.within, text);
    let counts = [(group.reloads, "reloads"), (group.stores, "stores")];
    let counts =
        counts.into_iter().filter(|count| count.0 > 0).map(|(n, what)| Count(n, what).to_string());
    text.push(": ").show(Vec::from_iter(counts).join(", "));
    text.push(match group.kind {
        SpillKind::SgprToLane => " of SGPRs, in lanes",
        SpillKind::VgprToAgpr => " of VGPRs, in AGPRs",
        SpillKind::SavedForCaller => " of the caller's registers",
        _ => " of VGPRs, in scratch",
    });
    if group.is_guess {
        text.styled(Style::Warning, " (a guess)");
    }
}

fn write_loop(within: Option<&LoopSummary<'_>>, text: &mut Text) {
    if let Some(found) = within {
        text.push(", in ").styled(Style::Label, &found.label);
    }
}
