//! Effects, against the guides' rules and LLVM's text. `cargo xtask check-effects` has the compiler.

use std::collections::BTreeSet;
use std::hint::black_box;

use wavesym_isa::{
    Access, Counter, Flow, Instruction, Part, Processor, RegisterFile, RegisterId, RegisterRange,
    Summary, Value, VgprMsb,
};

use crate::{Vector, bytes, decoder, rows, vectors};

fn range(RegisterRange { first, count, .. }: RegisterRange) -> String {
    if count == 1 { first.to_string() } else { format!("{first}+{count}") }
}

fn registers(instruction: &Instruction, msb: VgprMsb) -> Vec<String> {
    let uses = instruction.registers(msb).map(|one| {
        let access = match one.access {
            Access::Read => "r",
            Access::Write => "w",
            Access::ReadWrite => "rw",
        };
        let part = match one.part {
            Part::Whole => "",
            Part::LowHalf => ".l",
            Part::HighHalf => ".h",
            Part::Some => ".some",
        };
        format!("{access}:{}{part}", range(one.range))
    });
    uses.collect()
}

fn memory(instruction: &Instruction) -> Vec<String> {
    let Some(access) = instruction.memory(VgprMsb::default()) else { return Vec::new() };
    let mut words = vec![access.kind.name().into(), access.space.name().into()];
    words.extend(access.bytes.map(|bytes| bytes.to_string()));
    for (name, part) in [
        ("descriptor", access.descriptor),
        ("base", access.base),
        ("index", access.index),
        ("address", access.address),
        ("scalar_offset", access.scalar_offset),
    ] {
        words.extend(part.map(|part| format!("{name}={}", range(part))));
    }
    words.push(format!("offset={}", access.offset));
    words.extend(access.second_offset.map(|offset| format!("second_offset={offset}")));
    words.extend(access.scales_offset.then(|| "scaled".into()));
    words.extend(access.transfers_with_lds.then(|| "with_lds".into()));
    words
}

fn hazards(instruction: &Instruction) -> Vec<String> {
    let hazards = instruction.hazards();
    let words = [
        (hazards.wait_states != 1).then(|| format!("states={}", hazards.wait_states)),
        hazards.is_transcendental.then(|| "transcendental".into()),
        hazards.is_dot.then(|| "dot".into()),
        hazards.is_dpp.then(|| "dpp".into()),
        hazards.shifts_result.then(|| "shifts".into()),
        hazards.matrix.map(|matrix| format!("{:?}={}", matrix.unit, matrix.passes.unwrap())),
    ];
    words.into_iter().flatten().collect()
}

#[test]
fn instructions_do_what_the_guides_say() {
    for row in rows(include_str!("../effects.txt")).filter(|row| !row.is_empty()) {
        let (case, expected) = row.split_once(" => ").unwrap();
        let [question, processor, lanes, hex, text] = case.splitn(5, ' ').collect::<Vec<_>>()[..]
        else {
            panic!("not a case: {row}");
        };
        let instruction = decoder(processor, lanes.parse().unwrap()).decode(&bytes(hex)).unwrap();
        assert_eq!(instruction.to_string(), text);
        let answer = match question {
            "registers" => registers(&instruction, VgprMsb::default()),
            "memory" => memory(&instruction),
            "hazards" => hazards(&instruction),
            _ => panic!("not a question: {row}"),
        };
        assert_eq!(answer.join(" "), expected.trim_start_matches('-'), "{case}");
    }
}

#[test]
fn a_register_that_is_partly_kept_is_read_and_written() {
    let load = decoder("gfx900", 64).decode(&bytes("008094dc02007f00")).unwrap();
    assert_eq!(load.to_string(), "global_load_short_d16_hi v0, v[2:3], off");
    assert_eq!(load.operands().next().unwrap().access, Access::ReadWrite);
    assert_eq!(format!("{:?}", load.reads(VgprMsb::default())), "{exec_lo, exec_hi, v0, v2, v3}");
    assert_eq!(format!("{:?}", load.writes(VgprMsb::default())), "{v0}");
}

#[test]
fn s_set_vgpr_msb_extends_each_operand_by_its_own_bits() {
    let gfx1250 = decoder("gfx1250", 32);
    let [setter, fma] =
        ["790086bf", "000013d601050e04"].map(|hex| gfx1250.decode(&bytes(hex)).unwrap());
    assert_eq!(format!("{setter}; {fma}"), "s_set_vgpr_msb 0x79; v_fma_f32 v0, v1, v2, v3");
    assert_eq!(VgprMsb::set_by(&fma), None);
    let msb = VgprMsb::set_by(&setter).unwrap();
    assert_eq!(registers(&fma, msb), ["w:v256", "r:v257", "r:v514", "r:v771", "r:exec_lo"]);
}

