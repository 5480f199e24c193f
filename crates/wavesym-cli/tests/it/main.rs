//! Tests that run the `wavesym` binary as a user would.

mod check;
mod containers;
mod context;
mod decode;
mod diff;
mod disasm;
mod docs;
mod expected;
mod explain;
mod fault;
mod frame;
mod growth;
mod host;
#[cfg(target_os = "linux")]
mod hostile;
mod inputs;
mod kernels;
#[cfg(unix)]
mod limits;
mod load;
mod lookup;
mod page;
mod recording;
mod report;
mod support;
mod traces;
