//! Tests of the graph and its loops, on programs that are put together here.

mod loops;
mod model;
