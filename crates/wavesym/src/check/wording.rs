//! The sentences of a report.

use super::Report;
use crate::flow::check::{Count, Hazard, MissingWait, Problem, Usage, Violation};
use crate::{Processor, demangle};

/// The most wait states that one `s_nop` gives on the processors that need them.
const LONGEST_NOP: u8 = 16;

pub(super) fn message(violation: &Violation) -> String {
    let register = violation.register.map(|register| register.to_string());
    match &violation.problem {
        Problem::Wait(MissingWait { usage, .. }) => {
            let register = register.unwrap_or_default();
            let loading = "while a load into it may be in flight";
            match usage {
                Usage::ReadsResult => format!("{register} is read {loading}"),
                Usage::OverwritesResult => format!("{register} is overwritten {loading}"),
                Usage::OverwritesSource => format!(
                    "{register} is overwritten while an instruction in flight may still read it"
                ),
                Usage::Returns => {
                    format!("the function returns while a load into {register} may be in flight")
                }
            }
        }
        Problem::Hazard(Hazard { rule, needs, has, is_strict, .. }) => {
            let register = register.map(|register| format!(" ({register})")).unwrap_or_default();
            let origin = if *is_strict { ", by LLVM's stricter rules" } else { "" };
            let needs = counted(usize::from(*needs), "wait state");
            format!("{rule}{register}: that needs {needs} and has {has}{origin}")
        }
    }
}

pub(super) fn fix(violation: &Violation, processor: Processor) -> String {
    let place = format!("before {:#x}", violation.address);
    match &violation.problem {
        Problem::Wait(MissingWait { needs, loose_wait, .. }) => {
            let addition = format!("add {} {place}", waits(needs, processor));
            let Some(wait) = loose_wait else { return addition };
            let has = operand(&wait.has);
            format!("{has} at {:#x} should be {}, or {addition}", wait.address, wait.needs)
        }
        Problem::Hazard(Hazard { needs, has, .. }) => {
            let missing = needs - has;
            let starts = (0..missing).step_by(LONGEST_NOP.into());
            let nops =
                starts.map(|done| format!("s_nop {}", (missing - done).min(LONGEST_NOP) - 1));
            let nops = Vec::from_iter(nops).join(" and ");
            format!("needs {}: add {nops} {place}", counted(missing.into(), "more wait state"))
        }
    }
}

fn operand(count: &Count) -> String {
    format!("{}({})", count.counter.name(), count.count)
}

/// The instructions that wait for `counts`. From gfx12 on, each counter has its own.
fn waits(counts: &[Count], processor: Processor) -> String {
    if processor.version() < Some((12, 0)) {
        return format!("s_waitcnt {}", Vec::from_iter(counts.iter().map(operand)).join(" "));
    }
    let wait = |count: &Count| format!("s_wait_{} {:#x}", count.counter.name(), count.count);
    Vec::from_iter(counts.iter().map(wait)).join(" and ")
}

pub(super) fn caveats(report: &Report) -> Vec<String> {
    let mut caveats = Vec::new();
    if !report.without_wait_states.is_empty() {
        let processors = Processor::all().filter(|it| report.without_wait_states.contains(it));
        let names = Vec::from_iter(processors.map(|processor| processor.to_string()));
        caveats.push(format!(
            "hazards were not checked for {}; only gfx90a, gfx942 and gfx950 have their rules",
            names.join(", ")
        ));
    }
    if let [first, others @ ..] = &report.partly_checked[..] {
        let others = match others.len() {
            0 => String::new(),
            count => format!(" and {}", counted(count, "other function")),
        };
        caveats.push(format!(
            "some paths could not be followed, and were not checked, in {}{others}",
            demangle(first)
        ));
    }
    caveats
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
