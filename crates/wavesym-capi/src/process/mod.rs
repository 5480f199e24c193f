//! A process's loads and unloads: as they happen, and recorded for later.

mod load;
mod recorder;
mod recording;
mod space;
mod view;

pub use load::*;
pub use recorder::*;
pub use recording::*;
pub use space::*;
pub use view::*;
