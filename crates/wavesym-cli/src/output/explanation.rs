//! What `explain` and `diff` say of a function's code in JSON.

use wavesym::Frames;
use wavesym::explain::{Explanation, LoopSummary, Mix};

use super::Row;

impl Row<'_> {
    /// The fields of `explain` that follow those which say what function it is.
    pub(crate) fn explanation(&mut self, explanation: &Explanation) -> &mut Self {
        let Explanation { resources, mix, loops, peak, spills, waits, .. } = explanation;
        let occupancy = resources.and_then(|resources| resources.occupancy);
        self.field("kernel", resources.is_some()).field("approximate", explanation.is_approximate);
        self.field("vgprs", resources.and_then(|resources| resources.vgprs));
        self.field("waves_per_simd", occupancy.map(|occupancy| occupancy.waves));
        self.field("waves_is_upper_bound", occupancy.map(|occupancy| occupancy.is_upper_bound));
        self.field("vgprs_for_one_more_wave", explanation.vgprs_for_one_more_wave);
        self.field("peak_vgprs", peak.map(|peak| peak.vgprs));
        self.field("peak_address", peak.map(|peak| peak.address));
        self.mix(mix).loops(loops);
        self.objects("spills", spills, |row, spill| {
            row.field("address", spill.address).field("kind", spill.kind.name());
            row.field("reload", spill.is_reload).field("guess", spill.is_guess);
            row.field("loop", explanation.loop_at(spill.address).map(|found| found.header));
            row.position(explanation.frames(spill.address));
        });
        self.objects("waits", waits, |row, wait| {
            row.field("address", wait.address);
            row.values("for", wait.causes.iter().map(|cause| cause.address));
            row.field("distance", wait.causes.first().map(|cause| cause.distance));
        })
    }

    /// The field `loops`.
    pub(crate) fn loops(&mut self, loops: &[LoopSummary]) -> &mut Self {
        self.objects("loops", loops, |row, found| {
            row.field("header", found.header).field("label", &found.label);
            row.field("depth", found.depth).field("irreducible", found.is_irreducible);
            row.field("own_instructions", found.own_instructions);
            row.mix(&found.mix).position(found.frames.clone());
        })
    }

    fn mix(&mut self, mix: &Mix) -> &mut Self {
        self.field("instructions", mix.instructions);
        self.object("classes", |row| {
            mix.classes().for_each(|(class, n)| _ = row.field(class.name(), n))
        });
        self.object("mix", |row| {
            mix.kinds().into_iter().for_each(|(key, _, n)| _ = row.field(key, n))
        })
    }

    fn position(&mut self, mut frames: Frames) -> &mut Self {
        let innermost = frames.next();
        self.field("file", innermost.and_then(|frame| frame.file()));
        self.field("line", innermost.map(|frame| frame.line()).filter(|&line| line > 0))
    }
}
