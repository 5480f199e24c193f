//! OpenCL kernels that carry many values through nested loops and conditions.

use std::fmt::Write;

use fastrand::Rng;

use crate::flow::statements;

const TYPES: [&str; 8] = ["int", "float", "float", "float4", "int2", "long", "double", "half"];

pub(super) fn kernels(count: usize, rng: &mut Rng) -> String {
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    (0..count).for_each(|number| kernel(&mut source, number, rng));
    source
}

/// A third of the kernels have too few registers, and a quarter have an array on their stack.
fn kernel(source: &mut String, number: usize, rng: &mut Rng) {
    let is_cramped = rng.u8(..3) == 0;
    let has_array = rng.u8(..4) == 0;
    let count = if is_cramped { rng.usize(16..40) } else { rng.usize(2..12) };
    let types = Vec::from_iter((0..count).map(|_| TYPES[rng.usize(..TYPES.len())]));
    if is_cramped {
        *source += "__attribute__((amdgpu_num_vgpr(32), amdgpu_num_sgpr(48))) ";
    }
    let _ = write!(source, "kernel void k{number}(volatile global int *data, int n,");
    *source += " constant char *table) { int lane = __builtin_amdgcn_workitem_id_x();";
    if has_array {
        *source += " int array[128]; array[1] = n; array[2] = lane; array[data[0]] = 3;";
    }
    for (index, name) in types.iter().enumerate() {
        let place = if rng.u8(..3) == 0 { "n" } else { "lane" };
        let _ = write!(source, " {name} x{index} = ((constant {name} *)table)[{place} + {index}];");
    }
    let work = |rng: &mut Rng| {
        let to = rng.usize(..count);
        let peers = Vec::from_iter((0..count).filter(|&other| types[other] == types[to]));
        let peer = peers[rng.usize(..peers.len())];
        let name = types[to];
        match rng.u8(..4) {
            0 => format!("x{to} = ((volatile global {name} *)data)[lane];"),
            1 => format!("((volatile global {name} *)data)[lane] = x{to};"),
            _ => format!("x{to} = x{to} * x{peer} + x{peer};"),
        }
    };
    statements(source, 0, false, rng, &work);
    for (index, name) in types.iter().enumerate() {
        if rng.u8(..4) > 0 {
            let _ = write!(source, " ((volatile global {name} *)data)[{index}] = x{index};");
        }
    }
    if has_array {
        *source += " data[1] = array[1] + array[data[2]];";
    }
    *source += " }\n";
}
