//! The forms that output takes. Whatever comes from an input is escaped on its way in.

mod code;
mod context;
mod effects;
mod escape;
mod json;
mod kernel;
mod progress;
mod source;
mod table;
mod text;

pub(crate) use json::{Row, Shown, Value};
pub(crate) use kernel::{Names, triton_folder};
pub(crate) use progress::Progress;
pub(crate) use source::base_name;
pub(crate) use table::{Align, Table};
pub(crate) use text::{Style, Text, hex_width};
