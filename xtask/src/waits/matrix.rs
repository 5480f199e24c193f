//! Kernels in which matrix instructions of each kind feed one another and other work. The corpus
//! has few of them.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;

use crate::tool::{Run, llvm};

const KERNELS: usize = 60;
const STATEMENTS_EACH: usize = 24;

const START: &str = "int lane = __builtin_amdgcn_workitem_id_x(); float x = out[lane];
    float4 f4 = x; float16 f16 = x; half4 h = as_half4(f4.xy); double d = x; double4 d4 = d;";
const END: &str = "out[lane] = x + f4.x + f16.s3 + d + d4.y + h.x;";
/// `AMD_` stands for the start of a builtin's name.
const STATEMENTS: &[&str] = &[
    "f4 = AMD_mfma_f32_4x4x4f16(h, h, f4, 0, 0, 0);",
    "f4 = AMD_mfma_f32_16x16x16f16(h, h, f4, 0, 0, 0);",
    "f16 = AMD_mfma_f32_32x32x8f16(h, h, f16, 0, 0, 0);",
    "f16 = AMD_mfma_f32_16x16x4f16(h, h, f16, 0, 0, 0);",
    "f4 = AMD_mfma_f32_4x4x1f32(x, x, f4, 0, 0, 0);",
    "f4 = AMD_mfma_f32_16x16x4f32(x, x, f4, 0, 0, 0);",
    "f16 = AMD_mfma_f32_32x32x2f32(x, x, f16, 0, 0, 0);",
    "d = AMD_mfma_f64_4x4x4f64(d, d, d, 0, 0, 0);",
    "d4 = AMD_mfma_f64_16x16x4f64(d, d, d4, 0, 0, 0);",
    "x += f4.y;",
    "x = f16.s5;",
    "f4 = f16.s4567;",
    "f4 = as_float4(d4.xy);",
    "d4 = as_double4(f16.lo);",
    "d = as_double(f4.zw);",
    "h = as_half4(f4.xy);",
    "d = __builtin_fma(d4.x, d, d);",
    "out[lane + 64] = f4.z;",
    "out[lane + 128] = as_float2(d).x;",
    "((volatile global double4 *)out)[lane] = d4;",
    "f4.x = out[lane + 192];",
    "x = AMD_exp2f(x);",
    "x = AMD_fdot2(h.xy, h.zw, x, false);",
    "x = as_float(AMD_mov_dpp(as_int(x), 0x111, 15, 15, true));",
    "x += as_float(AMD_readfirstlane(as_int(x)));",
    "if (n & 4) out[lane] = f16.s1;",
];

/// A code object of such kernels, as clang compiles them for `processor`.
pub(super) fn kernels(processor: &str, rng: &mut Rng) -> Result<Vec<u8>> {
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for number in 0..KERNELS {
        writeln!(source, "kernel void k{number}(volatile global float *out, int n) {{ {START}")?;
        source.extend((0..STATEMENTS_EACH).map(|_| STATEMENTS[rng.usize(..STATEMENTS.len())]));
        writeln!(source, "{END} }}")?;
    }
    let mut clang = llvm("clang");
    clang.args(["-x", "cl", "--target=amdgcn-amd-amdhsa", &format!("-mcpu={processor}")]);
    clang.args(["-O2", "-nogpulib", "-c", "-", "-o", "-"]);
    clang.pipe(source.replace("AMD_", "__builtin_amdgcn_").as_bytes())
}