fn valid_vectors() -> impl Iterator<Item = (Processor, Instruction, &'static str)> {
    vectors().into_iter().filter_map(|Vector { decoder, bytes, text }| {
        Some((decoder.processor(), decoder.decode(&bytes).ok()?, text?))
    })
}

#[test]
fn every_register_of_the_text_is_among_the_effects() {
    for (_, instruction, text) in valid_vectors() {
        let msb = VgprMsb::default();
        let (reads, writes) = (instruction.reads(msb), instruction.writes(msb));
        for operand in instruction.operands() {
            let Value::Register(shown) = operand.value else { continue };
            let numbers = shown.first..shown.first + u16::from(shown.count);
            for id in numbers.filter_map(|number| RegisterId::new(shown.file, number)) {
                match operand.access {
                    Access::Write => assert!(writes.contains(id), "{id} in {text}"),
                    Access::Read | Access::ReadWrite => {
                        assert!(reads.contains(id), "{id} in {text}")
                    }
                }
            }
        }
    }
}

/// Registers are read in a quick way and, after `s_set_vgpr_msb`, in the way of the printer.
#[test]
fn both_ways_to_read_registers_agree() {
    for (_, instruction, text) in valid_vectors() {
        let low_bits = |msb| {
            let uses = instruction.registers(VgprMsb::from_bits(msb));
            Vec::from_iter(uses.map(|one| {
                let RegisterRange { first, count, .. } = one.range;
                (first.file(), first.number() % 256, count, one.access, one.part)
            }))
        };
        assert_eq!(low_bits(0), low_bits(0x55), "{text}");
    }
}

#[test]
fn llvms_text_gives_the_same_summary_as_the_bytes() {
    let mut flows = BTreeSet::new();
    // The name of this hint hides the bit that asks for a result, which it does not allow.
    let is_ambiguous = |text: &str| text.contains("TH_ATOMIC_CASCADE");
    for (processor, instruction, text) in valid_vectors().filter(|one| !is_ambiguous(one.2)) {
        let summary = instruction.summary();
        assert_eq!(Summary::from_text(processor, text), Some(summary), "{processor} {text}");
        if let Some(target) = instruction.branch_target(0x1000) {
            assert_eq!(summary.target(0x1000), Some(target), "{text}");
        }
        flows.insert(summary.flow);
    }
    assert!(flows.len() >= 6, "{flows:?}");
}

fn summary(processor: &str, text: &str) -> Summary {
    Summary::from_text(Processor::from_name(processor).unwrap(), text).expect(text)
}

#[test]
fn flow_and_targets() {
    for (processor, text, flow, distance) in [
        ("gfx942", "s_add_u32 s0, s1, s2", Flow::Next, None),
        ("gfx942", "s_branch 65534", Flow::Jump, Some(-4)),
        ("gfx942", "s_cbranch_execz 19", Flow::Branch, Some(80)),
        ("gfx942", "s_cbranch_scc0 -6  # 0x1b70 <fade+112>", Flow::Branch, Some(-20)),
        ("gfx942", "s_cbranch_scc0 label_0012", Flow::Branch, None),
        ("gfx942", "s_setpc_b64 s[4:5]", Flow::Jump, None),
        ("gfx942", "s_setpc_b64 s[30:31]", Flow::Return, None),
        ("gfx942", "s_swappc_b64 s[30:31], s[4:5]", Flow::Call, None),
        ("gfx942", "s_call_b64 s[30:31], 2", Flow::Call, Some(12)),
        ("gfx942", "s_trap 2", Flow::Trap, None),
        ("gfx942", "s_endpgm", Flow::End, None),
        ("gfx1250", "s_add_pc_i64 0x100", Flow::Jump, Some(0x108)),
        ("gfx1250", "s_add_pc_i64 0xffffffffffffff00", Flow::Jump, Some(-0x100 + 12)),
        ("gfx1250", "s_add_pc_i64 s[30:31]", Flow::Jump, None),
    ] {
        let summary = summary(processor, text);
        assert_eq!((summary.flow, summary.distance), (flow, distance), "{text}");
    }
    assert_eq!(Summary::from_text(Processor::from_name("gfx942").unwrap(), "s_wait_dscnt 0"), None);
}

