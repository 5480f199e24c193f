//! Code objects against LLVM's committed answers.

mod damage;
mod functions;
mod invariants;
mod kernels;
mod lookup;
mod support;
mod target;
