//! The part of pprof's `profile.proto` that is written. A name is an index into the string table,
//! and ids count from 1. The schema's `int64` fields are never negative, so they encode as `uint64`.

#[derive(prost::Message)]
pub(super) struct Profile {
    #[prost(message, repeated, tag = "1")]
    pub(super) sample_type: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    pub(super) sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    pub(super) mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    pub(super) location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    pub(super) function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    pub(super) string_table: Vec<String>,
    #[prost(uint64, repeated, tag = "13")]
    pub(super) comment: Vec<u64>,
    #[prost(uint64, tag = "14")]
    pub(super) default_sample_type: u64,
}

/// A `ValueType`, which is a name and its unit, or a `Label`, which is a name and its text.
#[derive(prost::Message)]
pub(super) struct Pair {
    #[prost(uint64, tag = "1")]
    pub(super) name: u64,
    #[prost(uint64, tag = "2")]
    pub(super) value: u64,
}

#[derive(prost::Message)]
pub(super) struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    pub(super) location_id: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    pub(super) value: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    pub(super) label: Vec<Pair>,
}

#[derive(prost::Message)]
pub(super) struct Mapping {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(uint64, tag = "3")]
    pub(super) memory_limit: u64,
    #[prost(uint64, tag = "5")]
    pub(super) filename: u64,
    #[prost(bool, tag = "7")]
    pub(super) has_functions: bool,
    #[prost(bool, tag = "8")]
    pub(super) has_filenames: bool,
    #[prost(bool, tag = "9")]
    pub(super) has_line_numbers: bool,
    #[prost(bool, tag = "10")]
    pub(super) has_inline_frames: bool,
}

#[derive(prost::Message)]
pub(super) struct Location {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(uint64, tag = "2")]
    pub(super) mapping_id: u64,
    #[prost(uint64, tag = "3")]
    pub(super) address: u64,
    #[prost(message, repeated, tag = "4")]
    pub(super) line: Vec<Line>,
}

#[derive(prost::Message, Clone, PartialEq, Eq, Hash)]
pub(super) struct Line {
    #[prost(uint64, tag = "1")]
    pub(super) function_id: u64,
    #[prost(uint64, tag = "2")]
    pub(super) line: u64,
}

#[derive(prost::Message)]
pub(super) struct Function {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(uint64, tag = "2")]
    pub(super) name: u64,
    #[prost(uint64, tag = "3")]
    pub(super) system_name: u64,
    #[prost(uint64, tag = "4")]
    pub(super) filename: u64,
}
