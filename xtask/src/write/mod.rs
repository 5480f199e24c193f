//! Writers of the formats that wavesym reads, for inputs that no tool would make.

pub(crate) mod containers;
