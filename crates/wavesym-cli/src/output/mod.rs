//! The forms that output takes. Whatever comes from an input is escaped on its way in.

mod code;
mod effects;
mod explanation;
mod json;
mod kernel;
mod progress;
mod stream;
mod table;

pub(crate) use json::{JsonLines, Row, Shown, Value};
pub(crate) use kernel::{Names, Waves, triton_folder};
pub(crate) use progress::Progress;
pub(crate) use stream::{PIPE_SIZE, Stream};
pub(crate) use table::{Align, Table};
pub(crate) use wavesym::listing::base_name;
pub(crate) use wavesym::text::{Style, Text};
