//! Code objects against LLVM's committed answers.

mod damage;
mod flow;
mod funcmap;
mod functions;
mod invariants;
mod kernels;
mod lookup;
mod registers;
mod support;
mod target;