#[test]
fn each_generation_raises_its_own_counters() {
    for (processor, text, expected) in [
        ("gfx803", "flat_load_dword v0, v[0:1]", "vmcnt lgkmcnt"),
        ("gfx942", "global_store_dword v[0:1], v2, off", "vmcnt"),
        ("gfx942", "global_load_lds_dword v[0:1], off", "vmcnt"),
        ("gfx942", "buffer_wbl2 sc1", "vmcnt"),
        ("gfx942", "ds_swizzle_b32 v0, v1", "lgkmcnt"),
        ("gfx942", "s_memtime s[0:1]", "lgkmcnt"),
        ("gfx900", "ds_add_u32 v0, v1 gds", "expcnt lgkmcnt"),
        ("gfx1030", "global_store_dword v[0:1], v2, off", "vscnt"),
        ("gfx1030", "global_atomic_add v[0:1], v2, off", "vscnt"),
        ("gfx1030", "global_atomic_add v3, v[0:1], v2, off glc", "vmcnt"),
        ("gfx1100", "flat_store_b32 v[0:1], v2", "vscnt lgkmcnt"),
        ("gfx1100", "lds_param_load v0, attr0.x wait_vdst:0", "expcnt"),
        ("gfx1201", "flat_atomic_add_u32 v3, v[0:1], v2 th:TH_ATOMIC_RETURN", "loadcnt dscnt"),
        ("gfx1201", "image_msaa_load v[0:3], v[4:6], s[0:7]", "samplecnt"),
        ("gfx1201", "image_bvh_intersect_ray v[0:3], [v4, v5], s[0:3]", "bvhcnt"),
        ("gfx1201", "global_inv", "loadcnt"),
        ("gfx1201", "global_wbinv", "storecnt"),
        ("gfx1201", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)", "kmcnt"),
        ("gfx1250", "s_load_b32 s0, s[0:1], 0x0", "kmcnt xcnt"),
        ("gfx1250", "global_load_async_to_lds_b32 v0, v[2:3], off", "asynccnt"),
        ("gfx1250", "tensor_load_to_lds s[0:3], s[4:11]", "tensorcnt"),
        ("gfx1250", "global_prefetch_b8 v[0:1], off", ""),
    ] {
        let raised = Vec::from_iter(summary(processor, text).raises.iter().map(Counter::name));
        assert_eq!(raised.join(" "), expected, "{processor} {text}");
    }
}

#[test]
fn waits_give_their_counts() {
    for (processor, text, expected) in [
        ("gfx803", "s_waitcnt vmcnt(15) lgkmcnt(0)", "lgkmcnt=0"),
        ("gfx942", "s_waitcnt vmcnt(15) lgkmcnt(0)", "vmcnt=15 lgkmcnt=0"),
        ("gfx942", "s_waitcnt 0x8f71", "vmcnt=33"),
        ("gfx1100", "s_waitcnt 0x07f7", "vmcnt=1"),
        ("gfx1100", "s_waitcnt_vscnt null, 0x2", "vscnt=2"),
        ("gfx1100", "s_waitcnt_vscnt s0, 0x2", "vscnt=?"),
        ("gfx1100", "s_wait_idle", "vmcnt=0 vscnt=0 expcnt=0 lgkmcnt=0"),
        ("gfx1100", "s_waitcnt_depctr 0xfff", ""),
        ("gfx1100", "v_interp_p10_f32 v0, v1, v2, v3 wait_exp:1", "expcnt=1"),
        ("gfx1201", "s_wait_loadcnt_dscnt 0x301", "loadcnt=3 dscnt=1"),
        ("gfx1201", "s_wait_storecnt_dscnt 0x3f00", "dscnt=0"),
        ("gfx1201", "s_wait_kmcnt 0x0", "kmcnt=0"),
    ] {
        let waits = summary(processor, text).waits.iter().map(|wait| {
            let count = wait.count.map_or("?".into(), |count| count.to_string());
            format!("{}={count}", wait.counter.name())
        });
        assert_eq!(Vec::from_iter(waits).join(" "), expected, "{processor} {text}");
    }
    let capacity = |name| Counter::Lgkm.capacity(Processor::from_name(name).unwrap());
    assert_eq!(["gfx942", "gfx1030", "gfx1201"].map(capacity), [Some(15), Some(63), None]);
}

#[test]
fn every_register_has_one_index_and_one_name() {
    let all = Vec::from_iter((0..).map_while(RegisterId::from_index));
    assert_eq!(BTreeSet::from_iter(all.iter().map(RegisterId::to_string)).len(), RegisterId::COUNT);
    assert!(all.iter().all(|&id| RegisterId::new(id.file(), id.number()) == Some(id)));
    assert_eq!(RegisterId::new(RegisterFile::Accumulator, 256), None);
}

#[test]
fn effects_need_no_heap() {
    let instructions = Vec::from_iter(valid_vectors());
    let allocations = allocation_counter::measure(|| {
        for (processor, instruction, text) in &instructions {
            let msb = VgprMsb::default();
            black_box((instruction.summary(), instruction.memory(msb), instruction.hazards()));
            black_box((instruction.reads(msb), instruction.writes(msb)));
            black_box(Summary::from_text(*processor, text));
        }
    });
    assert_eq!(allocations.count_total, 0);
}
