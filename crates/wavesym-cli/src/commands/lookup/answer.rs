//! How answers are shown, and counted.

use std::fmt::Display;

use wavesym::listing::Printer;
use wavesym::source::Sources;
use wavesym::{Load, Printable, Site, host};

use crate::console::{Console, Status};
use crate::output::{JsonLines, Shown, Style, Text};

/// Writes answers, one for each query.
pub(super) struct Answers<'a> {
    text: &'a mut Text,
    json: bool,
    /// How many instructions to list on each side, and where their source is.
    context: Option<(usize, &'a Sources)>,
    tally: Tally,
    /// The index of the object that answers, where the query did not say.
    pub(super) object: Option<usize>,
}

/// How many queries there were, and what went wrong with them.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) asked: u64,
    pub(super) unanswered: u64,
    /// Why there were answers without an instruction, and without frames. Each is said once.
    undecodable: Option<String>,
    damaged: Option<String>,
}

impl Tally {
    pub(super) fn add(&mut self, other: Self, console: &mut Console) {
        self.asked += other.asked;
        self.unanswered += other.unanswered;
        if other.unanswered > 0 {
            console.raise(Status::Failed);
        }
        if let (None, Some(cause)) = (&self.undecodable, other.undecodable) {
            console.warn(format_args!("instructions are left out: {cause}"));
            self.undecodable = Some(cause);
        }
        if let (None, Some(cause)) = (&self.damaged, other.damaged) {
            console.error(Status::Failed, format_args!("source lines are left out: {cause}"));
            self.damaged = Some(cause);
        }
    }
}

impl<'a> Answers<'a> {
    pub(super) fn new(
        text: &'a mut Text,
        json: bool,
        context: Option<(usize, &'a Sources)>,
    ) -> Self {
        Self { text, json, context, tally: Tally::default(), object: None }
    }

    pub(super) fn finish(self) -> Tally {
        self.tally
    }

    /// Says why a query has no answer. `pc` is its value, if it had one.
    #[cold]
    pub(super) fn failure(&mut self, query: &str, pc: Option<u64>, cause: impl Display) {
        self.tally.asked += 1;
        self.tally.unanswered += 1;
        if self.json {
            self.text.row(|row| {
                _ = row.field("pc", pc).field("query", query).field("error", Shown(cause))
            });
        } else {
            self.text.styled(Style::Address, query).push(": ").styled(Style::Error, "error: ");
            self.text.raw(Printable(cause).to_string().as_bytes()).push("\n");
        }
    }

    /// Says that a run-time address lies before its object.
    pub(super) fn below(&mut self, query: &str, pc: u64, load_address: u64) {
        self.failure(
            query,
            Some(pc),
            format_args!("it is below the load address, {load_address:#x}"),
        );
    }

    /// Parses `query` as an address. If it is not one, the error is written as its answer.
    #[inline]
    pub(super) fn address(&mut self, query: &str) -> Option<u64> {
        crate::arguments::address(query).map_err(|cause| self.failure(query, None, cause)).ok()
    }

    /// Host code is not decoded, so its binary and ELF address stand where the instruction would.
    #[inline]
    pub(super) fn host_site(&mut self, pc: u64, site: &host::Site) {
        self.tally.asked += 1;
        let frames = noting(site.frames(), &mut self.tally.damaged).unwrap_or_default();
        let (binary, function) = (site.binary().path(), site.function());
        if self.json {
            self.text.row(|row| {
                row.field("pc", pc).field("binary", &*binary.to_string_lossy());
                row.field("address", site.address().0);
                row.field("file_offset", site.file_offset().map(|offset| offset.0));
                row.null("size").null("text");
                row.field("symbol", function.map(|function| function.symbol()));
                row.field("symbol_offset", site.function_offset()).frames(frames);
            });
        } else {
            self.text.style(Style::Address).hex(pc).style(Style::Plain).push(": ");
            self.text.name(binary.file_name().unwrap_or_default().as_encoded_bytes());
            self.text.push(" + ").hex(site.address().0);
            self.text.stack(
                function.map(|function| function.name()),
                site.function_offset(),
                frames,
            );
        }
    }

    /// The answer for GPU code. A recording also says which `load` it is in.
    #[inline]
    pub(super) fn site(&mut self, pc: u64, site: &Site, load: Option<&Load>) {
        self.tally.asked += 1;
        let displacement = pc.wrapping_sub(site.address().0);
        let context = self
            .context
            .and_then(|(count, sources)| Some((site.context(count, count).ok()?, Some(sources))));
        let decoded = noting(site.containing_instruction(), &mut self.tally.undecodable);
        let frames = noting(site.frames(), &mut self.tally.damaged).unwrap_or_default();
        if self.json {
            self.text.row(|row| {
                row.field("pc", pc).site(site, decoded.as_ref(), frames);
                if let Some(index) = self.object {
                    row.field("object", index);
                }
                if let Some(load) = load {
                    row.field("object", load.id().0).field("object_offset", pc - load.base().0);
                }
                if let Some((context, sources)) = &context {
                    row.context(context, displacement, *sources);
                }
            });
        } else {
            self.text.style(Style::Address).hex(pc).style(Style::Plain).push(": ");
            self.text.site(site, decoded.as_ref(), frames);
            if let Some(load) = load {
                self.text
                    .push("  in object ")
                    .decimal(load.id().0)
                    .push(" + ")
                    .hex(pc - load.base().0)
                    .push("\n");
            }
            if let Some((context, sources)) = &context {
                let mut printer = Printer::of_object(site.object(), displacement);
                printer.sources = *sources;
                printer.context(context, self.text.push("\n"));
                self.text.push("\n");
            }
        }
    }
}

/// Keeps the first error's message.
#[inline]
fn noting<T>(result: Result<T, impl Display>, first: &mut Option<String>) -> Option<T> {
    result.map_err(|cause| _ = first.get_or_insert_with(|| cause.to_string())).ok()
}
