//! Tests of the analyses, on programs that are put together here.

mod live;
mod live_model;
mod loops;
mod model;
mod rules;
mod waits;
mod wave;
