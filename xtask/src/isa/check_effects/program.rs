//! Random OpenCL kernels that make a compiler use many kinds of instruction.

use std::fmt::Write;

use fastrand::Rng;

use crate::isa::table::rows;

const STATEMENTS: &str = include_str!("../../../isa/statements.txt");

/// Each kind of variable: its letter, its type, and whether all lanes have the same value.
#[rustfmt::skip]
const VARIABLES: &[(char, &str, bool)] = &[
    ('u', "uint", false), ('l', "ulong", false), ('s', "ushort", false), ('f', "float", false),
    ('d', "double", false), ('h', "half", false), ('p', "half2", false), ('q', "float4", false),
    ('w', "float16", false), ('U', "uint", true), ('L', "ulong", true),
];

const POINTERS: [&str; 4] =
    ["global, memory", "local, shared", "generic, anywhere", "private, own"];

const PRELUDE: &str = "
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define AS(type, space, pointer) ((space type *)pointer)
__attribute__((noinline)) float callee(float x, uint n) { return n ? x * callee(x, n - 1) + x : x; }
";

/// With a call, clang keeps a kernel to 256 registers, and so never needs `s_set_vgpr_msb`.
const WITHOUT_CALLS: &str = "
#ifdef __gfx1250__
#define callee(x, n) (x)
#endif
";

/// A few kernels. The last has so many variables that it spills, or needs over 256 registers.
pub(super) fn generate(rng: &mut Rng) -> String {
    let mut source = String::from(PRELUDE);
    for (n, variables) in [2, 3, 4].into_iter().enumerate() {
        source += &Kernel { rng, variables }.source(n);
    }
    source + WITHOUT_CALLS + &Kernel { rng, variables: 14 }.source(3)
}

struct Kernel<'r> {
    rng: &'r mut Rng,
    /// How many variables there are of each kind.
    variables: usize,
}

impl Kernel<'_> {
    fn source(&mut self, number: usize) -> String {
        // Volatile accesses keep every variable's first and last value from being optimised away.
        let (mut loads, mut stores) = (String::new(), String::new());
        for &(letter, kind, is_uniform) in VARIABLES {
            for n in 0..self.variables {
                let place = format!("AS(volatile {kind}, global, memory)[lane + {n}]");
                let start = if is_uniform { format!("table[{n}]") } else { place.clone() };
                _ = writeln!(loads, "{kind} {letter}{n} = {start};");
                _ = writeln!(stores, "{place} = {letter}{n};");
            }
        }
        format!(
            "kernel __attribute__((amdgpu_flat_work_group_size(1, {lanes})))
            void kernel{number}(global uint *memory, constant uint *table, local uint *shared) {{
                uint lane = __builtin_amdgcn_workitem_id_x(), own[64] = {{}};
                uint *anywhere = *(uint *global *)memory;
                __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc(memory, 0, 4096, 0);
                {loads}{body}{stores}
            }}\n",
            lanes = if self.rng.bool() { 64 } else { 1024 },
            body = self.statements(60, 2),
        )
    }

    fn statements(&mut self, count: usize, depth: usize) -> String {
        let choices = rows(STATEMENTS).filter(|statement| depth > 0 || !statement.contains("$B"));
        let choices = Vec::from_iter(choices);
        let mut source = String::new();
        for _ in 0..count {
            let template = choices[self.rng.usize(..choices.len())];
            let statement = self.fill(template, depth);
            let mut words = template.split(|c: char| !c.is_alphanumeric() && c != '_');
            source += &match words.find(|word| word.starts_with("__builtin_amdgcn")) {
                Some(builtin) => format!("\n#if __has_builtin({builtin})\n{statement}\n#endif\n"),
                None => statement + "\n",
            };
        }
        source
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut pieces = template.split('$');
        let mut statement = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            statement += &match letter {
                "B" => self.statements(3, depth - 1),
                "n" => self.rng.usize(..10).to_string(),
                "m" => POINTERS[self.rng.usize(..POINTERS.len())].into(),
                _ => format!("{letter}{}", self.rng.usize(..self.variables)),
            };
            statement += rest;
        }
        statement
    }
}
